"""Votes from a table of sector, time, rater and level."""

import unicodedata
from pathlib import Path

import pandas as pd

from odm.axis import Axis
from odm.errors import Refusal
from odm.levels import LEVELS, parse_level
from odm.sources.files import naming, quoted, read_content
from odm.sources.recording import NO_OPTIONS, ReadOptions
from odm.sources.tables.columns import field_of, find_columns, listed
from odm.sources.tables.containers import read_table
from odm.sources.tables.times import joined_times, parse_times
from odm.sources.tables.values import as_flags, as_numbers, as_text

MAX_BYTES = 50_000_000

SOURCES = ("people", "simulated", "formula", "file")
SCENE_NAMES = {
    "sector": "sector sectorname sectorid",
    "time": "time timestamp datetime utc minute",
    "date": "date day",
    "index": "index tick frame",
    "source": "source",
    "level": "level label complexity complexitylevel rating vote class",
}
_NAMES = SCENE_NAMES | {
    "rater": "rater raterid controller atco annotator voter user username",
    "blind": "blind",
    "drawn_at_random": "drawnatrandom",
    "comment": "comment comments remark note notes",
}
_LARGEST_INDEX = 100_000_000  # as a time it would be in 1973


def read_votes(path: Path, options: ReadOptions = NO_OPTIONS) -> tuple[pd.DataFrame, list[str]]:
    """The votes, and notes on how they were read.

    The columns are sector, tick, axis, rater, level, source, blind, drawn_at_random, comment and
    row. One bad row refuses the whole file, because a vote is never dropped unseen.
    """
    with naming(path.name):
        content = read_content(path, MAX_BYTES)
        table = read_table(content, lambda header: field_of(header, _NAMES), options.encoding)
        cells = table.cells
        headers = find_columns(cells, _NAMES, {})
        column = {field: cells[header] for field, header in headers.items()}
        if "time" not in column and (other := {"index", "date"} & set(column)):
            column["time"] = column.pop(max(other))
        if missing := [f for f in ("sector", "time", "rater", "level") if f not in column]:
            raise Refusal(
                f"Votes need the columns sector, time, rater and level, but there is no "
                f"{' or '.join(missing)}. {listed(list(cells.columns))}"
            )
        if cells.empty:
            raise Refusal("The file holds no votes.")
        times = joined_times(column["time"], column.get("date"))
        if "index" in column and "blind" in column:  # our own exports fill one of the two
            times = as_text(times).replace("", None).fillna(as_text(column["index"]))
        blank = pd.Series("", cells.index, "str")
        source = as_text(column.get("source", blank)).str.lower()
        tick, timed, notes = read_ticks(times, options)
        votes = pd.DataFrame(
            {
                "sector": read_names(column["sector"]),
                "tick": tick,
                "axis": timed.map({True: Axis.TIME, False: Axis.NUMBER}),
                "rater": read_names(column["rater"]),
                "level": read_levels(column["level"]),
                "source": source.where(source.isin(SOURCES), ""),
                "blind": read_choices(column.get("blind", blank)),
                # Scenes that somebody chose would bias a model's score, so silence means no.
                "drawn_at_random": as_flags(column.get("drawn_at_random", blank)),
                "comment": as_text(column.get("comment", blank)),
                "row": cells.index,
            }
        )
        for field in ("sector", "rater", "level"):
            if (empty := votes[field].isna()).any():
                raise Refusal(f"Row {empty.idxmax()} has no {field}.")
    return votes.astype({"level": "int64"}).reset_index(drop=True), table.notes + notes


def read_ticks(cells: pd.Series, options: ReadOptions) -> tuple[pd.Series, pd.Series, list[str]]:
    """Epoch seconds or an image's number, which of the two each is, and notes."""
    text = as_text(cells)
    numbers = as_numbers(text)
    # A spreadsheet's day number is whole at midnight, but its neighbours are not.
    whole = not (numbers[numbers < _LARGEST_INDEX] % 1).any()
    timed = ~(numbers.between(0, _LARGEST_INDEX) & whole)
    time_ms, notes = parse_times(text[timed], options)
    if (unread := time_ms.isna()).any():
        row = unread.idxmax()
        if not text[row]:
            raise Refusal(f"Row {row} has no time.")
        raise Refusal(
            f"Row {row}: {quoted(text[row])} is not a time. Write it as 2018-08-01T05:00:00Z."
        )
    return numbers.mask(timed, (time_ms / 1000).round()).astype("int64"), timed, notes


def read_levels(cells: pd.Series) -> pd.Series:
    """Levels, NaN where a cell is empty."""
    numbers, levels = as_numbers(cells), {}
    text = as_text(cells).mask(numbers.isin(LEVELS), as_text(numbers))
    for row, spelling in text[text != ""].drop_duplicates().items():
        with naming(f"Row {row}"):
            levels[spelling] = parse_level(spelling[:60])
    return text.map(levels).astype(float)


def read_choices(cells: pd.Series) -> pd.Series:
    """Yes or no, where an empty cell is yes."""
    return as_flags(cells) | (as_text(cells) == "")


def read_names(cells: pd.Series) -> pd.Series:
    """Names with single spaces, NaN where a cell is empty. `anna` after `Anna` is `Anna`."""
    text = as_text(cells)
    first: dict[str, str] = {}
    names = {}
    for typed in filter(None, text.unique()):
        name = unicodedata.normalize("NFC", " ".join(typed.split()))
        names[typed] = first.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)
    return text.map(names).astype("str")
