import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.airspace.coverage import watched
from odm.airspace.states import HISTORY_S, states_at
from tests.traffic import NOON_S, SQUARE, flight, sky

OTHER_FLIGHT = flight(0, 30, speed=100, seconds=range(-900, 900))


def seen(seconds, at):
    """Whether a flight with these report times shows at each instant, on a feed that lives on."""
    states = states_at(sky(flight(seconds=seconds), OTHER_FLIGHT), NOON_S + np.array(at))
    present = set(states.loc[states["icao24"] == "a", "time_s"] - NOON_S)
    return [instant in present for instant in at]


def test_a_report_on_the_instant_is_taken_as_it_is():
    reports = flight(12.3, 4.5, rate=1000)
    state = states_at(reports, [NOON_S]).iloc[0]
    for name in ("callsign", "latitude", "longitude", "altitude", "groundspeed", "track"):
        assert state[name] == reports.iloc[-1][name]


def test_an_older_report_is_flown_on_to_the_instant():
    state = states_at(flight(8, 0, rate=1200, seconds=[-75, -45, -15]), [NOON_S]).iloc[0]
    position = SQUARE.frame.to_xy(state["latitude"], state["longitude"])
    assert position == pytest.approx((8, 0), abs=0.01)
    assert state["altitude"] == pytest.approx(35_000)


def test_a_noisy_vertical_rate_does_not_move_an_aircraft_off_its_level():
    reports = flight(seconds=[-45, -15]).assign(vertical_rate=-128.0)
    assert states_at(reports, [NOON_S])["altitude"].tolist() == [35_000]


@pytest.mark.parametrize("interval", [1, 4.8, 12, 30, 60])
@pytest.mark.parametrize("jitter", [0, 0.1])
def test_an_aircraft_never_flickers_at_any_report_rate(interval, jitter):
    seconds = np.arange(-607, 300, interval)
    seconds = seconds + np.random.default_rng(0).uniform(0, jitter * interval, len(seconds))
    assert all(seen(seconds, range(-420, 240)))


def test_a_resampled_track_ends_with_its_first_missing_report():
    assert seen(range(-100, 1, 10), [0, 9, 10]) == [True, True, False]


def test_a_raw_track_outlasts_a_few_missed_reports():
    assert seen([-4.1, -3, -1.2, 0], [29, 30]) == [True, False]


def test_nothing_is_carried_across_a_hole_or_shown_before_its_first_report():
    seconds = [*range(-400, -299, 10), *range(0, 101, 10)]
    assert seen(seconds, [-401, -300, -240, -1, 0]) == [False, True, False, False, True]


def test_a_hole_is_not_taken_for_a_slow_report_rate():
    assert seen([-400, -390, -20, -10, 0], [10]) == [False]


def test_a_dying_feed_never_shows_a_watched_sky_with_aircraft_missing():
    reports = sky(flight(seconds=range(-100, 1)), flight(0, 9, seconds=range(-108, -7, 10)))
    times_s = NOON_S + np.arange(200)
    counts = states_at(reports, times_s)["time_s"].value_counts().reindex(times_s, fill_value=0)
    assert counts.tolist() == (2 * watched(reports, [], SQUARE, times_s)).tolist()


@pytest.mark.parametrize("interval", [1, 10, 60, 80])
def test_changes_are_per_minute_at_any_report_rate(interval):
    seconds = np.arange(-240, 1, interval)
    reports = flight(seconds=seconds, rate=-1500)
    reports = reports.assign(track=(5 + seconds / 3) % 360, groundspeed=400 - seconds / 4)
    state = states_at(reports, [NOON_S]).iloc[0]
    assert state[["turn_deg", "speed_change_kt", "climb_ft"]].tolist() == pytest.approx(
        [20, -15, -1500]
    )


def test_changes_reach_neither_over_a_hole_nor_into_another_aircraft():
    returning = flight(seconds=[-200, 0]).assign(track=[270.0, 90.0])
    states = states_at(sky(returning, flight(heading=0, seconds=[0])), [NOON_S])
    assert states["turn_deg"].tolist() == [0, 0]


def test_an_unknown_velocity_leaves_the_aircraft_where_it_was():
    reports = flight(seconds=[-20]).assign(track=np.nan, vertical_rate=np.nan)
    states = states_at(reports, [NOON_S])
    assert not states.isna().any(axis=None)
    assert states["groundspeed"].tolist() == [0]
    assert states["longitude"][0] == pytest.approx(reports["longitude"][0])


def test_no_reports_give_no_states_with_the_usual_columns():
    usual = states_at(flight(), [NOON_S])
    pd.testing.assert_frame_equal(states_at(flight()[:0], [NOON_S]), usual[:0])
    pd.testing.assert_frame_equal(states_at(flight(), []), usual[:0])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(1, 130), min_size=1, max_size=25), min_size=1, max_size=3))
def test_a_state_depends_on_the_recent_past_alone(gaps):
    flights = [flight(seconds=np.cumsum(g), rate=600) for g in gaps]
    reports = sky(*(f.assign(track=f["time_ms"] / 7000 % 360) for f in flights))
    times_s = NOON_S + np.arange(0, 1200, 97)
    whole = states_at(reports, times_s)
    for time_s in times_s:
        recent = reports[reports["time_ms"].between(1000 * (time_s - HISTORY_S), 1000 * time_s)]
        expected = whole[whole["time_s"] == time_s].reset_index(drop=True)
        pd.testing.assert_frame_equal(states_at(recent, [time_s]), expected)
