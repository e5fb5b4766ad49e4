import shutil

import pytest
from hypothesis.internal.conjecture import providers

from odm.store.workspace import Workspace
from odm.workflows.base.caller import Caller
from tests import postgres
from tests.centre import furnish, signed_in
from tests.dashboard import chromium

pytest_plugins = ["tests.clean_process", "tests.no_skips", "tests.trained"]

# Hypothesis mixes in constants from the modules loaded so far, which vary with the tests' order.
providers._get_local_constants = providers.Constants


def require(found, program):
    if not found:
        pytest.skip(f"{program} is not installed")


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases"):
        metafunc.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(autouse=True)
def _no_real_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("ODM_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.delenv("ODM_DATABASE_URL", raising=False)


@pytest.fixture(scope="session")
def postgresql():
    require(postgres.programs(), "PostgreSQL")
    with postgres.postgresql() as server:
        yield server


@pytest.fixture
def new_postgresql_database(postgresql):
    return postgresql.new_database


@pytest.fixture
def database_url(request):
    if getattr(request, "param", None) == "postgresql":
        return request.getfixturevalue("new_postgresql_database")()
    return ""


@pytest.fixture
def caller(tmp_path, database_url):
    workspace = Workspace(tmp_path / "workspace", database_url)
    yield Caller.at_terminal(workspace)
    workspace.engine.dispose()


@pytest.fixture
def centre(caller):
    return furnish(caller)


@pytest.fixture
def controller(caller):
    return signed_in(caller, "controller-1")


@pytest.fixture(scope="module")
def browser():
    require(shutil.which("chromium"), "Chromium")
    with chromium() as launched:
        yield launched
