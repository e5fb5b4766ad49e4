"""The voting booth: one scene of a campaign after the other."""

import math
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from odm.store.faults import explain
from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import level_label
from odm.ui.voting.ballot import ballot
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.voting import ballots
from odm.workflows.voting.campaigns import draw_more
from odm.workflows.voting.own_votes import own_pace_s

_NOT_SAVED = "Not saved."
_REPACE = 5  # answers, after which the time that is left is estimated again


@dataclass
class _Booth:
    """What one browser tab has on screen. The token stands in for the task, which stays here."""

    ballot: ballots.Ballot | None = None
    progress: ballots.Progress = field(default_factory=lambda: ballots.Progress(0, 0))
    token: str = field(default_factory=secrets.token_hex)
    answered: list[ballots.Receipt] = field(default_factory=list)
    status: str = "Keys 1 to 5 vote. Stop whenever you like: each vote is saved at once."
    failed: bool = False
    pace_s: float = 0


@st.fragment
def booth(
    caller: Caller,
    campaign_id: int,
    onward: Callable[[], None],
    note: str = "",
    refill_from: StoredSector | None = None,
) -> None:
    """One's own campaign is refilled from its sector. At the end, `onward` offers what is next."""
    state: _Booth = st.session_state.setdefault(f"booth_{campaign_id}", _Booth())
    try:
        if state.ballot is None:
            state.ballot, state.progress = ballots.next_ballot(caller, campaign_id)
        if state.ballot is None and refill_from:
            with st.spinner("Drawing scenes…"):
                draw_more(caller, refill_from)
            state.ballot, state.progress = ballots.next_ballot(caller, campaign_id)
    except ballots.Outdated as refusal:
        unsaved = state.status.startswith(_NOT_SAVED)
        lost = " Your last answer was not saved." * unsaved
        st.warning(plain(f"{refusal}{lost} You can choose other scenes above."))
        del st.session_state[f"booth_{campaign_id}"]
        with st.container(horizontal=True, vertical_alignment="center"):
            onward()
            st.button("Try again")
        return None
    if state.ballot is None:
        return _ending(caller, state, onward)

    voted, left = state.progress.voted, max(state.progress.left, 1)
    count = f"{voted:,} rated"
    if not refill_from:
        if not (state.pace_s and len(state.answered) % _REPACE):
            state.pace_s = own_pace_s(caller)
        count += f", {left:,} to go, about {_duration(left * state.pace_s)}"
    ballot(
        caller,
        state.ballot.replay,
        state.token,
        partial(_answer, caller, state),
        share=None if refill_from else voted / (voted + left),
        count=count,
        status=state.status,
        note=note,
        canUndo=bool(state.answered),
        comment=None if state.failed else state.ballot.comment,
    )


def _duration(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    return f"{minutes} min" if minutes < 100 else f"{minutes / 60:.1f} h"


def _ending(caller: Caller, state: _Booth, onward: Callable[[], None]) -> None:
    if state.status.startswith(_NOT_SAVED):
        st.warning(plain(state.status))
    thanks = f"You rated {plural(state.progress.voted, 'scene')}. Thank you."
    st.success(
        "Nothing is left for you here. "
        + (thanks if state.progress.voted else "Choose other scenes above.")
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        onward()
        if state.answered:
            st.button("Undo the last answer", on_click=_answer, args=(caller, state, "undo", ""))


def _answer(caller: Caller, state: _Booth, action: str, comment: str) -> None:
    state.token, state.failed = secrets.token_hex(), False
    try:
        if action == "undo" and state.answered:
            state.ballot, state.progress = ballots.undo(caller, state.answered[-1])
            state.answered.pop()
            state.status = "Taken back. This is that scene again."
        elif action != "undo" and state.ballot:
            level = None if action == "skip" else int(action)
            state.answered.append(ballots.vote(caller, state.ballot.task_id, level, comment))
            state.ballot = None
            state.status = f"Saved: {level_label(level)}." if level else "Skipped."
    except ballots.Outdated as refusal:
        state.ballot, state.answered, state.status = None, [], f"{_NOT_SAVED} {refusal}"
    except Exception as error:
        if (cause := explain(error)) is None:
            raise
        state.status, state.failed = f"{_NOT_SAVED} {cause}", True
