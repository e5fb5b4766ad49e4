"""The Overview's instrument: what the browser needs to draw it, and the component that does."""

import math
from collections.abc import Sequence
from dataclasses import asdict, astuple
from typing import Any

import numpy as np
import streamlit as st

from odm.analysis.outlook import AHEAD_MIN, Basis
from odm.axis import Axis
from odm.errors import Refusal
from odm.ui.drawing.components import component
from odm.ui.overview import clock
from odm.ui.overview.sector_choice import FLIGHT_LEVEL
from odm.ui.overview.sector_map import layer_at, map_view
from odm.ui.shell import address, choices
from odm.words import plural
from odm.workflows.assess.periods import SectorPeriod, as_opened
from odm.workflows.base.caller import Caller
from odm.workflows.base.centres import centres_of
from odm.workflows.base.configurations import Configuration
from odm.workflows.base.openings import schemes_of
from odm.workflows.monitor.counts import Counts, counts_between
from odm.workflows.monitor.hotspots import build_ups, find_hotspots, thresholds
from odm.workflows.monitor.level_bars import level_bars
from odm.workflows.monitor.outlook import UNAIDED_MIN, outlooks
from odm.workflows.monitor.overview import Strip, strip

OUTLOOKS = 20  # sectors. Each costs four more scenes a minute
SHORT_SIGHT = 0.8
_IN_OWN_ORDER = 8  # more strips do not fit the screen, so the busiest come first
_KEY = "board"
_COMBINED = address.Parameter("combined", "choice of combined sectors", str)
_BASES = {
    Basis.PLANS: "flight plans",
    Basis.EARLIER_DAYS: "earlier days",
    Basis.TODAY: "the last hours alone",
}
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
    hotspots, opened = find_hotspots(caller, period), as_opened(caller, period)
    # A sector that has just opened has a trend and an outlook from the minutes before.
    now = (tick - first_s) // 60
    shown = [each for each, own in zip(period, opened, strict=True) if not own.closed[now]]
    strips = [strip(each, hotspots, tick, now_s, dead=dead) for each in shown]
    schemes = schemes_of(caller, [each.sector for each in period], tick, tick + 60)
    in_force = [opening.configuration for [opening] in schemes.values()]
    waits, rules = (
        build_ups(caller, period, tick),
        thresholds(caller, [e.sector.name for e in period]),
    )
    building = {s.sector: waits.get(s.sector) for s in strips if s.level and not s.hot}
    if crowded := len(strips) > _IN_OWN_ORDER:
        strips.sort(
            key=lambda s: (
                not s.hot,
                not building.get(s.sector),
                -(s.level or 0),
                -(s.aircraft or 0),
            )
        )
    # In a long list, the sectors that the recording never reaches share one line.
    folds = crowded and any(each.reached for each in period)
    folded = {e.sector.name for e in period if folds and e.sector.volumes and not e.reached}
    centres, minutes = centres_of(caller), (last_s - first_s) // 60 + 1
    ahead, notes = _outlook(caller, period, strips, tick)
    counts = counts_between(caller, [each.sector for each in period], tick, tick)
    if any(each.partial for each in strips):
        notes.append("Partial: only part of the sector's area or height is covered.")
    return {
        "tick": tick,
        "now_s": now_s,
        "first_s": first_s,
        "last_s": last_s,
        "strips": [
            asdict(each)
            | _counted(each, counts[each.sector])
            | {"outlook": ahead.get(each.sector, {}), "building_min": building.get(each.sector)}
            | {"centre": centres.get(each.sector, ""), "folded": each.sector in folded}
            for each in strips
        ],
        "ahead_min": AHEAD_MIN,
        "in_full": AHEAD_MIN.index(UNAIDED_MIN) + 1,
        "notes": notes,
        "opened": [_in_words(each, named=len(in_force) > 1) for each in in_force],
        "crowded": crowded,
        "hotspots": [asdict(hotspot) for hotspot in hotspots],
        "heat": [
            {"sector": each.sector.name, "partial": each.partial, "levels": _digits(each)}
            | {"bars": level_bars(each, hotspots, minutes, rules[each.sector.name].sustained)}
            | {"centre": centres.get(each.sector.name, "")}
            for each in sorted(
                opened, key=lambda e: (not e.reached, -crowded * np.nansum(e["score"]))
            )
            if each.sector.name not in folded and not each.closed.all()
        ],
        "map": map_view(shown, strips, {name for each in in_force for name in each.sectors}),
    }


def show(view: dict[str, Any]) -> None:
    """A click opens the Timeline. The sliders set the Overview's clock and flight level."""
    files = ("board_parts.js", "board_map.js", "board.js", "board.css")
    linked = {"shown": _linked_layer(view["map"]), "combined": _COMBINED.get() == "1"}
    shared = "drawing/counts.js", "drawing/scene_link.js"
    timeline = choices.scene_address("timeline", Axis.TIME)
    component("Board", *shared, *(f"overview/{file}" for file in files))(
        data=view | {"map": view["map"] | linked, "timeline": timeline},
        key=_KEY,
        on_combined_change=lambda: _COMBINED.set("1" if st.session_state[_KEY].combined else None),
        on_seek_change=lambda: clock.seek(int(st.session_state[_KEY].seek)),
        on_band_change=lambda: FLIGHT_LEVEL.set(_flight_level_in(*st.session_state[_KEY].band)),
    )


def _in_words(configuration: Configuration, *, named: bool) -> str:
    count, centre = configuration.positions, f"{configuration.centre or 'Other sectors'}: " * named
    if not count:
        return f"{centre}No opening scheme for this minute, so all sectors are shown"
    return f"{centre}Configuration {configuration.name}, {plural(count, 'position')}"


def _linked_layer(drawn: dict[str, Any]) -> int:
    if (flight_level := FLIGHT_LEVEL.read()) is not None:
        if (layer := layer_at(drawn, flight_level)) is not None:
            return layer
        FLIGHT_LEVEL.refuse("lies in none of these sectors, so it is ignored")
    return int(drawn["busiest"])


def _flight_level_in(floor_ft: float, ceiling_ft: float) -> float:
    """A whole one, unless the band is too thin for that."""
    whole = math.ceil(max(floor_ft, 0) / 100)
    return whole if 100 * whole < ceiling_ft else (floor_ft + ceiling_ft) / 200


def _digits(levels: SectorPeriod) -> str:
    """A character a minute, 0 for no data and - while the sector is closed."""
    codes = np.where(levels.closed, ord("-"), np.nan_to_num(levels["level"]) + ord("0"))
    return codes.astype(np.uint8).tobytes().decode()


def _counted(strip: Strip, counts: Counts) -> dict[str, Any]:
    level = np.array([strip.level], float)
    return {
        "entries": counts.listed[0][1:],
        "values": astuple(counts.values),
        "disagreement": str(counts.disagreement(level)[0]),
    }


def _outlook(
    caller: Caller, period: Sequence[SectorPeriod], strips: Sequence[Strip], tick: int
) -> tuple[dict[str, dict[str, dict[str, Any]]], list[str]]:
    wanted = [each.sector for each in strips if each.aircraft is not None]
    chosen = [each.sector for each in period if each.sector.name in wanted[:OUTLOOKS]]
    try:
        found = outlooks(caller, chosen, [tick]) if chosen else {}
    except Refusal as refusal:  # damaged plans or earlier days must not hide the present
        return {}, [f"No outlook: {refusal}"]
    ahead = {
        name: {
            str(row.ahead_min): {"level": row.level, "low": row.low, "high": row.high}
            | {"mark": _mark(row) if row.low < row.high else "", "basis": _BASES[row.basis]}
            for row in rows.itertuples()
        }
        for name, rows in found.items()
    }
    said = {
        each[key] for row in ahead.values() for each in row.values() for key in ("mark", "basis")
    }
    notes = [f"{mark} Wider range: {reason}" for mark, reason in _WIDER.items() if mark in said]
    if bases := [words for words in _BASES.values() if words in said]:
        notes.append(f"Flights not yet seen: from {', or else '.join(bases)}.")
    if any(len(row) < len(AHEAD_MIN) for row in ahead.values()):
        notes.append(
            "To look further ahead it needs an earlier day, or plans that fit the traffic."
        )
    if len(wanted) > OUTLOOKS:
        notes.append(f"Only the {OUTLOOKS} busiest have an outlook: pick others in Sectors.")
    return ahead, notes


def _mark(row: Any) -> str:
    """Further ahead, no recording is expected to see the flights."""
    if row.ahead_min > UNAIDED_MIN or row.basis == Basis.PLANS:
        return ""
    return "†" if np.isnan(row.sight) else "*" if row.sight < SHORT_SIGHT else ""
