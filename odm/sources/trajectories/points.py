"""What the readers of trajectories share."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from odm.airspace.sectors import SURFACE_FT
from odm.airspace.tracks import FLIGHT
from odm.airspace.trajectories import POINT_COLUMNS, STEP_S, joined, joined_size
from odm.errors import Refusal
from odm.sources.files import MAX_ROWS
from odm.sources.pieces import peeked
from odm.sources.recording import HIGHEST_FT, Recording, Rows, together
from odm.sources.spool import KEY, Spool, ranges
from odm.sources.tracks import windows

_GROUPS = 2**16  # of flights


def is_usable(points: pd.DataFrame) -> pd.Series:
    return (
        points["time_ms"].notna()
        & (points["icao24"] != "")
        & (points["latitude"].abs() <= 90)
        & points["longitude"].between(-180, 360)
        & points["altitude"].between(SURFACE_FT, HIGHEST_FT)
    )


def point_rows(
    format: str, points: pd.DataFrame, rows_read: int, notes: list[str], skipped: Mapping[str, int]
) -> Rows:
    points = points.assign(icao24=FLIGHT + points["icao24"])
    return Rows(format, points, notes, skipped=skipped, far_apart=True, rows_read=rows_read)


def as_tracks(parts: Iterable[Recording], scratch: Path | None) -> Iterator[Recording]:
    """With their points joined, if they are of trajectories. Parts go by time, here too."""
    first, parts = peeked(parts)
    if not first[0].far_apart:
        yield from parts
        return
    with Spool(scratch) as by_flight, Spool(scratch) as by_time:
        counted = []
        for part in parts:
            codes, flights = pd.factorize(part.reports["icao24"])
            group = pd.util.hash_array(flights.to_numpy()) % _GROUPS
            by_flight.add(part.reports[POINT_COLUMNS], group.astype(np.int64)[codes])
            counted.append(replace(part, reports=part.reports.take([]), far_apart=False))
        for span in ranges(by_flight.counts, windows.ROWS_AT_ONCE):
            for reports in _joined(by_flight.between(*span)):
                by_time.add(reports, reports["time_ms"].to_numpy() // 60_000)
        if not len(by_time.counts):
            raise Refusal("No flight has two points in the air that could be joined.")
        whole = together(counted)
        for span in ranges(by_time.counts, windows.ROWS_AT_ONCE):
            reports = by_time.between(*span).drop(columns=KEY)
            reports = reports.sort_values(["icao24", "time_ms"], ignore_index=True)
            yield replace(whole, rows_read=0, dropped={}, notes=[], reports=reports)
    note = f"Each flight's points were joined, with a position every {STEP_S} s."
    yield replace(whole, notes=[*whole.notes, note])


def _joined(points: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Some groups of flights at a time, since a leg can be one position or thousands."""
    size = joined_size(points)
    groups = points[KEY].unique()
    if (count := min(-(-size // windows.ROWS_AT_ONCE), len(groups))) > 1:
        for some in np.array_split(groups, count):
            yield from _joined(points[points[KEY].isin(some)])
    elif size > MAX_ROWS:
        raise Refusal(f"Joined, one flight has {size:,} positions. Check the flights' ids.")
    elif size:
        yield joined(points)
