import math

import numpy as np
import pytest

from odm.airspace.factors import FACTORS, factor_shares, factors
from odm.airspace.indicators import INDICATORS, indicators
from odm.airspace.scenes import build_scenes
from odm.airspace.simulator import SIMULATED_TIMES_S, random_airspace
from odm.airspace.states import states_at
from tests.traffic import flight, scene_at_noon


def finer(*flights):
    row = factors(scene_at_noon(*flights)).drop(columns=[*INDICATORS, "crowding"]).iloc[0]
    return pytest.approx(row[row > 0.005].to_dict(), abs=0.005)


def bell(value, width):
    return math.exp(-((value / width) ** 2))


@pytest.mark.parametrize("seed", range(5))
def test_shares_are_never_negative_and_add_up_to_the_indicators(seed):
    sector, reports = random_airspace(seed)
    scenes = build_scenes(states_at(reports, SIMULATED_TIMES_S), sector, SIMULATED_TIMES_S)
    shares = factor_shares(scenes)
    assert set(shares) == set(FACTORS)
    assert min(share.min() for share in shares.values()) >= 0
    np.testing.assert_allclose(factors(scenes)[list(INDICATORS)], indicators(scenes), atol=1e-6)


def test_pairs_taken_in_blocks_give_the_same(monkeypatch):
    scene = scene_at_noon(*(flight(3 * i, i, heading=40 * i) for i in range(9)))
    whole = factors(scene)
    monkeypatch.setattr("odm.airspace.factors._PAIRS_AT_ONCE", 5)
    np.testing.assert_allclose(factors(scene), whole)


def test_one_aircraft_by_hand():
    assert finer(flight(0, 51, rate=300)) == {"changing_level": 0.5, "along_boundary": 0.493}
    assert finer(flight(-70)) == {"handovers": 1}
    assert finer(flight(-82)) == {}
    assert factors(scene_at_noon(flight()))["crowding"][0] == pytest.approx(1000 / 120**2, rel=0.01)


def test_a_crossing_on_the_next_level_by_hand():
    # Both reach the middle in 90 s, and are 17 NM apart now.
    apart, around = math.hypot(12, 12), bell(math.hypot(12, 12), 20)
    assert finer(flight(-12), flight(0, -12, heading=0, altitude=36_000)) == {
        "neighbours": bell(apart, 14),
        "clutter": bell(apart, 14),
        "crossing_tracks": around,
        "crossing_neighbours": around * bell(1000, 3000),
        "narrow_encounters": 1,
        "wide_encounters": 1,
        "urgent_encounters": 0.5,
        "crossing_encounters": 1,
    }


def test_opposite_traffic_by_hand():
    # They pass 6 NM apart in 300 s, half-way from soon to later.
    assert finer(flight(-40), flight(40, 6, heading=270)) == {
        "narrow_encounters": bell(6, 6) / 2,
        "wide_encounters": bell(6, 12) / 2,
        "later_encounters": bell(6, 12) / 2,
        "opposite_encounters": bell(6, 12) / 2,
    }


def test_a_climb_beside_a_neighbour_by_hand():
    assert finer(flight(), flight(-7, speed=470, rate=1000)) == {
        "changing_level": 1,
        "tight_neighbours": bell(7, 7),
        "neighbours": bell(7, 14),
        "clutter": bell(7, 14),
        "evolving_neighbours": bell(7, 20),
    }
