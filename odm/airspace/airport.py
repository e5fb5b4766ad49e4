"""Simulated arrivals and departures at an airport with two parallel runways."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from odm.airspace.flights import reported
from odm.airspace.frame import Floats, Frame
from odm.airspace.tracks import SELECTED

_POINTS = 400  # along each flight's path, closest together on the runway
_GLIDE_FT_NM = 318
_RUNWAY_NM = 1.0
_SLOT_S = 60  # at least, between any two movements on one runway
_TAXI_KT = 15
# By the distance from the end of the runway at which the flight is at rest.
_ARRIVAL_KT = ([1, 5, 9, 15, 26, 41, 70], [135, 145, 170, 190, 220, 260, 300])
_DEPARTURE_KT = ([1, 5, 12, 25, 50], [155, 175, 230, 270, 330])


@dataclass(frozen=True)
class Airport:
    """Its runways lie either side of the frame's centre, and are used in one direction."""

    heading: float
    spacing_nm: float
    elevation_ft: float
    range_nm: float  # at which flights appear and leave


def fly_airport(
    rng: np.random.Generator, frame: Frame, airport: Airport, wanted_s: Floats, interval_s: int
) -> pd.DataFrame:
    """The reports of a landing or take-off at or after each time, with their rolls unflagged."""
    axis, free_s = 1j * np.exp(-1j * np.radians(airport.heading)), {-1: 0.0, 1: 0.0}
    flights = []
    for number, time_s in enumerate(wanted_s):
        side = min(free_s, key=free_s.__getitem__)
        landing = rng.random() < 0.55
        at_rest_s = max(time_s, free_s[side] + 40 * landing)
        free_s[side] = at_rest_s + _SLOT_S + 40 * (not landing)
        corners = _arrival_route(rng, airport) if landing else _departure_route(rng, airport)
        corners = corners.real + 1j * side * (corners.imag + airport.spacing_nm / 2)
        away_nm, path = _rounded(axis * corners)
        height, selected = _descent(rng, away_nm, side) if landing else _climb(rng, away_nm)
        speed = _speed(rng, away_nm, _ARRIVAL_KT if landing else _DEPARTURE_KT)

        # Both are laid out from the runway outwards, so an arrival flies its path backwards.
        sign = -1 if landing else 1
        away_s = np.cumsum(3600 * np.abs(np.diff(path, prepend=path[0])) / speed)
        first_s, last_s = np.sort([at_rest_s, at_rest_s + sign * away_s[-1]])
        times_s = interval_s * np.arange(first_s // interval_s + 1, last_s // interval_s)
        truth = {
            "position": path,
            "altitude": airport.elevation_ft + height,
            "groundspeed": speed,
            "heading": 90 - np.degrees(np.unwrap(np.angle(sign * np.gradient(path)))),
            "vertical_rate": sign * 60 * np.gradient(height, away_s),
            SELECTED: airport.elevation_ft + selected,
        }
        since_s = sign * (times_s - at_rest_s)
        flights.append(
            {name: np.interp(since_s, away_s, values) for name, values in truth.items()}
            | {"time_ms": 1000 * times_s.astype(np.int64), "flight": np.full(len(times_s), number)}
        )
    columns = {name: np.concatenate([flight[name] for flight in flights]) for name in flights[0]}
    reports = reported(rng, frame, columns, len(flights))
    return reports.assign(**{SELECTED: columns[SELECTED].round(-2)})


def _arrival_route(rng: np.random.Generator, airport: Airport) -> np.ndarray:
    """Corners as x + iy, with x along the runway and y away from the other one."""
    final_nm, bearing = rng.uniform(13, 19), rng.uniform(0.15, np.pi - 0.15)
    corners = [_RUNWAY_NM, -final_nm, -final_nm - 2.6 + 1.5j]
    if bearing < 1.9:  # from ahead or abeam: base and downwind
        corners += [-final_nm - 2.6 + 6j, rng.uniform(-8, 4) + 6j]
    return np.array([*corners, airport.range_nm * np.exp(1j * bearing)])


def _departure_route(rng: np.random.Generator, airport: Airport) -> np.ndarray:
    straight_nm, bearing = rng.uniform(4, 9), rng.uniform(0.15, 2.6)
    turned = straight_nm + 7 * np.exp(1j * min(bearing, 1.2))
    return np.array([0, straight_nm, turned, airport.range_nm * np.exp(1j * bearing)])


def _rounded(corners: np.ndarray) -> tuple[Floats, np.ndarray]:
    """Distances along a route, and the positions there, with the corners rounded into turns."""
    corner_nm = np.abs(np.diff(corners, prepend=corners[0])).cumsum()
    away_nm = corner_nm[-1] * np.linspace(0, 1, _POINTS) ** 2
    reach_nm = np.minimum(away_nm, corner_nm[-1] - away_nm).clip(max=1.2)
    around_nm = away_nm + np.linspace(-1, 1, 9)[:, None] * reach_nm
    return away_nm, np.interp(around_nm, corner_nm, corners).mean(axis=0)


def _descent(rng: np.random.Generator, away_nm: Floats, side: int) -> tuple[Floats, Floats]:
    """Heights and selected heights. The two finals are joined 1,000 ft apart."""
    platform_ft, step_ft = 3500 + 500 * side, 1000.0 * rng.integers(6, 10)
    heights_ft = np.array([0, 0, platform_ft, platform_ft, step_ft, step_ft, 22_000])
    legs_nm = np.diff(heights_ft, prepend=0) / _GLIDE_FT_NM
    legs_nm[[1, 3, 5]] = _RUNWAY_NM, rng.uniform(4, 9), rng.uniform(0.1, 8)
    knots_nm = legs_nm.cumsum()
    selected_ft = np.where(away_nm > knots_nm[4], step_ft, platform_ft)
    return np.interp(away_nm, knots_nm, heights_ft), selected_ft


def _climb(rng: np.random.Generator, away_nm: Floats) -> tuple[Floats, Floats]:
    step_ft, top_ft = 1000.0 * rng.integers(5, 11), 24_000
    heights_ft = np.array([0, 0, step_ft, step_ft, top_ft])
    legs_nm = np.diff(heights_ft, prepend=0) / rng.uniform(380, 700)
    legs_nm[[1, 3]] = _RUNWAY_NM, rng.uniform(0.1, 8)
    knots_nm = legs_nm.cumsum()
    selected_ft = np.where(away_nm < knots_nm[3], step_ft, top_ft)
    return np.interp(away_nm, knots_nm, heights_ft), selected_ft


def _speed(
    rng: np.random.Generator, away_nm: Floats, schedule: tuple[list[int], list[int]]
) -> Floats:
    flying_kt = np.interp(away_nm, *schedule) * rng.normal(1, 0.04)
    rolled = np.minimum(away_nm / _RUNWAY_NM, 1)  # at a steady acceleration
    return np.maximum(flying_kt * np.sqrt(rolled), _TAXI_KT)
