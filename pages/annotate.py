"""Annotate: rate scenes blind, one key press each."""

import streamlit as st

from odm.ui.shell import session
from odm.ui.teaching.ballot import booth
from odm.workflows.base.sectors import StoredSector, list_sectors
from odm.workflows.voting.campaigns import own_campaigns, solo_campaign

caller = session.caller()
sources: dict[str, int | StoredSector] = {
    **{f"Campaign: {name}": number for number, name in own_campaigns(caller).items()},
    **{f"Any scene of {s.name} ({s.description})": s for s in list_sectors(caller)},
}

title, choice = st.columns([2, 3], vertical_alignment="bottom")
title.title("Annotate", anchor=False)
if not sources:
    st.info("There is nothing to rate yet. A supervisor can add data on the Import page.")
    st.stop()
chosen = sources[
    choice.selectbox(
        "What to rate",
        list(sources),
        key="rating",
        label_visibility="collapsed",
        filter_mode=None,
        persist_state="session",
    )
]

if isinstance(chosen, StoredSector):
    booth(caller, solo_campaign(caller, chosen), refill_from=chosen)
else:
    booth(caller, chosen)
