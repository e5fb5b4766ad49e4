"""Off the straight path from votes to a model, and along it from an empty workspace."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from odm.learning import checkpoint
from odm.learning.evaluation import score
from odm.sources.demo import demo_sectors
from odm.store.workspace import Workspace
from odm.times import iso
from odm.ui.shell.gate import cookie_name
from odm.workflows.assess.replays import replay_at
from odm.workflows.backfill.recent import backfill_job
from odm.workflows.base import accounts, jobs, models
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import find_sectors
from odm.workflows.teach import datasets
from odm.workflows.voting import ballots, campaign_changes, campaigns, own_votes, pins
from tests.centre import START_S, furnish, reports, signed_in, write_dotted_images
from tests.dashboard import Server, choose, new_page, press_for_next, ready_ballot, settle, visit
from tests.waiting import wait_until

pytestmark = pytest.mark.slow
RATERS = ["anna", "ben"]


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    """A supervisor and two controllers."""
    caller = furnish(Caller.at_terminal(Workspace(tmp_path_factory.mktemp("teach") / "workspace")))
    roles = {"chief": "supervisor", "anna": "controller", "ben": "controller"}
    return {name: signed_in(caller, name, role) for name, role in roles.items()}


@pytest.fixture(scope="module")
def server(team):
    with Server(team["chief"].home.root) as running:
        yield running


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, since a new one loads Streamlit again."""
    return new_page(browser)


@pytest.fixture
def open_as(tab, server, team):
    """Opens an address as this person. Afterwards no campaign and no vote is left."""

    def opened(name, address):
        cookie = cookie_name(team[name].home, f"127.0.0.1:{server.port}")
        tab.context.add_cookies([{"name": cookie, "value": team[name].token, "url": server.url}])
        visit(tab, f"{server.url}/{address}")
        return tab

    yield opened
    for campaign in campaigns.list_campaigns(team["chief"]):
        campaign_changes.delete_campaign(team["chief"], campaign.id, campaign.votes)
    for person in team.values():
        for vote in own_votes.own_votes(person):
            own_votes.withdraw_vote(person, vote.id)


def start(team, name, scenes, minute, members=RATERS):
    """On these very minutes, which no other test uses."""
    period = {"start_s": START_S + 60 * minute, "end_s": START_S + 60 * (minute + scenes - 1)}
    return campaigns.start_campaign(
        team["chief"], name, ["AVALON"], scenes, members=members, **period
    )


def rate(voter, campaign, *levels):
    for level in levels:
        ballots.vote(voter, ballots.next_ballot(voter, campaign)[0].task_id, level)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()
    settle(getattr(within, "page", within))


def submit(page, name):
    """In the open dialog, which then closes."""
    page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def test_a_campaign_finishes_despite_a_skip_and_a_disagreement_and_can_be_corrected(open_as, team):
    campaign = start(team, "Peaks", 2, minute=10)
    page = open_as("anna", f"timeline?sector=AVALON&time={iso(START_S + 600)}")
    press(page, "I disagree")
    page.get_by_role("dialog").get_by_text("4 Higher").click()
    submit(page, "Save my vote")
    page = open_as("anna", "annotate")
    shows(page, "1 rated, 1 to go, about 1 min")
    press_for_next(page, "s")
    rate(team["ben"], campaign, 2, 2)

    page = open_as("chief", "teach?tab=campaigns")
    card = page.locator(f".st-key-campaign_{campaign}")
    expect(card).to_contain_text("Finished")
    expect(card).to_contain_text("2 scenes stay short")
    press(card, "Extend")
    page.get_by_role("dialog").get_by_label("Scenes", exact=True).fill("1")
    submit(page, "Add them")
    shows(page, "Added 1 scene to Peaks.")
    press(card, "Pause")
    expect(card).to_contain_text("Paused")
    press(card, "Edit")
    page.get_by_role("dialog").get_by_label("Name", exact=True).fill("Summer")
    submit(page, "Save")
    press(card, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("Delete the campaign Summer?")
    expect(page.get_by_role("checkbox", name="Also delete its 2 votes")).not_to_be_checked()
    submit(page, "Yes, delete it")
    expect(card).to_have_count(0)
    assert len(own_votes.own_votes(team["ben"])) == 2


def test_annotate_opens_on_the_waiting_campaign_and_an_undo_keeps_the_comment(open_as, team):
    start(team, "Waiting", 2, minute=20), start(team, "Short", 1, minute=25)
    page = open_as("anna", "annotate")
    comment = page.get_by_label("Comment")
    comment.fill("two crossings")
    comment.press("Enter")
    press_for_next(page, "3")
    shows(page, "You rated 1 scene.")
    press(page, "Undo the last answer")
    expect(comment).to_have_value("two crossings")
    press_for_next(page, "4")
    expect(page.get_by_role("button", name="Go on with Waiting")).to_be_visible()

    page = open_as("anna", "annotate")
    expect(page.get_by_role("combobox", name="What to rate")).to_have_value("Campaign: Waiting")
    comment.fill("quiet")
    comment.press("Enter")
    press_for_next(page, "1")
    expect(comment).to_have_value("")
    press_for_next(page, "u")
    expect(comment).to_have_value("quiet")

    page = open_as("anna", "account")
    expect(page.get_by_label("Comment (optional)")).to_have_value("two crossings")
    page.get_by_test_id("stForm").get_by_text("5 High", exact=True).click()
    press(page, "Save my vote")
    expect(page.get_by_role("combobox", name="Vote")).to_have_value("1. 5 High: AVALON, Short")
    press(page, "Withdraw my vote")
    submit(page, "Cancel")
    assert len(own_votes.own_votes(team["anna"])) == 1
    press(page, "Withdraw my vote")
    submit(page, "Yes, withdraw it")
    shows(page, "will be listed here")


def test_a_rater_stays_in_a_campaign_through_a_newer_one_and_a_pause(open_as, team):
    campaign = start(team, "First", 2, minute=60)
    [sector] = find_sectors(team["chief"], ["AVALON"])
    pins.pin(team["chief"], replay_at(team["chief"], sector, START_S + 64 * 60), 1)
    page = open_as("anna", "annotate")
    token = ready_ballot(page).get_attribute("data-token")
    start(team, "Newer", 1, minute=65)
    press(page, "Examples")
    expect(page.get_by_role("dialog").locator(".radar")).to_have_css("color-scheme", "dark")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)
    expect(page.locator(".ballot")).to_have_attribute("data-token", token)
    pins.unpin(team["chief"], 1)

    campaign_changes.set_campaign_state(team["chief"], campaign, campaigns.PAUSED)
    press_for_next(page, "3")
    shows(page, "Your last answer was not saved.")
    campaign_changes.set_campaign_state(team["chief"], campaign, campaigns.OPEN)
    press(page, "Try again")
    shows(page, "0 rated, 2 to go")


def test_more_votes_a_scene_than_people_are_refused(open_as, team):
    page = open_as("chief", "teach?tab=campaigns")
    page.get_by_label("Votes per scene").fill("4")
    press(page, "Start the campaign")
    shows(page, "4 votes a scene need as many people, and only 3 people take part")
    assert campaigns.list_campaigns(team["chief"]) == []


def test_the_timeline_shows_my_disagreement_and_lets_me_withdraw_it(open_as, team):
    address = f"timeline?sector=AVALON&time={iso(START_S + 1800)}"
    page = open_as("ben", address)
    press(page, "I disagree")
    page.get_by_role("dialog").get_by_text("5 High", exact=True).click()
    page.get_by_label("Comment (optional)").fill("a thunderstorm")
    submit(page, "Save my vote")
    page = open_as("ben", address)
    expect(page.locator(".chart .own")).to_have_count(1)
    press(page, "My vote: 5")
    expect(page.get_by_label("Comment (optional)")).to_have_value("a thunderstorm")
    submit(page, "Withdraw my vote")
    expect(page.get_by_role("button", name="I disagree")).to_be_visible()
    assert own_votes.own_votes(team["ben"]) == []


def test_an_uploaded_model_shows_its_scores_and_its_source(open_as, team, starter, tmp_path):
    rate(team["anna"], start(team, "Four", 4, minute=40), 1, 2, 2, 3)
    datasets.build_dataset(team["chief"], "ours")
    theirs = starter.with_scores(score([1, 2, 3, 4], [1, 2, 3, 5]))
    checkpoint.save(theirs, tmp_path / "theirs.safetensors")
    page = open_as("chief", "teach?tab=models")
    press(page, "Upload")
    page.locator("input[type=file]").set_input_files(tmp_path / "theirs.safetensors")
    expect(page.get_by_role("button", name="Remove theirs.safetensors")).to_be_visible()
    submit(page, "Add the model")
    shows(page, "on 4 scenes with labels from a formula")
    expect(page.get_by_role("table")).to_contain_text("75.0%")
    press(page, "Score it on this set")
    shows(page, "Inconclusive: scored on only 1 of")

    press(page, "Rename")
    page.get_by_label("New name").fill("North")
    submit(page, "Save")
    expect(page.get_by_role("table").first).to_contain_text("North")
    press(page, "Delete")
    submit(page, "Yes, delete it")
    page.get_by_role("tab", name="Training sets").click()
    shows(page, "ours: 4 scenes")
    page.go_back()
    expect(page.get_by_role("combobox", name="Model")).to_have_value("starter")


def test_a_new_rater_opens_an_example_and_practises(open_as, team):
    campaign = start(team, "Settled", 2, minute=50)
    rate(team["anna"], campaign, 4, 4), rate(team["ben"], campaign, 4, 4)
    page = open_as("chief", "teach?tab=agreement&scenes=all")
    press(page, "Pin as the example of 4")

    team["new"] = signed_in(team["chief"], "new")
    page = open_as("new", "annotate")
    shows(page, "New to this?")
    choose(page, "What to rate", "Practice round")
    token = ready_ballot(page).get_attribute("data-token")
    press(page, "Examples")
    expect(page.get_by_role("dialog").locator(".radar .sector")).to_be_visible()
    page.keyboard.press("1")  # is no vote while the example covers the scene
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    settle(page)
    expect(page.locator(".ballot")).to_have_attribute("data-token", token)
    press_for_next(page, "2")
    shows(page, "You said 2 Lower. The consensus is 4 Higher.")
    press_for_next(page, "n")
    shows(page, "You matched the consensus on 0 of 1 scene, and were higher on 0 and lower on 1.")
    assert own_votes.own_votes(team["new"]) == []
    accounts.change_account(team["chief"], "new", active=False)
    del team["new"]


def with_tracks(folder):
    outline = demo_sectors()[0].volumes[0].outline.__geo_interface__
    properties = {"name": "A", "min_fl": 245, "max_fl": 660}
    feature = {"type": "Feature", "geometry": outline, "properties": properties}
    (folder / "a.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": [feature]})
    )
    recording = reports(START_S + 5400, START_S + 7200).rename(columns={"time_ms": "timestamp"})
    recording.to_csv(folder / "radar.csv", index=False)
    return {"Sectors": folder / "a.geojson", "Tracks": folder / "radar.csv"}


def with_images(folder):
    images = write_dotted_images(folder / "images", 20, labelled=False)
    return {"Images": shutil.make_archive(folder / "dots", "zip", images)}


@pytest.mark.parametrize("files", [with_tracks, with_images])
def test_alone_from_an_empty_workspace_and_twenty_votes_to_a_model_in_use(tab, tmp_path, files):
    page, step = tab, tab.locator(".st-key-next_step")
    with Server(tmp_path / "workspace") as server:
        visit(page, f"{server.url}/import")
        for name, file in files(tmp_path).items():
            page.get_by_role("tab", name=name).click()
            settle(page)
            page.get_by_role("tabpanel").locator("input[type=file]").first.set_input_files(file)
            press(page, "Import")
        page.get_by_role("link", name="Teach").click()
        expect(step).to_contain_text("Rate 20 scenes.")
        settle(page)
        step.get_by_role("link", name="Rate scenes").click()
        for key in "234" * 6 + "23":  # with no level 1 or 5
            press_for_next(page, key)
        settle(page)

        page.get_by_role("link", name="Teach").click()
        expect(step).to_contain_text("Train a model on 20 voted scenes.")
        settle(page)
        step.get_by_role("button", name="Train a model").click()
        promote = step.get_by_role("button", name="Promote model-1")
        expect(promote).to_be_visible(timeout=400_000)
        settle(page)
        promote.click()
        expect(page.locator(".odm-path")).to_contain_text("Model in usemodel-1")
        expect(step).to_contain_text("None has come since the last training")
        expect(page.get_by_test_id("stMain")).not_to_contain_text(re.compile(r"--\w|odm-cells"))
    caller = Caller.at_terminal(Workspace(tmp_path / "workspace"))
    wait_until(lambda: backfill_job(caller).state != jobs.RUNNING)
    assert backfill_job(caller).state == jobs.DONE
    in_use = models.promotions(caller).values()
    assert [history[-1].card.trained_scenes for history in in_use if history[1:]] == [20]
