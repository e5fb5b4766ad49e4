"""When the selected scenes were."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from odm.levels import LEVELS
from odm.ui.drawing.theme import ACCENT, FAINT, LEVEL_COLOURS, PLOT_CONFIG
from odm.workflows.explain.mapped_scenes import MappedScenes, Rows

_AROUND = 30  # scenes on either side of a run
_BINS = 48


def stretch_chart(mapped: MappedScenes, rows: Rows, *, run: bool) -> None:
    """A `run` among its sector's levels. Else how many scenes fall in each part of the period."""
    scale = mapped.axis.plotted(1)
    ticks, levels = (mapped.scenes[name].to_numpy() for name in ("tick", "level"))
    layout: dict[str, Any] = {
        "height": 88,
        "margin": {"l": 30, "r": 4, "t": 2, "b": 20},
        "xaxis": {
            "fixedrange": True,
            "type": "date" if mapped.axis.timed else "linear",
            "nticks": 6,
        },
        "yaxis": {"fixedrange": True, "nticks": 3},
    }
    if run:
        codes = mapped.codes.to_numpy()
        near = np.arange(max(rows[0] - _AROUND, 0), min(rows[-1] + _AROUND + 1, len(ticks)))
        near = near[codes[near] == codes[rows[0]]]
        marker = {
            "color": [LEVEL_COLOURS[level] for level in levels[near]],
            "opacity": np.where(np.isin(near, rows), 1, 0.4),
            "symbol": "square",
            "size": 5,
        }
        trace: dict[str, Any] = {"type": "scatter", "mode": "markers", "marker": marker}
        trace |= {"x": ticks[near] * scale, "y": levels[near]}
        half = np.diff(ticks[near]).min() / 2 if len(near) > 1 else 0.5
        ends = {"x0": (ticks[rows[0]] - half) * scale, "x1": (ticks[rows[-1]] + half) * scale}
        shade = {"type": "rect", "y0": 0.4, "y1": 5.6, "fillcolor": FAINT, "line": {"width": 0}}
        layout["shapes"] = [shade | ends]
        layout["yaxis"] |= {"range": [0.4, 5.6], "tickvals": LEVELS[::2]}
    else:
        counts, edges = np.histogram(ticks[rows], _BINS, (ticks.min(), ticks.max() + 1))
        trace = {"type": "bar", "marker": {"color": ACCENT}}
        trace |= {"x": (edges[:-1] + edges[1:]) / 2 * scale, "y": counts}
    if mapped.axis.timed:
        days = np.ptp(trace["x"]) > 86_400 * scale
        layout["xaxis"]["tickformat"] = "%d %b" if days else "%H:%M"
    figure = go.Figure([trace | {"hoverinfo": "skip"}], layout)
    st.plotly_chart(figure, config=PLOT_CONFIG | {"displayModeBar": False})
