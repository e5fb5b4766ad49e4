"""Position reports on disk: Parquet segments of at most one UTC day."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from sqlalchemy import select

from odm.airspace.cleaning import LOOKBACK_S, clean
from odm.airspace.coverage import footprint
from odm.airspace.states import HISTORY_S, distinct
from odm.airspace.tracks import REPORT_COLUMNS
from odm.errors import Refusal
from odm.store.integrity import whole
from odm.store.schema import Segment
from odm.store.workspace import Workspace, file_name
from odm.times import DAY_S

# No report older than this has a say in a scene.
MEMORY_S = LOOKBACK_S + HISTORY_S + 60


@dataclass(frozen=True)
class NewSegments:
    """Rows to commit with an import, once the contents of their files have been `put`."""

    segments: list[Segment]
    contents: list[bytes]
    dropped: Counter[str]  # what cleaning will leave out whenever they are read


def make_segments(
    reports: pd.DataFrame, alive_s: NDArray[np.int64], ended_s: Sequence[int] = ()
) -> NewSegments:
    """Reports are stored uncleaned: an overlapping file may yet change what counts as a spike.

    `ended_s` are minutes that belong to the recording whether or not anything was heard in them.
    """
    marks_s = np.append(alive_s, np.array(ended_s, np.int64))
    reports = reports.sort_values("time_ms", kind="stable")
    report_days = reports["time_ms"].to_numpy() // (DAY_S * 1000)
    made = NewSegments([], [], Counter())
    for day in np.union1d(report_days, marks_s // DAY_S):
        part, alive = reports[report_days == day], alive_s[alive_s // DAY_S == day]
        times_ms = np.append(part["time_ms"].to_numpy(), marks_s[marks_s // DAY_S == day] * 1000)
        cleaned, dropped = clean(part)
        made.dropped.update(dropped)
        made.contents.append(parquet_bytes(pa.Table.from_pandas(part, preserve_index=False)))
        made.segments.append(
            Segment(
                day=int(day),
                first_s=-int(-times_ms.min() // 1000),
                last_s=int(times_ms.max() // 1000),
                rows=len(part),
                file=file_name(made.contents[-1], ".parquet"),
                footprint=footprint(cleaned).astype("<i8").tobytes(),
                alive_s=alive.tolist(),
            )
        )
    return made


def merge_segments(workspace: Workspace, parts: Sequence[Segment]) -> Segment:
    """One segment for several of one import and day. Its file is `put`; its row is not added."""
    tables = [pq.read_table(whole(workspace, part.file), use_threads=False) for part in parts]
    table = pa.concat_tables(tables, promote_options="permissive").sort_by("time_ms")
    return Segment(
        import_id=parts[0].import_id,
        day=parts[0].day,
        first_s=min(part.first_s for part in parts),
        last_s=max(part.last_s for part in parts),
        rows=table.num_rows,
        file=workspace.put(parquet_bytes(table), ".parquet"),
        footprint=joint_footprint(parts).tobytes(),
        alive_s=np.unique(signs_of_life(parts)).tolist(),
    )


def parquet_bytes(table: pa.Table) -> bytes:
    content = pa.BufferOutputStream()
    # Small row groups let one minute be read without its day.
    pq.write_table(
        table.replace_schema_metadata(),
        content,
        row_group_size=16_384,
        use_dictionary=["icao24", "callsign"],
    )
    return content.getvalue().to_pybytes()


def segments_between(workspace: Workspace, start_s: int, end_s: int) -> list[Segment]:
    with workspace.read() as db:
        query = select(Segment).where(
            Segment.day.between(start_s // DAY_S, end_s // DAY_S),
            Segment.last_s >= start_s,
            Segment.first_s <= end_s,
        )
        return list(db.scalars(query))


def joint_footprint(segments: Sequence[Segment]) -> NDArray[np.int64]:
    return distinct(np.frombuffer(b"".join(s.footprint for s in segments), "<i8"))


def signs_of_life(segments: Sequence[Segment]) -> NDArray[np.int64]:
    return np.array([time_s for segment in segments for time_s in segment.alive_s], np.int64)


def read_reports(
    workspace: Workspace, segments: Sequence[Segment], first_s: int, last_s: int
) -> pd.DataFrame:
    """The uncleaned reports that bear on the instants from `first_s` to `last_s`."""
    start_s = first_s - MEMORY_S
    while True:
        try:
            return stored_reports(workspace, segments, start_s, last_s)
        except (Refusal, FileNotFoundError):  # a live feed's may have been merged since the listing
            listed = [s for s in segments if start_s <= s.last_s and s.first_s <= last_s]
            imports = {segment.import_id for segment in listed}
            now = segments_between(workspace, start_s, last_s)
            segments = [segment for segment in now if segment.import_id in imports]
            if {s.id for s in listed} <= {s.id for s in segments}:
                raise
            if imports != {segment.import_id for segment in segments}:
                # What is left would be kept as the levels of the whole.
                raise Refusal("A recording was removed while it was read. Try again.") from None


def stored_reports(
    workspace: Workspace, segments: Sequence[Segment], start_s: int, end_s: int
) -> pd.DataFrame:
    start_ms, end_ms = start_s * 1000, end_s * 1000
    tables = []
    for segment in segments:
        if segment.rows and start_s <= segment.last_s and segment.first_s <= end_s:
            with pq.ParquetFile(whole(workspace, segment.file)) as file:
                column = file.schema_arrow.get_field_index("time_ms")
                spans = (
                    file.metadata.row_group(i).column(column).statistics
                    for i in range(file.num_row_groups)
                )
                groups = [i for i, s in enumerate(spans) if s.max >= start_ms and s.min <= end_ms]
                tables += [file.read_row_groups(groups, use_threads=False)] if groups else []
    if not tables:
        return pd.DataFrame(columns=list(REPORT_COLUMNS)).astype(REPORT_COLUMNS)
    # A file is in order of time, so no rows are copied to cut its ends off.
    edges = (t["time_ms"].to_numpy().searchsorted([start_ms, end_ms + 1]) for t in tables)
    tables = [table[first:end] for table, (first, end) in zip(tables, edges, strict=True)]
    return pa.concat_tables(tables, promote_options="permissive").to_pandas(use_threads=False)
