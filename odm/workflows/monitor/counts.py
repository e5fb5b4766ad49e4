"""Occupancy and entries against each sector's monitoring values, and where the level disagrees."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.workflows.assess.periods import levels_between
from odm.workflows.base.caller import Caller
from odm.workflows.base.monitoring_values import MonitoringValues, monitoring_values
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.hotspots import thresholds

_WINDOWS_MIN = (20, 60)
_WATCHED_SHARE = 0.9  # of a window. Entries during a short outage count once it is over


@dataclass(frozen=True)
class Counts:
    """One sector over a period."""

    counts: Floats  # a row a minute and a column for each monitoring value. NaN where unknown
    values: MonitoringValues
    sustained: int  # the level from which the sector is no longer within its threshold

    @property
    def listed(self) -> list[list[int | None]]:
        return pd.DataFrame(self.counts).astype("Int64").to_numpy(object, na_value=None).tolist()

    @property
    def over(self) -> NDArray[np.bool_]:
        return self.counts > np.array(astuple(self.values), float)

    def disagreement(self, level: Floats) -> NDArray[np.str_]:
        """For each minute: "level" if that alone is too high, "count" if that alone is, or ""."""
        compared = ~(np.isnan(self.counts + np.array(astuple(self.values), float)).all(axis=1))
        high, over = level >= self.sustained, self.over.any(axis=1)
        return np.select(
            [compared & high & ~over, over & (level < self.sustained)], ["level", "count"], ""
        )


def counts_between(
    caller: Caller,
    sectors: Sequence[StoredSector],
    start_s: int,
    end_s: int,
    *,
    planned: bool = False,
) -> dict[str, Counts]:
    """By sector. Entries are those of the minutes up to each one, so no later report has a say."""
    names, lead_in = [sector.name for sector in sectors], max(_WINDOWS_MIN) - 1
    values, rules, found = monitoring_values(caller, names), thresholds(caller, names), {}
    for each in levels_between(caller, sectors, start_s - 60 * lead_in, end_s, planned=planned):
        entered, name = pd.Series(each["entered"]), each.sector.name
        sums = [
            entered.rolling(length, round(_WATCHED_SHARE * length)).sum().where(entered.notna())
            for length in _WINDOWS_MIN
        ]
        counts = np.column_stack([each["aircraft"], *sums])[lead_in:]
        found[name] = Counts(counts, values[name], rules[name].sustained)
    return found
