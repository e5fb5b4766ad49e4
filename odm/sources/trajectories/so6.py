"""The so6 files of NEST and the Demand Data Repository: one segment of a flight a line."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from odm.errors import Refusal
from odm.sources.recording import ReadOptions, Rows
from odm.sources.survey import Evidence, first_cell
from odm.sources.tables.times import DAY_MS
from odm.sources.tables.values import as_numbers
from odm.sources.tracks.omissions import GARBLED
from odm.sources.trajectories.points import is_usable, point_rows

_WIDTH = 20
_CALLSIGN, _FLIGHT = 9, 16
# The places of the date, the time of day, the flight level, the latitude and the longitude.
_BEGIN, _END = (10, 4, 6, 12, 13), (11, 5, 7, 14, 15)
_SEGMENT = re.compile(r"(\S* +){4}(\d{1,6} +){2}\S+ +\S+ +\S+ +\S* +(\d{5,6} +){2}([-\d.]+ +){4}")


def is_so6(text: str) -> bool:
    lines = text[:5_000].expandtabs(1).splitlines()[:10]
    return any(_SEGMENT.match(re.sub("   +", " ", line.strip()[:300])) for line in lines)


def check_last_line(lines: pd.Series) -> None:
    last = lines.iloc[-1:].str.strip()
    if len(last) and last.iloc[0][:1] not in ("", "#") and _fields(last).empty:
        raise Refusal(f"Line {last.index[0]} is cut short. Copy the file again, or delete it.")


def so6_rows(lines: pd.Series, options: ReadOptions) -> Rows:
    lines = lines.str.strip()
    lines = lines[lines != ""]
    cells = _fields(lines)
    begin, end = _points(cells, *_BEGIN), _points(cells, *_END)
    # Some writers give a segment that passes midnight one date for both of its ends.
    end["time_ms"] += DAY_MS * (end["time_ms"] < begin["time_ms"] - DAY_MS / 2)
    usable = is_usable(begin) & is_usable(end) & (end["time_ms"] >= begin["time_ms"])

    # A segment's name may begin with a #, so only a line that is no segment is a comment.
    garbled = lines.drop(usable.index[usable])
    garbled = garbled[~garbled.str.startswith("#")]
    counts = {"rows": len(lines), "faulty": len(garbled), "sound": usable.sum()}
    note = f"Line {{row}} is not a segment of {_WIDTH} fields: {{cell}}."
    refusal = note + " Correct the file ({faulty:,} such lines of {rows:,})."
    options.survey.tolerate("segments", Evidence(counts, first_cell(garbled)), note, refusal)
    points = pd.concat([begin[usable], end[usable]]).sort_index(kind="stable").drop_duplicates()
    rows_read = int(usable.sum()) + len(garbled)
    # Two segments that share a point may lie in two pieces.
    once = pd.DataFrame.drop_duplicates
    return point_rows("so6", points, rows_read, [], {GARBLED: len(garbled)}, once)


def _fields(lines: pd.Series) -> pd.DataFrame:
    """Of the lines that have them all. Two spaces may enclose an empty field, or be padding."""
    text = pa.array(lines, pa.large_string())
    exact = pc.split_pattern(text, " ")
    fits = pc.equal(pc.list_value_length(exact), _WIDTH)
    split = pc.if_else(fits, exact, pc.utf8_split_whitespace(text))
    whole = pc.greater_equal(pc.list_value_length(split), _WIDTH)
    split, places = split.filter(whole), (*_BEGIN, *_END, _CALLSIGN, _FLIGHT)
    cells = pd.DataFrame({place: pc.list_element(split, place).to_pandas() for place in places})
    return cells.astype("str").set_axis(lines.index[whole.to_numpy(zero_copy_only=False)])


def _points(
    cells: pd.DataFrame, date: int, clock: int, level: int, latitude: int, longitude: int
) -> pd.DataFrame:
    days = pd.to_datetime(cells[date].str.zfill(6), format="%y%m%d", errors="coerce", utc=True)
    days = days.where(days.dt.year >= 1990)
    hhmmss = as_numbers(cells[clock])
    hour, minute, second = hhmmss // 10_000, hhmmss // 100 % 100, hhmmss % 100
    valid = hour.between(0, 47) & (minute < 60) & (second <= 60)
    midnight_s = (days - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds()
    return pd.DataFrame(
        {
            "time_ms": 1000 * (midnight_s + 3600 * hour + 60 * minute + second).where(valid),
            "icao24": cells[_FLIGHT],
            "callsign": cells[_CALLSIGN],
            "latitude": as_numbers(cells[latitude]) / 60,
            "longitude": as_numbers(cells[longitude]) / 60,
            "altitude": as_numbers(cells[level]) * 100,
        }
    )
