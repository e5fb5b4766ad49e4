"""Timeline: one sector's levels over a day, and the radar view of any minute."""

import numpy as np
import pandas as pd
import streamlit as st

from odm.spreadsheet import to_csv
from odm.times import DAY_S, utc
from odm.ui import choices, scene_panel, session
from odm.ui.live import follow_live
from odm.ui.radar import radar
from odm.ui.text import plain
from odm.ui.timeline_chart import timeline_chart
from odm.ui.why import why_this_level
from odm.workflows.assessment import assess_day
from odm.workflows.explanations import top_flights
from odm.workflows.names import file_stem
from odm.workflows.scenes import shot_at
from odm.workflows.sectors import days_of
from odm.workflows.timeline import export_table

desk = session.desk()
follow_live(desk)
title, sector_box, day_box, model_box, download = st.columns(
    [1.2, 1.4, 1, 1.2, 0.7], vertical_alignment="bottom"
)
title.title("Timeline", anchor=False)
with sector_box:
    sector = choices.choose_sector(desk)
if not (days := days_of(desk, sector)):
    st.info("There are no tracks yet. A supervisor can add a recording on the Import page.")
    st.stop()
with day_box:
    day = choices.choose_day(days) if sector.timed else 0
with model_box:
    model = choices.choose_model(desk, sector.encoding)
if model.card.encoding != sector.encoding:
    scene_panel.unassessed(desk, sector, day, model)
    st.stop()

with st.spinner("Assessing the day…"):
    assessed = assess_day(desk, [sector], day, model)[sector.name]
timeline = assessed.timeline
if assessed.scenes.empty:
    st.info(
        f"No data: this day's recording never reaches {plain(sector.name)}. "
        "Choose another day or sector, or import a recording that covers it."
    )
    st.stop()
download.download_button(
    "CSV",
    lambda: to_csv(export_table(sector, timeline)),
    f"{file_stem(sector.name)}{f'-{utc(day * DAY_S):%Y-%m-%d}' if sector.timed else ''}.csv",
    "text/csv",
    icon=":material/download:",
    on_click="ignore",
    width="stretch",
)
partial = " :orange[**Partial:** the recording covers only part of this sector's area or height.]"
st.caption(plain(model.provenance) + (partial if assessed.coverage == "partial" else ""))

wanted = choices.linked_tick(sector.timed)
if wanted is None or (sector.timed and wanted // DAY_S != day):
    wanted = assessed.scenes["tick"].iloc[assessed.scenes["score"].argmax()]
position = int(np.abs(timeline["tick"].to_numpy() - wanted).argmin())
scene = timeline.iloc[position]
tick = int(scene["tick"])
choices.link_tick(tick, sector.timed)
timeline_chart(timeline, sector.timed, tick)

shot = shot_at(desk, sector, tick)
with st.container(horizontal=True, vertical_alignment="center"):
    scene_panel.stepper(timeline, position, sector.timed)
    scene_panel.headline(scene, sector.timed)
    view = st.segmented_control(
        "View",
        ["Radar", "Play", "Network"],
        default="Radar",
        required=True,
        label_visibility="collapsed",
        help="Play animates a stretch from this scene on. Network is the image that the model saw.",
    )
picture, details = st.columns([5, 4])
flights = []
if shot and shot.airspace:
    if view == "Radar" and model.card.backbone != "cells":  # the other networks take seconds
        with (picture := picture.empty()):
            radar(desk, shot, key="radar_meanwhile", height=scene_panel.HEIGHT)
    with details, st.spinner("Weighing the flights…"):
        flights = top_flights(desk, model, shot.scenes())
with picture:
    if view == "Play":
        player = st.container()
        length = st.select_slider("Scenes to play", [10, 15, 30, 60, 120], 30)
        with player:
            scene_panel.play(desk, sector, timeline.iloc[position : position + length + 1])
    elif shot is None:
        st.info("The recording has no report in this minute, so it has no level.")
    elif view == "Network":
        scene_panel.network_image(desk, shot)
    else:
        ringed = [flight.identity for flight in flights]
        radar(desk, shot, key="radar", height=scene_panel.HEIGHT, highlight=ringed)
if shot is None or pd.isna(scene["level"]):
    st.stop()
with details:
    reasons = st.container(key="why")
    scene_panel.cautions(scene)
    with st.container(horizontal=True, vertical_alignment="center"):
        scene_panel.disagreement(desk, sector, tick)
        if desk.user().supervises:
            scene_panel.sending(desk, sector, timeline, position)
        link = choices.timeline_parameters(sector.name, tick, sector.timed, model.name)
        st.page_link("pages/embedding.py", label="On the map", query_params=link)
with reasons:
    why_this_level(desk, sector, model, assessed, tick, flights)
