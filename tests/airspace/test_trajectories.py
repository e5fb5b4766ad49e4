import numpy as np
import pandas as pd
import pyproj
import pytest

from odm.airspace.cleaning import clean
from odm.airspace.frame import EARTH_RADIUS_NM, signed_degrees
from odm.airspace.states import states_at
from odm.airspace.trajectories import POINT_COLUMNS, joined, joined_size
from tests.traffic import NOON_S

GLOBE = pyproj.Geod(a=EARTH_RADIUS_NM, b=EARTH_RADIUS_NM)


def points(*rows, flight="flight 1", callsign="TST1"):
    """Each row is the seconds after noon, a latitude, a longitude and an altitude."""
    rows = [(1000 * (NOON_S + seconds), flight, callsign, *place) for seconds, *place in rows]
    return pd.DataFrame(rows, columns=POINT_COLUMNS).astype({"altitude": float, "latitude": float})


def seconds(reports):
    return (reports["time_ms"] // 1000 - NOON_S).tolist()


@pytest.mark.parametrize("seed", range(10))
def test_a_leg_of_any_length_is_flown_on_its_great_circle(seed):
    random = np.random.default_rng(seed)
    north, east, course = random.uniform([-80, -180, 0], [80, 180, 360])
    lasts_s = 30 * int(random.integers(1, 900))
    end_east, end_north, _ = GLOBE.fwd(east, north, course, lasts_s / 8)
    given = points((lasts_s, end_north, end_east, 39_000), (0, north, east, 30_000))
    reports, at_s = joined(given), np.arange(0, lasts_s + 1, 30)
    longitude, latitude, back = GLOBE.fwd(*np.broadcast_arrays(east, north, course, at_s / 8))
    assert seconds(reports) == at_s.tolist() and joined_size(given) == len(at_s)
    assert np.allclose(reports["latitude"], latitude, atol=1e-6)
    assert np.allclose(signed_degrees(reports["longitude"] - longitude), 0, atol=1e-6)
    assert np.allclose(signed_degrees(reports["track"] - back - 180), 0, atol=1e-5)
    assert np.allclose(reports["groundspeed"], 450)
    assert np.allclose(reports["altitude"], 30_000 + 9_000 * at_s / lasts_s)
    assert np.allclose(reports["vertical_rate"], 9_000 * 60 / lasts_s)


def test_a_flight_is_in_the_scenes_from_its_first_point_to_its_last():
    short = points((10, 46, 7, 30_000), (120, 46, 7.3, 30_000), (235, 46.2, 7.3, 30_000))
    other = points((0, 40, 7, 30_000), (600, 41, 7, 30_000), flight="flight 2")
    reports = joined(pd.concat([other, short]))
    own = reports[reports["icao24"] == "flight 1"]
    assert seconds(own) == list(range(30, 240, 30))
    assert own["track"].round().tolist() == [90] * 3 + [0] * 4
    states = states_at(reports, NOON_S + np.arange(0, 600, 60))
    assert (states["time_s"][states["icao24"] == "flight 1"] - NOON_S).tolist() == [60, 120, 180]


def test_taxiing_and_the_night_between_two_flights_of_one_id_are_not_flown():
    today = [(0, 46, 7, 0), (600, 46, 7, 0), (660, 46, 7.1, 2_000)]
    tomorrow = [(80_010, 46, 9, 2_000), (80_040, 46, 9.05, 2_000)]
    assert seconds(joined(points(*today, *tomorrow))) == [600, 630, 660, 80_010, 80_040]


def test_two_plans_along_one_route_stay_two_flights():
    route = (0, 46, 7, 35_000), (600, 46, 8.8, 35_000)
    both = pd.concat([points(*route, flight=f"flight {n}", callsign="") for n in (1, 2)])
    assert clean(joined(both))[0]["icao24"].value_counts().tolist() == [21, 21]


def test_single_points_give_no_report():
    assert joined(points((0, 46, 7, 30_000))).empty and joined(points()).empty
