"""What may make a scene hard, as a share for each aircraft: the indicators, and finer measures.

Nobody knows beforehand how near is near, or how soon is soon, to a centre's controllers. So the
finer measures fade smoothly and come at more than one scale, and votes decide what counts.
"""

import numpy as np
import pandas as pd

from odm.airspace.conflicts import closest_approach, course_of
from odm.airspace.finals import foresight_s
from odm.airspace.frame import Floats
from odm.airspace.indicators import INDICATORS, shares
from odm.airspace.scenes import Scenes
from odm.airspace.states import Climbs, Integers, spans

# An aircraft is handed over before the boundary, and is part of the picture from then on.
HANDOVER_S = 120
_PAIRS_AT_ONCE = 1_000_000  # a sector the size of a country has too many to hold

FACTORS = (
    *INDICATORS,
    "handovers",
    "changing_level",
    "changing_track",
    "along_boundary",
    "crowding",
    "tight_neighbours",
    "neighbours",
    "clutter",
    "crossing_tracks",
    "crossing_neighbours",
    "evolving_neighbours",
    "narrow_encounters",
    "wide_encounters",
    "urgent_encounters",
    "later_encounters",
    "crossing_encounters",
    "opposite_encounters",
)


def factor_shares(scenes: Scenes) -> dict[str, Floats]:
    """For each factor, what each row of `scenes.aircraft` adds to it. Nothing is negative."""
    counted = {str(name): share.to_numpy() for name, share in shares(scenes).items()}
    column = {
        name: scenes.aircraft[name].to_numpy(dtype=float)
        for name in scenes.aircraft.select_dtypes(["number", "bool"])
    }
    return counted | _manoeuvres(column, scenes) | _interactions(column, scenes.aircraft)


def factors(scenes: Scenes) -> pd.DataFrame:
    """One row a scene, with the columns `FACTORS`."""
    parts = factor_shares(scenes)
    return pd.DataFrame({name: scenes.total(parts[name]) for name in FACTORS})


def _ramp(values: Floats, none_at: float, full_at: float) -> Floats:
    return np.clip((values - none_at) / (full_at - none_at), 0, 1)


def _bell(values: Floats, width: float) -> Floats:
    return np.exp(-np.square(values / width))


def _changing_level(column: dict[str, Floats]) -> Floats:
    return _ramp(np.abs(column["vertical_rate"]), 200, 400)


def _manoeuvres(column: dict[str, Floats], scenes: Scenes) -> dict[str, Floats]:
    inside, square_nm = column["inside"], scenes.of_sector(lambda sector: sector.frame.outline.area)
    return {
        "handovers": (1 - inside) * (column["entry_s"] <= HANDOVER_S),
        "changing_level": inside * _changing_level(column),
        "changing_track": inside * _ramp(np.abs(column["turn_deg"]), 3, 7),
        "along_boundary": inside * _ramp(column["boundary_nm"], 12, 6),
        "crowding": inside * 1000 / np.maximum(square_nm, 1000),
    }


def _interactions(column: dict[str, Floats], aircraft: pd.DataFrame) -> dict[str, Floats]:
    """Every two aircraft inside or handed over, with each pair's term split between the two."""
    rows, count = np.flatnonzero(column["entry_s"] <= HANDOVER_S), len(column["scene"])
    scene, following = column["scene"][rows], np.arange(1, len(rows) + 1)
    partners = np.searchsorted(scene, scene, side="right") - following
    totals: dict[str, Floats] = {}
    for block in np.array_split(np.arange(len(rows)), partners.sum() // _PAIRS_AT_ONCE + 1):
        owner, partner = spans(following[block], partners[block])
        first, second, terms = _pair_terms(column, aircraft, rows[block[owner]], rows[partner])
        for name, term in terms.items():
            halves = (np.bincount(first, term, count) + np.bincount(second, term, count)) / 2
            totals[name] = totals.get(name, 0) + halves
    return totals


def _pair_terms(
    column: dict[str, Floats], aircraft: pd.DataFrame, first: Integers, second: Integers
) -> tuple[Integers, Integers, dict[str, Floats]]:
    """Those of the pairs that matter, and what each of them adds to each factor."""
    position = column["x_nm"] + 1j * column["y_nm"]
    course = course_of(column["heading"]) * (column["groundspeed"] > 0)
    velocity = course * column["groundspeed"] / 3600
    offset, drift = position[second] - position[first], velocity[second] - velocity[first]
    distance_nm, (closest_s, miss_nm) = np.abs(offset), closest_approach(offset, drift)
    # Most pairs are far apart and stay so.
    matter = (distance_nm < 50) | ((closest_s > 0) & (closest_s < 600) & (miss_nm < 30))
    first, second, closest_s, distance_nm, miss_nm = (
        values[matter] for values in (first, second, closest_s, distance_nm, miss_nm)
    )

    climbs = Climbs.of(aircraft)
    above_ft = column["altitude"][second] - column["altitude"][first]
    then_ft = np.abs(
        above_ft + climbs[second].after_ft(closest_s) - climbs[first].after_ft(closest_s)
    )
    next_level = _ramp(np.abs(above_ft), 1800, 1200)
    few_levels = _bell(above_ft, 3000)
    angle = course[second] * course[first].conj()
    crossing = _ramp(np.abs(angle.imag), 0.3, 0.7)
    changing = _changing_level(column)
    evolving = np.maximum(changing[first], changing[second])
    foreseen = (closest_s > 0) & (closest_s < foresight_s(aircraft, first, second))
    meeting = foreseen * _ramp(then_ft, 1800, 1200)
    soon = meeting * _ramp(closest_s, 360, 240)
    tight, near, around = (_bell(distance_nm, width) for width in (7, 14, 20))
    narrow, wide = _bell(miss_nm, 6), _bell(miss_nm, 12)
    terms = {
        "tight_neighbours": tight * next_level,
        "neighbours": near * next_level,
        "clutter": near,
        "crossing_tracks": around * crossing,
        "crossing_neighbours": around * crossing * few_levels,
        "evolving_neighbours": around * evolving * few_levels,
        "narrow_encounters": narrow * soon,
        "wide_encounters": wide * soon,
        "urgent_encounters": wide * meeting * _ramp(closest_s, 180, 0),
        "later_encounters": wide * (meeting - soon) * _ramp(closest_s, 600, 480),
        "crossing_encounters": wide * soon * crossing,
        "opposite_encounters": wide * soon * _ramp(angle.real, -0.7, -0.95),
    }
    return first, second, terms
