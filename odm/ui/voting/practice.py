"""A practice round, which shows colleagues' consensus after each answer."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from odm.ui.drawing.theme import level_label
from odm.ui.voting.ballot import ballot
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.voting import practice
from odm.workflows.voting.ballots import Outdated

_ROUND = "practice_round"
_ASKING = "Keys 1 to 5 answer. You then see what your colleagues settled on."


@dataclass
class _Round:
    scenes: list[int]  # still to come, after the one on screen, which is the first
    token: str = field(default_factory=secrets.token_hex)
    differences: list[int] = field(default_factory=list)  # own level minus the consensus
    consensus: int | None = None  # of the scene on screen, once it is answered
    status: str = _ASKING


@st.fragment
def practice_booth(caller: Caller, onward: Callable[[], None]) -> None:
    state: _Round | None = st.session_state.get(_ROUND)
    if state is None or not (state.scenes or state.differences):
        state = st.session_state[_ROUND] = _Round(practice.practice_round(caller))
    replay = None
    while state.scenes and not (replay := practice.practice_scene(caller, state.scenes[0])):
        state.scenes, state.token = state.scenes[1:], secrets.token_hex()
    if replay is None:
        return _ending(state, onward)
    done, left = len(state.differences), len(state.scenes) - bool(state.consensus)
    ballot(
        caller,
        replay,
        state.token,
        partial(_answer, caller, state),
        share=done / (done + left),
        count=f"Practice: {done} done, {left} to go",
        status=state.status,
        note="These answers never go into training.",
        practice=True,
        consensus=state.consensus,
    )


def _answer(caller: Caller, state: _Round, action: str, _: str) -> None:
    state.token = secrets.token_hex()
    if action == "skip":
        state.scenes, state.consensus, state.status = state.scenes[1:], None, _ASKING
    elif not state.consensus:
        try:
            state.consensus = practice.practise(caller, state.scenes[0], level := int(action))
        except Outdated as refusal:
            state.scenes, state.status = state.scenes[1:], str(refusal)
            return
        state.differences.append(level - state.consensus)
        state.status = (
            f"You said {level_label(level)}. The consensus is {level_label(state.consensus)}."
        )


def _ending(state: _Round, onward: Callable[[], None]) -> None:
    if apart := state.differences:
        higher, lower = sum(each > 0 for each in apart), sum(each < 0 for each in apart)
        st.success(
            f"You matched the consensus on {apart.count(0)} of {plural(len(apart), 'scene')}, "
            f"and were higher on {higher} and lower on {lower}."
        )
    else:
        st.info(
            "There is nothing to practise on now. It takes scenes that colleagues have agreed on, "
            "and that you have not rated and will not be asked about."
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        onward()
        if apart:
            st.button("Another round", on_click=st.session_state.pop, args=(_ROUND, None))
