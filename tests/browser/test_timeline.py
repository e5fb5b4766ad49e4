"""The Timeline as a supervisor uses it. The tests share a server, so each names its own day."""

import re
import time
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from odm.sources.feeds.events import Feed
from odm.store.workspace import Workspace
from odm.times import DAY_S, iso
from odm.workflows.base import models
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors
from odm.workflows.cases.cases import list_cases
from odm.workflows.explain.traffic import passages_during
from odm.workflows.ingest import feeds
from tests.browser.test_pictures import drag
from tests.centre import END_S, START_S, furnish, import_images, reports, write_dotted_images
from tests.dashboard import Server, choose, hurrying, new_page, settle, visit
from tests.waiting import wait_until

pytestmark = pytest.mark.slow

SIX_S = START_S + 5400
TITLE = "Overload <b>*at six*</b>"


@pytest.fixture(scope="module")
def centre(tmp_path_factory):
    return furnish(Caller.at_terminal(Workspace(tmp_path_factory.mktemp("centre"))))


@pytest.fixture(scope="module")
def server(centre):
    with Server(centre.home.root) as running:
        yield running


@pytest.fixture
def page(browser, server):
    page, errors = new_page(browser, timezone_id="Asia/Tokyo"), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
    page.context.close()
    assert not errors


def timeline(page, server, tick=SIX_S, more=""):
    visit(page, f"{server.url}/timeline?sector=AVALON&time={iso(tick)}{more}")


def address(page):
    return dict(parse_qsl(urlsplit(page.evaluate("location.href")).query))


def at(page, text):
    """The headline begins so, the scene has followed it, and the server has caught up."""
    expect(page.locator(".odm-headline")).to_contain_text(re.compile(f"^{text} "))
    shown = page.locator(".investigation:not(.behind)")
    wait_until(lambda: shown.evaluate("node => !node.parentNode.component.requests.open.length"))
    settle(page)


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def column(page, name):
    return page.locator(f".list tbody {name}").all_text_contents()


def test_an_overload_is_investigated_from_its_time_to_the_exported_case(page, server, centre):
    timeline(page, server, START_S)
    expect(page.locator(".chart .hotspot").first).to_be_attached()
    enter(page, "Go to", "14:20")
    expect(page.locator(".answer")).to_contain_text("14:20 UTC is not in the recording")
    enter(page, "Go to", "0601")
    at(page, "06:01")
    expect(page.locator(".reasons")).to_contain_text("aircraft, far more than the usual")

    levels = column(page, ".level")
    press(page, "FL")
    assert column(page, ".level") == sorted(levels) != levels
    row = page.locator(".list tbody tr").filter(has_not_text="about to enter").first
    callsign, entry, leaving = row.locator("th, td").all_text_contents()[:3]
    row.click()
    expect(page.locator(".radar .picked title")).to_contain_text(callsign)
    expect(page.locator(".answer")).to_contain_text(f"{callsign} inside:{entry} to {leaving}")
    expect(page.locator(".radar .route")).to_be_attached()

    early = passages_during(centre, list_sectors(centre)[0].airspace, SIX_S - 1800, SIX_S - 1800)[0]
    enter(page, "Find a callsign", early.callsign.lower())
    expect(page.locator(".chart .passage")).to_have_text(early.callsign)
    expect(page.locator(".list .picked th")).to_have_text(early.callsign)
    enter(page, "Find a callsign", "NOBODY")
    expect(page.locator(".answer")).to_contain_text("No flight 'NOBODY'")
    press(page, "Forget this flight")

    enter(page, "Go to", "05:57")
    at(page, "05:57")
    before = [page.locator(part).inner_text() for part in (".list", ".reasons")]
    page.get_by_label("Speed").select_option("Fast")
    with hurrying(page):
        press(page, "Play")
        expect(page.locator(".odm-headline")).to_contain_text(re.compile("^06:"))
        press(page, "Pause")
    paused = page.locator(".odm-headline b").first.inner_text()[:5]
    at(page, paused)
    played = [page.locator(part).inner_text() for part in (".list", ".reasons")]
    assert played[0] != before[0] and played[1] != before[1]
    drawn = page.locator(".radar .flight title").all_text_contents()
    page.reload()
    at(page, paused)
    assert page.locator(".reasons").inner_text() == played[1]
    assert page.locator(".radar .flight title").all_text_contents() == drawn

    press(page, "Mark a case")
    expect(page.get_by_role("dialog")).to_contain_text("Mark a case in AVALON")
    page.get_by_label("From (UTC)").fill("05:55")
    page.get_by_label("To (UTC)").fill("05:50")
    page.get_by_label("Title").fill(TITLE)
    page.get_by_label("Note").fill("Reported by the planner.")
    press(page, "Save the case")
    expect(page.get_by_text("cannot end before it begins")).to_be_visible()
    page.get_by_label("To (UTC)").fill("06:15")
    press(page, "Save the case")
    expect(page.locator(".chart .case")).to_be_attached()
    expect(page.get_by_role("dialog")).to_have_count(0)

    page.get_by_role("link", name="Cases").click()
    expect(page.get_by_text(TITLE)).to_be_visible()
    press(page, "Edit")
    page.get_by_label("Note").fill("Reported by the planner.\nA second position was opened.")
    press(page, "Save the case")
    expect(page.get_by_text("edited by local user")).to_be_visible()
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    paper = page.context.new_page()
    paper.set_content(download.value.path().read_text("utf-8"))
    expect(paper.locator("h1")).to_have_text(TITLE)
    expect(paper.locator(".note")).to_contain_text("A second position")
    expect(paper.get_by_role("img", name="Radar view")).to_have_count(3)
    expect(paper.get_by_role("row", name=callsign)).to_contain_text(entry)
    paper.close()

    page.get_by_role("link", name="Open on the Timeline").click()
    at(page, "05:55")
    assert address(page)["zoom"] == "05:50-06:20"
    page.go_back()
    press(page, "Remove")
    press(page, "Yes, remove it")
    expect(page.get_by_text("There are no cases yet")).to_be_visible()
    assert not list_cases(centre)


def test_the_radar_fills_the_room_and_zooms_moves_filters_and_measures(page, server, centre):
    page.set_viewport_size({"width": 1920, "height": 1080})
    visit(page, f"{server.url}/timeline?sector=BRIGADOON&time={iso(SIX_S)}")
    radar, flights = page.get_by_role("img", name="Radar view"), page.locator(".radar .flight")
    wait_until(lambda: 1040 < (box := radar.bounding_box())["y"] + box["height"] <= 1080)
    assert radar.bounding_box()["height"] > 600
    conflict = page.locator(".list .doing", has_text="conflict").first
    closest = re.search(r"\((.*? NM .*?)\)", conflict.inner_text())[1]
    expect(page.locator(".radar .approach", has_text=closest).first).to_be_attached()

    sector, everything = page.locator(".radar .sector"), flights.count()
    page.get_by_label("Lowest flight level shown").fill("350")
    shown = [int(t.split()[1][:3]) for t in flights.locator("title").all_text_contents()]
    assert min(shown) >= 350 and 0 < len(shown) < everything
    expect(page.locator(".filtered")).to_have_text(f"{everything - len(shown)} hidden")
    page.get_by_label("Lowest flight level shown").fill("999")

    whole = sector.bounding_box()
    press(page, "Zoom the radar in")
    drag(page, radar, (0.5, 0.5), (0.6, 0.5))
    moved = sector.bounding_box()
    assert moved["width"] == pytest.approx(1.5 * whole["width"], 0.02)
    shift = moved["x"] + moved["width"] / 2 - whole["x"] - whole["width"] / 2
    assert shift == pytest.approx(radar.bounding_box()["width"] / 10, abs=3)
    at(page, "06:00")
    assert address(page)["radar"].startswith("1.5_-") and address(page)["fl"] == "999-999"
    page.reload()
    at(page, "06:00")
    wait_until(lambda: sector.bounding_box() == pytest.approx(moved, abs=2))
    expect(flights).to_have_count(0)
    press(page, "Fit the sector")
    at(page, "06:00")
    page.go_back()
    wait_until(lambda: sector.bounding_box() == pytest.approx(moved, abs=2))
    settle(page)
    choose(page, "Sector", "AVALON")
    assert "radar" not in address(page)
    choose(page, "Sector", "BRIGADOON")
    at(page, "06:00")
    press(page, "Ruler")
    box = radar.bounding_box()
    ends = [((whole["x"] + x - box["x"]) / box["width"], 0.5) for x in (0, whole["width"])]
    drag(page, radar, *ends)
    length_nm, bearing = page.locator(".ruler text").text_content().split(" NM ")
    west, _, east, _ = list_sectors(centre)[1].airspace.frame.outline.bounds
    assert float(length_nm) == pytest.approx(east - west, abs=1.5) and bearing == "090°"


def test_a_click_agrees_with_the_axis_and_a_zoom_survives_reload_and_back(page, server):
    def click_on(hour):
        x, y = middle(page.locator(".chart .hour", has_text=hour))
        page.mouse.click(x, y - 50)
        at(page, hour)
        assert middle(page.locator(".cursor"))[0] == pytest.approx(x, abs=3)

    timeline(page, server, START_S)
    hours = page.locator(".chart .hour")
    whole = hours.all_text_contents()
    click_on("06:00")
    drag(page, page.locator(".chart"), (0.25, 0.5), (0.55, 0.5))
    at(page, "06:00")  # a zoom is no click
    expect(page.locator(".cursor")).to_be_hidden()
    zoomed = hours.all_text_contents()
    assert zoomed != whole and "zoom" in address(page)
    click_on("05:10")
    page.go_back()
    at(page, "06:00")
    page.go_back()
    expect(hours).to_have_text(whole)
    page.go_forward()
    expect(hours).to_have_text(zoomed)
    page.reload()
    expect(hours).to_have_text(zoomed)
    at(page, "06:00")
    press(page, "Play")
    wait_until(lambda: address(page)["time"] != iso(SIX_S))
    page.go_back()
    expect(page.locator(".player")).to_have_text("Play")
    assert (
        page.locator(".odm-headline b").first.inner_text() < "06:29"
    )  # it did not play to the end


def test_every_press_of_an_arrow_steps_also_after_a_select_box(page, server):
    timeline(page, server)
    page.get_by_role("combobox", name="Sector").click()
    with hurrying(page):
        page.get_by_role("option", name="BRIGADOON").click()
        expect(page.get_by_role("combobox", expanded=True)).to_have_count(0)  # it would take keys
    for key in ["ArrowRight"] * 17 + ["ArrowLeft"] * 4:
        page.keyboard.press(key)
    at(page, "06:13")
    assert address(page) == {"sector": "BRIGADOON", "time": iso(SIX_S + 13 * 60)}
    page.get_by_label("Go to").fill("0600")
    page.keyboard.press("ArrowLeft")  # moves the caret
    at(page, "06:13")


def test_a_wrong_link_says_so_and_the_address_pins_no_model(page, server, centre):
    notice = page.get_by_test_id("stAlertContentWarning")
    timeline(page, server, SIX_S + 400 * DAY_S)
    expect(notice).to_contain_text("on a day without data")
    timeline(page, server, END_S + 3600, "&model=gone&zoom=20:00-21:00&radar=2_nan_0")
    expect(notice.filter(has_text="radar view '2_nan_0' cannot be read")).to_be_visible()
    for words in ("'gone' is not available", "Showing 2026-06-01 06:29", "outside the recording"):
        expect(notice.filter(has_text=re.compile(words.replace(":", ":.?")))).to_be_visible()
    press(page, "Earlier")
    at(page, "06:28")
    expect(notice).to_have_count(3)

    timeline(page, server)
    models.promote(centre, models.import_model(centre, models.STARTER, "newer"))
    press(page, "Later")
    expect(page.get_by_text("The model newer learnt")).to_be_visible()
    at(page, "06:01")
    models.roll_back(centre)
    page.reload()
    expect(page.get_by_text("Starter model")).to_be_visible()


def test_a_centres_own_wording_is_on_the_pages(page, server):
    visit(page, f"{server.url}/teach?tab=levels")
    page.get_by_label("Name of level 1").fill("Idle")
    page.get_by_label("What 1 means").fill("Nothing <i>at all</i>")
    press(page, "Save the wording")
    expect(page.get_by_text("Every page now uses")).to_be_visible()
    timeline(page, server, START_S)
    expect(page.locator(".odm-headline")).to_contain_text("1 Idle")
    expect(page.locator(".reasons")).to_contain_text("Nothing <i>at all</i>")
    visit(page, f"{server.url}/?time={iso(START_S)}")
    expect(page.locator(".board")).to_contain_text("Idle")
    expect(page.locator(".odm-wording")).to_contain_text("1 Idle: Nothing <i>at all</i>")


def test_numbered_images_are_stepped_played_and_marked(page, server, centre, tmp_path):
    import_images(centre, write_dotted_images(tmp_path / "dots", 14), "dots")
    visit(page, f"{server.url}/timeline?sector=dots&index=99")
    expect(page.get_by_text("Showing image 14 instead")).to_be_visible()
    expect(page.get_by_label("Find a callsign")).to_be_hidden()
    enter(page, "Go to", "11")
    at(page, "Image 11")
    picture = page.locator(".radar img").get_attribute("src")
    page.get_by_label("Speed").select_option("Fast")
    press(page, "Play")
    at(page, "Image 14")
    assert page.locator(".radar img").get_attribute("src") != picture
    press(page, "Mark a case")
    expect(page.get_by_label("To image")).to_have_value("14")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.keyboard.press("ArrowLeft")
    at(page, "Image 13")
    expect(page.get_by_role("dialog")).to_have_count(0)

    page.get_by_label("Go to").fill("2")
    page.locator(".finding").evaluate(  # quicker than the server can answer
        """bar => {
          bar.firstChild.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
          bar.lastChild.click();
        }"""
    )
    expect(page.get_by_role("dialog")).to_be_visible()
    expect(page.get_by_label("To image")).to_have_value("12")


def test_a_live_timeline_follows_the_newest_minute_past_midnight(page, server, centre):
    feed, midnight_s = Feed("a receiver", "test", None), (START_S // DAY_S + 3) * DAY_S

    def deliver(from_s, to_s):
        """Seconds from midnight."""
        heard = reports(SIX_S + from_s, SIX_S + to_s + 1)
        heard["time_ms"] += 1000 * (midnight_s - SIX_S)
        minute_s = midnight_s + to_s
        feeds.append(centre, feed, heard, np.empty(0, np.int64), [minute_s])
        feeds.save_state(centre, feed, feeds.FeedState(feed.name, time.time(), minute_s, minute_s))

    deliver(-900, -120)
    visit(page, f"{server.url}/timeline?sector=AVALON")
    at(page, "23:58")
    press(page, "Mark a case")
    page.get_by_label("Note").fill("Half typed")
    deliver(-119, 60)
    at(page, "00:01")
    expect(page.get_by_label("Note")).to_have_value("Half typed")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert "time" not in address(page)

    press(page, "Earlier")
    at(page, "00:00")
    deliver(61, 120)
    page.reload()
    at(page, "00:00")
    choose(page, "Day (UTC)", "2026-06-01")
    press(page, "Back to live")
    at(page, "00:02")
    expect(page.get_by_role("button", name="Live", exact=True)).to_be_visible()
