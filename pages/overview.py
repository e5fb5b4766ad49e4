"""Overview: every sector's level now or at any recorded minute, its hotspots and its outlook."""

import streamlit as st

from odm.times import DAY_S
from odm.ui.overview import clock, forms, screens
from odm.ui.overview.sector_choice import choose_sectors
from odm.ui.shell import session
from odm.ui.shell.live import expects_clock, follow_live
from odm.workflows.assess.periods import timed_days
from odm.workflows.base.sectors import list_sectors

caller = session.caller()
follow_live(caller, DAY_S)  # the live screen draws each minute itself, which leaves dialogs open
top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Overview", anchor=False)

sectors, days = list_sectors(caller), timed_days(caller)
timed = [sector for sector in sectors if sector.axis.timed]
numbered = [sector for sector in sectors if not sector.axis.timed]
if not sectors:
    st.info("There are no sectors yet. A supervisor can add them on the Import page.")
elif not timed:
    st.info("The map and the hotspots need tracks or images with times. Add some on Import.")
elif not (days or expects_clock(caller)):
    st.info(
        "There are no tracks yet. A supervisor can add a recording on the Import page, "
        "and whoever runs the server can connect a live feed."
    )
else:
    with top:
        with st.container(width=135):
            day = clock.choose_day_or_live(caller, days)
        if day is not None:
            clock.replay_controls()
        shown = choose_sectors(caller, timed)
        wants_thresholds, wants_report = st.button("Thresholds"), st.button("Report")
    screen = st.container()
    with st.spinner("Assessing the day…"), screen:
        if day is None:
            screens.live_screen(caller, shown)
        else:
            screens.recorded_screen(caller, shown, day)
    if wants_thresholds:
        forms.thresholds_dialog(caller, shown)
    if wants_report:
        forms.report_dialog(caller, shown, st.session_state["overview_tick"])
forms.numbered_images(caller, numbered)
