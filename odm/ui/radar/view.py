"""The radar view of a scene."""

from collections.abc import Sequence

import numpy as np

from odm.ui.drawing.components import component
from odm.workflows.assess.radar_views import still_view
from odm.workflows.assess.replays import REPLAY_S, Replay
from odm.workflows.base.caller import Caller

RADAR_FILES = "radar/picture.js", "radar/scope.js", "radar/radar.js", "radar/radar.css"


def radar(
    caller: Caller, replay: Replay, *, key: str, height: int = 420, loop: bool = False
) -> None:
    """A scene with its predicted conflicts, or its looping replay."""
    view = still_view(caller, replay, REPLAY_S) | {"mode": "loop" if loop else "still"}
    component("Radar", *RADAR_FILES)(data=view | {"height": height}, key=key)


def blobs(heat: Sequence[tuple[float, float, float]]) -> list[list[float]]:
    """A view's `heat`, which goes over an imported image.

    Each has x and y as shares of the framed picture, from its top left corner, and a weight from
    0 to 1.
    """
    return [[round(float(value), 4) for value in blob] for blob in heat if np.isfinite(blob).all()]
