"""SBS-1 (BaseStation) logs, as dump1090 serves them on port 30003."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute

from odm.errors import Refusal
from odm.sources.files import check_shape, quoted
from odm.sources.recording import NO_OPTIONS, ReadOptions, Recording, Rows
from odm.sources.survey import Survey
from odm.sources.tables.times import parse_times
from odm.sources.tables.values import as_flags, as_numbers
from odm.sources.tracks.omissions import GARBLED, GROUNDED, OTHER_MESSAGE, first_of

_FIELDS = [
    *("kind", "session", "aircraft", "icao24", "flight", "date", "clock", "logged_date"),
    *("logged_clock", "callsign", "altitude", "groundspeed", "track", "latitude", "longitude"),
    *("vertical_rate", "squawk", "alert", "emergency", "ident", "on_ground"),
]
_MESSAGE = r"^(?:(?P<received>[^,]*?)[, \t]+)?(?:MSG|MLAT)" + "".join(
    f",(?P<{field}>[^,]*)" for field in _FIELDS
)
_LATEST_ARRIVAL_MS = 5_000  # beyond it, the receiver's clock is wrong
_HOUSEKEEPING = r"(^|[, \t])(SEL|ID|AIR|STA|CLK),"
# A position message carries neither velocity nor callsign. They last this long after their own.
_CARRIED_S = {"callsign": 120, "groundspeed": 20, "track": 20, "vertical_rate": 20}


def is_sbs(text: str) -> bool:
    return bool(re.search(r"(^|[, \t])(MSG|MLAT),\d,([^,\n]*,){4}\d{4}/", text[:10_000], re.M))


def parse_lines(lines: Sequence[str], options: ReadOptions = NO_OPTIONS) -> Recording:
    check_shape(len(lines), len(_FIELDS))
    survey = Survey()
    numbered = pd.Series(lines, range(1, len(lines) + 1), "str")
    rows = line_rows(numbered, replace(options, reading=survey))
    return replace(rows, notes=survey.conclude() + rows.notes).recording()


def line_rows(lines: pd.Series, options: ReadOptions) -> Rows:
    """A line may begin with the time at which it was received, as loggers write it.

    The message's own time names no zone, and is UTC or local, so it needs that time or a zone.
    """
    text = lines.str.strip()
    text = text[text != ""]
    fields = pyarrow.compute.extract_regex(pa.array(text, pa.large_string()), _MESSAGE)
    cells = pa.table({"": fields}).flatten().to_pandas().set_axis(text.index)
    cells = cells.rename(columns=lambda name: name.removeprefix(".")).dropna(subset="kind")

    time_ms, notes = _times(cells, options)
    # With --gnss, dump1090 and readsb send geometric altitudes, and mark them with an H.
    altitude = as_numbers(cells["altitude"].str.rstrip("H"))
    geometric = cells["altitude"].str.endswith("H")
    # Other kinds of message can carry a ground flag that is mere noise.
    flagged = as_flags(cells["on_ground"])
    on_ground = (flagged & (cells["kind"] == "3")) | (cells["kind"] == "2")
    other = (cells["latitude"] == "") & ~on_ground
    rows = pd.DataFrame(
        {
            "time_ms": time_ms,
            "icao24": cells["icao24"],
            "callsign": cells["callsign"].mask(cells["callsign"].str.strip() == ""),
            **{field: as_numbers(cells[field].str.rstrip("H")) for field in _FIELDS[11:16]},
            "altitude": altitude.mask(geometric),
            "geometric_altitude": altitude.where(geometric),
            "omitted": first_of({GROUNDED: other & flagged, OTHER_MESSAGE: other}, len(cells)),
            "on_ground": on_ground,
        }
    )
    others = text.drop(cells.index)
    garbled = others[~others.str.match(f".*{_HOUSEKEEPING}")]
    if len(garbled):
        note = f"Line {garbled.index[0]} is cut short or garbled: {quoted(garbled.iloc[0])}."
        options.survey.remark("garbled", note)
    skipped = {OTHER_MESSAGE: len(others) - len(garbled), GARBLED: len(garbled)}
    return Rows("SBS-1", rows, notes, time_ms.dropna(), skipped, _carried)


def _carried(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.sort_values("time_ms", kind="stable")
    aircraft, _ = pd.factorize(rows["icao24"])
    for field, lasts_s in _CARRIED_S.items():
        heard_ms = rows["time_ms"].where(rows[field].notna()).groupby(aircraft).ffill()
        recent = rows["time_ms"] - heard_ms <= lasts_s * 1000
        rows[field] = rows[field].groupby(aircraft).ffill().where(recent)
    return rows


def _times(cells: pd.DataFrame, options: ReadOptions) -> tuple[pd.Series, list[str]]:
    own = cells["date"] + " " + cells["clock"]
    if not options.timezone and (cells["received"] == "").any():
        raise Refusal(
            "SBS-1 times name no zone: readsb writes UTC, and dump1090 the receiver's local time. "
            "Set the time zone (--timezone UTC, Europe/Zurich or +02:00)."
        )
    time_ms, notes = parse_times(cells["received"].mask(cells["received"] == "", own), options)
    if (cells["received"] == "").all():
        return time_ms, notes
    # Lines arrive in bursts. Their own times are finer, once moved by the zone's quarter hours.
    own_ms, _ = parse_times(own, ReadOptions(timezone="UTC", date_order="dmy"))
    own_ms += ((time_ms - own_ms) / 900_000).round() * 900_000
    return own_ms.where((time_ms - own_ms).abs() < _LATEST_ARRIVAL_MS, time_ms), notes
