"""Reading a recording, in whichever format its content shows."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from odm.airspace.cleaning import clean
from odm.airspace.tracks import airborne
from odm.airspace.trajectories import POINT_COLUMNS
from odm.errors import Refusal
from odm.sources.files import ZIP_MAGIC, Content, json_documents, naming, opened
from odm.sources.pieces import Piece, between_json_values, between_lines, peeked, text_pieces
from odm.sources.recording import NO_OPTIONS, ReadOptions, Recording, Rows, together
from odm.sources.tables.columns import FIELDS
from odm.sources.tables.containers import (
    PARQUET_MAGIC,
    Table,
    delimited_tables,
    is_json,
    parquet_tables,
    read_table,
)
from odm.sources.tables.json_shapes import json_table
from odm.sources.tracks import opensky, readsb, sbs
from odm.sources.tracks.asterix import cat062
from odm.sources.tracks.asterix.pcap import PCAP_MAGICS
from odm.sources.tracks.omissions import remedies
from odm.sources.tracks.tabular.listings import listing_table
from odm.sources.tracks.tabular.track_tables import knows_track_header, table_rows
from odm.sources.tracks.windows import in_parts
from odm.sources.trajectories.flight_points import flight_point_rows, is_flight_points
from odm.sources.trajectories.points import as_tracks
from odm.sources.trajectories.so6 import is_so6, so6_rows

__all__ = [
    "FIELDS",
    "ReadOptions",
    "Recording",
    "read_parts",
    "read_recording",
    "read_trajectories",
    "table_headers",
]


def read_parts(
    path: Path,
    options: ReadOptions = NO_OPTIONS,
    scratch: Path | None = None,
    on_rows: Callable[[int], object] = int,
) -> Iterator[Recording]:
    """A recording of any size, in parts that follow each other in time and each fit in memory.

    It is sorted in the folder `scratch`. A refusal may come after any part, or after the last.
    All rows are read before the first part comes, and `on_rows` hears of them piece by piece.
    """
    with naming(path.name):
        yield from as_tracks(_parts(path, path.name, options, scratch, on_rows), scratch)


def read_recording(path: Path, options: ReadOptions = NO_OPTIONS) -> Recording:
    with naming(path.name):
        return parse_recording(path, path.name, options)


def read_trajectories(path: Path, options: ReadOptions = NO_OPTIONS) -> Recording:
    """A file's flights as they are given, for `joined`: its `reports` have the POINT_COLUMNS.

    Of a file that is neither so6 nor flight points, the cleaned reports are the points.
    """
    with naming(path.name):
        recording = together(_parts(path, path.name, options, None))
        points = recording.reports if recording.far_apart else clean(recording.reports)[0]
        if points.empty:
            raise Refusal("It holds no flight.")
    points = points[POINT_COLUMNS].sort_values(["icao24", "time_ms"], kind="stable")
    return replace(recording, reports=points.reset_index(drop=True), far_apart=True)


def parse_recording(source: Path | bytes, file_name: str, options: ReadOptions) -> Recording:
    return together(as_tracks(_parts(source, file_name, options, None), None))


def table_headers(path: Path, encoding: str | None = None) -> list[str]:
    """The headers that fields can be mapped to. Empty for a format that is not a table."""
    with naming(path.name), opened(path) as content:
        if _is_asterix(content):
            return []
        # SBS-1 is read as soon as it is recognised, and needs some zone for that.
        first = next(_read(content, ReadOptions(encoding=encoding, timezone="UTC"), None, []))
    return list(first.cells.columns) if isinstance(first, Table) else []


def _parts(
    source: Path | bytes,
    file_name: str,
    options: ReadOptions,
    scratch: Path | None,
    on_rows: Callable[[int], object] = int,
) -> Iterator[Recording]:
    options, notes = replace(options, earlier={}), list[str]()
    usable, rows_read, dropped = False, 0, Counter[str]()
    with opened(source) as content:
        pieces = _as_rows(_read(content, options, scratch, notes), options, file_name)
        for part in in_parts(pieces, scratch, on_rows):
            usable = usable or bool(airborne(part.reports).any() or len(part.alive_s))
            rows_read += part.rows_read
            dropped.update(part.dropped)
            yield replace(part, notes=notes[:1] + part.notes, fingerprint=content.fingerprint)
            notes.clear()
    if not usable:
        reasons = "".join(f"; {reason}: {rows:,}" for reason, rows in dropped.items())
        raise Refusal(
            "No row has a time, an identity, a position and an altitude "
            f"(rows read: {rows_read:,}{reasons}).{remedies(dropped)}"
        )


def _as_rows(pieces: Iterator[Table | Rows], options: ReadOptions, name: str) -> Iterator[Rows]:
    for number, piece in enumerate(pieces):
        if isinstance(piece, Rows):
            yield piece
        elif is_flight_points(piece) and not piece.cells.empty:
            yield flight_point_rows(piece)
        elif not (number and piece.cells.empty and piece.listed_at is None):
            yield table_rows(piece, options, name)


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
        for piece in text_pieces(content, cut, options.encoding):
            notes.extend(piece.notes)
            yield piece

    first, pieces = peeked(noted())
    head = first[0].text[:10_000]
    if sbs.is_sbs(head):
        yield from (sbs.line_rows(p.text.splitlines(), options, p.first_line) for p in pieces)
    elif is_so6(head):
        yield from map(so6_rows, pieces)
    elif is_json(head):
        yield from _read_json(pieces, options)
    else:
        yield from delimited_tables(pieces, knows_track_header)


def _read_json(pieces: Iterator[Piece], options: ReadOptions) -> Iterator[Table | Rows]:
    reader: Any = None
    number, rows = 1, 0
    for piece in pieces:
        quick = number == 1 or reader is readsb.snapshot_rows
        if quick and (items := readsb.decoded_snapshots(piece.text)):
            reader = readsb.snapshot_rows
        else:
            documents = json_documents(piece.text, piece.first_line)
            one_list = len(documents) == 1 and isinstance(documents[0], list)
            items = documents[0] if one_list else documents
            reader = _json_reader(items[0] if items else None) if number == 1 else reader
        if reader:
            found = reader(items, number)
        else:
            found = listing_table(items, options, number) or Table("JSON", json_table(documents))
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
