"""A replay with five buttons, which gives one answer for one key press."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from odm.ui.drawing.components import component
from odm.ui.radar.view import RADAR_FILES
from odm.workflows.assess.radar_views import replay_view
from odm.workflows.assess.replays import Replay
from odm.workflows.base.caller import Caller
from odm.workflows.voting.ballots import MAX_COMMENT

_UNANSWERED = "ballot_token"


def ballot(
    caller: Caller, replay: Replay, token: str, on_answer: Callable[[str, str], None], **data: Any
) -> None:
    """`on_answer` gets the action and the comment, if they were given under this `token`.

    ballot.js describes the other `data`.
    """

    def answered() -> None:
        answer = st.session_state["ballot"].answer
        if answer and answer["token"] == st.session_state.get(_UNANSWERED):
            del st.session_state[_UNANSWERED]  # a run may be cut off before it draws the next
            on_answer(answer["action"], str(answer["comment"]))

    st.session_state[_UNANSWERED] = token
    data |= {"token": token, "view": replay_view(caller, replay), "maxComment": MAX_COMMENT}
    files = *RADAR_FILES, "voting/ballot.js", "voting/ballot.css"
    component("Ballot", *files)(data=data, key="ballot", on_answer_change=answered)
