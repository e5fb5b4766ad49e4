import pytest
from playwright.sync_api import expect

from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest.imports import list_imports
from tests.dashboard import SCREEN, Server, new_page, press_for_next, ready_ballot, settle, visit
from tests.screenshots import sent, shows_clock, write_screenshots
from tests.waiting import wait_until
from tests.workflows.ingest.test_image_following import Watch
from tests.workflows.ingest.test_sequences import zipped

pytestmark = pytest.mark.slow

ADD_HEAT = """(node, heat) => {
  const { radar } = node.getRootNode().component;
  radar.show({ ...radar.view, heat });
}"""
OPACITY = "(c, x) => c.getContext('2d').getImageData(x * c.width, c.height / 2, 1, 1).data[3]"


def drag(page, area, start, end):
    """Between two places, in shares of the area."""
    box = area.bounding_box()
    (x, y), (to_x, to_y) = (
        (box["x"] + across * box["width"], box["y"] + down * box["height"])
        for across, down in (start, end)
    )
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(to_x, to_y, steps=3)
    page.mouse.up()
    settle(page)


def pixels(image):
    return sent(image.get_attribute("src"))[1]


def test_screenshots_are_imported_masked_rated_and_followed(browser, caller, tmp_path):
    first, second, third = (
        zipped(write_screenshots(tmp_path / f"west-day{day}", [2 * day, 2 * day + 1]))
        for day in (1, 2, 3)
    )
    page = new_page(browser)
    files = page.get_by_role("tabpanel").locator("input[type=file]").first
    with Server(caller.home.root) as server:
        visit(page, f"{server.url}/import?frame=")
        files.set_input_files(first)
        page.get_by_role("textbox", name="Name of the sequence").fill("West")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Sectors: West")).to_be_visible()
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text("Do the images of West show one?")).to_be_visible()
        settle(page)
        files.set_input_files([third, second])
        expect(page.get_by_text("'West' has 4 images, and gains 2.")).to_be_visible()
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text("Imported west-day2.zip, west-day3.zip")).to_be_visible()
        assert len(list_sectors(caller)) == 1 and len(list_imports(caller)) == 3

        visit(page, f"{server.url}/teach?tab=campaigns")
        page.get_by_role("link", name="Crop and mask West").click()
        whole, outcome = page.locator(".sheet img"), page.locator(".odm-framed")
        expect(whole).to_be_visible()
        settle(page)
        whole.scroll_into_view_if_needed()
        assert shows_clock(pixels(outcome))
        drag(page, whole, (0.4, 0.4), (0.5, 0.5))
        page.get_by_role("button", name="Remove this mask").click()
        drag(page, whole, (1.01, -0.01), (0.84, 0.07))
        page.get_by_role("button", name="Draw the crop").click()
        drag(page, whole, (0.1, -0.01), (1.01, 1.01))
        assert not shows_clock(pixels(outcome))
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.get_by_text("Saved for West: a crop, 1 mask.")).to_be_visible()
        shape = pixels(outcome).shape
        assert shape[0] == 400 and abs(shape[1] - 576) <= 2

        visit(page, f"{server.url}/annotate")
        # The scene is drawn at random, and the first image has no replay to pause.
        for pause in ready_ballot(page).get_by_role("button", name="Pause").all():
            pause.click()
        picture = page.locator(".ballot img")
        assert pixels(picture).shape == shape and not shows_clock(pixels(picture))
        fitted = picture.bounding_box()
        assert fitted["width"] / fitted["height"] == pytest.approx(shape[1] / shape[0], 0.01)
        for part in page.locator(".ballot .radar, .ballot .vote").all():
            assert (box := part.bounding_box())["y"] + box["height"] <= SCREEN["height"]
        picture.dblclick()
        zoomed = picture.bounding_box()
        assert zoomed["width"] == pytest.approx(3 * fitted["width"], 0.01)
        drag(page, page.locator(".viewer"), (0.5, 0.5), (0.6, 0.5))
        assert picture.bounding_box()["x"] > zoomed["x"] + 50
        press_for_next(page, "3")
        expect(page.get_by_role("button", name="Zoom out")).to_be_disabled()

        watch = Watch(caller, write_screenshots(tmp_path / "live", [8]), "West")
        watch.look()
        visit(page, f"{server.url}/timeline?sector=West")
        expect(page.locator(".odm-headline")).to_contain_text("provisional")
        page.locator(".radar").evaluate(ADD_HEAT, [[0.25, 0.5, 1]])
        page.get_by_role("button", name="Zoom in").click()
        heat = page.locator("canvas.heat")
        assert heat.bounding_box() == page.locator(".stage img").bounding_box()
        assert heat.evaluate(OPACITY, 0.25) > 200 and heat.evaluate(OPACITY, 0.75) == 0
        page.get_by_role("button", name="Heat").click()
        expect(heat).to_be_hidden()
        page.get_by_role("button", name="Full screen").click()
        wait_until(lambda: page.locator(".viewer").bounding_box()["height"] > 500)
        page.get_by_role("button", name="Full screen").click()
        expect(page.get_by_text("Live: the images in live")).to_be_visible()
