"""The chosen scene on the Timeline: its level, its picture, and what one can do with it."""

import pandas as pd
import streamlit as st

from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.encoding import LEGEND
from odm.levels import LEVELS
from odm.ui.drawing.theme import level_badge, level_label
from odm.ui.radar.view import player
from odm.ui.shell import session
from odm.ui.shell.choices import TICK
from odm.workflows.assess.replays import (
    Replay,
    pixels_of,
    stretch_replay,
)
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.voting.ballots import MAX_COMMENT, disagree
from odm.workflows.voting.campaigns import send_to_campaign

HEIGHT = 345


def stepper(timeline: pd.DataFrame, position: int, axis: Axis) -> None:
    ticks = timeline["tick"].tolist()
    for step, label, key in ((-1, "Earlier", "Left"), (1, "Later", "Right")):
        target = min(max(position + step, 0), len(ticks) - 1)
        st.button(
            label,
            shortcut=key,
            disabled=target == position,
            on_click=TICK[axis].set,
            args=(ticks[target],),
        )


def headline(scene: pd.Series, axis: Axis) -> None:
    parts = [f"<b>{axis.undated(scene['tick'])}</b>"]
    if pd.isna(scene["level"]):
        parts.append("No data")
    else:
        parts.append(level_badge(scene["level"]) + (" (partial)" if scene["partial"] else ""))
        if not scene["by_formula"]:
            span = "–".join(dict.fromkeys(map(str, (scene["low"], scene["high"]))))
            parts.append(f"confidence {min(scene['confidence'], 0.99):.0%}, range {span}")
        elif pd.isna(scene["aircraft"]):
            parts.append("provisional")
        parts += [] if pd.isna(scene["aircraft"]) else [f"{scene['aircraft']} aircraft"]
    st.html(f"<div class='odm-headline'>{' &ensp;'.join(parts)}</div>")


def cautions(scene: pd.Series) -> None:
    if scene["unfamiliar"]:
        st.warning("This scene is unlike anything the model was trained on. Doubt its level.")
    if scene["trained"]:
        st.caption("The model was trained on this scene, so its level here is no test of it.")


def network_image(caller: Caller, replay: Replay) -> None:
    picture, legend = st.columns([3, 2])
    picture.image(pixels_of(caller, replay), width=HEIGHT, output_format="PNG")
    legend.caption(LEGEND)


def play(caller: Caller, sector: StoredSector, stretch: pd.DataFrame) -> None:
    ticks = stretch["tick"].tolist()
    captions = {
        tick: sector.axis.undated(tick)
        + (", no data" if pd.isna(level) else f", level {level_label(level)}")
        for tick, level in zip(ticks, stretch["level"], strict=True)
    }
    player(caller, stretch_replay(caller, sector, ticks), ticks[0], captions, HEIGHT)


def disagreement(caller: Caller, sector: StoredSector, tick: int) -> None:
    with st.popover("I disagree"), st.form(f"disagree_{sector.id}_{tick}", border=False):
        level = st.radio("Your level for this scene", LEVELS, None, level_label)
        comment = st.text_input("Comment (optional)", max_chars=MAX_COMMENT)
        st.caption(
            "You have seen the model's level, so this vote teaches but never scores a model."
        )
        if st.form_submit_button("Save my vote", type="primary"):
            with session.refusals():
                if level is None:
                    raise Refusal("Choose a level first.")
                disagree(caller, sector, tick, level, comment)
                session.done(f"Saved your vote: {level_label(level)}.")


def sending(caller: Caller, sector: StoredSector, timeline: pd.DataFrame, position: int) -> None:
    with st.popover("To a campaign"), st.form("send", border=False):
        unit = "minutes" if sector.airspace else "images"
        length = st.number_input(f"How many {unit} from this scene on", 1, 1440, 30)
        step = st.number_input("Take one scene in", 1, 60, 3, help="Neighbours teach little more.")
        name = st.text_input("Campaign (new, or an open one)", "Second look")
        if st.form_submit_button("Send", type="primary"):
            ticks = timeline["tick"].iloc[position : position + length : step]
            with session.refusals():
                added = send_to_campaign(caller, [(sector.name, tick) for tick in ticks], name)
                session.done(f"Added {added} scenes to the campaign {name}.")
