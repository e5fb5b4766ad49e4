"""What leans on Streamlit's and Plotly's ways of drawing, which a new release could change."""

import re

import pytest
from playwright.sync_api import expect

from odm.times import iso
from tests.centre import START_S
from tests.dashboard import Server, new_page, settle, visit

pytestmark = pytest.mark.slow


def test_pages_are_dark_and_narrow_margined_and_a_chosen_theme_holds_for_all(browser, centre):
    page = new_page(browser, color_scheme="light")
    app = page.get_by_test_id("stApp")
    with Server(centre.home.root) as server:
        visit(page, f"{server.url}/compare")
        expect(app).to_have_css("color-scheme", "dark")
        page.get_by_role("link", name="My account").click()
        expect(page.locator("h1")).to_have_text("My account")
        settle(page)
        expect(page.get_by_test_id("stMainBlockContainer")).to_have_css("padding-top", "13.5px")
        page.get_by_test_id("stMainMenuButton").click()
        page.get_by_role("menuitemradio", name="Light").click()
        expect(app).to_have_css("color-scheme", "light")
        visit(page, f"{server.url}/people")
        expect(app).to_have_css("color-scheme", "light")


def test_the_cursor_and_a_click_agree_with_the_charts_own_axis_in_any_zone(browser, centre):
    page = new_page(browser, timezone_id="Asia/Tokyo")
    chart, headline = page.locator(".st-key-timeline_chart"), page.locator(".odm-headline")

    def tick_x(time):
        box = chart.locator(".xtick text", has_text=time).bounding_box()
        return box["x"] + box["width"] / 2

    def click_on_tick(time):
        page.mouse.click(tick_x(time), y)
        expect(headline).to_contain_text(re.compile(f"^{time} UTC"))
        settle(page)
        line = chart.locator(".odm-cursor").bounding_box()
        assert line["x"] == pytest.approx(tick_x(time), abs=3)

    with Server(centre.home.root) as server:
        visit(page, f"{server.url}/timeline?time={iso(START_S)}")
        y = chart.locator(".nsewdrag").first.bounding_box()["y"] + 10
        expect(chart.locator(".xtick text").first).to_contain_text("04:")
        click_on_tick("06:00")
        start, end = tick_x("05:00") - 30, tick_x("05:30") + 30
        page.mouse.move(start, y)
        page.mouse.down()
        page.mouse.move(end, y, steps=4)
        page.mouse.up()
        expect(chart.locator(".odm-cursor")).to_be_hidden()
        expect(headline).to_contain_text("06:00 UTC")  # a zoom is no click
        page.wait_for_timeout(350)  # Plotly takes a press within 300 ms for a double click
        click_on_tick("05:10")

        visit(page, f"{server.url}/compare")
        page.get_by_text("Merged against split").click()
        for figure in map(page.locator(".js-plotly-plot").nth, (1, 0)):
            expect(figure.locator(".xtick text").first).to_have_text("00:00")
