"""The ordinal scale: from a scene's factors to its score, level and probabilities."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.learning.networks.cell_network import Floats, Weights

STRAY = 0.005  # the share of labels taken for slips, which must not bend the scale
IDLE = 1e-3  # the load of an empty sky; a root has no slope at zero


@dataclass(frozen=True)
class Scale:
    """Workload is `(factors · weights) ** power`. Raters see it with noise, and cut it in 5."""

    weights: Floats  # none is negative: more of anything is never easier
    power: Floats
    cuts: Floats
    noise: Floats

    def __post_init__(self) -> None:
        rising = np.all(np.diff(self.cuts, prepend=0) > 0)
        if not (rising and np.all(self.weights >= 0) and 0 < self.power <= 2 and self.noise > 0):
            raise ValueError("its scale of levels is not in order")

    @classmethod
    def of(cls, weights: Weights) -> "Scale":
        return cls(*(weights[f"scale.{field.name}"].astype(float) for field in fields(cls)))

    def tensors(self) -> dict[str, NDArray[Any]]:
        return {f"scale.{field.name}": getattr(self, field.name) for field in fields(self)}

    def workload(self, factors: Floats) -> Floats:
        return (factors @ self.weights + IDLE) ** self.power

    def score(self, factors: Floats) -> Floats:
        """A smooth level: 1 for no traffic, 1.5 to 4.5 at the cuts, and rising on from there."""
        workload, cuts = self.workload(factors), self.cuts
        beyond = (workload - cuts[-1]).clip(min=0) / (cuts[-1] - cuts[-2])
        return np.interp(workload, [0, *cuts], [1, 1.5, 2.5, 3.5, 4.5]) + beyond

    def margins(self, factors: Floats) -> Floats:
        """How far each scene lies below each cut, in units of the noise."""
        return (self.cuts - self.workload(factors)[:, None]) / self.noise


def level_of(margins: Floats) -> NDArray[np.int64]:
    return 1 + (margins <= 0).sum(axis=1)


def probabilities_of(margins: Floats, blur: float) -> Floats:
    """The five probabilities, with the noise multiplied by `blur`."""
    below = (1 + np.tanh(margins / blur / 2)) / 2
    return (1 - STRAY) * np.diff(below, prepend=0, append=1, axis=1) + STRAY / 5
