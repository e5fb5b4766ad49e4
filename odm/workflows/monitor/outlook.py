"""The outlook for the workspace's sectors, from the reports up to each minute and no later ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.frame import Floats
from odm.airspace.plans.filed import planned_minutes
from odm.airspace.plans.matching import MOST_LATE_MIN
from odm.airspace.sectors import Sector
from odm.analysis import extrapolation
from odm.analysis.extrapolation import NEW_FLIGHT_S, PLAN_REACH_NM, SIGHT_WINDOW_S
from odm.analysis.outlook import (
    AHEAD_MIN,
    AROUND_MIN,
    FLOWN_MIN,
    RECORD_MIN,
    TODAY_MIN,
    Basis,
    Evidence,
    flown_scores,
    forecast,
    from_scores,
)
from odm.store.cache import cached
from odm.times import DAY_S
from odm.workflows.assess.periods import SectorPeriod, levels_between, timed_days
from odm.workflows.assess.planned import Plans
from odm.workflows.assess.recorded import Tracks
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector

UNAIDED_MIN = 15  # further on, the last hours alone would foretell a calm morning from the night
EARLIER_DAYS = 3  # each has to be assessed once
_OLDEST_DAYS = 35  # older days may belong to another season
_BACK_S = SIGHT_WINDOW_S + 60 * max(FLOWN_MIN) + NEW_FLIGHT_S
_AHEAD_S = 60 * np.array(FLOWN_MIN)
_HOUR_S = 3600

Known = dict[str, tuple[NDArray[np.int64], Evidence]]  # by sector, with the minutes of its rows


def outlooks(
    caller: Caller, sectors: Sequence[StoredSector], minutes: ArrayLike
) -> dict[str, pd.DataFrame]:
    """By sector, a row for each of one day's minutes that has a level and each of `AHEAD_MIN`.

    The columns are `tick`, `ahead_min`, `level`, `low`, `high`, the `Basis` as `basis`, and
    `sight`: the share of recent traffic that was seen so long before. Images have no outlook,
    and without plans or earlier days it ends at `UNAIDED_MIN`.
    """
    found = {}
    for name, (times_s, evidence) in gather(caller, sectors, minutes).items():
        columns: dict[str, NDArray[Any]] = dict(
            zip(("level", "low", "high"), forecast(evidence), strict=True)
        )
        columns |= {"basis": evidence.basis, "sight": evidence.sight}
        rows = pd.DataFrame(
            {"tick": times_s.repeat(len(AHEAD_MIN)), "ahead_min": np.tile(AHEAD_MIN, len(times_s))}
            | {column: values.ravel() for column, values in columns.items()}
        )
        found[name] = rows[(rows["basis"] != Basis.TODAY) | (rows["ahead_min"] <= UNAIDED_MIN)]
    return found


def gather(caller: Caller, sectors: Sequence[StoredSector], minutes: ArrayLike) -> Known:
    """What the outlook goes by."""
    minutes, sectors = np.asarray(minutes), [sector for sector in sectors if sector.volumes]
    first_s, last_s = int(minutes.min()), int(minutes.max())
    start_s, end_s = first_s - 60 * RECORD_MIN, last_s + 60 * max(AHEAD_MIN)
    levels = levels_between(caller, sectors, first_s - 60 * TODAY_MIN, last_s)
    axis = np.arange(first_s - 60 * TODAY_MIN, end_s + 60 * AROUND_MIN + 1, 60)

    def scores(period: Sequence[SectorPeriod], later_s: int = 0) -> Floats:
        found = np.full((len(period), len(axis)), np.nan)
        for row, each in zip(found, period, strict=True):
            row[np.searchsorted(axis, each.minutes + later_s)] = each["score"]
        return found

    earlier = [
        scores(levels_between(caller, sectors, *(span - back_s).tolist()), back_s)
        for span in [np.array([start_s - 60 * AROUND_MIN, axis[-1]])]
        for back_s in DAY_S * np.array(days_back(timed_days(caller), last_s // DAY_S), int)
    ]
    plans = Plans.between(caller.workspace, start_s, end_s)
    spoken_for = np.setdiff1d(*planned_minutes(plans.flights, axis[axis >= start_s]))
    planned = np.full((len(sectors), len(axis)), np.nan)
    if (spoken_for > first_s).any():
        ahead = scores(levels_between(caller, sectors, start_s, int(axis[-1]), planned=True))
        planned = np.where(np.isin(axis, spoken_for), ahead, np.nan)
    tracks = Tracks.between(caller.workspace, first_s - _BACK_S, last_s)
    return _gathered(tracks, plans, levels, minutes, scores(levels), earlier, planned)


def days_back(recorded: Sequence[int], day: int) -> list[int]:
    """How many days ago the usual traffic was recorded: on this weekday, or else most lately."""
    ago = sorted(day - each for each in recorded if 0 < day - each <= _OLDEST_DAYS)
    return ([days for days in ago if days % 7 == 0] or ago)[:EARLIER_DAYS]


@cached  # a live page asks every few seconds
def _gathered(
    tracks: Tracks,
    plans: Plans,
    levels: Sequence[SectorPeriod],
    minutes: NDArray[np.int64],
    scores: Floats,
    earlier: list[Floats],
    planned: Floats,
) -> Known:
    known: Known = {}
    for i, each in enumerate(levels):
        now = np.flatnonzero(np.isin(each.minutes, minutes) & ~np.isnan(each["score"]))
        if len(now):
            days = np.array([day[i] for day in earlier])
            known[each.sector.name] = (
                each.minutes[now],
                from_scores(now, scores[i], days, planned[i]),
            )
    if not known:
        return known
    first_s, last_s = int(minutes.min()), int(minutes.max())
    states = tracks.states(first_s - _BACK_S, last_s)
    states["known_s"] = extrapolation.known_for_s(states)
    airspaces = [each.sector.airspace for each in levels if each.sector.airspace]
    futures = extrapolation.straight_on(states[states["time_s"].isin(minutes)], _AHEAD_S)
    futures["by_plans"] = False
    if any((own.basis[:, : len(FLOWN_MIN)] == Basis.PLANS).any() for _, own in known.values()):
        filed = _filed(plans, airspaces, first_s // _HOUR_S, last_s // _HOUR_S)
        by_plans = extrapolation.along_plans(states, filed, airspaces, minutes, _AHEAD_S)
        futures = pd.concat([futures, by_plans.assign(by_plans=True)], ignore_index=True)
    for each, airspace in zip(levels, airspaces, strict=True):
        if airspace.name in known:
            times_s, evidence = known[airspace.name]
            row = np.searchsorted(times_s, futures["time_s"]).clip(max=len(times_s) - 1)
            own = (evidence.basis[row, futures["ahead"]] == Basis.PLANS) == futures["by_plans"]
            flown = flown_scores(each.model.load(), futures[own], airspace, times_s)
            sight = extrapolation.sight(states, airspace, times_s, _AHEAD_S)
            known[airspace.name] = times_s, evidence.with_flights(flown, sight)
    return known


@cached  # by the hour, so that a live minute need not join the plans again
def _filed(plans: Plans, airspaces: Sequence[Sector], first_h: int, last_h: int) -> pd.DataFrame:
    start_s = first_h * _HOUR_S - SIGHT_WINDOW_S - 60 * MOST_LATE_MIN
    end_s = (last_h + 1) * _HOUR_S + 60 * (max(FLOWN_MIN) + MOST_LATE_MIN)
    return plans.states(airspaces, start_s, end_s, PLAN_REACH_NM)
