"""On the Models tab: what a model has learnt, and whether more votes would teach it more."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
import shapely
import streamlit as st

from odm.airspace.sectors import Sector
from odm.analysis import lessons
from odm.learning.model import Model
from odm.ui.drawing.theme import ACCENT, ATTENTION, FAINT, NEUTRAL, PLOT_CONFIG, level_label
from odm.workflows.teach.scoring import CONCLUSIVE

_MARGIN = {"l": 8, "r": 8, "t": 8, "b": 8}
_STILL = PLOT_CONFIG | {"displayModeBar": False}
_NOTABLE = 0.15  # in aircraft: a direction that adds less gets no arrow
_ARROW_STEP = 4  # cells between two arrows
_LEVELLED = 0.01  # a gain in accuracy that is no longer worth three times the votes


def what_it_learnt(model: Model) -> None:
    weights = lessons.weights_by_cause(model)
    weights = weights[weights >= 0.02]
    factors, places = st.columns(2, gap="medium")
    with factors:
        st.markdown(
            "**What weighs most**",
            help="Each one's share in how the load of the voted scenes varies.",
        )
        bars = go.Bar(
            x=weights,
            y=weights.index,
            orientation="h",
            marker_color=ACCENT,
            texttemplate="%{x:.0%}",
            textposition="outside",
            cliponaxis=False,
        )
        layout = {
            "height": 30 + 23 * len(weights),
            "margin": _MARGIN | {"r": 40},
            "xaxis_visible": False,
            "yaxis": {"autorange": "reversed", "automargin": True},
        }
        st.plotly_chart(go.Figure(bars, layout), config={"staticPlot": True})
        if (share := lessons.memory_share(model)) >= 0.15:
            st.caption(f"The minutes before a scene make up {share:.0%} of its load.")
        if model.voted_sectors:
            _capacities(model)
    if not model.voted_sectors:
        places.info(
            "This model knows no sector from another. Train it again to learn their "
            "capacities and hard places."
        )
        return
    with places:
        names = [sector.name for sector in model.voted_sectors]
        index = names.index(st.selectbox("Hard places and directions in", names))
        found = lessons.hard_places(model, index)
        st.plotly_chart(_places_figure(model.voted_sectors[index], found), config=_STILL)
        notable = (np.nan_to_num([np.abs(found.cost), found.course_cost]) >= _NOTABLE).any()
        st.caption(
            "Amber: a flight there counts for more than elsewhere in the sector. "
            "An arrow: so does a flight in that direction."
            if notable
            else "The votes single out no place or direction in this sector."
        )


def _capacities(model: Model) -> None:
    st.markdown(
        "**Capacity**",
        help="With how many aircraft of the sector's usual traffic each level begins.",
    )
    table = lessons.capacities(model).rename(columns=level_label)
    columns = {name: st.column_config.NumberColumn(format="%.0f aircraft") for name in table}
    st.dataframe(
        table.reset_index(names="Sector"), hide_index=True, column_config=columns, placeholder="–"
    )


def _places_figure(sector: Sector, found: lessons.HardPlaces) -> go.Figure:
    reach = max(float(np.nan_to_num(np.abs(found.cost)).max()), 0.5)
    heat = go.Heatmap(
        x=found.x_nm[0],
        y=found.y_nm[:, 0],
        z=found.cost.round(2),
        zmin=-reach,
        zmax=reach,
        colorscale=[[0, ACCENT], [0.5, FAINT], [1, ATTENTION]],
        colorbar={
            "title": {"text": "Aircraft", "font_size": 12},
            "thickness": 10,
            "tickformat": "+.1f",
        },
        hoverongaps=False,
        hovertemplate="%{z:+.2f} aircraft<extra></extra>",
    )
    grid = (slice(1, None, _ARROW_STEP),) * 2
    shown = found.course_cost[grid] >= _NOTABLE
    x_nm, y_nm, course, cost = (
        a[grid][shown] for a in (found.x_nm, found.y_nm, found.course_deg, found.course_cost)
    )
    marker = {
        "symbol": "arrow",
        "angle": course,
        "size": 8 + 10 * cost.clip(max=1),
        "color": NEUTRAL,
    }
    arrows = go.Scatter(
        x=x_nm,
        y=y_nm,
        mode="markers",
        marker=marker,
        customdata=cost,
        hovertemplate="This direction: %{customdata:+.2f} aircraft<extra></extra>",
    )
    rings = shapely.get_rings(shapely.get_parts(sector.frame.outline)) if sector.volumes else []
    lines = [
        go.Scatter(x=x, y=y, mode="lines", line={"color": NEUTRAL, "width": 1.5}, hoverinfo="skip")
        for x, y in (shapely.get_coordinates(ring).T for ring in rings)
    ]
    hidden = {"visible": False, "fixedrange": True}
    layout = {
        "height": 330,
        "margin": _MARGIN,
        "showlegend": False,
        "xaxis": hidden,
        "yaxis": hidden | {"scaleanchor": "x"},
    }
    return go.Figure([heat, *lines, arrows], layout)


def learning_curve(comparison: dict[str, Any]) -> None:
    if (scored := comparison.get("curve_scenes", CONCLUSIVE)) < CONCLUSIVE:
        st.warning(
            f"Inconclusive: it takes {CONCLUSIVE} scored scenes, and this rests on {scored}."
        )
    scenes, accuracy = np.array(comparison["curve"]).T
    line = go.Scatter(
        x=scenes,
        y=accuracy,
        name="The model against the consensus",
        mode="lines+markers",
        line_color=ACCENT,
    )
    figure = go.Figure(
        line,
        {
            "height": 260,
            "margin": _MARGIN,
            "showlegend": True,
            "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
            "xaxis": {
                "title": "Voted scenes",
                "type": "log",
                "tickvals": scenes,
                "tickformat": ",",
            },
            "yaxis": {"title": "Same level", "tickformat": ".0%", "range": [0, 1]},
        },
    )
    if (rater := comparison["rater_agreement"]) is not None:
        ends, style = [scenes[0] / 1.3, scenes[-1] * 1.3], {"color": NEUTRAL, "dash": "dash"}
        figure.add_scatter(
            x=ends, y=[rater] * 2, name="One rater against the others", mode="lines", line=style
        )
    st.plotly_chart(figure, config={"staticPlot": True})
    said = f"The model matches the consensus in {accuracy[-1]:.0%} of the scenes"
    said += "." if rater is None else f", and one rater matches the others in {rater:.0%}."
    if len(scenes) == 1:
        advice = "It takes more voted scenes to see a trend."
    elif (gain := accuracy[-1] - accuracy[-2]) > _LEVELLED or scenes[-1] < 300:
        advice = (
            f"From {scenes[-2]:,.0f} scenes to {scenes[-1]:,.0f} the model moved by "
            f"{100 * gain:+.0f} points. Go on voting."
        )
    else:
        advice = "The curve has levelled off, so more votes on such traffic will add little."
    st.markdown(f"{said} {advice}")
