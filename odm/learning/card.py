"""What a checkpoint says about itself. Reading it loads no network."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING
from odm.learning import container
from odm.learning.examples import Source
from odm.learning.migration import migrated
from odm.learning.settings import Settings
from odm.levels import LEVELS

READERS = ("cells", "pictures")  # in front of the default model's head
NETWORKS = (*READERS, "small", "googlenet", "resnet18")


@dataclass(frozen=True)
class ModelCard:
    encoding: str
    source: Source  # of the labels
    backbone: str  # one of NETWORKS: what `settings.backbone` came to
    settings: Settings
    trained_scenes: int
    fine_tuned: bool
    scores: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        kinds = {"encoding": str, "trained_scenes": int, "fine_tuned": bool, "scores": dict}
        sound = all(isinstance(getattr(self, name), kind) for name, kind in kinds.items())
        if not (sound and self.source in get_args(Source) and self.backbone in NETWORKS):
            raise ValueError("its description is not that of a model")
        if not all(np.asarray(value).dtype.kind in "fi" for value in self.scores.values()):
            raise ValueError("its scores are not numbers")
        if self.backbone == "pictures" and self.encoding == ENCODING:
            raise ValueError("its reader does not suit its images")

    def reads(self, encoding: str) -> bool:
        """Untaught, the picture reader takes every kind of image but the product's own."""
        any_picture = self.backbone == "pictures" and not self.fine_tuned
        return encoding != ENCODING if any_picture else encoding == self.encoding


@dataclass(frozen=True)
class Gallery:
    """Every scene that the model learnt from."""

    embeddings: NDArray[np.float32]  # of unit length
    levels: NDArray[np.int64]
    sectors: NDArray[Any]
    ticks: NDArray[np.int64]
    axis: Axis

    def __post_init__(self) -> None:
        rows = self.embeddings.shape[:1]
        shapes = {self.levels.shape, self.sectors.shape, self.ticks.shape}
        if self.embeddings.ndim != 2 or shapes != {rows} or rows == (0,):
            raise ValueError("the parts of its gallery do not fit together")
        if not np.isin(self.levels, LEVELS).all():
            raise ValueError("its gallery has levels other than 1 to 5")
        if np.linalg.norm(self.embeddings.astype(float), axis=1).max() > 1.001:
            raise ValueError("its gallery is not normalised")


def read_card(path: Path) -> ModelCard:
    with container.opened(path) as (description, _):
        return card_from(description)


def read_gallery(path: Path) -> Gallery:
    with container.opened(path) as stored:
        return gallery_from(*migrated(*stored))


def card_from(description: dict[str, Any]) -> ModelCard:
    try:
        settings = Settings(**description["card"]["settings"])
    except Refusal as error:
        raise ValueError("its settings are out of range") from error
    return ModelCard(**(description["card"] | {"settings": settings}))


def gallery_from(description: dict[str, Any], tensors: container.Tensors) -> Gallery:
    names = np.array([str(name) for name in description["sectors"]], dtype=object)
    return Gallery(
        embeddings=tensors["gallery.embeddings"].astype(np.float32, casting="safe"),
        levels=tensors["gallery.levels"].astype(np.int64, casting="safe"),
        sectors=names[tensors["gallery.sectors"]],
        ticks=tensors["gallery.ticks"].astype(np.int64, casting="safe"),
        axis=Axis.of(timed=bool(description["timed"])),
    )
