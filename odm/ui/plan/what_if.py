"""Trying a delay or a level cap on one of a hotspot's flights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from odm.axis import Axis
from odm.store.cache import key_of
from odm.times import utc
from odm.ui.drawing import level_chart
from odm.ui.drawing.text import plain, plotted
from odm.ui.drawing.theme import ACCENT, NEUTRAL, PLOT_CONFIG
from odm.workflows.base.caller import Caller
from odm.workflows.plan.what_if import (
    LONGEST_DELAY_MIN,
    Candidate,
    Change,
    Measure,
    Trouble,
    candidates,
    what_if,
)

_DELAYS_MIN = (0, 2, 3, *range(5, LONGEST_DELAY_MIN + 1, 5))
_MOST_CHARTS = 4
_CAPS = 20  # levels below the flight's own


@st.fragment
def what_if_panel(caller: Caller, trouble: Trouble) -> None:
    with st.spinner("Finding its flights…"):
        flights = {each.flight: each for each in candidates(caller, trouble)}
    if not flights:
        st.info("No flight is inside the sector in that time. Choose another hotspot.")
        return
    # The boxes belong to their hotspot and flight, so no choice carries over to another.
    key = key_of(trouble.sector, trouble.start_s, trouble.end_s, trouble.planned)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {name: _title(each) for name, each in flights.items()}
        flight = st.selectbox("Flight", titles, format_func=titles.__getitem__, key=f"flight {key}")
        own: dict[str, Any] = {"key": f"delay {key} {flight}", "width": 130}
        delay_min = st.selectbox("Delay", _DELAYS_MIN, format_func=_delay_words, **own)
        below = math.ceil(flights[flight].highest_ft / 1000 - 0.2) - 1
        caps = [0, *range(10 * below, 10 * max(below - _CAPS, 0), -10)]
        own = {"key": f"cap {key} {flight}", "width": 130}
        cap = st.selectbox("Level cap", caps, format_func=_cap_words, **own)
    if not (delay_min or cap):
        st.caption("Choose a delay or a level cap. It is only a trial: nothing is stored.")
        return
    with st.spinner("Assessing it again…"):
        effect = what_if(caller, trouble, Measure(flight, delay_min, 100 * cap or None))
    for caution in effect.cautions:
        st.warning(caution)
    st.table(_table(effect.changes, trouble), hide_index=True)
    st.plotly_chart(_figure(effect.changes[:_MOST_CHARTS], trouble), config=PLOT_CONFIG)
    st.caption(
        "A trial: nothing is stored, and no other flight reacts. The outline marks the hotspot. "
        "Open sectors that are not listed never have this flight in that time."
    )


def _title(flight: Candidate) -> str:
    return (
        f"{flight.callsign}: FL{round(flight.highest_ft / 100):03}, inside "
        f"{utc(flight.first_s):%H:%M}–{utc(flight.last_s):%H:%M}, "
        f"adds {max(flight.adds, 0):.1f} levels at the peak"
    )


def _delay_words(minutes: int) -> str:
    return f"{minutes} min" if minutes else "None"


def _cap_words(flight_level: int) -> str:
    return f"FL{flight_level:03}" if flight_level else "None"


def _table(changes: Sequence[Change], trouble: Trouble) -> pd.DataFrame:
    def cells(name: str, change: Change, during: Any = slice(None)) -> list[str]:
        level = change.level[:, during]
        if np.isnan(level).all():
            return [plain(name), *["No data"] * 3]
        pairs = (
            (level >= change.peak).sum(axis=1),
            np.nanmax(level, axis=1),
            np.nanmax(change.aircraft[:, during], axis=1),
        )
        words = (f"{a:.0f}, no change" if a == b else f"{a:.0f} → **{b:.0f}**" for a, b in pairs)
        return [plain(name), *words]

    own = changes[0]
    during = (own.minutes >= trouble.start_s) & (own.minutes < trouble.end_s)
    span = f"{utc(own.minutes[0]):%H:%M}–{utc(own.minutes[-1]):%H:%M}"
    rows = [cells(f"{own.sector}, in the hotspot", own, during)]
    rows += [cells(f"{change.sector}, {span}", change) for change in changes]
    heads = ["Before → after", "Overloaded minutes", "Highest level", "Most aircraft"]
    return pd.DataFrame(rows, columns=heads)


def _figure(changes: Sequence[Change], trouble: Trouble) -> go.Figure:
    """Side by side, on one scale."""
    traces: list[dict[str, Any]] = []
    layout: dict[str, Any] = {
        "height": 250,
        "margin": {"l": 90, "r": 16, "t": 24, "b": 24},
        "hovermode": "x unified",
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
        "yaxis": level_chart.level_axis(),
        "shapes": [],
    }
    for i, change in enumerate(changes):
        number = str(i + 1) * (i > 0)
        for row, (name, colour) in enumerate((("Before", NEUTRAL), ("After", ACCENT))):
            traces.append(
                level_chart.level_curve(name, change.minutes, change.score[row], change.level[row])
                | {"xaxis": f"x{number}", "legendgroup": name, "showlegend": i == 0}
                | {"line": {"color": colour, "width": 1.6}}
            )
        layout[f"xaxis{number}"] = {
            "domain": [i / len(changes), (i + 0.96) / len(changes)],
            "title": {"text": f"{plotted(change.sector)} (UTC)"},
            **{"type": "date", "tickformat": "%H:%M", "hoverformat": "%H:%M UTC"},
        }
        layout["shapes"] += level_chart.level_bands(f"x{number}")
    ends = Axis.TIME.plotted(np.array([trouble.start_s, trouble.end_s]))
    layout["shapes"].append(
        {"type": "rect", "x0": ends[0], "x1": ends[1], "yref": "paper", "y0": 0, "y1": 1}
        | {"line": {"color": NEUTRAL, "width": 1, "dash": "dot"}}
    )
    return go.Figure(traces, layout)
