"""When the selected scenes were."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from odm.levels import LEVELS
from odm.times import DAY_S
from odm.ui.drawing.theme import ACCENT, FAINT, LEVEL_COLOURS, PLOT_CONFIG
from odm.workflows.explain.mapped_scenes import MappedScenes, Rows

_AROUND = 30  # scenes on either side of a run
_BINS = 48


def stretch_chart(mapped: MappedScenes, rows: Rows, *, run: bool) -> None:
    """A `run` among its sector's levels. Else how many scenes fall in each part of the period."""
    plotted = mapped.axis.plotted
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
        x, y = ticks[near], levels[near]
        half = np.diff(ticks[near]).min() / 2 if len(near) > 1 else 0.5
        ends = {"x0": plotted(ticks[rows[0]] - half), "x1": plotted(ticks[rows[-1]] + half)}
        shade = {"type": "rect", "y0": 0.4, "y1": 5.6, "fillcolor": FAINT, "line": {"width": 0}}
        layout["shapes"] = [shade | ends]
        layout["yaxis"] |= {"range": [0.4, 5.6], "tickvals": LEVELS[::2]}
    else:
        y, edges = np.histogram(ticks[rows], _BINS, (ticks.min(), ticks.max() + 1))
        trace = {"type": "bar", "marker": {"color": ACCENT}}
        x = (edges[:-1] + edges[1:]) / 2
    if mapped.axis.timed:
        layout["xaxis"]["tickformat"] = "%d %b" if np.ptp(x) > DAY_S else "%H:%M"
    figure = go.Figure([trace | {"x": plotted(x), "y": y, "hoverinfo": "skip"}], layout)
    st.plotly_chart(figure, config=PLOT_CONFIG)
