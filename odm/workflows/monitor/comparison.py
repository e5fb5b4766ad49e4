"""Periods in figures, and what sectors would have been as one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from odm.airspace.sectors import combine
from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING
from odm.workflows.assess.periods import SectorPeriod, levels_between, runs
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.hotspots import Hotspot

CALM_MIN = 30


@dataclass(frozen=True)
class Figures:
    """Minutes without data count in none of the figures but the first of `minutes_at`."""

    minutes_at: list[int]
    mean_level: float | None
    peak_level: int | None
    peak_s: int | None
    most_aircraft: int | None
    hotspots: int
    hot_minutes: int


def figures(levels: SectorPeriod, hotspots: Sequence[Hotspot]) -> Figures:
    level, aircraft = levels["level"], levels["aircraft"]
    if np.isnan(level).all():
        return Figures(levels.minutes_at, None, None, None, None, 0, 0)
    peak = np.nanargmax(100 * level + levels["score"])
    own = [hotspot for hotspot in hotspots if hotspot.sector == levels.sector.name]
    hot = [np.arange(h.start_s, h.start_s + 60 * h.minutes, 60) for h in own]
    return Figures(
        levels.minutes_at,
        mean_level=float(np.nanmean(level)),
        peak_level=int(level[peak]),
        peak_s=int(levels.minutes[peak]),
        most_aircraft=None if np.isnan(aircraft).all() else int(np.nanmax(aircraft)),
        hotspots=len(own),
        hot_minutes=sum(int(np.isin(minutes, levels.minutes).sum()) for minutes in hot),
    )


def merged_levels(
    caller: Caller, parts: Sequence[StoredSector], start_s: int, end_s: int
) -> SectorPeriod:
    """The parts' airspace assessed as one sector, without adding it to the workspace."""
    airspaces = [part.airspace for part in parts if part.airspace]
    if len(parts) < 2 or len(airspaces) < len(parts):
        raise Refusal("Choose two or more sectors with an outline. Images cannot be combined.")
    names = tuple(part.name for part in parts)
    whole = combine(" + ".join(names), airspaces)
    sector = StoredSector(0, whole.name, whole.volumes_json(), names, Axis.TIME, ENCODING)
    return levels_between(caller, [sector], start_s, end_s)[0]


def calm_periods(levels: SectorPeriod, below: int) -> list[tuple[int, int]]:
    """The first and last minute of each run of `CALM_MIN` or more that stays under a level."""
    return [
        (int(levels.minutes[first]), int(levels.minutes[stop - 1]))
        for first, stop in runs(levels["level"] < below)
        if stop - first >= CALM_MIN
    ]
