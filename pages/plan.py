"""Plan: which sectors to open and when, for a past, a typical or a planned day."""

from collections.abc import Callable

import streamlit as st

from odm.ui.drawing.text import plain
from odm.ui.plan import controls, saving, view
from odm.ui.plan.overloads import overloads
from odm.ui.shell import address, session
from odm.workflows.base.configurations import list_centres
from odm.workflows.plan.day import days_to_plan, plan_day
from odm.workflows.plan.saved import saved_schemes
from odm.workflows.plan.sheet import comparison_html, periods_html

caller = session.caller()
top = st.container(horizontal=True, vertical_alignment="bottom")
top.title("Plan", anchor=False)
if not (centres := [centre for centre in list_centres(caller).values() if centre.configurations]):
    st.info(
        "A plan chooses among the centre's configurations, and there are none yet. "
        "A supervisor can define them on the Configurations page, or import them."
    )
    if caller.user().supervises:
        link = address.link({})
        st.page_link("pages/configurations.py", label="Define configurations", query_params=link)
    st.stop()
if not any((days := days_to_plan(caller)).values()):
    st.info("There is no traffic yet. A supervisor can add tracks or plans on the Import page.")
    st.stop()

with top:
    centre = view.choose_centre(centres)
    basis = view.choose_basis(days)
    controls.weight(basis.rules)
with (actions := st.container(horizontal=True, vertical_alignment="bottom")):
    saved = saving.choose_saved(saved_schemes(caller, centre.name))
changes = view.read_changes(centre)
with st.container():
    with st.spinner("Assessing the day…"):
        plan = plan_day(caller, centre, basis, saved, changes)
    if plan.notes:
        st.warning("  \n".join(map(plain, plan.notes)))
    st.html(comparison_html(caller, plan))
with actions:
    about = " ".join([f"{plan.title}.", *plan.load.provenance, saving.byline(saved)])
    st.container().caption(plain(about))  # wraps, so that the buttons stay in its row
    saving.buttons(caller, plan, saved)

parts: dict[str, Callable[[], object]] = {
    "Change a period": lambda: controls.change_by_hand(plan, changes),
    "Positions available": lambda: controls.positions_available(basis.available),
    "Rules": lambda: controls.rules(basis.rules),
    "Hotspots": lambda: overloads(caller, plan),
    "Periods": lambda: st.html(periods_html(caller, plan)),
}
tabs = st.tabs(list(parts), key="plan_tab", on_change="rerun")
for tab, draw in zip(tabs, parts.values(), strict=True):
    if tab.open:
        with tab:
            draw()
