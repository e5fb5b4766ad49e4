"""How many flights enter a sector, counted from their reports and not from the scenes."""

import numpy as np

from odm.airspace.frame import Box
from odm.airspace.places import Places
from odm.airspace.sectors import Sector
from odm.airspace.states import Integers, among, distinct

GRAZE_S = 60  # a flight that is back inside sooner has not left
_LOST_S = 300  # nor has one that was merely unheard for this long


def count_entries(reports: Places, sector: Sector, watched_s: Integers) -> Integers:
    """The entries in the minute up to each of `watched_s`, the rising minutes that have data.

    `reports` are sorted by `icao24` and `time_ms`. A flight that first appears inside has entered,
    as after take-off, unless surveillance has only just begun.
    """
    time_ms, identity = reports["time_ms"], reports.aircraft
    rows = _inside(reports, sector, 1000 * (watched_s.min(initial=2**40) - 60 - _LOST_S))

    def follows(row: Integers, earlier: Integers, within_s: Integers | int) -> np.ndarray:
        same = (identity[row] == identity[earlier]) & (earlier < row)
        return same & (time_ms[row] - time_ms[earlier] <= 1000 * within_s)

    before = np.roll(rows, 1)
    rows = rows[~follows(rows, before, np.where(rows - before > 1, GRAZE_S, _LOST_S))]
    minute_s = -(-time_ms[rows] // 60_000) * 60
    crossed = follows(rows, np.maximum(rows - 1, 0), _LOST_S)
    settled = among(minute_s - 60, watched_s) & among(minute_s - 120, watched_s)
    counted = minute_s[(crossed | settled) & among(minute_s, watched_s)]
    return np.bincount(np.searchsorted(watched_s, counted), minlength=len(watched_s))


def _inside(reports: Places, sector: Sector, since_ms: int) -> Integers:
    inside = []
    for volume in sector.volumes:
        rows = reports.within(Box(*volume.outline.bounds), volume.floor_ft, volume.ceiling_ft)
        rows = rows[reports["time_ms"][rows] >= since_ms]
        place = (reports[name][rows] for name in ("latitude", "longitude", "altitude"))
        inside.append(rows[volume.contains(*place)])
    return distinct(np.concatenate(inside))
