import numpy as np
import pandas as pd
import pytest

from odm.airspace.entries import count_entries
from odm.airspace.places import Places
from tests.traffic import NOON_S, SQUARE, flight, sky

MINUTES = NOON_S + 60 * np.arange(-10, 11)
WHOLE = range(-600, 601, 10)


def entries(reports, minutes=MINUTES):
    """By minutes after noon."""
    counts = count_entries(Places(reports), SQUARE, minutes)
    return {(tick - NOON_S) // 60: n for tick, n in zip(minutes, counts, strict=True) if n}


def test_a_flight_that_cuts_a_corner_between_two_scenes_enters():
    corner = flight(-62, 56, heading=45, seconds=WHOLE)
    on_the_minute = corner[corner["time_ms"] % 60_000 == 0]
    assert not SQUARE.contains(
        *on_the_minute[["latitude", "longitude", "altitude"]].T.to_numpy()
    ).any()
    assert entries(corner) == {1: 1}


def test_each_flight_enters_once_through_the_side_or_the_floor():
    side, floor = (
        flight(-64, 0, seconds=WHOLE),
        flight(altitude=22_500, rate=1000, speed=200, seconds=WHOLE),
    )
    assert entries(sky(side, side, floor)) == {1: 2, 3: 1}


def test_a_flight_that_appears_inside_enters_unless_surveillance_has_just_begun():
    there, appears = flight(speed=100, seconds=WHOLE), flight(speed=100, seconds=range(0, 600, 10))
    assert entries(sky(there, appears)) == {0: 1}
    assert entries(appears, MINUTES[MINUTES != NOON_S - 60]) == {}


@pytest.mark.parametrize(("away_s", "again"), [(30, {}), (120, {3: 1})])
def test_a_flight_that_grazes_the_floor_has_not_left(away_s, again):
    reports = flight(altitude=25_000, speed=100, seconds=WHOLE)
    reports.loc[
        reports["time_ms"].between(1000 * NOON_S, 1000 * (NOON_S + away_s)), "altitude"
    ] -= 25
    assert entries(reports) == again


def test_a_flight_that_was_unheard_for_minutes_does_not_enter_again():
    heard = [flight(speed=100, seconds=part) for part in (range(-600, 0, 10), range(200, 600, 10))]
    assert entries(pd.concat(heard)) == {}


def test_an_entry_during_a_short_outage_counts_after_it():
    heard = [flight(-64, 0, seconds=part) for part in (range(-600, 0, 10), range(130, 600, 10))]
    assert entries(pd.concat(heard), MINUTES[~np.isin(MINUTES - NOON_S, [60, 120])]) == {3: 1}
