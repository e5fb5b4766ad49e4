"""The radar view: what the browser needs to draw a scene, and the component that draws it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import shapely

from odm.airspace.sectors import Sector
from odm.store.cache import cached
from odm.ui.drawing.components import component
from odm.workflows.assess.pictures import pictures_of
from odm.workflows.assess.replays import FRAME_S, REPLAY_S, Replay
from odm.workflows.base.caller import Caller

LEVEL_CHANGE_FPM = 500
RADAR_FILES = "radar/picture.js", "radar/radar.js", "radar/radar.css"


def radar(
    caller: Caller,
    replay: Replay,
    *,
    key: str,
    height: int = 420,
    loop: bool = False,
    highlight: Collection[str] = (),
    heat: Sequence[tuple[float, float, float]] = (),
) -> None:
    """A scene with its predicted conflicts, or its looping replay. `highlight` holds identities.

    `heat` goes over an imported image: x and y as shares of the framed picture, from its top left
    corner, and a weight from 0 to 1.
    """
    view = still_view(caller, replay, REPLAY_S, highlight)
    blobs = [[round(float(value), 4) for value in blob] for blob in heat if np.isfinite(blob).all()]
    _mount(view | {"mode": "loop" if loop else "still", "heat": blobs}, key, height)


def still_view(
    caller: Caller, replay: Replay, replay_s: int, highlight: Collection[str] = ()
) -> dict[str, Any]:
    view = replay_view(caller, replay, replay_s)
    if replay.airspace:
        scenes = replay.scenes()
        number = {identity: i for i, identity in enumerate(_flights(replay)[1])}
        flights = scenes.aircraft["icao24"].map(number).to_numpy()
        view["conflicts"] = flights[scenes.conflicts[["first", "second"]].to_numpy(int)].tolist()
        view["highlight"] = [number[identity] for identity in highlight if identity in number]
    return view


def player(
    caller: Caller, replay: Replay, start: int, captions: Mapping[int, str], height: int
) -> None:
    """A stretch as an animation. Each frame shows the last of the `captions` at or before it."""
    view = replay_view(caller, replay, replay.tick - start)
    ticks = np.array(sorted(captions))
    at = (
        np.arange(start, replay.tick + 1, FRAME_S)
        if replay.airspace
        else ticks[-len(replay.images) :]
    )
    view["captions"] = [captions[ticks[i]] for i in np.searchsorted(ticks, at, "right") - 1]
    _mount(view | {"mode": "play"}, "player", height)


def replay_view(caller: Caller, replay: Replay, replay_s: int = REPLAY_S) -> dict[str, Any]:
    """It holds no date, clock time, file name or level, so it is fit for blind voting."""
    if replay.airspace is None or replay.states is None:
        pictures = pictures_of(caller, replay)
        before = range(len(pictures) - 1, 0, -1)
        return {"pictures": pictures, "captions": [*(f"{n} before" for n in before), "The scene"]}
    states, frame = replay.states, replay.airspace.frame
    latitude, longitude, altitude, rate = (
        states[name].to_numpy() for name in ("latitude", "longitude", "altitude", "vertical_rate")
    )
    flight, identities = _flights(replay)
    rows = np.column_stack(
        [
            flight,
            *np.multiply(frame.to_xy(latitude, longitude), 10),  # in tenths of a nautical mile
            frame.heading(latitude, longitude, states["track"].to_numpy()),
            states["groundspeed"].to_numpy(),
            altitude / 100,
            np.sign(rate) * (np.abs(rate) >= LEVEL_CHANGE_FPM),
            replay.airspace.contains(latitude, longitude, altitude),
        ]
    )
    rows, ago_s = rows.round().astype(int), replay.tick - states["time_s"].to_numpy()
    callsigns = dict(zip(flight.tolist(), states["callsign"].tolist(), strict=True))
    offsets = range(replay_s // FRAME_S * FRAME_S, -1, -FRAME_S)
    return {
        "rings": _rings(replay.airspace),
        "labels": [callsigns[i] or identity for i, identity in enumerate(identities)],
        "frames": [rows[ago_s == offset].tolist() for offset in offsets],
        "captions": [f"{s // 60}:{s % 60:02} before" if s else "The scene" for s in offsets],
    }


def _flights(replay: Replay) -> tuple[Any, list[str]]:
    assert replay.states is not None
    numbers, identities = pd.factorize(replay.states["icao24"])
    return numbers, list(identities)


@cached
def _rings(airspace: Sector) -> list[list[list[int]]]:
    frame = airspace.frame
    holes = [frame.project(hole.outline) & frame.outline for hole in airspace.excluded]
    outlines = shapely.simplify([*frame.outlines, *holes], 0.1)
    rings = shapely.get_rings(shapely.get_parts(outlines))
    return [(shapely.get_coordinates(ring) * 10).round().astype(int).tolist() for ring in rings]


def _mount(view: dict[str, Any], key: str, height: int) -> None:
    component("Radar", *RADAR_FILES)(data=view | {"height": height}, key=key)
