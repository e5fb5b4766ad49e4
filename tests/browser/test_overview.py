import re
import time
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from odm.sources.demo import demo_sectors
from odm.sources.feeds.events import Feed
from odm.sources.tracks.formats import ReadOptions
from odm.times import iso
from odm.workflows.base.monitoring_values import MonitoringValues, monitoring_values
from odm.workflows.base.openings import enter_opening
from odm.workflows.base.sectors import save_sectors
from odm.workflows.ingest import feeds
from odm.workflows.monitor.hotspots import thresholds
from tests.centre import END_S, START_S, import_images, reports, timeline, write_dotted_images
from tests.configured import configure
from tests.dashboard import Server, choose, hurrying, new_page, settle, visit
from tests.maps import mapped_scenes_of, store_plain_map
from tests.traffic import square

pytestmark = pytest.mark.slow

MARKUP = "<img src=x> ![a](b) :red[c]"


def strip(page, name):
    return page.locator(".strip", has_text=name)


def test_a_supervisor_reviews_replays_compares_and_reports_a_morning(centre, browser):
    save_sectors(centre, [replace(square(), name=MARKUP)])
    tick = END_S - 1200
    scene = timeline(centre).set_index(["sector", "time"]).loc["BRIGADOON", iso(tick)]
    with Server(centre.workspace.root) as server:
        page = new_page(browser)
        visit(page, f"{server.url}/?time={iso(tick)}")
        cells = strip(page, "BRIGADOON").locator("td")
        expect(cells.nth(0).locator(".level")).to_have_text(str(scene["level"]))
        expect(cells.nth(1)).to_have_text(str(scene["aircraft"]))
        expect(strip(page, "BRIGADOON").locator(".expected")).to_have_count(3)
        expect(strip(page, MARKUP)).to_contain_text("No data")
        assert page.locator(".board img").count() == 0
        assert page.locator(".hotspot").count() > 0

        page.get_by_label("Time (UTC)").fill(str(START_S + 600))
        expect(page.locator(".board .time")).to_have_text("04:40")
        choose(page, "Speed", "1×")
        page.get_by_role("button", name="Replay").click()
        expect(page.locator(".board .mode")).to_have_text("Replay")
        assert page.locator(".hotspot").count() == 0  # they are all still to come
        with hurrying(page):
            choose(page, "Speed", "60×")
            expect(page.locator(".board .time")).not_to_have_text("04:40")
            page.get_by_role("button", name="Pause").click()
        expect(page.locator(".board .mode")).to_have_text("Recorded")

        page.get_by_role("button", name="Thresholds").click()
        page.get_by_label("Minutes that it lasts at least").fill("9")
        page.get_by_label("Entries in 20 min").fill("7")
        page.get_by_role("button", name="Save").click()
        page.get_by_text("Saved the thresholds").wait_for()
        assert thresholds(centre, ["AVALON"])["AVALON"].shortest_min == 9
        assert monitoring_values(centre, ["AVALON"])["AVALON"] == MonitoringValues(entries_20=7)

        page.get_by_role("button", name="Report").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        assert "BRIGADOON" in download.value.path().read_text()
        page.keyboard.press("Escape")

        lane = page.locator(".lane").nth(1)
        lane.click(position={"x": lane.bounding_box()["width"] * 90.5 / 120, "y": 10})
        expect(page.locator(".odm-headline")).to_contain_text("06:00 UTC")
        assert re.search(r"/timeline\?.*sector=BRIGADOON", page.url)


TIMERS = """{
  const [set, clear] = [setInterval, clearInterval];
  window.timers = new Map();
  window.setInterval = (act, ms) => { const id = set(act, ms); timers.set(id, act); return id; };
  window.clearInterval = (id) => (timers.delete(id), clear(id));
}"""
# The browser is too busy to hear the server's answer, and the page's timers fall due meanwhile.
CLICK_WHILE_BUSY = """async (node) => {
  if (!timers.size) throw Error("no timer runs");
  node.click();
  await new Promise((done) => setTimeout(done, 20));
  for (let i = 0; i < 20; i++) {
    for (const until = performance.now() + 25; performance.now() < until; );
    timers.forEach((act) => act());
  }
}"""
OUTLASTS_A_REDRAW = """(node) => {
  const board = node.getRootNode().component;
  node.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true }));
  board.show(board.view, board.post);
  return node.isConnected;
}"""

STEP_THEN_CLICK = """(node) => {
  const root = node.getRootNode(), slider = root.querySelector("[aria-label='Time (UTC)']");
  if (slider) slider.stepUp(), slider.dispatchEvent(new Event("change"));
  else root.querySelector("[aria-label=Later]").click();
  node.click(), node.click();
}"""


def test_a_click_opens_its_scene_whenever_the_page_redraws(centre, browser):
    configure(centre)
    store_plain_map(centre, None)
    with Server(centre.workspace.root, base="/atc") as server:
        page = new_page(browser)
        page.add_init_script(TIMERS)
        visit(page, f"{server.url}/?time=2026-06-01T06:00:00Z")
        assert strip(page, "BRIGADOON").evaluate(OUTLASTS_A_REDRAW)
        page.reload()
        way = {"Timeline": strip(page, "BRIGADOON"), "Embedding": page.get_by_text("On the map")}
        for click, later in [(CLICK_WHILE_BUSY, 0), (STEP_THEN_CLICK, 1)]:
            for step, (title, target) in enumerate(way.items()):
                expect(target).to_be_visible()
                settle(page)
                target.evaluate(click)
                expect(page.locator("h1")).to_have_text(title)
                expect(page.locator(".odm-headline")).to_contain_text(f"06:0{step * later} UTC")
                assert re.match(f"{server.url}/{title.lower()}.*sector=BRIGADOON", page.url)
            for minute in range(later, -1, -1):
                page.go_back()
                expect(page.locator("h1")).to_have_text("Timeline")
                expect(page.locator(".odm-headline")).to_contain_text(f"06:0{minute} UTC")
            page.go_back()
            expect(page.locator(".board .time")).to_have_text(f"06:0{later}")

        page.get_by_role("button", name="Replay").click()
        expect(page.locator(".board .mode")).to_have_text("Replay")
        strip(page, "AVALON").press("Enter")
        expect(page.locator("h1")).to_have_text("Timeline")
        page.get_by_role("link", name="Overview").click()
        expect(page.locator(".board .mode")).to_have_text("Recorded")

        scenes = mapped_scenes_of(centre).scenes
        assert scenes["sector"][scenes["score"].idxmax()] == "NORTH"
        visit(page, f"{server.url}/embedding")
        expect(page.locator(".odm-headline")).to_contain_text(re.compile("AVALON|BRIGADOON"))


def test_open_pages_follow_a_feed_and_notice_that_its_follower_has_died(caller, browser):
    feed, nothing = Feed("the test's receiver", "test", None), np.empty(0, np.int64)

    def deliver(start_s, minute_s, ago_s=0):
        feeds.append(caller, feed, reports(start_s, minute_s + 1), nothing, [minute_s])
        feeds.save_state(
            caller, feed, feeds.FeedState(feed.name, time.time() - ago_s, minute_s, minute_s)
        )

    save_sectors(caller, demo_sectors()[:2])
    with Server(caller.workspace.root) as server:
        page, chart = new_page(browser), new_page(browser)
        visit(page, server.url)
        expect(page.get_by_text("There are no tracks yet")).to_be_visible()
        deliver(END_S - 1200, END_S - 60)
        expect(page.locator(".board .mode")).to_have_text("Live")
        visit(chart, f"{server.url}/timeline")
        deliver(END_S - 60, END_S)
        expect(page.locator(".board .time")).to_have_text("06:30")
        expect(page.locator(".strip .level:not(.expected)")).to_have_count(2)
        expect(chart.locator(".odm-headline")).to_contain_text("06:30 UTC")

        configure(caller)
        enter_opening(caller, "", "one", END_S, END_S + 3600)
        expect(page.locator(".board")).to_contain_text("Configuration one, 1 position")
        expect(page.locator(".strip th")).to_have_text(["NORTH"])

        deliver(END_S, END_S, ago_s=feeds.DEAD_S - 3)  # and nothing is written after that
        expect(page.locator(".board .mode")).to_have_text("No data")
        expect(page.locator(".strip .level, .map .figure")).to_have_count(0)
        expect(chart.get_by_test_id("stSidebar")).to_contain_text("No data")


def test_a_live_screen_shows_no_data_once_its_server_is_gone(caller, browser):
    feed = Feed("a receiver", "test", None)
    save_sectors(caller, demo_sectors()[:1])
    feeds.append(caller, feed, reports(END_S - 300, END_S + 1), np.empty(0, np.int64), [])
    page = new_page(browser)
    page.clock.install()
    with Server(caller.workspace.root) as server:
        feeds.save_state(caller, feed, feeds.FeedState(feed.name, time.time(), END_S, END_S))
        visit(page, server.url)
        expect(page.locator(".board .mode")).to_have_text("Live")
    expect(page.get_by_test_id("stApp")).not_to_have_attribute(
        "data-test-connection-state", "CONNECTED"
    )
    page.clock.fast_forward(61_000)
    expect(page.locator(".strip")).to_contain_text("No data")


def test_a_workspace_of_images_has_an_overview(caller, browser, tmp_path):
    import_images(caller, write_dotted_images(tmp_path / "dots", 6), "DOTS", None, ReadOptions())
    with Server(caller.workspace.root) as server:
        page = new_page(browser)
        visit(page, server.url)
        page.get_by_role("link", name="DOTS: 6 images without times").click()
        settle(page)
        expect(page.locator("h1")).to_have_text("Timeline")

        timed = write_dotted_images(tmp_path / "timed", 3, labelled=False)
        for path in list(timed.iterdir()):
            path.rename(path.with_stem(f"20260601T12{path.stem}000Z"))
        import_images(caller, timed, "TIMED", None, ReadOptions())
        visit(page, server.url)
        expect(strip(page, "TIMED")).to_be_visible()
        expect(page.get_by_text("Provisional levels")).to_be_visible()
        expect(page.locator(".map")).to_be_hidden()
