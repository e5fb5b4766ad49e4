import re

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from odm.times import DAY_S, iso
from odm.workflows.base.configurations import list_centres
from odm.workflows.plan.day import plan_day
from odm.workflows.plan.saved import Basis, saved_schemes
from tests.centre import START_S
from tests.configured import configure, used
from tests.dashboard import Server, choose, new_page, settle, visit

pytestmark = pytest.mark.slow

MARKUP = "<img src=x> ![a](b)"


def click(page, name, role="button"):
    page.get_by_role(role, name=name).click()
    settle(page)


def test_a_supervisor_enters_what_was_open_and_changes_saves_and_prints_the_advice(centre, browser):
    configure(centre)
    basis = Basis("past", START_S // DAY_S)
    hours = plan_day(centre, list_centres(centre)[""], basis).advised.position_hours
    page = new_page(browser)
    with Server(centre.workspace.root) as server:
        visit(page, f"{server.url}/configurations")
        choose(page, "Define", "Configuration one")
        choose(page, "Sectors, one position each", "AVALON")
        page.keyboard.press("Escape")
        expect(page.get_by_text("NORTH and AVALON cover the same airspace")).to_be_visible()
        choose(page, "Define", "Configuration two")
        page.get_by_role("textbox", name="Name", exact=True).fill(MARKUP)
        page.keyboard.press("Enter")
        settle(page)
        click(page, "Save the configuration")
        expect(page.get_by_role("cell", name="<img src=x>")).to_be_visible()
        page.get_by_role("textbox", name="From (UTC)").fill("04:30")
        page.get_by_role("textbox", name="Until (UTC)").fill("06:30")
        click(page, "Enter")
        expect(page.get_by_role("cell", name="04:30–06:30")).to_be_visible()
        assert used(centre) == [("one", 0, 120)]

        visit(page, f"{server.url}/?time={iso(START_S + 600)}")
        expect(page.locator(".strip th")).to_have_text(["NORTH"])
        expect(page.locator(".board .opened")).to_have_text("Configuration one, 1 position")

        click(page, re.compile("Plan$"), "link")
        totals = page.locator(".totals tr:has(td)")
        expect(totals).to_have_text(
            [re.compile(f"^Advised{hours:.1f}"), re.compile("^Really used2.0")]
        )
        choose(page, "Configuration", "2 positions")
        click(page, "Open it then")
        expect(totals.first).to_contain_text(f"Advised, changed by hand{hours + 0.5:.1f}")
        page.go_back()
        expect(totals).to_have_count(2)
        settle(page)
        page.go_forward()
        expect(totals).to_have_count(3)
        settle(page)

        click(page, "Positions available", "tab")
        page.get_by_role("spinbutton", name="Positions").fill("1")
        click(page, "Set")
        expect(page.get_by_text("More positions are open than are available at")).to_be_visible()
        expect(totals.first).to_contain_text("2.5")
        click(page, "Save")
        click(page, "Save the proposal")
        expect(totals.first).to_contain_text("Proposal “Monday 2026-06-01”2.5")
        page.reload()
        settle(page)
        expect(totals.first).to_contain_text("Proposal “Monday 2026-06-01”2.5")
        assert len(saved_schemes(centre, "")) == 1 and used(centre) == [("one", 0, 120)]
        with page.expect_download() as download:
            click(page, "Sheet to print")
        assert "Proposal “Monday 2026-06-01”" in download.value.path().read_text("utf-8")

        assert page.locator("[data-testid=stMain] img").count() == 0
        page.evaluate(AXE_SCRIPT)
        faults = page.evaluate("async () => (await axe.run('.odm-plan')).violations")
        assert not [f["id"] for f in faults if f["impact"] in ("serious", "critical")]

        visit(page, f"{server.url}/import")
        click(page, "Configurations", "tab")
        scheme = {
            "name": "a.cos",
            "mimeType": "text/plain",
            "buffer": b"01/06/2026;N;06:30;06:59;one;E",
        }
        panel = page.get_by_role("tabpanel", name="Configurations")
        panel.locator("input[type=file]").set_input_files(scheme)
        expect(panel).to_contain_text("an opening scheme with 1 period")
        settle(page)
        panel.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text("Imported a.cos")).to_be_visible()
        assert used(centre) == [("one", 0, 150)]
