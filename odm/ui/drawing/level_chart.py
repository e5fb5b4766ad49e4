"""Plotly's parts for an unrounded level over time, against the bands of the five levels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.axis import Axis
from odm.levels import LEVEL_COLOURS, LEVELS
from odm.ui.drawing.theme import level_label

BOTTOM, TOP = 0.5, 5.9  # the last band has room for a load beyond its middle


def level_axis() -> dict[str, Any]:
    return {
        "range": [BOTTOM, TOP],
        "tickvals": LEVELS,
        "ticktext": [level_label(n) for n in LEVELS],
        **{"fixedrange": True, "showgrid": False, "automargin": True},
    }


def level_bands(x: str = "x", y: str = "y") -> list[dict[str, Any]]:
    """Shapes behind the plot with these axes."""
    return [
        {"type": "rect", "xref": f"{x} domain", "x0": 0, "x1": 1, "yref": y, "layer": "below"}
        | {"y0": n - 0.5, "y1": n + 0.5 if n < LEVELS[-1] else TOP}
        | {"fillcolor": LEVEL_COLOURS[n], "opacity": 0.16, "line": {"width": 0}}
        for n in LEVELS
    ]


def level_curve(
    name: str, ticks: NDArray[np.int64], score: NDArray[np.float64], level: NDArray[np.float64]
) -> dict[str, Any]:
    """A trace. Pointing at it gives the whole level."""
    return {
        "name": name,
        "x": Axis.TIME.plotted(ticks),
        "y": np.minimum(score, TOP - 0.05),
        "customdata": level,
        "mode": "lines",
        "hovertemplate": "level %{customdata}",
    }
