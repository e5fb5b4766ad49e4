"""The sources that are known by their headers, and what their files do not say for themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from odm.sources.tables.values import header_key

STALE_MS = 15_000  # OpenSky lists an aircraft for five minutes after its last position


@dataclass(frozen=True)
class Layout:
    name: str
    headers: str  # the first is the altitude's. Of a snapshot's aircraft, only these are read
    altitude: str = "ft"
    groundspeed: str = "kt"
    vertical_rate: str = "ft/min"
    columns: Mapping[str, str] = field(default_factory=dict)  # our field -> their unusual header
    aircraft: str = ""  # the key of a snapshot's list. The snapshot's time is the column `time`
    stale_ms: int = STALE_MS
    qnh: str = ""  # the header of the pressure at sea level, where altitudes count from there
    one_flight: bool = False  # a file, unless a column names the aircraft
    zero_is_ground: bool = False


LAYOUTS = (
    Layout("OpenSky", "baroaltitude icao24 velocity", "m", "m/s", "m/s"),
    Layout("OpenSky", "baroaltitude icao24 lat lon", "m", "m/s", "m/s"),
    Layout("OpenSky", "geoaltitude icao24 velocity", "m", "m/s", "m/s"),
    Layout("traffic", "altitude timestamp icao24 latitude longitude"),
    Layout("readsb", "altbaro hex"),
    Layout(
        "Flightradar24",
        "altitude callsign position speed direction",
        one_flight=True,
        zero_is_ground=True,
    ),
    Layout(
        "Flightradar24",
        "altitude snapshot_id radar_id",
        columns={"time": "snapshot_id"},
        one_flight=True,
        zero_is_ground=True,
    ),
    Layout("AeroAPI", "altitude altitude_change update_type", "fl", one_flight=True),
    Layout(
        "Virtual Radar Server",
        "Alt Icao Call Lat Long PosTime Spd Trak Vsi Gnd TAlt",
        columns={
            **{"time": "stm", "position_time": "PosTime", "callsign": "Call"},
            **{"track": "Trak", "vertical_rate": "Vsi", "selected_altitude": "TAlt"},
        },
        aircraft="acList",
        stale_ms=60_000,
    ),
    Layout(
        "VATSIM",  # its heading is not the track in a wind, so the positions give that
        "altitude callsign latitude longitude groundspeed qnh_mb last_updated",
        columns={"time": "general.update_timestamp", "position_time": "last_updated"},
        aircraft="pilots",
        stale_ms=60_000,
        qnh="qnh_mb",
    ),
)


def find_layout(headers: list[str], altitude_header: str) -> Layout | None:
    """With its headers as this table spells them."""
    spelt = {header_key(header): header for header in headers}
    for layout in LAYOUTS:
        altitude, *others = map(header_key, [*layout.headers.split(), *layout.columns.values()])
        if header_key(altitude_header) == altitude and set(spelt) >= set(others):
            columns = {field: spelt[header_key(name)] for field, name in layout.columns.items()}
            return replace(
                layout, columns=columns, qnh=layout.qnh and spelt[header_key(layout.qnh)]
            )
    return None
