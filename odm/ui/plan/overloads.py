"""The hotspots that a scheme leaves, and what could be done about one."""

import streamlit as st

from odm.axis import Axis
from odm.ui.plan.what_if import what_if_panel
from odm.ui.shell import choices
from odm.workflows.base.caller import Caller
from odm.workflows.plan.advice import span_words
from odm.workflows.plan.day import DayPlan
from odm.workflows.plan.sheet import minutes_in_words
from odm.workflows.plan.what_if import Trouble


def overloads(caller: Caller, plan: DayPlan) -> None:
    if not plan.overloads:
        st.info("No hotspot reaches its sector's peak level in the minutes that have data.")
        return
    titles = {
        each: f"{each.sector}, {span_words(each.start_s, each.end_s)} UTC: "
        f"{minutes_in_words(each.overloaded_min)} min overloaded"
        for each in plan.overloads
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = choices.steady_select(f"Hotspots that remain ({len(titles)})", titles)
        if plan.basis.kind == "past":
            st.page_link(
                "pages/timeline.py",
                label="Open on the Timeline",
                icon=":material/timeline:",
                query_params=choices.scene_link(chosen.sector, chosen.peak_s, Axis.TIME),
            )
    if plan.basis.kind == "typical":
        st.caption(
            "A typical day has no single flights. To try a delay, choose a past or planned day."
        )
        return
    sectors, planned = {s.name: s for s in plan.load.centre.sectors}, plan.basis.kind == "planned"
    others = tuple(sectors[name] for name in chosen.beside)
    what_if_panel(
        caller, Trouble(sectors[chosen.sector], chosen.start_s, chosen.end_s, others, planned)
    )
