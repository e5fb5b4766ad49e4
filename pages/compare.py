"""Compare: sectors and days side by side, and the usual week."""

import streamlit as st

from odm.ui.compare import views
from odm.ui.shell import address, session
from odm.workflows.assess.periods import timed_days
from odm.workflows.base.sectors import list_sectors

VIEWS = {
    "days": ("Sectors and days", views.side_by_side),
    "week": ("Weekday by hour", views.week),
}

caller = session.caller()
top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Compare", anchor=False)
sectors = {sector.name: sector for sector in list_sectors(caller) if sector.axis.timed}
if not (sectors and (days := timed_days(caller))):
    st.info("There is nothing to compare yet. A supervisor can add sectors and tracks on Import.")
    st.stop()
view = address.select(
    address.Parameter("view", "view", str),
    "View",
    list(VIEWS),
    widget=top.segmented_control,
    format_func=lambda name: VIEWS[name][0],
    required=True,
    label_visibility="collapsed",
)
VIEWS[view][1](caller, sectors, days)
