"""One's own past votes, each with its scene, to change or withdraw."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from odm.errors import Refusal
from odm.levels import LEVELS
from odm.times import spoken
from odm.ui.drawing.theme import level_label
from odm.ui.radar.view import radar
from odm.ui.shell import address, session
from odm.ui.shell.address import Parameter
from odm.ui.shell.confirmation import confirm
from odm.workflows.base.caller import Caller
from odm.workflows.voting.ballots import MAX_COMMENT
from odm.workflows.voting.own_votes import OwnVote, change_vote, own_votes, replay_of, withdraw_vote

VOTE = Parameter("vote", "vote", int)


def past_votes(caller: Caller) -> None:
    if not (votes := {vote.id: vote for vote in own_votes(caller)}):
        st.info("The votes that you give on Annotate and on the Timeline will be listed here.")
        return
    titles = {v.id: _title(len(votes) - i, v) for i, v in enumerate(votes.values())}
    picture, form = st.columns([3, 2])
    with form:
        chosen = VOTE.among(votes, next(iter(votes)), "your latest")
        address.show(
            st.selectbox, "Vote", chosen, VOTE.set, options=list(votes), format_func=titles.get
        )
        vote = votes[chosen]
        st.caption(f"Given {spoken(vote.cast_s // 60 * 60)}.")

        def done(message: str) -> None:
            VOTE.set(vote.id)
            session.done(message)

        def withdraw() -> str:
            VOTE.set(None)
            return withdrawal(caller, vote)

        if vote_form(vote, partial(change_vote, caller, vote.id), done):
            question = "Withdraw this vote? Its scene will not be put to you again."
            confirm(question, "Yes, withdraw it", withdraw)
    with picture:
        radar(caller, replay_of(caller, vote.id), key="own_vote", loop=True)


def vote_form(
    vote: OwnVote | None, save: Callable[[int, str], None], done: Callable[[str], None]
) -> bool:
    """It opens on the vote that stands, if any. Returns whether Withdraw was pressed."""
    with st.form(f"vote_{vote.id if vote else 'new'}", border=False):
        own = f"{vote and (vote.id, vote.level, vote.comment)}"  # another vote gets new boxes
        index = LEVELS.index(vote.level) if vote else None
        level = st.radio("Your level for this scene", LEVELS, index, level_label, f"level_{own}")
        comment = st.text_input(
            "Comment (optional)", vote.comment if vote else "", MAX_COMMENT, f"comment_{own}"
        )
        with st.container(horizontal=True):
            saved = st.form_submit_button("Save my vote", type="primary")
            withdrawn = bool(vote) and st.form_submit_button("Withdraw my vote")
        if saved:
            with session.refusals():
                if level is None:
                    raise Refusal("Choose a level first.")
                save(level, comment)
                done(f"Saved your vote: {level_label(level)}.")
    return withdrawn


def withdrawal(caller: Caller, vote: OwnVote) -> str:
    withdraw_vote(caller, vote.id)
    return "Withdrew your vote."


def _title(number: int, vote: OwnVote) -> str:
    where = vote.scene[0].spoken(vote.scene[1]) if vote.scene else vote.campaign
    return f"{number}. {level_label(vote.level)}: {', '.join(filter(None, [vote.sector, where]))}"
