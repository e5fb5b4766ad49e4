"""The voting booth: a replay, five buttons, and one vote for one key press."""

import secrets
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from odm.store.faults import explain
from odm.ui.drawing.components import component
from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import level_label
from odm.ui.radar.view import RADAR_FILES
from odm.workflows.assess.radar_views import replay_view
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.voting import ballots
from odm.workflows.voting.campaigns import draw_more

_NOT_SAVED = "Not saved."


@dataclass
class _Booth:
    """What one browser tab has on screen. The token stands in for the task, which stays here."""

    ballot: ballots.Ballot | None = None
    progress: ballots.Progress = field(default_factory=lambda: ballots.Progress(0, 0))
    token: str = field(default_factory=secrets.token_hex)
    answered: list[ballots.Receipt] = field(default_factory=list)
    status: str = "Keys 1 to 5 vote. Stop whenever you like: each vote is saved at once."
    failed: bool = False


@st.fragment
def booth(caller: Caller, campaign_id: int, refill_from: StoredSector | None = None) -> None:
    """Vote through a campaign. One's own campaign is refilled from its sector as it runs out."""
    state: _Booth = st.session_state.setdefault(f"booth_{campaign_id}", _Booth())
    if state.ballot is None:
        state.ballot, state.progress = ballots.next_ballot(caller, campaign_id)
    if state.ballot is None and refill_from:
        with st.spinner("Drawing scenes…"):
            draw_more(caller, refill_from)
        state.ballot, state.progress = ballots.next_ballot(caller, campaign_id)
    progress = state.progress
    if state.ballot is None:
        if state.status.startswith(_NOT_SAVED):
            st.warning(plain(state.status))
        if progress.voted:
            st.success(
                f"Nothing is left for you here. You rated {progress.voted} scenes. Thank you."
            )
        else:
            st.info(
                "There is nothing to rate here. Choose other scenes above, or import more data."
            )
        if state.answered:
            st.button("Undo the last answer", on_click=_answer, args=(caller, state, "undo", ""))
        return

    def on_answer() -> None:
        answer = st.session_state["ballot"].answer
        if answer and answer["token"] == state.token:
            _answer(caller, state, answer["action"], str(answer["comment"]))

    files = *RADAR_FILES, "teaching/ballot.js", "teaching/ballot.css"
    data: dict[str, Any] = {
        "token": state.token,
        "view": replay_view(caller, state.ballot.replay),
        "voted": progress.voted,
        "left": None if refill_from else max(progress.left, 1),
        "status": state.status,
        "canUndo": bool(state.answered),
        "keepComment": state.failed,
        "maxComment": ballots.MAX_COMMENT,
    }
    component("Ballot", *files)(data=data, key="ballot", on_answer_change=on_answer)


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
