"""ASTERIX category 062, a surveillance tracker's system tracks: raw data blocks, or in a pcap."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from odm.airspace.tracks import KNOTS_PER
from odm.errors import Refusal
from odm.sources.recording import ReadOptions, Recording, make_recording
from odm.sources.tables.times import DAY_MS, dated, from_epoch
from odm.sources.tracks.pcap import datagrams

_TRACKS, _SERVICE_STATUS = 62, 65
_TRACK_ENDS_MS = 60_000  # after such a silence, a track number may be another aircraft's
_ON_GROUND = (1, 3)  # flight statuses in I062/380


def is_raw_asterix(content: bytes) -> bool:
    """The format has no signature, but its lengths chain up, and text has no bytes this low."""
    blocks = list(islice(_blocks(content), 3))
    if len(content) < 4 or content[1] >= 9:
        return False
    complete = all(records for _, _, records in blocks)
    return content[0] == _TRACKS or (complete and any(content[1:40:2]))  # or it is UTF-16


def parse_raw(content: bytes, options: ReadOptions) -> Recording:
    if options.date is None:
        raise Refusal(
            "Raw ASTERIX gives times of day but no date. "
            "Set the UTC date on which the recording begins (--date 2026-03-14)."
        )
    rows, skipped = [], Counter[str]()
    for number, (offset, category, records) in enumerate(_blocks(content), start=1):
        decoded = _decode(category, records, skipped) if records else None
        if decoded is None:
            raise Refusal(f"Data block {number}, at byte {offset:,}, is cut short or damaged.")
        rows += decoded
    table = _table(rows)
    return _recording("ASTERIX CAT062", table, dated(table["clock_ms"], options.date), skipped)


def parse_capture(content: bytes, options: ReadOptions) -> Recording:
    """The date comes from the capture's clock. A date that the user sets overrules it."""
    rows, skipped = [], Counter[str]()
    for captured_s, payload in datagrams(content):
        for _, category, records in _blocks(payload):
            decoded = _decode(category, records, skipped) if records else None
            if decoded is None:
                skipped["packet that is damaged or not ASTERIX"] += 1
                break
            rows += [row | {"captured_s": captured_s} for row in decoded]
    table = _table(rows)
    clock_ms, captured_ms = table["clock_ms"], from_epoch(table["captured_s"])
    if options.date or captured_ms.isna().any():
        time_ms = dated(clock_ms, options.date)
    else:  # the nearest day, because a track of 23:59:59 can arrive after midnight
        time_ms = clock_ms + DAY_MS * np.round((captured_ms - clock_ms) / DAY_MS)
    return _recording("ASTERIX CAT062 in a pcap", table, time_ms, skipped)


def _blocks(content: bytes) -> Iterator[tuple[int, int, bytes | None]]:
    """Each data block's offset, category and records. None, and no more, for an incomplete one."""
    offset = 0
    while offset < len(content):
        length = int.from_bytes(content[offset + 1 : offset + 3])
        if length <= 3 or offset + length > len(content):
            yield offset, content[offset], None
            return
        yield offset, content[offset], content[offset + 3 : offset + length]
        offset += length


def _decode(category: int, records: bytes, skipped: Counter[str]) -> list[dict[str, Any]] | None:
    from asterix.base import Bits
    from asterix.generated import Cat_062_1_21, Cat_065_1_6

    if category not in (_TRACKS, _SERVICE_STATUS):
        skipped["block of another category"] += 1
        return []
    # Later editions only add to earlier ones, so the latest reads them all.
    edition: Any = Cat_062_1_21 if category == _TRACKS else Cat_065_1_6
    parsed = edition.cv_uap.parse(Bits.from_bytes(records))
    if isinstance(parsed, ValueError):
        return None
    if category == _SERVICE_STATUS:
        # A tracker reports the end of each batch also when the sky is empty.
        ends = [record for record in parsed if _code(record, "000") == 2]
        return [{"clock_ms": _quantity(end, "030") * 1000, "heartbeat": True} for end in ends]
    real = [record for record in parsed if not _code(record, "080", "SIM")]
    skipped["simulated track"] += len(parsed) - len(real)
    return [_row(record) for record in real]


def _row(record: Any) -> dict[str, Any]:
    east, north = _quantity(record, "185", "VX"), _quantity(record, "185", "VY")
    altitudes = [
        _quantity(record, "136") * 100,
        _quantity(record, "135", "CTB") * 100,
        _quantity(record, "130"),
    ]
    names = (_item(record, *path) for path in (("380", "ID"), ("245", "CHR"), ("390", "CS")))
    callsigns = (name.variation.content.as_string().strip(" \0") for name in names if name)
    address, number = _code(record, "380", "ADR"), _code(record, "040")
    return {
        "clock_ms": _quantity(record, "070") * 1000,
        "source": _code(record, "010") or 0,
        "number": "" if number is None else f"track {number}",
        "address": f"{address:06x}" if address else None,
        "callsign": next(filter(None, callsigns), None),
        "latitude": _quantity(record, "105", "LAT"),
        "longitude": _quantity(record, "105", "LON"),
        "altitude": next((feet for feet in altitudes if not math.isnan(feet)), math.nan),
        "groundspeed": math.hypot(east, north) * KNOTS_PER["m/s"],
        "track": math.degrees(math.atan2(east, north)),
        "vertical_rate": _quantity(record, "220"),
        "on_ground": _code(record, "380", "COM", "STAT") in _ON_GROUND
        or _code(record, "080", "SFC") == 1,
        "heartbeat": False,
    }


def _item(record: Any, name: str, *inner: str) -> Any:
    item = record.get_item(name)
    for part in inner:
        item = None if item is None else item.variation.get_item(part)
    return item


def _code(record: Any, *path: str) -> int | None:
    item = _item(record, *path)
    return None if item is None else item.as_uint()


def _quantity(record: Any, *path: str) -> float:
    item = _item(record, *path)
    return math.nan if item is None else item.variation.content.as_quantity()


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    if all(row["heartbeat"] for row in rows):
        raise Refusal("The file holds no ASTERIX CAT062 track. Other categories are not read.")
    return pd.DataFrame(rows)


def _recording(
    format: str, table: pd.DataFrame, time_ms: pd.Series, skipped: Counter[str]
) -> Recording:
    table = table.assign(time_ms=time_ms)
    rows = table[~table["heartbeat"]].sort_values(["source", "number", "time_ms"])
    # Trackers send the address and the callsign only now and then, so each holds for its track.
    another = rows[["source", "number"]].ne(rows[["source", "number"]].shift()).any(axis=1)
    track = (another | (rows["time_ms"].diff() > _TRACK_ENDS_MS)).cumsum()
    known = (
        rows[["address", "callsign"]].astype("str").groupby(track).ffill().groupby(track).bfill()
    )
    numbers = rows["number"] + rows["source"].map(lambda s: f" of {s // 256:.0f}/{s % 256:.0f}")
    rows = rows.assign(
        icao24=known["address"].fillna(numbers.where(rows["number"] != "")),
        callsign=known["callsign"],
    )
    return make_recording(format, rows, [], time_ms[table["heartbeat"]].dropna(), skipped)
