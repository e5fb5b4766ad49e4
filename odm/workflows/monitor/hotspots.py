"""Hotspots: stretches in which a sector is above its monitoring values.

Like an occupancy monitoring value, a sector has a peak level that it may touch only briefly, and a
sustained level that it may hold for a while. Whether a minute is hot depends on no later minute.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from odm.airspace.frame import Floats
from odm.airspace.indicators import DENSITY_WEIGHTS, INDICATORS
from odm.errors import Refusal
from odm.store.workspace import read_setting, write_setting
from odm.times import DAY_S
from odm.workflows.assess.periods import SectorPeriod, levels_between
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.sectors import find_sectors

LONGEST_MIN = 60
_LEAD_IN_S = 6 * 3600
_BEFORE_MIN = 60
_SETTING = "hotspot_thresholds"

# A cause, and the terms of the dynamic density that make it up.
_CAUSES = {
    "Traffic volume: {aircraft} aircraft": ("aircraft", "inbound"),
    "Conflicts: {conflicts} predicted, {potential_conflicts} to watch": (
        "conflicts",
        "conflict_pressure",
    ),
    "Level changes: {climbing} climbing, {descending} descending": ("climbing", "descending"),
    "Close pairs: {close_pairs} near, {crossings} crossing": ("close_pairs", "crossings"),
    "Turns: {turning} aircraft": ("turning",),
}


@dataclass(frozen=True)
class Thresholds:
    peak: int = 5
    peak_min: int = 1  # minutes in a row at the peak level or above raise a hotspot
    sustained: int = 4
    sustained_min: int = 4  # and so do these at the sustained level or above
    calm_min: int = 4  # minutes in a row below the sustained level end it
    shortest_min: int = 5  # but not before it has lasted this long

    def __post_init__(self) -> None:
        if not 2 <= self.sustained <= self.peak <= 5:
            raise Refusal("The levels go from 2 to 5, and the peak is not below the sustained one.")
        minutes = (self.peak_min, self.sustained_min, self.calm_min, self.shortest_min)
        if not all(1 <= value <= LONGEST_MIN for value in minutes):
            raise Refusal(f"Each duration is from 1 to {LONGEST_MIN} minutes.")


@dataclass(frozen=True)
class Hotspot:
    sector: str
    start_s: int  # when it was raised
    minutes: int
    peak: int
    peak_s: int
    cause: str
    ending: str  # "calm", "no data", or "open" if it had not ended with the period
    partial: bool


def stretches(level: Floats, rule: Thresholds) -> list[tuple[int, int]]:
    """The first index of each hotspot and the one after its last. NaN is a minute without data.

    A short outage does not end a hotspot, as a short lull does not. A longer one does.
    """
    found: list[tuple[int, int]] = []
    start, at_peak, above, calm = None, 0, 0, 0
    for i, value in enumerate(level.tolist()):
        at_peak = at_peak + 1 if value >= rule.peak else 0
        above, calm = (above + 1, 0) if value >= rule.sustained else (0, calm + 1)
        if start is None:
            if at_peak >= rule.peak_min or above >= rule.sustained_min:
                start = i
        elif calm >= rule.calm_min and i - start >= rule.shortest_min:
            found.append((start, i))
            start = None
    return found if start is None else [*found, (start, len(level))]


def find_hotspots(caller: Caller, period: Sequence[SectorPeriod]) -> list[Hotspot]:
    """Those under way at any time in the period, in order. One may have begun before it."""
    rules, found = thresholds(caller, [each.sector.name for each in period]), []
    period = [each for each in period if len(each.minutes)]
    if not period:
        return []
    start_s, end_s = period[0].minutes[[0, -1]].tolist()

    def opens_busy(each: SectorPeriod) -> bool:
        rule = rules[each.sector.name]
        return bool(
            (each["level"][: max(rule.calm_min, rule.shortest_min)] >= rule.sustained).any()
        )

    # An earlier day is assessed only where it can matter.
    midnight_s = start_s // DAY_S * DAY_S
    earliest_s = start_s - _LEAD_IN_S if any(map(opens_busy, period)) else midnight_s
    for each in levels_between(caller, [each.sector for each in period], earliest_s, end_s):
        rule = rules[each.sector.name]
        for first, stop in stretches(each["level"], rule):
            if each.minutes[stop - 1] >= start_s:
                found.append(_described(each, rule, first, stop))
    return sorted(found, key=lambda hotspot: hotspot.start_s)


def _described(levels: SectorPeriod, rule: Thresholds, first: int, stop: int) -> Hotspot:
    level = levels["level"]
    peak = first + int(np.nanargmax(100 * level[first:stop] + levels["score"][first:stop]))
    ending = "open" if stop == len(level) else "no data" if np.isnan(level[stop]) else "calm"
    return Hotspot(
        levels.sector.name,
        start_s=int(levels.minutes[first]),
        minutes=stop - first,
        peak=int(level[peak]),
        peak_s=int(levels.minutes[peak]),
        cause=_main_cause(levels, rule, first, peak),
        ending=ending,
        partial=bool(levels["partial"][peak]),
    )


def _main_cause(levels: SectorPeriod, rule: Thresholds, first: int, peak: int) -> str:
    """The part of the dynamic density that rose most, from the last hour's calm minutes."""
    if np.isnan(levels["aircraft"][peak]):
        return "Not known for images"
    before = np.arange(max(first - _BEFORE_MIN, 0), first)
    calm = before[levels["level"][before] < rule.sustained]

    def rise(name: str) -> float:
        usual = np.median(levels[name][calm]) if len(calm) else 0
        return float(DENSITY_WEIGHTS[name] * (levels[name][peak] - usual))

    cause = max(_CAUSES, key=lambda cause: sum(map(rise, _CAUSES[cause])))
    return cause.format_map({name: round(levels[name][peak]) for name in INDICATORS})


def thresholds(caller: Caller, sectors: Sequence[str]) -> dict[str, Thresholds]:
    caller.user()
    stored = caller.workspace.setting(_SETTING, {})
    return {name: Thresholds(**stored.get(name, {})) for name in sectors}


def set_thresholds(caller: Caller, sectors: Sequence[str], rule: Thresholds) -> None:
    user, names = caller.supervisor(), [sector.name for sector in find_sectors(caller, sectors)]
    with caller.workspace.write() as db:
        stored: Mapping[str, object] = read_setting(db, _SETTING, {})
        write_setting(db, _SETTING, {**stored, **dict.fromkeys(names, asdict(rule))})
        record(db, user, f"Set the hotspot thresholds of {', '.join(names)}: {in_words(rule)}")


def in_words(rule: Thresholds) -> str:
    return (
        f"level {rule.peak} for {rule.peak_min} min, or {rule.sustained} or more for "
        f"{rule.sustained_min} min; ends after {rule.calm_min} min below {rule.sustained}; "
        f"lasts at least {rule.shortest_min} min"
    )
