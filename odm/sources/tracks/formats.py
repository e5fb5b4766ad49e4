"""Reading a recording, in whichever format its content shows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from odm.airspace.cleaning import clean
from odm.airspace.tracks import airborne
from odm.airspace.trajectories import POINT_COLUMNS
from odm.errors import Refusal
from odm.sources.files import ZIP_MAGIC, decode, fingerprint, json_documents, naming, read_content
from odm.sources.recording import NO_OPTIONS, ReadOptions, Recording
from odm.sources.tables.columns import FIELDS
from odm.sources.tables.containers import PARQUET_MAGIC, Table, delimited, is_json, read_table
from odm.sources.tables.json_shapes import json_table
from odm.sources.tracks import cat062, opensky, readsb, sbs
from odm.sources.tracks.omissions import remedies
from odm.sources.tracks.pcap import PCAP_MAGICS
from odm.sources.tracks.tabular.listings import listing_table
from odm.sources.tracks.tabular.track_tables import knows_track_header, table_recording
from odm.sources.trajectories.flight_points import is_flight_points, parse_flight_points
from odm.sources.trajectories.points import as_tracks
from odm.sources.trajectories.so6 import is_so6, parse_so6

__all__ = [
    "FIELDS",
    "ReadOptions",
    "Recording",
    "read_recording",
    "read_trajectories",
    "table_headers",
]

Reader = Callable[[ReadOptions], Recording]


def read_recording(path: Path, options: ReadOptions = NO_OPTIONS) -> Recording:
    with naming(path.name):
        return as_tracks(_parse(read_content(path), path.name, options))


def read_trajectories(path: Path, options: ReadOptions = NO_OPTIONS) -> Recording:
    """A file's flights as they are given, for `joined`: its `reports` have the POINT_COLUMNS.

    Of a file that is neither so6 nor flight points, the cleaned reports are the points.
    """
    with naming(path.name):
        recording = _parse(read_content(path), path.name, options)
        points = recording.reports if recording.far_apart else clean(recording.reports)[0]
        if points.empty:
            raise Refusal("It holds no flight.")
    points = points[POINT_COLUMNS].sort_values(["icao24", "time_ms"], kind="stable")
    return replace(recording, reports=points.reset_index(drop=True), far_apart=True)


def parse_recording(content: bytes, file_name: str, options: ReadOptions) -> Recording:
    return as_tracks(_parse(content, file_name, options))


def _parse(content: bytes, file_name: str, options: ReadOptions) -> Recording:
    mark = fingerprint(content)
    source, notes = _recognise(content, options.encoding)
    del content  # a large file need not be in memory twice
    if not isinstance(source, Table):
        recording = source(options)
    elif is_flight_points(source) and not source.cells.empty:
        recording = parse_flight_points(source)
    else:
        recording = table_recording(source, options, file_name)
    if not airborne(recording.reports).any() and not len(recording.alive_s):
        reasons = "".join(f"; {reason}: {rows:,}" for reason, rows in recording.dropped.items())
        raise Refusal(
            "No row has a time, an identity, a position and an altitude "
            f"(rows read: {recording.rows_read:,}{reasons}).{remedies(recording.dropped)}"
        )
    return replace(recording, notes=notes + recording.notes, fingerprint=mark)


def table_headers(path: Path, encoding: str | None = None) -> list[str]:
    """The headers that fields can be mapped to. Empty for a format that is not a table."""
    with naming(path.name):
        source, _ = _recognise(read_content(path), encoding)
    return list(source.cells.columns) if isinstance(source, Table) else []


def _recognise(content: bytes, encoding: str | None) -> tuple[Table | Reader, list[str]]:
    if content.startswith((PARQUET_MAGIC, ZIP_MAGIC)):
        return read_table(content, knows_track_header), []
    if content.startswith(PCAP_MAGICS):
        return partial(cat062.parse_capture, content), []
    if cat062.is_raw_asterix(content):
        return partial(cat062.parse_raw, content), []
    text, notes = decode(content, encoding)
    if sbs.is_sbs(text):
        return partial(sbs.parse_lines, text.splitlines()), notes
    if is_so6(text):
        return lambda _: parse_so6(text), notes
    if is_json(text):
        return _recognise_json(json_documents(text)), notes
    return delimited(text, knows_track_header), notes


def _recognise_json(documents: list[Any]) -> Table | Reader:
    items = documents[0] if len(documents) == 1 and isinstance(documents[0], list) else documents
    first = items[0] if items else None
    if readsb.is_snapshot(first):
        return lambda _: readsb.parse_snapshots(items)
    if readsb.is_trace(first):
        return lambda _: readsb.parse_traces(items)
    if opensky.is_reply(first):
        return lambda _: opensky.parse_replies(items)
    if isinstance(first, dict) and first.get("type") in ("FeatureCollection", "Feature"):
        raise Refusal("This is GeoJSON, not a recording. Import it as sectors.")
    return listing_table(items) or Table("JSON", json_table(documents))
