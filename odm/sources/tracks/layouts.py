"""Sources that are known by their headers, and the units that they are known to use."""

from dataclasses import dataclass

from odm.sources.tables.values import header_key


@dataclass(frozen=True)
class Layout:
    name: str
    headers: str  # the first is the altitude's
    altitude: str = "ft"
    groundspeed: str = "kt"
    vertical_rate: str = "ft/min"


FLIGHTRADAR = Layout("Flightradar24", "altitude callsign position speed direction")
_LAYOUTS = (
    Layout("OpenSky", "baroaltitude icao24 velocity", "m", "m/s", "m/s"),
    Layout("OpenSky", "baroaltitude icao24 lat lon", "m", "m/s", "m/s"),
    Layout("OpenSky", "geoaltitude icao24 velocity", "m", "m/s", "m/s"),
    Layout("traffic", "altitude timestamp icao24 latitude longitude"),
    Layout("readsb", "altbaro hex"),
    FLIGHTRADAR,
)


def find_layout(headers: list[str], altitude_header: str) -> Layout | None:
    keys = set(map(header_key, headers))
    for layout in _LAYOUTS:
        altitude, *others = layout.headers.split()
        if header_key(altitude_header) == altitude and keys >= set(others):
            return layout
    return None
