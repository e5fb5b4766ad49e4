"""The radar view: what the browser needs to draw a scene, and the component that draws it."""

import base64
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import shapely
import streamlit as st

from odm.airspace.frame import Frame
from odm.airspace.sectors import Sector
from odm.ui.theme import ATTENTION
from odm.ui.web import source
from odm.workflows.desk import Desk
from odm.workflows.scenes import FRAME_S, REPLAY_S, Shot, pictures_of

LEVEL_CHANGE_FPM = 500


def radar(
    desk: Desk,
    shot: Shot,
    *,
    key: str,
    height: int = 420,
    loop: bool = False,
    highlight: Collection[str] = (),
) -> None:
    """A scene with its predicted conflicts, or its looping replay. `highlight` holds identities."""
    _mount(
        still_view(desk, shot, REPLAY_S, highlight) | {"mode": "loop" if loop else "still"},
        key,
        height,
    )


def still_view(
    desk: Desk, shot: Shot, replay_s: int, highlight: Collection[str] = ()
) -> dict[str, Any]:
    view = replay_view(desk, shot, replay_s)
    if shot.airspace:
        scenes = shot.scenes()
        number = {identity: i for i, identity in enumerate(_flights(shot)[1])}
        flights = scenes.aircraft["icao24"].map(number).to_numpy()
        view["conflicts"] = flights[scenes.conflicts[["first", "second"]].to_numpy(int)].tolist()
        view["highlight"] = [number[identity] for identity in highlight if identity in number]
    return view


def player(desk: Desk, shot: Shot, start: int, captions: Mapping[int, str], height: int) -> None:
    """A stretch as an animation. Each frame shows the last of the `captions` at or before it."""
    view = replay_view(desk, shot, shot.tick - start)
    ticks = np.array(sorted(captions))
    at = np.arange(start, shot.tick + 1, FRAME_S) if shot.airspace else ticks[-len(shot.images) :]
    view["captions"] = [captions[ticks[i]] for i in np.searchsorted(ticks, at, "right") - 1]
    _mount(view | {"mode": "play"}, "player", height)


def replay_view(desk: Desk, shot: Shot, replay_s: int = REPLAY_S) -> dict[str, Any]:
    """It holds no date, clock time, file name or level, so it is fit for blind voting."""
    if shot.airspace is None or shot.states is None:
        pictures = [base64.b64encode(png).decode() for png in pictures_of(desk, shot)]
        before = range(len(pictures) - 1, 0, -1)
        return {"pictures": pictures, "captions": [*(f"{n} before" for n in before), "The scene"]}
    states, frame = shot.states, Frame.of(shot.airspace)
    latitude, longitude, altitude, rate = (
        states[name].to_numpy() for name in ("latitude", "longitude", "altitude", "vertical_rate")
    )
    flight, identities = _flights(shot)
    rows = np.column_stack(
        [
            flight,
            *np.multiply(frame.to_xy(latitude, longitude), 10),  # in tenths of a nautical mile
            frame.heading(latitude, longitude, states["track"].to_numpy()),
            states["groundspeed"].to_numpy(),
            altitude / 100,
            np.sign(rate) * (np.abs(rate) >= LEVEL_CHANGE_FPM),
            shot.airspace.contains(latitude, longitude, altitude),
        ]
    )
    rows, ago_s = rows.round().astype(int), shot.tick - states["time_s"].to_numpy()
    callsigns = dict(zip(flight.tolist(), states["callsign"].tolist(), strict=True))
    offsets = range(replay_s // FRAME_S * FRAME_S, -1, -FRAME_S)
    return {
        "rings": _rings(shot.airspace),
        "labels": [callsigns[i] or identity for i, identity in enumerate(identities)],
        "frames": [rows[ago_s == offset].tolist() for offset in offsets],
        "captions": [f"{s // 60}:{s % 60:02} before" if s else "The scene" for s in offsets],
        "attention": ATTENTION,
    }


def _flights(shot: Shot) -> tuple[Any, list[str]]:
    assert shot.states is not None
    numbers, identities = pd.factorize(shot.states["icao24"])
    return numbers, list(identities)


@lru_cache(64)
def _rings(airspace: Sector) -> list[list[list[int]]]:
    outlines = shapely.simplify(Frame.of(airspace).outlines, 0.1)
    rings = shapely.get_rings(shapely.get_parts(outlines))
    return [(shapely.get_coordinates(ring) * 10).round().astype(int).tolist() for ring in rings]


def _mount(view: dict[str, Any], key: str, height: int) -> None:
    component = st.components.v2.component(
        "radar", js=source("radar.js", "radar_mount.js"), css=source("radar.css")
    )
    component(data=view | {"height": height}, key=key)
