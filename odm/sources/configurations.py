"""Configurations and opening schemes, from NEST's .cfg and .cos or from a table."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from odm.errors import Refusal
from odm.sources.files import ZIP_MAGIC, content_lines, decode, naming, quoted, read_content
from odm.sources.recording import NO_OPTIONS, ReadOptions
from odm.sources.tables.columns import field_of, find_columns, listed
from odm.sources.tables.containers import PARQUET_MAGIC, read_table
from odm.sources.tables.times import joined_times, parse_times
from odm.sources.tables.values import as_text
from odm.times import DAY_S

MAX_BYTES = 100_000_000
_NAMES = {
    "centre": "centre center acc unit",
    "configuration": "configuration config conf configurationname",
    "sector": "sector sectors sectorname sectorid",
    "date": "date day",
    "from": "from start begin starttime opened opens",
    "to": "to until end endtime closed closes",
}
_COS = "dd/mm/yyyy;CENTRE;HH:MM;HH:MM;CONFIGURATION;E or T"
_CFG = "CENTRE;CONFIGURATION;SECTOR"


@dataclass(frozen=True)
class ConfigurationFile:
    """It has one of the two tables. An empty centre is one that the file does not name."""

    format: str
    members: pd.DataFrame | None = None  # centre, configuration, sector
    # centre, configuration, start_s, and end_s, which is not included. A later row overrides.
    openings: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)


def read_configurations(path: Path, options: ReadOptions = NO_OPTIONS) -> ConfigurationFile:
    """One unreadable row refuses the file: without it, the rest would say something else."""
    with naming(path.name):
        content = read_content(path, MAX_BYTES)
        if not content.startswith((PARQUET_MAGIC, ZIP_MAGIC)):
            text, notes = decode(content, options.encoding)
            lines = pd.Series(dict(content_lines(text)), dtype="str")
            if lines.empty:
                raise Refusal("The file holds no configuration.")
            first = lines.iloc[0].split(";", 9)
            if sum(bool(field_of(cell, _NAMES)) for cell in first) < 2:
                suffixes = [suffix.lower() for suffix in path.suffixes]
                if ".cos" in suffixes or re.fullmatch(r"\d\d?/\d\d?/\d{4}", first[0]):
                    return ConfigurationFile("NEST .cos", openings=_cos(lines), notes=notes)
                if ".cfg" in suffixes or (lines.str.count(";") == 2).all():
                    members = _fields(lines, ["centre", "configuration", "sector"], _CFG)
                    return ConfigurationFile("NEST .cfg", members, notes=notes)
        return _table(content, options)


def _fields(lines: pd.Series, names: list[str], layout: str, optional: int = 0) -> pd.DataFrame:
    count, needed = len(names), len(names) - optional
    cells = lines.str.split(";", n=count, expand=True).reindex(columns=range(count + 1))
    cells = cells.apply(_tidy)
    _require((cells.iloc[:, :needed] != "").all(axis=1) & (cells[count] == ""), lines, layout)
    return cells.iloc[:, :count].set_axis(names, axis=1)


def _tidy(cells: pd.Series) -> pd.Series:
    """As names are stored."""
    return as_text(cells).str.normalize("NFC").str.replace(r"\s+", " ", regex=True)


def _require(right: pd.Series, lines: pd.Series, layout: str) -> None:
    if not right.all():
        row = right.idxmin()
        raise Refusal(f"Line {row}, {quoted(lines[row])}, is not {layout}.")


def _cos(lines: pd.Series) -> pd.DataFrame:
    cells = _fields(lines, ["date", "centre", "from", "to", "configuration", "origin"], _COS, 1)
    date = pd.to_datetime(cells["date"], format="%d/%m/%Y", errors="coerce")
    day_s = (date.where(date.dt.year.between(1990, 2099)) - pd.Timestamp(0)).dt.total_seconds()
    first_s, last_s = (_clock_s(cells[name]) for name in ("from", "to"))
    _require((day_s + first_s + last_s).notna() & (first_s < DAY_S), lines, _COS)
    end_s = (last_s + 60).clip(upper=DAY_S) + DAY_S * (last_s < first_s)
    openings = cells.assign(start_s=day_s + first_s, end_s=day_s + end_s)
    # T is a tactical update, and E the published environment. Should they overlap, T is later.
    return _in_order(openings.assign(rank=cells["origin"].str.upper() == "T"))


def _clock_s(cells: pd.Series) -> pd.Series:
    parts = cells.str.extract(r"^([0-2]?[0-9]):([0-5][0-9])(?::[0-5][0-9])?$").astype(float)
    clock_s = 3600 * parts[0] + 60 * parts[1]
    return clock_s.where(clock_s <= DAY_S)


def _in_order(openings: pd.DataFrame) -> pd.DataFrame:
    """Periods of one rank may share the minute of a change, which goes to the later one."""
    openings = openings.astype({"start_s": "int64", "end_s": "int64"})
    openings = openings.drop_duplicates(["centre", "configuration", "start_s", "end_s", "rank"])
    openings = openings.sort_values(["rank", "start_s", "end_s"], kind="stable")
    earlier = openings.assign(row=openings.index).groupby(["centre", "rank"]).shift()
    if (clash := earlier["end_s"] - 60 > openings["start_s"]).any():
        row = clash.idxmax()
        raise Refusal(
            f"Rows {earlier['row'][row]:.0f} and {row} overlap. "
            "A centre has one configuration at a time."
        )
    return openings[["centre", "configuration", "start_s", "end_s"]]


def _table(content: bytes, options: ReadOptions) -> ConfigurationFile:
    table = read_table(content, lambda header: field_of(header, _NAMES), options.encoding)
    column = {f: table.cells[h] for f, h in find_columns(table.cells, _NAMES, {}).items()}
    timed = {"from", "to"} <= set(column)
    if "configuration" not in column or not (timed or "sector" in column):
        raise Refusal(
            "Configurations need the columns configuration and sector, and an opening scheme "
            f"needs from, to and configuration. {listed(list(table.cells.columns))}"
        )
    if table.cells.empty:
        raise Refusal("The file holds no configuration.")
    rows = pd.DataFrame({name: _tidy(cells) for name, cells in column.items()})
    rows["centre"] = rows.get("centre", "")
    for name in ("configuration", *(("from", "to") if timed else ("sector",))):
        if (empty := rows[name] == "").any():
            raise Refusal(f"Row {empty.idxmax()} has nothing under {quoted(column[name].name)}.")
    if not timed:
        rows = rows.assign(sector=rows["sector"].str.split(r"\s*[,;|]\s*")).explode("sector")
        members = rows.loc[rows["sector"] != "", ["centre", "configuration", "sector"]]
        return ConfigurationFile(table.format, members, notes=table.notes)

    times = [joined_times(column[name], column.get("date")) for name in ("from", "to")]
    (start_s, notes), (end_s, _) = (_minutes(cells, options) for cells in times)
    end_s += DAY_S * ((end_s < start_s) & rows["to"].str.fullmatch(r"\d\d?[:hH]\d\d.*"))
    # 06:00 to 06:59 and then 07:00, or 06:00 to 07:00 and then 07:00?
    included = (end_s + 60).isin(start_s).sum() + (end_s % 3600 == 3540).sum()
    if included > end_s.isin(start_s).sum():
        end_s, notes = end_s + 60, [*notes, "Each period's last minute was read as included."]
    if (backwards := end_s <= start_s).any():
        raise Refusal(f"Row {backwards.idxmax()} does not end after it begins.")
    openings = _in_order(rows.assign(start_s=start_s, end_s=end_s, rank=0))
    return ConfigurationFile(table.format, openings=openings, notes=table.notes + notes)


def _minutes(cells: pd.Series, options: ReadOptions) -> tuple[pd.Series, list[str]]:
    time_ms, notes = parse_times(cells, options)
    if (unread := time_ms.isna()).any():
        row = unread.idxmax()
        raise Refusal(
            f"Row {row}: {quoted(cells[row])} is not a time. Write it as 2018-08-01T05:00Z."
        )
    return time_ms // 60_000 * 60, notes
