"""Keeps an open page in step with the live feeds."""

import streamlit as st

from odm.ui.text import plain
from odm.workflows.desk import Desk
from odm.workflows.feeds import FeedState, feed_states
from odm.workflows.sectors import list_sectors

REFRESH_S = 5
RETIRED_S = 12 * 3600  # a feed that is silent for so long is no longer expected


def follow_live(desk: Desk, every_s: int = 60) -> None:
    """Name the feeds, and redraw the page when one starts, dies or has got `every_s` further."""
    if desk.workspace is desk.home:  # the demo has none
        st.session_state["live_drawn"] = _progress(desk, every_s)
        with st.sidebar:
            _watch(desk, every_s)


def expected_feeds(desk: Desk) -> list[FeedState]:
    return [feed for feed in feed_states(desk).values() if feed.silent_s < RETIRED_S]


@st.fragment(run_every=REFRESH_S)
def _watch(desk: Desk, every_s: int) -> None:
    if _progress(desk, every_s) != st.session_state.get("live_drawn"):
        st.rerun()
    for feed in expected_feeds(desk):
        state = "**Live:**" if feed.alive else ":orange[**No data** from]"
        st.caption(f"{state} {plain(feed.name)}")


def _progress(desk: Desk, every_s: int) -> list[object]:
    """With the sectors, because nobody may touch a live screen for days."""
    feeds = [(feed.minute_s // every_s, feed.alive) for feed in expected_feeds(desk)]
    return [*feeds, *list_sectors(desk)] if feeds else []
