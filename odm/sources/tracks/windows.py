"""From the pieces of a file, which may be in any order, to a recording in parts by time.

Whatever needs a row's neighbours is done on a window of time with a margin on either side. So the
parts together are what reading all at once would give.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from odm.airspace.tracks import optional
from odm.errors import Refusal
from odm.sources.pieces import peeked
from odm.sources.recording import Recording, Rows, Window
from odm.sources.spool import Spool, ranges
from odm.sources.tracks.stray_times import count_minutes, stray_minutes

ROWS_AT_ONCE = 500_000
_MOST_IN_A_MINUTE = 2_000_000  # rows, since a minute is never split
_NEAR_MIN = 4  # for an SBS-1 callsign, and the minute in which a position was listed
_FAR_MIN, _FAR_ROWS = 60, 250_000  # whichever is reached first


def in_parts(pieces: Iterable[Rows], scratch: Path | None) -> Iterator[Recording]:
    """The last part holds no reports, but the notes and what the reader has counted."""
    first, pieces = peeked(pieces, 2)
    if len(first) == 1:
        yield next(pieces).recording()
        return
    kind, far = _emptied(first[0]), first[0].looks_far
    notes: dict[str, None] = {}
    dropped, rows_read, times = Counter[str](), 0, pd.Series(dtype=float)
    with Spool(scratch) as spool, Spool(scratch) as beats:
        for piece in pieces:
            table, beats_ms = piece.table, np.asarray(piece.heartbeats_ms, float)
            notes |= dict.fromkeys(piece.notes)
            rows_read += piece.count
            dropped.update(piece.skipped)
            far |= bool(table["altitude"].isna()[optional(table, "geometric_altitude") > 0].any())
            times = times.add(count_minutes(np.r_[table["time_ms"], beats_ms]), fill_value=0)
            minute = _minutes(table)
            if (timeless := minute.isna()).any():
                dropped.update(replace(kind, table=table[timeless]).recording().dropped)
                table, minute = table[~timeless], minute[~timeless]
            spool.add(table, minute.to_numpy(np.int64))
            beats.add(pd.DataFrame({"ms": beats_ms}), (beats_ms // 60_000).astype(np.int64))
        del piece, table, minute

        if spool.counts.max() > _MOST_IN_A_MINUTE:
            raise Refusal(f"{spool.counts.max():,.0f} rows are of one minute. Check the times.")
        stray = stray_minutes(times)
        spans = ranges(spool.counts.add(beats.counts, fill_value=0).sort_index(), ROWS_AT_ONCE)
        for start, end in spans:
            around = _with_margins(spool.counts, start, end, far=far)
            rows = replace(
                kind,
                table=spool.between(*around) if len(spool.counts) else kind.table,
                heartbeats_ms=beats.between(*around).get("ms", ()),
            )
            part = rows.recording(Window(start, end, stray, last=end == spans[-1][1]))
            del rows
            yield replace(part, rows_read=0)
    yield replace(kind.recording(), rows_read=rows_read, dropped=dict(+dropped), notes=list(notes))


def _emptied(rows: Rows) -> Rows:
    table = rows.table.take([])
    return replace(rows, table=table, notes=[], heartbeats_ms=(), skipped={}, rows_read=None)


def _minutes(table: pd.DataFrame) -> pd.Series:
    """A row that is left out bears on the minute in which it was listed, not on its own."""
    time_ms = table["time_ms"].astype(float).round()
    if "listed_ms" in table:
        time_ms = time_ms.where(table["omitted"] == "", table["listed_ms"])
    return np.floor(time_ms / 60_000)


def _with_margins(counts: pd.Series, start: int, end: int, *, far: bool) -> tuple[int, int]:
    first, last = start - _NEAR_MIN, end + _NEAR_MIN
    if far and len(counts):
        before = counts.loc[start - _FAR_MIN : start - 1].iloc[::-1].cumsum()
        after = counts.loc[end : end + _FAR_MIN].cumsum()
        first = min([first, *before.index[before <= _FAR_ROWS]])
        last = max([last, *after.index[after <= _FAR_ROWS] + 1])
    return first, last
