import numpy as np
import pytest

from odm.errors import Refusal
from odm.times import DAY_S
from odm.workflows.base.caller import audit_log
from odm.workflows.base.monitoring_values import (
    MonitoringValues,
    monitoring_values,
    set_monitoring_values,
)
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.explain.traffic import passages_during
from odm.workflows.monitor.counts import Counts, counts_between
from tests.centre import END_S, START_S, add_reports, reports
from tests.traffic import NOON_S, SQUARE, flight, sky


def counts(caller, start_s, end_s):
    sector = list_sectors(caller)[0]
    return counts_between(caller, [sector], start_s, end_s)[sector.name].listed


def test_entries_are_the_passages_that_the_timeline_lists(centre):
    tick = END_S - 600
    found = passages_during(centre, list_sectors(centre)[0].airspace, START_S, tick)
    [[_, short, long]] = counts(centre, tick, tick)
    for count, minutes in ((short, 20), (long, 60)):
        assert abs(count - sum(p.first_s > tick - 60 * minutes for p in found)) <= 1 < count


def test_a_window_reaches_over_midnight_and_needs_data(caller):
    """A flight enters every five minutes, and stays for fifteen."""
    midnight_s = NOON_S + DAY_S // 2
    one = flight(-64, 0, seconds=range(-300, 1200, 20))
    stream = sky(
        *(
            one.assign(time_ms=one["time_ms"] + 1000 * (DAY_S // 2 + 300 * n), callsign=f"A{n}")
            for n in range(-12, 12)
        )
    )
    save_sectors(caller, [SQUARE])
    add_reports(caller, stream)
    assert counts(caller, midnight_s + 180, midnight_s + 180) == [[3, 4, 12]]
    assert counts(caller, midnight_s - 1620, midnight_s - 1620) == [[3, 4, None]]


def test_an_outage_gives_no_count_that_is_too_low(centre):
    add_reports(centre, reports(END_S + 1800, END_S + 3600))
    after = counts(centre, END_S + 900, END_S + 3000)
    assert after[0] == [None] * 3 and after[20][1:] == [None, None]
    assert after[-1][1] > 5 and after[-1][2] is None


def test_a_disagreement_needs_a_value_a_count_and_a_level():
    rows = np.array([[9, 5, 0], [11, 5, 0], [10, 5, 0], [9, 21, 0], [11, 5, 0], [np.nan] * 3])
    level = np.array([3, 4, 4, 3, np.nan, 5])
    differs = Counts(rows, MonitoringValues(10, 20), 4).disagreement(level)
    assert differs.tolist() == ["", "", "level", "count", "", ""]
    assert set(Counts(rows, MonitoringValues(), 4).disagreement(level)) == {""}


def test_a_supervisor_sets_and_clears_a_sectors_values(centre, controller):
    with pytest.raises(Refusal, match="supervisor"):
        set_monitoring_values(controller, ["AVALON"], MonitoringValues(10))
    with pytest.raises(Refusal, match="from 1"):
        MonitoringValues(entries_60=0)
    for values in (MonitoringValues(10, None, 40), MonitoringValues()):
        set_monitoring_values(centre, ["avalon"], values)
        stored = monitoring_values(controller, ["AVALON", "BRIGADOON"])
        assert list(stored.values()) == [values, MonitoringValues()]
    assert "aircraft 10, entries in 20 min none" in audit_log(centre)[1].action
