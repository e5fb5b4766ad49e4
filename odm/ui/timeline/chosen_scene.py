"""Under the Timeline's chart: the chosen scene, and beside it the reasons for its level."""

import numpy as np
import pandas as pd
import streamlit as st

from odm.ui.radar.view import radar
from odm.ui.shell import choices
from odm.ui.timeline import scene_panel
from odm.ui.timeline.chart import timeline_cursor
from odm.ui.timeline.why import why_this_level
from odm.workflows.assess.assessment import SectorDay, assess_day
from odm.workflows.assess.replays import Replay, replay_at
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel
from odm.workflows.base.sectors import StoredSector, list_sectors
from odm.workflows.explain.explanations import Flight, heat_of, top_flights


@st.fragment
def chosen_scene(
    caller: Caller, sector: StoredSector, day: int, model: StoredModel, assessed: SectorDay
) -> None:
    """Redrawn by itself, so that a click does not send the chart again."""
    timeline, wanted = assessed.timeline, choices.TICK[sector.axis].read()
    if wanted is None or sector.axis.day(wanted) != day:
        wanted = assessed.scenes["tick"].iloc[assessed.scenes["score"].argmax()]
    position = int(np.abs(timeline["tick"].to_numpy() - wanted).argmin())
    scene = timeline.iloc[position]
    tick = int(scene["tick"])
    replay = replay_at(caller, sector, tick)
    choices.TICK[sector.axis].pin(tick)
    timeline_cursor(timeline, sector.axis, tick)
    with st.container(horizontal=True, vertical_alignment="center"):
        scene_panel.stepper(timeline, position, sector.axis)
        scene_panel.headline(scene, sector.axis)
        view = st.segmented_control(
            "View",
            ["Radar", "Play", "Network"] if sector.airspace else ["Radar", "Play"],
            default="Radar",
            required=True,
            label_visibility="collapsed",
            help="Play animates a stretch from this scene on. Network is the image the model saw.",
        )
    picture, details = st.columns([5, 4])
    flights = []
    with picture:
        if view == "Play":
            player = st.container()
            length = st.select_slider("Scenes to play", [10, 15, 30, 60, 120], 30)
            with player:
                scene_panel.play(caller, sector, timeline.iloc[position : position + length + 1])
        elif replay is None:
            st.info("The recording has no report in this minute, so it has no level.")
        elif view == "Network":
            scene_panel.network_image(caller, replay)
        elif replay.airspace:
            flights = _radar_with_rings(caller, model, replay)
        else:
            heat = heat_of(caller, model, sector, replay)
            radar(caller, replay, key="radar", height=scene_panel.HEIGHT, heat=heat)
    if replay and pd.notna(scene["level"]):
        if view != "Radar":
            flights = _flights(caller, model, replay)
        with details:
            reasons = st.container(key="why")
            scene_panel.cautions(scene)
            _actions(caller, sector, model, timeline, position)
        with reasons:
            why_this_level(caller, sector, model, assessed, tick, flights)
    # The radar is read afresh, so the chart must follow whatever somebody has imported or redrawn.
    if sector not in list_sectors(caller):
        st.rerun()
    if not assess_day(caller, [sector], day, model)[sector.name].scenes.equals(assessed.scenes):
        st.rerun()


def _flights(caller: Caller, model: StoredModel, replay: Replay) -> list[Flight]:
    return top_flights(caller, model, replay.scenes()) if replay.airspace else []


def _radar_with_rings(caller: Caller, model: StoredModel, replay: Replay) -> list[Flight]:
    slow = not model.load().has_head  # its rings may take seconds
    with st.empty() if slow else st.container():
        if slow:
            radar(caller, replay, key="radar_meanwhile", height=scene_panel.HEIGHT)
        flights = _flights(caller, model, replay)
        ringed = [flight.identity for flight in flights]
        radar(caller, replay, key="radar", height=scene_panel.HEIGHT, highlight=ringed)
    return flights


def _actions(
    caller: Caller, sector: StoredSector, model: StoredModel, timeline: pd.DataFrame, position: int
) -> None:
    tick = int(timeline["tick"].iloc[position])
    with st.container(horizontal=True, vertical_alignment="center"):
        scene_panel.disagreement(caller, sector, tick)
        if caller.user().supervises:
            scene_panel.sending(caller, sector, timeline, position)
        link = choices.scene_link(sector.name, tick, sector.axis)
        st.page_link("pages/embedding.py", label="On the map", query_params=link)
