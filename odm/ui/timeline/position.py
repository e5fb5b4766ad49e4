"""Where the Timeline stands in its day, as the address has it: scene, zooms, filter and flight."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from odm.axis import Axis
from odm.errors import Refusal
from odm.times import DAY_S
from odm.ui.shell import address
from odm.ui.shell.address import Parameter
from odm.ui.shell.choices import SECTOR, TICK, day_label
from odm.ui.timeline.day import Day
from odm.workflows.base.sectors import StoredSector, days_of
from odm.workflows.explain.traffic import find_flights

Stretch = tuple[int, int]
Radar = tuple[float, float, float]  # the zoom, and nautical miles east and north of the middle

_FITTED, _ALL_LEVELS = (1.0, 0.0, 0.0), (0, 999)


def _parse_zoom(axis: Axis, text: str) -> Stretch:
    first, last = (axis.typed(end, 0) for end in text.split("-"))
    if first >= last:
        raise ValueError
    return first, last


def _write_zoom(axis: Axis, zoom: Stretch) -> str:
    return "-".join(axis.undated(t).removesuffix(" UTC") if axis.timed else str(t) for t in zoom)


def _parse_radar(text: str) -> Radar:
    zoom, east_nm, north_nm = map(float, text.split("_"))
    if not (math.isfinite(zoom + east_nm + north_nm) and zoom >= 1):
        raise ValueError
    return zoom, east_nm, north_nm


def _parse_levels(text: str) -> tuple[int, int]:
    lowest, highest = map(int, text.split("-"))
    if max(lowest, highest) > _ALL_LEVELS[1]:
        raise ValueError
    return lowest, highest


FLIGHT = Parameter("flight", "flight", str)
RADAR = Parameter("radar", "radar view", _parse_radar, lambda view: "{:g}_{:g}_{:g}".format(*view))
FLIGHT_LEVELS = Parameter("fl", "level filter", _parse_levels, lambda ends: "{}-{}".format(*ends))
# Times of day, so that another day keeps the zoom.
ZOOM = {
    axis: Parameter("zoom", "zoom", partial(_parse_zoom, axis), partial(_write_zoom, axis))
    for axis in Axis
}


def stretch_link(sector: StoredSector, first: int, last: int) -> dict[str, str]:
    """`query_params` for the Timeline: at a stretch's start, and zoomed to its part of that day."""
    axis, start = sector.axis, sector.axis.day(first) * DAY_S
    margin, end = 5 * axis.step, DAY_S - 1 if axis.timed else last + 5
    zoom = max(first - start - margin, 0), min(last - start + margin, end)
    return address.link({SECTOR: sector.name, TICK[axis]: first, ZOOM[axis]: zoom})


def is_following(day: Day) -> bool:
    return day.feed is not None and TICK[day.axis].get() is None


def chosen_row(day: Day) -> int:
    """The linked scene. Else the newest of a live feed, or the day's highest."""
    if (tick := TICK[day.axis].get()) is not None and day.axis.day(tick) == day.stored.day:
        return day.nearest(tick)
    return len(day.ticks) - 1 if is_following(day) else int(day.timeline["score"].argmax())


def chosen_zoom(day: Day) -> Stretch | None:
    if (zoom := ZOOM[day.axis].read()) is None:
        return None
    first, last = (day.stored.day * DAY_S + end for end in zoom)
    reaches = first <= day.ticks[-1] and last >= day.ticks[0]
    return (first, last) if reaches or is_following(day) else None


def chosen_scope() -> list[float]:
    """As radar/scope.js takes it."""
    return [*(RADAR.read() or _FITTED), *(FLIGHT_LEVELS.read() or _ALL_LEVELS)]


def check_link(day: Day) -> None:
    """Say what the address names and the day lacks. A live page's address names no scene."""
    linked, shown = TICK[day.axis].read(), int(day.ticks[chosen_row(day)])
    if linked is not None and day.axis.day(linked) == day.stored.day and not day.has(linked):
        TICK[day.axis].refuse(f"is not in the recording. Showing {day.axis.spoken(shown)} instead")
    if not chosen_zoom(day) and ZOOM[day.axis].get():
        ZOOM[day.axis].refuse("lies outside the recording, so all of it is shown")
    chosen_scope()
    if not is_following(day):
        TICK[day.axis].pin(shown)


def move(day: Day, request: Mapping[str, Any]) -> None:
    """Put what the browser asks for in the address. A refusal leaves the scene as it was."""
    tick = TICK[day.axis]
    if "zoom" in request:
        _set_zoom(day, request["zoom"])
    if "scope" in request:
        zoom, east_nm, north_nm, lowest, highest = map(float, request["scope"])
        RADAR.set((zoom, east_nm, north_nm), _FITTED)
        FLIGHT_LEVELS.set((int(lowest), int(highest)), _ALL_LEVELS)
    if "flight" in request:
        FLIGHT.set(str(request["flight"]) or None)
    if request.get("live"):
        tick.set(None)
    elif "tick" in request:
        tick.set(int(day.ticks[day.nearest(int(request["tick"]))]))
    elif "typed" in request:
        _jump(day, _recorded(day, day.axis.typed(str(request["typed"]), day.stored.day)))
    elif request.get("seek") and request.get("flight"):
        _seek(day, str(request["flight"]))
    if (by := int(request.get("by", 0))) and not is_elsewhere(day):
        tick.set(int(day.ticks[min(max(chosen_row(day) + by, 0), len(day.ticks) - 1)]))


def is_elsewhere(day: Day) -> bool:
    """Whether the address has come to mean another day."""
    if (tick := TICK[day.axis].get()) is not None and day.axis.day(tick) == day.stored.day:
        return False
    days = days_of(day.caller, day.sector)
    return (tick is not None and day.axis.day(tick) in days) or days[-1:] != [day.stored.day]


def _set_zoom(day: Day, zoom: Any) -> None:
    start = day.stored.day * DAY_S
    ZOOM[day.axis].set(zoom and (int(zoom[0]) - start, int(zoom[1]) - start))


def _recorded(day: Day, tick: int) -> int:
    if (other := day.axis.day(tick)) != day.stored.day:
        if other not in days_of(day.caller, day.sector):
            raise Refusal(f"There is no recording of {day_label(other)}.")
        return tick
    if not day.has(tick):
        span = day.axis.span(*day.ticks[[0, -1]].tolist(), dated=False)
        raise Refusal(f"{day.axis.undated(tick)} is not in the recording, which has {span}.")
    return int(day.ticks[day.nearest(tick)])


def _jump(day: Day, tick: int) -> None:
    """A zoom keeps its length and goes along."""
    TICK[day.axis].set(tick)
    if (zoom := chosen_zoom(day)) and not zoom[0] <= tick <= zoom[1]:
        length, step = zoom[1] - zoom[0], day.axis.step
        first = min(tick - length // 2 // step * step, int(day.ticks[-1]) - length)
        first = max(first, int(day.ticks[0]))
        fits = day.axis.day(tick) == day.stored.day and first + length <= day.ticks[-1]
        _set_zoom(day, (first, first + length) if fits else None)


def _seek(day: Day, text: str) -> None:
    """Go to the middle of a flight's nearest passage, unless it is inside now."""
    if not day.sector.airspace:
        return
    with st.spinner("Searching the day…"):
        found = find_flights(day.caller, day.sector.airspace, day.stored.day, text)
    now = int(day.ticks[chosen_row(day)])
    if len(found) == 1 and not any(p.first_s <= now <= p.last_s for p in found[0].passages):
        middles = [(p.first_s + p.last_s) // 2 for p in found[0].passages]
        middle = min(middles or [int(found[0].path["time_s"].median())], key=lambda s: abs(s - now))
        _jump(day, int(day.ticks[day.nearest(middle)]))
