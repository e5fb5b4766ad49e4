"""The Overview's time: live, a chosen minute of a recorded day, or a replay of that day."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from odm.times import DAY_S, spoken
from odm.ui.shell import address, choices
from odm.ui.shell.live import expects_clock
from odm.workflows.base.caller import Caller
from odm.workflows.ingest.feeds import feed_states

SPEEDS = (1, 10, 60, 300)
_LIVE = "Live"
_SPEED = address.Parameter("speed", "speed", int)
_USUAL_SPEED = 60


@dataclass(frozen=True)
class ReplayClock:
    """One visitor's clock. Levels depend on no later report, so the stored ones can be shown."""

    from_s: float
    since: float  # `time.monotonic`
    speed: int

    @property
    def now_s(self) -> float:
        return self.from_s + (time.monotonic() - self.since) * self.speed


def choose_day_or_live(caller: Caller, days: Sequence[int]) -> int | None:
    """None for live, which is the default while a feed is expected and no time is linked."""
    state = st.session_state
    has_feed = any(feed.has_clock for feed in feed_states(caller).values())
    # A screen left on stays on "no data", however long its feed is dead.
    state["was_live"] = has_feed and (state.get("was_live") or expects_clock(caller))
    labels = {choices.day_label(day): day for day in reversed(days)}
    if (day := choices.linked_day(days)) is None and days and not state["was_live"]:
        day = days[-1]
    running = running_clock()
    if running is None or running.from_s // DAY_S != day:
        state.pop("replay", None)

    def move(label: str) -> None:
        state.pop("replay", None)
        if label == _LIVE:
            state["was_live"] = True
            choices.TIME.set(None)
        else:
            state["wants_nearest"] = True  # the other day may have no data at this time
            of_day_s = state.get("overview_tick", DAY_S // 2) % DAY_S
            choices.TIME.set(labels[label] * DAY_S + of_day_s)

    shown = _LIVE if day is None else choices.day_label(day)
    choices.select("Day (UTC)", [*[_LIVE] * has_feed, *labels], shown, move)
    return day


def running_clock() -> ReplayClock | None:
    return st.session_state.get("replay")


def replay_controls() -> None:
    running = running_clock()
    speed = _SPEED.among(SPEEDS, _USUAL_SPEED)
    style = {"options": SPEEDS, "format_func": "{}×".format, "width": 90}
    address.show(st.selectbox, "Speed", speed, _change_speed, **style)
    st.button(
        "Pause" if running else "Replay",
        icon=":material/pause:" if running else ":material/play_arrow:",
        on_click=pause if running else partial(_play, speed),
    )


def linked_minute(day: int, first_s: int, last_s: int) -> int | None:
    """The linked minute of this day, or the nearest from `first_s` to `last_s`."""
    linked, asked = choices.TIME.read(), st.session_state.pop("wants_nearest", False)
    if linked is None or linked // DAY_S != day:
        return None
    minute = min(max(linked // 60 * 60, first_s), last_s)
    if asked:
        choices.TIME.set(minute)
    elif minute != linked // 60 * 60:
        choices.TIME.refuse(f"has no data for these sectors. Showing {spoken(minute)} instead")
    return minute


def seek(tick: int) -> None:
    choices.TIME.set(tick)
    if running := running_clock():
        st.session_state["replay"] = replace(running, from_s=tick, since=time.monotonic())


def pause() -> None:
    st.session_state.pop("replay", None)
    choices.TIME.set(st.session_state["overview_tick"])


def _play(speed: int) -> None:
    state = st.session_state
    if "overview_tick" in state:
        first_s, last_s = state["overview_span"]
        start_s = first_s if state["overview_tick"] >= last_s else state["overview_tick"]
        choices.TIME.set(start_s)
        state["replay"] = ReplayClock(start_s, time.monotonic(), speed)


def _change_speed(speed: int) -> None:
    _SPEED.set(speed, _USUAL_SPEED)
    if running := running_clock():
        st.session_state["replay"] = ReplayClock(running.now_s, time.monotonic(), speed)
