"""The JSON of dump1090 and readsb: `aircraft.json` snapshots and per-aircraft traces."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain, compress, repeat
from operator import attrgetter, methodcaller
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from odm.errors import Refusal
from odm.sources.recording import Recording, Rows
from odm.sources.tables.json_shapes import is_list_of
from odm.sources.tables.times import from_epoch
from odm.sources.tables.values import GROUND_WORDS, as_numbers, as_text
from odm.sources.tracks import omissions

_STALE_S = 60
_GEOMETRIC_FLAG = 8
_VEHICLES = ["C1", "C2", "C3", "C4", "C5"]  # emitter categories of ground vehicles and obstacles
_TRACE_COLUMNS = ["offset_s", "latitude", "longitude", "altitude", "groundspeed", "track"]
_TRACE_COLUMNS += ["flags", "vertical_rate", "details", "source", "geometric_altitude"]
_INTENT = ["selected_altitude", "qnh_hpa"]

# dump1090 renamed its keys over the years. The first that an aircraft has is taken.
_KEYS = {
    "icao24": ["hex"],
    "callsign": ["flight"],
    "latitude": ["lat"],
    "longitude": ["lon"],
    "altitude": ["alt_baro", "altitude"],
    "geometric_altitude": ["alt_geom"],
    "groundspeed": ["gs", "speed"],
    "track": ["track"],
    "vertical_rate": ["baro_rate", "vert_rate", "geom_rate"],
    "selected_altitude": ["nav_altitude_mcp", "nav_altitude_fms", "nav_altitude"],
    "qnh_hpa": ["nav_qnh"],
    "age_s": ["seen_pos"],
    "silent_s": ["seen"],
    "category": ["category"],
}
_WORDS = ("icao24", "callsign", "category", "altitude")  # the last may be "ground"
_BY_KEY = partial(methodcaller, "get")
_READ_KEYS = [*chain.from_iterable(_KEYS.values()), "lastPosition"]
# Most of what a receiver says about an aircraft is of no use here, and is never decoded.
_Aircraft: Any = msgspec.defstruct("_Aircraft", [(key, Any, None) for key in _READ_KEYS], gc=False)


class _Snapshot(msgspec.Struct):
    now: Any
    aircraft: list[_Aircraft] | msgspec.UnsetType | None = msgspec.UNSET
    ac: list[_Aircraft] | msgspec.UnsetType | None = msgspec.UNSET

    def __post_init__(self) -> None:
        self.aircraft = self.ac if self.aircraft is msgspec.UNSET else self.aircraft
        if self.aircraft is msgspec.UNSET:
            raise ValueError("no aircraft")


def decoded_snapshots(text: str) -> list[Any] | None:
    """The quick way to `snapshot_rows`. None if the text is anything but sound snapshots."""
    try:
        documents = msgspec.json.Decoder(_Snapshot | list[_Snapshot]).decode_lines(text)
    except (msgspec.DecodeError, RecursionError):
        return None
    return [s for d in documents for s in (d if isinstance(d, list) else [d])] or None


def is_snapshot(document: Any) -> bool:
    keys = document if isinstance(document, dict) else ()
    return "now" in keys and ("aircraft" in keys or "ac" in keys)


def is_trace(document: Any) -> bool:
    return isinstance(document, dict) and {"icao", "timestamp", "trace"} <= set(document)


def parse_snapshots(snapshots: list[Any]) -> Recording:
    return snapshot_rows(snapshots).recording()


def snapshot_rows(documents: list[Any], first: int = 1) -> Rows:
    """A snapshot of an empty sky still shows that the receiver worked."""
    snapshots = []
    for number, document in enumerate(documents, start=first):
        try:
            snapshots.append(msgspec.convert(document, _Snapshot))
        except msgspec.ValidationError:
            raise Refusal(
                f"Snapshot {number} is not an aircraft.json: it lacks `now` or `aircraft`."
            ) from None
    now_ms = _times_ms([snapshot.now for snapshot in snapshots], "Snapshot", first)
    lists = [snapshot.aircraft or [] for snapshot in snapshots]
    listed = list(chain.from_iterable(lists))
    for aircraft in filter(attrgetter("lastPosition"), listed):
        _take_last_position(aircraft)
    fields = {field: _listed_values(field, listed) for field in _KEYS}
    rows = _typed(pd.DataFrame(fields, copy=False))
    age_s = as_numbers(fields["age_s"]).fillna(0).clip(lower=0)
    rows["listed_ms"] = now_ms.to_numpy().repeat(list(map(len, lists)))
    rows["time_ms"] = rows["listed_ms"] - age_s.clip(upper=_STALE_S) * 1000
    rows["omitted"] = omissions.of_listing(rows, age_s, as_numbers(fields["silent_s"]), _STALE_S)
    return Rows("dump1090/readsb aircraft.json", rows, heartbeats_ms=now_ms)


def trace_rows(traces: list[Any], first: int = 1) -> Rows:
    for number, trace in enumerate(traces, start=first):
        if not is_trace(trace) or not is_list_of(list, trace["trace"]):
            raise Refusal(f"Trace {number} is not a readsb trace: it has no list of points.")
    width, parts = len(_TRACE_COLUMNS), []
    for trace, start_ms in zip(
        traces, _times_ms([t["timestamp"] for t in traces], "Trace", first), strict=True
    ):
        points = [(point + [None] * width)[:width] for point in trace["trace"]]
        rows = pd.DataFrame(points, columns=_TRACE_COLUMNS, dtype=object)
        details = [d if isinstance(d, dict) else {} for d in rows["details"]]
        flagged = as_numbers(rows["flags"]) // _GEOMETRIC_FLAG % 2 == 1
        flagged &= ~_says_ground(rows["altitude"])
        geometric = rows["geometric_altitude"].combine_first(_first_of(["alt_geom"], details))
        offset_s = as_numbers(rows["offset_s"])
        parts.append(
            rows.assign(
                time_ms=start_ms + offset_s.where(offset_s.abs() < 1e7) * 1000,
                icao24=str(trace["icao"]),
                # The details come only with every few points.
                callsign=_first_of(["flight"], details).ffill(),
                category=_first_of(["category"], details).ffill().bfill(),
                **{field: _first_of(_KEYS[field], details) for field in _INTENT},
                altitude=rows["altitude"].mask(flagged),
                geometric_altitude=geometric.mask(flagged, rows["altitude"]),
            )
        )
    rows = pd.concat(parts, ignore_index=True)
    return Rows("readsb trace", _typed(rows).assign(time_ms=rows["time_ms"]))


def _take_last_position(aircraft: Any) -> None:
    """readsb moves a position that has grown old into `lastPosition`."""
    if aircraft.lat is None and isinstance(last := aircraft.lastPosition, dict):
        aircraft.lat, aircraft.lon = last.get("lat"), last.get("lon")
        aircraft.seen_pos = last.get("seen_pos", last.get("age", _STALE_S + 1))
        aircraft.seen = aircraft.seen or 0


def _times_ms(times: list[Any], what: str, first: int) -> pd.Series:
    time_ms = from_epoch(as_numbers(pd.Series(times, dtype=object)))
    if time_ms.isna().any():
        number = time_ms.isna().argmax() + first
        raise Refusal(f"{what} {number} has no valid time. Is the receiver's clock set?")
    return time_ms


def _listed_values(field: str, listed: list[Any]) -> pd.Series:
    """As floats at once where they all are numbers, which saves a pass over Python's objects."""
    if field not in _WORDS:
        with suppress(TypeError, ValueError, OverflowError):
            return _first_of(_KEYS[field], listed, attrgetter, float)
    return _first_of(_KEYS[field], listed, attrgetter)


def _first_of(
    keys: list[str],
    listed: list[Any],
    getter: Callable[[str], Any] = _BY_KEY,
    kind: type = object,
) -> pd.Series:
    values: Any = np.fromiter(map(getter(keys[0]), listed), kind, len(listed))
    for key in keys[1:]:
        lacking = pd.isna(values)
        values[lacking] = np.fromiter(map(getter(key), compress(listed, lacking.tolist())), kind)
    return pd.Series(values, dtype=kind, copy=False)


def _says_ground(altitudes: pd.Series) -> pd.Series:
    cells = altitudes.to_numpy()
    said = np.fromiter(map(isinstance, cells, repeat(str)), bool, len(cells))
    said[said] = [word.strip().lower() in GROUND_WORDS for word in cells[said]]
    return pd.Series(said, altitudes.index)


def _typed(cells: pd.DataFrame) -> pd.DataFrame:
    numeric = ["latitude", "longitude", "groundspeed", "track", "vertical_rate"]
    numeric += ["geometric_altitude", *_INTENT]
    grounded = _says_ground(cells["altitude"])
    return pd.DataFrame(
        {
            "on_ground": grounded | as_text(cells["category"]).isin(_VEHICLES),
            "altitude": as_numbers(cells["altitude"].mask(grounded)),
            **{field: as_text(cells[field]) for field in ("icao24", "callsign")},
            **{field: as_numbers(cells[field]) for field in numeric},
        }
    )
