"""Everything that follows the sectors that were really open."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select

from odm.analysis.hotspots import Thresholds
from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.store.schema import FrozenScene
from odm.ui.overview.board import board_view
from odm.workflows.assess.periods import levels_between
from odm.workflows.base.centres import set_centres
from odm.workflows.base.configurations import Configuration, define_configuration
from odm.workflows.base.openings import Opening, enter_opening, overlaid, worked_sectors
from odm.workflows.base.sectors import combine_sectors, find_sectors, list_sectors, save_sectors
from odm.workflows.ingest.removal import remove_sector
from odm.workflows.monitor.hotspots import find_hotspots, set_thresholds
from odm.workflows.monitor.report import shift_report
from odm.workflows.voting.campaigns import start_campaign
from tests.centre import END_S, START_S
from tests.configured import PARTS, configure

ALWAYS = Thresholds(sustained=2, sustained_min=1)  # from minute 60 on, all three are above it


@pytest.fixture
def opened(centre):
    """With a gap from minute 100 to 110."""
    configure(centre, ("one", 0, 80), ("two", 80, 100), ("two", 110, 120))
    set_thresholds(centre, PARTS, ALWAYS)
    return centre


def period(caller, first=0):
    return levels_between(caller, list_sectors(caller), START_S + 60 * first, END_S - 60)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 6), st.sampled_from("ab "))))
def test_each_minute_has_what_was_entered_for_it_last(entries):
    expected, found = np.full(20, " "), np.full(20, " ")
    for first, length, name in entries:
        expected[first : first + length] = name
    layers = [Opening(a, a + n, Configuration("", c, (*c.strip(),))) for a, n, c in entries]
    for each in overlaid(layers, 2, 15):
        found[each.start_s : each.end_s] = each.configuration.name
    assert "".join(found) == f"  {''.join(expected[2:15])}     "


def test_a_sector_has_hotspots_only_while_it_is_open_or_nothing_is_known(opened):
    found = [
        (h.sector, (h.start_s - START_S) // 60 + h.minutes, h.ending)
        for h in find_hotspots(opened, period(opened, 70))
    ]
    assert found == [
        ("NORTH", 80, "closed"),
        ("AVALON", 120, "open"),
        ("BRIGADOON", 120, "open"),
        ("NORTH", 110, "closed"),
    ]


def test_the_overview_shows_the_open_sectors_of_its_minute(opened):
    def view(minute):
        tick = START_S + 60 * minute
        return board_view(opened, period(opened), tick, tick, END_S - 60)

    def shown(minute):
        seen = view(minute)
        names = [strip["sector"] for strip in seen["strips"]]
        assert set(names) == {shape["sector"] for shape in seen["map"]["shapes"]}
        return names, *seen["opened"]

    assert shown(79) == (["NORTH"], "Configuration one, 1 position")
    assert shown(80) == ([*PARTS], "Configuration two, 2 positions")
    assert shown(105)[0] == [*PARTS, "NORTH"] and "No opening scheme" in shown(105)[1]
    lane = view(80)["heat"][0]
    assert lane["levels"].count("-") == 80 and 'data-level="none"' not in lane["bars"]


def test_who_watches_a_sector_sees_the_one_that_took_it_in(opened):
    def worked(first, last):
        span = START_S + 60 * first, START_S + 60 * last
        return [s.name for s in worked_sectors(opened, find_sectors(opened, ["AVALON"]), *span)]

    assert worked(0, 79) == ["NORTH"] and worked(0, 80) == ["AVALON", "NORTH"]
    assert worked(80, 119) == ["AVALON"]
    remove_sector(opened, "NORTH")  # or nobody would see that airspace
    assert worked(0, 79) == ["AVALON"]


def test_a_sector_that_no_configuration_names_is_closed_whatever_its_centre(caller):
    """NEST groups sectors under their centre, and gives configurations for its clusters."""
    save_sectors(caller, demo_sectors()[:3])
    set_centres(caller, dict.fromkeys([*PARTS, "CAMELOT"], "ACC"))
    combine_sectors(caller, "NORTH", PARTS)
    combine_sectors(caller, "ACROSS", ["NORTH", "CAMELOT"])
    define_configuration(caller, "CLUSTER", "one", ["NORTH"])
    enter_opening(caller, "CLUSTER", "one", START_S, END_S)
    worked = worked_sectors(caller, list_sectors(caller), START_S, START_S)
    assert [sector.name for sector in worked] == ["CAMELOT", "NORTH"]


def test_the_report_gives_the_scheme_and_counts_no_closed_minute_as_one_without_data(opened):
    html = "".join(shift_report(opened, list_sectors(opened), START_S, END_S - 60).split("\n"))
    assert "<td>06:10</td><td>06:20</td><td" in html and "Not known, so every" in html
    assert "<td>0</td><td>1 (40 min)</td><td>80</td>" in html
    assert "Ended when the sector closed." in html


def test_a_campaign_asks_only_about_sectors_that_were_open(opened, controller):
    start_campaign(opened, "all", ["AVALON"], 120, seed=0)
    with opened.workspace.read() as db:
        assert min(db.scalars(select(FrozenScene.tick))) >= START_S + 80 * 60
    with pytest.raises(Refusal, match="closed throughout"):
        start_campaign(opened, "none", ["BRIGADOON"], 5, end_s=START_S + 3600)
    with pytest.raises(Refusal, match="supervisor"):
        enter_opening(controller, "", "one", START_S, END_S)
