"""The door in front of every URL: pages, the socket, uploads, downloads and images."""

import hashlib
import ipaddress
import re
from collections.abc import Mapping
from functools import cache, partial
from urllib.parse import parse_qsl, urlsplit

import jinja2
import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from odm.errors import Refusal
from odm.store.faults import explain
from odm.store.workspace import Workspace, read_setting
from odm.ui.drawing.components import source
from odm.ui.shell.page_scripts import with_page_scripts
from odm.workflows.base import accounts
from odm.workflows.base.caller import Caller, SignedOut

_MAX_FORM_BYTES = 4096
# Public anyway, and an open page needs it to say that its sign-in has ended.
_STREAMLITS_CODE = re.compile(r"/static/(js|css|media)/[\w@-][\w.@-]*")
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
# Version 0.1 had a page for each, and people have bookmarked them.
_TEACH_TABS = {
    "/campaigns": "campaigns",
    "/consensus": "agreement",
    "/training_sets": "sets",
    "/models": "models",
}
_NO_ACCOUNT = (
    "This workspace has no accounts yet, so it opens only on the computer that runs it, at "
    "127.0.0.1. Create the first supervisor there, or with the command: odm user add"
)
_SAFETY_HEADERS = {
    # The second line of defence for users' text: a page can fetch nothing from another host.
    "Content-Security-Policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


@cache
def home() -> Workspace:
    return Workspace.from_environment()


def base_path() -> str:
    """Such as /odm, or empty."""
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def cookie_name(workspace: Workspace, host: str) -> str:
    """One for each instance: a browser keeps a host's cookies together, whatever the port.

    The workspace alone would not do, since a restored copy has its original's identity.
    """
    instance = f"{_identity(workspace)} {host}{base_path()}"
    return f"odm_sign_in_{hashlib.sha256(instance.encode()).hexdigest()[:12]}"


@cache
def _identity(workspace: Workspace) -> str:
    with workspace.read() as db:
        return read_setting(db, "identity")


def is_local(headers: Mapping[str, str]) -> bool:
    """Whether a request came straight from a browser on this computer, to a loopback server."""
    names = {name.lower(): value for name, value in headers.items()}
    if any(name.startswith(_PROXY_HEADERS) for name in names):
        return False
    # A foreign Host is a proxy's, or that of a site whose name was pointed at this computer.
    addresses = [f"//{names.get('host', '')}", *filter(None, [names.get("origin")])]
    return _is_loopback(st.get_option("server.address")) and all(
        _is_loopback(urlsplit(address).hostname) for address in addresses
    )


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Gate:
    """ASGI middleware. A visitor who is signed out gets the sign-in form and nothing else."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        try:
            answer = await self._answer(scope, receive)
        except Exception as error:
            if (cause := explain(error)) is None:
                raise
            answer = _notice(cause, 503)
        if answer and scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_SAFETY_HEADERS)
                if not _STREAMLITS_CODE.fullmatch(_route(scope)):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        await (answer or self.app)(scope, receive, send_safely)

    async def _answer(self, scope: Scope, receive: Receive) -> ASGIApp | None:
        """Our own response, or None to let Streamlit answer."""
        connection, route, method = HTTPConnection(scope), _route(scope), scope.get("method")
        if not f"{scope['path']}/".startswith(f"{base_path()}/"):
            return PlainTextResponse("Not found.", 404)
        if not route:  # Streamlit writes the first page's address without its closing slash
            return _redirect(f"{base_path()}/", connection, 307)
        if route == "/_stcore/health" or _STREAMLITS_CODE.fullmatch(route):
            return None
        if method == "POST" and not _same_origin(connection.headers):
            return PlainTextResponse("This request came from another site.", 403)
        is_page = re.fullmatch(r"/[\w-]*", route) is not None
        workspace = await run_in_threadpool(home)
        cookie = await run_in_threadpool(cookie_name, workspace, connection.headers.get("host", ""))
        token = connection.cookies.get(cookie)
        if method == "POST" and route == "/sign-out":
            await run_in_threadpool(accounts.sign_out, workspace, token or "")
            response = RedirectResponse("./", 303)
            response.delete_cookie(cookie, base_path() or "/")
            return response
        if method == "POST" and is_page:
            return await _sign_in(Request(scope, receive), workspace, cookie)
        # Some proxies add no header at all, but give themselves away by speaking HTTP/1.0.
        local = is_local(connection.headers) and scope.get("http_version") != "1.0"
        try:
            await run_in_threadpool(Caller(workspace, workspace, token, local).user)
        except SignedOut:
            if not await run_in_threadpool(accounts.accounts_exist, workspace):
                return _notice(_NO_ACCOUNT, 403)
            return _form() if is_page else PlainTextResponse("Sign in first.", 401)
        if tab := _TEACH_TABS.get(route):
            return RedirectResponse(f"./teach?{connection.url.include_query_params(tab=tab).query}")
        return partial(with_page_scripts, self.app) if is_page and method == "GET" else None


def _route(scope: Scope) -> str:
    return str(scope["path"]).removeprefix(base_path())


def _redirect(path: str, connection: HTTPConnection, status: int) -> Response:
    query = connection.url.query
    return RedirectResponse(f"{path}?{query}" if query else path, status)


def _same_origin(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    return "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get("host")


async def _sign_in(request: Request, workspace: Workspace, cookie: str) -> Response:
    """The form posts to the page that was asked for, so a link survives signing in."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MAX_FORM_BYTES:
            return _form("That is too long for a name and a password.", 413)
    fields = dict(parse_qsl(body.decode(errors="replace")))
    credentials = fields.get("name", ""), fields.get("password", "")
    try:
        token = await run_in_threadpool(accounts.sign_in, workspace, *credentials)
    except Refusal as refusal:
        return _form(str(refusal), 401)
    response = _redirect(f".{_route(request.scope)}", request, 303)
    secure = "https" in (request.url.scheme, urlsplit(request.headers.get("origin", "")).scheme)
    response.set_cookie(
        cookie, token, accounts.SIGN_IN_S, path=base_path() or "/", httponly=True, secure=secure
    )
    return response


@cache
def _template() -> jinja2.Template:
    return jinja2.Template(source("shell/sign_in.html"), autoescape=True)


def _form(message: str = "", status: int = 200) -> Response:
    return HTMLResponse(_template().render(form=True, message=message), status)


def _notice(message: str, status: int) -> Response:
    return HTMLResponse(_template().render(form=False, message=message), status)
