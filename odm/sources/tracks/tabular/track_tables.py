"""Position reports from any table with time, identity, position and altitude."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from odm.airspace.tracks import REPORT_COLUMNS, displacement
from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.recording import ReadOptions, Rows, pressure_offset_ft
from odm.sources.sectors.coordinates import parse_angle
from odm.sources.tables.columns import (
    ADDRESS_NAMES,
    FIELDS,
    TRACK_NAMES,
    field_of,
    find_columns,
    listed,
)
from odm.sources.tables.containers import Table
from odm.sources.tables.times import joined_times, parse_times
from odm.sources.tables.values import as_numbers, as_text, is_blank, unreadable_notes
from odm.sources.tracks.omissions import STALE, first_of
from odm.sources.tracks.tabular.layouts import STALE_MS, Layout, find_layout
from odm.sources.tracks.tabular.units import Quantities, read_altitude, read_motion, read_selected

_APART_DEG = 0.2
_FASTEST_KT = 900
_CALLSIGN = r"(?<![A-Za-z0-9])[A-Z]{3}\d[A-Z0-9]{0,3}(?![A-Za-z0-9])"


def knows_track_header(header: str) -> bool:
    return field_of(header, TRACK_NAMES) is not None


def table_rows(table: Table, options: ReadOptions, file_name: str) -> Rows:
    """A table of one flight that it does not name takes the name of its file."""
    headers, layout = _headers(table.cells, options)
    if not table.cells.empty:
        # A piece of JSON has only the columns that its own records have.
        held = options.held("headers", dict[str, str])
        held |= headers | held
        headers, layout = held, options.held("layout", lambda: [layout])[0]
        lacking = [header for header in headers.values() if header not in table.cells]
        table = replace(table, cells=table.cells.assign(**dict.fromkeys(lacking, np.nan)))
    format = f"{layout.name} {table.format}" if layout else table.format
    heartbeats_ms = () if table.listed_at is None else _listed_ms(table.listed_at, options)
    if table.cells.empty:
        if table.listed_at is None:
            raise Refusal("The table has no rows.")
        return Rows(format, pd.DataFrame(columns=list(REPORT_COLUMNS)), [], heartbeats_ms)
    _check_complete(headers, list(table.cells.columns))
    column = {field: table.cells[header] for field, header in headers.items()}

    rows = pd.DataFrame(index=table.cells.index)
    notes = [*table.notes, *_mapping_notes(headers)]
    notes += _read_times(rows, column, options, layout.stale_ms if layout else STALE_MS)
    _read_identity(rows, column)
    decimal_mark, position_notes = _read_position(rows, column)
    notes += position_notes
    if table.listed_at is None and options.held("one flight", lambda: _is_one_flight(rows, layout)):
        notes += _name_the_flight(rows, file_name)
        _check_seconds(rows)
    elif identity := headers.get("icao24") or headers.get("callsign"):
        _check_seconds(rows)
        _check_identity(rows, identity)
    else:
        raise _unrecognised(["icao24"], list(table.cells.columns))
    source = Quantities(column, options, layout, options.held("decimal mark", lambda: decimal_mark))
    notes += read_altitude(rows, source)
    if layout and layout.qnh:
        # Whole hectopascals are good to 14 ft, which must not take a level flight off its level.
        offset_ft = pressure_offset_ft(as_numbers(table.cells[layout.qnh]))
        rows["altitude"] += (offset_ft / 25).round() * 25
    notes += read_selected(rows, source)
    notes += read_motion(rows, source)
    return Rows(format, rows, notes, heartbeats_ms)


def _headers(cells: pd.DataFrame, options: ReadOptions) -> tuple[dict[str, str], Layout | None]:
    headers = find_columns(cells, TRACK_NAMES, options.columns)
    if layout := find_layout(list(cells.columns), headers.get("altitude", "")):
        headers |= {f: header for f, header in layout.columns.items() if f not in options.columns}
    if "time" not in headers and "date" in headers:
        headers["time"] = headers.pop("date")
    if not {"icao24", "callsign"} & set(headers):
        headers |= find_columns(cells, {"icao24": "id aircraft name"}, {})
    return headers, layout


def _listed_ms(cells: pd.Series, options: ReadOptions) -> pd.Series:
    """A snapshot of an empty sky still shows that the source worked."""
    return parse_times(cells, options.about("of snapshots"))[0].dropna()


def _is_one_flight(rows: pd.DataFrame, layout: Layout | None) -> bool:
    """Whether the source says so, or one unnamed aircraft could have flown all these positions."""
    if (rows["icao24"] != "").any():
        return False
    if layout and layout.one_flight:
        return True
    if (rows["callsign"] != "").any():
        return False
    rows = rows.dropna(subset=["time_ms", "latitude", "longitude"]).sort_values("time_ms")
    start = np.arange(len(rows) - 1)
    reach_nm = 1 + _FASTEST_KT * np.diff(rows["time_ms"]) / 3_600_000
    return len(rows) > 2 and np.mean(displacement(rows, start, start + 1)[0] > reach_nm) < 0.02


def _name_the_flight(rows: pd.DataFrame, file_name: str) -> list[str]:
    """Its callsign may be heard late or never."""
    callsign = rows["callsign"].replace("", None).ffill().bfill()
    if callsign.notna().any():
        rows["icao24"] = callsign
        return []
    stem = re.sub(r"(\.[a-z][a-z0-9]{1,6})+$", "", file_name) or "flight"
    found = re.search(_CALLSIGN, stem)
    rows["icao24"], rows["callsign"] = (found[0], found[0]) if found else (stem[-40:], "")
    return [f"It was read as one flight, named {quoted(rows['icao24'].iloc[0])} after the file."]


def _mapping_notes(headers: dict[str, str]) -> list[str]:
    pairs = [f"{field}={headers[field]}" for field in FIELDS if headers.get(field, field) != field]
    return [f"Columns read: {', '.join(pairs)}."] if pairs else []


def _check_complete(found: dict[str, str], headers: list[str]) -> None:
    fields = set(found) | ({"latitude", "longitude"} if "position" in found else set())
    if "geometric_altitude" in found and "altitude" not in found:
        raise Refusal(
            f"{quoted(found['geometric_altitude'])} is a geometric altitude, which can be 2,000 ft "
            "from the flight level. Export the pressure altitude too. To use it all the same, map "
            f"it as the altitude (--column altitude={found['geometric_altitude']})."
        )
    fields |= {"icao24"} if "callsign" in found else set()
    needed = ("time", "icao24", "latitude", "longitude", "altitude")
    missing = [field for field in needed if field not in fields]
    if set(missing) - {"icao24"}:  # a file of one flight needs no identity
        raise _unrecognised(missing, headers)


def _unrecognised(missing: list[str], headers: list[str]) -> Refusal:
    names = ", ".join(missing).replace("icao24", "identity (icao24 or callsign)")
    return Refusal(
        f"No column was recognised for {names}. {listed(headers)} "
        f"Map the columns (--column {missing[0]}=HEADER)."
    )


def _read_times(
    rows: pd.DataFrame, column: dict[str, pd.Series], options: ReadOptions, stale_ms: int
) -> list[str]:
    cells = joined_times(column["time"], column.get("date"))
    time_ms, notes = parse_times(cells, options)
    notes += unreadable_notes(cells, time_ms, "a time")
    if "position_time" in column:
        fixed_ms, _ = parse_times(column["position_time"], options)
        rows["listed_ms"] = time_ms
        rows["omitted"] = first_of({STALE: time_ms - fixed_ms > stale_ms}, len(rows))
        time_ms = fixed_ms.where(fixed_ms <= time_ms + STALE_MS, time_ms)
    rows["time_ms"] = time_ms
    return notes


def _read_identity(rows: pd.DataFrame, column: dict[str, pd.Series]) -> None:
    for field in ("icao24", "callsign"):
        cells = as_text(column[field]) if field in column else pd.Series("", rows.index, "str")
        codes, distinct = pd.factorize(cells)
        text = pd.Series(distinct).mask(is_blank, "")
        if field == "icao24" and field_of(str(cells.name), {"icao24": ADDRESS_NAMES}):
            # A spreadsheet takes the address 040012 for a number, and saves 40012.
            text = text.str.removeprefix("0x")
            shortened = text.str.fullmatch(r"\d{1,5}")
            text = text.mask(shortened, text[shortened].str.zfill(6))
        rows[field] = text.array.take(codes)


def _read_position(rows: pd.DataFrame, column: dict[str, pd.Series]) -> tuple[str, list[str]]:
    """Also gives the file's decimal mark, which shows here because degrees have no thousands."""
    if "latitude" in column and "longitude" in column:
        halves = [column["latitude"], column["longitude"]]
    else:
        position = as_text(column["position"]).str.strip("()[] ").str[:80]
        pair = position.str.extract(r"^(.+?)\s*(?:;|,\s|,(?=[^,]*$)|\s)\s*([^;]+)$")
        halves = [pair[half].fillna(position).rename(position.name) for half in (0, 1)]
    notes = []
    for field, cells, sides in zip(("latitude", "longitude"), halves, ("NS", "EW"), strict=True):
        degrees = as_numbers(cells)
        spelled = as_text(cells[degrees.isna()])
        angles = {text: parse_angle(text[:40], sides) for text in spelled.unique()}
        rows[field] = degrees = degrees.fillna(spelled.map(angles).astype(float))
        notes += unreadable_notes(cells, degrees, f"a {field}")
        wild = degrees.abs() > (90 if field == "latitude" else 360)
        if wild.sum() > degrees.count() / 2:
            raise Refusal(
                f"Row {wild.idxmax()}: {quoted(cells[wild.idxmax()])} is not a {field} in "
                "degrees. Are the columns swapped, or the decimal marks lost?"
            )
    sample = "".join(as_text(pd.concat([half.iloc[:500] for half in halves])))
    return "," if sample.count(",") > sample.count(".") else ".", notes


def _check_seconds(rows: pd.DataFrame) -> None:
    if (rows["time_ms"] % 60_000).any():
        return
    instant = ["time_ms", "icao24", "callsign"]
    places = rows.dropna(subset=["time_ms", "latitude"])
    repeats = places.drop_duplicates([*instant, "latitude", "longitude"]).duplicated(instant)
    if repeats.mean() > 0.4:
        raise Refusal(
            f"Row {repeats.idxmax()} puts an aircraft in a second place at the same time. The "
            "times have lost their seconds, as spreadsheets tend to do. Export them with seconds."
        )


def _check_identity(rows: pd.DataFrame, header: str) -> None:
    """An aircraft type or an operator taken for the identity would merge flights into one."""
    if field_of(header, {"icao24": ADDRESS_NAMES}):
        return
    identity = rows["icao24"].mask(rows["icao24"] == "", rows["callsign"])
    known = rows[(identity != "") & rows["time_ms"].notna()]
    instants = known.groupby([identity, "time_ms"])[["latitude", "longitude"]]
    apart = (instants.transform("max") - instants.transform("min")).max(axis=1) > _APART_DEG
    if apart.mean() > 0.25:
        raise Refusal(
            f"Row {apart.idxmax()}: {quoted(identity[apart.idxmax()])} is in several places at "
            f"once, so {quoted(header)} does not tell aircraft apart. "
            "Map a column that does (--column icao24=HEADER)."
        )
