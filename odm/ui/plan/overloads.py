"""The hotspots that a scheme leaves, and what could be done about one."""

import streamlit as st

from odm.axis import Axis
from odm.ui.shell import choices
from odm.workflows.base.caller import Caller
from odm.workflows.plan.advice import span_words
from odm.workflows.plan.day import DayPlan
from odm.workflows.plan.sheet import minutes_in_words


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
