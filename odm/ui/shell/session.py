"""A browser session's caller, the sidebar, and how refusals reach the screen."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape

import streamlit as st

from odm.store.faults import explain
from odm.store.workspace import Workspace
from odm.ui.drawing.components import source
from odm.ui.drawing.text import plain, without_options
from odm.ui.drawing.theme import level_badge, use_wording
from odm.ui.shell import address, gate
from odm.workflows.base.caller import LOCAL, Caller, SignedOut
from odm.workflows.base.wording import level_wording
from odm.workflows.ingest.demo import has_own_data, open_demo

# Streamlit's own links and buttons stay inside the app, and these two must reach the gate.
_SIGN_IN = """<a href="{}/"
style="color:var(--st-link-color)">Sign in</a>"""
_SIGN_OUT = """<form method="post" action="{}/sign-out"><button style="all:unset;cursor:pointer;
color:var(--st-link-color);font-size:.875rem">Sign out</button></form>"""
# The first import ends the demo, and must neither change the tab nor bring its files back.
_OUTLAST_THE_DEMO = {"wants_demo", "flash", "import_tab", "imports_done"}


def home_caller() -> Caller:
    """At the centre's own workspace, even while the demo is on screen."""
    home = gate.home()
    token = st.context.cookies.get(gate.cookie_name(home, st.context.headers.get("host", "")))
    return Caller(home, home, token, local=gate.is_local(st.context.headers))


def caller() -> Caller:
    """At the workspace on screen."""
    own = home_caller()
    if not st.session_state.get("in_demo"):
        return own
    return Caller(_demo(str(own.home.root)), own.home, own.token, own.local)


@st.cache_resource(show_spinner="Simulating the demo's traffic…")
def _demo(root: str) -> Workspace:
    return open_demo(gate.home())


def sidebar() -> None:
    """The pages' style, who is signed in, and the choice between the demo and the centre's data."""
    st.html(f"<style>{source('shell/page.css')}</style>")
    own, state = home_caller(), st.session_state
    user, has_data = own.user(), has_own_data(own.home)
    if address.came_back():  # the Overview's replay ends with Back, or a click that opens a scene
        state.pop("replay", None)
    linked = "wants_demo" not in state or address.came_back()  # the menu's links drop it
    if linked:
        state["wants_demo"] = has_data and address.DEMO.get() == "1"
    with st.sidebar:
        if has_data:
            st.toggle("Show the demo", key="wants_demo")
        in_demo = state["wants_demo"] or not has_data
        if state.get("in_demo", in_demo) != in_demo:  # no choice in one holds in the other
            for key in set(state) - _OUTLAST_THE_DEMO:
                del state[key]
            if not linked:
                address.clear()
        state["in_demo"] = in_demo
        if in_demo:
            st.caption("**Demo:** a fictional centre with simulated traffic.")
        if user != LOCAL:
            st.caption(f"{plain(user.name)}, {user.role}")
            _to_the_gate("sign_out", _SIGN_OUT)
    address.DEMO.set("1" if in_demo else None)
    address.begin()
    _five_levels()
    if message := state.pop("flash", None):
        st.toast(plain(message), icon=":material/check:", duration="long")


def _five_levels() -> None:
    use_wording(own := level_wording(caller()))
    lines = (f"<p>{level_badge(n)}: {escape(text)}</p>" for n, text in own.descriptions.items())
    st.sidebar.html(
        f"<details class='odm-wording'><summary>The five levels</summary>{''.join(lines)}</details>"
    )


def _to_the_gate(name: str, html: str) -> None:
    # Without a base path it stays relative, for a proxy that takes a prefix off.
    st.components.v2.component(name, html=html.format(gate.base_path() or "."))()


def done(message: str) -> None:
    """Redraw the page after a change, and say what happened."""
    st.session_state["flash"] = message
    st.rerun()


def show_error(error: Exception) -> bool:
    if isinstance(error, SignedOut):
        st.info(str(error))
        _to_the_gate("sign_in", _SIGN_IN)
    else:
        cause = explain(error) or "Something went wrong. The server's log has the details."
        st.error(plain(without_options(cause)))
    return True


@contextmanager
def refusals() -> Iterator[None]:
    """Show a refusal in place, and go on with the rest of the page."""
    try:
        yield
    except Exception as error:
        if isinstance(error, SignedOut) or explain(error) is None:
            raise
        show_error(error)
