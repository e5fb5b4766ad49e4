import numpy as np
import pandas as pd
import pytest

from odm.airspace.airport import Airport, fly_airport
from odm.airspace.cleaning import clean
from odm.airspace.states import states_at
from odm.airspace.tracks import MOTION
from tests.traffic import NOON_S, SQUARE, flight

TIMES_S = NOON_S + np.arange(0, 1500, 7)


def movements(interval_s, elevation_ft=400):
    airport, wanted_s = Airport(85, 1.6, elevation_ft, 30), NOON_S + 100.0 * np.arange(14)
    return fly_airport(np.random.default_rng(1), SQUARE.frame, airport, wanted_s, interval_s)


@pytest.mark.parametrize("elevation_ft", [-200, 5400])
@pytest.mark.parametrize(("interval_s", "derived"), [(1, False), (4, True), (10, False)])
def test_rolls_are_left_out_and_flights_are_not(interval_s, derived, elevation_ft):
    reports = movements(interval_s, elevation_ft)
    heard = reports.assign(**dict.fromkeys(MOTION, np.nan)) if derived else reports
    cleaned, dropped = clean(heard)
    key = ["icao24", "time_ms"]
    kept = reports.set_index(key).index.isin(cleaned.set_index(key).index)
    height_ft = reports["altitude"] - elevation_ft
    assert kept[height_ft > 100].all()
    fastest_kt = 70 if derived else 115  # derived speeds lag, and must stand clear of their jitter
    rolls = (height_ft < 30) & reports["groundspeed"].between(50, fastest_kt)
    assert kept[rolls].mean() < (0.3 if derived else 0.15)
    assert dropped["on the runway"] > 0


def test_a_roll_is_told_from_earlier_reports_alone():
    reports = movements(2)
    whole = states_at(clean(reports)[0], TIMES_S)
    for time_s in TIMES_S[20::16]:
        so_far = clean(reports[reports["time_ms"] <= 1000 * time_s])[0]
        expected = whole[whole["time_s"] == time_s].reset_index(drop=True)
        pd.testing.assert_frame_equal(states_at(so_far, [time_s]), expected)


def test_a_light_aircraft_with_an_unsteady_speed_keeps_flying():
    reports = flight(altitude=1500, speed=130, seconds=range(0, 900, 4))
    reports.loc[25:, "groundspeed"] = np.random.default_rng(0).normal(110, 15, len(reports) - 25)
    assert clean(reports)[1] == {}


@pytest.mark.parametrize("interval_s", [1, 4, 10])
def test_jitter_in_a_light_aircrafts_times_is_no_roll(interval_s):
    seconds = np.arange(0, 300, interval_s)
    for seed in range(5):
        true_s = seconds + np.random.default_rng(seed).uniform(-1, 1, len(seconds))
        reports = flight(speed=110, seconds=true_s).assign(
            time_ms=1000 * (NOON_S + seconds),
            altitude=8000 + 12.0 * (150 - seconds).clip(min=0),  # it levels off halfway
            **dict.fromkeys(MOTION, np.nan),
        )
        assert "on the runway" not in clean(reports)[1]


@pytest.mark.parametrize("garbled", [[30], slice(30, None)])
def test_a_speed_of_zero_in_flight_is_no_landing(garbled):
    reports = flight(altitude=8000, speed=200, seconds=range(0, 300, 4))
    reports.loc[garbled, "groundspeed"] = 0
    cleaned, dropped = clean(reports)
    assert dropped == {} and cleaned["groundspeed"].between(195, 205).all()


def test_a_parked_aircraft_whose_position_jumps_stays_down():
    reports = flight(altitude=400, speed=0, seconds=range(0, 300, 4))
    reports["latitude"] += np.random.default_rng(0).uniform(0, 0.5 / 60, len(reports))
    assert clean(reports)[0].empty
