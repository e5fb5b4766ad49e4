"""Air traffic complexity with an Ordered Deep Metric."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from odm.errors import Refusal

if TYPE_CHECKING:
    from odm.api import TrainedModel, assess, embed, train
    from odm.learning.loss import OrderedLoss

__all__ = ["OrderedLoss", "Refusal", "TrainedModel", "assess", "embed", "train"]


def __getattr__(name: str) -> Any:
    # Resolved on first use, so that `import odm` loads neither pandas nor torch.
    if name not in __all__:
        raise AttributeError(f"module 'odm' has no attribute {name!r}")
    return getattr(import_module("odm.learning.loss" if name == "OrderedLoss" else "odm.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
