"""The flight points of EUROCONTROL's R&D archive, filed or actual: day first, and in UTC."""

import pandas as pd

from odm.sources.recording import ReadOptions, Rows
from odm.sources.tables.columns import TRACK_NAMES, find_columns
from odm.sources.tables.containers import Table
from odm.sources.tables.times import parse_times
from odm.sources.tables.values import as_numbers, as_text, header_key, unreadable_notes
from odm.sources.trajectories.points import is_usable, point_rows

_NUMBERS = {"latitude": "latitude", "longitude": "longitude", "altitude": "flightlevel"}
_INCOMPLETE = "point without a flight, a time, a position or a level"


def is_flight_points(table: Table) -> bool:
    return {"ectrlid", "timeover", *_NUMBERS.values()} <= set(map(header_key, table.cells.columns))


def flight_point_rows(table: Table) -> Rows:
    column = {header_key(header): table.cells[header] for header in table.cells.columns[::-1]}
    time_ms, _ = parse_times(column["timeover"], ReadOptions(timezone="UTC", date_order="dmy"))
    notes = table.notes + unreadable_notes(column["timeover"], time_ms, "a time")
    # The archive has callsigns in another file, from which a user may have added them.
    named = find_columns(table.cells, {"callsign": TRACK_NAMES["callsign"]}, {})
    callsign = as_text(table.cells[named["callsign"]]) if named else ""
    points = pd.DataFrame(
        {"time_ms": time_ms, "icao24": as_text(column["ectrlid"]), "callsign": callsign}
    )
    for field, key in _NUMBERS.items():
        points[field] = as_numbers(column[key])
        notes += unreadable_notes(column[key], points[field], "a number")
    points["altitude"] *= 100
    if "sequencenumber" in column:  # which orders the points of one second
        points = points.loc[as_numbers(column["sequencenumber"]).sort_values(kind="stable").index]
    usable = is_usable(points)
    skipped = {_INCOMPLETE: int((~usable).sum())}
    return point_rows("R&D archive flight points", points[usable], len(points), notes, skipped)
