"""What the readers of trajectories share."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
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

NO_FLIGHT = "No flight has two points in the air that could be joined."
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
    format: str,
    points: pd.DataFrame,
    rows_read: int,
    notes: list[str],
    skipped: Mapping[str, int],
    complete: Callable[[pd.DataFrame], pd.DataFrame],
) -> Rows:
    points = points.assign(icao24=FLIGHT + points["icao24"])
    return Rows(format, points, notes, (), skipped, complete, far_apart=True, rows_read=rows_read)


@contextmanager
def by_flight(
    parts: Iterable[Recording], scratch: Path | None
) -> Iterator[tuple[Recording, Iterator[pd.DataFrame]]]:
    """The recording without its points, and those in tables that follow each other by `icao24`.

    Each id is in one table. The column `KEY` divides that further, into groups of ids.
    """
    counted, names = [], []
    with Spool(scratch) as in_order:
        with Spool(scratch) as waiting:
            for number, part in enumerate(parts):
                waiting.add(part.reports[POINT_COLUMNS], np.full(len(part.reports), number))
                names.append(part.reports["icao24"].drop_duplicates())
                counted.append(replace(part, reports=part.reports.take([])))
                del part
            ids = pd.Index(pd.concat(names).drop_duplicates()).sort_values()
            for number in map(int, waiting.counts.index):
                points = waiting.between(number, number + 1).drop(columns=KEY)
                codes, own = pd.factorize(points["icao24"])
                in_order.add(points, (ids.get_indexer(own) * _GROUPS // len(ids))[codes])
        spans = ranges(in_order.counts, windows.ROWS_AT_ONCE) if len(ids) else []
        yield together(counted), (in_order.between(*span) for span in spans)


def as_tracks(
    parts: Iterable[Recording], scratch: Path | None, on_joined: Callable[[int], object] = int
) -> Iterator[Recording]:
    """With their points joined, if they are of trajectories. Parts go by time, here too.

    `on_joined` hears how many positions there are so far.
    """
    first, parts = peeked(parts)
    if not first[0].far_apart:
        yield from parts
        return
    with Spool(scratch) as by_time:
        with by_flight(parts, scratch) as (whole, flights):
            for reports in chain.from_iterable(map(_joined, flights)):
                by_time.add(reports, reports["time_ms"].to_numpy() // 60_000)
                on_joined(int(by_time.counts.sum()))
        if not len(by_time.counts):
            raise Refusal(NO_FLIGHT)
        whole = replace(whole, far_apart=False)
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
