"""ASTERIX category 062, a surveillance tracker's system tracks: raw data blocks, or in a pcap."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from odm.airspace.tracks import KNOTS_PER
from odm.errors import Refusal
from odm.sources.recording import ReadOptions, Recording, make_recording
from odm.sources.tables.times import DAY_MS, dated, from_epoch
from odm.sources.tracks import omissions
from odm.sources.tracks.pcap import datagrams

_TRACKS, _SERVICE_STATUS = 62, 65
_TRACK_ENDS_MS = 60_000  # after such a silence, a track number may be another aircraft's
_ON_GROUND = (1, 3)  # flight statuses in I062/380
_VEHICLES = (20, 21, 22)  # emitter categories in I062/380, with obstacles
_GUESSED_HEIGHT = (4, 5, 6)  # sources of I062/130 that measure nothing
_PRESENT_ALTITUDE = 1  # the source of a selected altitude in I062/380 that is no target
_LAG_MS = 30_000  # by which a track's time may precede its sending
_LEFT_OUT = {"SIM": omissions.SIMULATED, "PFT": omissions.GHOST, "FPLT": omissions.PLAN_ONLY}
_UNREADABLE = {"heartbeat": False, "omitted": omissions.GARBLED}


def is_raw_asterix(content: bytes) -> bool:
    """The format has no signature, but its lengths chain up, and text has no bytes this low."""
    blocks = list(islice(_blocks(content), 3))
    complete = all(records for _, _, records in blocks)
    if len(content) < 4 or content[1] >= 9:  # a large block, whose length could be a letter
        return complete and {category for _, category, _ in blocks} <= {_TRACKS, _SERVICE_STATUS}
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
    return _recording("ASTERIX CAT062", table, _dated(table["clock_ms"], options), skipped)


def parse_capture(content: bytes, options: ReadOptions) -> Recording:
    """The date comes from the capture's clock. A date that the user sets overrules it."""
    rows, skipped = [], Counter[str]()
    for captured_s, payload in datagrams(content):
        for _, category, records in _blocks(payload):
            decoded = _decode(category, records, skipped) if records else None
            if decoded is None and category != _TRACKS:
                skipped["packet that is damaged or not ASTERIX"] += 1
                break
            if decoded is None:  # it held traffic, so the end of its batch shows no empty sky
                decoded = [_UNREADABLE]
            rows += [row | {"captured_s": captured_s} for row in decoded]
    table = _table(rows)
    clock_ms, captured_ms = table["clock_ms"], from_epoch(table["captured_s"])
    if options.date or captured_ms.isna().any():
        time_ms = _dated(clock_ms, options)
    else:  # the nearest day, because a track of 23:59:59 can arrive after midnight
        time_ms = clock_ms + DAY_MS * np.round((captured_ms - clock_ms) / DAY_MS)
    return _recording("ASTERIX CAT062 in a pcap", table, time_ms, skipped)


def _dated(clock_ms: pd.Series, options: ReadOptions) -> pd.Series:
    """A recording that begins at midnight opens with tracks of the moments before it."""
    time_ms = dated(clock_ms, options.date)
    wait_ms = DAY_MS - clock_ms.iloc[0]
    return time_ms - DAY_MS * (wait_ms <= _LAG_MS and time_ms.max() - time_ms.iloc[0] >= wait_ms)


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
    return [_row(record) for record in parsed]


def _row(record: Any) -> dict[str, Any]:
    east, north = _quantity(record, "185", "VX"), _quantity(record, "185", "VY")
    level = _quantity(record, "136")
    latitude, status = _quantity(record, "105", "LAT"), partial(_code, record, "080")
    omitted = [reason for flag, reason in _LEFT_OUT.items() if status(flag)]
    if math.isnan(latitude) and _item(record, "100") is not None and not status("TSE"):
        omitted.append(omissions.CARTESIAN)
    names = (_item(record, *path) for path in (("380", "ID"), ("245", "CHR"), ("390", "CS")))
    callsigns = (name.variation.content.as_string().strip(" \0") for name in names if name)
    address, number = _code(record, "380", "ADR"), _code(record, "040")
    return {
        "clock_ms": _quantity(record, "070") * 1000,
        "source": _code(record, "010") or 0,
        "number": "" if number is None else f"track {number}",
        "address": f"{address:06x}" if address else None,
        "callsign": next(filter(None, callsigns), None),
        "latitude": latitude,
        "longitude": _quantity(record, "105", "LON"),
        "altitude": 100 * (_quantity(record, "135", "CTB") if math.isnan(level) else level),
        "geometric_altitude": math.nan
        if status("SRC") in _GUESSED_HEIGHT
        else _quantity(record, "130"),
        "groundspeed": math.hypot(east, north) * KNOTS_PER["m/s"],
        "track": math.degrees(math.atan2(east, north)),
        "vertical_rate": _quantity(record, "220"),
        **_intent(record),
        "on_ground": _code(record, "380", "COM", "STAT") in _ON_GROUND or status("SFC") == 1,
        "vehicle": _code(record, "380", "EMC") in _VEHICLES or bool(_code(record, "300")),
        "ends": status("TSE") == 1,
        "omitted": next(iter(omitted), ""),
        "heartbeat": False,
    }


def _intent(record: Any) -> dict[str, float]:
    """The level that is selected on board, which the flight will keep, else the cleared one."""
    selected_ft = _quantity(record, "380", "FSS", "ALT")
    if not selected_ft > 0 and _code(record, "380", "SAL", "SRC") != _PRESENT_ALTITUDE:
        selected_ft = _quantity(record, "380", "SAL", "ALT")
    if not selected_ft > 0:
        return {"selected_altitude": 100 * _quantity(record, "390", "CFL")}
    qnh_hpa = 800 + _quantity(record, "380", "BPS", "BPS")
    return {"selected_altitude": selected_ft, "qnh_hpa": qnh_hpa}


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
    if not any("number" in row for row in rows):
        raise Refusal("The file holds no ASTERIX CAT062 track. Other categories are not read.")
    table = pd.DataFrame(rows).fillna({"source": 0, "number": ""})
    # A record without a time of its own was sent at about that of its neighbours.
    timeless = table["clock_ms"].isna() & (table["omitted"] == "")
    flags = {flag: table[flag].eq(True) for flag in ("on_ground", "vehicle", "ends")}
    return table.assign(
        omitted=table["omitted"].mask(timeless, omissions.NO_TIME),
        clock_ms=table["clock_ms"].ffill().bfill(),
        **flags,
    )


def _recording(
    format: str, table: pd.DataFrame, time_ms: pd.Series, skipped: Counter[str]
) -> Recording:
    table = table.assign(time_ms=time_ms)
    rows = table[~table["heartbeat"]].sort_values(["source", "number", "time_ms"])
    # Trackers send address, callsign and category only now and then, so each holds for its track.
    another = rows[["source", "number"]].ne(rows[["source", "number"]].shift()).any(axis=1)
    another |= rows["ends"].shift(fill_value=False) | (rows["time_ms"].diff() > _TRACK_ENDS_MS)
    track = (another | (rows["number"] == "")).cumsum()
    known = (
        rows[["address", "callsign"]].astype("str").groupby(track).ffill().groupby(track).bfill()
    )
    numbers = rows["number"] + rows["source"].map(lambda s: f" of {s // 256:.0f}/{s % 256:.0f}")
    rows = rows.assign(
        icao24=known["address"].fillna(numbers.where(rows["number"] != "")),
        callsign=known["callsign"],
        on_ground=rows["on_ground"] | rows["vehicle"].groupby(track).transform("any"),
    )
    heartbeats_ms = time_ms[table["heartbeat"]].dropna()
    return make_recording(format, _with_ends(rows), [], heartbeats_ms, skipped)


def _with_ends(rows: pd.DataFrame) -> pd.DataFrame:
    """A track's last message holds no new position. It takes the aircraft out, as a landing does,
    unless another track goes on with that aircraft."""
    rows = rows.sort_values(["time_ms", "ends"], ascending=[True, False])
    next_ms = rows["time_ms"].mask(rows["ends"]).groupby(rows["icao24"]).bfill()
    goes_on = rows["ends"] & (next_ms - rows["time_ms"] <= _TRACK_ENDS_MS / 4)
    rows.loc[goes_on, "omitted"] = omissions.HANDED_OVER
    rows.loc[rows["ends"], ["latitude", "longitude", "groundspeed"]] = np.nan, np.nan, 0.0
    return rows.assign(on_ground=rows["on_ground"] | rows["ends"])
