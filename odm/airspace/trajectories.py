"""Flights that are given as points far apart, and the tracks that join those points."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import EARTH_RADIUS_NM, Floats, advance
from odm.airspace.states import Integers, spans
from odm.airspace.tracks import REPORT_COLUMNS, displacement

# As in a table of reports: `icao24` is the flight's id, and `altitude` is in feet.
POINT_COLUMNS = ["time_ms", "icao24", "callsign", "latitude", "longitude", "altitude"]
STEP_S = 30  # divides a minute, so that every scene falls on a report

# An id may come again for a later flight. No flight crawls for so long, or lasts a day.
_PAUSE_MS, _CRAWL_KT = 3_600_000, 60
_LONGEST_LEG_MS = 86_400_000


def joined(points: pd.DataFrame, step_s: int = STEP_S) -> pd.DataFrame:
    """A report of each flight at every multiple of `step_s` from its first point to its last.

    A flight follows the great circle between two points, at one speed and one vertical rate. The
    points may come in any order. The reports are sorted by `icao24` and `time_ms`, and are all in
    the air, so `states_at` takes them as they are.
    """
    points, legs, first, counts = _legs(points, step_s * 1000)
    leg, tick = spans(first, counts)
    start, time_ms = legs[leg], tick * step_s * 1000
    latitude, longitude, altitude, passed_ms = (
        points[name].to_numpy() for name in ("latitude", "longitude", "altitude", "time_ms")
    )
    length_nm, backwards = displacement(points, legs + 1, legs)
    course = (backwards + 180)[leg] % 360
    minutes = (passed_ms[start + 1] - passed_ms[start]) / 60_000
    share = (time_ms - passed_ms[start]) / 60_000 / minutes
    climb_ft = altitude[start + 1] - altitude[start]
    north, east = advance(latitude[start], longitude[start], course, length_nm[leg] * share)
    reports = points[["icao24", "callsign"]].take(start).reset_index(drop=True)
    reports = reports.assign(
        time_ms=time_ms,
        latitude=north,
        longitude=east,
        altitude=altitude[start] + climb_ft * share,
        groundspeed=length_nm[leg] * 60 / minutes,
        track=_track(latitude[start], course, length_nm[leg] * share),
        vertical_rate=climb_ft / minutes,
    )
    reports = reports[list(REPORT_COLUMNS)].astype(REPORT_COLUMNS)
    return reports.sort_values(["icao24", "time_ms"], ignore_index=True)


def joined_size(points: pd.DataFrame, step_s: int = STEP_S) -> int:
    """How many reports `joined` would give."""
    return int(_legs(points, step_s * 1000)[3].sum())


def numbered_flights(points: pd.DataFrame) -> pd.DataFrame:
    """The points that `joined` would use, in order, with the number of each one's `flight`."""
    points, legs, _, _ = _legs(points, STEP_S * 1000)
    rows = np.union1d(legs, legs + 1)
    flight = np.cumsum(~np.isin(rows - 1, legs))
    return points.take(rows).assign(flight=flight).reset_index(drop=True)


def thinned(reports: pd.DataFrame, step_s: int) -> pd.DataFrame:
    """Tracks as points: each flight's first report, the next after every `step_s`, and its last."""
    points = numbered_flights(reports)
    flight, time_ms = points["flight"], points["time_ms"]
    step = (time_ms - time_ms.groupby(flight).transform("min")) // (1000 * step_s)
    kept = (flight.diff() != 0) | (step.diff() != 0) | (flight.diff(-1) != 0)
    return points.loc[kept, POINT_COLUMNS].reset_index(drop=True)


def _legs(
    points: pd.DataFrame, step_ms: int
) -> tuple[pd.DataFrame, NDArray[np.intp], Integers, Integers]:
    """The points in order, the row at which each leg begins, its first tick, and its ticks."""
    flight = ["icao24", "callsign"]
    points = points[POINT_COLUMNS].sort_values([*flight, "time_ms"], kind="stable")
    points = points.drop_duplicates([*flight, "time_ms"], keep="last", ignore_index=True)
    time_ms, altitude = points["time_ms"].to_numpy(np.int64), points["altitude"].to_numpy()
    legs = np.flatnonzero(points.duplicated(flight)) - 1
    lasts_ms = time_ms[legs + 1] - time_ms[legs]
    speed_kt = displacement(points, legs, legs + 1)[0] * 3_600_000 / lasts_ms
    paused = (lasts_ms > _LONGEST_LEG_MS) | ((lasts_ms > _PAUSE_MS) & (speed_kt < _CRAWL_KT))
    taxiing = (altitude[legs] <= 0) & (altitude[legs + 1] <= 0)
    legs = legs[~paused & ~taxiing]
    # The instant at which two legs meet belongs to the second.
    goes_on = np.isin(legs + 1, legs)
    first, last = -(-time_ms[legs] // step_ms), (time_ms[legs + 1] - goes_on) // step_ms
    return points, legs, first, last - first + 1


def _track(start_latitude: Floats, course: Floats, flown_nm: Floats) -> Floats:
    """The direction of a great circle, some way along it."""
    start, heading, arc = np.radians(start_latitude), np.radians(course), flown_nm / EARTH_RADIUS_NM
    north = np.cos(start) * np.cos(arc) * np.cos(heading) - np.sin(start) * np.sin(arc)
    return np.degrees(np.arctan2(np.cos(start) * np.sin(heading), north)) % 360
