"""What it takes to draw a scene as a radar would, in a browser or in an exported case."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import shapely

from odm.airspace.scenes import Scenes
from odm.airspace.sectors import Sector
from odm.store.cache import cached
from odm.workflows.assess.pictures import pictures_of
from odm.workflows.assess.replays import FRAME_S, REPLAY_S, Replay
from odm.workflows.base.caller import Caller

LEVEL_CHANGE_FPM = 500


def still_view(
    caller: Caller,
    replay: Replay,
    replay_s: int,
    highlight: Collection[str] = (),
    scene: Scenes | None = None,
) -> dict[str, Any]:
    """With the conflicts: both flights, and their closest approach in seconds and in words.

    `scene` saves building the replay's scene again.
    """
    view = replay_view(caller, replay, replay_s)
    if replay.airspace:
        scene = replay.scenes() if scene is None else scene
        view["identities"] = identities = _flights(replay)[1]
        number = {identity: i for i, identity in enumerate(identities)}
        flights = [number[identity] for identity in scene.aircraft["icao24"]]
        pairs = scene.conflicts[["first", "second", "closest_s", "closest_nm"]].to_numpy().tolist()
        view["conflicts"] = [
            [flights[int(a)], flights[int(b)], round(in_s), closest_approach(in_s, apart_nm)]
            for a, b, in_s, apart_nm in pairs
        ]
        view["highlight"] = [number[identity] for identity in highlight if identity in number]
    return view


def closest_approach(in_s: float, apart_nm: float) -> str:
    minutes, seconds = divmod(round(in_s / 5) * 5, 60)
    when = f"{minutes} min " * bool(minutes) + f"{seconds} s" * bool(seconds)
    return f"{apart_nm:.1f} NM {f'in {when.strip()}' if when else 'now'}"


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
