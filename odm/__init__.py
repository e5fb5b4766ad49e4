"""Air traffic complexity with an Ordered Deep Metric."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from odm.learning.loss import OrderedLoss

__all__ = ["OrderedLoss"]


def __getattr__(name: str) -> Any:
    # Resolved on first use, so that `import odm` does not load torch.
    if name == "OrderedLoss":
        from odm.learning.loss import OrderedLoss

        return OrderedLoss
    raise AttributeError(f"module 'odm' has no attribute {name!r}")
