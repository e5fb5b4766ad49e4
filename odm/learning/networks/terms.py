"""The terms that a scene's load is a weighted sum of. Training and assessing share them."""

import numpy as np
from numpy.typing import NDArray

from odm.airspace.factors import FACTORS
from odm.airspace.frame import Floats
from odm.airspace.states import Integers
from odm.learning.networks.reading import Flights

# What each factor is a sign of. The formula's own sum, `dynamic_density`, is several of them.
_SIGNS = {
    "volume": "aircraft inbound crowding",
    "boundary": "entries exits near_boundary handovers along_boundary",
    "level_changes": "climbing descending changing_level evolving_neighbours",
    "turns": "turning changing_track speed_changes",
    "close_pairs": "close_pairs proximity tight_neighbours neighbours clutter",
    "crossings": "converging crossings crossing_tracks crossing_neighbours",
    "conflicts": "conflicts urgent_conflicts potential_conflicts vertical_conflicts "
    "conflict_pressure narrow_encounters wide_encounters urgent_encounters later_encounters "
    "crossing_encounters opposite_encounters",
    "mix": "speed_spread_kt level_spread_ft heading_disorder",
    "density": "dynamic_density",
}
CAUSE_OF = {factor: cause for cause, factors in _SIGNS.items() for factor in factors.split()}
CAUSES = (*_SIGNS, "places", "unusual")

# A sum over pairs grows with the square of the traffic. Its root keeps in step with the count.
ROOTED = [
    index
    for index, name in enumerate(FACTORS)
    if CAUSE_OF[name] in ("close_pairs", "crossings", "conflicts") or name == "evolving_neighbours"
]
FACTOR_TERMS = (*FACTORS, *(FACTORS[index] for index in ROOTED))

LEAD_IN = 8  # the minutes, or numbered images, before a scene that can weigh on it
DIRECTIONS = 36
PLACE_CHANNELS = 6
LEVELS_FT = np.arange(0, 52_000, 2_000)
SPEEDS_KT = np.arange(100, 600, 60)
FLIGHT_KINDS = len(LEVELS_FT) * len(SPEEDS_KT)
_RARE = np.array([12, 25, 45])  # percentiles of usualness, below which a flight is off the flows
# A reading's traits and the columns of `unusual_terms` each begin with the count.
DIRECTION_TERMS = slice(1, 7)
UNUSUAL_TERMS = 1 + 2 * len(_RARE)


def factor_terms(factors: Floats) -> Floats:
    return np.hstack([factors, np.sqrt(factors[:, ROOTED] + 0.01) - 0.1])


def waves(course: Floats, orders: int) -> Floats:
    """A constant, then the sine and cosine of the course, of twice the course, and so on."""
    turns = [f(n * course) / n**0.5 for n in range(1, orders + 1) for f in (np.sin, np.cos)]
    return np.column_stack([np.ones(len(course)), *turns])


def count_and_directions(flights: Flights) -> dict[str, Floats]:
    """The traits that every reader gives."""
    sums = flights.total(waves(flights.course, 3) * flights.inside[:, None])
    return {"count": sums[:, :1], "directions": sums[:, DIRECTION_TERMS]}


def place_channels(flights: Flights) -> Floats:
    """What a place's cost can depend on, for each aircraft inside: its direction, and a climb."""
    by_direction = waves(flights.course, 2) * flights.inside[:, None]
    return np.column_stack([by_direction, flights.changing_level])


def direction_of(course: Floats) -> Integers:
    return np.rint(course / (2 * np.pi) * DIRECTIONS).astype(np.int64) % DIRECTIONS


def unusual_terms(flights: Flights, usualness: NDArray[np.number]) -> Floats:
    """For each image: the count, how many flights are off the usual flows, and their roots."""
    rare = 1 / (1 + (usualness[:, None] / _RARE) ** 6)
    counts = flights.total(np.column_stack([np.ones(len(rare)), rare]) * flights.inside[:, None])
    return np.hstack([counts, 2 * np.sqrt(counts[:, 1:] + 0.25) - 1])


def earlier_rows(ticks: Integers, step: int) -> Integers:
    """For each tick, its own row and those of the `LEAD_IN` steps before it. -1 where one lacks."""
    order = np.argsort(ticks, kind="stable")
    wanted = ticks[:, None] - step * np.arange(1, LEAD_IN + 1)
    rows = order[np.searchsorted(ticks[order], wanted)]
    return np.column_stack([np.arange(len(ticks)), np.where(ticks[rows] == wanted, rows, -1)])


def fade_weights(fade: Floats, earlier: Integers) -> Floats:
    """The weight of each of `earlier_rows`. Those that are there make up for those that lack."""
    weights = fade * (earlier >= 0)
    return weights / weights.sum(axis=1, keepdims=True)
