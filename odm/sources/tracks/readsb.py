"""The JSON of dump1090 and readsb: `aircraft.json` snapshots and per-aircraft traces."""

from typing import Any

import pandas as pd

from odm.errors import Refusal
from odm.sources.recording import Recording, make_recording
from odm.sources.tables.json_shapes import is_list_of
from odm.sources.tables.times import from_epoch
from odm.sources.tables.values import as_numbers, as_text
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
    listed = [_with_last_position(a) for snapshot in snapshots for a in _aircraft(snapshot)]
    rows = _typed(pd.DataFrame({field: _first_of(keys, listed) for field, keys in _KEYS.items()}))
    age_s = as_numbers(rows["age_s"]).fillna(0).clip(lower=0)
    rows["listed_ms"] = now_ms.to_numpy().repeat([len(_aircraft(s)) for s in snapshots])
    rows["time_ms"] = rows["listed_ms"] - age_s.clip(upper=_STALE_S) * 1000
    rows["omitted"] = omissions.of_listing(rows, age_s, as_numbers(rows["silent_s"]), _STALE_S)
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
        details = [d if isinstance(d, dict) else {} for d in rows["details"]]
        flagged = as_numbers(rows["flags"]) // _GEOMETRIC_FLAG % 2 == 1
        flagged &= rows["altitude"] != "ground"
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
    return make_recording("readsb trace", _typed(pd.concat(parts, ignore_index=True)))


def _aircraft(snapshot: dict[str, Any]) -> Any:
    return snapshot.get("aircraft", snapshot.get("ac")) or []


def _with_last_position(aircraft: dict[str, Any]) -> dict[str, Any]:
    """readsb moves a position that has grown old into `lastPosition`."""
    if "lat" in aircraft or not isinstance(last := aircraft.get("lastPosition"), dict):
        return aircraft
    age_s = last.get("seen_pos", last.get("age", _STALE_S + 1))
    return {
        "seen": 0,
        **aircraft,
        "lat": last.get("lat"),
        "lon": last.get("lon"),
        "seen_pos": age_s,
    }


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
    numeric += ["geometric_altitude", *_INTENT]
    return rows.assign(
        on_ground=(rows["altitude"] == "ground") | as_text(rows["category"]).isin(_VEHICLES),
        **{field: as_text(rows[field]) for field in ("icao24", "callsign")},
        **{field: as_numbers(rows[field]) for field in numeric},
    )
