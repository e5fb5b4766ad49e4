"""The cell network, for the product's own encoding. It needs only NumPy, so it starts at once.

It is a convolution with one cell for its kernel and stride, two more of 1×1, and a sum. Empty
cells add nothing, so it visits only those that hold an aircraft.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.airspace.factors import FACTORS
from odm.imaging.encoding import CELL_VALUES, find_cells

Floats = NDArray[np.float64]
Weights = Mapping[str, NDArray[Any]]

_HIDDEN = 64
_IMAGES_AT_ONCE = 64  # bounds the memory, however crowded they are
KNOTS = np.linspace(1, 6, 11)  # the scores at which the arc has a point of its own
ARC_DIMENSIONS = 5
PATTERN_DIMENSIONS = 11

READER_SHAPES = {
    "reader.first": (CELL_VALUES, _HIDDEN),
    "reader.first_bias": (_HIDDEN,),
    "reader.second": (_HIDDEN, _HIDDEN),
    "reader.second_bias": (_HIDDEN,),
    "reader.last": (_HIDDEN, len(FACTORS)),
    "reader.last_bias": (len(FACTORS),),
    "reader.shortcut": (CELL_VALUES, len(FACTORS)),
}
SHAPES = READER_SHAPES | {
    "scale.weights": (len(FACTORS),),
    "scale.power": (),
    "scale.cuts": (4,),
    "scale.noise": (),
    "largest": (len(FACTORS),),
    "embedding.arc": (len(KNOTS), ARC_DIMENSIONS),
    "embedding.usual": (len(KNOTS), len(FACTORS)),
    "embedding.patterns": (len(FACTORS), PATTERN_DIMENSIONS),
}


def hidden_layer(weights: Mapping[str, Any], cells: Any) -> Any:
    """What the network sees in each cell. Pretraining passes tensors here, and assessing arrays."""
    first = (cells @ weights["reader.first"] + weights["reader.first_bias"]).clip(min=0)
    return (first @ weights["reader.second"] + weights["reader.second_bias"]).clip(min=0)


def read_factors(weights: Weights, images: NDArray[np.uint8]) -> Floats:
    """Each image's `FACTORS`, in units of their spread over simulated traffic."""
    parts = np.array_split(images, len(images) // _IMAGES_AT_ONCE + 1)
    return np.concatenate([_read(weights, part) for part in parts])


def _read(weights: Weights, images: NDArray[np.uint8]) -> Floats:
    image, found = find_cells(images)
    cells = found.astype(np.float64)  # so that no rounding depends on the batch
    shares = hidden_layer(weights, cells) @ weights["reader.last"] + weights["reader.last_bias"]
    shares += cells @ weights["reader.shortcut"]
    totals = [np.bincount(image, share, len(images)) for share in shares.T]
    return np.stack(totals, axis=1, dtype=np.float64).clip(min=0)


def between_knots(score: Floats) -> Floats:
    """Each score as a blend of the two `KNOTS` around it."""
    steps = (score.clip(KNOTS[0], KNOTS[-1])[:, None] - KNOTS) / (KNOTS[1] - KNOTS[0])
    return (1 - np.abs(steps)).clip(min=0)


def patterns(weights: Weights, factors: Floats, score: Floats) -> Floats:
    """How the traffic differs from what is usual at its score."""
    # Counts scatter by their square root, so this keeps busy scenes as comparable as quiet ones.
    unusual = np.sqrt(factors) - between_knots(score) @ weights["embedding.usual"]
    return unusual @ weights["embedding.patterns"]


def embed(weights: Weights, factors: Floats, score: Floats) -> Floats:
    """The score's place on an arc of unit radius, then the patterns. Not yet normalised."""
    arc = between_knots(score) @ weights["embedding.arc"]
    arc /= np.linalg.norm(arc, axis=1, keepdims=True).clip(min=1e-12)
    return np.hstack([arc, patterns(weights, factors, score)])


def extent(weights: Weights, factors: Floats) -> Floats:
    """How each scene's most extreme factor compares with the largest seen in training."""
    # The allowance keeps one instance of something rare from counting as infinitely many.
    return (factors / (np.abs(weights["largest"]) + 0.6)).max(axis=1)
