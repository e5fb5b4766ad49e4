"""Levels over time, as a table for export."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from odm.axis import Axis, Ticks
from odm.times import DAY_S
from odm.workflows.assess.assessment import StoredDay
from odm.workflows.assess.planned import PlannedDay, planned_days
from odm.workflows.assess.sector_days import SectorDay, timeline_of
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, model_for
from odm.workflows.base.sectors import StoredSector, days_by_sector

_FLAGS = ["partial", "unfamiliar", "trained"]
CSV_COLUMNS = [
    *("sector", "time", "level", "confidence", "aircraft", "low", "high"),
    *(*_FLAGS, "index", "entries"),
]
PLANNED_COLUMNS = [*CSV_COLUMNS, "planned"]  # so that no saved file passes for the record
_READ = ["tick", "level", "confidence", "aircraft", "low", "high", "entered", "by_formula", *_FLAGS]


def timeline_tables(
    caller: Caller,
    sectors: Sequence[StoredSector],
    model: StoredModel | None = None,
    start_s: int | None = None,
    end_s: int | None = None,
    *,
    planned: bool = False,
) -> Iterator[pd.DataFrame]:
    """`CSV_COLUMNS` from `start_s` up to and including `end_s`, a day at a time.

    Without a `model`, each sector has the active one for its kind of input. Levels that are
    `planned` come from the flight plans alone, and have the `PLANNED_COLUMNS`.
    """
    models = {kind: model or model_for(caller, kind) for kind in {s.encoding for s in sectors}}
    first, last = -np.inf if start_s is None else start_s, np.inf if end_s is None else end_s
    if planned:
        days = dict.fromkeys((sector.name for sector in sectors), planned_days(caller))
    else:
        days = days_by_sector(caller, sectors)
    for day in sorted(set().union(*days.values())):
        chosen = [s for s in sectors if day in days[s.name] and s.axis.day_within(day, first, last)]
        if not chosen:
            continue
        source = PlannedDay.of(caller, day) if planned else StoredDay.of(caller, day)
        assessed: dict[str, SectorDay] = {}
        for kind, reader in models.items():
            if alike := [sector for sector in chosen if sector.encoding == kind]:
                assessed |= source.assess(alike, reader, (first, last))
        listed = []
        for sector in chosen:
            ticks, own = assessed[sector.name].ticks, days[sector.name]
            if sector.volumes and len(ticks):
                # A night between two recorded days is a hole in the recording like any other.
                begin = day * DAY_S if day - 1 in own else ticks[0]
                ticks = np.arange(begin, (day + 1) * DAY_S if day + 1 in own else ticks[-1] + 1, 60)
            listed.append(
                (sector, assessed[sector.name], ticks[sector.axis.within(ticks, first, last)])
            )
        if isinstance(source, PlannedDay):
            frames = {sector: timeline_of([(own, ticks)], _READ) for sector, own, ticks in listed}
            for kind, reader in models.items():
                of_kind = {s: frame for s, frame in frames.items() if s.encoding == kind}
                for sector, frame in source.with_ranges(of_kind, reader).items():
                    yield export_table(sector, frame, planned=True)
        else:
            yield from export_tables(listed)


def export_tables(
    listed: Sequence[tuple[StoredSector, SectorDay, Ticks]],
) -> Iterator[pd.DataFrame]:
    """`export_table` of these ticks of each sector's day, with as many as can be in one table."""
    for axis, group in groupby(listed, lambda each: each[0].axis):
        sectors, days, ticks = zip(*group, strict=True)
        names = pd.array([sector.name for sector in sectors], "str").repeat(list(map(len, ticks)))
        yield _exported(names, axis, timeline_of(list(zip(days, ticks, strict=True)), _READ))[
            CSV_COLUMNS
        ]


def export_table(
    sector: StoredSector, timeline: pd.DataFrame, *, planned: bool = False
) -> pd.DataFrame:
    return _exported(sector.name, sector.axis, timeline)[
        PLANNED_COLUMNS if planned else CSV_COLUMNS
    ]


def _exported(names: object, axis: Axis, timeline: pd.DataFrame) -> pd.DataFrame:
    codes, ticks = timeline["tick"].factorize()
    when = {"time": "", "index": "", axis.value: pd.Series(axis.written(ticks)).array.take(codes)}
    flags = {name: timeline[name].eq(True).astype("Int64") for name in _FLAGS}
    return timeline.assign(
        sector=names,
        entries=timeline["entered"],
        planned=1,
        **when,
        # Under a formula they would only say how sure the formula is of itself.
        **{
            name: timeline[name].round(3).mask(timeline["by_formula"].eq(True))
            for name in ("confidence", "low", "high")
        },
        **{name: flag.where(timeline["level"].notna()) for name, flag in flags.items()},
    )
