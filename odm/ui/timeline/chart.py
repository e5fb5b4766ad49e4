"""The Timeline's chart: levels with their range, then aircraft and confidence."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from odm.axis import Axis
from odm.levels import LEVEL_COLOURS, LEVELS
from odm.ui.drawing.components import component
from odm.ui.drawing.theme import ACCENT, ATTENTION, FAINT, NEUTRAL, PLOT_CONFIG, level_label
from odm.ui.shell.choices import TICK

_KEY = "timeline_chart"


def timeline_cursor(timeline: pd.DataFrame, axis: Axis, chosen: int) -> None:
    """Marks a scene on the chart. A click on the chart puts that scene's time in the URL."""

    def on_click() -> None:
        if (x := st.session_state["cursor"].click) is not None:
            ticks = timeline["tick"].to_numpy()
            TICK[axis].set(int(ticks[np.abs(ticks - x).argmin()]))

    cursor = component("Cursor", "timeline/cursor.js")
    cursor(data={"chart": _KEY, "x": chosen}, key="cursor", height=0, on_click_change=on_click)


def timeline_chart(timeline: pd.DataFrame, axis: Axis) -> None:
    frame = _with_breaks(timeline) if axis.timed else timeline
    x = axis.plotted(frame["tick"].to_numpy())
    level, low, high, aircraft, confidence = (
        frame[name].to_numpy(np.float32, na_value=np.nan)
        for name in ("level", "low", "high", "aircraft", "confidence")
    )
    missing = np.isnan(level)
    if frame["by_formula"].any():  # it would be confidence in a formula
        low = high = confidence = np.full(len(level), np.nan)
    steps: dict[str, Any] = {"type": "scatter", "x": x, "mode": "lines", "showlegend": False}
    # A fill would bridge a gap, so the band closes to nothing there instead.
    band = steps | {"line": {"shape": "hvh", "width": 0}, "hoverinfo": "skip"}
    squares = {"symbol": "square", "size": 6, "color": np.nan_to_num(level, nan=1), "cmin": 1}
    squares |= {"cmax": 5, "colorscale": list(LEVEL_COLOURS.values())}
    traces = [
        band | {"y": np.nan_to_num(low - 0.3)},
        band
        | {"y": np.nan_to_num(high + 0.3), "fill": "tonexty", "fillcolor": FAINT}
        | {"name": "90% range", "showlegend": not np.isnan(low).all()},
        steps
        | {"y": level, "name": "Level", "mode": "markers", "hovertemplate": "%{y}"}
        | {"marker": squares},
    ]
    for y, name, colour, lane, shown in (
        (aircraft, "Aircraft", ACCENT, "y2", "%{y}"),
        (confidence, "Confidence", NEUTRAL, "y3", "%{y:.0%}"),
    ):
        if not np.isnan(y).all():
            line = {"color": colour, "width": 1, "shape": "hvh"}
            traces.append(
                steps | {"y": y, "name": name, "line": line, "yaxis": lane, "hovertemplate": shown}
            )
    for flag, name, colour, symbol in (
        ("trained", "Trained on", NEUTRAL, "line-ns-open"),
        ("unfamiliar", "Unlike anything in training", ATTENTION, "triangle-down"),
    ):
        if (rows := frame[flag].eq(True).to_numpy()).any():
            marks = {"x": x[rows], "y": np.full(rows.sum(), 5.6), "name": name, "hoverinfo": "skip"}
            marker = {"color": colour, "symbol": symbol, "size": 6}
            traces.append(steps | marks | {"mode": "markers", "marker": marker, "showlegend": True})
    if missing.any():
        shade = {"y": np.where(missing, 6, 0), "fill": "tozeroy", "fillcolor": "rgba(0,0,0,0)"}
        hatching = {"fillpattern": {"shape": "/", "fgcolor": NEUTRAL, "solidity": 0.12}}
        traces.append(band | shade | hatching | {"name": "No data", "showlegend": True})
    fixed = {"fixedrange": True, "zeroline": False}
    counted, confident = (not np.isnan(y).all() for y in (aircraft, confidence))
    lowest = "y3" if confident else "y2" if counted else "y"
    clock = {"type": "date", "tickformat": "%H:%M", "hoverformat": "%H:%M UTC"}
    lanes = [("Aircraft", 0.29, ACCENT)] * counted + [("Confidence", 0.02, NEUTRAL)] * confident
    layout = {
        "height": 235,
        "margin": {"l": 78, "r": 8, "t": 36, "b": 24, "autoexpand": False},  # for cursor.js
        "hovermode": "x unified",
        "hoversubplots": "axis",
        "dragmode": "zoom",
        "legend": {"orientation": "h", "traceorder": "normal"}
        | {"x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        "xaxis": {"anchor": lowest, "range": [x[0], x[-1]] if len(x) > 1 else None}
        | (clock if axis.timed else {}),
        "yaxis": fixed
        | {
            "domain": [0.44 if counted else 0.24 * confident, 1],
            "range": [0.5, 5.8],
            "tickvals": LEVELS,
        }
        | {"ticktext": [level_label(n) for n in LEVELS], "showgrid": False},
        "yaxis2": fixed
        | {
            "domain": [0.21 * confident, 0.41],
            "rangemode": "tozero",
            "nticks": 3,
            "visible": counted,
        },
        "yaxis3": fixed
        | {"domain": [0, 0.15], "range": [0, 1.05], "tickvals": [1], "tickformat": ".0%"}
        | {"visible": confident},
        "annotations": [
            {"text": text, "x": 0, "y": y, "xref": "paper", "yref": "paper", "xanchor": "left"}
            | {"xshift": -76, "showarrow": False, "yanchor": "middle"}
            | {"font": {"size": 11, "color": colour}}
            for text, y, colour in lanes
        ],
    }
    st.plotly_chart(go.Figure(traces, layout), key=_KEY, config=PLOT_CONFIG)


def _with_breaks(timeline: pd.DataFrame) -> pd.DataFrame:
    """Images come at any interval. Where one is far longer than usual, the lines break."""
    ticks = timeline["tick"].to_numpy()
    intervals = np.diff(ticks)
    usual = int(np.median(intervals)) if len(intervals) else 0
    if not len(long := np.flatnonzero(intervals > 3 * usual)):
        return timeline
    breaks = np.concatenate([ticks[long] + usual, ticks[long + 1] - usual])
    return timeline.set_index("tick").reindex(np.union1d(ticks, breaks)).reset_index(names="tick")
