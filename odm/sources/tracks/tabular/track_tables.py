"""Position reports from any table with time, identity, position and altitude."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.tracks import REPORT_COLUMNS, displacement
from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.recording import ReadOptions, Rows, pressure_offset_ft
from odm.sources.sectors.coordinates import parse_angle
from odm.sources.survey import Evidence, Survey, first_cell
from odm.sources.tables.columns import (
    ADDRESS_NAMES,
    FIELDS,
    TRACK_NAMES,
    choose_columns,
    column_evidence,
    field_of,
    headers_in,
    listed,
)
from odm.sources.tables.containers import Table
from odm.sources.tables.times import joined_times, parse_times
from odm.sources.tables.values import as_numbers, as_text, check_readable, is_blank
from odm.sources.tracks.omissions import STALE, first_of
from odm.sources.tracks.tabular.layouts import STALE_MS, Layout, find_layout
from odm.sources.tracks.tabular.units import (
    TRACK,
    Quantities,
    read_altitude,
    read_motion,
    read_selected,
)

_APART_DEG = 0.2
_FASTEST_KT = 900
_NEAR_MS = 450_000  # half the least difference between two time zones
_STRETCH_MS = 300_000
_VAGUE_NAMES = {"icao24": "id aircraft name"}
_CALLSIGN = r"(?<![A-Za-z0-9])[A-Z]{3}\d[A-Z0-9]{0,3}(?![A-Za-z0-9])"


def knows_track_header(header: str) -> bool:
    return field_of(header, TRACK_NAMES) is not None


def table_rows(table: Table, options: ReadOptions, file_name: str) -> Rows:
    """A table of one flight that it does not name takes the name of its file."""
    survey = options.survey
    evidence = column_evidence(table.cells, TRACK_NAMES, _VAGUE_NAMES)
    evidence.counts["snapshots",] = table.listed_at is not None
    headers, layout = survey.settled("columns", evidence, partial(_headers, options.columns))
    format = f"{layout.name} {table.format}" if layout else table.format
    heartbeats_ms = () if table.listed_at is None else _listed_ms(table.listed_at, options)
    if not (headers and len(table.cells)):
        return Rows(format, pd.DataFrame(columns=list(REPORT_COLUMNS)), [], heartbeats_ms)
    cells = table.with_columns(
        [*headers.values(), *([layout.qnh] if layout and layout.qnh else [])]
    )
    column = {field: cells[header] for field, header in headers.items()}

    rows = pd.DataFrame(index=cells.index)
    notes = [*table.notes, *_mapping_notes(headers)]
    aircraft = _read_identity(rows, column)
    notes += _read_times(rows, column, options, layout.stale_ms if layout else STALE_MS, aircraft)
    decimal_mark = _read_position(rows, column, survey)
    sampled = survey.sampler(_ranks(aircraft, rows))
    counts = {field: (rows[field] != "").sum() for field in ("icao24", "callsign")}
    counts["seconds"] = (np.rint(rows["time_ms"] / 60_000) * 60_000 - rows["time_ms"]).any()
    evidence.add(Evidence(counts, sample=sampled(rows[TRACK])))
    identity = headers.get("icao24") or headers.get("callsign")
    if survey.settled("one flight", evidence, partial(_is_one_flight, identity, layout)):
        notes += _name_the_flight(rows, file_name, survey)
    source = Quantities(column, options, layout, decimal_mark, sampled)
    notes += read_altitude(rows, source)
    if layout and layout.qnh:
        # Whole hectopascals are good to 14 ft, which must not take a level flight off its level.
        offset_ft = pressure_offset_ft(as_numbers(cells[layout.qnh]))
        rows["altitude"] += (offset_ft / 25).round() * 25
    notes += read_selected(rows, source)
    notes += read_motion(rows, source)
    return Rows(format, rows, notes, heartbeats_ms)


def _headers(chosen: Mapping[str, str], seen: Evidence) -> tuple[dict[str, str], Layout | None]:
    headers = choose_columns(seen, TRACK_NAMES, chosen)
    if layout := find_layout(headers_in(seen), headers.get("altitude", "")):
        headers |= {f: header for f, header in layout.columns.items() if f not in chosen}
    if "time" not in headers and "date" in headers:
        headers["time"] = headers.pop("date")
    if not {"icao24", "callsign"} & set(headers):
        headers |= choose_columns(seen, _VAGUE_NAMES, {})
    if seen.counts["rows",] and headers_in(seen):
        _check_complete(headers, headers_in(seen))
    elif not seen.counts["snapshots",]:
        raise Refusal("The table has no rows.")
    elif not layout:
        return {}, None  # an empty sky does not show the columns
    return headers, layout


def _listed_ms(cells: pd.Series, options: ReadOptions) -> pd.Series:
    """A snapshot of an empty sky still shows that the source worked."""
    return parse_times(cells, options.about("of snapshots"))[0].dropna()


def _ranks(aircraft: pd.Series, rows: pd.DataFrame) -> NDArray[np.uint64]:
    """A sample by these ranks holds stretches of tracks, from anywhere in the file.

    Rows without a time or a position show nothing, and come last.
    """
    time_ms = rows["time_ms"].to_numpy(float)
    stretch = np.nan_to_num(time_ms / _STRETCH_MS).astype(np.uint64)
    ranks = pd.util.hash_array(aircraft.to_numpy() + stretch)
    ranks[np.isnan(time_ms + rows["latitude"].to_numpy(float))] = np.iinfo(np.uint64).max
    return ranks


def _is_one_flight(identity: str | None, layout: Layout | None, seen: Evidence) -> bool:
    """Whether the source says so, or one unnamed aircraft could have flown all these positions."""
    rows = seen.sample()
    one = not (seen.counts["snapshots",] or seen.counts["icao24"]) and (
        (layout is not None and layout.one_flight)
        or (not seen.counts["callsign"] and _is_one_track(rows))
    )
    if not (one or identity):
        raise _unrecognised(["icao24"], headers_in(seen))
    if not seen.counts["seconds"]:
        _check_seconds(rows)
    if identity and not one:
        _check_identity(rows, identity)
    return one


def _is_one_track(rows: pd.DataFrame) -> bool:
    rows = rows.dropna(subset=["time_ms", "latitude", "longitude"]).sort_values("time_ms")
    start = np.arange(len(rows) - 1)
    reach_nm = 1 + _FASTEST_KT * np.diff(rows["time_ms"]) / 3_600_000
    return len(rows) > 2 and bool(
        np.mean(displacement(rows, start, start + 1)[0] > reach_nm) < 0.02
    )


def _name_the_flight(rows: pd.DataFrame, file_name: str, survey: Survey) -> list[str]:
    """Its callsign may be heard late or never."""
    callsign = rows["callsign"].replace("", None).ffill()
    heard = Evidence(examples=dict(enumerate(callsign.dropna().iloc[:1])))
    if first := survey.settled("callsign", heard, lambda seen: seen.examples.get(0)):
        last = survey.carried("last callsign", lambda: [first])
        rows["icao24"] = callsign.fillna(last[0])
        last[0] = rows["icao24"].iloc[-1]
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
    rows: pd.DataFrame,
    column: dict[str, pd.Series],
    options: ReadOptions,
    stale_ms: int,
    aircraft: pd.Series,
) -> list[str]:
    cells = joined_times(column["time"], column.get("date"), options)
    time_ms, notes = parse_times(cells, options, aircraft)
    check_readable(cells, time_ms, "a time", options.survey)
    if "position_time" in column:
        fixed_ms = _position_ms(column["position_time"], time_ms, options, aircraft)
        if fixed_ms is None:
            header = quoted(column["position_time"].name)
            notes.append(f"{header} does not fit the rows' times, so it is not used.")
        else:
            rows["listed_ms"] = time_ms
            rows["omitted"] = first_of({STALE: time_ms - fixed_ms > stale_ms}, len(rows))
            time_ms = fixed_ms.where(fixed_ms <= time_ms + STALE_MS, time_ms)
    rows["time_ms"] = time_ms
    return notes


def _position_ms(
    cells: pd.Series, time_ms: pd.Series, options: ReadOptions, aircraft: pd.Series
) -> pd.Series | None:
    """Without a zone, these times are taken for UTC. What is assumed must fit the rows' own times.

    A file can be read without them, so they have a survey of their own, which refuses nothing.
    """
    apart = options.survey.carried("survey of position times", Survey)
    lenient = replace(options, timezone=options.timezone or "UTC", reading=apart)
    try:
        fixed_ms, assumptions = parse_times(cells, lenient, aircraft)
        doubtful = bool(assumptions)
    except Refusal:
        fixed_ms, doubtful = time_ms * np.nan, True
    near = ((time_ms - fixed_ms).abs() < _NEAR_MS).sum()
    fits = options.survey.settled(
        "position times",
        Evidence({"doubtful": doubtful, "near": near, "read": fixed_ms.count()}),
        lambda seen: not seen.counts["doubtful"] or seen.counts["near"] > seen.counts["read"] / 10,
    )
    return fixed_ms if fits else None


def _read_identity(rows: pd.DataFrame, column: dict[str, pd.Series]) -> pd.Series:
    """Also gives a hash of each row's aircraft."""
    aircraft = np.zeros(len(rows), np.uint64)
    for field in ("icao24", "callsign"):
        cells = column[field] if field in column else pd.Series("", rows.index, "str")
        # Many rows share a name, so each is tidied once.
        cells = cells.fillna("") if cells.dtype == "str" else as_text(cells)
        codes, distinct = pd.factorize(cells)
        text = as_text(pd.Series(distinct)).mask(is_blank, "")
        if field == "icao24" and field_of(str(cells.name), {"icao24": ADDRESS_NAMES}):
            # A spreadsheet takes the address 040012 for a number, and saves 40012.
            text = text.str.removeprefix("0x")
            shortened = text.str.fullmatch(r"\d{1,5}")
            text = text.mask(shortened, text[shortened].str.zfill(6))
        rows[field] = text.array.take(codes)
        hashes = (
            pd.util.hash_array(text.to_numpy(object), categorize=False) * (text != "").to_numpy()
        )
        aircraft = np.where(aircraft, aircraft, hashes[codes])
    return pd.Series(aircraft, rows.index)


def _read_position(rows: pd.DataFrame, column: dict[str, pd.Series], survey: Survey) -> str:
    """Also gives the file's decimal mark, which shows here because degrees have no thousands."""
    if "latitude" in column and "longitude" in column:
        halves = [column["latitude"], column["longitude"]]
    else:
        position = as_text(column["position"]).str.strip("()[] ").str[:80]
        pair = position.str.extract(r"^(.+?)\s*(?:;|,\s|,(?=[^,]*$)|\s)\s*([^;]+)$")
        halves = [pair[half].fillna(position).rename(position.name) for half in (0, 1)]
    marks = Counter[str]()
    for field, cells, sides in zip(("latitude", "longitude"), halves, ("NS", "EW"), strict=True):
        degrees = as_numbers(cells)
        spelled = as_text(cells[degrees.isna()])
        angles = {text: parse_angle(text[:40], sides) for text in spelled.unique()}
        rows[field] = degrees = degrees.fillna(spelled.map(angles).astype(float))
        check_readable(cells, degrees, f"a {field}", survey)
        wild = cells[degrees.abs() > (90 if field == "latitude" else 360)]
        evidence = Evidence({"wild": len(wild), "angles": degrees.count()}, first_cell(wild))
        survey.settled(f"{field} in degrees", evidence, partial(_check_degrees, field))
        marks["fractions"] += int(np.count_nonzero(np.abs(degrees - np.rint(degrees)) > 0))
        if not pd.api.types.is_numeric_dtype(cells):
            marks["commas"] += (
                as_text(cells).str.contains(",", regex=False) & degrees.notna()
            ).sum()
    return survey.settled(
        "decimal mark",
        Evidence(marks),
        lambda seen: "," if seen.counts["commas"] > seen.counts["fractions"] / 2 else ".",
    )


def _check_degrees(field: str, seen: Evidence) -> None:
    if seen.counts["wild"] > seen.counts["angles"] / 2:
        raise Refusal(
            f"Row {seen.examples['row']}: {seen.examples['cell']} is not a {field} in degrees. "
            "Are the columns swapped, or the decimal marks lost?"
        )


def _check_seconds(rows: pd.DataFrame) -> None:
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
