"""The map's canvas. A Plotly chart would be rebuilt, and lose its zoom, at every new colour."""

import base64
from collections.abc import Callable
from typing import Any

import numpy as np
import streamlit as st
from numpy.typing import ArrayLike, NDArray

from odm.ui.drawing.components import component
from odm.ui.drawing.theme import NEUTRAL
from odm.ui.embedding.colourings import NONE, Colouring, palette
from odm.ui.embedding.parameters import ZOOM
from odm.workflows.explain.mapped_scenes import MOST_DRAWN, MappedScenes, Rows

_KEY = "map"
_TRAINED, _DIMMED, _ELSEWHERE = 1, 2, 4  # as in map_canvas.js


def map_canvas(
    mapped: MappedScenes,
    colouring: Colouring,
    *,
    runs: bool,
    elsewhere: bool,
    isolated: int | None,
    selected: NDArray[np.bool_] | None,
    chosen: int | None,
    path: Rows,
    on_event: Callable[[dict[str, Any]], None],
) -> None:
    """An event is one of `scene` (sector and tick), `training` (gallery row), `lasso`, `group`."""
    scenes = mapped.scenes
    drawn = scenes["drawn"].to_numpy().copy()
    drawn[path] = True
    if selected is not None and selected.sum() <= MOST_DRAWN // 10:
        drawn |= selected
    colours, colour = palette(colouring)
    flags = _TRAINED * scenes["trained"].to_numpy()
    if selected is not None:
        flags |= _DIMMED * ~selected
    others = mapped.elsewhere if elsewhere else scenes.iloc[:0]

    def column(own: ArrayLike, other: ArrayLike, kind: str) -> str:
        values = np.append(np.asarray(own)[drawn], np.broadcast_to(other, len(others)))
        return base64.b64encode(values.astype(kind).tobytes()).decode()

    def places(rows: ArrayLike) -> list[list[float]]:
        return np.column_stack([scenes[axis].to_numpy()[rows] for axis in "xy"]).tolist()

    counts = np.bincount(colouring.groups + 1)
    entries = [
        {"group": group, "name": name, "count": int(counts[group + 1])}
        | {"colour": colouring.colours[group % len(colouring.colours)], "on": group == isolated}
        for group, name in colouring.names.items()
    ]
    if rest := int(counts[NONE + 1]) + len(others):
        entries.append({"name": colouring.rest, "count": rest, "colour": NEUTRAL})
    anchors = mapped.embedding_map.places
    data = {
        "x": column(scenes["x"], others["x"], "<f4"),
        "y": column(scenes["y"], others["y"], "<f4"),
        "colour": column(colour, 0, "u1"),
        "flags": column(flags, _TRAINED | _ELSEWHERE | _DIMMED * (selected is not None), "u1"),
        "level": column(scenes["level"], 0, "u1"),
        "sector": column(mapped.codes, 0, "<u2"),
        "tick": column(scenes["tick"], others.index, "<f8"),
        "sectors": [sector.name for sector in mapped.sectors],
        "timed": mapped.axis.timed,
        "colours": colours,
        "legend": entries,
        "runs": runs,
        "zoom": ZOOM.read(),
        "bounds": [*anchors.min(axis=0).tolist(), *anchors.max(axis=0).tolist()],
        "means": [{"level": n, "at": at.tolist()} for n, at in mapped.level_means.items()],
        "path": places(path),
        "pathEnds": scenes["tick"].to_numpy()[[*path[:1], *path[-1:]]].tolist(),
        "chosen": None if chosen is None else places([chosen])[0],
    }
    files = "embedding/map_paint.js", "embedding/map_canvas.js", "embedding/map_canvas.css"
    component("MapCanvas", *files)(
        data=data,
        key=_KEY,
        on_event_change=lambda: on_event(st.session_state[_KEY].event or {}),
        on_zoom_change=lambda: ZOOM.set(st.session_state[_KEY].zoom or None),
    )
