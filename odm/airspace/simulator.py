"""Random sectors with random traffic, each made again exactly from its seed."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import shapely

from odm.airspace.airport import Airport, fly_airport
from odm.airspace.cleaning import clean
from odm.airspace.flights import Conditions, Route, fly
from odm.airspace.frame import Floats, Frame
from odm.airspace.scenes import NEAR_NM
from odm.airspace.sectors import SURFACE_FT, Sector, Volume
from odm.airspace.states import HISTORY_S
from odm.airspace.tracks import SELECTED

_START_S = int(datetime(2026, 1, 1, 12, tzinfo=UTC).timestamp())
_RUN_UP_S = 3600  # so that the first scene is as full as any other

SIMULATED_TIMES_S = _START_S + 60 * np.arange(120)  # the minutes that every airspace covers
AIRPORT_SEEDS = range(900_000, 1_000_000)  # these give a terminal area around an airport


def with_airports(seeds: range) -> list[int]:
    """These seeds, and after every eighth one of the `AIRPORT_SEEDS`."""
    return [own for seed in seeds for own in (seed, AIRPORT_SEEDS[seed])[: 1 + (seed % 8 == 0)]]


def random_airspace(seed: int, approach_nm: float = NEAR_NM) -> tuple[Sector, pd.DataFrame]:
    """A sector, and clean reports around it for the minutes `SIMULATED_TIMES_S`."""
    rng = np.random.default_rng(seed)
    frame = Frame(rng.uniform(-60, 68), rng.uniform(-180, 180))
    if int(seed) in AIRPORT_SEEDS:
        volumes, reports = _random_airport(rng, frame, approach_nm)
    else:
        volumes, reports = _random_airways(rng, frame, approach_nm)
    covered = reports["time_ms"].between(
        (_START_S - HISTORY_S) * 1000, SIMULATED_TIMES_S[-1] * 1000
    )
    return Sector(f"SIM-{seed}", volumes), reports[covered].reset_index(drop=True)


def _random_airport(
    rng: np.random.Generator, frame: Frame, approach_nm: float
) -> tuple[tuple[Volume, ...], pd.DataFrame]:
    width_nm, elevation_ft = rng.uniform(25, 65), 1000.0 * rng.choice([0, 0, 0, 1, 2])
    outline_nm = _random_outline(rng, width_nm)
    floor_ft = rng.choice([SURFACE_FT, SURFACE_FT, elevation_ft + 1500])
    ceiling_ft = 100.0 * rng.choice(np.arange(75, 205, 10))
    volumes: tuple[Volume, ...] = (_volume(frame, outline_nm, floor_ft, ceiling_ft),)
    if rng.random() < 0.3:  # the tower's zone
        zone = _volume(frame, shapely.Point(0, 0).buffer(6, 4), SURFACE_FT, elevation_ft + 2500)
        volumes = (replace(volumes[0], excluded=(zone,)),)

    range_nm = np.abs(outline_nm.bounds).max() + approach_nm
    airport = Airport(rng.uniform(0, 360), rng.uniform(0.4, 2.2), elevation_ft, range_nm)
    # Arrivals are in the sector before their time on the runway, so those times run on.
    wanted_s = _random_starts(rng, capacity=11, stay_s=700) + _RUN_UP_S / 2
    reports = fly_airport(rng, frame, airport, wanted_s, interval_s=20)
    return volumes, clean(reports if rng.random() < 0.5 else reports.drop(columns=SELECTED))[0]


def _random_airways(
    rng: np.random.Generator, frame: Frame, approach_nm: float
) -> tuple[tuple[Volume, ...], pd.DataFrame]:
    floor_ft, ceiling_ft, width_nm, evolving = _random_kind(rng)
    outline_nm = _random_outline(rng, width_nm)
    volumes = _random_volumes(rng, frame, outline_nm, floor_ft, ceiling_ft)

    band_ft = max(floor_ft - 1500, 4000), min(ceiling_ft + 1000, max(42_000, floor_ft + 7000))
    routes = _random_routes(rng, outline_nm, band_ft, evolving, approach_nm)
    conditions = Conditions(
        wind_kt=(rng.normal(15, 25), rng.normal(0, 20)),
        scatter_nm=width_nm * rng.uniform(0.01, 0.1),
        # From untouched flight plans to fully separated traffic, to show conflicts often enough.
        separated=min(rng.uniform(0.1, 1.6), 1),
        interval_s=20,
    )
    speed_kt = min(250 + sum(band_ft) / 300, 450)
    levels = (band_ft[1] - band_ft[0]) / 1000
    capacity = min(0.55 * width_nm**0.5 * levels**0.5, 20)  # a small, thin sector holds fewer
    starts_s = _random_starts(rng, capacity, stay_s=0.8 * 3600 * width_nm / speed_kt)
    return volumes, fly(rng, frame, routes, starts_s, conditions)


def _random_kind(rng: np.random.Generator) -> tuple[float, float, float, float]:
    """Floor, ceiling, width, and the chance that a flight changes level."""
    kind = rng.random()
    if kind < 0.45:  # upper airspace
        floor, ceiling = rng.choice(np.arange(245, 385, 10)), 660
        width_nm, evolving = 50 * 5 ** rng.random(), rng.uniform(0.05, 0.5)
    elif kind < 0.75:  # one layer of a stack
        floor = rng.choice(np.arange(245, 365, 10))
        ceiling = floor + rng.choice(np.arange(20, 110, 10))
        width_nm, evolving = 50 * 3.5 ** rng.random(), rng.uniform(0.1, 0.7)
    elif kind < 0.9:  # lower airspace
        floor = rng.choice(np.arange(95, 205, 10))
        ceiling = floor + rng.choice(np.arange(80, 200, 10))
        width_nm, evolving = rng.uniform(40, 120), rng.uniform(0.4, 0.9)
    else:  # a terminal area
        floor, ceiling = rng.choice([0, 25, 45]), rng.choice(np.arange(115, 205, 10))
        width_nm, evolving = rng.uniform(30, 80), rng.uniform(0.7, 1)
    return 100.0 * floor, 100.0 * ceiling, width_nm, evolving


def _random_outline(rng: np.random.Generator, width_nm: float) -> shapely.Polygon:
    """A stretched star, at times with deep notches, whose area is `width_nm` squared."""
    corners = rng.integers(4, 12)
    bearing = 2 * np.pi * (np.arange(corners) + rng.uniform(0, 0.7, corners)) / corners
    radius = rng.uniform(rng.uniform(0.35, 1), 1, corners)
    points = radius * (rng.uniform(1, 2.4) * np.cos(bearing) + 1j * np.sin(bearing))
    points *= np.exp(2j * np.pi * rng.random())
    corners_nm = np.column_stack([points.real, points.imag])
    return shapely.Polygon(corners_nm * width_nm / shapely.Polygon(corners_nm).area ** 0.5)


def _random_volumes(
    rng: np.random.Generator,
    frame: Frame,
    outline_nm: shapely.Polygon,
    floor_ft: float,
    ceiling_ft: float,
) -> tuple[Volume, ...]:
    if rng.random() < 0.8 or ceiling_ft - floor_ft < 5000:
        return (_volume(frame, outline_nm, floor_ft, ceiling_ft),)
    step_ft = floor_ft + 1000.0 * rng.integers(2, 5)
    shelf_nm = shapely.Polygon(shapely.get_coordinates(outline_nm) * rng.uniform(0.5, 0.85))
    return _volume(frame, shelf_nm, floor_ft, step_ft), _volume(
        frame, outline_nm, step_ft, ceiling_ft
    )


def _volume(
    frame: Frame, outline_nm: shapely.Polygon, floor_ft: float, ceiling_ft: float
) -> Volume:
    latitude, longitude = frame.to_degrees(*shapely.get_coordinates(outline_nm).T)
    longitude = np.unwrap(longitude, period=360)
    longitude += 360 * (longitude.min() < -180)
    return Volume(shapely.Polygon(np.column_stack([longitude, latitude])), floor_ft, ceiling_ft)


def _random_routes(
    rng: np.random.Generator,
    outline_nm: shapely.Polygon,
    band_ft: tuple[float, float],
    evolving: float,
    approach_nm: float,
) -> list[Route]:
    """Routes that bend at two waypoints, from nearly parallel flows to a star of crossings."""
    corners = shapely.get_coordinates(outline_nm) @ np.array([1, 1j])
    axis, fan, bend = rng.uniform(0, np.pi), rng.uniform(0.15, 2), rng.uniform(0.05, 0.45)
    routes = []
    for _ in range(rng.integers(3, 13)):
        through = rng.choice(corners) * rng.uniform(0, 0.7)
        course = np.exp(1j * (rng.normal(axis, fan) + np.pi * rng.integers(2)))
        extent = ((corners - through) / course).real
        before, after = course * np.exp(1j * rng.normal(0, bend, 2))
        near, far = rng.uniform(0.1, 0.8, 2)
        first, second = through + course * np.array([near * extent.min(), far * extent.max()])
        entry = first + before * ((1 - near) * extent.min() - 10)
        leave = second + after * ((1 - far) * extent.max() + 10)
        points = np.array(
            [entry - before * approach_nm, entry, first, second, leave, leave + after * NEAR_NM / 2]
        )
        climbing, descending = np.minimum(evolving * rng.uniform(0.3, 1.7, 2), 1)
        waypoints_nm = np.column_stack([points.real, points.imag])
        routes.append(Route(waypoints_nm, rng.gamma(2), *band_ft, climbing, descending))
    return routes


def _random_starts(rng: np.random.Generator, capacity: float, stay_s: float) -> Floats:
    """Start times whose rate swells and ebbs around that of a quiet to very busy sector."""
    minutes_s = np.arange(_START_S - _RUN_UP_S, SIMULATED_TIMES_S[-1], 60)
    wave = np.sin(2 * np.pi * (minutes_s / rng.uniform(3000, 9000) + rng.random()))
    occupancy = (2 + capacity * rng.beta(1.6, 1.8)) * (1 + rng.uniform(0.2, 0.7) * wave)
    starts_s = np.repeat(minutes_s, rng.poisson(occupancy * 60 / stay_s))
    return np.sort(starts_s + rng.uniform(0, 60, len(starts_s)))
