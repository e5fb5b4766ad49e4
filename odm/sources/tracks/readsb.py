"""The JSON of dump1090 and readsb: `aircraft.json` snapshots and per-aircraft traces."""

from typing import Any

import pandas as pd

from odm.errors import Refusal
from odm.sources.recording import Recording, make_recording
from odm.sources.tables.json_shapes import is_list_of
from odm.sources.tables.times import from_epoch
from odm.sources.tables.values import as_numbers, as_text

_STALE_S = 60
_TRACE_COLUMNS = ["offset_s", "latitude", "longitude", "altitude", "groundspeed", "track"]
_TRACE_COLUMNS += ["flags", "vertical_rate", "details"]

# dump1090 renamed its keys over the years. The first that an aircraft has is taken.
_KEYS = {
    "icao24": ["hex"],
    "callsign": ["flight"],
    "latitude": ["lat"],
    "longitude": ["lon"],
    "altitude": ["alt_baro", "altitude", "alt_geom"],
    "groundspeed": ["gs", "speed"],
    "track": ["track"],
    "vertical_rate": ["baro_rate", "vert_rate", "geom_rate"],
    "age_s": ["seen_pos"],
}


def is_snapshot(document: Any) -> bool:
    keys = document if isinstance(document, dict) else ()
    return "now" in keys and ("aircraft" in keys or "ac" in keys)


def is_trace(document: Any) -> bool:
    return isinstance(document, dict) and {"icao", "timestamp", "trace"} <= set(document)


def parse_snapshots(snapshots: list[Any]) -> Recording:
    """A snapshot of an empty sky still shows that the receiver worked."""
    for number, snapshot in enumerate(snapshots, start=1):
        if not is_snapshot(snapshot) or not is_list_of(dict, _aircraft(snapshot)):
            raise Refusal(
                f"Snapshot {number} is not an aircraft.json: it lacks `now` or `aircraft`."
            )
    now_ms = _times_ms([snapshot["now"] for snapshot in snapshots], "Snapshot")
    listed = [aircraft for snapshot in snapshots for aircraft in _aircraft(snapshot)]
    rows = pd.DataFrame({field: _first_of(keys, listed) for field, keys in _KEYS.items()})
    age_s = as_numbers(rows["age_s"]).fillna(0).clip(lower=0)
    listed_ms = now_ms.to_numpy().repeat([len(_aircraft(snapshot)) for snapshot in snapshots])
    rows = _typed(rows).assign(time_ms=listed_ms - age_s * 1000, stale=age_s > _STALE_S)
    rows["listed_ms"] = listed_ms
    rows["unplaced"] = rows["latitude"].isna()
    return make_recording("dump1090/readsb aircraft.json", rows, heartbeats_ms=now_ms)


def parse_traces(traces: list[Any]) -> Recording:
    for number, trace in enumerate(traces, start=1):
        if not is_trace(trace) or not is_list_of(list, trace["trace"]):
            raise Refusal(f"Trace {number} is not a readsb trace: it has no list of points.")
    width, parts = len(_TRACE_COLUMNS), []
    for trace, start_ms in zip(
        traces, _times_ms([t["timestamp"] for t in traces], "Trace"), strict=True
    ):
        points = [(point + [None] * width)[:width] for point in trace["trace"]]
        rows = pd.DataFrame(points, columns=_TRACE_COLUMNS, dtype=object)
        # The callsign comes only with every few points.
        flights = [d.get("flight") if isinstance(d, dict) else None for d in rows["details"]]
        offset_s = as_numbers(rows["offset_s"])
        parts.append(
            rows.assign(
                time_ms=start_ms + offset_s.where(offset_s.abs() < 1e7) * 1000,
                icao24=str(trace["icao"]),
                callsign=pd.Series(flights, dtype=object).ffill(),
            )
        )
    return make_recording("readsb trace", _typed(pd.concat(parts, ignore_index=True)))


def _aircraft(snapshot: dict[str, Any]) -> Any:
    return snapshot.get("aircraft", snapshot.get("ac")) or []


def _times_ms(times: list[Any], what: str) -> pd.Series:
    time_ms = from_epoch(as_numbers(pd.Series(times, dtype=object)))
    if time_ms.isna().any():
        raise Refusal(
            f"{what} {time_ms.isna().argmax() + 1} has no valid time. Is the receiver's clock set?"
        )
    return time_ms


def _first_of(keys: list[str], listed: list[dict[str, Any]]) -> pd.Series:
    values: list[Any] = [None] * len(listed)
    for key in keys:
        values = [a.get(key) if v is None else v for v, a in zip(values, listed, strict=True)]
    return pd.Series(values, dtype=object)


def _typed(rows: pd.DataFrame) -> pd.DataFrame:
    numeric = ["latitude", "longitude", "altitude", "groundspeed", "track", "vertical_rate"]
    return rows.assign(
        on_ground=rows["altitude"] == "ground",
        **{field: as_text(rows[field]) for field in ("icao24", "callsign")},
        **{field: as_numbers(rows[field]) for field in numeric},
    )
