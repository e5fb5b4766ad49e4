import numpy as np
import pandas as pd
import pytest

from odm.airspace.cleaning import clean
from odm.airspace.coverage import coverage, footprint, watched
from odm.airspace.indicators import formula_level, indicators
from odm.airspace.scenes import build_scenes
from odm.airspace.sectors import combine
from odm.airspace.states import states_at
from odm.sources.demo import DEMO_START_S, demo_reports, demo_sectors

MINUTES_S = DEMO_START_S + 60 * np.arange(1440)


@pytest.fixture(scope="module")
def reports():
    return demo_reports()


def test_the_day_is_always_the_same_and_needs_no_cleaning(reports):
    cleaned, dropped = clean(demo_reports())
    assert not dropped
    pd.testing.assert_frame_equal(cleaned[list(reports)], reports)
    assert (reports["time_ms"] // 1000 - DEMO_START_S).between(0, 86_399).all()


def test_every_sector_is_watched_all_day_with_a_calm_night_and_a_busy_morning(reports):
    states, cells = states_at(reports, MINUTES_S), footprint(reports)
    assert len(demo_sectors()) == 5
    for sector in demo_sectors():
        assert coverage(cells, sector) == "full"
        assert watched(reports, [], sector, MINUTES_S).all()
        levels = formula_level(indicators(build_scenes(states, sector, MINUTES_S)))
        assert set(levels) == {1, 2, 3, 4, 5}
        assert levels[60:180].mean() + 1 < levels[360:480].mean()


def test_no_aircraft_is_in_two_sectors(reports):
    place = reports["latitude"], reports["longitude"], reports["altitude"]
    assert np.sum([sector.contains(*place) for sector in demo_sectors()], axis=0).max() == 1


def test_flights_show_twenty_minutes_before_they_enter(reports):
    centre = combine("centre", demo_sectors())
    inside = centre.contains(reports["latitude"], reports["longitude"], reports["altitude"])
    appears, enters = (r.groupby("icao24")["time_ms"].min() for r in (reports, reports[inside]))
    assert (enters - appears[appears > 1000 * DEMO_START_S]).min() >= 20 * 60_000
