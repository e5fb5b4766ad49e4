import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.airspace.cleaning import JUST_PLACED, LOOKBACK_S, LOSSES, clean
from odm.airspace.states import states_at
from odm.airspace.tracks import MOTION, ON_GROUND, REPORT_COLUMNS
from tests.traffic import NOON_S, flight, sky, square


def assert_flies_like(cleaned, truth):
    columns = ["time_ms", "latitude", "longitude", "altitude"]
    pd.testing.assert_frame_equal(cleaned[columns], truth[columns], rtol=0, atol=1e-4)


def test_good_reports_pass_untouched():
    reports = sky(flight(rate=-6000), flight(speed=700), flight(altitude=900, speed=60))
    cleaned, dropped = clean(reports)
    pd.testing.assert_frame_equal(cleaned[list(REPORT_COLUMNS)], reports)
    assert dropped == {}


@pytest.mark.parametrize("rows", [0, 3])
def test_nothing_airborne_gives_an_empty_table(rows):
    cleaned, _ = clean(flight().head(rows).assign(altitude=ON_GROUND))
    assert list(cleaned) == [*REPORT_COLUMNS, "landed_ms"]
    assert states_at(cleaned, [NOON_S]).empty


def test_of_two_overlapping_files_the_fuller_report_stays():
    full = flight()
    cleaned, dropped = clean(pd.concat([full.assign(groundspeed=np.nan, altitude=34_975.0), full]))
    assert_flies_like(cleaned, full)
    assert dropped == {"duplicate": 13}


def test_a_frozen_position_ends_the_track():
    reports = flight(seconds=range(0, 900, 10))
    reports.loc[5:, "longitude"], reports.loc[5:, "latitude"] = reports.loc[
        4, ["longitude", "latitude"]
    ]
    assert clean(reports)[0]["time_ms"].tolist() == reports["time_ms"][:5].tolist()


@pytest.mark.parametrize("rows", [[6], [6, 7, 8], [3, 5, 12]])
@pytest.mark.parametrize(
    ("field", "error", "reason"),
    [
        ("altitude", 4000, "position or altitude spike"),
        ("latitude", 0.2, "position or altitude spike"),
        ("altitude", np.nan, "no usable altitude"),
        ("latitude", np.nan, "no usable position"),
    ],
)
def test_spoilt_reports_give_way_to_predictions(rows, field, error, reason):
    reports = flight(rate=1000)
    reports.loc[rows, field] += error
    cleaned, dropped = clean(reports)
    assert_flies_like(cleaned, flight(rate=1000))
    assert sum(dropped.values()) == len(rows) and set(dropped) <= {reason, JUST_PLACED}
    assert reason in LOSSES and (JUST_PLACED in dropped) == (reason == "no usable position")


def test_predictions_stop_after_half_a_minute_and_never_fill_a_hole():
    reports = flight(seconds=[0, 10, 20, 30, 40, 50, 60, 400, 410])
    reports.loc[2:6, "altitude"] = np.nan
    assert (clean(reports)[0]["time_ms"] // 1000 - NOON_S).tolist() == [0, 10, 20, 30, 40, 400, 410]


def test_a_jump_that_lasts_is_believed():
    reports = flight(seconds=range(60))
    reports.loc[20:, "altitude"] = 20_000.0
    cleaned, dropped = clean(reports)
    assert set(cleaned["altitude"][25:]) == {20_000}
    assert dropped == {"position or altitude spike": 5}


def test_a_wrong_first_report_does_not_condemn_the_track():
    reports = flight()
    reports.loc[0, "altitude"] = 1_000.0
    assert set(clean(reports)[0]["altitude"][2:]) == {35_000}


@pytest.mark.parametrize("place", [(0, 0), (-40, 180), (82, 20)])
def test_motion_is_derived_anywhere_on_earth(place):
    truth = flight(8, heading=80, rate=1500, sector=square(*place))
    cleaned, dropped = clean(truth.assign(**dict.fromkeys(MOTION, np.nan)))
    assert cleaned.loc[0, MOTION].isna().all()
    assert np.allclose(cleaned.loc[1:, MOTION], truth.loc[1:, MOTION], rtol=0, atol=0.2)
    assert dropped == {}


def test_nothing_is_derived_across_a_hole():
    cleaned, _ = clean(flight(seconds=[0, 10, 400, 410]).assign(groundspeed=np.nan))
    assert cleaned["groundspeed"].isna().tolist() == [True, False, True, False]


def test_a_callsign_holds_until_it_changes():
    reports = flight(seconds=[0, 10, 20, 30, 40]).assign(callsign=["", "ONE", "", "TWO", ""])
    assert clean(reports)[0]["callsign"].tolist() == ["", "ONE", "ONE", "TWO", "TWO"]


@pytest.mark.parametrize("sign", [{"altitude": ON_GROUND}, {"groundspeed": 25.0}])
def test_an_aircraft_that_has_landed_is_in_no_later_scene(sign):
    landing = flight(altitude=300, speed=130, seconds=range(-60, 10))
    landing.loc[58:, list(sign)] = list(sign.values())
    states = states_at(clean(landing)[0], [NOON_S - 3, NOON_S - 2, NOON_S])
    assert states["time_s"].tolist() == [NOON_S - 3]


def test_a_ground_flag_in_cruise_is_no_landing():
    reports = flight(seconds=range(-60, 10))
    reports.loc[60, "altitude"] = ON_GROUND
    assert len(states_at(clean(reports)[0], [NOON_S])) == 1


@pytest.mark.parametrize("flagged", [range(3, 9), range(3, 50)])
def test_a_flight_climbs_on_behind_a_false_ground_flag(flagged):
    truth = flight(altitude=21_000, rate=1200, seconds=range(0, 600, 10))
    reports = truth.copy()
    reports.loc[flagged, "altitude"] = ON_GROUND
    cleaned, dropped = clean(reports)
    assert_flies_like(cleaned, truth)
    assert dropped == {}


def test_a_taxiing_aircraft_that_is_listed_with_its_last_airborne_speed_stays_down():
    reports = flight(speed=20, seconds=range(0, 100, 10)).assign(groundspeed=260.0)
    reports.loc[1:, "altitude"] = ON_GROUND
    assert clean(reports)[1] == {"on the ground": 9}


def dirty_sky(seed):
    random = np.random.default_rng(seed)
    flights = []
    for name in ("4b1801", "4b1802", "4B1801"):
        steps = random.choice([0, 1, 10, 40, 115, 300], 150, p=[0.05, 0.3, 0.4, 0.1, 0.13, 0.02])
        flights.append(flight(altitude=9000, speed=200, seconds=steps.cumsum(), name=name))
    reports = pd.concat(flights, ignore_index=True)
    faults = [("altitude", v) for v in (np.nan, ON_GROUND, 30_000.0)] + [("callsign", "")] * 4
    for field, value in [*faults, ("latitude", 1.0), *((name, np.nan) for name in MOTION * 3)]:
        reports.loc[random.random(len(reports)) < 0.08, field] = value
    frozen = reports[["latitude", "longitude"]].where(pd.Series(random.random(450) > 0.1), axis=0)
    return reports.assign(**frozen.ffill())


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 10_000), st.integers(0, 4500), st.integers(1, 600))
def test_a_shuffled_window_cleans_as_the_whole_does(seed, start_s, length_s):
    def between(reports, first_s, last_s):
        within = (reports["time_ms"] // 1000 - NOON_S).between(first_s, last_s)
        return reports[within].reset_index(drop=True)

    def settled(reports):
        cleaned = between(clean(reports)[0], start_s, start_s + length_s)
        end_ms = (NOON_S + start_s + length_s + 1) * 1000
        return cleaned.assign(landed_ms=cleaned["landed_ms"].clip(upper=end_ms))

    whole = dirty_sky(seed)
    window = between(whole, start_s - LOOKBACK_S, start_s + length_s)
    pd.testing.assert_frame_equal(settled(window.sample(frac=1, random_state=0)), settled(whole))
