"""The level some minutes ahead: the projected traffic's score, blended with the present one.

Projection misses the flights that are not in sight yet. The recent traffic stands in for those.
`python -m benchmarks.outlook fit` gives the weights and the spreads, from simulated traffic.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.airspace.scenes import build_scenes
from odm.airspace.sectors import Sector
from odm.airspace.states import Integers
from odm.analysis.extrapolation import SIGHT_WINDOW_S, projected, sight, within_reach
from odm.learning.model import Model

AHEAD_MIN = (5, 10, 15)

# A row for each of AHEAD_MIN. The columns go with those of `Evidence.terms`.
WEIGHTS = np.array([[0.92, 0.15, 0.61, 0.55], [1.05, 0.12, 0.47, 0.58], [1.1, 0.1, 0.39, 0.52]])
# Half the range, at a score of 1: with all traffic in sight, and what none in sight adds.
SPREADS = np.array([[0.17, 0.47], [0.26, 0.51], [0.33, 0.49]])

_UNKNOWN_SIGHT = 0.5


@dataclass(frozen=True)
class Evidence:
    """What is known at each minute. Every array has a row a minute and a column a horizon."""

    projected: Floats  # scores
    present: Floats
    recent: Floats
    sight: Floats  # see `projection.sight`

    @property
    def unseen(self) -> Floats:
        return 1 - np.nan_to_num(self.sight, nan=_UNKNOWN_SIGHT)

    @property
    def terms(self) -> Floats:
        ahead, now, usual = self.projected - 1, self.present - 1, self.recent - 1
        terms = [ahead, now, self.unseen * now, self.unseen * usual]
        return np.stack(terms, axis=-1)


def gather(
    model: Model, states: pd.DataFrame, sector: Sector, scores: pd.Series, times_s: Integers
) -> Evidence:
    """`scores` are the sector's by time, and `states` are as `projection.sight` takes them."""
    ahead_s = 60 * np.array(AHEAD_MIN)
    traffic = within_reach(states[states["time_s"].isin(times_s)], sector, ahead_s.max())
    # A second apart, the projections of one minute are distinct scenes of one batch.
    futures = [
        projected(traffic, seconds).assign(time_s=traffic["time_s"] + i)
        for i, seconds in enumerate(ahead_s)
    ]
    instants = np.add.outer(times_s, np.arange(len(ahead_s)))
    scenes = build_scenes(pd.concat(futures, ignore_index=True), sector, instants.ravel())
    later = model.assess_scenes(scenes, in_sequence=False).score
    start, end = np.searchsorted(scores.index, [times_s - SIGHT_WINDOW_S, times_s], "right")
    so_far = np.append(0, scores.to_numpy(float).cumsum())
    present, recent = scores.to_numpy(float)[end - 1], (so_far[end] - so_far[start]) / (end - start)
    return Evidence(
        later.reshape(instants.shape),
        np.broadcast_to(present[:, None], instants.shape),
        np.broadcast_to(recent[:, None], instants.shape),
        sight(states, sector, times_s, ahead_s),
    )


def forecast(evidence: Evidence) -> tuple[Integers, Integers, Integers]:
    """The level, and the lowest and highest of a range that is meant to hold nine times in ten."""
    score = 1 + (evidence.terms * WEIGHTS).sum(axis=-1)
    # Counts scatter by their square root, and so does a score that rises with them.
    half = (SPREADS[:, 0] + SPREADS[:, 1] * evidence.unseen) * np.sqrt(score)
    return nearest_level(score), nearest_level(score - half), nearest_level(score + half)


def nearest_level(score: Floats) -> NDArray[np.int64]:
    return np.floor(score + 0.5).clip(1, 5).astype(np.int64)
