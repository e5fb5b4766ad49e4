"""The flight points of EUROCONTROL's R&D archive, filed or actual: day first, and in UTC."""

from dataclasses import replace

import pandas as pd

from odm.sources.recording import ReadOptions, Rows
from odm.sources.survey import Evidence
from odm.sources.tables.columns import TRACK_NAMES, choose_columns, column_evidence, headers_in
from odm.sources.tables.containers import Table
from odm.sources.tables.times import parse_times
from odm.sources.tables.values import as_numbers, as_text, check_readable, header_key
from odm.sources.trajectories.points import is_usable, point_rows

_NUMBERS = {"latitude": "latitude", "longitude": "longitude", "altitude": "flightlevel"}
_NEEDED = {"ectrlid", "timeover", *_NUMBERS.values()}
_SEQUENCE = "sequencenumber"  # which orders the points of one second
# The archive has callsigns in another file, from which a user may have added them.
_CALLSIGN = {"callsign": TRACK_NAMES["callsign"]}
_INCOMPLETE = "point without a flight, a time, a position or a level"


def flight_point_rows(table: Table, options: ReadOptions) -> Rows | None:
    """None for another kind of table."""
    survey = options.survey
    headers = survey.settled("flight points", column_evidence(table.cells, _CALLSIGN), _headers)
    if not headers:
        return None
    cells = table.with_columns(headers.values())
    column = {key: cells[header] for key, header in headers.items()}
    options = replace(options, timezone="UTC", date_order="dmy", date=None)
    time_ms, _ = parse_times(column["timeover"], options)
    check_readable(column["timeover"], time_ms, "a time", survey)
    callsign = as_text(column["callsign"]) if "callsign" in column else ""
    points = pd.DataFrame(
        {"time_ms": time_ms, "icao24": as_text(column["ectrlid"]), "callsign": callsign}
    )
    for field, key in _NUMBERS.items():
        points[field] = as_numbers(column[key])
        check_readable(column[key], points[field], "a number", survey)
    points["altitude"] *= 100
    points[_SEQUENCE] = as_numbers(column[_SEQUENCE]) if _SEQUENCE in column else 0.0
    usable = is_usable(points)
    skipped = {_INCOMPLETE: int((~usable).sum())}
    format = "R&D archive flight points"
    return point_rows(format, points[usable], len(points), table.notes, skipped, _in_sequence)


def _headers(seen: Evidence) -> dict[str, str]:
    spelt = {header_key(header): header for header in headers_in(seen)[::-1]}
    if not (set(spelt) >= _NEEDED and seen.counts["rows",]):
        return {}
    used = {key: spelt[key] for key in (*_NEEDED, _SEQUENCE) if key in spelt}
    return used | choose_columns(seen, _CALLSIGN, {})


def _in_sequence(points: pd.DataFrame) -> pd.DataFrame:
    return points.sort_values(_SEQUENCE, kind="stable")
