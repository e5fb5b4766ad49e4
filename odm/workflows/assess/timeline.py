"""Levels over time, as a table for export."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from odm.times import DAY_S
from odm.workflows.assess.assessment import SectorDay, StoredDay
from odm.workflows.assess.planned import PlannedDay, planned_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, model_for
from odm.workflows.base.sectors import StoredSector, days_of

_FLAGS = ["partial", "unfamiliar", "trained"]
CSV_COLUMNS = [
    *("sector", "time", "level", "confidence", "aircraft", "low", "high"),
    *(*_FLAGS, "index", "entries"),
]
PLANNED_COLUMNS = [*CSV_COLUMNS, "planned"]  # so that no saved file passes for the record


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
    days = {s.name: set(planned_days(caller) if planned else days_of(caller, s)) for s in sectors}
    for day in sorted(set().union(*days.values())):
        chosen = [s for s in sectors if day in days[s.name] and s.axis.day_within(day, first, last)]
        if not chosen:
            continue
        source = PlannedDay.of(caller, day) if planned else StoredDay.of(caller, day)
        assessed: dict[str, SectorDay] = {}
        for kind, reader in models.items():
            if alike := [sector for sector in chosen if sector.encoding == kind]:
                assessed |= source.assess(alike, reader)
        for sector in chosen:
            frame = assessed[sector.name].timeline
            if sector.airspace and len(frame):
                # A night between two recorded days is a hole in the recording like any other.
                begin = day * DAY_S if day - 1 in days[sector.name] else frame["tick"].iloc[0]
                end = (
                    (day + 1) * DAY_S
                    if day + 1 in days[sector.name]
                    else frame["tick"].iloc[-1] + 1
                )
                frame = pd.DataFrame({"tick": np.arange(begin, end, 60)}).merge(frame, how="left")
            frame = frame[sector.axis.within(frame["tick"], first, last)]
            if isinstance(source, PlannedDay):
                frame = source.with_range(sector, models[sector.encoding], frame)
            yield export_table(sector, frame, planned=planned)


def export_table(
    sector: StoredSector, timeline: pd.DataFrame, *, planned: bool = False
) -> pd.DataFrame:
    when = {"time": "", "index": "", sector.axis.value: sector.axis.written(timeline["tick"])}
    flags = {name: timeline[name].eq(True).astype("Int64") for name in _FLAGS}
    return timeline.assign(
        sector=sector.name,
        entries=timeline["entered"],
        planned=1,
        **when,
        # Under a formula they would only say how sure the formula is of itself.
        **{
            name: timeline[name].round(3).mask(timeline["by_formula"].eq(True))
            for name in ("confidence", "low", "high")
        },
        **{name: flag.where(timeline["level"].notna()) for name, flag in flags.items()},
    )[PLANNED_COLUMNS if planned else CSV_COLUMNS]
