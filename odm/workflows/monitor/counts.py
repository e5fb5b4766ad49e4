"""Occupancy and entries against each sector's monitoring values, and where the level disagrees."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple, dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.errors import Refusal
from odm.store.workspace import read_setting, write_setting
from odm.workflows.assess.periods import SectorPeriod, levels_between
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.sectors import find_sectors
from odm.workflows.monitor.hotspots import thresholds

LARGEST_VALUE = 9_999
NAMES = ("Aircraft", "Entries in 20 min", "Entries in 60 min")
_WINDOWS_MIN = (20, 60)
_WATCHED_SHARE = 0.9  # of a window. Entries during a short outage count once it is over
_SETTING = "monitoring_values"


@dataclass(frozen=True)
class MonitoringValues:
    """The most that is still within. None where the centre has set none: there is no default."""

    occupancy: int | None = None
    entries_20: int | None = None
    entries_60: int | None = None

    def __post_init__(self) -> None:
        if not all(value is None or 1 <= value <= LARGEST_VALUE for value in astuple(self)):
            raise Refusal(f"A monitoring value is from 1 to {LARGEST_VALUE:,} flights, or empty.")


@dataclass(frozen=True)
class Counts:
    """One sector over a period."""

    counts: Floats  # a row a minute and a column for each of `NAMES`. NaN where unknown
    values: MonitoringValues
    sustained: int  # the level from which the sector is no longer within its threshold

    @property
    def over(self) -> NDArray[np.bool_]:
        return self.counts > np.array(astuple(self.values), float)

    def disagreement(self, level: Floats) -> NDArray[np.str_]:
        """For each minute: "level" if that alone is too high, "count" if that alone is, or ""."""
        compared = ~(np.isnan(self.counts + np.array(astuple(self.values), float)).all(axis=1))
        high, over = level >= self.sustained, self.over.any(axis=1)
        return np.select([compared & high & ~over, over & (level < self.sustained)], ["level", "count"], "")


def counts_over(caller: Caller, period: Sequence[SectorPeriod]) -> dict[str, Counts]:
    """By sector. Entries are those of the minutes up to each one, so no later report has a say."""
    if not (period and len(minutes := period[0].minutes)):
        return {}
    sectors, names = [each.sector for each in period], [each.sector.name for each in period]
    values, rules, found = monitoring_values(caller, names), thresholds(caller, names), {}
    span = int(minutes[0]) - 60 * (max(_WINDOWS_MIN) - 1), int(minutes[-1])
    for each in levels_between(caller, sectors, *span, planned=period[0].planned):
        entered, name = pd.Series(each["entered"]), each.sector.name
        sums = [
            entered.rolling(length, round(_WATCHED_SHARE * length)).sum().where(entered.notna())
            for length in _WINDOWS_MIN
        ]
        counts = np.column_stack([each["aircraft"], *sums])[-len(minutes) :]
        found[name] = Counts(counts, values[name], rules[name].sustained)
    return found


def monitoring_values(caller: Caller, sectors: Sequence[str]) -> dict[str, MonitoringValues]:
    caller.user()
    stored = caller.workspace.setting(_SETTING, {})
    return {name: MonitoringValues(**stored.get(name, {})) for name in sectors}


def set_monitoring_values(caller: Caller, sectors: Sequence[str], values: MonitoringValues) -> None:
    user, names = caller.supervisor(), [sector.name for sector in find_sectors(caller, sectors)]
    words = (f"{n.lower()} {v or 'none'}" for n, v in zip(NAMES, astuple(values), strict=True))
    with caller.workspace.write() as db:
        stored: Mapping[str, object] = read_setting(db, _SETTING, {})
        if any(stored.get(name, asdict(MonitoringValues())) != asdict(values) for name in names):
            write_setting(db, _SETTING, {**stored, **dict.fromkeys(names, asdict(values))})
            record(db, user, f"Set the monitoring values of {', '.join(names)}: {', '.join(words)}")
