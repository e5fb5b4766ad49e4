"""The hotspots of the workspace's sectors, their causes, and each sector's thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from odm.airspace.indicators import DENSITY_WEIGHTS, INDICATORS
from odm.analysis.hotspots import Thresholds, in_words, minutes_to_go, stretches, strictest
from odm.analysis.lessons import CAUSE_WORDS
from odm.store.workspace import read_setting, write_setting
from odm.times import DAY_S
from odm.workflows.assess.periods import SectorPeriod, as_opened, levels_between
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.sectors import find_sectors, list_sectors

_LEAD_IN_S = 6 * 3600
_BEFORE_MIN = 60
_SETTING = "hotspot_thresholds"

# Each cause in words, and the terms of the formula's dynamic density that belong to it.
_CAUSES = {
    "volume": ("Traffic volume: {aircraft} aircraft", ("aircraft", "inbound")),
    "conflicts": (
        "Conflicts: {conflicts} predicted, {potential_conflicts} to watch",
        ("conflicts", "conflict_pressure"),
    ),
    "level_changes": (
        "Level changes: {climbing} climbing, {descending} descending",
        ("climbing", "descending"),
    ),
    "close_pairs": ("Close pairs: {close_pairs} near", ("close_pairs",)),
    "crossings": ("Crossing pairs: {converging} converging", ("crossings",)),
    "turns": ("Turns: {turning} aircraft", ("turning",)),
    "boundary": ("Hand-overs: {inbound} entering, {exits} leaving", ()),
    "mix": (CAUSE_WORDS["mix"], ()),
    "places": ("Traffic in hard places or directions", ()),
    "unusual": (CAUSE_WORDS["unusual"], ()),
}


@dataclass(frozen=True)
class Hotspot:
    sector: str
    start_s: int  # when it was raised
    minutes: int  # up to its last minute with data
    peak: int
    peak_s: int
    cause: str
    ending: str  # "calm", "no data", "closed", or "open" if it had not ended with the period
    partial: bool


def find_hotspots(caller: Caller, period: Sequence[SectorPeriod]) -> list[Hotspot]:
    """Those under way at any time in the period, in order. One may have begun before it.

    A sector has none while it is closed.
    """
    names, found = [each.sector.name for each in period], []
    rules = thresholds(caller, names)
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
    sectors, planned = [each.sector for each in period], period[0].planned
    whole = levels_between(caller, sectors, earliest_s, end_s, planned=planned)
    for each, opened in zip(whole, as_opened(caller, whole), strict=True):
        rule = rules[each.sector.name]
        for first, end in stretches(opened["level"], rule):
            stop = first + int(np.flatnonzero(~np.isnan(opened["level"][first:end]))[-1]) + 1
            if each.minutes[stop - 1] >= start_s:
                found.append(_described(each, opened.closed, rule, first, stop))
    return sorted(found, key=lambda hotspot: hotspot.start_s)


def build_ups(caller: Caller, period: Sequence[SectorPeriod], tick: int) -> dict[str, int]:
    """For each sector at its sustained level or above, the `minutes_to_go` as of `tick`."""
    sectors = [each.sector for each in period]
    rules = thresholds(caller, [sector.name for sector in sectors])
    back_s = 60 * max(max(rule.peak_min, rule.sustained_min) for rule in rules.values())
    return {
        each.sector.name: wait
        for each in as_opened(caller, levels_between(caller, sectors, tick - back_s, tick))
        if (wait := minutes_to_go(each["level"], rules[each.sector.name])) is not None
    }


def _described(
    levels: SectorPeriod, closed: NDArray[np.bool_], rule: Thresholds, first: int, stop: int
) -> Hotspot:
    level = levels["level"]
    peak = first + int(np.nanargmax(100 * level[first:stop] + levels["score"][first:stop]))
    ending = "open" if stop == len(level) else "no data" if np.isnan(level[stop]) else "calm"
    ending = "closed" if closed[stop : stop + 1].any() else ending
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
    """The part of the model's load that rose most, from the last hour's calm minutes."""
    if np.isnan(levels["aircraft"][peak]):
        return "Not known for images"
    if np.isnan(levels["load_volume"][peak]):
        return "Not known for this kind of model"
    before = np.arange(max(first - _BEFORE_MIN, 0), first)
    calm = before[levels["level"][before] < rule.sustained]

    # What the model takes from the formula as a whole is shared out as the formula does.
    by_density = levels["load_density"] / np.maximum(levels["dynamic_density"], 1e-9)

    def rise(cause: str) -> float:
        density = sum(DENSITY_WEIGHTS[name] * levels[name] for name in _CAUSES[cause][1])
        load = levels[f"load_{cause}"] + by_density * density
        return float(load[peak] - (np.median(load[calm]) if len(calm) else 0))

    cause = _CAUSES[max(_CAUSES, key=rise)][0]
    return cause.format_map({name: round(levels[name][peak]) for name in INDICATORS})


def thresholds(caller: Caller, sectors: Sequence[str]) -> dict[str, Thresholds]:
    """A combination that has none of its own takes the strictest of its parts'."""
    caller.user()
    stored = caller.workspace.setting(_SETTING, {})
    parts = {sector.name: sector.parts for sector in list_sectors(caller)} if stored else {}

    def of(name: str) -> Thresholds:
        if name in stored or not parts.get(name):
            return Thresholds(**stored.get(name, {}))
        return strictest([of(part) for part in parts[name]])

    return {name: of(name) for name in sectors}


def set_thresholds(caller: Caller, sectors: Sequence[str], rule: Thresholds) -> None:
    user, names = caller.supervisor(), [sector.name for sector in find_sectors(caller, sectors)]
    with caller.workspace.write() as db:
        stored: Mapping[str, object] = read_setting(db, _SETTING, {})
        write_setting(db, _SETTING, {**stored, **dict.fromkeys(names, asdict(rule))})
        record(db, user, f"Set the hotspot thresholds of {', '.join(names)}: {in_words(rule)}")
