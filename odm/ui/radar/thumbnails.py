"""Small pictures of scenes in a grid, each with its level and a caption."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from odm.ui.drawing.components import component
from odm.ui.drawing.text import plain
from odm.ui.drawing.theme import level_badge
from odm.ui.radar.view import radar
from odm.workflows.assess.pictures import thumbnail_of
from odm.workflows.assess.radar_views import still_view
from odm.workflows.assess.replays import Replay
from odm.workflows.base.caller import Caller
from odm.workflows.explain.explanations import TrainingScene

NO_PICTURE = "No picture: this workspace does not have the scene."


@dataclass(frozen=True)
class Thumbnail:
    replay: Replay | None
    level: int
    note: str  # beside the level
    lines: Sequence[str]


def thumbnails(
    caller: Caller,
    shown: Sequence[Thumbnail],
    *,
    key: str,
    height: int,
    on_click: Callable[[int], None],
) -> None:
    def clicked() -> None:
        if st.session_state[key].card in range(len(shown)):
            on_click(st.session_state[key].card)

    grid = component("Thumbnails", "radar/radar.js", "radar/thumbnails.js", "radar/thumbnails.css")
    grid(data=thumbnail_grid(caller, shown) | {"height": height}, key=key, on_card_change=clicked)


def thumbnail_grid(caller: Caller, shown: Sequence[Thumbnail]) -> dict[str, Any]:
    """What thumbnails.js draws."""
    cards = [
        {
            "view": card.replay and _view(caller, card.replay),
            "level": card.level,
            "note": card.note,
            "lines": card.lines,
        }
        for card in shown
    ]
    return {"cards": cards, "missing": NO_PICTURE}


def _view(caller: Caller, replay: Replay) -> dict[str, Any]:
    return {**thumbnail_of(caller, replay)} if replay.images else still_view(caller, replay, 0)


def training_scene_panel(caller: Caller, scene: TrainingScene, height: int) -> None:
    where = f"{scene.sector}, {scene.axis.spoken(scene.tick)}"
    st.caption(plain("Simulated traffic in a made-up sector" if scene.simulated else where))
    if scene.level:
        st.html(f"{level_badge(scene.level)} &ensp; labelled by {scene.labelled_by}")
    if scene.replay:
        radar(caller, scene.replay, key="training_radar", height=height)
    else:
        st.info(NO_PICTURE)
