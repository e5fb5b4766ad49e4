"""Second clicks, second tabs and forms that were left filled in."""

import pytest
from playwright.sync_api import expect

from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.workflows.base import accounts, models, sectors
from odm.workflows.base.caller import audit_log
from odm.workflows.ingest import imports, removal
from odm.workflows.voting import ballots, campaigns, consensus
from tests.centre import END_S, PASSWORD, START_S, add_reports, reports, signed_in
from tests.dashboard import Server, choose, new_page, press_for_next, settle, sign_in, visit
from tests.kinds import FOREIGN, two_kinds

pytestmark = pytest.mark.slow


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def confirm(page, question, answer):
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(question)
    dialog.get_by_role("button", name=answer).click()
    expect(dialog).to_have_count(0)
    settle(page)


def test_a_confirmation_acts_on_what_it_was_opened_for_and_on_nothing_else(browser, centre):
    def described():
        return {sector.name: sector.description for sector in sectors.list_sectors(centre)}

    add_reports(centre, reports(END_S, END_S + 60), "second")
    page, before = new_page(browser), described()
    with Server(centre.home.root) as server:
        visit(page, f"{server.url}/import")
        page.get_by_text("Type a sector").click()
        corners = "46, 6\n47, 6\n47, 7"
        typed = {"Name": "avalon", "Floor": "FL100", "Ceiling": "FL200"}
        for label, text in {**typed, "Corners, one a line, latitude first": corners}.items():
            page.get_by_label(label, exact=True).fill(text)
        press(page, "Save the sector")
        confirm(page, f"There is a sector AVALON ({before['AVALON']})", "Cancel")
        assert described() == before
        press(page, "Save the sector")
        confirm(page, "AVALON", "Yes, redraw it")
        assert described() == before | {"AVALON": "FL100 to FL200"}

        page.get_by_role("tab", name="In the workspace").click()
        press(page, "Remove this sector")
        confirm(page, "AVALON", "Yes, remove it")
        press(page, "Remove this import")
        confirm(page, "2: second", "Yes, remove it")
        assert list(described()) == ["BRIGADOON"] and list(imports.list_imports(centre)) == [1]

        press(page, "Remove this sector")
        expect(page.get_by_role("dialog")).to_contain_text("BRIGADOON")
        removal.remove_sector(centre, "BRIGADOON")
        sectors.save_sectors(centre, demo_sectors()[1:2])
        press(page, "Yes, remove it")
        expect(page.get_by_text("changed or removed meanwhile")).to_be_visible()
        assert list(described()) == ["BRIGADOON"]


def test_a_save_changes_what_the_form_shows_once_and_stays_on_its_account(browser, caller):
    signed_in(caller, "anna"), signed_in(caller, "chief", "supervisor"), signed_in(caller, "zoe")
    page = new_page(browser)
    password = page.get_by_label("New password", exact=True)
    form = page.get_by_test_id("stForm").filter(has_text="Its role")
    with Server(caller.home.root) as server:
        sign_in(page, f"{server.url}/people", "chief", PASSWORD)
        choose(page, "Account", "chief")
        password.fill("never to be set")
        form.get_by_text("Controller").click()
        press(page, "Save")
        expect(page.get_by_text("At least one supervisor")).to_be_visible()
        with pytest.raises(Refusal, match="wrong"):
            accounts.sign_in(caller.home, "chief", "never to be set")

        choose(page, "Account", "zoe")
        expect(password).to_have_value("")
        password.fill("a temporary one")
        press(page, "Save")
        expect(page.get_by_text("Saved zoe")).to_be_visible()
        expect(password).to_have_value("")
        accounts.reset_password(caller, "zoe", "one of her own")
        form.get_by_text("Supervisor").click()
        press(page, "Save")
        expect(page.get_by_role("combobox", name="Account")).to_have_value("zoe (supervisor)")
    assert accounts.sign_in(caller.home, "zoe", "one of her own")
    assert audit_log(caller)[0].action == "Made zoe an active supervisor"


def test_a_second_tab_keeps_the_first_vote_and_a_ruling_stays_on_its_scene(browser, centre):
    def levels():
        return consensus.votes_table(centre, "people")["level"].tolist()

    def vote_on_all(voter, level):
        while ballot := ballots.next_ballot(voter, campaign)[0]:
            ballots.vote(voter, ballot.task_id, level)

    chief = signed_in(centre, "chief", "supervisor")
    campaigns.send_to_campaign(
        centre, [("AVALON", START_S + 600), ("AVALON", START_S + 900)], "c", 3
    )
    [campaign] = campaigns.own_campaigns(chief)
    first = new_page(browser)
    with Server(centre.home.root) as server:
        sign_in(first, f"{server.url}/annotate", "chief", PASSWORD)
        second = new_page(browser, storage_state=first.context.storage_state())
        visit(second, f"{server.url}/annotate")
        press_for_next(first, "2")
        press_for_next(second, "5")
        expect(second.get_by_text("rated that scene 2 in another tab")).to_be_visible()
        assert levels() == [2]
        press_for_next(first, "u")
        press_for_next(first, "1")
        assert levels() == [1]

        vote_on_all(chief, 1), vote_on_all(signed_in(centre, "b"), 4)
        press_for_next(second, "5")  # on the last scene, after which no ballot can say so
        expect(second.get_by_role("alert").first).to_contain_text("that vote stands")
        visit(first, f"{server.url}/teach?tab=agreement")
        first.get_by_role("combobox", name="Scene").click()
        time = (option := first.get_by_role("option").last).inner_text().partition(": ")[0]
        option.click()
        settle(first)
        vote_on_all(signed_in(centre, "c"), 5)
        press(first, "3 Medium")
        expect(first.get_by_text("1 scene to rule on")).to_be_visible()
    assert audit_log(centre)[0].action == f"Ruled level 3 for {time}"


def test_a_damaged_model_breaks_no_page_and_can_be_rolled_back(
    browser, caller, tmp_path, plot_model
):
    two_kinds(caller, tmp_path, plot_model)
    for name in ("pictures-1", "pictures-2", "tracks"):
        models.promote(caller, name)
    models.find_model(caller, "pictures-2").path.write_bytes(b"junk")
    page = new_page(browser)
    damage = page.get_by_text("'pictures-2' gives no levels")
    with Server(caller.home.root) as server:
        for name in ("", "timeline"):
            visit(page, f"{server.url}/{name}")
            expect(page.get_by_text("The model tracks learnt").first).to_be_visible()
        choose(page, "Sector", "dots")
        expect(damage).to_be_visible()
        choose(page, "Model", "pictures-1")
        expect(page.locator(".odm-headline")).to_contain_text("confidence")

        visit(page, f"{server.url}/teach?tab=models")
        expect(damage).to_be_visible()
        expect(page.get_by_text("In use for dots: pictures-2 (damaged)")).to_be_visible()
        press(page, "Roll back to pictures-1")
        confirm(page, "pictures-2", "Roll back")
        expect(page.get_by_text("In use for dots: pictures-1")).to_be_visible()
        expect(page.get_by_text("In use for tracks: tracks")).to_be_visible()
    assert models.model_for(caller, FOREIGN).name == "pictures-1"
