"""Embedding: a map on which scenes that the model finds alike lie together."""

import streamlit as st

from odm.ui import choices, map_scope, session
from odm.ui.explorer import explorer
from odm.ui.text import plain
from odm.workflows.atlas import build_atlas
from odm.workflows.sectors import days_of

desk = session.desk()
title, sector_box, day_boxes, model_box = st.columns(
    [1.2, 1.4, 1.9, 1.2], vertical_alignment="bottom"
)
title.title("Embedding", anchor=False)
with sector_box:
    sectors = map_scope.choose_sectors(desk)
if not (days := sorted({day for sector in sectors for day in days_of(desk, sector)})):
    st.info("There are no tracks yet. A supervisor can add a recording on the Import page.")
    st.stop()
with day_boxes:
    days = map_scope.choose_days(days, len(sectors)) if sectors[0].timed else days
with model_box:
    model = choices.choose_model(desk, sectors[0].encoding)
if model.card.encoding != sectors[0].encoding:
    st.info(plain(model.mismatch(sectors[0].encoding, sectors[0].name)))
    st.stop()

note = st.empty()
projection = map_scope.await_map(desk, model)
atlas = build_atlas(
    desk, model, projection, sectors, days, lambda done: note.progress(done, "Placing the scenes…")
)
partial = " :orange[**Partial:** the recording covers only part of some sector's area or height.]"
note.caption(plain(model.provenance) + (partial if atlas.scenes["partial"].any() else ""))
explorer(desk, atlas)
