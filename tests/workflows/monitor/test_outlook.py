import numpy as np
import pandas as pd
import pytest
import shapely

from odm.analysis.outlook import AHEAD_MIN, Basis
from odm.sources.demo import demo_sectors
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.periods import levels_between
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.monitor.outlook import days_back, gather, outlooks
from tests.centre import END_S, START_S, add_as_plans, add_reports, furnish, reports
from tests.traffic import NOON_S, SQUARE, flight, sky

BUSY = np.arange(END_S - 2400, END_S - 900, 60)


def outlook(caller, minutes, sector="AVALON"):
    return outlooks(caller, list_sectors(caller), minutes).get(sector)


def at_noon(caller, column="level"):
    return outlook(caller, [NOON_S], "SQUARE").set_index("ahead_min")[column].to_dict()


def wave(middle_min, seconds, count=24):
    """Flights that are all inside for ten minutes, around so many minutes after noon."""
    flights = [
        flight(-8 * middle_min + 12 * (1 - n // 8), -49 + 14 * (n % 8), seconds=seconds).assign(
            icao24=f"{middle_min}-{n}", callsign=f"W{middle_min}X{n}"
        )
        for n in range(count)
    ]
    return pd.concat(flights, ignore_index=True)


def lone(first_s=-3000, last_s=0):
    """It circles the middle, and shows that the receiver works."""
    seconds = np.arange(first_s, last_s + 1, 20)
    places = SQUARE.frame.to_degrees(20 * np.sin(seconds / 300), 20 * np.cos(seconds / 300))
    circling = flight(speed=240, seconds=seconds, altitude=41_000, name="lone")
    return circling.assign(
        latitude=places[0], longitude=places[1], track=(90 + np.degrees(seconds / 300)) % 360
    )


def later(frame, seconds):
    return frame.assign(time_ms=frame["time_ms"] + 1000 * seconds)


@pytest.fixture
def box(caller):
    save_sectors(caller, [SQUARE])
    add_reports(caller, lone())
    return caller


def test_later_traffic_has_no_say(centre, tmp_path):
    tick = BUSY[10]
    cut_short = furnish(Caller.at_terminal(Workspace(tmp_path / "cut")), START_S, tick + 1)
    known_then = outlook(cut_short, [tick])
    pd.testing.assert_frame_equal(outlook(centre, [tick]), known_then)
    among_others = outlook(centre, BUSY).query("tick == @tick").reset_index(drop=True)
    pd.testing.assert_frame_equal(among_others, known_then)


def test_a_wave_is_foreseen_while_the_sector_is_still_empty(caller):
    wave = [
        flight(-130 - 12 * (n // 8), -49 + 14 * (n % 8), seconds=range(-300, 1, 20))
        for n in range(24)
    ]
    save_sectors(caller, [SQUARE])
    add_reports(caller, sky(*wave, flight(0, 0, speed=100, seconds=range(-3000, 1, 20))))
    found = outlook(caller, [NOON_S], "SQUARE").set_index("ahead_min")
    assert found["level"][5] <= 2
    assert found["level"][15] == 5


def test_the_range_widens_where_the_recording_stops_near_the_boundary(centre, tmp_path):
    near, frame, traffic = (
        Caller.at_terminal(Workspace(tmp_path / "near")),
        demo_sectors()[0].frame,
        reports(),
    )
    where = frame.to_xy(traffic["latitude"], traffic["longitude"])
    save_sectors(near, demo_sectors()[:1])
    add_reports(near, traffic[shapely.contains_xy(frame.outline.buffer(15), *where)])
    far, short = (outlook(caller, BUSY).query("ahead_min == 15") for caller in (centre, near))
    assert far["sight"].min() > 0.9 > 0.3 > short["sight"].max()
    assert (short["high"] - short["low"]).mean() > (far["high"] - far["low"]).mean() + 0.3
    assert ((short["low"] <= short["level"]) & (short["level"] <= short["high"])).all()


def test_a_minute_without_data_has_no_outlook(centre):
    assert outlook(centre, [END_S + 600]) is None


def test_plans_stand_in_for_the_flights_not_yet_seen(box):
    assert set(at_noon(box).values()) == {1} and set(at_noon(box, "basis").values()) == {
        Basis.TODAY
    }
    waves = [wave(n, range(60 * n - 600, 60 * n + 601, 120)) for n in (15, 120)]
    add_as_plans(box, pd.concat([lone(), *waves, wave(130, [7700, 7900], 1)]))
    levels = at_noon(box)
    assert levels[15] >= 4 <= levels[120] and levels[60] == 1 and 180 not in levels
    assert set(at_noon(box, "basis").values()) == {Basis.PLANS}


@pytest.mark.parametrize("named", [True, False])
def test_a_flight_that_is_seen_counts_once_and_as_late_as_it_is(box, named):
    plans = wave(0, range(-1800, 1801, 120), 5)
    plans = pd.concat([plans, wave(100, [5900, 6100], 1)])
    add_as_plans(box, plans if named else plans.assign(callsign=""))
    add_reports(box, later(wave(0, range(-1200, -899, 20), 5), 900))  # a quarter of an hour late
    _, evidence = gather(box, list_sectors(box), [NOON_S])["SQUARE"]
    add_reports(box, later(wave(0, range(-880, 600, 20), 5), 900))
    [then] = levels_between(box, list_sectors(box), NOON_S + 900, NOON_S + 900)
    assert (evidence.basis[0, :4] == Basis.PLANS).all() and then["aircraft"][0] == 5
    assert evidence.flown[0, AHEAD_MIN.index(15)] == pytest.approx(then["score"][0], abs=0.2)


def test_plans_that_have_done_worse_than_the_usual_level_are_set_aside(box):
    waves = [wave(n, range(60 * n - 600, 60 * n + 601, 120)) for n in (-20, 120, 170)]
    add_as_plans(box, pd.concat(waves))
    assert at_noon(box) == {5: 1, 10: 1, 15: 1}


def test_without_plans_the_same_weekday_stands_in(box):
    rush = pd.concat([wave(n, range(60 * n - 600, 60 * n + 601, 60)) for n in range(90, 151, 15)])
    add_reports(box, later(pd.concat([lone(last_s=14_000), rush]), -7 * DAY_S))
    add_reports(box, later(lone(last_s=14_000), -DAY_S))
    assert [at_noon(box)[ahead] for ahead in (30, 120)] == [1, 5]
    assert set(at_noon(box, "basis").values()) == {Basis.EARLIER_DAYS}


def test_the_usual_traffic_is_that_of_recent_earlier_days():
    assert days_back(range(101), 100) == [7, 14, 21]
    assert days_back([30, 95, 96, 98, 99, 100, 107], 100) == [1, 2, 4]
