import re

import pytest
from playwright.sync_api import expect

from odm.airspace.trajectories import thinned
from odm.times import DAY_S, iso
from odm.workflows.base.monitoring_values import MonitoringValues, set_monitoring_values
from tests.centre import END_S, reports, timeline
from tests.configured import configure
from tests.dashboard import Server, choose, new_page, settle, visit

pytestmark = pytest.mark.slow


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()
    settle(page)


def write_tomorrows_points(path):
    points = thinned(reports(), 120)
    times = (points["time_ms"] + 1000 * DAY_S).astype("M8[ms]").dt.strftime("%d-%m-%Y %H:%M:%S")
    columns = {"ECTRL ID": points["icao24"], "Time Over": times}
    columns |= {"Flight Level": points["altitude"] / 100}
    points[["latitude", "longitude"]].assign(**columns).to_csv(path, index=False)
    return path


def test_a_supervisor_reads_the_counts_imports_plans_and_tries_a_delay(centre, browser, tmp_path):
    configure(centre)
    set_monitoring_values(centre, ["BRIGADOON"], MonitoringValues(occupancy=99, entries_60=500))
    levels, tick = timeline(centre).query("sector == 'BRIGADOON'").set_index("time"), END_S - 3000
    time = levels.loc[iso(tick) :].query("level >= 4").index[0]
    entries = levels.loc[:time, "entries"].tail(60).sum()
    page, words = new_page(browser), "The level is high, although the counts are within"
    with Server(centre.workspace.root) as server:
        visit(page, f"{server.url}/?time={time}")
        strip = page.locator(".strip", has_text="BRIGADOON")
        expect(strip.locator("td").nth(3)).to_have_text(f"{entries}/500")
        expect(page.locator(".notes")).to_contain_text(f"≠ BRIGADOON: {words}")
        strip.click()
        expect(page.locator(".counts")).to_contain_text(f"60 min {entries}/500{words}")
        settle(page)

        visit(page, f"{server.url}/import")
        click(page, "Plans", "tab")
        upload = page.get_by_role("tabpanel", name="Plans").locator("input[type=file]")
        upload.set_input_files(write_tomorrows_points(tmp_path / "filed.csv"))
        expect(page.get_by_text(re.compile(r"plans of \d+ flights"))).to_be_visible()
        settle(page)
        click(page, "Import")

        visit(page, f"{server.url}/timeline?sector=BRIGADOON")
        click(page, "Planned", "radio")
        expect(page.get_by_text("Planned, not flown.")).to_be_visible()
        expect(page.locator(".legendtext", has_text="90% range")).to_be_visible()
        expect(page.locator(".investigation")).to_have_count(0)
        page.go_back()
        expect(page.locator(".odm-headline")).to_contain_text("aircraft")
        settle(page)

        visit(page, f"{server.url}/plan?kind=planned")
        click(page, "Hotspots", "tab")
        choose(page, "Delay", "30 min")
        expect(page.get_by_role("row", name="in the hotspot")).to_contain_text("→")
        expect(page.locator(".legendtext", has_text="After")).to_be_visible()
