"""The wheel, unpacked apart from the checkout, serves the whole dashboard from any folder."""

import ast
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from tests.dashboard import ROOT, Server, new_page, visit


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True, timeout=120)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files_in(folder):
    found = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in found if path.is_file()}


def test_the_wheel_holds_every_file_of_the_product(site):
    beside = {Path("app.py"), Path(".streamlit/config.toml")}
    beside |= {name / path for name in ("pages", "assets") for path in files_in(ROOT / name)}
    assert files_in(site / "odm") == files_in(ROOT / "odm") | {"dashboard" / p for p in beside}


def test_the_wheel_requires_every_library_that_it_imports(site):
    nodes = [node for path in site.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    libraries = {name.partition(".")[0] for name in names} - {"odm", *sys.stdlib_module_names}
    declared = map(Requirement, metadata.Distribution.at(next(site.glob("*.dist-info"))).requires)
    required = {canonicalize_name(each.name) for each in declared if not each.marker}
    providers = metadata.packages_distributions()
    assert not {
        library
        for library in libraries
        if required.isdisjoint(map(canonicalize_name, providers.get(library, [])))
    }


@pytest.mark.slow
def test_the_wheel_serves_pages_theme_and_starter(browser, centre, site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    where = [sys.executable, "-c", "from odm.assets import STARTER; print(STARTER)"]
    starter = subprocess.check_output(where, cwd=tmp_path, text=True, timeout=60)
    assert starter.startswith(str(site))

    page, serve = new_page(browser), [sys.executable, "-m", "odm", "serve"]
    with Server(centre.home.root, command=serve, cwd=tmp_path) as server:
        visit(page, f"{server.url}/timeline")
        expect(page.locator(".odm-headline")).to_contain_text("aircraft")
        expect(page.get_by_test_id("stApp")).to_have_css("background-color", "rgb(15, 21, 28)")
