import re

import pytest
from playwright.sync_api import expect

from odm.workflows.base import models
from odm.workflows.base.caller import Caller
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.voting import campaigns, consensus
from tests.centre import PASSWORD, START_S, furnish, signed_in, write_formula_votes
from tests.dashboard import (
    Server,
    choose,
    new_page,
    press_for_next,
    ready_ballot,
    settle,
    sign_in,
    visit,
)

pytestmark = pytest.mark.slow


def go(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()
    settle(page)


def test_a_new_user_sees_the_demo_and_a_vote_outlasts_a_restart(browser, tmp_path):
    page, hosts = new_page(browser), set()
    page.on("request", lambda request: hosts.update(re.findall(r"^https?://([^/:]+)", request.url)))
    with Server(tmp_path / "workspace") as server:
        visit(page, server.url)
        expect(page.get_by_text("a fictional centre")).to_be_visible()
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")

        go(page, "Timeline")
        expect(page.get_by_text("learnt a formula on simulated traffic").first).to_be_visible()
        expect(page.locator(".radar .flight.inside").first).to_be_attached()
        headline = page.locator(".odm-headline")
        page.locator(".chart .band").first.click(position={"x": 20, "y": 2}, force=True)
        expect(headline).to_contain_text(re.compile(r"^00:\d\d UTC"))
        clicked = headline.inner_text()
        page.get_by_role("button", name="Later").click()
        expect(headline).not_to_contain_text(clicked[:5])
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert len(download.value.path().read_text().splitlines()) == 1441

        go(page, "Embedding")
        expect(page.locator(".map[data-points] canvas")).to_be_visible()

        go(page, "Annotate")
        for part in (".ballot .radar", "[data-action='5']"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        press_for_next(page, "4")
        expect(page.get_by_text("Saved: 4 Higher")).to_be_visible()
        server.kill()
        server.start()
        visit(page, f"{server.url}/annotate")
        expect(page.get_by_text("1 rated")).to_be_visible()
    assert hosts == {"127.0.0.1"}


def test_one_press_is_one_blind_vote(browser, centre, controller):
    campaigns.start_campaign(centre, "c", ["AVALON"], 10)
    page, received = new_page(browser), []
    page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda data: received.append(data))
    )
    with Server(centre.home.root) as server:
        sign_in(page, f"{server.url}/annotate", "controller-1", PASSWORD)
        ready_ballot(page)
        page.keyboard.down("2")
        expect(page.get_by_text("1 rated, 9 to go, about 3 min")).to_be_visible()
        ready_ballot(page)
        page.keyboard.down("2")  # still held
        page.keyboard.up("2")

        five = page.locator("[data-action='5']")
        five.click()
        expect(page.get_by_text("2 rated")).to_be_visible()
        ready_ballot(page)
        five.dispatch_event("click", {"detail": 2})  # the late second half of a double click
        press_for_next(page, "s")
        page.get_by_label("Comment").press_sequentially("3 crossing")
        page.keyboard.press("Enter")
        press_for_next(page, "3")
        press_for_next(page, "1")
        press_for_next(page, "u")
        expect(page.get_by_text("3 rated, 6 to go")).to_be_visible()
    votes = consensus.votes_table(centre, "people").sort_values("level")
    assert votes[["level", "comment"]].to_numpy().tolist() == [[2, ""], [3, "3 crossing"], [5, ""]]
    sent = b"".join(received)
    assert b'"frames"' in sent
    assert not re.search(rb"2026-06|(?<![0-9a-f])17802\d{5}|\d\d:\d\d|confidence", sent)


def test_from_three_peoples_votes_to_a_promoted_model(browser, caller, tmp_path):
    furnish(caller, end_s=START_S + 3 * 3600)
    earlier = range(START_S, START_S + 3 * 3600, 120)
    import_votes(caller, write_formula_votes(caller, tmp_path / "votes.csv", earlier))
    chief = new_page(browser)
    with Server(caller.home.root) as server:
        visit(chief, f"{server.url}/people")
        chief.get_by_label("Name", exact=True).fill("chief")
        for label in ("Password", "Password again"):
            chief.get_by_label(label, exact=True).fill(PASSWORD)
        chief.get_by_role("button", name="Create the account").click()
        expect(chief.get_by_role("link", name="Sign in")).to_be_visible()
        signed_in(caller, "second"), signed_in(caller, "third")

        sign_in(chief, f"{server.url}/teach?tab=campaigns", "chief", PASSWORD)
        chief.get_by_label("Name", exact=True).fill("Morning")
        chief.get_by_label("Scenes", exact=True).fill("2")
        chief.get_by_role("button", name="Start the campaign").click()
        expect(chief.get_by_text("3 votes: 0 of 2.")).to_be_visible()
        for name, keys in {"chief": "13", "second": "23", "third": "43"}.items():
            voter = new_page(browser)
            sign_in(voter, f"{server.url}/annotate", name, PASSWORD)
            expect(voter.get_by_role("link", name="Teach")).to_have_count(int(name == "chief"))
            for key in keys:
                press_for_next(voter, key)
            expect(voter.get_by_text("You rated 2 scenes")).to_be_visible()
            voter.close()

        visit(chief, f"{server.url}/teach?tab=agreement")
        expect(chief.get_by_text("1 scene to rule on")).to_be_visible()
        expect(chief.get_by_test_id("stMain")).not_to_contain_text("third")
        chief.get_by_role("button", name="2 Lower").click()
        expect(chief.get_by_text("0 scenes to rule on")).to_be_visible()
        settle(chief)
        chief.get_by_role("button", name="Train a model").click()
        begun = re.compile("Training model-1 on set-1|Scored on 182 scenes")  # it may be over
        expect(chief.get_by_text(begun).first).to_be_visible()
        chief.reload()
        expect(chief.get_by_text("Scored on 182 scenes")).to_be_visible(timeout=400_000)
        chief.get_by_role("tab", name="What it learnt").click()
        choose(chief, "Hard places", "BRIGADOON")
        expect(chief.get_by_text("Number of aircraft")).to_be_visible()
        chief.get_by_role("tab", name="Enough votes?").click()
        expect(chief.get_by_text("one rater matches the others in")).to_be_visible()
        chief.get_by_role("button", name="Promote model-1").click()
        expect(chief.get_by_text("In use: model-1")).to_be_visible()
        go(chief, "Timeline")
        expect(
            chief.get_by_text("model-1 learnt its levels from controllers' votes").first
        ).to_be_visible()
        expect(chief.locator(".odm-headline")).to_contain_text("confidence")
        assert models.find_model(Caller.at_terminal(caller.home)).card.source == "people"

        choose(chief, "Model", "starter")
        chief.get_by_role("button", name="Sign out").click()
        expect(chief.get_by_role("button", name="Sign in")).to_be_visible()
