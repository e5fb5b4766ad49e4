import re
from datetime import UTC, datetime

import pandas as pd
import pytest
from playwright.sync_api import expect

from odm.learning.settings import Settings
from odm.times import iso
from odm.workflows.base.models import promote
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.ingest import removal
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach.datasets import build_dataset
from odm.workflows.teach.training import train_model
from odm.workflows.voting import campaigns
from tests.centre import MINUTES, import_images, write_dotted_images, write_formula_votes
from tests.dashboard import Server, choose, new_page, settle, visit
from tests.maps import lasso, mapped_scenes_of, screen_place, store_plain_map

pytestmark = pytest.mark.slow
NAME = "<img src=x> *A*"


def lit(page, count):
    expect(page.locator(".map")).to_have_attribute("data-lit", str(count))


def test_from_a_point_to_its_reasons_and_from_a_lasso_to_a_campaign(browser, centre, tmp_path):
    airspace = list_sectors(centre)[0].airspace
    import_votes(centre, write_formula_votes(centre, tmp_path / "v.csv"), simulated=True)
    save_sectors(centre, [type(airspace)(NAME, list_sectors(centre)[1].airspace.volumes)])
    scenes, page = mapped_scenes_of(centre).scenes, new_page(browser)
    with Server(centre.workspace.root) as server:
        visit(page, f"{server.url}/embedding")
        lit(page, len(scenes))
        expect(page.get_by_text("learnt a formula on simulated traffic")).to_be_visible()

        page.locator(".legend").get_by_role("button", name="3 Medium").click()
        lit(page, (scenes["level"] == 3).sum())
        choose(page, "Colour by", "Sector")
        choose(page, "Isolate", NAME)
        lasso(page, 0.02, 0.98)
        own = (scenes["sector"] == NAME).sum()
        expect(page.locator(".odm-selection")).to_contain_text(f"{own} scenes: {NAME}")
        expect(page.locator(".thumbnail svg")).to_have_count(8)
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert pd.read_csv(download.value.path())["sector"].tolist() == [NAME] * own
        page.get_by_role("button", name="To a campaign").click()
        page.get_by_role("button", name="Send").click()
        expect(page.get_by_text("Added 100 scenes")).to_be_visible()
        assert campaigns.list_campaigns(centre)[0].scenes == 100
        page.keyboard.press("Escape")

        choose(page, "Colour by", "Cluster")
        choose(page, "Isolate", re.compile("^AVALON"))
        choose(page, "Trace an hour", "05:00 AVALON")
        colleague = new_page(browser)
        visit(colleague, page.url)
        lit(colleague, (scenes["cluster"] == 0).sum())
        expect(colleague.get_by_text(re.compile(r"Selected: AVALON .* 04:3"))).to_be_visible()
        expect(colleague.locator(".stage circle.stop")).to_have_count(60)

        busiest = scenes.loc[scenes["score"][scenes["sector"] == "AVALON"].idxmax()]
        visit(page, f"{server.url}/embedding?show=AVALON&sector=AVALON&time={iso(busiest['tick'])}")
        spot, when = screen_place(page), iso(busiest["tick"])[11:16]
        page.get_by_role("button", name="Earlier").click()
        expect(page.locator(".odm-headline")).not_to_contain_text(when)
        settle(page)
        page.mouse.click(*spot)
        expect(page.locator(".odm-headline")).to_contain_text(when)
        settle(page)
        page.get_by_role("link", name="Open on the Timeline").click()
        expect(page.locator(".odm-headline")).to_contain_text(re.compile(f"^{when} UTC"))
        settle(page)
        why = page.locator(".why")
        expect(why).to_contain_text(f"{busiest['aircraft']:.0f} aircraft, far more than")
        ringed = page.locator(".radar .chosen title").all_text_contents()
        assert (
            {t.split()[0] for t in ringed}
            == set(why.locator(".ringed th").all_inner_texts())
            != set()
        )
        expect(why.locator(".thumbnail").last).to_be_in_viewport(ratio=1)
        why.locator(".thumbnail").first.click()
        expect(page.get_by_role("dialog")).to_contain_text("labelled by formula")
        page.keyboard.press("Escape")
        settle(page)

        removal.remove_import(centre, 1)
        page.get_by_role("button", name="Later").click()
        expect(page.get_by_text("There are no tracks yet")).to_be_visible()


@pytest.mark.parametrize("timed", [False, True])
def test_imported_images_have_a_map_and_precedents(browser, caller, tmp_path, timed):
    folder = write_dotted_images(tmp_path / "images", 60)
    for path in list(folder.rglob("*.png")) if timed else ():
        moment = datetime.fromtimestamp(MINUTES[int(path.stem)], UTC)
        path.rename(path.with_name(f"{moment:%Y%m%dT%H%M%SZ}.png"))
    import_images(caller, folder, "S")
    page = new_page(browser)
    with Server(caller.workspace.root) as server:
        build_dataset(caller, "set")
        train_model(caller, "set", "dots", Settings(epochs=2, holdout=0.2))
        promote(caller, "dots")
        store_plain_map(caller, "dots")
        visit(page, f"{server.url}/embedding")
        expect(page.locator(".radar img")).to_be_visible()
        for scheme in ("Cluster", "Traffic pattern", "Time of day" if timed else "Place in the"):
            choose(page, "Colour by", scheme)
            lit(page, 60)
        choose(page, "Colour by", "Training or new")
        choose(page, "Isolate", "Trained on")
        lit(page, 48)
        expect(page.locator(".thumbnail img")).to_have_count(8)
        page.locator(".thumbnail").first.click()
        settle(page)
        page.get_by_role("link", name="Open on the Timeline").click()
        expect(page.locator(".why .thumbnail").first).to_contain_text("imported label")
        settle(page)
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
