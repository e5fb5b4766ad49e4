"""The table of position reports that every reader yields."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import EARTH_RADIUS_NM

# The names are those of the `traffic` library. Only time is an integer count instead of a date.
REPORT_COLUMNS = {
    "time_ms": "int64",  # since 1970, UTC
    "icao24": "str",  # any stable identity: an address, a track number, else the callsign
    "callsign": "str",  # empty where unknown
    "latitude": "float64",
    "longitude": "float64",
    "altitude": "float64",  # feet of pressure altitude, or ON_GROUND
    "groundspeed": "float64",  # knots
    "track": "float64",  # degrees from true north
    "vertical_rate": "float64",  # feet per minute
}
# A table has these only where its source gives them. They are in feet, like `altitude`.
SELECTED = "selected_altitude"  # the level that is selected on board, else the cleared one
FLAGGED = "flagged_altitude"  # what a report gave beside a ground flag that may be false
OPTIONAL_COLUMNS = (SELECTED, FLAGGED)
MOTION = ["groundspeed", "track", "vertical_rate"]

# Until they are cleaned, reports include aircraft on the ground, and NaN for any unknown value.
ON_GROUND = -np.inf

ADDRESS = "[0-9a-f]{6}"  # an ICAO 24-bit address, as `icao24` holds it
FLIGHT = "flight "  # begins the identity where a source gives whole flights, each of them once

FEET_PER = {"ft": 1.0, "m": 1 / 0.3048, "fl": 100.0}
KNOTS_PER = {"kt": 1.0, "m/s": 3600 / 1852, "km/h": 1000 / 1852, "mph": 1609.344 / 1852}
FT_MIN_PER = {"ft/min": 1.0, "m/s": 60 / 0.3048}
HIGHEST_IN_METRES = 20_000  # no traffic flies higher, so larger altitudes are feet


def airborne(reports: pd.DataFrame) -> NDArray[np.bool_]:
    """Which reports place an aircraft in the air."""
    return np.isfinite(reports["latitude"].to_numpy() + reports["altitude"].to_numpy())


def optional(table: pd.DataFrame, column: str) -> NDArray[np.float64]:
    """A column of numbers, all NaN where the table lacks it."""
    return table[column].to_numpy(float) if column in table else np.full(len(table), np.nan)


def displacement(
    reports: pd.DataFrame, start: NDArray[np.intp], end: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The great circle between pairs of rows: its length in NM, and its track on arrival."""
    latitude, longitude = reports["latitude"].to_numpy(), reports["longitude"].to_numpy()
    before, after = np.radians(latitude[start]), np.radians(latitude[end])
    turn = np.radians(longitude[end] - longitude[start])
    east = np.cos(before) * np.sin(turn)
    north = np.sin(after) * np.cos(before) * np.cos(turn) - np.cos(after) * np.sin(before)
    up = np.sin(after) * np.sin(before) + np.cos(after) * np.cos(before) * np.cos(turn)
    distance_nm = EARTH_RADIUS_NM * np.arctan2(np.hypot(east, north), up)
    return distance_nm, np.degrees(np.arctan2(east, north)) % 360
