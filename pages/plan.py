"""Plan: which sectors to open and when, for a past, a typical or a planned day."""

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
    st.caption(plain(" ".join([f"{plan.title}.", *plan.load.provenance, saving.byline(saved)])))
    saving.buttons(caller, plan, saved)

labels = ["Change a period", "Positions available", "Rules", "Hotspots", "Periods"]
by_hand, positions, rules, hotspots, periods = st.tabs(labels, key="plan_tab", on_change="rerun")
with by_hand:
    controls.change_by_hand(plan, changes)
with positions:
    controls.positions_available(basis.available)
with rules:
    controls.rules(basis.rules)
with hotspots:
    if hotspots.open:
        overloads(caller, plan)
with periods:
    st.html(periods_html(caller, plan))
