"""Periods in figures, and what sectors would have been as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from odm.airspace.sectors import Sector, combine
from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING
from odm.workflows.assess.periods import SectorPeriod, levels_between, runs
from odm.workflows.base.caller import Caller
from odm.workflows.base.centres import centres_of
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.hotspots import Hotspot
from odm.workflows.monitor.watchlist import remembered

CALM_MIN = 30
_TOUCHING_DEGREES = 0.02  # about a mile, for boundaries that were drawn twice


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
    with_data = levels.minutes[~np.isnan(level)]
    return Figures(
        levels.minutes_at,
        mean_level=float(np.nanmean(level)),
        peak_level=int(level[peak]),
        peak_s=int(levels.minutes[peak]),
        most_aircraft=None if np.isnan(aircraft).all() else int(np.nanmax(aircraft)),
        hotspots=len(own),
        hot_minutes=sum(int(np.isin(minutes, with_data).sum()) for minutes in hot),
    )


def busiest_watched(
    caller: Caller, sectors: Sequence[StoredSector], start_s: int, end_s: int
) -> list[StoredSector]:
    """Those with data, the busiest first: of the user's watchlist, or else of all. Or else all."""
    for offered in (remembered(caller).among(sectors, centres_of(caller)), sectors):
        period = levels_between(caller, offered, start_s, end_s)
        period.sort(key=lambda each: -np.nansum(each["score"]))
        if with_data := [each.sector for each in period if any(each.minutes_at[1:])]:
            return with_data
    return list(sectors)


def first_neighbours(sectors: Sequence[StoredSector]) -> list[StoredSector]:
    """The first two that touch and are no combinations, or else simply the first two."""
    drawn = [
        (sector, sector.airspace) for sector in sectors if sector.airspace and not sector.parts
    ]
    pairs = ([a, b] for (a, one), (b, other) in combinations(drawn, 2) if _touch(one, other))
    return next(pairs, list(sectors[:2]))


def _touch(one: Sector, other: Sector) -> bool:
    return any(
        max(a.floor_ft, b.floor_ft) <= min(a.ceiling_ft, b.ceiling_ft)
        and a.outline.distance(b.outline) < _TOUCHING_DEGREES
        for a in one.volumes
        for b in other.volumes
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
