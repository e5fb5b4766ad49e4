"""What the workspace's tracks hold for one day: its minutes, and which sectors they reach."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import select

from odm.airspace.cleaning import clean
from odm.airspace.coverage import (
    Columns,
    Coverage,
    coverage,
    deaf,
    in_range,
    other_regions,
    watched,
)
from odm.airspace.sectors import Sector
from odm.airspace.states import states_at
from odm.learning.networks.terms import LEAD_IN
from odm.store.cache import cached, key_of
from odm.store.schema import FEED_PREFIX, Import, Segment
from odm.store.tracks import (
    MEMORY_S,
    joint_footprint,
    read_reports,
    segments_between,
    signs_of_life,
)
from odm.store.workspace import Workspace
from odm.times import DAY_S

_LATENCY_S = 5
_SEARCH_S = 1_800  # how much is read at a time, looking back for the last traffic


@dataclass(frozen=True)
class _Footprint:
    """Where in the sky some segments have reports."""

    segments: list[Segment]

    @cached_property
    def cache_key(self) -> str:
        return key_of(sorted({segment.file for segment in self.segments}))

    @cached_property
    def cells(self) -> NDArray[np.int64]:
        return _cells(self)

    @cached_property
    def columns(self) -> Columns:
        return Columns.of(self.cells)


@cached
def _cells(footprint: _Footprint) -> NDArray[np.int64]:
    return joint_footprint(footprint.segments)


@cached
def _coverage(footprint: _Footprint, sector: Sector) -> Coverage:
    return coverage(footprint.cells, sector)


@cached
def _other_regions(footprint: _Footprint, sector: Sector) -> list[int]:
    return other_regions(footprint.columns, sector).tolist()


@dataclass(frozen=True)
class RecordedDay:
    segments: list[Segment]  # all that bear on its minutes
    minutes: NDArray[np.int64]
    _whole: _Footprint
    _sources: list[_Footprint]  # each live feed's, and those of all files together

    @cached_property
    def reach_key(self) -> str:
        """While it stays the same, so do every sector's `coverage` and `excluded_evidence`."""
        imports = [sorted({s.import_id for s in source.segments}) for source in self._sources]
        return key_of(self._sources, imports, any(segment.alive_s for segment in self.segments))

    def coverage(self, sector: Sector) -> Coverage:
        if not len(self._whole.cells):
            # A receiver that has seen only an empty sky works, but has not shown how far it sees.
            return "partial" if any(segment.alive_s for segment in self.segments) else "none"
        return _coverage(self._whole, sector)

    def excluded_evidence(self, sector: Sector) -> list[list[int]]:
        """What `watched` leaves out. When this changes, any minute of the day may."""
        return [self._feeds_out_of_range(sector), _other_regions(self._whole, sector)]

    def _feeds_out_of_range(self, sector: Sector) -> list[int]:
        """The imports whose source covers the sector less well than another source does."""
        if len(self._sources) < 2:
            return []
        ranks = [get_args(Coverage).index(_coverage(s, sector)) for s in self._sources]
        lesser = (s for s, rank in zip(self._sources, ranks, strict=True) if rank < max(ranks))
        return sorted({segment.import_id for source in lesser for segment in source.segments})

    @cached_property
    def _alive_s(self) -> NDArray[np.int64]:
        return np.unique(signs_of_life(self.segments))

    def watched(
        self,
        workspace: Workspace,
        reports: pd.DataFrame,
        sector: Sector,
        times_s: NDArray[np.int64],
    ) -> NDArray[np.bool_]:
        """Whether surveillance worked at each instant, given the cleaned reports of all sources.

        Feeds out of range do not count: a live feed must not vouch for a dead one's sectors.
        """
        out_of_range, elsewhere = self.excluded_evidence(sector)
        witnesses, alive_s = self.segments, self._alive_s
        if out_of_range:
            witnesses = [segment for segment in witnesses if segment.import_id not in out_of_range]
            reports = _cleaned(workspace, witnesses, int(times_s[0]), int(times_s[-1]))
            alive_s = np.unique(signs_of_life(witnesses))
        due_s = alive_s[(alive_s > times_s[0] - 60) & (alive_s <= times_s[-1])]
        if len(due_s):
            heard = reports[in_range(reports, sector, elsewhere)]
            lost = deaf(heard, sector, due_s)
            # The sky may have been empty since long before `reports` begin.
            heard_ms = heard["time_ms"][heard["time_ms"] > 1000 * (times_s[0] - 60)]
            if (early := ~(1000 * due_s >= heard_ms.min())).any():
                lost[early] = _long_deaf(workspace, witnesses, sector, elsewhere, due_s[0])
            due_s = due_s[~lost]
        return watched(reports, due_s, sector, times_s, elsewhere)


def _long_deaf(
    workspace: Workspace, segments: list[Segment], sector: Sector, elsewhere: list[int], at_s: int
) -> bool:
    """Whether the source is deaf, going by the last traffic that it heard, however long ago."""
    alive_s = np.unique(signs_of_life(segments))
    # Every minute of one silence asks the same question, so the cache has the answer.
    begins_s = alive_s[np.diff(alive_s, prepend=0) > 60]
    end_s = int(begins_s[begins_s <= at_s].max())
    while busy := [s for s in segments if s.footprint and s.first_s <= end_s]:
        last_s = min(end_s, max(s.last_s for s in busy) + 1)
        end_s = last_s - _SEARCH_S
        reports = _cleaned(
            workspace, [s for s in busy if s.last_s >= end_s - MEMORY_S], end_s, last_s
        )
        heard = reports[in_range(reports, sector, elsewhere)]
        if (heard["time_ms"] > 1000 * end_s).any():
            return bool(deaf(heard, sector, [at_s])[0])
    # No sky stays empty for all of yesterday.
    return bool(alive_s[0] < at_s // DAY_S * DAY_S - DAY_S + 60)


@cached
def _cleaned(
    workspace: Workspace, segments: list[Segment], first_s: int, last_s: int
) -> pd.DataFrame:
    return clean(read_reports(workspace, segments, first_s, last_s))[0]


@dataclass(frozen=True)
class Tracks:
    """The record that bears on a period, as it now stands."""

    workspace: Workspace
    segments: list[Segment]

    @classmethod
    def between(cls, workspace: Workspace, start_s: int, end_s: int) -> "Tracks":
        return cls(workspace, segments_between(workspace, start_s - MEMORY_S, end_s))

    def states(self, start_s: int, end_s: int) -> pd.DataFrame:
        """A minute apart."""
        reports = clean(read_reports(self.workspace, self.segments, start_s, end_s))[0]
        return states_at(reports, np.arange(start_s, end_s + 1, 60))


def recorded_day(workspace: Workspace, day: int) -> RecordedDay:
    start_s, end_s = day * DAY_S, (day + 1) * DAY_S - 1
    around = segments_between(workspace, start_s - DAY_S, end_s)
    own = [segment for segment in around if segment.day == day]
    if not own:
        return RecordedDay([], np.empty(0, np.int64), _Footprint([]), [])
    through_midnight = any(s.day < day and s.last_s >= start_s - 60 for s in around)
    first_s = start_s if through_midnight else min(segment.first_s for segment in own)
    # A source's last word on a minute is a position from a moment before it.
    last_s = min(max(segment.last_s for segment in own) + _LATENCY_S, end_s)
    reaching = around if through_midnight else own
    with workspace.read() as db:
        feeds = set(db.scalars(select(Import.id).where(Import.digest.startswith(FEED_PREFIX))))
    sources = defaultdict(list)
    for segment in reaching:
        sources[segment.import_id if segment.import_id in feeds else None].append(segment)
    # Whether a day that opens on an empty sky is calm depends on how yesterday's traffic ended.
    traffic_s = min((s.first_s for s in own if s.footprint), default=end_s)
    opens_empty = signs_of_life(own).min(initial=end_s + 1) <= traffic_s + 60
    since_s = start_s - 60 * LEAD_IN - MEMORY_S
    return RecordedDay(
        [segment for segment in around if opens_empty or segment.last_s >= since_s],
        np.arange(-(-first_s // 60), last_s // 60 + 1) * 60,
        _Footprint(reaching),
        [_Footprint(segments) for segments in sources.values()],
    )
