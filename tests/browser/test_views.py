"""Screens that must not mislead, views in the address, and access for all. They share a server."""

import json
import re
import time
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from odm.analysis.hotspots import Thresholds
from odm.sources.demo import demo_sectors
from odm.sources.feeds.events import Feed
from odm.store.workspace import Workspace
from odm.times import DAY_S, iso
from odm.workflows.base.caller import Caller
from odm.workflows.base.centres import centres_of, set_centres
from odm.workflows.base.sectors import list_sectors
from odm.workflows.cases.cases import Draft, mark_case
from odm.workflows.ingest import feeds
from odm.workflows.ingest.imports import import_sectors
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.monitor.hotspots import set_thresholds
from odm.workflows.monitor.watchlist import Watchlist, remember
from odm.workflows.teach.datasets import build_dataset
from tests.centre import END_S, MINUTES, add_reports, furnish, reports, write_formula_votes
from tests.dashboard import Server, choose, new_page, settle, visit
from tests.maps import lasso, screen_place, store_plain_map

pytestmark = pytest.mark.slow

BUSY = iso(END_S - 1200)
FIRST = ["AVALON", "BRIGADOON"]
STACK = ["S290", "S320", "S350", "S380"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Two centres, one of them a stack. Two hours on a Monday, and one on the Tuesday."""
    folder = tmp_path_factory.mktemp("views")
    caller = furnish(Caller.at_terminal(Workspace(folder / "workspace")))
    import_votes(
        caller, write_formula_votes(caller, folder / "v.csv", MINUTES[::3]), simulated=True
    )
    build_dataset(caller, "set")
    mark_case(caller, list_sectors(caller)[0], Draft(END_S - 1500, END_S - 900, "Busy", "A note"))
    set_centres(caller, dict.fromkeys(FIRST, "NORTH"))
    outline = demo_sectors()[2].volumes[0].outline.__geo_interface__
    limits = [{"name": n, "min_fl": int(n[1:]), "max_fl": int(n[1:]) + 30} for n in STACK]
    features = [{"properties": own | {"acc": "SOUTH"}, "geometry": outline} for own in limits]
    (folder / "south.geojson").write_text(json.dumps({"features": features}))
    import_sectors(caller, folder / "south.geojson")
    hour = reports(END_S - 1800, END_S + 1801)
    add_reports(caller, hour.assign(time_ms=hour["time_ms"] + 1000 * DAY_S), "tuesday")
    store_plain_map(caller, None)
    with Server(caller.workspace.root) as server:
        yield caller, server.url
    caller.workspace.engine.dispose()


@pytest.fixture(scope="module")
def window(browser):
    return new_page(browser)


@pytest.fixture
def scene(served, window):
    """The caller, a page, and a function that opens a path in it."""
    caller, url = served
    remember(Caller(caller.workspace, caller.home, local=True), Watchlist())
    set_thresholds(caller, FIRST, Thresholds())
    window.set_viewport_size({"width": 1366, "height": 768})
    return caller, window, lambda path: visit(window, url + path)


def linked(page):
    return parse_qs(urlsplit(page.url).query)


def click(page, target):
    target.click()
    settle(page)


def back(page):
    page.go_back()
    settle(page)


def menu(page, title):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
    expect(page.locator("h1")).to_have_text(title)
    settle(page)


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()


def test_back_from_a_timeline_is_live_again_with_the_same_filter(scene):
    caller, page, open_ = scene
    feed, minute_s = Feed("a receiver", "test", None), END_S - 60
    feeds.save_state(caller, feed, feeds.FeedState(feed.name, time.time(), minute_s, minute_s))
    try:
        open_("/")
        page.get_by_role("button", name="Sectors").click()
        choose(page, "Show only", "BRIGADOON")
        page.locator("h1").click()
        page.locator(".strip").click()
        expect(page.locator("h1")).to_have_text("Timeline")
        settle(page)
        back(page)
        expect(page.locator(".strip th")).to_have_text(["BRIGADOON"])
        feeds.save_state(caller, feed, feeds.FeedState(feed.name, time.time(), END_S, END_S))
        expect(page.locator(".board .time")).to_have_text("06:30")
        expect(page.locator(".board .mode")).to_have_text("Live")
        back(page)
        expect(page.locator(".strip")).to_have_count(6)
    finally:
        feeds.save_state(caller, feed, feeds.FeedState(feed.name, 0, END_S, END_S))


def test_centres_and_flight_levels_are_chosen_remembered_and_undone(scene):
    caller, page, open_ = scene
    open_(f"/?time={BUSY}")
    expect(page.locator("tr.centre")).to_have_text([re.compile("^NORTH"), re.compile("^SOUTH")])
    expect(page.locator(".strips")).not_to_contain_text("Data age")
    choose(page, "Centre", "SOUTH")
    for band, name in enumerate(STACK[:2]):
        page.get_by_label("Flight level").fill(str(band))
        expect(page.locator(".area title")).to_have_text([re.compile(f"^{name}")])
        settle(page)
    page.reload()
    expect(page.locator(".band")).to_have_text("FL320–FL350")
    settle(page)
    back(page)
    expect(page.locator(".band")).to_have_text("FL290–FL320")

    menu(page, "Compare")
    assert linked(page)["sectors"] == STACK
    menu(page, "Overview")
    expect(page.locator(".strip th")).to_have_text(STACK)
    page.get_by_role("button", name="Sectors").click()
    page.get_by_text("Group into centres").click()
    page.wait_for_function("!document.getAnimations().length")  # which would close a list
    choose(page, "And all of", "SOUTH")
    page.get_by_label("To the centre").fill("Upper *A*")
    click(page, page.get_by_role("button", name="Move", exact=True))
    expect(page.locator("tr.centre").last).to_contain_text("Upper *A*")
    assert centres_of(caller)["S290"] == "Upper *A*"
    set_centres(caller, dict.fromkeys(STACK, "SOUTH"))


def test_a_sector_is_seen_building_up_and_a_narrow_window_hides_no_column(scene):
    caller, page, open_ = scene
    set_thresholds(caller, FIRST, Thresholds(sustained=2, sustained_min=60, peak_min=60))
    page.set_viewport_size({"width": 1024, "height": 768})
    open_(f"/?time={iso(END_S + DAY_S - 1500)}&only=BRIGADOON")
    expect(page.locator(".strip.building")).to_contain_text(re.compile(r"hotspot in 5\d min"))
    expect(page.locator(".summary")).to_have_text("1 building up")
    expect(page.locator(".edge.building")).to_have_count(1)
    expect(page.locator(".strip td").last).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("+15 min")).to_be_in_viewport(ratio=1)


def test_the_report_has_the_period_that_was_typed_last(scene):
    _, page, open_ = scene
    open_(f"/?time={BUSY}&only=AVALON")
    click(page, page.get_by_role("button", name="Report"))
    for hours, end in (("7", "2026-06-01 05:59"), ("1", "2026-05-31 23:59")):
        page.get_by_role("spinbutton", name="Hours", exact=True).fill(hours)  # and no Enter
        assert f"23:00 UTC to {end} UTC" in downloaded(page, "Download").read_text()
        settle(page)


def test_compare_follows_the_thresholds_counts_no_gap_and_lives_in_the_address(scene):
    caller, page, open_ = scene
    set_thresholds(caller, FIRST, Thresholds(sustained=2, sustained_min=1))
    open_("/compare?sectors=BRIGADOON")
    row = pd.read_csv(downloaded(page, "CSV")).iloc[-1]
    assert row["Minutes at 4 or 5"] <= row["Hotspot minutes"] <= row["Minutes with data"] == 61

    click(page, page.get_by_text("Weekday by hour"))
    choose(page, "Sector", "S350")
    page.reload()
    settle(page)
    expect(page.get_by_role("combobox", name="Sector")).to_have_value("S350")
    expect(page.locator(".odm-week td[style]")).to_have_count(5)
    expect(page.locator(".odm-week td[style]").last).to_have_attribute("title", re.compile("^Tue"))
    back(page)
    back(page)
    expect(page.get_by_role("button", name="Remove 2026-06-02")).to_be_visible()


def test_the_embeddings_zoom_lasso_and_panel_live_in_the_address(scene):
    _, page, open_ = scene
    open_("/embedding?show=AVALON")
    whole = screen_place(page)
    page.get_by_title("Zoom in, as the wheel does").click()
    expect(page).to_have_url(re.compile("zoom="))
    settle(page)
    lasso(page, 0.2, 0.8)
    selection = page.locator(".odm-selection").inner_text()
    settle(page)
    zoomed = screen_place(page)
    assert zoomed != pytest.approx(whole, abs=3)
    page.reload()
    settle(page)
    assert page.locator(".odm-selection").inner_text() == selection
    assert screen_place(page) == pytest.approx(zoomed, abs=1)
    back(page)
    expect(page.locator(".odm-selection")).to_have_count(0)
    back(page)
    assert screen_place(page) == pytest.approx(whole, abs=1)


@pytest.mark.parametrize(
    "link",
    [
        "/?time=2020-01-01&only=NOWHERE&centre=WEST&fl=900",
        "/?time=2026-06-01T12:00Z",
        "/compare?view=pie&sectors=NOWHERE&day=never",
        "/embedding?model=gone&from=2020-01-01&time=2026-06-01T12:00Z&colour=Smell&zoom=1_nan_2",
        "/import?frame=NOWHERE",
    ],
)
def test_what_a_link_names_in_vain_is_said(scene, link):
    _, page, open_ = scene
    open_(link)
    for [value] in parse_qs(urlsplit(link).query).values():
        expect(
            page.get_by_test_id("stAlertContentWarning").filter(has_text=f"'{value}'")
        ).to_be_visible()
    expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)


def test_back_returns_from_the_demo_to_the_view_before(scene):
    _, page, open_ = scene
    open_("/account")
    click(page, page.get_by_text("Show the demo"))
    expect(page.get_by_text("a fictional centre")).to_be_visible()
    menu(page, "People")
    assert linked(page) == {"demo": ["1"]}
    back(page)
    expect(page.locator("h1")).to_have_text("My account")
    back(page)
    expect(page.get_by_text("a fictional centre")).to_have_count(0)
    assert page.url.endswith("/account")


SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.flatMap(rule =>
  rule.nodes.filter(node => ["serious", "critical"].includes(node.impact))
    .map(node => [location.pathname, rule.id, node.html, node.failureSummary].join(" ")))"""
# Axe passes over the text in drawings. This takes it against the worse of the two backgrounds.
DRAWN_TEXT = ".xtick text, .ytick text, .g-xtitle text, .radar .flight text, .radar .approach text"
FAINT = """(texts, ground) => texts.filter(text => {
  const light = rgb => 0.05 + [0.2126, 0.7152, 0.0722].reduce(
    (sum, weight, i) => sum + weight * ((rgb[i] / 255 + 0.055) / 1.055) ** 2.4, 0);
  const { fill, fillOpacity, opacity } = getComputedStyle(text), ink = fill.match(/\\d+/g) ?? [];
  const seen = ground.map((under, i) => under + (ink[i] - under) * fillOpacity * opacity);
  return Math.abs(Math.log(light(seen) / light(ground))) < Math.log(4.5);
}).map(text => `${location.pathname} faint ${text.outerHTML}`)"""
GROUND = {"Light": [235, 239, 244], "Dark": [25, 34, 45]}


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_no_page_has_a_serious_fault_of_accessibility(scene, theme):
    _, page, open_ = scene
    open_(f"/?time={BUSY}&only=NOWHERE")
    page.get_by_test_id("stMainMenuButton").click()
    page.get_by_role("menuitemradio", name=theme).click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("menu")).to_have_count(0)
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", theme.lower())
    settle(page)
    page.evaluate(AXE_SCRIPT)
    found = page.evaluate(SERIOUS)
    titles = page.get_by_test_id("stSidebarNavLink").locator("p").all_inner_texts()
    assert len(titles) >= 12
    for title in titles[1:]:
        menu(page, title)
        found += page.evaluate(SERIOUS)
        if title in ("Timeline", "Compare"):
            expect(page.locator(DRAWN_TEXT).first).to_be_attached()
        found += page.locator(DRAWN_TEXT).evaluate_all(FAINT, GROUND[theme])
        if title == "Compare":
            click(page, page.get_by_text("Weekday by hour"))
            found += page.evaluate(SERIOUS)
    assert not found, "\n".join(found)
