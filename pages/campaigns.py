"""Campaigns: choose scenes for a group to rate, and word the levels."""

import streamlit as st

from odm.levels import LEVELS
from odm.ui.drawing.text import plain
from odm.ui.importing.frame_editor import LINKED
from odm.ui.shell import session
from odm.ui.teaching.period_picker import choose_period
from odm.workflows.base import wording
from odm.workflows.base.accounts import list_accounts
from odm.workflows.base.sectors import days_of, list_sectors
from odm.workflows.ingest.framings import CLOCK_WARNING, unchecked_names
from odm.workflows.voting import campaigns

caller = session.caller()
people = [account.name for account in list_accounts(caller) if account.active]
st.title("Campaigns", anchor=False)

existing = campaigns.list_campaigns(caller)
for campaign in existing:
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(
            campaign.finished / campaign.scenes,
            f"**{plain(campaign.name)}**: {campaign.finished} of {campaign.scenes} scenes have "
            f"their {campaign.votes_per_scene} votes ({campaign.votes} cast). "
            f"For {plain(', '.join(campaign.members) or 'everybody')}.",
        )
        if st.button("Close" if campaign.open else "Reopen", key=f"open_{campaign.id}"):
            campaigns.set_campaign_open(caller, campaign.id, not campaign.open)
            st.rerun()
if not existing:
    st.caption(
        "A campaign puts scenes of all sectors and levels to a group, on their Annotate page. "
        "Working alone, you can go straight to Annotate."
    )

if unchecked := unchecked_names(caller):
    st.warning(f"{CLOCK_WARNING} Look for one in these images before you put them to a vote.")
    with st.container(horizontal=True):
        for name in unchecked:
            label = f"Crop and mask {plain(name)}"
            st.page_link(
                "pages/import.py",
                label=label,
                icon=":material/crop:",
                query_params={LINKED.name: name},
            )

sectors = list_sectors(caller)
with st.expander("Start a campaign", expanded=not existing), st.form("campaign", border=False):
    left, right = st.columns(2)
    name = left.text_input("Name", placeholder="Summer peaks")
    names = [sector.name for sector in sectors]
    chosen = right.multiselect("Sectors", names, placeholder="All")
    days = {day for sector in sectors if sector.axis.timed for day in days_of(caller, sector)}
    start_s, end_s = choose_period(sorted(days)) if days else (None, None)
    size, depth, who = st.columns([1, 1, 2])
    scenes = size.number_input("Scenes", 1, campaigns.MAX_SCENES, 300)
    votes = depth.number_input("Votes per scene", 1, campaigns.MAX_VOTES, 3)
    members = who.multiselect("Who takes part", people, placeholder="Everybody")
    if st.form_submit_button("Start the campaign", type="primary"):
        with session.refusals(), st.spinner("Choosing the scenes…"):
            campaigns.start_campaign(
                caller,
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
    own, names, descriptions = wording.level_wording(caller), [], []
    for level in LEVELS:
        left, right = st.columns([1, 3])
        name, meaning = own.names[level], own.descriptions[level]
        names.append(left.text_input(f"Name of level {level}", name, wording.MAX_LEVEL_NAME))
        descriptions.append(
            right.text_input(f"What {level} means", meaning, wording.MAX_DESCRIPTION)
        )
    if st.form_submit_button("Save the wording"):
        with session.refusals():
            wording.word_levels(caller, names, descriptions)
            session.done("Saved. Every page now uses this wording.")
