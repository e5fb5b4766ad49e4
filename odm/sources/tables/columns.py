"""Which column holds which field, and what its header says about the unit."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.survey import Evidence
from odm.sources.tables.values import as_text, header_key, is_blank

# Lower case without punctuation or unit. Where a table has several, the earlier name wins.
ADDRESS_NAMES = (
    "icao24 icao24address icaoaddress icao icaohex hex hexident hexid hexcode modes modesaddress "
    "modescode aircraftaddress targetaddress address addr adshex"
)
TRACK_NAMES = {
    "time": "timestamp time datetime utc unixtime unixtimestamp epoch epochtime timeover "
    "rectime recordtime eventtime postime timeofday tod ts t zeit uhrzeit heure hora",
    "date": "date day datum fecha",
    "icao24": f"{ADDRESS_NAMES} flightid fltid trackid tracknumber trackno tracknum aircraftid "
    "ectrlid faflightid targetid registration reg tailnumber tail",
    "callsign": "callsign acid arcid flight flightnumber flightno ident cs rufzeichen indicatif",
    "latitude": "latitude lat breite latitud",
    "longitude": "longitude lon long lng länge longitud",
    "position": "position latlon latlong latlng",
    "altitude": "altitude baroaltitude altbaro altitudebaro baroalt barometricaltitude "
    "pressurealtitude alt flightlevel fl modec höhe altitud level height",
    "geometric_altitude": "geometricaltitude geoaltitude altgeom geoalt altgeo altitudegeo "
    "geomaltitude geometricheight gnssaltitude gnssalt gpsaltitude gpsalt altgps altitudegps",
    "selected_altitude": "selectedaltitude selectedalt selalt selectedlevel selectedflightlevel "
    "selectedfl selected navaltitudemcp mcpaltitude mcpalt selectedmcp navaltitudefms selectedfms "
    "clearedflightlevel clearedlevel clearedaltitude clearedfl cleared cfl",
    "groundspeed": "groundspeed gs gspeed velocity speed spd sog vitesse geschwindigkeit",
    "track": "track truetrack trackangle trk course cog direction heading trueheading hdg",
    "vertical_rate": "verticalrate vertrate barorate verticalspeed vspeed vrate vs rocd roc "
    "rateofclimb climbrate",
    "on_ground": "onground isonground ground gnd",
    "position_time": "lastposupdate timeposition lastposition",
}
FIELDS = tuple(TRACK_NAMES)

_UNIT_WORDS = {
    "ft/min": r"ft\W?min|ft\W?per\W?min(ute)?|feet\W?(per)?\W?min(ute)?|fpm",
    "km/h": r"km\W?h|kph",
    "m/s": r"m\W?s|mps|met(re|er)s\W?per\W?second",
    "mph": "mph",
    "kt": "kts?|kn|knots?",
    "fl": r"fl|flight\W?level|hft|100\W?ft",
    "ft": "ft|feet",
    "m": "m|met(re|er)s?",
}
_REMARKS = "utc|gmt|z|zulu|local|s|sec|seconds|us|ns|iso|deg|degrees|dd|wgs84|msl|amsl"
_SUFFIX = re.compile(rf"(\W+(in\W)?({'|'.join(_UNIT_WORDS.values())}|{_REMARKS}))+\W*$")


def unit_in(text: str) -> str | None:
    """The unit in `Altitude (ft)`, `speed_kmh`, `altM` or `FL`."""
    words = _words(text)
    found = (u for u, spelled in _UNIT_WORDS.items() if re.search(rf"\b({spelled})\b", words))
    return next(found, None)


def field_of(header: str, names: Mapping[str, str]) -> tuple[str, int] | None:
    """The field that a header stands for, and how far down that field's names it comes."""
    bare = _SUFFIX.sub("", _words(header))
    keys = [header, bare, bare.rpartition(".")[2], re.sub(r"^(utc|local)\W", "", bare)]
    for key in map(header_key, keys):
        for field, spellings in names.items():
            if key in spellings.split():
                return field, spellings.split().index(key)
    return None


def find_columns(
    cells: pd.DataFrame, names: Mapping[str, str], chosen: Mapping[str, str]
) -> dict[str, str]:
    return choose_columns(column_evidence(cells, names), names, chosen)


def column_evidence(cells: pd.DataFrame, *names: Mapping[str, str]) -> Evidence:
    """The headers and, of the columns known by these names, which have any value."""
    counts: dict[tuple[str, ...], int] = {("header", header): 1 for header in cells.columns}
    for header, column in cells.items():
        if any(field_of(str(header), known) for known in names):
            blank = is_blank(column.iloc[:100]).all() and is_blank(column).all()
            counts["filled", str(header)] = not blank
            # Tables number a column that has the header of another.
            if (first := re.sub(r" \(\d+\)$", "", str(header))) != header and first in cells:
                differs = not as_text(column).equals(as_text(cells[first]))
                counts["namesakes", first, str(header)] = differs
    return Evidence({**counts, ("rows",): len(cells)})


def headers_in(seen: Evidence) -> list[str]:
    return [key[1] for key in seen.counts if key[0] == "header"]


def choose_columns(
    seen: Evidence, names: Mapping[str, str], chosen: Mapping[str, str]
) -> dict[str, str]:
    """Each field's header: the user's choice, else the best known name with any value under it."""
    headers = headers_in(seen)
    found = {}
    for field, wanted in chosen.items():
        if field not in names:
            raise Refusal(f"{quoted(field)} is not a field. The fields are {', '.join(names)}.")
        alike = [header for header in headers if header.casefold() == wanted.strip().casefold()]
        if wanted not in headers and not alike:
            raise Refusal(f"There is no column {quoted(wanted)}. {listed(headers)}")
        found[field] = wanted if wanted in headers else alike[0]

    known = {h: match for h in headers if h not in found.values() and (match := field_of(h, names))}
    # Of two times, one in UTC needs no question about its zone.
    for header in sorted(known, key=lambda h: (known[h][1], "utc" not in h.casefold())):
        field = known[header][0]
        if field in chosen:
            continue
        if field not in found or not seen.counts["filled", found[field]]:
            found[field] = header
        elif seen.counts["namesakes", found[field], header]:
            raise Refusal(f"Two columns are called {quoted(found[field])}. Rename or map one.")
    return found


def listed(headers: Sequence[str]) -> str:
    more = ", ..." if len(headers) > 20 else ""
    return f"The columns are {', '.join(map(quoted, headers[:20]))}{more}."


def _words(header: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", header[:200]).casefold()
