"""Overview: every sector's level now or at any recorded minute, its hotspots and its outlook."""

import streamlit as st

from odm.times import DAY_S
from odm.ui import desk_clock, desk_forms, desk_screens, session
from odm.ui.live import expected_feeds, follow_live
from odm.workflows.periods import timed_days
from odm.workflows.sectors import list_sectors

desk = session.desk()
follow_live(desk, DAY_S)  # the live screen draws each minute itself, which leaves dialogs open
top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Overview", anchor=False)

sectors, days = list_sectors(desk), timed_days(desk)
timed = [sector for sector in sectors if sector.timed]
numbered = [sector for sector in sectors if not sector.timed]
if not sectors:
    st.info("There are no sectors yet. A supervisor can add them on the Import page.")
elif not timed:
    st.info("The map and the hotspots need tracks or images with times. Add some on Import.")
elif not (days or expected_feeds(desk)):
    st.info(
        "There are no tracks yet. A supervisor can add a recording on the Import page, "
        "or start a live feed with `odm follow`."
    )
else:
    with top:
        with st.container(width=135):
            day = desk_clock.choose_day_or_live(desk, days)
        if day is not None:
            desk_clock.replay_controls()
        shown = desk_forms.choose_sectors(timed)
        wants_thresholds, wants_report = st.button("Thresholds"), st.button("Report")
    screen = st.container()
    with st.spinner("Assessing the day…"), screen:
        if day is None:
            desk_screens.live_screen(desk, shown)
        else:
            desk_screens.recorded_screen(desk, shown, day)
    if wants_thresholds:
        desk_forms.thresholds_dialog(desk, shown)
    if wants_report:
        desk_forms.report_dialog(desk, shown, st.session_state["desk_tick"])
desk_forms.numbered_images(desk, numbered)
