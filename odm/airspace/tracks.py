"""The table of position reports that every reader yields."""

# The names are those of the `traffic` library. Only time is an integer count instead of a date.
REPORT_COLUMNS = {
    "time_ms": "int64",  # since 1970, UTC
    "icao24": "str",  # any stable identity: an address, a track number, else the callsign
    "callsign": "str",  # empty where unknown
    "latitude": "float64",
    "longitude": "float64",
    "altitude": "float64",  # feet of pressure altitude
    "groundspeed": "float64",  # knots
    "track": "float64",  # degrees from true north
    "vertical_rate": "float64",  # feet per minute
}
