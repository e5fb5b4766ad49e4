"""What leans on Streamlit's and Plotly's ways of drawing, which a new release could change."""

import pytest
from playwright.sync_api import expect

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


def test_plotly_shows_utc_in_any_zone(browser, centre):
    page = new_page(browser, timezone_id="Asia/Tokyo")
    with Server(centre.home.root) as server:
        visit(page, f"{server.url}/compare")
        expect(page.locator(".js-plotly-plot .xtick text").first).to_have_text("00:00")
