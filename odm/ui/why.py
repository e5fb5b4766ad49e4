"""The Timeline's answer to "why this level?"."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd
import streamlit as st

from odm.times import DAY_S
from odm.ui.choices import timeline_parameters
from odm.ui.thumbnails import Thumbnail, short_time, thumbnails, training_scene_panel
from odm.workflows.assessment import Assessed
from odm.workflows.desk import Desk
from odm.workflows.explanations import Flight, TrainingScene, precedents
from odm.workflows.models import StoredModel
from odm.workflows.scenes import shot_at
from odm.workflows.sectors import StoredSector, list_sectors
from odm.workflows.usual import USUAL_DAYS, counts_of, sentence, usual_counts

HELP = (
    f"**Usual** is this sector over the {USUAL_DAYS} days up to this one, as far as recorded.\n\n"
    "**The flights** are ringed on the radar. The figure is how far the level, before rounding, "
    "would fall without that flight.\n\n"
    "**Similar scenes** are those that the model learnt from, each from another time. "
    "In the small pictures, blue is changing level and amber a predicted conflict. "
    "Click one to enlarge it."
)


def why_this_level(
    desk: Desk,
    sector: StoredSector,
    model: StoredModel,
    assessed: Assessed,
    tick: int,
    flights: Sequence[Flight],
) -> None:
    row = int(np.searchsorted(assessed.scenes["tick"], tick))
    st.markdown("**Why this level**", help=HELP)
    if sector.airspace:
        _traffic(desk, sector, assessed.scenes.iloc[[row]], flights)
    else:
        st.caption("An imported image has no tracks, so its flights cannot be named or counted.")
    found = precedents(desk, model, assessed.embeddings[row], sector.name, tick)
    if not found:
        st.caption("The model learnt from no scene of another time, so there is no precedent.")
        return
    st.html("<div class='odm-why-head'>The most similar labelled scenes</div>")
    thumbnails(
        desk,
        [Thumbnail(p.shot, p.level, p.labelled_by, _whereabouts(p)) for p in found],
        key="precedents",
        height=76,
        on_click=lambda i: st.session_state.update(enlarged=found[i]),
    )
    if scene := st.session_state.pop("enlarged", None):
        _enlarged(desk, model, scene)


def _traffic(
    desk: Desk, sector: StoredSector, scene: pd.DataFrame, flights: Sequence[Flight]
) -> None:
    counts = counts_of(scene).iloc[0]
    usual = usual_counts(desk, sector, scene["tick"].iloc[0] // DAY_S)
    lines = [
        f"<tr title='{doing}'><th>{escape(flight.callsign)}</th>"
        f"<td>+{flight.contribution:.2f}</td><td>{doing}</td></tr>"
        for flight in flights
        for doing in [escape(", ".join(flight.doing))]
    ]
    none = "<p>No single flight changes this level.</p>" if counts["aircraft"] else ""
    table = f"<table>{''.join(lines)}</table>" if lines else none
    st.html(f"<div class='odm-why'><p>{sentence(counts, usual)}</p>{table}</div>")


def _whereabouts(scene: TrainingScene) -> list[str]:
    if scene.simulated:
        return ["simulated traffic"]
    return [scene.sector, short_time(scene.tick, scene.timed)]


@st.dialog("A scene that the model learnt from", width="medium")
def _enlarged(desk: Desk, model: StoredModel, scene: TrainingScene) -> None:
    training_scene_panel(desk, scene, 430)
    sector = next((s for s in list_sectors(desk) if s.name == scene.sector), None)
    if scene.shot and sector and shot_at(desk, sector, scene.tick):
        link = timeline_parameters(scene.sector, scene.tick, scene.timed, model.name)
        st.page_link("pages/timeline.py", label="Open it on the Timeline", query_params=link)
