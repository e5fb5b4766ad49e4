"""A sector's usual week: its levels by weekday and hour."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from odm.times import DAY_S
from odm.workflows.assess.periods import levels_between, provenance
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.hotspots import thresholds

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY_0 = WEEKDAYS.index("Thursday")  # 1 January 1970


@dataclass(frozen=True)
class Week:
    # 168 rows: weekday, hour_utc, days and minutes with data, mean_level, minutes_sustained
    hours: pd.DataFrame
    sustained: int  # the level from which a minute counts in `minutes_sustained`
    partial: bool
    provenance: list[str]


def usual_week(
    caller: Caller,
    sector: StoredSector,
    days: Sequence[int],
    progress: Callable[[float], object] = lambda _: None,
) -> Week:
    """A minute without data counts in nothing, and an hour without any has no mean."""
    sustained = thresholds(caller, [sector.name])[sector.name].sustained
    sums, partial, sources = np.zeros((4, len(WEEKDAYS), 24), np.int64), False, []
    for done, day in enumerate(days):
        progress(done / len(days))
        [levels] = levels_between(caller, [sector], day * DAY_S, (day + 1) * DAY_S - 1)
        level = np.nan_to_num(levels["level"]).astype(np.int64).reshape(24, 60)
        counts = level.any(1), (level > 0).sum(1), level.sum(1), (level >= sustained).sum(1)
        sums[:, (day + _DAY_0) % len(WEEKDAYS)] += counts
        partial, sources = partial or levels.partial, provenance([levels])
    with_data, minutes, total, busy = sums.reshape(4, -1)
    hours = {
        "weekday": np.repeat(WEEKDAYS, 24),
        "hour_utc": np.tile(np.arange(24), len(WEEKDAYS)),
        "days": with_data,
        "minutes": minutes,
        "mean_level": total / np.where(minutes > 0, minutes, np.nan),
        "minutes_sustained": busy,
    }
    return Week(pd.DataFrame(hours), sustained, partial, sources)
