"""The ordinal scale: from a scene's load to its score and to each level's probability."""

from dataclasses import dataclass

import numpy as np

from odm.airspace.frame import Floats

_STRAY = 0.005  # the share of labels taken for slips
_IDLE = 1e-3  # the load of an empty sky; a root has no slope at zero


@dataclass(frozen=True)
class Scale:
    """Workload is `load ** power`. Four cuts divide it into levels, which raters see with noise."""

    power: float
    cuts: Floats
    noise: float

    def __post_init__(self) -> None:
        if not (
            np.all(np.diff(self.cuts, prepend=0) > 0) and 0 < self.power <= 3 and self.noise > 0
        ):
            raise ValueError("its scale of levels is not in order")

    @property
    def cut_loads(self) -> Floats:
        return self.cuts ** (1 / self.power)

    def workload(self, load: Floats) -> Floats:
        return (load.clip(min=0) + _IDLE) ** self.power

    def score(self, load: Floats, *, open_below: bool = False) -> Floats:
        """A smooth level: 1 for no traffic, 1.5 to 4.5 at the cuts, and rising on from there.

        To a rater an empty sky lies well within level 1. `open_below` goes on down to it.
        """
        workload, cuts = self.workload(load), self.cuts
        idle = 1.5 - cuts[0] / (cuts[1] - cuts[0]) if open_below else 1
        beyond = (workload - cuts[-1]).clip(min=0) / (cuts[-1] - cuts[-2])
        return np.interp(workload, [0, *cuts], [idle, 1.5, 2.5, 3.5, 4.5]) + beyond

    def margins(self, load: Floats) -> Floats:
        """How far each scene lies below each cut, in units of the noise."""
        return (self.cuts - self.workload(load)[:, None]) / self.noise


def probabilities_of(margins: Floats, blur: float) -> Floats:
    """The five probabilities, with the noise multiplied by `blur`."""
    below = (1 + np.tanh(margins / blur / 2)) / 2
    return (1 - _STRAY) * np.diff(below, prepend=0, append=1, axis=1) + _STRAY / 5
