"""A centre's levels to plan on: as recorded, as on a typical weekday, or from flight plans."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.errors import Refusal
from odm.times import DAY_S
from odm.workflows.assess.periods import SectorPeriod, levels_between, provenance, timed_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.configurations import Centre, pieces_of
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.hotspots import thresholds

TYPICAL_DAYS = 8


@dataclass(frozen=True)
class Load:
    """A row for each of the centre's sectors that a configuration names, a column a minute."""

    centre: Centre
    names: tuple[str, ...]
    minutes: NDArray[np.int64]
    level: Floats  # NaN without data
    overloaded: Floats  # 1 at the sector's peak threshold. On a typical day, the share of the days
    partial: NDArray[np.bool_]  # the data covers only some of the sector or its traffic
    provenance: list[str]

    def rows(self, names: Sequence[str]) -> list[int]:
        return [self.names.index(name) for name in names]

    @property
    def span(self) -> tuple[int, int]:
        """The end is not included."""
        return int(self.minutes[0]), int(self.minutes[-1]) + 60

    @cached_property
    def elementary(self) -> list[tuple[str, frozenset[str]]]:
        """The smallest sectors, each with all those that hold it."""
        return pieces_of(tuple(s for s in self.centre.sectors if s.name in self.names)).elementary()

    @cached_property
    def parts(self) -> list[set[str]]:
        """The elementary sectors in each sector."""
        return [{p for p, holders in self.elementary if n in holders} or {n} for n in self.names]

    @property
    def unseen(self) -> list[str]:
        """The sectors that have no level at any minute."""
        return [n for n, row in zip(self.names, self.level, strict=True) if np.isnan(row).all()]

    @cached_property
    def seen(self) -> NDArray[np.bool_]:
        """The minutes in which all the other sectors have one."""
        known = ~np.isnan(self.level)
        return np.asarray(known[known.any(axis=1)].all(axis=0) & known.any(axis=0))

    def with_data(self) -> "Load":
        """From the first minute with any level to the last. All of it, if there is none."""
        known = np.flatnonzero(~np.isnan(self.level).all(axis=0))
        kept = slice(known[0], known[-1] + 1) if len(known) else slice(None)
        cut = self.minutes[kept], self.level[:, kept], self.overloaded[:, kept]
        return Load(self.centre, self.names, *cut, self.partial[:, kept], self.provenance)


def load_between(
    caller: Caller,
    centre: Centre,
    start_s: int,
    end_s: int,
    also: Sequence[str] = (),
    *,
    planned: bool = False,
) -> Load:
    """Up to and including `end_s`. `also` names more sectors, such as those of a former scheme."""
    levels = levels_between(caller, _named(centre, also), start_s, end_s, planned=planned)
    return _load(caller, centre, [levels])


def like_days(caller: Caller, day: int) -> list[int]:
    """The latest recorded days of this one's weekday."""
    return [each for each in timed_days(caller) if (each - day) % 7 == 0][-TYPICAL_DAYS:]


def typical_load(caller: Caller, centre: Centre, day: int, also: Sequence[str] = ()) -> Load:
    """Over the `like_days`, on the minutes of the latest of them."""
    sectors = _named(centre, also)
    days = like_days(caller, day) or [day]
    spans = [(each * DAY_S, (each + 1) * DAY_S - 1) for each in days]
    return _load(caller, centre, [levels_between(caller, sectors, *span) for span in spans])


def _named(centre: Centre, also: Sequence[str]) -> list[StoredSector]:
    if not (usable := centre.usable):
        reasons = "".join(f" {name}: {why}." for name, why in list(centre.faults.items())[:3])
        raise Refusal(f"{centre.title}: no configuration covers the centre once.{reasons}")
    names = {name for each in usable for name in each.sectors} | set(also)
    return [sector for sector in centre.sectors if sector.name in names]


def _load(caller: Caller, centre: Centre, days: Sequence[Sequence[SectorPeriod]]) -> Load:
    last = days[-1]
    last[0].model.require_whole()
    names = tuple(each.sector.name for each in last)
    peak = np.array([[rule.peak] for rule in thresholds(caller, names).values()])
    level = np.array([[each["level"] for each in day] for day in days])
    known = (~np.isnan(level)).sum(axis=0)
    mean = np.nansum(level, axis=0) / np.where(known > 0, known, np.nan)
    overloaded = (level >= peak).sum(axis=0) / np.maximum(known, 1)
    partial = np.any([[each["partial"] == 1 for each in day] for day in days], axis=0)
    level = np.floor(mean + 0.5)
    return Load(centre, names, last[0].minutes, level, overloaded, partial, provenance(last))
