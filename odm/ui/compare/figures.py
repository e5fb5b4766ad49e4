"""Several days of levels side by side: through the day, and in figures."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from odm.axis import Axis
from odm.levels import LEVEL_COLOURS, LEVEL_INK, LEVELS
from odm.times import DAY_S, utc
from odm.ui.drawing.text import plotted
from odm.ui.drawing.theme import level_label
from odm.workflows.assess.periods import SectorPeriod
from odm.workflows.monitor.comparison import Figures
from odm.workflows.monitor.level_bars import level_bars

_HOURS = {"domain": (0, 0.74), "type": "date", "tickformat": "%H:%M"}


def day_figure(days: Mapping[str, SectorPeriod]) -> go.Figure:
    """A lane for each, and beside it the share of its minutes with data at each level."""
    labels = [plotted(label) for label in days]
    x = Axis.TIME.plotted(next(iter(days.values())).minutes % DAY_S)
    z = np.array([levels["level"] for levels in days.values()], np.float32)
    lane = {"xref": "x", "x": Axis.TIME.plotted(-30), "sizex": DAY_S * 1000, "sizing": "stretch"}
    bars = [
        lane | {"yref": "y", "y": row - 0.4, "sizey": 1, "source": f"data:image/svg+xml,{svg}"}
        for row, svg in enumerate(quote(level_bars(levels)) for levels in days.values())
    ]
    traces: list[dict[str, Any]] = [
        {"type": "heatmap", "x": x, "y": labels, "z": z}
        | {"opacity": 0, "showscale": False, "hoverongaps": False}  # it is there for the pointer
        | {"hovertemplate": "%{y}<br>%{x|%H:%M} UTC: level %{z}<extra></extra>"}
    ]
    minutes = np.array([levels.minutes_at[1:] for levels in days.values()])
    shares = minutes / np.maximum(minutes.sum(axis=1, keepdims=True), 1)
    traces += [
        {
            "type": "bar",
            "orientation": "h",
            "xaxis": "x2",
            "x": shares[:, n - 1],
            "y": labels,
            "name": level_label(n),
            "marker": {"color": LEVEL_COLOURS[n]},
            "text": [str(n) if share > 0.05 else "" for share in shares[:, n - 1]],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"color": LEVEL_INK[n]},
            "hovertemplate": f"%{{x:.0%}} of the time at level {n}<extra></extra>",
        }
        for n in LEVELS
    ]
    layout = {
        "height": 85 + 34 * len(days),
        "margin": {"l": 120, "r": 16, "t": 30, "b": 45},
        "images": bars,
        "barmode": "stack",
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "xaxis": _HOURS | {"title": {"text": "UTC. Hatched: no data", "font": {"size": 12}}},
        "xaxis2": {"domain": [0.78, 1], "range": [0, 1], "tickformat": ".0%", "fixedrange": True}
        | {"title": {"text": "Share of the time", "font": {"size": 12}}},
        "yaxis": {"type": "category", "autorange": "reversed", "fixedrange": True}
        | {"showgrid": False, "automargin": True},
    }
    return go.Figure(traces, layout)


def figures_table(rows: Mapping[str, Figures]) -> pd.DataFrame:
    def cells(figures: Figures) -> dict[str, object]:
        known = figures.peak_s is not None
        return {
            "Mean level": figures.mean_level and round(figures.mean_level, 2),
            "Peak": f"{figures.peak_level} at {utc(figures.peak_s or 0):%H:%M}"
            if known
            else "No data",
            "Most aircraft": figures.most_aircraft,
            "Minutes at 4 or 5": sum(figures.minutes_at[4:]) if known else None,
            "Hotspots": figures.hotspots if known else None,
            "Hotspot minutes": figures.hot_minutes if known else None,
            "Minutes with data": sum(figures.minutes_at[1:]),
        }

    return pd.DataFrame([{"Sector": label} | cells(figures) for label, figures in rows.items()])
