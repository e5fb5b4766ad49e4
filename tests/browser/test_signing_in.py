import pytest
from playwright.sync_api import expect

from odm.store.backup import back_up, restore
from odm.store.workspace import Workspace
from tests.centre import PASSWORD, signed_in
from tests.dashboard import Server, new_page, settle, sign_in, visit

pytestmark = pytest.mark.slow


def sign_out(page):
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_under_a_base_path_one_signs_in_reloads_and_signs_out(browser, centre, controller):
    page = new_page(browser)
    with Server(centre.home.root, base="/atc/odm") as server:
        sign_in(page, f"{server.url}/timeline?sector=BRIGADOON", "controller-1", PASSWORD)
        expect(page.get_by_role("combobox", name="Sector")).to_have_value("BRIGADOON")
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        assert "BRIGADOON" in download.value.path().read_text()
        page.get_by_role("link", name="Overview").click()
        expect(page.locator(".strip")).to_have_count(2)
        settle(page)
        sign_out(page)
        assert page.url == f"{server.url}/"
        assert not [c for c in page.context.cookies() if c["name"].startswith("odm")]

        sign_in(page, server.url, "controller-1", PASSWORD)
        page.reload()
        expect(page.locator(".strip")).to_have_count(2)
        expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")


def test_a_workspace_and_its_copy_on_one_host_keep_their_own_sign_ins(browser, caller, tmp_path):
    signed_in(caller, "ada"), signed_in(caller, "ben")
    back_up(caller.workspace, tmp_path / "backup.zip")
    restore(copy := Workspace(tmp_path / "copy"), tmp_path / "backup.zip")
    page = new_page(browser)
    with Server(caller.home.root) as first, Server(copy.root) as second:
        sign_in(page, f"{first.url}/account", "ada", PASSWORD)
        sign_in(page, f"{second.url}/account", "ben", PASSWORD)
        visit(page, f"{first.url}/account")
        expect(page.get_by_test_id("stSidebar")).to_contain_text("ada, controller")
        sign_out(page)
        visit(page, f"{second.url}/account")
        expect(page.get_by_test_id("stSidebar")).to_contain_text("ben, controller")
