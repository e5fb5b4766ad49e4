from dataclasses import replace

from odm.analysis.hotspots import Thresholds
from odm.sources.demo import demo_sectors
from odm.times import iso
from odm.workflows.base.configurations import define_configuration
from odm.workflows.base.sectors import combine_sectors, save_sectors
from odm.workflows.monitor.hotspots import set_thresholds
from tests.centre import END_S, START_S, add_reports, furnish, reports, timeline
from tests.command import odm, table
from tests.configured import configure, used
from tests.traffic import square

PERIOD = ("scheme", "--from", iso(START_S), "--to", iso(END_S - 60))


def test_the_command_splits_for_the_peak_by_the_timelines_levels_and_stores_nothing(centre):
    configure(centre, ("one", 0, 100))
    rows = table(*PERIOD)
    assert list(rows)[:3] == ["time", "configuration", "positions"]
    assert rows["positions"].tolist() == sorted(rows["positions"])
    assert rows["configuration"].iloc[[0, -1]].tolist() == ["one", "two"]
    at_peak = timeline(centre).pivot(index="time", columns="sector", values="level") == 5
    assert rows["overloaded"].tolist() == [
        at_peak.loc[row.time, row.sectors.split(";")].sum() for row in rows.itertuples()
    ]
    assert (
        rows["used_overloaded"].sum()
        == at_peak["NORTH"][:100].sum()
        > rows["overloaded"][:100].sum()
    )
    assert rows["used_positions"].isna().tolist() == [False] * 100 + [True] * 20
    assert used(centre) == [("one", 0, 100)]

    set_thresholds(centre, ["NORTH"], Thresholds(peak=2, sustained=2))
    assert table(*PERIOD)["positions"].sum() > rows["positions"].sum()
    assert table(*PERIOD, "--positions", "6-7=1")["positions"][-30:].max() == 1
    said = odm(*PERIOD, "--positions", "22-05=0").stderr
    assert "as few positions as are available at 04:30–05:00. The smallest needs 1." in said


def test_an_outage_at_the_peak_merges_nothing(caller):
    configure(furnish(caller, END_S - 3600, END_S - 1800))
    add_reports(caller, reports(END_S + 1800, END_S + 2400), "later")
    arguments = ("scheme", "--from", iso(END_S - 3600), "--to", iso(END_S + 2340))
    rows = table(*arguments)
    assert rows["overloaded"].isna().sum() > 50 and set(rows["positions"]) == {2}
    assert "There is no data at 06:0" in odm(*arguments).stderr


def test_a_sector_out_of_the_recordings_reach_is_not_merged_as_if_empty(caller):
    save_sectors(caller, [demo_sectors()[0], replace(square(-20, -15), name="DARK")])
    add_reports(caller, reports(START_S - 3600, START_S))
    combine_sectors(caller, "BOTH", ["AVALON", "DARK"])
    define_configuration(caller, "", "one", ["BOTH"])
    define_configuration(caller, "", "two", ["AVALON", "DARK"])
    night = ("scheme", "--from", iso(START_S - 3600), "--to", iso(START_S - 60))
    assert set(table(*night)["positions"]) == {2}
    assert "Never any data, so kept apart as far as can be: DARK." in odm(*night).stderr


def test_the_command_says_what_is_missing(centre):
    assert "no configurations yet" in odm(*PERIOD, fails=True).output
    configure(centre)
    assert "Marks are" in odm(*PERIOD, "--marks", 7, fails=True).output
    assert "no centre named" in odm(*PERIOD, "--centre", "X", fails=True).output
