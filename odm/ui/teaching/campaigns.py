"""The Campaigns tab: start one, follow it, and correct it."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from odm.ui.drawing.text import plain
from odm.ui.shell import session
from odm.ui.teaching.period_picker import choose_period
from odm.words import plural
from odm.workflows.base.caller import LOCAL, Caller
from odm.workflows.base.names import next_name
from odm.workflows.base.sectors import days_of, list_sectors
from odm.workflows.voting import campaign_changes as changes
from odm.workflows.voting import campaigns as workflow
from odm.workflows.voting.campaigns import CLOSED, FINISHED, OPEN, PAUSED, CampaignStatus
from odm.workflows.voting.waiting import people

_BADGES = {OPEN: "blue", FINISHED: "gray", PAUSED: "orange", CLOSED: "gray"}
_MOVES = {
    OPEN: {"Pause": PAUSED, "Close": CLOSED},
    FINISHED: {"Close": CLOSED},
    PAUSED: {"Resume": OPEN, "Close": CLOSED},
    CLOSED: {"Reopen": OPEN},
}


def campaigns(caller: Caller) -> None:
    existing = workflow.list_campaigns(caller)
    for campaign in existing:
        with st.container(border=True, key=f"campaign_{campaign.id}", gap="xsmall"):
            _card(caller, campaign)
    if not existing:
        st.caption(
            "A campaign puts scenes of all sectors and levels to a group, on their Annotate page. "
            "Working alone, you can go straight to Annotate."
        )
    name = next_name("campaign", [campaign.name for campaign in existing])
    with st.expander("Start a campaign", expanded=not existing), st.form("campaign", border=False):
        usual = min(workflow.USUAL_VOTES, len(people(caller)))
        terms, draw = _terms(caller, name, usual, []), _draw(caller, [], 300)
        if st.form_submit_button("Start the campaign", type="primary"):
            with session.refusals(), st.spinner("Choosing the scenes…"):
                workflow.start_campaign(caller, **terms, **draw)
                session.done("The campaign is open on the Annotate page.")


def _card(caller: Caller, campaign: CampaignStatus) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        badge = f":{_BADGES[campaign.state]}-badge[{campaign.state.capitalize()}]"
        st.markdown(f"**{plain(campaign.name)}** {badge}", width="stretch")
        if st.button("Edit", key=f"edit_{campaign.id}"):
            _edit(caller, campaign)
        if campaign.state != CLOSED and st.button("Extend", key=f"extend_{campaign.id}"):
            _extend(caller, campaign)
        for label, state in _MOVES[campaign.state].items():
            if st.button(label, key=f"{label}_{campaign.id}"):
                changes.set_campaign_state(caller, campaign.id, state)
                st.rerun()
        if st.button("Delete", key=f"delete_{campaign.id}"):
            _delete(caller, campaign)
    quota = plural(campaign.votes_per_scene, "vote")
    said = [f"Scenes with {quota}: {campaign.complete:,} of {campaign.scenes:,}."]
    if short := campaign.scenes - campaign.complete - campaign.waiting:
        said.append(
            f"{plural(short, 'scene stays', 'scenes stay')} short, as nobody is left to ask."
        )
    said.append(f"Votes given: {campaign.votes:,}. For {workflow.spoken_members(campaign)}.")
    st.progress(1 - campaign.waiting / campaign.scenes, plain(" ".join(said)))


def _terms(caller: Caller, name: str, votes: int, members: Sequence[str]) -> dict[str, Any]:
    left, middle, right = st.columns([2, 1, 2])
    accounts = [person for person in people(caller) if person != LOCAL.name]
    return {
        "name": left.text_input("Name", name),
        "votes_per_scene": middle.number_input("Votes per scene", 1, workflow.MAX_VOTES, votes),
        "members": right.multiselect(
            "Who takes part", sorted({*accounts, *members}), members, placeholder="Everybody"
        ),
    }


def _draw(caller: Caller, chosen: Sequence[str], scenes: int) -> dict[str, Any]:
    sectors = list_sectors(caller)
    names, (left, right) = [sector.name for sector in sectors], st.columns([1, 4])
    draw = {
        "scenes": left.number_input("Scenes", 1, workflow.MAX_SCENES, scenes),
        "sector_names": right.multiselect(
            "Sectors", names, [name for name in chosen if name in names], placeholder="All"
        )
        or names,
    }
    days = days_of(caller, *(sector for sector in sectors if sector.axis.timed))
    start_s, end_s = choose_period(days) if days else (None, None)
    return draw | {"start_s": start_s, "end_s": end_s}


@st.dialog("Edit the campaign", width="medium")
def _edit(caller: Caller, campaign: CampaignStatus) -> None:
    with st.form(f"edit_campaign_{campaign.id}", border=False):
        terms = _terms(caller, campaign.name, campaign.votes_per_scene, campaign.members)
        if st.form_submit_button("Save", type="primary"):
            with session.refusals():
                changes.edit_campaign(caller, campaign.id, **terms)
                session.done("Saved the campaign.")


@st.dialog("Add scenes", width="medium")
def _extend(caller: Caller, campaign: CampaignStatus) -> None:
    with st.form(f"extend_campaign_{campaign.id}", border=False):
        st.text(f"They are drawn at random, and added to {campaign.name}.")
        draw = _draw(caller, campaign.sectors, 100)
        if st.form_submit_button("Add them", type="primary"):
            with session.refusals(), st.spinner("Choosing the scenes…"):
                added = workflow.extend_campaign(caller, campaign.id, **draw)
                session.done(f"Added {plural(added, 'scene')} to {campaign.name}.")


@st.dialog("Are you sure?")
def _delete(caller: Caller, campaign: CampaignStatus) -> None:
    votes = plural(campaign.votes, "vote")
    with st.form(f"delete_campaign_{campaign.id}", border=False):
        st.text(f"Delete the campaign {campaign.name}?")
        too = bool(campaign.votes) and st.checkbox(f"Also delete its {votes}, for good")
        if campaign.votes:
            st.caption(
                "Votes that stay go into every new training set, and can no longer be left out. "
                "Existing sets do not change."
            )
        with st.container(horizontal=True):
            agreed = st.form_submit_button("Yes, delete it", type="primary")
            if st.form_submit_button("Cancel"):
                st.rerun()
        if agreed:
            with session.refusals():
                changes.delete_campaign(caller, campaign.id, campaign.votes if too else None)
                session.done(f"Deleted {campaign.name}{f' and its {votes}' * too}.")
