import json
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from odm.sources.demo import demo_sectors
from odm.sources.recording import ReadOptions
from odm.workflows.base import models, sectors
from odm.workflows.base.wording import word_levels
from odm.workflows.cases.cases import Draft, mark_case
from odm.workflows.ingest import imports
from odm.workflows.teach import datasets
from odm.workflows.voting import ballots, campaigns
from tests.centre import PASSWORD, START_S, add_reports, reports, signed_in, write_dotted_images
from tests.dashboard import Server, choose, new_page, press_for_next, settle, sign_in, visit
from tests.data import CASES
from tests.recordings import table

pytestmark = pytest.mark.slow


def upload(page, tab, path):
    page.get_by_role("tab", name=tab).click()
    settle(page)
    page.get_by_role("tabpanel").locator("input[type=file]").first.set_input_files(path)


def confirm(page, preview, name):
    expect(page.get_by_text(preview)).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text(f"Imported {name}")).to_be_visible()
    settle(page)


def test_files_are_previewed_then_imported(browser, caller, tmp_path):
    outline = demo_sectors()[0].volumes[0].outline.__geo_interface__
    feature = {
        "type": "Feature",
        "geometry": outline,
        "properties": {"name": "A", "floor": "24000 ft AGL", "max_fl": 660},
    }
    (tmp_path / "a.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": [feature]})
    )
    radar = reports(START_S, START_S + 900).rename(
        columns={"time_ms": "timestamp", "icao24": "Kennung"}
    )
    radar.drop(columns="callsign").to_csv(tmp_path / "radar.csv", index=False)
    pictures = shutil.make_archive(
        tmp_path / "dots", "zip", write_dotted_images(tmp_path / "d", 6, labelled=False)
    )
    page = new_page(browser)
    with Server(caller.home.root) as server:
        visit(page, f"{server.url}/import")
        upload(page, "Sectors", tmp_path / "a.geojson")
        asked = page.get_by_role("alert").filter(has_text="height above ground")
        expect(asked).to_contain_text("Give the ground elevation, or write")
        settle(page)
        page.get_by_text("Ground elevation and character set").click()
        elevation = page.get_by_role("textbox", name="Ground elevation")
        elevation.click()  # which waits until the section has opened
        elevation.fill("500 ft")
        elevation.press("Enter")
        expect(page.get_by_text("Added: A.")).to_be_visible()
        assert sectors.list_sectors(caller) == []
        confirm(page, "Added: A.", "a.geojson")

        page.get_by_text("Adjust a sector").click()
        expect(page.get_by_text("Now FL245 to FL660.")).to_be_visible()
        page.get_by_label("New floor").click()
        page.get_by_label("New floor").fill("FL285")
        page.get_by_label("New separation minimum").fill("3")
        page.get_by_role("button", name="Save floor and minimum").click()
        expect(page.get_by_text("Now FL285 to FL660, 3 NM separation.")).to_be_visible()
        settle(page)
        x, y = demo_sectors()[0].volumes[0].outline.centroid.coords[0]
        page.get_by_label("Its corners").fill(f"{y:.2f}, {x:.2f}\n{y + 0.2:.2f}, {x + 0.2:.2f}")
        page.get_by_role("button", name="Exclude this volume").click()
        expect(page.get_by_text("3 NM separation, 1 excluded volume.")).to_be_visible()
        settle(page)
        page.get_by_role("button", name="Remove", exact=True).click()
        page.get_by_role("button", name="Yes, count them").click()
        expect(page.get_by_text("Now FL285 to FL660, 3 NM separation.")).to_be_visible()
        settle(page)

        upload(page, "Sectors", sorted((CASES / "nest-are-sls").glob("sectors.*")))
        confirm(page, "Added: BOX.", "sectors.")

        upload(page, "Tracks", tmp_path / "radar.csv")
        expect(page.get_by_role("alert").first).to_contain_text("radar.csv")
        page.get_by_text("Units, time zone, character set and columns").click()
        choose(page, "Identity column", "Kennung")
        choose(page, "Altitude unit", "ft")
        confirm(page, "Sectors: A", "radar.csv")
        upload(page, "Images", pictures)
        confirm(page, "6 images", "dots.zip")
        assert [summary.name for summary in imports.list_imports(caller).values()] == [
            "radar.csv",
            "dots.zip",
        ]

        visit(page, f"{server.url}/timeline?sector=dots")
        expect(page.get_by_text("Provisional levels")).to_be_visible()
        visit(page, f"{server.url}/annotate")
        choose(page, "What to rate", "dots")
        expect(page.locator(".ballot img")).to_be_visible()
        press_for_next(page, "2")
        expect(page.get_by_text("1 rated")).to_be_visible()


def test_a_file_with_a_corrected_zone_is_offered_to_replace_the_wrong_import(
    browser, caller, tmp_path
):
    table("%Y-%m-%d %H:%M:%S", "Europe/Zurich").to_csv(path := tmp_path / "local.csv", index=False)
    imports.import_tracks(caller, [path], ReadOptions(timezone="UTC"))
    page = new_page(browser)
    with Server(caller.home.root) as server:
        visit(page, f"{server.url}/import")
        upload(page, "Tracks", path)
        page.get_by_text("Units, time zone, character set and columns").click()
        page.get_by_role("textbox", name="Time zone").fill("Europe/Zurich")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Read differently before, as import 1")).to_be_visible()
        expect(page.get_by_role("button", name="Keep both")).to_be_enabled()
        page.get_by_role("button", name="Replace the earlier import").click()
        expect(page.get_by_text("Imported local.csv")).to_be_visible()
    [summary] = imports.list_imports(caller).values()
    assert summary.period.startswith("2026-06-01 12:00 UTC")


def test_users_text_stays_text_on_every_page(browser, caller):
    text = "![x](y) <b>b</b> =1+1 ../x :red[r] :smile: $a$ www.a.test *i*"
    sectors.save_sectors(caller, [replace(demo_sectors()[0], name=text)])
    add_reports(caller, reports().assign(callsign="<b>![x](y)"), text)
    chief, other = signed_in(caller, text, "supervisor"), signed_in(caller, "other")
    word_levels(chief, list("abcde"), [text] * 5)
    campaign = campaigns.start_campaign(chief, text, [text], 3)
    for voter, level in ((chief, 1), (other, 4)):
        ballots.vote(voter, ballots.next_ballot(voter, campaign)[0].task_id, level, text)
    mark_case(chief, sectors.list_sectors(chief)[0], Draft(START_S, START_S + 600, text, text))
    datasets.build_dataset(chief, text)
    models.promote(chief, models.import_model(chief, models.STARTER, text))
    page, fetched = new_page(browser), []
    page.on("request", lambda request: fetched.append(request.url))
    with Server(caller.home.root) as server:
        sign_in(page, f"{server.url}/people", text, PASSWORD)
        for name in (
            "",
            "timeline",
            "cases",
            "annotate",
            *(f"teach?tab={tab}" for tab in ("campaigns", "agreement", "models", "sets")),
        ):
            visit(page, f"{server.url}/{name}")
            main = page.get_by_test_id("stMain")
            expect(
                main.get_by_text(":red[r] :smile: $a$")
                .or_(main.get_by_text(":\u2060red[r] :\u2060smile: $a$"))
                .first
            ).to_be_attached()
            expect(
                page.locator("img[src='y'], a[href*='a.test/'], em, .katex, b:text-is('b')")
            ).to_have_count(0)
        with page.expect_download() as download:
            page.get_by_role("button", name="Images and labels").click()
        assert download.value.suggested_filename == "x-y-b-b-b-1-1-x-red-r-smile-a-www-a-test-i.zip"
    assert not [url for url in fetched if url.endswith("/y")]
