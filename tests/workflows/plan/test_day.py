from dataclasses import replace

import numpy as np
import pytest

from odm.analysis.schemes import Rules
from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.times import DAY_S, iso
from odm.workflows.base.configurations import define_configuration, list_centres
from odm.workflows.base.openings import Opening
from odm.workflows.base.sectors import save_sectors
from odm.workflows.ingest.demo import simulated
from odm.workflows.ingest.plan_imports import add_plans
from odm.workflows.ingest.removal import consequences, remove_sector
from odm.workflows.plan import saved
from odm.workflows.plan.day import days_to_plan, plan_day
from odm.workflows.plan.saved import Basis
from odm.workflows.plan.sheet import sheet_html
from tests.centre import END_S, START_S, add_reports, reports
from tests.command import table
from tests.configured import PARTS, configure, used

DAY = START_S // DAY_S
PAST = Basis("past", DAY)


def plan(caller, basis=PAST, proposal=None, *changes):
    centre = list_centres(caller)[""]
    by_hand = [
        Opening(START_S % DAY_S + 60 * first, START_S % DAY_S + 60 * stop, centre.named(name))
        for name, first, stop in changes
    ]
    return plan_day(caller, centre, basis, proposal, by_hand)


def moved(traffic, days, hours=0):
    return traffic.assign(time_ms=traffic["time_ms"] + 1000 * (days * DAY_S + hours * 3600))


def test_a_change_by_hand_shows_its_cost_and_a_scheme_with_gaps_is_compared_fairly(centre):
    configure(centre, ("one", 0, 30), ("one", 90, 120))
    advised, changed = plan(centre), plan(centre, PAST, None, ("one", 100, 110))
    assert [label for label, _ in advised.totals] == [
        "Advised",
        "Really used",
        "Advised, in only those minutes",
    ]
    assert [result.position_hours for _, result in advised.totals[1:]] == [1, 1.5]
    assert advised.notes == []
    assert changed.chosen.position_hours == pytest.approx(advised.chosen.position_hours - 1 / 6)
    brief, swamped = changed.notes
    assert brief == "A configuration is open for less than 30 minutes at 06:10–06:30."
    assert "more than 5 minutes in ten at 06:10–06:20." in swamped
    worst = changed.overloads[0]
    assert (worst.sector, worst.start_s, worst.overloaded_min) == ("NORTH", START_S + 6000, 10)
    assert sum(o.overloaded_min for o in changed.overloads) == changed.chosen.overloaded_min


@pytest.mark.both_databases
def test_a_saved_proposal_never_becomes_the_record_and_outlasts_its_configurations(
    centre, controller
):
    basis = replace(PAST, rules=Rules(weight=3))
    made = plan(configure(centre), basis, None, ("two", 0, 30)).chosen.scheme
    with pytest.raises(Refusal, match="supervisor"):
        saved.save_scheme(controller, "Mine", made, basis)
    first = saved.save_scheme(centre, "Mine", made, basis)
    with pytest.raises(Refusal, match="already"):
        saved.save_scheme(centre, "mine", made, basis)
    saved.rename_scheme(
        centre, saved.save_scheme(centre, "mine", made, basis, replace=True), "Ours"
    )
    with pytest.raises(Refusal, match="meanwhile"):
        saved.remove_scheme(centre, first)

    [proposal] = saved.saved_schemes(controller, "")
    opened = plan(controller, PAST, proposal)
    assert (opened.chosen.scheme, proposal.basis) == (made, basis)
    assert opened.label == "Proposal “Ours”" and opened.used.scheme == used(centre) == []

    define_configuration(centre, "", "split", PARTS, list_centres(centre)[""].named("two"))
    assert plan(centre, PAST, proposal).chosen.scheme[0].configuration.name == "split"
    assert "split" in consequences(centre, "AVALON")[0]
    remove_sector(centre, "AVALON")
    assert "no usable configuration at 04:30–" in plan(centre, PAST, proposal).notes[0]
    remove_sector(centre, "NORTH")
    with pytest.raises(Refusal, match="no configuration covers the centre once"):
        plan(centre)


def test_a_typical_day_is_the_mean_of_its_weekdays_and_a_planned_one_has_only_plans(centre):
    configure(centre, ("two", 0, 120))
    quiet = reports(START_S - 7200, END_S - 7200)
    add_reports(centre, moved(quiet, 7, 2), "a quiet Monday")
    add_plans(centre, [("plans", simulated(moved(reports(), 8)))])
    assert days_to_plan(centre) == {
        "past": [DAY + 7, DAY],
        "typical": [DAY + 7],
        "planned": [DAY + 8],
    }

    busy, calm, typical, planned = (
        plan(centre, Basis(kind, DAY + days))
        for kind, days in [("past", 0), ("past", 7), ("typical", 7), ("planned", 8)]
    )
    assert typical.title == "A typical Monday, from 2 recorded days"
    assert np.array_equal(
        typical.load.overloaded, (busy.load.overloaded + calm.load.overloaded) / 2
    )
    assert calm.chosen.position_hours == 2 < typical.chosen.position_hours
    assert not calm.used.scheme
    assert typical.used_label == planned.used_label == "As used on 2026-06-01"

    period = (
        "scheme",
        "--from",
        iso(START_S + 8 * DAY_S + 600),
        "--to",
        iso(END_S + 8 * DAY_S - 600),
    )
    assert table(*period)["level"].isna().all()
    rows = table(*period, "--planned")
    assert rows["positions"].iloc[[0, -1]].tolist() == [1, 2] and rows["planned"].all()


def test_the_sheet_says_that_it_is_a_proposal_and_keeps_names_as_text(caller):
    name = '"><img src=x>'
    save_sectors(caller, [replace(demo_sectors()[0], name=name)])
    add_reports(caller, reports(END_S - 600))
    define_configuration(caller, "", name, [name])
    html = sheet_html(caller, plan(caller))
    assert "<img" not in html and "&lt;img" in html
    assert "Proposed opening scheme" in html and "06:20–06:30" in html
