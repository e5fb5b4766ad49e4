"""One rising clock for a whole table, on which different identities are too far apart to meet.

With it, "the same aircraft, a little earlier" is a search in a sorted array.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.states import Integers, spans
from odm.airspace.tracks import MOTION, OPTIONAL_COLUMNS, airborne

GAP_S = 120  # reports further apart say nothing about each other
NEVER = np.iinfo(np.int64).max

_APART_MS = 3_600_000
_PAIRS_AT_ONCE = 200_000

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


def clock_of(group: Integers, time_ms: Integers) -> Integers:
    """Milliseconds that rise with the group, and within it with time."""
    return group * (np.ptp(time_ms) + _APART_MS) + (time_ms - time_ms.min())


def in_order(reports: pd.DataFrame) -> pd.DataFrame:
    """Sorted by a new column, the `clock` of their identities."""
    clock = clock_of(pd.factorize(reports["icao24"], sort=True)[0], reports["time_ms"].to_numpy())
    order = np.argsort(clock)
    if not np.diff(clock[order]).all():
        # Of two for one instant the fuller comes first. Values settle ties, never row order.
        callsign = pd.factorize(reports["callsign"], sort=True)[0]
        values = reports[["latitude", "longitude", "altitude", *MOTION]].to_numpy().T
        blanks = np.isnan(values[3:]).sum(axis=0) + 5 * ~airborne(reports)
        extras = reports.filter(OPTIONAL_COLUMNS).to_numpy().T  # NaN comes last
        order = np.lexsort(
            [*extras, callsign, *values[::-1], blanks + (reports["callsign"] == ""), clock]
        )
    return reports.assign(clock=clock).take(order).reset_index(drop=True)


def latest(clock: Integers, marked: Mask, within_s: int) -> tuple[Rows, Mask]:
    """For each row, the last marked row up to it, and whether that is recent enough."""
    rows = np.maximum.accumulate(np.where(marked, np.arange(len(clock)), -1))
    return rows, (rows >= 0) & (clock - clock[rows] <= within_s * 1000)


def follows(clock: Integers) -> Mask:
    return np.diff(clock, prepend=-GAP_S * 2000) <= GAP_S * 1000


def next_time_ms(time_ms: Integers, clock: Integers, marks: Integers) -> Integers:
    """The time of the first of the sorted `marks` that comes soon after each row, else NEVER."""
    wait_ms = np.append(marks, NEVER)[np.searchsorted(marks, clock, side="right")] - clock
    soon = wait_ms <= GAP_S * 1000
    return np.where(soon, time_ms + wait_ms * soon, NEVER)


def awaited_ms(interval_ms: Integers) -> Integers:
    """How long a source's next report is waited for, before another source takes its place."""
    return np.clip(interval_ms * 5 // 2, 30_000, 90_000)


def meetings(starts: Integers, ends: Integers, clock: Integers) -> Iterator[tuple[Rows, Rows]]:
    """Each period with each entry of a sorted `clock` in it, in batches that fit into memory."""
    first = np.searchsorted(clock, starts)
    counts = np.searchsorted(clock, ends) - first
    cuts = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE)) + 1
    for periods in np.split(np.arange(len(starts)), cuts):
        period, entry = spans(first[periods], counts[periods])
        yield periods[period], entry
