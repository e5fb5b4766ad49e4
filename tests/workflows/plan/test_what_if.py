from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from odm.errors import Refusal
from odm.store.workspace import Workspace
from odm.workflows.assess.periods import levels_between
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.plan.what_if import Measure, Trouble, candidates, what_if
from tests.centre import add_as_plans, add_reports
from tests.traffic import NOON_S, flight, sky, square

SECTORS = {
    "UPPER": square(floor_ft=33_000),
    "LOWER": square(ceiling_ft=33_000),
    "NEXT": square(0, 2, floor_ft=33_000),
    "ASIDE": square(2, 0),
}
SECONDS = range(-1800, 1801, 20)


def traffic(late_s=0, altitude=35_000):
    """`A` is in conflict with two others at noon. The last keeps every sector in the record."""
    chosen = flight(-20, 0, seconds=SECONDS, altitude=altitude)
    others = [flight(0, y, heading=90 + y * 4.5, seconds=SECONDS) for y in (-20, 20)]
    level = [flight(0, 10 * n, altitude=37_000, seconds=SECONDS) for n in range(-4, 5)]
    slow = flight(0, 0, heading=0, speed=100, altitude=29_000, seconds=range(-4000, 5000, 20))
    chosen["time_ms"] += 1000 * late_s
    return sky(chosen, *others, *level, slow).assign(callsign=lambda r: r["icao24"].str.upper())


def trouble_in(caller, planned, **changes):
    save_sectors(caller, [replace(sector, name=name) for name, sector in SECTORS.items()])
    (add_as_plans if planned else add_reports)(caller, traffic(**changes))
    upper, *others = list_sectors(caller)
    return Trouble(upper, NOON_S - 120, NOON_S + 120, tuple(others), planned)


@pytest.mark.parametrize("planned", [False, True])
@pytest.mark.parametrize(
    ("measure", "flown", "sectors"),
    [
        ({"delay_min": 20}, {"late_s": 1200}, ["UPPER", "NEXT"]),
        ({"cap_ft": 31_000}, {"altitude": 31_000}, ["UPPER", "LOWER", "NEXT"]),
    ],
)
def test_a_measure_gives_what_flying_so_would_have_given(
    caller, tmp_path, planned, measure, flown, sectors
):
    trouble = trouble_in(caller, planned)
    flights = candidates(caller, trouble)
    assert len(flights) == 12 and {each.callsign for each in flights[:3]} == set("ABC")
    [chosen] = (each for each in flights if each.callsign == "A")
    effect = what_if(caller, trouble, Measure(chosen.flight, **measure))
    assert [change.sector for change in effect.changes] == sectors
    assert bool(effect.cautions) == ("cap_ft" in measure)  # nothing is open below NEXT

    trouble_in(other := Caller.at_terminal(Workspace(tmp_path / "other")), planned, **flown)
    for change in effect.changes:
        assert np.nanmax(abs(change.aircraft[0] - change.aircraft[1])) == 1
        for own, score in zip((caller, other), change.score, strict=True):
            chosen = [sector for sector in list_sectors(own) if sector.name == change.sector]
            [truth] = levels_between(own, chosen, *change.minutes[[0, -1]], planned=planned)
            assert pd.Series(score - truth["score"]).abs().max() < 0.01


def test_a_delay_into_a_time_without_data_is_no_gain_and_nonsense_is_refused(caller):
    trouble = replace(trouble_in(caller, False), others=())
    name = candidates(caller, trouble)[0].flight
    for measure in (Measure(name, 61), Measure(name, -1), Measure(name, 0, 0), Measure("gone", 5)):
        with pytest.raises(Refusal):
            what_if(caller, trouble, measure)
    assert candidates(caller, replace(trouble, planned=True)) == []

    add_reports(caller, traffic(9000).query("callsign == 'A'"))
    late = replace(trouble, start_s=NOON_S + 9000, end_s=NOON_S + 9240)
    [again] = candidates(caller, late)
    assert "without data" in what_if(caller, late, Measure(again.flight, 45)).cautions[0]
