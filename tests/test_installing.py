"""The wheel, unpacked apart from the checkout, serves the whole dashboard from any folder."""

import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from tests.dashboard import ROOT, Server, new_page, visit


@pytest.mark.slow
def test_the_wheel_serves_pages_theme_and_starter(browser, centre, tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True, timeout=120)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    where = [sys.executable, "-c", "from odm.assets import STARTER; print(STARTER)"]
    starter = subprocess.check_output(where, cwd=tmp_path, text=True, timeout=60)
    assert starter.startswith(str(tmp_path / "site"))

    page, serve = new_page(browser), [sys.executable, "-m", "odm", "serve"]
    with Server(centre.home.root, command=serve, cwd=tmp_path) as server:
        visit(page, f"{server.url}/timeline")
        expect(page.locator(".odm-headline")).to_contain_text("aircraft")
        expect(page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(15, 21, 28)")
