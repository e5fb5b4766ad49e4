"""Keeps an open page in step with the live feeds."""

import streamlit as st

from odm.ui.text import plain
from odm.workflows.desk import Desk
from odm.workflows.feeds import FeedState, feed_states

REFRESH_S = 5
RETIRED_S = 12 * 3600  # a feed that is silent for so long is no longer expected


def follow_live(desk: Desk) -> None:
    """Redraw the page when a minute has been assessed or a feed dies, and name the feeds."""
    if desk.workspace is desk.home:  # the demo has none
        st.session_state["live_drawn"] = _progress(expected_feeds(desk))
        with st.sidebar:
            _watch(desk)


def expected_feeds(desk: Desk) -> list[FeedState]:
    return [feed for feed in feed_states(desk).values() if feed.silent_s < RETIRED_S]


@st.fragment(run_every=REFRESH_S)
def _watch(desk: Desk) -> None:
    feeds = expected_feeds(desk)
    if _progress(feeds) != st.session_state.get("live_drawn"):
        st.rerun()
    for feed in feeds:
        state = "**Live:**" if feed.alive else ":orange[**No data** from]"
        st.caption(f"{state} {plain(feed.name)}")


def _progress(feeds: list[FeedState]) -> list[tuple[int, bool]]:
    return [(feed.minute_s, feed.alive) for feed in feeds]
