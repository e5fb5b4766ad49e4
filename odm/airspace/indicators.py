"""Numbers that describe a scene, and the formula that makes a level of them.

Most indicators are sums of one term per aircraft or per pair. The terms are public, so that an
image can draw them and an explanation can name the flights behind a number.
"""

from functools import lru_cache

import numpy as np
import pandas as pd

from odm.airspace.conflicts import ADJACENT_FT, HORIZON_S, WATCH_HORIZON_S
from odm.airspace.frame import Floats
from odm.airspace.scenes import Scenes
from odm.airspace.states import Integers, steady_rate_fpm

INDICATORS = (
    "aircraft",
    "inbound",
    "entries",
    "exits",
    "near_boundary",
    "climbing",
    "descending",
    "turning",
    "speed_changes",
    "close_pairs",
    "proximity",
    "converging",
    "crossings",
    "conflicts",
    "urgent_conflicts",
    "potential_conflicts",
    "vertical_conflicts",
    "conflict_pressure",
    "speed_spread_kt",
    "level_spread_ft",
    "heading_disorder",
    "dynamic_density",
)

# In units of one aircraft in level flight, which only needs watching.
DENSITY_WEIGHTS = {
    "aircraft": 1.0,
    "inbound": 0.3,
    "climbing": 0.8,
    "descending": 0.8,
    "turning": 0.5,
    "close_pairs": 0.5,
    "crossings": 0.3,
    "conflicts": 1.0,
    "conflict_pressure": 1.5,
}
# Where levels 2 to 5 begin: six aircraft in level flight are level 2, and four more add a level.
LEVEL_THRESHOLDS = (5.75, 9.75, 13.75, 17.75)


def aircraft_terms(scenes: Scenes) -> pd.DataFrame:
    """What each row of `scenes.aircraft` adds to the indicators that count aircraft."""
    aircraft = scenes.aircraft
    inside = aircraft["inside"].to_numpy()
    rate = steady_rate_fpm(aircraft["vertical_rate"])
    terms = {
        "aircraft": inside,
        "inbound": ~inside,
        "entries": aircraft["entered"].to_numpy(),
        "exits": aircraft["exit_s"].to_numpy() <= 120,
        "near_boundary": inside & (aircraft["boundary_nm"].to_numpy() < 5),
        "climbing": inside & (rate > 0),
        "descending": inside & (rate < 0),
        "turning": inside & (np.abs(aircraft["turn_deg"].to_numpy()) >= 10),
        "speed_changes": inside & (np.abs(aircraft["speed_change_kt"].to_numpy()) >= 10),
    }
    return pd.DataFrame(terms, dtype=float, copy=False)


def pair_terms(scenes: Scenes) -> pd.DataFrame:
    """What each row of `scenes.pairs` adds to the indicators that count pairs."""
    pair = {name: column.to_numpy() for name, column in scenes.pairs.items()}
    distance, angle, watch_nm = pair["distance_nm"], pair["angle_deg"], pair["watch_nm"]
    adjacent = pair["vertical_ft"] < ADJACENT_FT
    meeting = (pair["closing_kt"] > 0) & (pair["closest_nm"] < watch_nm)
    watched = pair["watch_s"] <= WATCH_HORIZON_S
    urgency = np.maximum(1 - pair["watch_s"] / WATCH_HORIZON_S, 0)
    severity = np.maximum(1 - pair["closest_nm"] / watch_nm, 0)
    terms = {
        "close_pairs": adjacent & (distance < watch_nm),
        "proximity": np.exp(-distance / 20) * np.maximum(1 - pair["vertical_ft"] / ADJACENT_FT, 0),
        "converging": adjacent & (distance < 40) & (pair["closing_kt"] > 50),
        "crossings": adjacent & meeting & (angle >= 30) & (angle <= 150),
        "conflicts": pair["loss_s"] <= HORIZON_S,
        "urgent_conflicts": pair["loss_s"] <= 120,
        "potential_conflicts": watched,
        "vertical_conflicts": watched & pair["evolving"],
        "conflict_pressure": urgency * severity,
    }
    return pd.DataFrame(terms, dtype=float, copy=False)


@lru_cache(maxsize=1)  # the image and the indicators of the same scenes both ask
def shares(scenes: Scenes) -> pd.DataFrame:
    """Each aircraft's part of every indicator.

    A pair's term is split evenly between the two. A scene's rows add up to its indicators.
    """
    parts = {name: term.to_numpy() for name, term in aircraft_terms(scenes).items()}
    count = len(scenes.aircraft)
    first, second = scenes.pairs["first"].to_numpy(), scenes.pairs["second"].to_numpy()
    for name, term in pair_terms(scenes).items():
        parts[name] = (np.bincount(first, term, count) + np.bincount(second, term, count)) / 2
    parts["dynamic_density"] = sum(w * parts[name] for name, w in DENSITY_WEIGHTS.items())
    return pd.DataFrame(parts | _spreads(scenes.aircraft), copy=False)


def _spreads(aircraft: pd.DataFrame) -> dict[str, Floats]:
    """A standard deviation is shared out by each aircraft's part of the variance."""
    scene = aircraft["scene"].to_numpy()
    inside, speed, altitude, heading = (
        aircraft[name].to_numpy(float) for name in ("inside", "groundspeed", "altitude", "heading")
    )
    moving = inside * (speed > 0)

    def part(among: Floats) -> Floats:
        return among / np.maximum(np.bincount(scene, among)[scene], 1)

    def mean(values: Floats, among: Floats) -> Floats:
        return np.bincount(scene, values * part(among))[scene].astype(np.float64)

    def spread(values: Floats, among: Floats) -> Floats:
        squares = np.square(values - mean(values, among))
        return part(among) * squares / np.maximum(np.sqrt(mean(squares, among)), 1e-6)

    course = np.radians(heading)
    mean_course = np.arctan2(mean(np.sin(course), moving), mean(np.cos(course), moving))
    return {
        "speed_spread_kt": spread(speed, moving),
        "level_spread_ft": spread(altitude, inside),
        "heading_disorder": part(moving) * (1 - np.cos(course - mean_course)),
    }


def indicators(scenes: Scenes) -> pd.DataFrame:
    """One row a scene, with the columns `INDICATORS`."""
    parts = shares(scenes)
    return pd.DataFrame({name: scenes.total(parts[name]) for name in INDICATORS})


def formula_level(scene_indicators: pd.DataFrame) -> Integers:
    """The level, 1 to 5, that the dynamic density alone gives. It is nobody's opinion."""
    # Rounded, so that the order in which the terms were added cannot decide a level.
    density = np.round(scene_indicators["dynamic_density"].to_numpy(), 4)
    return 1 + np.searchsorted(LEVEL_THRESHOLDS, density, side="right")
