"""What a delay or a level cap on one flight would do to a hotspot, and to the sectors around.

Nothing is stored: neither the record nor a plan changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.airspace.plans.deviations import capped, delayed
from odm.airspace.scenes import build_scenes, without_each
from odm.airspace.sectors import Sector
from odm.airspace.tracks import FLIGHT
from odm.analysis.extrapolation import known_for_s
from odm.errors import Refusal
from odm.learning.networks.terms import LEAD_IN
from odm.store.cache import cached
from odm.workflows.assess.periods import levels_between
from odm.workflows.assess.planned import Plans
from odm.workflows.assess.recorded import Tracks
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.hotspots import thresholds

LONGEST_DELAY_MIN = 60
_AROUND_S = 45 * 60  # before and after the hotspot, in which the flight passes the neighbours


@dataclass(frozen=True)
class Trouble:
    """A stretch in which a sector is too busy."""

    sector: StoredSector
    start_s: int
    end_s: int  # not included
    others: tuple[StoredSector, ...]  # that are open beside it
    planned: bool = False


@dataclass(frozen=True)
class Candidate:
    """A flight that is inside the sector during the stretch."""

    flight: str
    callsign: str
    first_s: int
    last_s: int
    highest_ft: float
    adds: float  # to the unrounded level, at the stretch's peak


@dataclass(frozen=True)
class Measure:
    flight: str
    delay_min: int = 0
    cap_ft: float | None = None


@dataclass(frozen=True)
class Change:
    """One sector. Its arrays have a row for before and one for after, and NaN without data."""

    sector: str
    minutes: NDArray[np.int64]
    level: Floats
    score: Floats
    aircraft: Floats
    peak: int  # the level at which it is overloaded


@dataclass(frozen=True)
class Effect:
    changes: list[Change]  # the sector itself, then the others that have the flight before or after
    cautions: list[str]


def candidates(caller: Caller, trouble: Trouble) -> list[Candidate]:
    """Those that add most come first."""
    airspace, states = _airspaces(trouble)[0], _traffic(caller, trouble)
    span = trouble.start_s, trouble.end_s - 1
    [levels] = levels_between(caller, [trouble.sector], *span, planned=trouble.planned)
    if np.isnan(levels["score"]).all():
        return []
    peak = build_scenes(states, airspace, levels.minutes[[np.nanargmax(levels["score"])]])
    if not len(peak.aircraft):
        return []
    whole, less = (
        levels.model.load().assess_scenes(scenes, in_sequence=False).score
        for scenes in (peak, without_each(peak))
    )
    adds = dict(zip(peak.aircraft["flight"], whole - less, strict=True))
    during = states[states["time_s"].between(*span)]
    found = [
        Candidate(
            str(flight),
            own["callsign"].max() or own["icao24"].iloc[0].removeprefix(FLIGHT).split()[0],
            first_s=int(own["time_s"].min()),
            last_s=int(own["time_s"].max()),
            highest_ft=float(own["altitude"].max()),
            adds=float(adds.get(flight, 0)),
        )
        for flight, own in during[_inside(during, airspace)].groupby("flight")
    ]
    return sorted(found, key=lambda each: -each.adds)


def what_if(caller: Caller, trouble: Trouble, measure: Measure) -> Effect:
    """The flight keeps its route and its speed, and no other flight reacts."""
    if not 0 <= measure.delay_min <= LONGEST_DELAY_MIN:
        raise Refusal(f"A delay is from 0 to {LONGEST_DELAY_MIN} minutes.")
    if measure.cap_ft is not None and not measure.cap_ft > 0:
        raise Refusal("A level cap lies above the ground.")
    before = _traffic(caller, trouble)
    if not (chosen := (before["flight"] == measure.flight).to_numpy()).any():
        raise Refusal("That flight is no longer part of this traffic. Choose another.")
    after = delayed(before, chosen * measure.delay_min)
    if measure.cap_ft is not None:
        after = capped(after, chosen, measure.cap_ft)

    first_s, last_s = trouble.start_s - _AROUND_S, trouble.end_s + _AROUND_S
    minutes = np.arange(first_s, last_s + 60 * measure.delay_min, 60)
    own = pd.concat([before[chosen], after[chosen]])
    touched = [
        sector
        for sector, airspace in zip(_sectors(trouble), _airspaces(trouble), strict=True)
        if sector == trouble.sector or len(build_scenes(own, airspace, minutes).aircraft)
    ]
    rules, changes = thresholds(caller, [sector.name for sector in touched]), []
    span = first_s - 60 * LEAD_IN, int(minutes[-1])
    for each in levels_between(caller, touched, *span, planned=trouble.planned):
        assert each.sector.airspace
        values = np.array([[each[name]] * 2 for name in ("level", "score", "aircraft")])
        if (known := ~np.isnan(each["level"])).any():
            scenes = build_scenes(after, each.sector.airspace, each.minutes[known])
            new = each.model.load().assess_scenes(scenes, in_sequence=True)
            values[:, 1, known] = new.levels, new.score, scenes.total(scenes.aircraft["inside"])
        name, (level, score, aircraft) = each.sector.name, values[..., LEAD_IN:]
        changes.append(Change(name, minutes, level, score, aircraft, rules[name].peak))
    return Effect(changes, _cautions(trouble, before[chosen], after[chosen], changes[0]))


def _cautions(
    trouble: Trouble, before: pd.DataFrame, after: pd.DataFrame, own: Change
) -> list[str]:
    """A load that merely drops out of sight is no gain."""
    was, now = (
        np.any([_inside(states, airspace) for airspace in _airspaces(trouble)], axis=0)
        & before["time_s"].between(own.minutes[0], trouble.end_s + _AROUND_S - 1).to_numpy()
        for states in (before, after)
    )
    unseen = now & after["time_s"].isin(own.minutes[np.isnan(own.level[0])]).to_numpy()
    unseen &= before["time_s"].isin(own.minutes[~np.isnan(own.level[0])]).to_numpy()
    found = {
        "For {} min the flight is then below the open sectors, in airspace not shown.": was & ~now,
        "For {} min the flight is then in a time without data, where its load is unknown.": unseen,
    }
    return [words.format(rows.sum()) for words, rows in found.items() if rows.any()]


def _sectors(trouble: Trouble) -> list[StoredSector]:
    if not trouble.sector.airspace:
        raise Refusal("Images have no flights that could be moved.")
    return [sector for sector in dict.fromkeys([trouble.sector, *trouble.others]) if sector.volumes]


def _airspaces(trouble: Trouble) -> list[Sector]:
    return [sector.airspace for sector in _sectors(trouble) if sector.airspace]


def _inside(states: pd.DataFrame, airspace: Sector) -> NDArray[np.bool_]:
    return airspace.contains(*states[["latitude", "longitude", "altitude"]].to_numpy().T)


def _traffic(caller: Caller, trouble: Trouble) -> pd.DataFrame:
    """All that any measure could bring into view."""
    caller.user()
    spare_s = _AROUND_S + 60 * LONGEST_DELAY_MIN
    span = trouble.start_s - spare_s - 60 * LEAD_IN, trouble.end_s + spare_s
    source = (Plans if trouble.planned else Tracks).between(caller.workspace, *span)
    return _states(source, _airspaces(trouble), *span)


@cached  # every try asks again
def _states(
    source: Plans | Tracks, airspaces: Sequence[Sector], start_s: int, end_s: int
) -> pd.DataFrame:
    if isinstance(source, Plans):
        states = source.states(airspaces, start_s, end_s)
        return states.assign(flight=states["icao24"])
    states = source.states(start_s, end_s)
    began_s = states["time_s"] - known_for_s(states)  # an aircraft's next flight is another
    return states.assign(flight=states["icao24"] + " " + began_s.astype("str"))
