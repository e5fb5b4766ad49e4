"""Small pictures of scenes in a grid, each with its level and a caption."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import streamlit as st

from odm.times import spoken, utc
from odm.ui.radar import radar, still_view
from odm.ui.text import plain
from odm.ui.theme import LEVEL_COLOURS, LEVEL_INK, level_badge
from odm.ui.web import source
from odm.workflows.desk import Desk
from odm.workflows.explanations import TrainingScene
from odm.workflows.scenes import Shot

NO_PICTURE = "No picture: this workspace does not have the scene."


@dataclass(frozen=True)
class Thumbnail:
    shot: Shot | None
    level: int
    note: str  # beside the level
    lines: Sequence[str]


def thumbnails(
    desk: Desk,
    shown: Sequence[Thumbnail],
    *,
    key: str,
    height: int,
    on_click: Callable[[int], None],
) -> None:
    cards = [
        {
            "view": card.shot
            and still_view(desk, replace(card.shot, images=card.shot.images[-1:]), 0),
            "level": card.level,
            "style": f"background:{LEVEL_COLOURS[card.level]};color:{LEVEL_INK[card.level]}",
            "note": card.note,
            "lines": card.lines,
        }
        for card in shown
    ]

    def clicked() -> None:
        if st.session_state[key].card in range(len(shown)):
            on_click(st.session_state[key].card)

    component = st.components.v2.component(
        "thumbnails", js=source("radar.js", "thumbnails.js"), css=source("thumbnails.css")
    )
    data = {"cards": cards, "height": height, "missing": NO_PICTURE}
    component(data=data, key=key, on_card_change=clicked)


def short_time(tick: int, timed: bool) -> str:
    return f"{utc(tick):%d %b %H:%M}" if timed else spoken(tick, timed)


def training_scene_panel(desk: Desk, scene: TrainingScene, height: int) -> None:
    where = f"{scene.sector}, {spoken(scene.tick, scene.timed)}"
    st.caption(plain("Simulated traffic in a made-up sector" if scene.simulated else where))
    if scene.level:
        st.html(f"{level_badge(scene.level)} &ensp; labelled by {scene.labelled_by}")
    if scene.shot:
        radar(desk, scene.shot, key="training_radar", height=height)
    else:
        st.info(NO_PICTURE)
