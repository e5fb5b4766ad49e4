"""Traffic laid out by hand, in nautical miles around the middle of a square sector."""

import numpy as np
import pandas as pd
import shapely

from odm.airspace.scenes import build_scenes
from odm.airspace.sectors import Sector, Volume
from odm.airspace.states import states_at
from odm.airspace.tracks import REPORT_COLUMNS

NOON_S = 1_780_315_200


def square(latitude=0.0, longitude=0.0, floor_ft=25_000, ceiling_ft=45_000):
    """About 120 NM a side, wherever it lies."""
    half = 1 / np.cos(np.radians(latitude))
    outline = shapely.box(longitude - half, latitude - 1, longitude + half, latitude + 1)
    return Sector("SQUARE", (Volume(outline, floor_ft, ceiling_ft),))


SQUARE = square()


def flight(
    x=0.0,
    y=0.0,
    *,
    heading=90.0,
    altitude=35_000.0,
    speed=480.0,
    rate=0.0,
    seconds=range(-120, 1, 10),
    name="a",
    sector=SQUARE,
):
    """Reports of a straight flight that is at `x`, `y` at noon. 480 kt is 8 NM a minute."""
    frame, seconds = sector.frame, np.array(seconds, dtype=float)
    flown, course = speed * seconds / 3600, np.radians(heading)
    latitude, longitude = frame.to_degrees(x + flown * np.sin(course), y + flown * np.cos(course))
    reports = {
        "time_ms": np.round(1000 * (NOON_S + seconds)),
        "icao24": name,
        "callsign": name.upper(),
        "latitude": latitude,
        "longitude": longitude,
        "altitude": altitude + rate * seconds / 60,
        "groundspeed": speed,
        "track": (heading - frame.heading(latitude, longitude, 0)) % 360,
        "vertical_rate": rate,
    }
    return pd.DataFrame(reports).astype(REPORT_COLUMNS)


def sky(*flights):
    """One table of reports, in which the flights are named a, b, c and so on."""
    named = [f.assign(icao24=chr(ord("a") + i)) for i, f in enumerate(flights)]
    return pd.concat(named, ignore_index=True)


def scene_at_noon(*flights, sector=SQUARE):
    return build_scenes(states_at(sky(*flights), [NOON_S]), sector, [NOON_S])
