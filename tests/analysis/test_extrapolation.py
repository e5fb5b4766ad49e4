import numpy as np
import pytest

from odm.airspace.frame import advance
from odm.airspace.states import states_at
from odm.analysis.extrapolation import LEVEL_OFF_S, known_for_s, projected, sight
from tests.traffic import NOON_S, SQUARE, flight, sky, square


def test_a_flight_goes_straight_on_and_levels_off():
    now = states_at(sky(flight(-80, rate=1000), flight(0, 20, rate=300)), [NOON_S])
    later = projected(now, 600)
    assert SQUARE.frame.to_xy(later["latitude"], later["longitude"])[0] == pytest.approx(
        [0, 80], abs=0.1
    )
    assert later["altitude"].tolist() == [35_000 + 1000 * LEVEL_OFF_S / 60, 35_000]
    assert later["vertical_rate"].tolist() == [0, 0]


def test_the_track_follows_the_great_circle_in_the_far_north():
    now = states_at(flight(sector=square(75, 179.9)), [NOON_S])
    half, whole = projected(now, 450), projected(now, 900)
    onwards = advance(half["latitude"], half["longitude"], half["track"], 60)
    assert np.ravel(onwards) == pytest.approx(whole[["latitude", "longitude"]].iloc[0], abs=1e-6)
    assert whole["track"][0] > 95


@pytest.mark.parametrize(("first_seen_nm", "expected"), [(-200, [1, 1]), (-60, [2 / 3, 0])])
def test_sight_is_the_share_of_traffic_that_was_seen_so_long_before(first_seen_nm, expected):
    def crossing(at_s):  # the square's middle at `at_s`, 8 NM a minute
        seconds = np.arange(first_seen_nm * 60 // 8, 480, 10)
        reports = flight(seconds=seconds)
        return reports.assign(time_ms=reports["time_ms"] + 1000 * at_s)

    minutes = NOON_S + np.arange(-3600, 1, 60)
    states = states_at(sky(*map(crossing, range(-4200, 1800, 300))), minutes)
    states["known_s"] = known_for_s(states)
    assert sight(states, SQUARE, minutes[-1:], [300, 900])[0] == pytest.approx(expected, abs=0.03)
    # When a recording has only just begun, it is too early to tell.
    assert np.isnan(sight(states, SQUARE, minutes[2:3], [300])).all()
