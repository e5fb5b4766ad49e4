"""Periods in figures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from odm.workflows.assess.periods import SectorPeriod, levels_between
from odm.workflows.base.caller import Caller
from odm.workflows.base.centres import centres_of
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.hotspots import Hotspot
from odm.workflows.monitor.watchlist import remembered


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
