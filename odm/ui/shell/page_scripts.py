"""Adds the scripts that must run before Streamlit's own."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from odm.ui.drawing.components import source

_NAMES = "default_theme", "dialog_theme", "history", "menu_roles"
_SCRIPTS = [f"shell/scripts/{name}.js" for name in _NAMES]


async def with_page_scripts(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """They end the page. Its modules wait for its end, so ours still run first."""

    async def send_with_script(message: Message) -> None:
        if message["type"] == "http.response.start":
            del MutableHeaders(scope=message)["content-length"]
        elif message.get("body") and not message.get("more_body"):
            scripts = source(*_SCRIPTS)
            message["body"] += f"<script>{scripts}</script>".encode()
        await send(message)

    del MutableHeaders(scope=scope)["accept-encoding"]
    await app(scope, receive, send_with_script)
