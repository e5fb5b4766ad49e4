import numpy as np
import pandas as pd
import pytest

from odm.airspace.cleaning import clean
from odm.airspace.indicators import indicators
from odm.airspace.scenes import build_scenes, near, without_each
from odm.airspace.simulator import SIMULATED_TIMES_S, random_airspace
from odm.airspace.states import states_at
from odm.sources.sectors.formats import read_sectors
from odm.sources.tracks.formats import read_recording
from tests.data import FORMATS
from tests.traffic import NOON_S, SQUARE, flight, scene_at_noon, square


@pytest.fixture(scope="module")
def simulated():
    sector, reports = random_airspace(3)
    return states_at(reports, SIMULATED_TIMES_S), sector


def test_a_scene_holds_those_inside_and_those_entering_within_three_minutes():
    aircraft = scene_at_noon(
        flight(0, 0),
        flight(-75, 0),  # 15 NM to go: 112 s
        flight(-90, 0),  # nearly four minutes to go
        flight(-65, 0, heading=270),  # flying away
        flight(0, 0, altitude=23_500, rate=1000),  # 90 s below the floor
        flight(0, 0, altitude=24_000),
    ).aircraft
    assert aircraft["icao24"].tolist() == ["a", "b", "e"]
    assert aircraft["inside"].tolist() == [True, False, False]
    assert aircraft["inbound"].tolist() == [False, True, True]
    assert aircraft["entry_s"].tolist() == [0, 120, 100]


@pytest.mark.parametrize(
    "place", [(51.5, 0), (-17, 180), (60, 180.5), (80, 20), (-78, -70)], ids=str
)
def test_the_same_traffic_gives_the_same_indicators_anywhere_as_on_the_equator(place):
    def assess(sector):
        flights = (
            flight(-20, 0, sector=sector),
            flight(0, -22, heading=0, speed=450, sector=sector),
            flight(30, 30, heading=200, altitude=31_000, rate=1500, sector=sector),
            flight(72, 10, heading=270, altitude=36_000, sector=sector),
        )
        return indicators(scene_at_noon(*flights, sector=sector))

    on_the_equator = assess(SQUARE)
    assert on_the_equator.loc[0, ["aircraft", "inbound", "conflicts"]].tolist() == [3, 1, 1]
    pd.testing.assert_frame_equal(assess(square(*place)), on_the_equator, atol=1e-6)


def test_the_nearby_states_alone_rebuild_a_scene(simulated):
    states, sector = simulated
    scenes = build_scenes(states, sector, SIMULATED_TIMES_S)
    assert len(near(states, sector)) < len(states)
    frozen = near(states[states["time_s"] == SIMULATED_TIMES_S[40]], sector)
    rebuilt = build_scenes(frozen, sector, SIMULATED_TIMES_S[40:41])
    assert len(rebuilt.aircraft) > 0
    pd.testing.assert_frame_equal(rebuilt.aircraft, scenes.take([40]).aircraft)


def test_scenes_come_in_the_order_asked_for_even_twice(simulated):
    order = [70, 3, 70, 119]
    whole = indicators(build_scenes(*simulated, SIMULATED_TIMES_S))
    some = build_scenes(*simulated, SIMULATED_TIMES_S[order])
    assert some.times_s.tolist() == SIMULATED_TIMES_S[order].tolist()
    pd.testing.assert_frame_equal(indicators(some), whole.take(order).reset_index(drop=True))


def test_leaving_out_each_aircraft_in_turn():
    scene = scene_at_noon(flight(-20, 0), flight(0, 40), flight(20, 0, heading=270))
    copies = without_each(scene)
    assert copies.aircraft.groupby("scene")["icao24"].sum().tolist() == ["bc", "ac", "ab"]
    assert indicators(copies)["conflicts"].tolist() == [0, 1, 0]


def test_an_empty_scene_has_nobody_to_leave_out():
    assert len(without_each(scene_at_noon(flight(500, 0)))) == 0


def test_no_instants_give_no_scenes():
    assert indicators(build_scenes(states_at(flight(), [NOON_S]), SQUARE, [])).empty


def test_counts_match_the_half_hour_that_crosses_midnight():
    expected = pd.read_csv(FORMATS / "expected.csv")
    times_s = pd.to_datetime(expected["time"]).dt.as_unit("s").astype(np.int64)
    reports, _ = clean(read_recording(FORMATS / "plain.csv").reports)
    (box,), _ = read_sectors(FORMATS / "box.geojson")
    found = indicators(build_scenes(states_at(reports, times_s), box, times_s))
    assert found["aircraft"].tolist() == expected["aircraft"].tolist()
