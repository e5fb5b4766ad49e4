"""How many flights enter a sector, counted from their reports and not from the scenes."""

import numpy as np
import pandas as pd

from odm.airspace.sectors import Sector
from odm.airspace.states import Integers

GRAZE_S = 60  # a flight that is back inside sooner has not left
_LOST_S = 300  # nor has one that was merely unheard for this long


def count_entries(reports: pd.DataFrame, sector: Sector, watched_s: Integers) -> Integers:
    """The entries in the minute up to each of `watched_s`, the rising minutes that have data.

    `reports` are sorted by `icao24` and `time_ms`. A flight that first appears inside has entered,
    as after take-off, unless surveillance has only just begun.
    """
    time_ms, identity = reports["time_ms"].to_numpy(), reports["icao24"].array
    rows = _inside(reports, sector, 1000 * (watched_s.min(initial=2**40) - 60 - _LOST_S))

    def follows(row: Integers, earlier: Integers, within_s: Integers | int) -> np.ndarray:
        same = np.asarray(identity[row] == identity[earlier], bool) & (earlier < row)
        return same & (time_ms[row] - time_ms[earlier] <= 1000 * within_s)

    before = np.roll(rows, 1)
    rows = rows[~follows(rows, before, np.where(rows - before > 1, GRAZE_S, _LOST_S))]
    minute_s = -(-time_ms[rows] // 60_000) * 60
    crossed = follows(rows, np.maximum(rows - 1, 0), _LOST_S)
    settled = np.isin(minute_s - 60, watched_s) & np.isin(minute_s - 120, watched_s)
    counted = minute_s[(crossed | settled) & np.isin(minute_s, watched_s)]
    return np.bincount(np.searchsorted(watched_s, counted), minlength=len(watched_s))


def _inside(reports: pd.DataFrame, sector: Sector, since_ms: int) -> Integers:
    """Most of a centre's reports are far from any one sector, and need no test of its outline."""
    latitude, longitude, altitude = (
        reports[name].to_numpy() for name in ("latitude", "longitude", "altitude")
    )
    recent, inside = np.flatnonzero(reports["time_ms"].to_numpy() >= since_ms), []
    for volume in sector.volumes:
        west, south, east, north = volume.outline.bounds
        rows = recent[abs(latitude[recent] - (south + north) / 2) <= (north - south) / 2]
        rows = rows[abs(volume.unwrap(longitude[rows]) - (west + east) / 2) <= (east - west) / 2]
        inside.append(rows[volume.contains(latitude[rows], longitude[rows], altitude[rows])])
    return np.unique(np.concatenate(inside))
