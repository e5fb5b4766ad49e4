"""Embedding: a map on which scenes that the model finds alike lie together."""

import streamlit as st

from odm.ui.drawing.text import plain
from odm.ui.embedding import map_scope
from odm.ui.embedding.map_view import map_view
from odm.ui.embedding.parameters import OF_ONE_MAP
from odm.ui.shell import choices, session
from odm.workflows.base.sectors import days_of
from odm.workflows.explain.mapped_scenes import map_scenes

caller = session.caller()
title, sector_box, day_boxes, model_box = st.columns(
    [1.2, 1.4, 1.9, 1.2], vertical_alignment="bottom"
)
title.title("Embedding", anchor=False)
with sector_box:
    sectors = map_scope.choose_sectors(caller)
if not (days := days_of(caller, *sectors)):
    st.info("There are no tracks yet. A supervisor can add a recording on the Import page.")
    st.stop()
with day_boxes:
    days = map_scope.choose_days(days, len(sectors)) if sectors[0].axis.timed else days
with model_box:
    model = choices.choose_model(caller, sectors[0].encoding, resets=OF_ONE_MAP)

note = st.empty()
embedding_map = map_scope.await_map(caller, model)
mapped = map_scenes(
    caller,
    model,
    embedding_map,
    sectors,
    days,
    lambda done: note.progress(done, "Placing the scenes…"),
)
partial = " :orange[**Partial:** the recording covers only part of some sector's area or height.]"
note.caption(
    plain(model.provenance_in(sectors)) + (partial if mapped.scenes["partial"].any() else "")
)
map_view(caller, mapped)
