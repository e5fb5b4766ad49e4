"""The Timeline's answer to "why this level?"."""

from collections.abc import Sequence
from html import escape

import numpy as np
import streamlit as st

from odm.times import DAY_S
from odm.ui.radar.thumbnails import Thumbnail, thumbnails, training_scene_panel
from odm.ui.shell.choices import scene_link
from odm.workflows.assess.assessment import SectorDay
from odm.workflows.assess.replays import replay_at
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel
from odm.workflows.base.sectors import StoredSector, list_sectors
from odm.workflows.explain.explanations import Flight, TrainingScene, precedents
from odm.workflows.explain.usual import USUAL_DAYS, counts_of, sentence, usual_counts

HELP = (
    f"**Usual** is this sector over the {USUAL_DAYS} days up to this one, as far as recorded.\n\n"
    "**The flights** are ringed on the radar. The figure is how far the level, before rounding, "
    "would fall without that flight.\n\n"
    "**Similar scenes** are those that the model learnt from, and their vote gives the level. "
    "Those shown voted for it, each from another time. "
    "In the small pictures, blue is changing level and amber a predicted conflict. "
    "Click one to enlarge it."
)


def why_this_level(
    caller: Caller,
    sector: StoredSector,
    model: StoredModel,
    assessed: SectorDay,
    tick: int,
    flights: Sequence[Flight],
) -> None:
    row = int(np.searchsorted(assessed.scenes["tick"], tick))
    st.markdown("**Why this level**", help=HELP)
    traffic = st.container()
    if sector.airspace:
        st.html(_flight_table(flights))
    level = int(assessed.scenes["level"].iloc[row])
    tally, found = precedents(caller, model, assessed.embeddings[row], level, sector.name, tick)
    st.html(f"<div class='odm-why-head'>{tally}</div>")
    if found:
        thumbnails(
            caller,
            [
                Thumbnail(p.replay, p.level, p.labelled_by, _whereabouts(p))
                for p in found
                if p.level
            ],
            key="precedents",
            height=76 if sector.airspace else 104,
            on_click=lambda i: st.session_state.update(enlarged=found[i]),
        )
    if scene := st.session_state.pop("enlarged", None):
        _enlarged(caller, model, scene)
    if not sector.airspace:
        traffic.caption(
            "The amber glow shows what raises this level: the stronger, the more it would fall "
            "without that part of the picture."
            if model.load().reads_pictures
            else "An imported image has no tracks, so its flights cannot be named."
        )
        return
    # Last, because the first look at a sector assesses its earlier days.
    with st.spinner("Finding what is usual here…"):
        usual = usual_counts(caller, sector, tick // DAY_S)
    counts = counts_of(assessed.scenes.iloc[[row]]).iloc[0]
    traffic.html(f"<p class='odm-why'>{sentence(counts, usual)}</p>")


def _flight_table(flights: Sequence[Flight]) -> str:
    lines = [
        f"<tr><th>{escape(flight.callsign)}</th><td>+{flight.contribution:.2f}</td>"
        f"<td title='{doing}'>{doing}</td></tr>"
        for flight in flights
        for doing in [escape(", ".join(flight.doing))]
    ]
    table = f"<table>{''.join(lines)}</table>" if lines else "No single flight raises this level."
    return f"<div class='odm-why'>{table}</div>"


def _whereabouts(scene: TrainingScene) -> list[str]:
    if scene.simulated:
        return ["simulated traffic"]
    return [scene.sector, scene.axis.brief(scene.tick)]


@st.dialog("A scene that the model learnt from", width="medium")
def _enlarged(caller: Caller, model: StoredModel, scene: TrainingScene) -> None:
    training_scene_panel(caller, scene, 430)
    sector = next((s for s in list_sectors(caller) if s.name == scene.sector), None)
    if scene.replay and sector and replay_at(caller, sector, scene.tick):
        link = scene_link(scene.sector, scene.tick, scene.axis)
        st.page_link("pages/timeline.py", label="Open it on the Timeline", query_params=link)
