import re
from dataclasses import replace

import pytest
from click.testing import CliRunner

from odm.cli import main
from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.times import DAY_S, iso
from odm.workflows.assess.periods import levels_between
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.monitor.hotspots import find_hotspots
from odm.workflows.monitor.report import shift_report
from tests.centre import END_S, START_S, add_reports, reports, timeline


def rows(html, section):
    table = html.split(f"<h2>{section}</h2>")[1].split("<h2>")[0]
    return [
        [
            re.sub("<.*?>", "", cell).strip()
            for cell in re.findall(r"<t[hd].*?>(.*?)</t[hd]>", row, re.S)
        ]
        for row in table.split("<tr>")[2:]
    ]


def test_the_command_reports_the_timelines_minutes_and_overwrites_nothing(centre, tmp_path):
    path = tmp_path / "shift.html"
    command = ["report", "--from", iso(START_S), "--to", iso(END_S + 29 * 60), str(path)]
    assert CliRunner().invoke(main, command).exit_code == 0
    html, avalon = path.read_text(), timeline(centre).query("sector == 'AVALON'")
    name, mean, _, most, *minutes, _ = rows(html, "Sectors")[0]
    assert (name, mean, int(most)) == (
        "AVALON",
        f"{avalon['level'].mean():.1f}",
        avalon["aircraft"].max(),
    )
    assert list(map(int, minutes)) == [*((avalon["level"] == n).sum() for n in range(1, 6)), 30]
    hotspots = find_hotspots(
        centre, levels_between(centre, list_sectors(centre), START_S, END_S + 1740)
    )
    assert hotspots
    assert [(row[0], row[2], row[4]) for row in rows(html, "Hotspots")] == [
        (h.sector, f"{h.minutes} min", h.cause) for h in hotspots
    ]
    assert "Ended without data" in html
    assert "learnt a formula on simulated traffic" in html
    assert "exists" in CliRunner().invoke(main, command).output


def test_names_stay_text_and_nothing_is_fetched(caller):
    name = '"><script>x</script>{{7*7}}'
    save_sectors(caller, [replace(demo_sectors()[1], name=name)])
    add_reports(caller, reports())
    html = shift_report(caller, list_sectors(caller), START_S, END_S)
    assert "&#34;&gt;&lt;script&gt;x&lt;/script&gt;{{7*7}}" in html
    assert not re.search(r"<script|src=|href=|url\((?!#)|@import", html)


def test_no_data_is_never_a_level(centre):
    html = shift_report(centre, list_sectors(centre), END_S + 3600, END_S + 7199)
    assert set(re.findall('data-level="(.*?)"', html)) == {"none"}
    assert rows(html, "Sectors")[0] == ["AVALON", "No data", "60", "–"]


def test_partial_levels_are_marked(caller):
    save_sectors(caller, demo_sectors()[:1])
    add_reports(caller, reports().query("altitude > 35_000"))
    assert (
        rows(shift_report(caller, list_sectors(caller), START_S, END_S), "Sectors")[0][0]
        == "AVALON (partial)"
    )


@pytest.mark.parametrize("end_s", [START_S - 1, START_S + 32 * DAY_S])
def test_a_senseless_period_is_refused(centre, end_s):
    with pytest.raises(Refusal, match="report"):
        shift_report(centre, list_sectors(centre), START_S, end_s)
