"""The scenes that a supervisor has pinned as examples of the levels."""

import streamlit as st

from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import level_label, wording
from odm.ui.radar.view import radar
from odm.workflows.base.caller import Caller
from odm.workflows.voting.pins import example_of, pinned_levels


@st.fragment
def examples_button(caller: Caller) -> None:
    """It leaves the rest of the page alone, which might otherwise turn to a newer campaign."""
    pinned = pinned_levels(caller)
    absent = None if pinned else "A supervisor has not pinned any yet."
    if st.button("Examples", disabled=not pinned, help=absent, width="stretch") and pinned:
        _show(caller, pinned)


@st.dialog("Examples of the levels", width="large")
def _show(caller: Caller, levels: list[int]) -> None:
    level = st.radio(
        "Level", levels, format_func=level_label, horizontal=True, label_visibility="collapsed"
    )
    st.caption(plain(wording().descriptions[level]))
    if replay := example_of(caller, level):
        radar(caller, replay, key="example", height=440, loop=True)
    else:
        st.info("This example has just been unpinned.")
