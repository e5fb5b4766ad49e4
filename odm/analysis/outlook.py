"""The level up to three hours ahead: the usual one, corrected as far as anything better is known.

    expected = usual + w₁ (planned - usual) + w₂ (recent excess) + w₃ (present excess)
    score    = expected + w₄ (load of the flights known - their share of the expected load)

`python -m benchmarks outlook fit` gives the weights and the spreads, from simulated traffic.
"""

import json
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache

import numpy as np
import pandas as pd

from odm.airspace.frame import Floats
from odm.airspace.scenes import build_scenes
from odm.airspace.sectors import Sector
from odm.airspace.states import Integers
from odm.assets import OUTLOOK_WEIGHTS
from odm.learning.model import Model

FLOWN_MIN = (5, 10, 15, 30)  # so far, single flights are flown on
AHEAD_MIN = (*FLOWN_MIN, 60, 90, 120, 150, 180)
TODAY_MIN = 360  # without earlier days, the usual level is that of so many last minutes
AROUND_MIN = 30  # with them, that of so many minutes before and after the time of day
RECORD_MIN = 300  # plans are judged by how they did over so many last minutes

_RECENT_MIN = 30
_PLAN_BLUR_MIN = 11  # flights are some minutes off their plans
# The error that plans may have: a share of the usual level's, and some level-minutes, or one late
# flight in a still night would set the morning's plans aside. Other flights' plans come close to
# the earlier days by chance. Today's median is a harder test, as it has seen those very minutes.
_AGAINST_EARLIER_DAYS, _AGAINST_TODAY = (0.9, 2), (1, 5)
_UNKNOWN_SIGHT = 0.5


class Basis(IntEnum):
    """What stands in for the flights that are not seen yet."""

    TODAY, EARLIER_DAYS, PLANS = range(3)


@dataclass(frozen=True)
class Evidence:
    """What is known at each minute. Every array has a row a minute and a column a horizon."""

    basis: Integers
    usual: Floats  # a score
    planned: Floats  # how far the plans' score lies above that, or 0
    recent: Floats  # how far the last half hour lay above the plans, or else above the usual
    present: Floats  # and this minute
    flown: Floats  # the score of the flights known. NaN beyond `FLOWN_MIN`
    sight: Floats  # the share of flights seen so early, as `extrapolation.sight` has it

    @property
    def seen(self) -> Floats:
        return np.nan_to_num(self.sight, nan=_UNKNOWN_SIGHT)

    def score(self, weights: Floats) -> Floats:
        """The four weights lie along the last axis."""
        plans, recent, present, flights = np.moveaxis(weights, -1, 0)
        expected = self.usual + plans * self.planned + recent * self.recent + present * self.present
        expected = expected.clip(min=1)  # an empty sky
        known = np.where(self.basis == Basis.PLANS, 1, self.seen)
        surprise = np.nan_to_num(self.flown - 1 - known * (expected - 1))
        return (expected + flights * surprise).clip(min=1)

    def with_flights(self, flown: Floats, sight: Floats) -> "Evidence":
        """With a column for each of `FLOWN_MIN`."""
        beyond = (0, 0), (0, len(AHEAD_MIN) - len(FLOWN_MIN))
        flown = np.pad(flown, beyond, constant_values=np.nan)
        return replace(self, flown=flown, sight=np.pad(sight, beyond))


def from_scores(now: Integers, scores: Floats, earlier: Floats, planned: Floats) -> Evidence:
    """For the minutes at the positions `now`, without any single flight yet.

    All scores are on one axis of minutes, from `TODAY_MIN` before the first to `AROUND_MIN` beyond
    the last horizon, and NaN where unknown. `earlier` has a row for each earlier day.
    """
    later, past = np.add.outer(now, AHEAD_MIN), np.subtract.outer(now, np.arange(RECORD_MIN))
    today = pd.Series(scores).rolling(TODAY_MIN, min_periods=1).median().to_numpy()[now, None]
    before = _usual(earlier) if len(earlier) else np.full(len(scores), np.nan)
    usual, usual_past = (np.where(np.isnan(before[at]), today, before[at]) for at in (later, past))
    blurred = pd.Series(planned).rolling(_PLAN_BLUR_MIN, center=True, min_periods=1).mean()
    planned = np.where(np.isnan(planned), np.nan, blurred)

    over_usual, over_plans = scores[past] - usual_past, scores[past] - planned[past]
    by_days, by_today = (
        np.nansum(abs(over_plans) - share * abs(over_usual), axis=1, keepdims=True) <= grace
        for share, grace in (_AGAINST_EARLIER_DAYS, _AGAINST_TODAY)
    )
    trusted = np.where(np.isnan(before[later]), by_today, by_days)
    by_plans = trusted & ~np.isnan(planned[later])

    def excess(minutes: int) -> Floats:
        return np.where(by_plans, _mean(over_plans[:, :minutes]), _mean(over_usual[:, :minutes]))

    otherwise = np.where(np.isnan(before[later]), Basis.TODAY, Basis.EARLIER_DAYS)
    return Evidence(
        basis=np.where(by_plans, Basis.PLANS, otherwise),
        usual=usual,
        planned=np.where(by_plans, planned[later] - usual, 0),
        recent=excess(_RECENT_MIN),
        present=excess(1),
        flown=np.full(later.shape, np.nan),
        sight=np.zeros(later.shape),
    )


def _usual(earlier: Floats) -> Floats:
    """The median over all the days and the minutes around each one."""
    days = len(earlier)
    window = pd.Series(earlier.T.ravel()).rolling(
        (2 * AROUND_MIN + 1) * days, min_periods=AROUND_MIN, center=True
    )
    return window.median().to_numpy()[days // 2 :: days]


def _mean(rows: Floats) -> Floats:
    """As a column, which is 0 where nothing is known."""
    return np.nansum(rows, axis=1, keepdims=True) / np.maximum(
        (~np.isnan(rows)).sum(axis=1, keepdims=True), 1
    )


def flown_scores(model: Model, futures: pd.DataFrame, sector: Sector, times_s: Integers) -> Floats:
    """Of states whose `time_s` is when they were foreseen, and whose `ahead` counts horizons."""
    # A second apart, the horizons of one minute are distinct scenes of one batch.
    instants = np.add.outer(times_s, np.arange(len(FLOWN_MIN)))
    futures = futures.assign(time_s=futures["time_s"] + futures["ahead"])
    scenes = build_scenes(futures, sector, instants.ravel())
    return model.assess_scenes(scenes, in_sequence=False).score.reshape(instants.shape)


def forecast(evidence: Evidence) -> tuple[Integers, Integers, Integers]:
    """The level, and the lowest and highest of a range that is meant to hold nine times in ten."""
    fitted = _fitted()[evidence.basis, np.arange(len(AHEAD_MIN))]
    score = evidence.score(fitted[..., :4])
    return nearest_level(score), *level_range(score, evidence.seen, fitted[..., 4:])


def level_range(score: Floats, seen: Floats, spreads: Floats) -> tuple[Integers, Integers]:
    """The spreads are half the range at a score of 1 with all in sight, and what none adds."""
    # Counts scatter by their square root, and so does a score that rises with them.
    half = (spreads[..., 0] + spreads[..., 1] * (1 - seen)) * np.sqrt(score)
    return nearest_level(score - half), nearest_level(score + half)


def nearest_level(score: Floats) -> Integers:
    return np.floor(score + 0.5).clip(1, 5).astype(np.int64)


@cache
def _fitted() -> Floats:
    """By basis and horizon: four weights and two spreads."""
    stored = json.loads(OUTLOOK_WEIGHTS.read_text("utf-8"))
    return np.array([[stored[f"{basis.name} {ahead}"] for ahead in AHEAD_MIN] for basis in Basis])
