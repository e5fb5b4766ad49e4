"""Configurations: the ways in which a centre can be worked, and which was open when."""

import streamlit as st

from odm.ui.importing.sector_forms import combining
from odm.ui.plan import view
from odm.ui.plan.defining import defining, entering
from odm.ui.shell import session
from odm.workflows.base.configurations import list_centres

caller = session.caller()
top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Configurations", anchor=False)
if not (centres := list(list_centres(caller).values())):
    st.info("There are no sectors with an outline yet. Add them on the Import page.")
    st.stop()
with top:
    centre = view.choose_centre(centres)

with st.container():
    defining(caller, centre)
with st.expander("Combine sectors, to work them from one position"):
    combining(caller)

st.subheader("What was really open", anchor=False)
st.caption("The Overview, hotspots, the report and campaigns follow this opening scheme.")
entering(caller, centre)
