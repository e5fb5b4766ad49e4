"""The Levels and examples tab: what each level means in this centre, in words and as a scene."""

import streamlit as st

from odm.levels import LEVELS
from odm.ui.drawing.theme import level_label
from odm.ui.shell import session
from odm.ui.voting.examples import examples_button
from odm.workflows.base import wording
from odm.workflows.base.caller import Caller
from odm.workflows.voting.pins import pinned_levels, unpin


def levels(caller: Caller) -> None:
    words, examples = st.columns([3, 1.3], gap="medium")
    with words, st.form("wording", border=False):
        own, names, descriptions = wording.level_wording(caller), [], []
        for level in LEVELS:
            left, right = st.columns([1, 3])
            name, meaning = own.names[level], own.descriptions[level]
            names.append(left.text_input(f"Name of level {level}", name, wording.MAX_LEVEL_NAME))
            descriptions.append(
                right.text_input(f"What {level} means", meaning, wording.MAX_DESCRIPTION)
            )
        if st.form_submit_button("Save the wording"):
            with session.refusals():
                wording.word_levels(caller, names, descriptions)
                session.done("Saved. Every page now uses this wording.")
    with examples:
        _examples(caller)


def _examples(caller: Caller) -> None:
    st.caption(
        "Raters can open an example of each level while they vote. Pin one on the Timeline, or "
        "among the voted scenes under Agreement. It is never put to the vote again."
    )
    pinned = pinned_levels(caller)
    for level in LEVELS:
        with st.container(horizontal=True, vertical_alignment="center"):
            state = "pinned" if level in pinned else "no example"
            st.markdown(f"{level_label(level)}: {state}", width="stretch")
            if level in pinned and st.button("Unpin", key=f"unpin_{level}"):
                unpin(caller, level)
                session.done(f"Unpinned the example of {level_label(level)}.")
    if pinned:
        examples_button(caller)
