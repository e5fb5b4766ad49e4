"""Simulated flights along routes, and the reports that a receiver would get from them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from odm.airspace.conflicts import SEPARATION_FT
from odm.airspace.frame import Floats, Frame
from odm.airspace.sectors import EN_ROUTE_NM
from odm.airspace.states import Integers, spans

# An airline's designator has three letters, so these cannot be mistaken for one.
_OPERATORS = ["COOT", "DOVE", "GULL", "IBIS", "KITE", "LARK", "ROOK", "SWAN", "TERN", "WREN"]
_TRUE_AIRSPEED = ([0, 10_000, 20_000, 28_000, 35_000, 45_000], [170, 285, 385, 445, 455, 450])
_POINTS = 160  # along each flight's path
_LOWEST_FT, _HIGHEST_FT = 3_000, 45_000


@dataclass(frozen=True, eq=False)
class Route:
    """A one-way route. Flights change level between its second and its last but one waypoint."""

    waypoints_nm: Floats  # [at least 4, 2]; all routes flown together have equally many
    share: float  # of the traffic, relative to the other routes
    lowest_ft: float
    highest_ft: float
    climbing: float  # the chance that a flight climbs to its level
    descending: float  # the chance that it descends from it


@dataclass(frozen=True)
class Conditions:
    """How the traffic is flown, controlled and reported."""

    wind_kt: tuple[float, float]  # towards the east and the north
    scatter_nm: float  # how far a direct routing strays from each waypoint
    separated: float  # the share of losses of separation that never happen
    interval_s: int


def fly(
    rng: np.random.Generator,
    frame: Frame,
    routes: list[Route],
    starts_s: Floats,
    conditions: Conditions,
) -> pd.DataFrame:
    """The reports of one flight for each start time, sorted by `icao24` and `time_ms`."""
    share = np.array([route.share for route in routes])
    flown = [routes[i] for i in rng.choice(len(routes), len(starts_s), p=share / share.sum())]
    waypoints = np.array([route.waypoints_nm for route in flown]) @ np.array([1, 1j])
    direct = rng.random((len(flown), 1)) < 0.5
    stray = rng.normal(size=waypoints.shape) + 1j * rng.normal(size=waypoints.shape)
    waypoints += stray * np.where(direct, conditions.scatter_nm, 0.2)

    waypoint_nm = np.abs(np.diff(waypoints, prepend=waypoints[:, :1])).cumsum(axis=1)
    along_nm = waypoint_nm[:, -1:] * np.linspace(0, 1, _POINTS)
    path = _path(waypoints, waypoint_nm, along_nm)
    altitude = _profile(rng, flown, waypoints, waypoint_nm, along_nm)
    stride = np.gradient(path, axis=1)
    speed = _speed(rng, altitude, stride / np.abs(stride), along_nm, conditions.wind_kt)
    elapsed_s = (3600 * np.abs(np.diff(path, prepend=path[:, :1])) / speed).cumsum(axis=1)

    # Every flight reports on the same grid of instants, as in a radar picture.
    interval = conditions.interval_s
    first = np.ceil(starts_s / interval).astype(np.int64)
    last = np.floor((starts_s + elapsed_s[:, -1]) / interval).astype(np.int64)
    flight, tick = spans(first, last - first + 1)
    since_s = tick * interval - starts_s[flight]
    apart_s = (elapsed_s.max() + 1) * np.arange(len(flown))
    clock_s = (elapsed_s + apart_s[:, None]).ravel()

    def sample(values: np.ndarray, later_s: float = 0) -> np.ndarray:
        at_s = np.minimum(since_s + later_s, elapsed_s[flight, -1])
        return np.interp(at_s + apart_s[flight], clock_s, values.ravel())

    position, height = sample(path), sample(altitude)
    cancelled = _losing_separation(flight, tick, position, height)
    cancelled = cancelled[rng.random(len(cancelled)) < conditions.separated]
    truth = {
        "time_ms": tick * interval * 1000,
        "flight": flight,
        "position": position,
        "altitude": height,
        "groundspeed": sample(speed),
        "heading": 90 - np.angle(sample(stride), deg=True),
        "vertical_rate": (sample(altitude, later_s=6) - height) * 10,
    }
    keep = ~np.isin(flight, cancelled)
    return reported(rng, frame, {name: values[keep] for name, values in truth.items()}, len(flown))


def _path(waypoints: np.ndarray, waypoint_nm: Floats, along_nm: Floats) -> np.ndarray:
    """Positions as x + iy, with the corners rounded into turns."""
    apart_nm = (waypoint_nm.max() + 1) * np.arange(len(waypoints))[:, None]
    path = np.interp(along_nm + apart_nm, (waypoint_nm + apart_nm).ravel(), waypoints.ravel())
    path[:, 1:-1] = (path[:, :-2] + 2 * path[:, 1:-1] + path[:, 2:]) / 4
    return path


def _profile(
    rng: np.random.Generator,
    flown: list[Route],
    waypoints: np.ndarray,
    waypoint_nm: Floats,
    along_nm: Floats,
) -> Floats:
    """Altitudes: a level that suits the direction, perhaps with a change before and one after."""
    count = len(flown)
    lowest, highest, climbing, descending = np.array(
        [(r.lowest_ft, r.highest_ft, r.climbing, r.descending) for r in flown]
    ).T
    wish_ft = lowest + (highest - lowest) * rng.beta(2, 2, count)
    odd_ft = 1000 * (waypoints[:, -1].real > waypoints[:, 0].real)  # eastbound flights
    level_ft = np.round((wish_ft - odd_ft) / 2000) * 2000 + odd_ft
    places_nm = np.sort(rng.uniform(waypoint_nm[:, 1], waypoint_nm[:, -2], (2, count)), axis=0)
    nm_per_minute = np.interp(level_ft, *_TRUE_AIRSPEED) / 60

    altitude = np.repeat(level_ft[:, None], _POINTS, axis=1)
    for chance, beyond_nm in (
        (climbing, places_nm[0][:, None] - along_nm),
        (descending, along_nm - places_nm[1][:, None]),
    ):
        # Mostly from or to a lower level, but some flights pass through from or to above.
        sign = np.where(rng.random(count) < 0.8, -1, 1) * (rng.random(count) < chance)
        other_ft = level_ft + sign * 2000 * rng.geometric(np.where(sign < 0, 0.3, 0.7))
        change_ft = np.clip(other_ft, _LOWEST_FT, _HIGHEST_FT) - level_ft
        rate_fpm = rng.uniform(600, 1400, count) + np.minimum(np.abs(change_ft) / 10, 1000)
        reach_ft = np.maximum(beyond_nm, 0) * (rate_fpm / nm_per_minute)[:, None]
        altitude += np.clip(change_ft[:, None], -reach_ft, reach_ft)
    return altitude


def _speed(
    rng: np.random.Generator,
    altitude: Floats,
    direction: np.ndarray,
    along_nm: Floats,
    wind_kt: tuple[float, float],
) -> Floats:
    shape = (len(altitude), 1)
    kind = rng.normal(1, 0.035, shape) * np.where(rng.random(shape) < 0.04, 0.82, 1)
    ordered_kt = rng.normal(0, 20, shape) * (rng.random(shape) < 0.5)
    obeyed = np.clip((along_nm - rng.random(shape) * along_nm[:, -1:]) / 8, 0, 1)
    tailwind_kt = (direction.conj() * complex(*wind_kt)).real * altitude / 36_000
    return np.interp(altitude, *_TRUE_AIRSPEED) * kind + ordered_kt * obeyed + tailwind_kt


def _losing_separation(
    flight: Integers, tick: Integers, position: np.ndarray, altitude: Floats
) -> Integers:
    """The later flight of each pair that is ever reported too close together."""
    key = (tick - tick.min()) * 10_000.0 + position.real  # by instant, then from west to east
    order = np.argsort(key)
    key, following = key[order], np.arange(1, len(key) + 1)
    one, other = spans(following, np.searchsorted(key, key + EN_ROUTE_NM) - following)
    one, other = order[one], order[other]
    close = np.abs(position[one] - position[other]) < EN_ROUTE_NM
    close &= np.abs(altitude[one] - altitude[other]) < SEPARATION_FT
    return np.unique(np.maximum(flight[one[close]], flight[other[close]]))


def reported(
    rng: np.random.Generator, frame: Frame, truth: dict[str, np.ndarray], flights: int
) -> pd.DataFrame:
    """The truth with the noise and the steps of ADS-B: 25 ft, 1 kt and 64 ft a minute."""

    def measured(name: str, error: float, step: float) -> Floats:
        return np.round(rng.normal(truth[name], error) / step) * step

    position = truth["position"]
    latitude, longitude = frame.to_degrees(*rng.normal([position.real, position.imag], 0.02))
    grid_north = frame.heading(latitude, longitude, 0)
    numbers = 100 + rng.choice(9_900, flights, replace=False)
    callsigns = np.char.add(rng.choice(_OPERATORS, flights), numbers.astype(str))
    addresses = [f"{0xF80000 + number:06x}" for number in range(flights)]  # given to no state
    return pd.DataFrame(
        {
            "time_ms": truth["time_ms"],
            "icao24": pd.array(addresses, dtype="str").take(truth["flight"]),
            "callsign": pd.array(callsigns, dtype="str").take(truth["flight"]),
            "latitude": latitude,
            "longitude": longitude,
            "altitude": measured("altitude", 7, 25),
            "groundspeed": measured("groundspeed", 1, 1),
            "track": (measured("heading", 0.2, 0.01) - grid_north) % 360,
            "vertical_rate": measured("vertical_rate", 45, 64),
        }
    )
