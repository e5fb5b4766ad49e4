import numpy as np
import pandas as pd
import pytest

from odm.airspace.cleaning import clean
from odm.airspace.states import states_at
from tests.traffic import NOON_S, flight, square

INSTANTS_S = NOON_S + np.arange(20, 300, 5)
FINAL = {"altitude": 4000, "speed": 150, "rate": -700}
NAMES = [("4b1801", "~2b1801"), ("track 1 of 25/100", "track 9 of 25/101"), ("4b1801", "4b1802")]


def heard(name, seconds=range(0, 300, 5), callsign="", **how):
    return flight(name=name, seconds=seconds, **how).assign(callsign=callsign)


def counts(*flights):
    states = states_at(clean(pd.concat(flights))[0], INSTANTS_S)
    return set(states["time_s"].value_counts().reindex(INSTANTS_S, fill_value=0))


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize("callsigns", [("", ""), ("SWR1", ""), ("", "SWR1"), ("SWR1", "SWR1")])
def test_a_flight_under_two_identities_counts_once(names, callsigns):
    across_the_antimeridian = {"sector": square(60, 179.8), "rate": 1500}
    original = heard(names[0], callsign=callsigns[0], **across_the_antimeridian)
    twin = heard(
        names[1], range(2, 300, 12), callsigns[1], x=-0.6, y=0.3, **across_the_antimeridian
    )
    assert counts(original, twin.assign(altitude=twin["altitude"] + 150)) == {1}


@pytest.mark.parametrize("names", NAMES[:2])
def test_a_twin_on_final_approach_counts_once(names):
    assert counts(heard(names[0], **FINAL), heard(names[1], y=0.12, **FINAL)) == {1}


@pytest.mark.parametrize("heard_s", [range(0, 100, 5), range(102, 300, 5), [0, 5, 10, 202, 207]])
def test_a_twin_stands_in_while_the_original_is_not_heard(heard_s):
    assert counts(heard("4b1801", heard_s), heard("~2b1801", y=0.1)) == {1}


def test_the_identity_with_an_address_stays_and_a_namesake_far_away_too():
    addressed = heard("4b1801", callsign="SWR1")
    by_callsign = heard("SWR1", callsign="SWR1", x=-5)
    namesake = heard("track 7", callsign="SWR1", y=40)
    cleaned, dropped = clean(pd.concat([addressed, by_callsign, namesake]))
    assert set(cleaned["icao24"]) == {"4b1801", "track 7"}
    assert dropped == {"same flight under another identity": len(by_callsign)}


@pytest.mark.parametrize("names", NAMES)
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"altitude": 36_000}),
        ({"rate": 3000}, {"rate": 3000, "altitude": 36_000}),
        ({}, {"x": -3}),
        (FINAL, FINAL | {"x": -2.5}),
        (FINAL, FINAL | {"y": 0.21}),
    ],
)
def test_real_neighbours_are_never_merged(names, one, other):
    assert counts(heard(names[0], **one), heard(names[1], range(2, 300, 12), **other)) == {2}


@pytest.mark.parametrize(
    ("names", "callsigns"),
    [
        (("4b1801", "4b1802"), ("", "")),
        (("track 1 of 25/100", "track 2 of 25/100"), ("", "")),
        (("4b1801", "~2b1801"), ("ONE", "TWO")),
    ],
)
def test_the_closest_parallel_finals_stay_apart_where_the_source_tells_them_apart(names, callsigns):
    one = heard(names[0], callsign=callsigns[0], **FINAL)
    assert counts(one, heard(names[1], callsign=callsigns[1], y=0.12, **FINAL)) == {2}
