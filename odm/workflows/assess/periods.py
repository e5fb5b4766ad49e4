"""Every sector's levels minute by minute, over any period. A minute without data has none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import select

from odm.airspace.indicators import INDICATORS
from odm.store.cache import cached
from odm.store.schema import Image, Segment
from odm.times import DAY_S
from odm.workflows.assess.assessment import StoredDay
from odm.workflows.assess.planned import PlannedDay, planned_days
from odm.workflows.assess.sector_days import LOADS, SectorDay
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, model_for, provenance_of
from odm.workflows.base.openings import closed_at
from odm.workflows.base.sectors import StoredSector

_COLUMNS = ["tick", "level", "score", "partial", "unfamiliar", "entered", *LOADS, *INDICATORS]
_LONGEST_HOLD_S = 3600
_LATE_S = 10  # an image that is no later than this leaves no gap


@dataclass(frozen=True)
class SectorPeriod:
    """One sector over a period."""

    sector: StoredSector
    model: StoredModel
    minutes: NDArray[np.int64]
    values: NDArray[np.float64]  # a row a minute, NaN without data
    reached: bool  # whether the recording says anything about the sector on these days
    planned: bool = False  # it is from flight plans, and not from the record
    closed_at: NDArray[np.bool_] | None = None  # only `as_opened` sets it

    def __getitem__(self, column: str) -> NDArray[np.float64]:
        """`level`, `score`, `partial`, `unfamiliar`, `entered`, a load, an indicator or `tick`."""
        return self.values[:, _COLUMNS.index(column)]

    @property
    def readable(self) -> bool:
        return self.model.reads(self.sector.encoding)

    @property
    def closed(self) -> NDArray[np.bool_]:
        return np.zeros(len(self.minutes), bool) if self.closed_at is None else self.closed_at

    @property
    def partial(self) -> bool:
        return bool((self["partial"] == 1).any())

    @property
    def minutes_at(self) -> list[int]:
        """How many minutes had no data, then how many were at each level. None was closed."""
        level = np.nan_to_num(self["level"][~self.closed])
        return np.bincount(level.astype(int), minlength=6).tolist()


def timed_days(caller: Caller) -> list[int]:
    """The days with tracks or with timed images."""
    caller.user()
    with caller.workspace.read() as db:
        of_images = db.scalars(select(Image.day).distinct().where(Image.day > 0))
        return sorted({*of_images, *db.scalars(select(Segment.day).distinct())})


def levels_between(
    caller: Caller,
    sectors: Sequence[StoredSector],
    start_s: int,
    end_s: int,
    *,
    planned: bool = False,
) -> list[SectorPeriod]:
    """The whole minutes from `start_s` up to and including `end_s`, by the models in use.

    They are those of the record, or else those of the flight plans alone.
    """
    days, day_of = (planned_days, PlannedDay.of) if planned else (timed_days, StoredDay.of)
    minutes = np.arange(-(-start_s // 60), end_s // 60 + 1) * 60
    within = [day for day in days(caller) if start_s // DAY_S <= day <= end_s // DAY_S]
    found = {}
    for encoding in {sector.encoding for sector in sectors}:
        model = model_for(caller, encoding)
        alike = tuple(sector for sector in sectors if sector.encoding == encoding)
        readable = within if model.reads(encoding) else []
        by_day = {day: _day(day_of(caller, day), alike, model) for day in readable}
        for sector in alike:
            values, reached = np.full((len(minutes), len(_COLUMNS)), np.nan), False
            for day, assessed in by_day.items():
                if (whole := assessed.get(sector.name)) is not None:
                    on_day, reached = minutes // DAY_S == day, True
                    values[on_day] = whole[minutes[on_day] % DAY_S // 60]
            found[sector] = SectorPeriod(sector, model, minutes, values, reached, planned)
    return [found[sector] for sector in sectors]


def as_opened(caller: Caller, period: Sequence[SectorPeriod]) -> list[SectorPeriod]:
    """Without the minutes in which a sector was closed. Plans keep all of theirs."""
    if not period or period[0].planned:
        return list(period)
    closed = closed_at(caller, [each.sector.name for each in period], period[0].minutes)
    return [
        replace(each, values=np.where(own[:, None], np.nan, each.values), closed_at=own)
        if (own := closed[each.sector.name]).any()
        else each
        for each in period
    ]


def provenance(levels: Sequence[SectorPeriod]) -> list[str]:
    """A line for each model: where its labels came from, or that it is damaged."""
    return provenance_of([(each.model, each.sector) for each in levels])


def runs(chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
    """A row for each run of chosen minutes: its first index, and the one after its last."""
    return np.flatnonzero(np.diff(chosen, prepend=False, append=False)).reshape(-1, 2)


@cached  # an open page asks every few seconds
def _day(
    stored: StoredDay | PlannedDay, sectors: Sequence[StoredSector], model: StoredModel
) -> dict[str, NDArray[np.float64]]:
    assessed = stored.assess(sectors, model)
    return {
        sector.name: _by_minute(assessed[sector.name], stored.day, images=not sector.volumes)
        for sector in sectors
        if assessed[sector.name].rows.num_rows
    }


def _by_minute(assessed: SectorDay, day: int, *, images: bool) -> NDArray[np.float64]:
    """Images come at any interval. Each stands until the next is due."""
    scenes: pd.DataFrame = assessed.scenes
    ticks, minutes = scenes["tick"].to_numpy(), day * DAY_S + np.arange(0, DAY_S, 60)
    usual_s = np.median(np.diff(ticks)) if images and len(ticks) > 1 else 60
    latest = np.searchsorted(ticks, minutes, "right") - 1
    hold_s = np.clip(usual_s, 60, _LONGEST_HOLD_S)
    on_time = np.append(np.diff(ticks) <= hold_s + _LATE_S, False)
    stands = (latest >= 0) & ((minutes - ticks[latest] < hold_s) | on_time[latest])
    values = scenes[_COLUMNS].to_numpy(np.float64, na_value=np.nan)
    return np.where(stands[:, None], values[latest], np.nan)
