"""What opens from the Overview's top line: the thresholds and the report."""

from collections.abc import Sequence
from dataclasses import astuple
from datetime import UTC, datetime, time
from typing import Any

import streamlit as st

from odm.analysis.hotspots import LONGEST_MIN, Thresholds
from odm.levels import LEVELS
from odm.times import spoken, utc
from odm.ui.drawing.download import download
from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import level_label
from odm.ui.shell import choices, session
from odm.words import plural
from odm.workflows.assess.replays import recorded_ticks
from odm.workflows.base import monitoring_values as monitoring
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor import hotspots
from odm.workflows.monitor.report import shift_report

SHIFT_H = 8


@st.dialog("Thresholds", width="medium")
def thresholds_dialog(caller: Caller, sectors: Sequence[StoredSector]) -> None:
    names = [sector.name for sector in sectors]
    name = st.selectbox("Sector", names)
    rule, locked = hotspots.thresholds(caller, [name])[name], not caller.user().supervises
    with st.form(f"thresholds_{name}", border=False):
        boxes = [*st.columns(2), *st.columns(2), *st.columns(2)]

        def level(box: int, label: str, value: int) -> int:
            return boxes[box].selectbox(label, LEVELS[1:], value - 2, level_label, disabled=locked)

        def minutes(box: int, label: str, value: int) -> int:
            return boxes[box].number_input(label, 1, LONGEST_MIN, value, disabled=locked)

        values = (
            level(0, "Peak level", rule.peak),
            minutes(1, "Minutes at the peak level that raise it", rule.peak_min),
            level(2, "Sustained level", rule.sustained),
            minutes(3, "Minutes at the sustained level that raise it", rule.sustained_min),
            minutes(4, "Minutes below the sustained level that end it", rule.calm_min),
            minutes(5, "Minutes that it lasts at least", rule.shortest_min),
        )
        for_all = st.checkbox("For all sectors on the page", disabled=locked)
        most = _monitoring_values(caller, name, locked=locked)
        st.caption("Only a supervisor can change these. They apply to past days too.")
        if st.form_submit_button("Save", type="primary", disabled=locked):
            with session.refusals():
                chosen = names if for_all else [name]
                if for_all or Thresholds(*values) != rule:  # or a combination would stop following
                    hotspots.set_thresholds(caller, chosen, Thresholds(*values))
                monitoring.set_monitoring_values(caller, [name], most)
                session.done("Saved the thresholds.")


def _monitoring_values(caller: Caller, name: str, *, locked: bool) -> monitoring.MonitoringValues:
    st.markdown(f"**Monitoring values of {plain(name)}:** the most flights that are still within")
    stored, entered = astuple(monitoring.monitoring_values(caller, [name])[name]), []
    for box, label, value in zip(st.columns(3), monitoring.NAMES, stored, strict=True):
        # Only a box that gets its value in this way can be emptied again.
        st.session_state.setdefault(key := f"{label} {name} {value}", value)
        style: dict[str, Any] = {"key": key, "placeholder": "None", "disabled": locked}
        entered.append(box.number_input(label, 1, monitoring.LARGEST_VALUE, None, **style))
    return monitoring.MonitoringValues(*entered)


@st.dialog("Shift report")
def report_dialog(caller: Caller, sectors: Sequence[StoredSector], tick: int) -> None:
    """It offers the shift that leads up to the minute on screen."""
    offered = utc(tick - (SHIFT_H - 1) * 3600)
    with st.form("report", border=False):
        boxes = st.columns([4, 3, 3])
        date = boxes[0].date_input("Day", offered.date(), format="YYYY-MM-DD")
        start = boxes[1].time_input("From (UTC)", time(offered.hour), step=300)
        hours = boxes[2].number_input("Hours", 1, 168, SHIFT_H)
        st.caption("One HTML file with the sectors on the page, to print or to send.")
        wanted = st.form_submit_button("Download", type="primary")
    if wanted:
        start_s = int(datetime.combine(date, start, UTC).timestamp())
        end_s = start_s + hours * 3600 - 1
        with session.refusals():
            with st.spinner("Writing the report…"):
                report = shift_report(caller, sectors, start_s, end_s)
            st.success(f"Downloaded {spoken(start_s)} to {spoken(end_s // 60 * 60)}.")
            download(report, f"shift-report-{utc(start_s):%Y-%m-%d-%H%M}.html", "text/html")


def numbered_images(caller: Caller, sectors: Sequence[StoredSector]) -> None:
    """Sequences that have no place on a time axis."""
    for sector in sectors:
        ticks = recorded_ticks(caller, sector, 0)
        st.page_link(
            "pages/timeline.py",
            label=f"{plain(sector.name)}: {plural(len(ticks), 'image')} without times. "
            "Open the Timeline.",
            icon=":material/image:",
            query_params=choices.scene_link(sector.name, ticks[0], sector.axis),
        )
