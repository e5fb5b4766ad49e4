import http.client
import socket
from pathlib import Path
from urllib.parse import urlencode

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from odm.store.workspace import Workspace
from odm.ui.shell import gate
from odm.workflows.base.caller import Caller
from tests.centre import PASSWORD, signed_in
from tests.dashboard import Server
from tests.waiting import PATIENCE_S

pytestmark = pytest.mark.slow
APP = b'<div id="root">'


def fetch(server, path="/", method="GET", form=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, path, form and urlencode(form), headers)
    response = connection.getresponse()
    return response, response.read()


def opens_socket(server, **headers):
    try:
        url = f"ws://127.0.0.1:{server.port}/_stcore/stream"
        with connect(url, additional_headers=headers, proxy=None, open_timeout=PATIENCE_S):
            return True
    except InvalidStatus:
        return False


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("guarded"))
    signed_in(Caller.at_terminal(workspace), "chief", "supervisor")
    with Server(workspace.root) as server:
        yield server


def test_without_accounts_only_a_browser_on_this_computer_is_served(tmp_path):
    with Server(tmp_path / "workspace") as server:
        assert APP in fetch(server)[1] and opens_socket(server)
        for headers in (
            {"Host": "odm.test"},
            {"X-Forwarded-For": "127.0.0.1"},
            {"Origin": "http://odm.test"},
        ):
            response, body = fetch(server, **headers)
            assert response.status == 403 and b"odm user add" in body
        assert not opens_socket(server, Via="1.1 proxy")
        with pytest.raises(OSError):  # it listens on no other address, not even a loopback one
            socket.create_connection(("127.0.0.2", server.port), timeout=2)


def test_without_accounts_a_server_on_every_address_serves_nobody(monkeypatch):
    for address, local in (
        ("127.0.0.1", True),
        ("localhost", True),
        ("0.0.0.0", False),
        (None, False),
    ):
        monkeypatch.setattr(gate.st, "get_option", lambda _, address=address: address)
        assert gate.is_local({"Host": "localhost:8501"}) == local


@pytest.mark.parametrize(
    "path",
    ["/", "/timeline", "/models?x=1", "/media/a.png", "/_stcore/metrics", "/app/static/a", "/a/b"],
)
def test_signed_out_no_url_gives_anything(guarded, path):
    name = gate.cookie_name(
        Workspace(Path(guarded.env["ODM_WORKSPACE"])), f"127.0.0.1:{guarded.port}"
    )
    response, body = fetch(guarded, path, Cookie=f"{name}=guess")
    assert b"Sign in" in body and APP not in body and response.status in (200, 401)
    assert not opens_socket(guarded)


def test_signing_in_keeps_the_link_and_signing_out_ends_it(guarded):
    form = {"name": "chief", "password": PASSWORD}
    assert fetch(guarded, "/", "POST", form, Origin="http://odm.test")[0].status == 403
    assert fetch(guarded, "/", "POST", form | {"password": "x" * 5000})[0].status == 413
    assert b"wrong" in fetch(guarded, "/", "POST", form | {"password": "x"})[1]
    response, _ = fetch(guarded, "/timeline?sector=A", "POST", form, X_Forwarded_Proto="https")
    cookie, *attributes = response.headers["Set-Cookie"].split("; ")
    assert response.headers["Location"] == "./timeline?sector=A"
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(attributes)
    assert APP in fetch(guarded, Cookie=cookie)[1] and opens_socket(guarded, Cookie=cookie)
    fetch(guarded, "/sign-out", "POST", Cookie=cookie)
    assert APP not in fetch(guarded, Cookie=cookie)[1] and not opens_socket(guarded, Cookie=cookie)


def test_a_bookmark_of_a_released_page_leads_to_its_tab(guarded):
    response, _ = fetch(guarded, "/", "POST", {"name": "chief", "password": PASSWORD})
    cookie = response.headers["Set-Cookie"].split("; ")[0]
    for old, new in {
        "/campaigns": "tab=campaigns",
        "/consensus": "tab=agreement",
        "/training_sets": "tab=sets",
        "/models?model=a": "model=a&tab=models",
    }.items():
        assert fetch(guarded, old, Cookie=cookie)[0].headers["Location"] == f"./teach?{new}"


def test_under_a_base_path_the_gate_guards_it_and_answers_nothing_else(guarded):
    form = {"name": "chief", "password": PASSWORD}
    with Server(guarded.env["ODM_WORKSPACE"], base="/atc/odm") as server:
        response, _ = fetch(server, "/atc/odm?only=A")
        assert (response.status, response.headers["Location"]) == (307, "/atc/odm/?only=A")
        assert b"<form" in fetch(server, "/atc/odm/")[1]
        assert fetch(server, "/atc/odm/media/a.png")[0].status == 401
        for path in ("/", "/timeline", "/atc", "/atc/odm2", "/atc/odm2/"):
            assert fetch(server, path)[0].status == 404
            assert fetch(server, path, "POST", form)[0].status == 404
        response, _ = fetch(server, "/atc/odm/", "POST", form)
        cookie, *attributes = response.headers["Set-Cookie"].split("; ")
        assert "Path=/atc/odm" in attributes and APP in fetch(server, "/atc/odm/", Cookie=cookie)[1]


def test_processes_behind_one_address_share_a_sign_in_and_workspaces_do_not(guarded, caller):
    form, host = {"name": "chief", "password": PASSWORD}, "odm.test"
    cookie = fetch(guarded, "/", "POST", form, Host=host)[0].headers["Set-Cookie"].split("; ")[0]
    with Server(guarded.env["ODM_WORKSPACE"]) as second:
        assert APP in fetch(second, Cookie=cookie, Host=host)[1]
    assert cookie.split("=")[0] != gate.cookie_name(caller.workspace, host)
