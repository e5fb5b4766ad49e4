"""What the workspace's tracks hold for one day: its minutes, and which sectors they reach."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from odm.airspace.coverage import Coverage, coverage
from odm.airspace.sectors import Sector
from odm.store.tables import Segment
from odm.store.tracks import MEMORY_S, joint_footprint, segments_between
from odm.store.workspace import Workspace
from odm.times import DAY_S

_LATENCY_S = 5


@dataclass(frozen=True)
class _Footprint:
    """Files are named by their content, so their names can key what is worked out from it."""

    files: frozenset[str]
    segments: list[Segment] = field(compare=False)
    judged: dict[str, Coverage] = field(compare=False, default_factory=dict)

    @cached_property
    def cells(self) -> NDArray[np.int64]:
        return joint_footprint(self.segments)


@lru_cache(4)
def _remembered(footprint: _Footprint) -> _Footprint:
    return footprint


@dataclass(frozen=True)
class RecordedDay:
    segments: list[Segment]  # all that bear on its minutes
    minutes: NDArray[np.int64]
    _footprint: _Footprint

    def coverage(self, sector: Sector) -> Coverage:
        cells, judged = self._footprint.cells, self._footprint.judged
        if not len(cells):
            # A receiver that has seen only an empty sky works, but has not shown how far it sees.
            return "partial" if any(segment.alive_s for segment in self.segments) else "none"
        if sector.digest not in judged:
            judged[sector.digest] = coverage(cells, sector)
        return judged[sector.digest]


def recorded_day(workspace: Workspace, day: int) -> RecordedDay:
    start_s, end_s = day * DAY_S, (day + 1) * DAY_S - 1
    around = segments_between(workspace, start_s - DAY_S, end_s)
    own = [segment for segment in around if segment.day == day]
    if not own:
        return RecordedDay([], np.empty(0, np.int64), _Footprint(frozenset(), []))
    through_midnight = any(s.day < day and s.last_s >= start_s - 60 for s in around)
    first_s = start_s if through_midnight else min(segment.first_s for segment in own)
    # A source's last word on a minute is a position from a moment before it.
    last_s = min(max(segment.last_s for segment in own) + _LATENCY_S, end_s)
    reaching = around if through_midnight else own
    return RecordedDay(
        [segment for segment in around if segment.last_s >= start_s - MEMORY_S],
        np.arange(-(-first_s // 60), last_s // 60 + 1) * 60,
        _remembered(_Footprint(frozenset(segment.file for segment in reaching), reaching)),
    )
