"""Teach: where the centre stands between votes and a model in use, and the next step."""

import streamlit as st

from odm.ui.drawing.text import plain
from odm.ui.importing.frame_editor import LINKED
from odm.ui.shell import address, session
from odm.ui.teaching import tabs
from odm.ui.teaching.agreement import agreement
from odm.ui.teaching.campaigns import campaigns
from odm.ui.teaching.levels import levels
from odm.ui.teaching.models import models
from odm.ui.teaching.path import KIND, next_step, stations
from odm.ui.teaching.training_sets import training_sets
from odm.workflows.ingest.framings import CLOCK_WARNING, unchecked_names
from odm.workflows.teach.path import standing


def campaigns_after_a_look_at_the_images() -> None:
    if unchecked := unchecked_names(caller):
        st.warning(f"{CLOCK_WARNING} Look for one in these images before you put them to a vote.")
        with st.container(horizontal=True):
            for name in unchecked:
                st.page_link(
                    "pages/import.py",
                    label=f"Crop and mask {plain(name)}",
                    icon=":material/crop:",
                    query_params=address.link({LINKED: name}),
                )
    campaigns(caller)


caller = session.caller()
now = standing(caller, KIND.get())
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Teach", anchor=False)
    if now.kind and len(now.kinds) > 1:
        KIND.pin(now.kind)
        KIND.among(now.kinds, now.kind)
        address.show(st.selectbox, "For", now.kind, KIND.set, options=now.kinds, width=260)
if caller.workspace is not caller.home:
    st.caption("This is the demo. Votes and models made here never reach your centre's own data.")
stations(now)
with st.container(border=True, key="next_step"):
    next_step(caller, now)
tabs.show(
    now.step,
    {
        tabs.CAMPAIGNS: campaigns_after_a_look_at_the_images,
        tabs.AGREEMENT: lambda: agreement(caller),
        tabs.SETS: lambda: training_sets(caller),
        tabs.MODELS: lambda: models(caller, now.job),
        tabs.LEVELS: lambda: levels(caller),
    },
)
