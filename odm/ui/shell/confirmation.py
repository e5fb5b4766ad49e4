"""Asking before something is removed, replaced or renamed."""

from collections.abc import Callable

import streamlit as st

from odm.ui.drawing.text import plain
from odm.ui.shell import session


@st.dialog("Are you sure?")
def confirm(question: str, answer: str, action: Callable[[], str]) -> None:
    """Runs `action`, which says what it did, and closes.

    A dialog keeps the arguments that it was opened with, so it cannot act on anything else. A
    popover stays open, and its button then belongs to whatever the page shows next.
    """
    st.text(question)
    with st.container(horizontal=True):
        agreed, declined = st.button(plain(answer), type="primary"), st.button("Cancel")
    if declined:
        st.rerun()
    if agreed:
        with session.refusals():
            session.done(action())


@st.dialog("Rename")
def rename(name: str, action: Callable[[str], str]) -> None:
    """`action` takes the new name, and returns it as it was stored."""
    with st.form("rename", border=False):
        wanted = st.text_input("New name", name)
        if st.form_submit_button("Save", type="primary"):
            with session.refusals():
                session.done(f"Renamed {name} to {action(wanted)}.")
