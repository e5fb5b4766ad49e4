import numpy as np
import pytest

from odm.airspace.cleaning import clean
from odm.airspace.flights import Conditions, Route, fly
from odm.airspace.frame import signed_degrees
from odm.airspace.scenes import build_scenes
from odm.airspace.states import states_at
from odm.airspace.tracks import REPORT_COLUMNS
from tests.traffic import NOON_S, square

SECTOR = square(70, 180)
DOGLEG = np.array([(-120.0, 0), (-40, 0), (40, 30), (120, 30)])


def traffic(evolving=0.0, separated=0.0, wind_kt=(0, 0)):
    routes = [Route(w, 1, 30_000, 40_000, evolving, evolving) for w in (DOGLEG, DOGLEG[::-1])]
    conditions = Conditions(wind_kt, scatter_nm=2, separated=separated, interval_s=10)
    starts_s = NOON_S + 30.0 * np.arange(120)
    return fly(np.random.default_rng(0), SECTOR.frame, routes, starts_s, conditions)


def test_eastbound_flights_take_odd_levels_and_westbound_even_ones():
    flights = traffic().groupby("icao24")[["altitude", "track"]].median()
    assert ((flights["altitude"] / 1000 % 2 == 1) == (flights["track"] < 180)).all()


def test_a_westerly_wind_speeds_eastbound_flights():
    reports = traffic(wind_kt=(50, 0))
    west, east = reports.groupby(reports["track"] < 180)["groundspeed"].mean()
    assert east - west == pytest.approx(100, abs=20)


def test_reported_velocities_agree_with_the_reported_positions():
    reports = traffic(evolving=1)
    motion = ["groundspeed", "track", "vertical_rate"]
    derived, dropped = clean(reports.assign(**dict.fromkeys(motion, np.nan)))
    assert not dropped
    assert reports.dtypes.astype(str).to_dict() == REPORT_COLUMNS
    error = (derived[motion] - reports[motion]).dropna()
    assert abs(error["groundspeed"].mean()) < 2
    assert np.quantile(abs(signed_degrees(error["track"])), 0.95) < 5
    assert error["vertical_rate"][reports["vertical_rate"].abs() > 500].abs().median() < 100


def test_fully_separated_traffic_never_loses_separation():
    def losses(reports):
        times_s = NOON_S + np.arange(0, 5000, 10)
        pairs = build_scenes(states_at(reports, times_s), SECTOR, times_s).pairs
        return ((pairs["distance_nm"] < 4.8) & (pairs["vertical_ft"] < 700)).sum()

    assert losses(traffic(evolving=0.5)) > 0
    assert losses(traffic(evolving=0.5, separated=1)) == 0
