"""The form in which a case is marked or edited."""

from collections.abc import Callable

import streamlit as st

from odm.axis import Axis
from odm.ui.shell import session
from odm.workflows.base.names import MAX_NAME
from odm.workflows.cases.cases import MAX_NOTE, Draft


def case_form(axis: Axis, draft: Draft, save: Callable[[Draft], None]) -> None:
    """A refusal leaves everything that was typed in place."""

    def shown(tick: int) -> str:
        return axis.spoken(tick).removesuffix(" UTC") if axis.timed else str(tick)

    with st.form("case", border=False):
        title = st.text_input("Title", draft.title, max_chars=MAX_NAME)
        unit, (left, right) = "(UTC)" if axis.timed else "image", st.columns(2)
        first = left.text_input(f"From {unit}", shown(draft.first_tick))
        last = right.text_input(f"To {unit}", shown(draft.last_tick))
        note = st.text_area("Note", draft.note, height=150, max_chars=MAX_NOTE)
        st.caption(
            "Write a time, such as 14:20, and the export shows that minute too. " * axis.timed
            + "Everybody who can sign in here can read a case, and sees who marked it."
        )
        if st.form_submit_button("Save the case", type="primary"):
            with session.refusals():
                first_tick = axis.typed(first, axis.day(draft.first_tick))
                save(Draft(first_tick, axis.typed(last, axis.day(first_tick)), title, note))
