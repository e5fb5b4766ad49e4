from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.airspace.sectors import Sector, combine
from tests.traffic import flight, scene_at_noon, square


def pair(*flights):
    (row,) = scene_at_noon(*flights).pairs.itertuples()
    return row


def test_head_on():
    # 45 NM apart and closing at 16 NM a minute, they pass 3 NM abeam: 5 NM apart 4 NM earlier.
    found = pair(flight(-20, 0), flight(25, 3, heading=270))
    assert found.closest_nm == pytest.approx(3)
    assert found.closest_s == pytest.approx(45 / 16 * 60)
    assert found.loss_s == pytest.approx(41 / 16 * 60)
    assert found.angle_deg == pytest.approx(180)


def test_flying_side_by_side_is_a_conflict_now_or_never():
    assert pair(flight(0, 0), flight(0, 4)).loss_s == 0
    assert pair(flight(0, 0), flight(0, 6)).loss_s == np.inf


def test_aircraft_that_have_passed_each_other_are_no_conflict():
    found = pair(flight(3, 0), flight(-3, 0, heading=270))
    assert (found.loss_s, found.closest_s) == (np.inf, 0)
    assert found.closing_kt == pytest.approx(-960)


def test_noise_on_adjacent_flight_levels_is_no_conflict():
    noisy = flight(20, 0, heading=270, altitude=35_925, rate=-192)
    assert pair(flight(-20, 0, altitude=35_050), noisy).loss_s == np.inf


def test_a_climb_conflicts_only_if_it_reaches_the_level_while_they_are_close():
    # They are within 5 NM from 131 s to 169 s, and start 3,000 ft apart.
    def loss_s(rate):
        return pair(flight(-20, 0), flight(20, 0, heading=270, altitude=32_000, rate=rate)).loss_s

    assert loss_s(1000) == pytest.approx(132)
    assert loss_s(600) == loss_s(3000) == np.inf


def test_conflicts_look_five_minutes_ahead():
    assert len(scene_at_noon(flight(-42, 0), flight(42, 0, heading=270)).conflicts) == 1
    assert len(scene_at_noon(flight(-43, 0), flight(43, 0, heading=270)).conflicts) == 0


def test_two_inbound_aircraft_are_still_the_previous_sectors_affair():
    assert scene_at_noon(flight(-65, 0), flight(-65, 2)).pairs.empty
    assert len(scene_at_noon(flight(-59, 0), flight(-62, 2)).conflicts) == 1


def test_a_climb_stops_at_its_selected_level_if_that_lies_ahead():
    def loss_s(selected_ft):
        climbing = flight(20, 0, heading=270, altitude=32_000, rate=1000)
        return pair(flight(-20, 0), climbing.assign(selected_altitude=selected_ft)).loss_s

    assert loss_s(34_000) == np.inf
    for selected_ft in (35_000, 39_000, 30_000, np.nan):
        assert loss_s(selected_ft) == pytest.approx(132)


def test_the_minimum_is_three_miles_in_a_terminal_area_unless_it_is_set():
    def conflicts(sector, altitude=8000):
        flights = (flight(0, y, altitude=altitude, speed=280) for y in (0, 4))
        return len(scene_at_noon(*flights, sector=sector).conflicts)

    low, high = square(0, 0, 1500, 19_500), square(0, 0, 19_500, 40_000)
    wide = Sector("WIDE", (replace(low.volumes[0], separation_nm=5.0),))
    assert (conflicts(low), conflicts(wide), conflicts(square(0, 0, 1500, 40_000))) == (0, 1, 1)
    both = Sector.from_json("BOTH", combine("BOTH", [low, high]).volumes_json())
    assert (conflicts(both), conflicts(both, 30_000)) == (0, 1)


motions = st.tuples(
    st.integers(-12, 12),
    st.integers(-12, 12),
    st.integers(0, 359),
    st.integers(200, 550),
    st.integers(33_000, 36_000),
    st.sampled_from([0, 0, 700, -1500]),
    st.sampled_from([np.inf, 400, 1500]),  # to go until it levels off
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(motions, min_size=2, max_size=6))
def test_predicted_conflicts_are_those_found_by_flying_on(traffic):
    seconds = np.arange(0, 300, 0.05)
    scene = scene_at_noon(
        *(
            flight(x, y, heading=h, speed=v, altitude=z, rate=r).assign(
                selected_altitude=z + np.copysign(to_go, r) if to_go < np.inf else np.nan
            )
            for x, y, h, v, z, r, to_go in traffic
        )
    )
    predicted = {(c.first, c.second) for c in scene.conflicts.itertuples()}
    paths = [
        (
            x + 1j * y + 1j * np.exp(-1j * np.radians(h)) * v * seconds / 3600,
            z + np.clip(r * seconds / 60, -to_go, to_go),
        )
        for x, y, h, v, z, r, to_go in traffic
    ]
    for i, j in zip(*np.triu_indices(len(paths), 1), strict=True):
        lateral, vertical = abs(paths[i][0] - paths[j][0]), abs(paths[i][1] - paths[j][1])
        tightest = np.maximum(lateral / 5, vertical / 800).min()
        if abs(tightest - 1) > 0.01:
            assert ((i, j) in predicted) == (tightest < 1)
