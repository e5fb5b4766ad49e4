"""Campaigns: choose scenes for a group to rate, and word the levels."""

import streamlit as st

from odm.levels import LEVELS
from odm.ui import session
from odm.ui.periods import choose_period
from odm.ui.text import plain
from odm.ui.theme import level_label
from odm.workflows import campaigns, voting
from odm.workflows.accounts import list_accounts
from odm.workflows.sectors import days_of, list_sectors

desk = session.desk()
people = [account.name for account in list_accounts(desk) if account.active]
st.title("Campaigns", anchor=False)

existing = campaigns.list_campaigns(desk)
for campaign in existing:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(
            campaign.finished / campaign.scenes,
            f"**{plain(campaign.name)}**: {campaign.finished} of {campaign.scenes} scenes have "
            f"their {campaign.votes_per_scene} votes ({campaign.votes} cast). "
            f"For {plain(', '.join(campaign.members) or 'everybody')}.",
        )
        if st.button("Close" if campaign.open else "Reopen", key=f"open_{campaign.id}"):
            campaigns.set_campaign_open(desk, campaign.id, not campaign.open)
            st.rerun()
if not existing:
    st.caption(
        "A campaign puts the scenes that teach the most to a group, on their Annotate page. "
        "Working alone, you can go straight to Annotate."
    )

sectors = list_sectors(desk)
with st.expander("Start a campaign", expanded=not existing), st.form("campaign", border=False):
    left, right = st.columns(2)
    name = left.text_input("Name", placeholder="Summer peaks")
    names = [sector.name for sector in sectors]
    chosen = right.multiselect("Sectors", names, placeholder="All")
    days = {day for sector in sectors if sector.timed for day in days_of(desk, sector)}
    start_s, end_s = choose_period(sorted(days)) if days else (None, None)
    size, depth, who = st.columns([1, 1, 2])
    scenes = size.number_input("Scenes", 1, campaigns.MAX_SCENES, 300)
    votes = depth.number_input("Votes per scene", 1, campaigns.MAX_VOTES, 3)
    members = who.multiselect("Who takes part", people, placeholder="Everybody")
    if st.form_submit_button("Start the campaign", type="primary"):
        with session.refusals(), st.spinner("Choosing the scenes…"):
            campaigns.start_campaign(
                desk,
                name,
                chosen or names,
                scenes,
                start_s=start_s,
                end_s=end_s,
                votes_per_scene=votes,
                members=members,
            )
            session.done("The campaign is open on the Annotate page.")

with st.expander("What each level means in this centre"), st.form("wording", border=False):
    descriptions = [
        st.text_input(level_label(level), text, max_chars=voting.MAX_DESCRIPTION)
        for level, text in zip(LEVELS, voting.level_descriptions(desk), strict=True)
    ]
    if st.form_submit_button("Save the wording"):
        with session.refusals():
            voting.describe_levels(desk, descriptions)
            session.done("Saved. Voters see the new wording with their next scene.")
