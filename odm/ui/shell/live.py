"""Keeps an open page in step with the live feeds."""

import streamlit as st

from odm.ui.drawing.text import plain
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest.feeds import FeedState, feed_states

REFRESH_S = 5
RETIRED_S = 12 * 3600  # a feed that is silent for so long is no longer expected


def follow_live(caller: Caller, every_s: int = 60) -> None:
    """Name the feeds, and redraw the page when one starts, dies or has got `every_s` further.

    A page that follows every minute also follows every image.
    """
    if caller.workspace is caller.home:  # the demo has none
        st.session_state["live_drawn"] = _progress(caller, every_s)
        with st.sidebar:
            _watch(caller, every_s)


def expected_feeds(caller: Caller) -> list[FeedState]:
    return [feed for feed in feed_states(caller).values() if feed.silent_s < RETIRED_S]


def expects_clock(caller: Caller) -> bool:
    return any(feed.timed for feed in expected_feeds(caller))


@st.fragment(run_every=REFRESH_S)
def _watch(caller: Caller, every_s: int) -> None:
    if _progress(caller, every_s) != st.session_state.get("live_drawn"):
        st.rerun()
    for feed in expected_feeds(caller):
        state = "**Live:**" if feed.alive else ":orange[**No data** from]"
        st.caption(f"{state} {plain(feed.name)}")


def _progress(caller: Caller, every_s: int) -> list[object]:
    """With the sectors, because nobody may touch a live screen for days."""
    feeds = [
        (feed.minute_s // every_s, feed.alive, feed.images if every_s <= 60 else None)
        for feed in expected_feeds(caller)
    ]
    return [*feeds, *list_sectors(caller)] if feeds else []
