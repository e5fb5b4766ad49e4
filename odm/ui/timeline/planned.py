"""A planned day. It has no radar, votes or cases, so that it cannot pass for what was flown."""

from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from odm.axis import Axis
from odm.levels import LEVEL_COLOURS
from odm.spreadsheet import to_csv
from odm.times import utc
from odm.ui.drawing import level_chart
from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import ACCENT, ATTENTION, FAINT, NEUTRAL, PLOT_CONFIG
from odm.ui.shell import address, choices
from odm.workflows.assess.periods import levels_between, runs
from odm.workflows.assess.planned import PlannedDay, last_day_of_departures, planned_days
from odm.workflows.assess.timeline import export_table
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import model_for
from odm.workflows.base.monitoring_values import NAMES
from odm.workflows.base.names import file_stem
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.counts import Counts, counts_between
from odm.workflows.monitor.hotspots import find_hotspots

TRAFFIC = address.Parameter("traffic", "kind of traffic", str)
_DISAGREEMENTS = {
    "level": ("Only level high", LEVEL_COLOURS[5]),
    "count": ("Only count over", ACCENT),
}


def wants_plans(*, recorded: bool) -> bool:
    """Offers the choice. Without a record it opens on the plans."""
    options = ["recorded", "planned"]
    style: dict[str, Any] = {"widget": st.segmented_control, "format_func": str.capitalize}
    chosen = address.select(
        TRAFFIC,
        "Traffic",
        options,
        options[not recorded],
        resets=[choices.TIME],
        required=True,
        **style,
    )
    return chosen == "planned"


def planned_day(caller: Caller, sector: StoredSector, day_box: Any, download_box: Any) -> None:
    if not sector.airspace:
        st.info("Flight plans say nothing about images. Choose a sector with an outline.")
        return
    with day_box:
        day = choices.choose_day(planned_days(caller), last_day_of_departures(caller))
    date, model = choices.day_label(day), model_for(caller, sector.encoding)
    st.info(
        f"**Planned, not flown.** These are the levels of {date} if every flight keeps to its "
        "plan. The range allows for flights that are some minutes off, or at another level.",
        icon=":material/event_upcoming:",
    )
    source = PlannedDay.of(caller, day)
    with st.spinner("Assessing the plans, and varying them…"):
        assessed = source.assess([sector], model)[sector.name]
        if assessed.scenes.empty:
            st.info(
                f"No data: this day's plans never reach {plain(sector.name)}. "
                "Choose another day or sector, or import plans that cover it."
            )
            return
        timeline = source.with_ranges({sector: assessed.timeline}, model)[sector]
    download_box.download_button(
        "CSV",
        lambda: to_csv(export_table(sector, timeline, planned=True)),
        f"{file_stem(sector.name)}-{date}-planned.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
        width="stretch",
    )
    ticks, caption = timeline["tick"].to_numpy(), plain(model.provenance_in([sector]))
    if len(partial := ticks[timeline["partial"]]):
        cause = "cover only part of this sector's area or height"
        cause = cause if assessed.coverage == "partial" else "have no later departure"
        caption += f" :orange[**Partial** from {utc(partial[0]):%H:%M}:] the plans {cause}."
    st.caption(caption)
    span = ticks[[0, -1]].tolist()
    counts = counts_between(caller, [sector], *span, planned=True)[sector.name]
    st.plotly_chart(_figure(timeline, counts), config=PLOT_CONFIG)
    hotspots = find_hotspots(caller, levels_between(caller, [sector], *span, planned=True))
    rows = [(f"{utc(h.start_s):%H:%M}", f"{h.minutes} min", h.peak, h.cause) for h in hotspots]
    if rows:
        heads = ["Expected hotspot (UTC)", "Length", "Peak level", "Main cause"]
        st.dataframe(pd.DataFrame(rows, columns=heads), hide_index=True)
    else:
        st.caption("No hotspot is expected in the minutes that have plans.")


def _figure(timeline: pd.DataFrame, counts: Counts) -> go.Figure:
    ticks = timeline["tick"].to_numpy()
    level, score, low, high = (
        timeline[name].to_numpy(float, na_value=np.nan)
        for name in ("level", "score", "low", "high")
    )
    x, top = Axis.TIME.plotted(ticks), np.where(high == 5, level_chart.TOP, high + 0.5)
    traces: list[dict[str, Any]] = [
        {"x": Axis.TIME.plotted(np.r_[ticks[a:b], ticks[a:b][::-1]])}
        | {"y": np.r_[top[a:b], low[a:b][::-1] - 0.5], "fill": "toself", "fillcolor": FAINT}
        | {"name": "90% range", "legendgroup": "range", "showlegend": i == 0}
        | {"mode": "none", "hoverinfo": "skip"}
        for i, (a, b) in enumerate(runs(~np.isnan(level)))
    ]
    traces.append(
        level_chart.level_curve("Planned level", ticks, score, level)
        | {
            "customdata": np.column_stack([level, low, high]),
            "line": {"color": ACCENT, "width": 1.5},
        }
        | {"hovertemplate": "%{customdata[0]}, range %{customdata[1]}–%{customdata[2]}"}
    )
    differs = counts.disagreement(level)
    for kind, (name, colour) in _DISAGREEMENTS.items():
        if (at := differs == kind).any():
            traces.append(
                {"x": Axis.TIME.plotted(ticks[at]), "y": np.full(at.sum(), 0.65), "name": name}
                | {"mode": "markers", "marker": {"color": colour, "symbol": "square", "size": 5}}
                | {"hovertemplate": f"{name}<extra></extra>"}
            )
    layout: dict[str, Any] = {
        "height": 430,
        "margin": {"l": 130, "r": 16, "t": 24, "b": 24},
        "hovermode": "x unified",
        "hoversubplots": "axis",
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "xaxis": {
            "type": "date",
            "tickformat": "%H:%M",
            "hoverformat": "%H:%M UTC",
            "anchor": "y4",
        },
        "yaxis": level_chart.level_axis() | {"domain": [0.45, 1]},
        "shapes": level_chart.level_bands(),
        "annotations": [],
    }
    for lane, (name, value) in enumerate(zip(NAMES, astuple(counts.values), strict=True)):
        axis, bottom, own = lane + 2, 0.3 - 0.15 * lane, counts.counts[:, lane]
        most = int(max(np.nan_to_num(own).max(), value or 1))
        traces.append(
            {"x": x, "y": own, "yaxis": f"y{axis}", "name": name, "showlegend": False}
            | {"mode": "lines", "line": {"color": NEUTRAL, "width": 1.2}}
        )
        layout[f"yaxis{axis}"] = {"domain": [bottom, bottom + 0.12], "range": [0, 1.05 * most]}
        layout[f"yaxis{axis}"] |= {"visible": False, "fixedrange": True}
        limit = f", value {value}" if value else ""
        layout["annotations"].append(
            {"text": f"{name}<br>0 to {most}{limit}", "showarrow": False, "align": "right"}
            | {"xref": "paper", "x": 0, "xanchor": "right", "yref": f"y{axis} domain", "y": 0.5}
        )
        if value:
            layout["shapes"].append(
                {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "yref": f"y{axis}"}
                | {
                    "y0": value,
                    "y1": value,
                    "line": {"color": ATTENTION, "width": 1, "dash": "dot"},
                }
            )
    return go.Figure(traces, layout)
