"""Saving a proposal, opening it again, and printing it."""

from collections.abc import Sequence

import streamlit as st

from odm.times import DAY_S, spoken, utc
from odm.ui.plan import view
from odm.ui.shell import address, session
from odm.ui.shell.confirmation import confirm
from odm.workflows.base.caller import Caller
from odm.workflows.plan import saved as stored
from odm.workflows.plan.day import DayPlan
from odm.workflows.plan.saved import SavedScheme
from odm.workflows.plan.sheet import sheet_html


def choose_saved(schemes: Sequence[SavedScheme]) -> SavedScheme | None:
    by_id = {each.id: each for each in schemes}
    chosen = view.SAVED.among(by_id, 0, "the advice")
    if schemes:
        address.show(
            st.selectbox,
            "Start from",
            chosen,
            lambda number: view.open_saved(by_id.get(number)),
            options=[0, *by_id],
            format_func=lambda n: f"Proposal “{by_id[n].name}”" if n else "The advice",
            width=250,
        )
    return by_id.get(chosen)


def buttons(caller: Caller, plan: DayPlan, saved: SavedScheme | None) -> None:
    if caller.user().supervises:
        if st.button("Save", icon=":material/save:"):
            _save(caller, plan, saved)
        if saved and st.button("Rename"):
            _rename(caller, saved)
        if saved and st.button("Remove"):
            question = f"Remove the proposal {saved.name}, saved by {saved.author}?"
            confirm(question, "Yes, remove it", lambda: _remove(caller, saved))
    st.download_button(
        "Sheet to print",
        lambda: sheet_html(caller, plan),
        f"proposed-scheme-{plan.basis.kind}-{utc(plan.basis.day * DAY_S):%Y-%m-%d}.html",
        "text/html",
        icon=":material/print:",
        on_click="ignore",
    )


def byline(saved: SavedScheme | None) -> str:
    return f"Saved by {saved.author} on {spoken(saved.created_s // 60 * 60)}." if saved else ""


@st.dialog("Save as a proposal")
def _save(caller: Caller, plan: DayPlan, saved: SavedScheme | None) -> None:
    with st.form("save_scheme", border=False):
        name = st.text_input("Name", saved.name if saved else plan.title.partition(",")[0])
        replace = st.checkbox("Replace a proposal of that name")
        st.caption(
            "A proposal changes nothing else. What was really open is entered on the "
            "Configurations page."
        )
        if st.form_submit_button("Save the proposal", type="primary"):
            with session.refusals():
                own = plan.chosen.scheme, plan.basis
                view.SAVED.set(stored.save_scheme(caller, name, *own, replace=replace))
                view.CHANGE.set(None)
                session.done(f"Saved the proposal {name}.")


@st.dialog("Rename the proposal")
def _rename(caller: Caller, saved: SavedScheme) -> None:
    with st.form("rename_scheme", border=False):
        name = st.text_input("Name", saved.name)
        if st.form_submit_button("Save the name", type="primary"):
            with session.refusals():
                stored.rename_scheme(caller, saved.id, name)
                session.done(f"Renamed it to {name}.")


def _remove(caller: Caller, saved: SavedScheme) -> str:
    stored.remove_scheme(caller, saved.id)
    view.SAVED.set(None)
    return f"Removed the proposal {saved.name}."
