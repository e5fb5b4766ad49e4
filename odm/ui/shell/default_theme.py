"""Makes the dark theme the default. Streamlit has no setting for that once it offers two themes."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from odm.ui.drawing.components import source


async def with_default_theme(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Ends a page with our script. A page's modules wait for its end, so ours still runs first."""

    async def send_with_script(message: Message) -> None:
        if message["type"] == "http.response.start":
            del MutableHeaders(scope=message)["content-length"]
        elif message.get("body") and not message.get("more_body"):
            message["body"] += f"<script>{source('shell/default_theme.js')}</script>".encode()
        await send(message)

    del MutableHeaders(scope=scope)["accept-encoding"]
    await app(scope, receive, send_with_script)
