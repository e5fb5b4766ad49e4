"""Which plans are in force, which minutes they speak for, and the traffic that they give.

Plans are the points of `trajectories.numbered_flights`. A table of flights has a row for each.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import EARTH_RADIUS_NM
from odm.airspace.sectors import Sector
from odm.airspace.states import Integers
from odm.airspace.trajectories import joined

REFILED_S = 12 * 3600  # under one id, departures that are further apart are those of two flights
_LULL_S = 3 * 3600  # so long without any departure, the plans have ended
_MOST_NAMESAKES = 24  # a callsign that more flights share is a placeholder
AROUND_NM = 80.0  # beyond what a scene, or the judging of coverage, looks at


def flights_of(points: pd.DataFrame) -> pd.DataFrame:
    """By `flight`: its `icao24`, `callsign`, `first_s` and `last_s`."""
    flights = points.groupby("flight")
    times = flights["time_ms"].agg(first_s="min", last_s="max") // 1000
    return flights[["icao24", "callsign"]].first().join(times)


def replaced(old: pd.DataFrame, new: pd.DataFrame) -> NDArray[np.bool_]:
    """Which of the `old` flights have another plan among the `new`.

    That has the flight's id and no other callsign, or else its callsign at the same time.
    """
    old = old.assign(row=np.arange(len(old)))
    by_id = old.merge(new, on="icao24", suffixes=("", "_new"))
    names = by_id[["callsign", "callsign_new"]]
    refiled = (names["callsign"] == names["callsign_new"]) | (names == "").any(axis=1)
    refiled &= (by_id["first_s"] - by_id["first_s_new"]).abs() < REFILED_S

    namesakes = new.groupby("callsign")["callsign"].transform("size")
    named = new[(new["callsign"] != "") & (namesakes <= _MOST_NAMESAKES)]
    by_name = old.merge(named, on="callsign", suffixes=("", "_new"))
    at_once = (by_name["first_s"] < by_name["last_s_new"]) & (
        by_name["first_s_new"] < by_name["last_s"]
    )
    return np.isin(old["row"], np.r_[by_id["row"][refiled], by_name["row"][at_once]])


def planned_minutes(flights: pd.DataFrame, minutes: Integers) -> tuple[Integers, Integers]:
    """Those that the plans speak for, and those of them after the last departure.

    A day's plans run on into the next day, whose own flights they lack. That is no calm sky.
    """
    flights = flights.sort_values("first_s")
    first_s, until_s = flights["first_s"].to_numpy(), flights["last_s"].cummax().to_numpy()
    latest = np.searchsorted(first_s, minutes, "right") - 1
    minutes, latest = minutes[latest >= 0], latest[latest >= 0]
    more = np.diff(first_s, append=2**62)[latest] <= _LULL_S
    tail = ~more & (minutes <= np.minimum(until_s, first_s + _LULL_S)[latest])
    return minutes[more | tail], minutes[tail]


def reports_near(points: pd.DataFrame, sectors: Sequence[Sector], around_nm: float) -> pd.DataFrame:
    """The tracks of the plans in and around these sectors, as `states_at` takes them.

    Each flight must have an `icao24` of its own.
    """
    place = unit_vectors(points["latitude"].to_numpy(), points["longitude"].to_numpy())
    flight = points["flight"].to_numpy()
    is_leg = flight[1:] == flight[:-1]
    length = 2 * np.arcsin((np.linalg.norm(np.diff(place, axis=0), axis=1) / 2).clip(max=1))
    close = np.zeros(len(is_leg), bool)
    for frame in (sector.frame for sector in sectors):
        radius_nm = np.hypot(*np.abs(frame.outline.bounds).reshape(2, 2).max(axis=0)) + around_nm
        away = np.arccos((place @ unit_vectors(frame.latitude, frame.longitude)).clip(-1, 1))
        # No place on a leg is nearer than this, by the triangle inequality.
        close |= is_leg & ((away[1:] + away[:-1] - length) / 2 < radius_nm / EARTH_RADIUS_NM)
    legs = np.flatnonzero(close)
    ends = pd.Series(np.isin(np.arange(len(points)), [legs, legs + 1]), points.index)
    # What lies between two close legs stays, or a straight line would take its place.
    wanted = ends.groupby(flight).cummax() & ends[::-1].groupby(flight[::-1]).cummax()[::-1]
    reports = joined(points[wanted])
    return reports.assign(landed_ms=reports.groupby("icao24")["time_ms"].transform("max") + 1)


def unit_vectors(latitude: np.ndarray | float, longitude: np.ndarray | float) -> np.ndarray:
    north, east = np.radians(latitude), np.radians(longitude)
    flat = np.cos(north)
    return np.stack([flat * np.cos(east), flat * np.sin(east), np.sin(north)], axis=-1)
