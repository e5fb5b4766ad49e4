import numpy as np

from odm.airspace.cleaning import clean
from odm.airspace.states import states_at
from odm.analysis.extrapolation import projected
from tests.traffic import NOON_S, flight, scene_at_noon


def test_a_flight_that_will_level_off_below_the_sector_is_not_inbound():
    climbing = flight(altitude=22_000, rate=2000)
    assert len(scene_at_noon(climbing).aircraft) == 1
    assert scene_at_noon(climbing.assign(selected_altitude=24_000.0)).aircraft.empty


def test_a_flight_is_not_carried_or_projected_past_its_selected_level():
    descending = flight(altitude=31_100, rate=-3000).assign(selected_altitude=31_000.0)
    assert states_at(descending, [NOON_S + 9])["altitude"].tolist() == [31_000]
    later = projected(states_at(descending, [NOON_S - 60]), 240)
    assert later[["altitude", "vertical_rate"]].to_numpy().tolist() == [[31_000, 0]]


def test_a_selected_level_holds_for_two_minutes():
    selected_ft = [np.nan, 9000, np.nan, np.nan, np.nan]
    reports = flight(seconds=range(0, 300, 60)).assign(selected_altitude=selected_ft)
    assert clean(reports)[0]["selected_altitude"].fillna(0).tolist() == [0, 9000, 9000, 9000, 0]
