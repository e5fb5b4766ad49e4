"""What the Embedding page keeps in the address, beside the model and the chosen scene."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import shapely

from odm.ui.shell.address import Parameter
from odm.ui.shell.choices import day_parameter

SCENE, SELECTION, DOUBTS = "Scene", "Selection", "Doubtful labels"
_MOST_CORNERS = 60  # so that a link stays under the 2,000 characters that any server takes


def _numbers(text: str) -> list[float]:
    numbers = [float(part) for part in text.split("_")]
    if not all(map(math.isfinite, numbers)):
        raise ValueError(text)
    return numbers


def _written(numbers: Sequence[float]) -> str:
    return "_".join(f"{number:.6g}" for number in numbers)


def _zoom(text: str) -> list[float]:
    x, y, factor = _numbers(text)
    return [x, y, factor]


@dataclass(frozen=True)
class Lasso:
    model: str  # the start of its digest
    corners: list[list[float]]

    @classmethod
    def drawn(cls, digest: str, corners: list[list[float]]) -> "Lasso":
        line = simple = shapely.LineString(corners)
        tolerance = line.length / 5000
        while len(simple.coords) > _MOST_CORNERS:
            simple = line.simplify(tolerance := 1.5 * tolerance, preserve_topology=False)
        return cls(digest[:8], shapely.get_coordinates(simple).tolist())

    @classmethod
    def parse(cls, text: str) -> "Lasso":
        model, _, rest = text.partition("_")
        numbers = _numbers(rest)
        if len(numbers) < 6:
            raise ValueError(text)
        return cls(model, [[x, y] for x, y in zip(numbers[::2], numbers[1::2], strict=True)])

    def __str__(self) -> str:
        return "_".join([self.model, *map(_written, self.corners)])


SHOW = Parameter("show", "choice of sectors", str)
ENDS = (day_parameter("from"), day_parameter("to"))
COLOUR = Parameter("colour", "colouring", str)
ONLY = Parameter("only", "group", str)
TRACE = Parameter("trace", "trace", str)
PANEL = Parameter("panel", "panel", str)
TRAINING_ROW = Parameter("training", "training scene", int)
LASSO = Parameter("lasso", "lasso", Lasso.parse)
ZOOM = Parameter("zoom", "zoom", _zoom, _written)  # the middle, and the factor

OF_ONE_MAP: tuple[Parameter[Any], ...] = (TRAINING_ROW, LASSO, ZOOM)  # another model ends these
