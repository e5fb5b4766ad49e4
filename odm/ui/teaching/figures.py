"""Figures about labels and models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from odm.levels import LEVELS
from odm.ui.drawing.text import plotted
from odm.ui.drawing.theme import ACCENT, LEVEL_COLOURS, NEUTRAL, level_label

_MARGIN = {"l": 8, "r": 8, "t": 28, "b": 8}


def spread_figure(scenes_per_level: Sequence[int]) -> go.Figure:
    bars = go.Bar(
        x=[level_label(level) for level in LEVELS],
        y=list(scenes_per_level),
        text=list(scenes_per_level),
        textposition="outside",
        cliponaxis=False,
        marker_color=list(LEVEL_COLOURS.values()),
        hoverinfo="skip",
    )
    return go.Figure(bars, {"height": 130, "margin": _MARGIN | {"t": 16}, "yaxis_visible": False})


def curves_figure(points: Sequence[dict[str, Any]]) -> go.Figure:
    epochs = [point["epoch"] for point in points]
    loss, accuracy = ([point.get(name) for point in points] for name in ("loss", "accuracy"))
    return go.Figure(
        [
            go.Scatter(x=epochs, y=loss, name="Loss", line_color=NEUTRAL),
            go.Scatter(
                x=epochs, y=accuracy, name="Training accuracy", line_color=ACCENT, yaxis="y2"
            ),
        ],
        {
            "height": 220,
            "margin": _MARGIN,
            "legend": {"orientation": "h", "y": 1.2},
            "xaxis": {"title": "Epoch"},
            "yaxis2": {"overlaying": "y", "side": "right", "tickformat": ".0%", "showgrid": False},
        },
    )


def scores_table(scores: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Model": name,
            "Accuracy": f"{s['accuracy']:.1%}",
            "95% interval": f"{s['accuracy_low']:.0%} to {s['accuracy_high']:.0%}",
            "MAE": f"{s['mae']:.2f}",
            "F1": f"{s['f1']:.1%}",
        }
        for name, s in scores.items()
    )


def confusion_figure(name: str, confusion: Sequence[Sequence[int]]) -> go.Figure:
    counts = np.array(confusion)
    cells = go.Heatmap(
        x=LEVELS,
        y=LEVELS,
        z=counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        text=np.where(counts, counts.astype(str), ""),
        texttemplate="%{text}",
        textfont={"size": 13},
        colorscale=[[0, "#22303f"], [1, "#2b77ae"]],
        zmin=0,
        zmax=1,
        xgap=2,
        ygap=2,
        showscale=False,
        hoverinfo="skip",
    )
    return go.Figure(
        cells,
        {
            "height": 240,
            "margin": _MARGIN,
            "title": {"text": plotted(name), "font_size": 14},
            "xaxis": {"title": "Level given", "dtick": 1, "showgrid": False},
            "yaxis": {"title": "Label", "dtick": 1, "autorange": "reversed", "showgrid": False},
        },
    )
