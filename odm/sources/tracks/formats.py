"""Reading a recording, in whichever format its content shows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from odm.airspace.cleaning import clean
from odm.airspace.tracks import airborne
from odm.airspace.trajectories import POINT_COLUMNS
from odm.errors import Refusal
from odm.sources import survey
from odm.sources.files import (
    ZIP_MAGIC,
    Content,
    check_positions,
    check_shape,
    json_documents,
    naming,
    opened,
)
from odm.sources.pieces import Piece, between_json_values, between_lines, peeked, text_pieces
from odm.sources.recording import NO_OPTIONS, ReadOptions, Recording, Rows, together
from odm.sources.survey import ReadAgain, Survey
from odm.sources.tables.columns import FIELDS
from odm.sources.tables.containers import (
    PARQUET_MAGIC,
    Table,
    delimited_tables,
    is_json,
    parquet_tables,
    read_table,
)
from odm.sources.tables.json_shapes import json_table, record_table, unlisted
from odm.sources.tracks import opensky, readsb, sbs
from odm.sources.tracks.asterix import cat062
from odm.sources.tracks.asterix.pcap import PCAP_MAGICS
from odm.sources.tracks.omissions import remedies
from odm.sources.tracks.tabular.listings import listing_table
from odm.sources.tracks.tabular.track_tables import knows_track_header, table_rows
from odm.sources.tracks.windows import in_parts
from odm.sources.trajectories.flight_points import flight_point_rows
from odm.sources.trajectories.points import as_tracks
from odm.sources.trajectories.so6 import check_last_line, is_so6, so6_rows

__all__ = [
    "FIELDS",
    "ReadOptions",
    "Recording",
    "read_parts",
    "read_recording",
    "read_trajectories",
    "table_headers",
]

_LINE_READERS = {"SBS-1": sbs.line_rows, "so6": so6_rows}  # of tables with the one column `line`
_MOST_READINGS = 20  # each one settles a further question


def read_parts(
    path: Path,
    options: ReadOptions = NO_OPTIONS,
    scratch: Path | None = None,
    on_rows: Callable[[int], object] = int,
) -> Iterator[Recording]:
    """A recording of any size, in parts that follow each other in time and each fit in memory.

    It is sorted in the folder `scratch`. A refusal may come after any part, or after the last.
    All rows are read before the first part comes, and `on_rows` hears how many there are so far.
    """
    with naming(path.name):
        yield from as_tracks(_parts(path, path.name, options, scratch, on_rows), scratch)


def read_recording(path: Path, options: ReadOptions = NO_OPTIONS) -> Recording:
    with naming(path.name):
        return parse_recording(path, path.name, options)


def read_trajectories(
    path: Path,
    options: ReadOptions = NO_OPTIONS,
    scratch: Path | None = None,
    on_rows: Callable[[int], object] = int,
) -> Iterator[Recording]:
    """As `read_parts`, but the `reports` have the POINT_COLUMNS, and are yet to be `joined`.

    Of a file that is neither so6 nor flight points, the cleaned reports are the points. Such a file
    must fit in memory.
    """
    with naming(path.name):
        first, parts = peeked(_parts(path, path.name, options, scratch, on_rows, _only_points))
        if not first[0].far_apart:
            whole = together(parts)
            parts = iter([replace(whole, reports=clean(whole.reports)[0], far_apart=True)])
        yield from (replace(part, reports=part.reports[POINT_COLUMNS]) for part in parts)


def parse_recording(source: Path | bytes, file_name: str, options: ReadOptions) -> Recording:
    parts = _parts(source, file_name, options, None, unlimited=lambda _: False)
    return together(as_tracks(parts, None, check_positions))


def table_headers(path: Path, encoding: str | None = None) -> list[str]:
    """The headers that fields can be mapped to. Empty for a format that is not a table."""
    with naming(path.name), opened(path) as content:
        if _is_asterix(content):
            return []
        first = next(_read(content, ReadOptions(encoding=encoding, reading=Survey()), None, []))
    if isinstance(first, Rows) or first.format in _LINE_READERS:
        return []
    return list(first.cells.columns)


def _only_points(rows: Rows) -> bool:
    return rows.far_apart


def _parts(
    source: Path | bytes,
    file_name: str,
    options: ReadOptions,
    scratch: Path | None,
    on_rows: Callable[[int], object] = int,
    unlimited: Callable[[Rows], bool] = lambda _: True,
) -> Iterator[Recording]:
    """The positions of rows that are not `unlimited` are counted against the limit."""

    def counted(pieces: Iterable[Rows]) -> Iterator[Rows]:
        rows = positions = 0
        for piece in pieces:
            positions += 0 if unlimited(piece) else piece.table["latitude"].count()
            check_positions(positions)
            on_rows(rows := rows + piece.count)
            yield piece

    reading = Survey()
    for _ in range(_MOST_READINGS):
        options, notes, on_text = replace(options, reading=reading), list[str](), list[str]()
        try:  # all pieces are read before the first part comes
            with opened(source) as content:
                pieces = _as_rows(
                    _read(content, options, scratch, on_text), options, file_name, notes
                )
                for part in _usable(in_parts(counted(pieces), scratch)):
                    said = on_text[:1] + notes + part.notes
                    yield replace(part, notes=said, fingerprint=content.fingerprint)
                    del on_text[:], notes[:]
            return
        except ReadAgain as again:
            reading = again.survey
    raise Refusal("The file changes while it is read. Import it once it is complete.")


def _usable(parts: Iterable[Recording]) -> Iterator[Recording]:
    usable, rows_read, dropped = False, 0, Counter[str]()
    for part in parts:
        usable = usable or bool(airborne(part.reports).any() or len(part.alive_s))
        rows_read += part.rows_read
        dropped.update(part.dropped)
        yield part
    if not usable:
        reasons = "".join(f"; {reason}: {rows:,}" for reason, rows in sorted(dropped.items()))
        raise Refusal(
            "No row has a time, an identity, a position and an altitude "
            f"(rows read: {rows_read:,}{reasons}).{remedies(dropped)}"
        )


def _as_rows(
    pieces: Iterator[Table | Rows], options: ReadOptions, name: str, notes: list[str]
) -> Iterator[Rows]:
    """At the end, `notes` gains those on the whole file."""

    def read(table: Table) -> Iterator[Rows]:
        with options.survey.piece():
            if reader := _LINE_READERS.get(table.format):
                yield reader(table.cells["line"], options)
            else:
                yield flight_point_rows(table, options) or table_rows(table, options, name)

    head = survey.HEAD_ROWS
    for piece in pieces:
        if isinstance(piece, Rows):
            yield piece
        elif 0 <= head < len(piece.cells):
            yield from read(replace(piece, cells=piece.cells.iloc[:head]))
            options.survey.pass_head()
            listed_at = None if piece.listed_at is None else piece.listed_at.iloc[:0]
            yield from read(replace(piece, cells=piece.cells.iloc[head:], listed_at=listed_at))
            head = -1
        else:
            head -= len(piece.cells)
            yield from read(piece)
    notes += options.survey.conclude()


def _is_asterix(content: Content) -> bool:
    tabular = content.head.startswith((PARQUET_MAGIC, ZIP_MAGIC))
    return not tabular and (
        content.head.startswith(PCAP_MAGICS) or cat062.is_raw_asterix(content.head)
    )


def _read(
    content: Content, options: ReadOptions, scratch: Path | None, notes: list[str]
) -> Iterator[Table | Rows]:
    """Piece by piece. `notes` gains those on the text's encoding."""
    if content.head.startswith(PARQUET_MAGIC):
        with content.seekable(scratch) as file:
            yield from parquet_tables(file)
    elif content.head.startswith(ZIP_MAGIC):
        yield read_table(content.rest(), knows_track_header)
    elif _is_asterix(content):
        captured = content.head.startswith(PCAP_MAGICS)
        yield from (cat062.capture_rows if captured else cat062.raw_rows)(content, options)
    else:
        yield from _read_text(content, options, notes)


def _read_text(content: Content, options: ReadOptions, notes: list[str]) -> Iterator[Table | Rows]:
    def noted() -> Iterator[Piece]:
        head = content.head.decode("utf-8-sig", "ignore")
        cut = between_json_values if is_json(head) and not sbs.is_sbs(head) else between_lines
        for piece in text_pieces(content, cut, options):
            notes.extend(piece.notes)
            yield piece

    first, pieces = peeked(noted())
    head = first[0].text[:10_000]
    if sbs.is_sbs(head):
        yield from _line_tables("SBS-1", pieces)
    elif is_so6(head):
        yield from _line_tables("so6", pieces)
    elif is_json(head):
        yield from _read_json(pieces, options)
    else:
        yield from delimited_tables(pieces, knows_track_header)


def _line_tables(format: str, pieces: Iterator[Piece]) -> Iterator[Table]:
    number = 1
    for piece in pieces:
        lines = piece.text.splitlines()
        check_shape(len(lines), 1)
        cells = pd.DataFrame(
            {"line": lines}, range(number, number := number + len(lines)), dtype="str"
        )
        del lines
        if piece.last and format == "so6":
            check_last_line(cells["line"])
        yield Table(format, cells)


def _read_json(pieces: Iterator[Piece], options: ReadOptions) -> Iterator[Table | Rows]:
    reader: Any = None
    number, rows = 1, 0
    for piece in pieces:
        quick = number == 1 or reader is readsb.snapshot_rows
        if quick and (items := readsb.decoded_snapshots(piece.text)):
            reader = readsb.snapshot_rows
        else:
            documents = json_documents(piece.text, piece.first_line)
            items = unlisted(documents)
            reader = _json_reader(items[0] if items else None) if number == 1 else reader
        if reader:
            found = reader(items, number)
        else:
            whole = number == 1 and piece.last
            found = listing_table(items, options, number, alone=whole and len(items) == 1) or Table(
                "JSON", json_table(documents) if whole else record_table(items, number)
            )
            found.cells.index += rows
            rows += len(found.cells)
        number += len(items or ())
        items = documents = []  # ten times the size of their text
        yield found


def _json_reader(first: Any) -> Any:
    """None for a table."""
    if readsb.is_snapshot(first):
        return readsb.snapshot_rows
    if readsb.is_trace(first):
        return readsb.trace_rows
    if opensky.is_reply(first):
        return opensky.reply_rows
    if isinstance(first, dict) and first.get("type") in ("FeatureCollection", "Feature"):
        raise Refusal("This is GeoJSON, not a recording. Import it as sectors.")
    return None
