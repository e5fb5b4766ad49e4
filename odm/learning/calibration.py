"""Confidence, measured on scenes that the model had not learnt from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.levels import LEVELS

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

COVERAGE = 0.9
_BLURS = np.geomspace(0.2, 5, 71)


@dataclass(frozen=True)
class Calibration:
    blur: float  # widens the five probabilities
    range_mass: float  # a range of levels grows until it holds this much probability
    farthest: float  # a scene is unfamiliar beyond this cosine distance from the gallery,
    largest_extent: float  # or beyond this extent, which each network measures in its own way

    def __post_init__(self) -> None:
        if not (0.01 <= self.blur <= 100 and 0 < self.range_mass < 1):
            raise ValueError("its calibration is out of range")
        if not (self.farthest > 0 and self.largest_extent > 0):
            raise ValueError("its limits of familiarity are out of range")


def calibrate(
    probabilities_at: Callable[[float], Floats],
    given: Integers,
    truth: NDArray[Any],
    distances: Floats,
    extents: Floats,
) -> Calibration:
    """From unseen scenes: their probabilities at a blur, levels, labels and distance to the rest.

    `extents` are those of all training scenes.
    """
    rows = np.arange(len(truth))
    fits = [np.log(probabilities_at(blur)[rows, truth - 1]).sum() for blur in _BLURS]
    # As if one more scene had been missed, since a few hits in a row do not prove certainty.
    blur = float(_BLURS[np.argmax(fits - 1 / _BLURS)])

    # Conformal prediction: the mass that each scene's range held just before it reached the label.
    low, high, mass = _growing_ranges(probabilities_at(blur), given)
    missed = (truth[:, None] < low) | (truth[:, None] > high)
    needed = np.sort((mass * missed).max(axis=1))
    rank = int(COVERAGE * (len(needed) - 1))
    return Calibration(
        blur=blur,
        range_mass=float(np.clip(needed[rank] + 1e-9, 0.5, 0.99)),
        farthest=max(2 * float(np.quantile(distances, 0.99)), 0.01),
        largest_extent=max(1.5 * float(extents.max()), 1e-6),
    )


def level_range(probabilities: Floats, levels: Integers, mass: float) -> tuple[Integers, Integers]:
    """The adjacent levels around each given one that hold this much probability."""
    low, high, held = _growing_ranges(probabilities, levels)
    rows, step = np.arange(len(levels)), (held >= mass).argmax(axis=1)
    return low[rows, step], high[rows, step]


def _growing_ranges(probabilities: Floats, levels: Integers) -> tuple[Integers, Integers, Floats]:
    """Ranges of one to five levels, each the last plus its likelier neighbour, and their mass."""
    rows = np.arange(len(levels))
    padded = np.pad(probabilities, ((0, 0), (1, 1)), constant_values=-1)
    low, high, mass = [levels], [levels], [padded[rows, levels]]
    for _ in LEVELS[1:]:
        below, above = padded[rows, low[-1] - 1], padded[rows, high[-1] + 1]
        low.append(low[-1] - (below > above))
        high.append(high[-1] + (below <= above))
        mass.append(mass[-1] + np.maximum(below, above))
    return np.stack(low, axis=1), np.stack(high, axis=1), np.stack(mass, axis=1)
