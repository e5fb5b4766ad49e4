"""The Configurations page's two parts: defining them, and entering which was open when."""

import time
from datetime import date

import pandas as pd
import streamlit as st

from odm.times import DAY_S, utc
from odm.ui.drawing.text import plain
from odm.ui.plan import view
from odm.ui.shell import address, choices, session
from odm.ui.shell.confirmation import confirm
from odm.ui.shell.live import expects_clock
from odm.workflows.assess.periods import timed_days
from odm.workflows.base import configurations, openings
from odm.workflows.base.caller import Caller
from odm.workflows.base.configurations import Centre, Configuration
from odm.workflows.base.sectors import list_sectors
from odm.workflows.plan.advice import span_words

_DAYS = range(7305, 47482)  # from 1990 to 2099


def defining(caller: Caller, centre: Centre) -> None:
    faults = centre.faults
    if centre.configurations:
        rows = [
            (
                c.name,
                c.positions,
                ", ".join(c.sectors),
                f"No: {faults[c.name]}" if c.name in faults else "Yes",
            )
            for c in centre.configurations
        ]
        heads = ["Configuration", "Positions", "Sectors", "Covers the centre once"]
        _table(pd.DataFrame(rows, columns=heads))
    else:
        st.info("Define the first below, or import a .cfg file or a table on the Import page.")
    titles = {"": "A new configuration"}
    titles |= {each.name: f"Configuration {each.name}" for each in centre.configurations}
    boxes = st.columns([2, 1, 4])
    with boxes[0]:
        shown = centre.named(choices.steady_select("Define", titles))
    # Boxes belong to what is shown, so that nothing typed for another is saved to it.
    key = f"{shown} {centre.name} {st.session_state.get('configurations_saved', 0)}"
    offered = [sector.name for sector in list_sectors(caller) if sector.volumes]
    name = boxes[1].text_input("Name", shown.name if shown else "", key=f"name {key}")
    kept = [each for each in (shown.sectors if shown else ()) if each in offered]
    sectors = boxes[2].multiselect("Sectors, one position each", offered, kept, key=f"of {key}")
    with st.container(horizontal=True, vertical_alignment="center"):
        saving = st.button("Save the configuration", type="primary", key=f"save {key}")
        if shown and st.button("Remove it", key=f"remove {key}"):
            question = f"Remove the configuration {shown.name}? The record of its use stays."
            confirm(question, "Yes, remove it", lambda: _remove(caller, shown))
        if sectors:
            fault = configurations.fault_of(caller, Configuration(centre.name, "", (*sectors,)))
            st.text(f"Not yet: {fault}." if fault else "These cover the centre once.")
    if saving:
        with session.refusals():
            configurations.define_configuration(caller, centre.name, name, sectors, shown)
            st.session_state["configurations_saved"] = time.time_ns()
            session.done(f"Saved the configuration {name}.")


def _remove(caller: Caller, shown: Configuration) -> str:
    configurations.remove_configuration(caller, shown)
    return f"Removed the configuration {shown.name}."


def entering(caller: Caller, centre: Centre) -> None:
    day, epoch = _day_at_first(caller), date(1970, 1, 1)
    day = view.DAY.among(_DAYS, day)
    view.DAY.pin(day)
    address.show(
        st.date_input,
        "Day (UTC)",
        utc(day * DAY_S).date(),
        lambda chosen: view.DAY.set((chosen - epoch).days if chosen else None),
        min_value=utc(_DAYS[0] * DAY_S).date(),
        max_value=utc(_DAYS[-1] * DAY_S).date(),
        format="YYYY-MM-DD",
        width=140,
    )
    span = day * DAY_S, (day + 1) * DAY_S
    used = openings.used_schemes(caller, *span).get(centre.name, [])
    followed = [sector.name for sector in list_sectors(caller)]
    rows = [
        (
            span_words(each.start_s, each.end_s),
            each.configuration.name or "Not known",
            ", ".join(s if s in followed else f"{s} (removed)" for s in each.configuration.sectors)
            or "Every sector counts as open",
        )
        for each in openings.with_gaps(used, centre.name, *span)
    ]
    _table(pd.DataFrame(rows, columns=["UTC", "Configuration", "Open sectors"]))

    with st.form(f"entering {centre.name} {day}", border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        typed = [
            row.text_input("From (UTC)", placeholder="06:00", width=110),
            row.text_input("Until (UTC)", "24:00", width=110),
        ]
        names = [each.name for each in centre.usable]
        name = row.selectbox("Configuration that was open", names, width=240) if names else None
        entered = row.form_submit_button("Enter", type="primary", disabled=not names)
        cleared = row.form_submit_button("Clear that time")
    st.caption("It replaces what stood for that time. An end before the start is on the next day.")
    if entered or cleared:
        with session.refusals():
            start_s, end_s = (span[0] + view.clock_s(text) for text in typed)
            end_s += DAY_S * (end_s < start_s)
            when = span_words(start_s, end_s)

            def enter() -> str:
                openings.enter_opening(
                    caller, centre.name, name if entered else None, start_s, end_s
                )
                return f"Entered {name} for {when}." if entered else f"Cleared {when}."

            if entered:
                session.done(enter())
            confirm(f"Clear the opening scheme for {when} UTC?", "Yes, clear it", enter)


def _day_at_first(caller: Caller) -> int:
    days = [] if expects_clock(caller) else timed_days(caller)
    return days[-1] if days else int(time.time()) // DAY_S


def _table(rows: pd.DataFrame) -> None:
    st.table(rows.map(plain), hide_index=True, height=280 if len(rows) > 8 else "content")
