"""ASTERIX category 062, a surveillance tracker's system tracks: raw data blocks, or in a pcap."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.tracks import KNOTS_PER
from odm.errors import Refusal
from odm.sources import pieces
from odm.sources.files import Content
from odm.sources.recording import ReadOptions, Rows
from odm.sources.tables.times import DAY_MS, dated, from_epoch
from odm.sources.tracks import omissions
from odm.sources.tracks.asterix.pcap import datagrams

_TRACKS, _SERVICE_STATUS = 62, 65
_TRACK_ENDS_MS = 60_000  # after such a silence, a track number may be another aircraft's
_ON_GROUND = (1, 3)  # flight statuses in I062/380
_VEHICLES = (20, 21, 22)  # emitter categories in I062/380, with obstacles
_GUESSED_HEIGHT = (4, 5, 6)  # sources of I062/130 that measure nothing
_PRESENT_ALTITUDE = 1  # the source of a selected altitude in I062/380 that is no target
_LAG_MS = 30_000  # by which a track's time may precede its sending
_LEFT_OUT = {"SIM": omissions.SIMULATED, "PFT": omissions.GHOST, "FPLT": omissions.PLAN_ONLY}
_CALLSIGNS = ["380/ID", "245/CHR", "390/CS"]
_FIELDS = [
    *("010", "040", "070", "100/X", "105/LAT", "105/LON", "130", "135/CTB", "136", "185/VX"),
    *("185/VY", "220", "300", "380/ADR", "380/EMC", "380/COM/STAT", "380/FSS/ALT", "380/SAL/SRC"),
    *("380/SAL/ALT", "380/BPS/BPS", "390/CFL", *_CALLSIGNS),
    *(f"080/{flag}" for flag in ("SRC", "TSE", "SFC", *_LEFT_OUT)),
]
_NOT_ASTERIX = "packet that is damaged or not ASTERIX"
_PIECE_SHARE = 3  # of a text's, since a record is small

Block = tuple[int, bytes | None]  # its category and records. None if it is cut short


def is_raw_asterix(content: bytes) -> bool:
    """The format has no signature, but its lengths chain up, and text has no bytes this low."""
    blocks = list(islice(_blocks(content), 3))
    complete = all(records for _, records in blocks)
    if len(content) < 4 or content[1] >= 9:  # a large block, whose length could be a letter
        return complete and {category for category, _ in blocks} <= {_TRACKS, _SERVICE_STATUS}
    return content[0] == _TRACKS or (complete and any(content[1:40:2]))  # or it is UTF-16


def raw_rows(content: Content, options: ReadOptions) -> Iterator[Rows]:
    if options.date is None:
        raise Refusal(
            "Raw ASTERIX gives times of day but no date. "
            "Set the UTC date on which the recording begins (--date 2026-03-14)."
        )

    def pieces_of_rows() -> Iterator[Rows]:
        number, offset = 1, 0
        for piece, _ in pieces.pieces(content, _between_blocks, _PIECE_SHARE):
            blocks = list(_blocks(piece))
            table, damaged, skipped = _decode(blocks, options)
            if damaged.any():
                sound = blocks[: damaged.argmax()]
                offset += sum(3 + len(records or b"") for _, records in sound)
                where = f"Data block {number + len(sound)}, at byte {offset:,},"
                raise Refusal(f"{where} is cut short or damaged.")
            number, offset = number + len(blocks), offset + len(piece)
            yield _rows("ASTERIX CAT062", table, _dated(table["clock_ms"], options), skipped)

    return _with_tracks(pieces_of_rows())


def capture_rows(content: Content, options: ReadOptions) -> Iterator[Rows]:
    """The date comes from the capture's clock. A date that the user sets overrules it."""

    def rows() -> Rows:
        table, _, skipped = _decode(blocks, options)
        clock_ms = table["clock_ms"]
        captured_ms = from_epoch(pd.Series(np.array(captured_s, float)[table["block"]]))
        if options.date or captured_ms.isna().any():
            time_ms = _dated(clock_ms, options)
        else:  # the nearest day, because a track of 23:59:59 can arrive after midnight
            time_ms = clock_ms + DAY_MS * np.round((captured_ms - clock_ms) / DAY_MS)
        return _rows("ASTERIX CAT062 in a pcap", table, time_ms, skipped)

    def pieces_of_rows() -> Iterator[Rows]:
        size = 0
        for time_s, payload in datagrams(content.read):
            if size > pieces.PIECE_BYTES // _PIECE_SHARE:
                yield rows()
                del blocks[:], captured_s[:]
                size = 0
            for block in _blocks(payload):
                blocks.append(block)
                captured_s.append(time_s)
            size += len(payload)
        yield rows()

    blocks: list[Block] = []
    captured_s: list[float] = []
    return _with_tracks(pieces_of_rows())


def _with_tracks(found: Iterable[Rows]) -> Iterator[Rows]:
    tracks = False
    for rows in found:
        tracks |= bool((rows.table["omitted"] != omissions.GARBLED).any())
        yield rows
    if not tracks:
        raise Refusal("The file holds no ASTERIX CAT062 track. Other categories are not read.")


def _dated(clock_ms: pd.Series, options: ReadOptions) -> pd.Series:
    """A recording that begins at midnight opens with tracks of the moments before it."""
    if clock_ms.empty:
        return clock_ms
    time_ms, survey = dated(clock_ms, options), options.survey
    first_ms = survey.carried("first time", lambda: time_ms.iloc[0])
    wait_ms = DAY_MS - first_ms % DAY_MS
    on_the_eve = wait_ms <= _LAG_MS and time_ms.max() - first_ms >= wait_ms
    return time_ms - DAY_MS * survey.anywhere("on the eve", on_the_eve)


def _blocks(content: bytes) -> Iterator[Block]:
    """An incomplete one is the last."""
    offset = 0
    while offset < len(content):
        length = int.from_bytes(content[offset + 1 : offset + 3])
        if length <= 3 or offset + length > len(content):
            yield content[offset], None
            return
        yield content[offset], content[offset + 3 : offset + length]
        offset += length


def _between_blocks(held: bytes) -> tuple[bytes, bytes]:
    """A first block that is not whole is damaged, and is left to be refused."""
    end = sum(3 + len(records) for _, records in _blocks(held) if records) or len(held)
    return held[:end], held[end:]


def _decode(
    blocks: list[Block], options: ReadOptions
) -> tuple[pd.DataFrame, NDArray[np.bool_], Counter[str]]:
    """A row for each track and end of a batch, which blocks are damaged, and what was skipped."""
    from asterix.generated import Cat_062_1_21, Cat_065_1_6

    from odm.sources.tracks.asterix.records import read_records

    category = np.array([category for category, _ in blocks], np.int64)
    damaged = np.array([records is None for _, records in blocks], bool)

    def records_of(number: int, edition: type, fields: list[str]) -> pd.DataFrame:
        own = np.flatnonzero((category == number) & ~damaged)
        found, damaged[own] = read_records(edition, [blocks[i][1] or b"" for i in own], fields)
        return found.assign(block=own[found["block"]])

    # Later editions only add to earlier ones, so the latest reads them all.
    tracks = _tracks(records_of(_TRACKS, Cat_062_1_21, _FIELDS))
    service = records_of(_SERVICE_STATUS, Cat_065_1_6, ["000", "030"])
    # A tracker reports the end of each batch also when the sky is empty.
    ends = service[service["000"] == 2]
    ends = pd.DataFrame({"block": ends["block"], "clock_ms": ends["030"] * 1000, "heartbeat": 1.0})
    # A damaged block held traffic, so the end of its batch shows no empty sky.
    lost = pd.DataFrame({"block": np.flatnonzero(damaged & (category == _TRACKS))})
    lost["omitted"] = omissions.first_of({omissions.GARBLED: True}, len(lost))
    table = pd.concat([tracks, ends, lost]).sort_values("block", kind="stable", ignore_index=True)
    # A record without a time of its own was sent at about that of its neighbours.
    timeless = table["clock_ms"].isna() & (table["omitted"] == "")
    last_ms = options.survey.carried("last clock", lambda: [np.nan])
    clock_ms = table["clock_ms"].ffill().fillna(last_ms[0]).bfill()
    last_ms[:] = clock_ms.iloc[-1:].tolist() or last_ms
    table = table.assign(
        omitted=table["omitted"].mask(timeless, omissions.NO_TIME),
        clock_ms=clock_ms,
        **{flag: table[flag] == 1 for flag in ("on_ground", "vehicle", "ends", "heartbeat")},
    )
    other = ~np.isin(category, (_TRACKS, _SERVICE_STATUS)) & ~damaged
    skipped = {
        "block of another category": int(other.sum()),
        _NOT_ASTERIX: int(damaged.sum()) - len(lost),
    }
    return table, damaged, Counter(skipped)


def _tracks(item: pd.DataFrame) -> pd.DataFrame:
    """Flags are numbers here, so that they stay quick beside rows that lack them."""
    east, north, ends = item["185/VX"], item["185/VY"], item["080/TSE"] == 1
    faults = {reason: item[f"080/{flag}"] == 1 for flag, reason in _LEFT_OUT.items()}
    faults[omissions.CARTESIAN] = item["105/LAT"].isna() & item["100/X"].notna() & ~ends
    first, second, third = (
        item[name].astype("str").str.strip(" \0").replace("", None) for name in _CALLSIGNS
    )
    # The level that is selected on board, which the flight will keep, else the cleared one.
    selected_ft = item["380/SAL/ALT"].where(item["380/SAL/SRC"] != _PRESENT_ALTITUDE)
    selected_ft = item["380/FSS/ALT"].where(item["380/FSS/ALT"] > 0, selected_ft)
    on_ground = item["380/COM/STAT"].isin(_ON_GROUND) | (item["080/SFC"] == 1)
    return pd.DataFrame(
        {
            "block": item["block"],
            "clock_ms": item["070"] * 1000,
            "number": item["010"].fillna(0) * 2**16 + item["040"],  # after its source
            "address": item["380/ADR"].where(item["380/ADR"] > 0),
            "callsign": first.fillna(second).fillna(third),
            "latitude": item["105/LAT"],
            "longitude": item["105/LON"],
            "altitude": 100 * item["136"].fillna(item["135/CTB"]),
            "geometric_altitude": item["130"].mask(item["080/SRC"].isin(_GUESSED_HEIGHT)),
            "groundspeed": np.hypot(east, north) * KNOTS_PER["m/s"],
            "track": np.degrees(np.arctan2(east, north)),
            "vertical_rate": item["220"],
            "selected_altitude": selected_ft.where(selected_ft > 0, 100 * item["390/CFL"]),
            "qnh_hpa": (800 + item["380/BPS/BPS"]).where(selected_ft > 0),
            "on_ground": on_ground * 1.0,
            "vehicle": (item["380/EMC"].isin(_VEHICLES) | (item["300"] > 0)) * 1.0,
            "ends": ends * 1.0,
            "omitted": omissions.first_of(faults, len(item)),
        }
    )


def _rows(format: str, table: pd.DataFrame, time_ms: pd.Series, skipped: Counter[str]) -> Rows:
    beats = table["heartbeat"]
    rows = table.assign(time_ms=time_ms)[~beats].drop(columns=["block", "clock_ms", "heartbeat"])
    return Rows(format, rows, [], time_ms[beats].dropna(), skipped, _identified, looks_far=True)


def _identified(rows: pd.DataFrame) -> pd.DataFrame:
    """Address, callsign and category come only now and then, so each holds for its track."""
    rows = rows.sort_values(["number", "time_ms"], ignore_index=True)
    another = (rows["number"].diff() != 0) | (rows["time_ms"].diff() > _TRACK_ENDS_MS)
    track = (another | rows["ends"].shift(fill_value=False)).cumsum()
    known = rows[["address", "callsign"]].groupby(track).ffill().groupby(track).bfill()
    codes, distinct = pd.factorize(known["address"].fillna(-1 - rows["number"]))
    names = pd.array([_name(int(each)) for each in distinct], dtype="str")
    rows = rows.assign(
        icao24=names.take(codes, allow_fill=True),
        callsign=known["callsign"],
        on_ground=rows["on_ground"] | rows["vehicle"].groupby(track).transform("any"),
    )
    return _with_ends(rows)


def _name(identity: int) -> str:
    """Of an address or, below zero, of a track's number."""
    if identity > 0:
        return f"{identity:06x}"
    source, number = divmod(-1 - identity, 2**16)
    return f"track {number} of {source // 256}/{source % 256}"


def _with_ends(rows: pd.DataFrame) -> pd.DataFrame:
    """A track's last message holds no new position. It takes the aircraft out, as a landing does,
    unless another track goes on with that aircraft."""
    rows = rows.sort_values(["time_ms", "ends"], ascending=[True, False])
    next_ms = rows["time_ms"].mask(rows["ends"]).groupby(rows["icao24"]).bfill()
    goes_on = rows["ends"] & (next_ms - rows["time_ms"] <= _TRACK_ENDS_MS / 4)
    rows.loc[goes_on, "omitted"] = omissions.HANDED_OVER
    rows.loc[rows["ends"], ["latitude", "longitude", "groundspeed"]] = np.nan, np.nan, 0.0
    return rows.assign(on_ground=rows["on_ground"] | rows["ends"])
