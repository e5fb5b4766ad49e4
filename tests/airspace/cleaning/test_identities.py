"""One identity with several aircraft, or with one aircraft from several sources."""

import numpy as np
import pandas as pd
import pytest

from odm.airspace.cleaning import LOSSES, clean
from odm.airspace.frame import advance
from odm.airspace.states import states_at
from odm.airspace.tracks import MOTION, REPORT_COLUMNS
from tests.traffic import NOON_S, flight, square

INSTANTS_S = NOON_S + np.arange(120, 900, 15)
LACKING = [{}, {"callsign": ""}, dict.fromkeys(MOTION, np.nan)]


def heard(every_s=10, first_s=0, last_s=900, name="4b1801", **how):
    return flight(seconds=np.arange(first_s, last_s + 1, every_s), name=name, **how)


def stamped(reports, late_s, jitter_s=0):
    late_s = late_s + np.random.default_rng(0).uniform(-jitter_s, jitter_s, len(reports))
    return reports.assign(time_ms=reports["time_ms"] + np.round(1000 * late_s).astype(np.int64))


def states(*parts, **lacking):
    reports = pd.concat(parts, ignore_index=True).assign(**lacking)
    return states_at(clean(reports[reports["time_ms"] >= 1000 * NOON_S])[0], INSTANTS_S)


def assert_is(found, *flights):
    """At every instant, the flights and no others, each to within a quarter of a mile."""
    truth = pd.concat(states_at(reports, INSTANTS_S) for reports in flights)
    assert found["time_s"].tolist() == sorted(truth["time_s"])
    pairs = truth.reset_index(drop=True).reset_index().merge(found, on="time_s")
    off = [
        pairs[f"{name}_x"] - pairs[f"{name}_y"] for name in ("latitude", "longitude", "altitude")
    ]
    error_nm = 60 * np.hypot(off[0], off[1]) + abs(off[2]) / 1000
    assert error_nm.groupby(pairs["index"]).min().max() < 0.25


@pytest.mark.parametrize("lacking", LACKING)
@pytest.mark.parametrize(
    ("every_s", "late_s", "jitter_s"),
    [
        (10, 35, 0),
        (10, 300, 0),
        (15, -240, 0),
        (30, 600, 0),
        (30, -45, 0),
        (4, 90, 4),
        (10, -90, 4),
    ],
)
def test_the_source_ahead_is_believed_unless_it_is_the_lesser_or_less_steady(
    every_s, late_s, jitter_s, lacking
):
    wrong = stamped(heard(every_s, -600, 1500, rate=600), late_s, jitter_s)
    assert_is(states(heard(rate=600), wrong, **lacking), heard(rate=600))


def test_a_late_feed_is_no_loss_and_leaves_the_other_as_it_was():
    cleaned, dropped = clean(pd.concat([heard(), stamped(heard(last_s=860), 35)]))
    settled = cleaned[cleaned["time_ms"] >= 1000 * (NOON_S + 60)].reset_index(drop=True)
    pd.testing.assert_frame_equal(settled[list(REPORT_COLUMNS)], heard(first_s=60))
    assert sum(dropped.get(reason, 0) for reason in LOSSES) <= 2


def test_a_late_feed_does_not_fly_on_when_its_flight_has_gone():
    found = states(heard(last_s=400), stamped(heard(last_s=400), 240))
    assert (
        NOON_S + 390 <= found["time_s"].max() <= NOON_S + 490
    )  # a silent sky is held for a minute


def test_a_late_feed_takes_over_a_flight_that_only_it_still_hears():
    found = states(heard(last_s=400), stamped(heard(), 35))
    assert found["time_s"].tolist() == INSTANTS_S.tolist()


def test_a_slow_clock_does_not_bring_a_flight_into_range_early():
    def newcomer(every_s):
        return heard(every_s, first_s=600, name="4b1802", y=30)

    wrong = stamped(pd.concat([heard(15, last_s=1200), newcomer(15)]), -240)
    found = states(heard(4), newcomer(4), wrong)
    seen_s = found["time_s"][found["icao24"] == "4b1802"] - NOON_S
    assert [s for s in seen_s if s > 375] == list(range(615, 900, 15))


@pytest.mark.parametrize("lacking", LACKING[:2])
def test_a_flight_in_a_hold_is_not_taken_for_its_own_late_copy(lacking):
    orbit = heard(5, altitude=9000, speed=210)
    bearing = 1.5 * (orbit["time_ms"] / 1000 - NOON_S)
    latitude, longitude = advance(0, 0, bearing, 210 / 15 / (2 * np.pi))
    orbit = orbit.assign(latitude=latitude, longitude=longitude, track=(bearing + 90) % 360)
    # The late feed's clock jumps, which leaves a strand that ends on the hold.
    late = pd.concat([stamped(orbit[:40], 33), stamped(orbit[40:], 48)])
    assert_is(states(orbit, late, **lacking), orbit)


@pytest.mark.parametrize("lacking", LACKING)
@pytest.mark.parametrize("first_s", [0, 3])
@pytest.mark.parametrize(
    "other",
    [
        {"x": 60, "heading": 270, "altitude": 36_000},
        {"x": 60, "y": -60, "heading": 0, "altitude": 34_000},
        {"x": -4, "altitude": 36_000},
        {"x": -10, "speed": 460},
        {"y": 6},
    ],
)
def test_aircraft_that_share_an_address_each_keep_their_track(other, first_s, lacking):
    second = heard(first_s=first_s, **other).assign(callsign="OTHER")
    assert_is(states(heard(), second, **lacking), heard(), second)


@pytest.mark.parametrize("lacking", LACKING)
@pytest.mark.parametrize("place", [(0, 0), (-40, 180)])
def test_flights_in_trail_under_a_placeholder_are_no_copies_of_each_other(place, lacking):
    stream = [
        heard(x=-8 * n - 30, name="000000", sector=square(*place)).assign(callsign=f"TST{n}")
        for n in range(4)
    ]
    assert states(*stream, **lacking).groupby("time_s").size().tolist() == [4] * len(INSTANTS_S)


def test_aircraft_that_share_an_address_are_named_by_their_callsigns():
    stacked = heard(altitude=36_000).assign(callsign="OTHER")
    assert set(states(heard(), stacked)["icao24"]) == {"4b1801/4B1801", "4b1801/OTHER"}


@pytest.mark.parametrize("callsigns", [["SAME"], ["ONE", "TWO", "TWO"]])
def test_callsigns_that_are_shared_or_mixed_up_too_do_not_merge_aircraft(callsigns):
    flights = [heard(), heard(x=60, y=20, heading=270)]
    mixed = [f.assign(callsign=np.resize(callsigns, len(f))) for f in flights]
    assert_is(states(*mixed), *flights)
