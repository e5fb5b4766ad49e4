import pytest

from odm.sources.demo import demo_sectors
from odm.times import DAY_S
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.monitor.comparison import busiest_watched
from odm.workflows.monitor.watchlist import Watchlist, remember
from odm.workflows.monitor.week import usual_week
from tests.centre import END_S, START_S, add_reports, furnish, reports, timeline
from tests.traffic import square


def test_compare_opens_on_the_watched_sectors_that_have_data(caller):
    save_sectors(caller, [square(47, 8)])
    sectors = list_sectors(furnish(caller, END_S - 600))

    def opening(*only):
        remember(caller, Watchlist(only=only))
        return {sector.name for sector in busiest_watched(caller, sectors, START_S, END_S)}

    assert opening() == opening("SQUARE") == {"AVALON", "BRIGADOON"}
    assert opening("SQUARE", "AVALON") == {"AVALON"}


def test_the_week_pools_the_minutes_of_like_weekdays(caller):
    save_sectors(caller, demo_sectors()[:1])
    for days, start_s in ((0, END_S - 2400), (7, END_S - 600), (9, END_S - 600)):
        traffic = reports(start_s)
        later = traffic.assign(time_ms=traffic["time_ms"] + 1000 * DAY_S * days)
        add_reports(caller, later, f"day {days}")
    days = [START_S // DAY_S + n for n in (0, 7, 9)]
    hours = usual_week(caller, list_sectors(caller)[0], days).hours
    known = hours.dropna().set_index(["weekday", "hour_utc"])
    assert known[["days", "minutes"]].T.to_dict("list") == {
        ("Monday", 5): [1, 10],
        ("Monday", 6): [2, 40],
        ("Wednesday", 6): [1, 10],
    }
    levels = timeline(caller).query("time.str.match('2026-06-0[18]T06')")["level"]
    assert known.loc[("Monday", 6), "mean_level"] == pytest.approx(levels.mean())
    assert known.loc[("Monday", 6), "minutes_sustained"] == (levels >= 4).sum()
