"""The Overview's instrument: what the browser needs to draw it, and the component that does."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import shapely
import streamlit as st
from shapely.ops import polylabel

from odm.analysis.outlook import AHEAD_MIN
from odm.axis import Axis
from odm.imaging.layers import layers
from odm.store.cache import cached
from odm.ui.drawing.components import component
from odm.ui.overview import clock
from odm.ui.shell import choices
from odm.workflows.assess.periods import SectorPeriod
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.hotspots import find_hotspots
from odm.workflows.monitor.level_bars import level_bars
from odm.workflows.monitor.outlook import outlooks
from odm.workflows.monitor.overview import Strip, strip

OUTLOOKS = 20  # sectors. Each costs three more scenes a minute
SHORT_SIGHT = 0.8
_IN_OWN_ORDER = 8  # more strips do not fit the screen, so the busiest come first
_MAP_NM = 600
_KEY = "board"
_WIDER = {
    "*": "the recording does not reach far enough around the sector to see flights so early.",
    "†": "too little traffic lately to tell how far the recording sees.",
}


def board_view(
    caller: Caller,
    period: Sequence[SectorPeriod],
    tick: int,
    now_s: float,
    last_s: int,
    *,
    dead: bool = False,
) -> dict[str, Any]:
    """As at `tick`, but hotspots and bars go as far as `period`, and the axis to `last_s`."""
    first_s = int(period[0].minutes[0])
    hotspots = find_hotspots(caller, period)
    strips = [strip(each, hotspots, tick, now_s, dead=dead) for each in period]
    if len(strips) > _IN_OWN_ORDER:
        strips.sort(key=lambda s: (not s.hot, -(s.level or 0), -(s.aircraft or 0)))
    ahead, notes = _outlook(caller, period, strips, tick)
    if any(each.partial for each in strips):
        notes.append("Partial: only part of the sector's area or height is covered.")
    return {
        "tick": tick,
        "now_s": now_s,
        "first_s": first_s,
        "last_s": last_s,
        "strips": [asdict(each) | {"outlook": ahead.get(each.sector, [])} for each in strips],
        "ahead_min": AHEAD_MIN,
        "notes": notes,
        "hotspots": [asdict(hotspot) for hotspot in hotspots],
        "heat": [
            {"sector": each.sector.name, "partial": each.partial, "levels": _digits(each)}
            | {"bars": level_bars(each, hotspots, (last_s - first_s) // 60 + 1)}
            for each in sorted(period, key=lambda each: not each.reached)
        ],
        "layers": _map(_on_map(period)),
    }


def show(view: dict[str, Any], period: Sequence[SectorPeriod]) -> None:
    """A click opens the Timeline, and the slider moves the Overview's clock."""
    files = ("board_parts.js", "board_map.js", "board.js", "board.css")
    result = component("Board", *(f"overview/{file}" for file in files))(
        data=view,
        key=_KEY,
        on_open_change=lambda: None,
        on_seek_change=lambda: clock.seek(int(st.session_state[_KEY].seek)),
    )
    for each in period:
        if result.open and result.open["sector"] == each.sector.name:
            st.session_state.pop("replay", None)
            link = choices.scene_link(each.sector.name, int(result.open["tick"]), Axis.TIME)
            st.switch_page("pages/timeline.py", query_params=link)


def _digits(levels: SectorPeriod) -> str:
    """A character a minute, 0 for no data."""
    return (np.nan_to_num(levels["level"]) + ord("0")).astype(np.uint8).tobytes().decode()


def _outlook(
    caller: Caller, period: Sequence[SectorPeriod], strips: Sequence[Strip], tick: int
) -> tuple[dict[str, list[dict[str, Any]]], list[str]]:
    wanted = [each.sector for each in strips if each.aircraft is not None]
    chosen = [each for each in period if each.sector.name in wanted[:OUTLOOKS]]
    ahead = {
        name: [
            {"level": row.level, "low": row.low, "high": row.high}
            | {"mark": _mark(row.sight) if row.low < row.high else ""}
            for row in rows.itertuples()
        ]
        for name, rows in (outlooks(caller, chosen, [tick]) if chosen else {}).items()
    }
    marks = {each["mark"] for row in ahead.values() for each in row}
    notes = [f"{mark} Wider range: {reason}" for mark, reason in _WIDER.items() if mark in marks]
    if len(wanted) > OUTLOOKS:
        notes.append(f"Only the {OUTLOOKS} busiest have an outlook: pick others in Sectors.")
    return ahead, notes


def _mark(sight: float) -> str:
    return "†" if np.isnan(sight) else "*" if sight < SHORT_SIGHT else ""


def _on_map(period: Sequence[SectorPeriod]) -> tuple[StoredSector, ...]:
    """Not the sectors without data in another part of the world, which would shrink all to dots."""
    drawn = [(each, each.sector.airspace.frame) for each in period if each.sector.airspace]
    home = next((frame for each, frame in drawn if each.reached), None)
    return tuple(
        each.sector
        for each, frame in drawn
        if each.reached
        or not home
        or np.hypot(*home.to_xy(frame.latitude, frame.longitude)) < _MAP_NM
    )


@cached
def _map(sectors: tuple[StoredSector, ...]) -> list[dict[str, Any]]:
    airspaces = [sector.airspace for sector in sectors if sector.airspace]
    return [
        {"title": layer.title, "shapes": [_shape(*item) for item in layer.outlines.items()]}
        for layer in layers(airspaces, {sector.name for sector in sectors if sector.parts})
    ]


def _shape(name: str, outline: shapely.Geometry) -> dict[str, Any]:
    """In NM, with the roomiest spot for a label and how much room that is."""
    parts = [p for p in shapely.get_parts(outline.simplify(0.2)) if p.geom_type == "Polygon"]
    largest = max(parts, key=shapely.area)
    spot = polylabel(largest, largest.length / 200)
    return {
        "sector": name,
        "rings": [shapely.get_coordinates(r).round(1).tolist() for r in shapely.get_rings(parts)],
        "spot": [spot.x, spot.y],
        "room": spot.distance(largest.boundary),
    }
