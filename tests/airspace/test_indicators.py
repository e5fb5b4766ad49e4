"""Each indicator on a case worked by hand. The sector's edges are 60 NM from its middle."""

import numpy as np
import pandas as pd
import pytest

from odm.airspace.indicators import INDICATORS, formula_level, indicators, shares
from tests.traffic import flight, scene_at_noon


def measure(*flights):
    return indicators(scene_at_noon(*flights)).iloc[0]


def changed(column, by):
    """A flight whose last report differs from all those before it."""
    reports = flight()
    reports.loc[reports.index[-1], column] += by
    return reports


WEST = flight(-20, 0)  # reaches the middle in 150 s


def east(x=20, y=0, **options):
    return flight(x, y, heading=270, **options)


CASES = {
    "aircraft": ([flight(), flight(50, 50), flight(-65, 0), flight(altitude=45_000)], 2),
    "inbound": ([flight(), flight(-65, 0), flight(65, 0)], 1),
    # 8 NM a minute: the first was outside a minute ago, and the third below the floor.
    "entries": ([flight(-55, 0), flight(-50, 0), flight(altitude=25_500, rate=1000)], 2),
    "exits": ([flight(45, 0), flight(43, 0), flight(altitude=26_000, rate=-1000)], 2),
    "near_boundary": ([flight(0, 56), flight(0, 54), flight(-62, 0)], 1),
    "climbing": ([flight(rate=500), flight(rate=448), flight(-65, 0, rate=900)], 1),
    "descending": ([flight(rate=-500), flight(rate=-2000), flight(rate=900)], 2),
    "turning": ([changed("track", 12), changed("track", -30), changed("track", 8)], 2),
    "speed_changes": ([changed("groundspeed", -10), changed("groundspeed", 9)], 1),
    # Only the first two are both under 10 NM and at most two levels apart.
    "close_pairs": (
        [flight(), flight(0, 9, altitude=37_000), flight(0, -11), flight(altitude=32_000)],
        1,
    ),
    "proximity": ([flight(), flight(0, 20, altitude=36_100)], np.exp(-1) * 0.5),
    # The first two close head-on from 30 NM. The third is 45 NM off, and trails the second.
    "converging": ([WEST, east(10), east(25)], 1),
    # Both others meet the first at the middle, but one of them head-on. They also cross each other.
    "crossings": ([WEST, flight(0, -20, heading=0, altitude=36_000), east()], 2),
    "conflicts": ([WEST, east(y=4), east(y=-6)], 1),
    # Separation is lost after (36 - 5) / 16 and (38 - 5) / 16 minutes.
    "urgent_conflicts": ([WEST, east(16), flight(-20, 30), east(18, 30)], 1),
    "potential_conflicts": ([flight(-55, 0), east(55, 9), east(55, -11)], 1),
    "vertical_conflicts": (
        [WEST, east(altitude=32_500, rate=1000), flight(-20, 30), east(20, 30)],
        1,
    ),
    # Passing 6 NM abeam, they are 10 NM apart 8 NM earlier: after (40 - 8) / 16 = 2 minutes of 8.
    "conflict_pressure": ([WEST, east(y=6)], (1 - 2 / 8) * (1 - 6 / 10)),
    "speed_spread_kt": ([flight(speed=400), flight(speed=460), flight(-62, 0, speed=200)], 30),
    "level_spread_ft": ([flight(altitude=30_000), flight(altitude=38_000)], 4000),
    "heading_disorder": ([flight(heading=0), flight(heading=90)], 1 - np.sqrt(0.5)),
    # Three inside, one climbing, one inbound, and a conflict that passes 0 NM abeam in 150 s,
    # so is 10 NM apart after 112.5 s.
    "dynamic_density": (
        [WEST, east(), flight(0, 40, altitude=40_000, rate=600), flight(-65, -50, altitude=26_000)],
        3 + 0.8 + 0.3 + 1 + 1.5 * (1 - 112.5 / 480),
    ),
}


@pytest.mark.parametrize("name", INDICATORS)
def test_worked_case(name):
    flights, expected = CASES[name]
    assert measure(*flights)[name] == pytest.approx(expected)


def test_an_empty_sector_is_all_zeros_and_level_1():
    found = indicators(scene_at_noon(flight(500, 0)))
    assert found.to_numpy().tolist() == [[0] * len(INDICATORS)]
    assert formula_level(found).tolist() == [1]


def test_headings_either_side_of_north_are_orderly():
    assert measure(flight(heading=359), flight(0, 20, heading=1))["heading_disorder"] < 0.001


def test_an_unknown_velocity_counts_as_an_aircraft_but_not_as_a_spread():
    unknown = flight(0, 30, seconds=[0]).assign(groundspeed=np.nan, track=np.nan)
    found = measure(flight(), unknown)
    assert found[["aircraft", "speed_spread_kt", "heading_disorder"]].tolist() == [2, 0, 0]


def test_shares_name_the_aircraft_behind_a_number():
    scene = scene_at_noon(WEST, flight(0, 50, altitude=41_000), east())
    parts = shares(scene)
    assert parts["conflicts"].tolist() == [0.5, 0, 0.5]
    assert parts["dynamic_density"][1] == 1


def test_every_four_aircraft_add_a_level():
    densities = pd.DataFrame({"dynamic_density": [0, 5, 6, 9, 10, 13, 14, 17, 18, 90]})
    assert formula_level(densities).tolist() == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]
