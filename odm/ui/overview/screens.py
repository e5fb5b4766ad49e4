"""The Overview's three screens: live, replay and review. Each redraws by itself."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from odm.times import DAY_S, spoken
from odm.ui.drawing.text import plain, without_options
from odm.ui.overview import clock
from odm.ui.overview.board import board_view, show
from odm.ui.shell.live import REFRESH_S, RETIRED_S
from odm.workflows.assess.periods import SectorPeriod, as_opened, levels_between, provenance
from odm.workflows.base.caller import Caller
from odm.workflows.base.openings import worked_sectors
from odm.workflows.base.sectors import StoredSector
from odm.workflows.ingest.feeds import FeedState, feed_states
from odm.workflows.monitor.overview import busiest_minute, live_time

LIVE_WINDOW_S = 6 * 3600
_OFF_CLOCK_S = 120


@st.fragment(run_every=REFRESH_S)
def live_screen(caller: Caller, sectors: Sequence[StoredSector]) -> None:
    if not (feeds := [feed for feed in feed_states(caller).values() if feed.has_clock]):
        st.rerun()
    tick, now_s = live_time(feeds)
    dead = not any(feed.alive for feed in feeds)
    sectors = worked_sectors(caller, sectors, tick - LIVE_WINDOW_S, tick)
    period = levels_between(caller, sectors, tick - LIVE_WINDOW_S, tick)
    view = board_view(caller, period, tick, now_s, tick, dead=dead)
    alerts = [_alert(feed, dead) for feed in feeds if dead or feed.silent_s < RETIRED_S]
    view |= {"mode": "No data" if dead else "Live", "alerts": list(filter(None, alerts))}
    _draw(view, period)


def recorded_screen(caller: Caller, sectors: Sequence[StoredSector], day: int) -> None:
    running = clock.running_clock()
    every_s = None if running is None else min(max(60 / running.speed, 2), REFRESH_S)
    st.fragment(_recorded, run_every=every_s)(caller, sectors, day)


def _recorded(caller: Caller, sectors: Sequence[StoredSector], day: int) -> None:
    span = day * DAY_S, (day + 1) * DAY_S - 1
    sectors = worked_sectors(caller, sectors, *span)
    whole = as_opened(caller, levels_between(caller, sectors, *span))
    with_data = whole[0].minutes[np.any([~np.isnan(each["level"]) for each in whole], axis=0)]
    first_s, last_s = (with_data if len(with_data) else whole[0].minutes)[[0, -1]].tolist()
    if running := clock.running_clock():
        now_s = running.now_s
        if now_s >= last_s + 60:
            st.session_state["overview_tick"] = last_s
            clock.pause()
            st.rerun()
    else:
        now_s = clock.linked_minute(day, first_s, last_s) or busiest_minute(whole) or first_s
    tick = max(int(now_s) // 60 * 60, first_s)
    period = levels_between(caller, sectors, first_s, tick if running else last_s)
    view = board_view(caller, period, tick, now_s, last_s)
    nothing = "No data: this day has no level for these sectors. Choose another day, or import one."
    view |= {
        "mode": "Replay" if running else "Recorded",
        "alerts": [nothing] * (not len(with_data)),
    }
    _draw(view, period)


def _draw(view: dict[str, object], period: Sequence[SectorPeriod]) -> None:
    span = view["first_s"], view["last_s"]
    st.session_state.update(overview_tick=view["tick"], overview_span=span)
    st.caption(plain(" ".join(provenance(period))))
    show(view)


def _alert(feed: FeedState, all_dead: bool) -> str:
    if not feed.alive:
        others = "" if all_dead else " Sectors that it shares with another feed may lack aircraft."
        cause = without_options(feed.trouble) or "Check that odm follow is running."
        return f"No data from {feed.name} since {spoken(int(feed.heard_s))}. {cause}{others}"
    if abs(feed.clock_s - feed.heard_s) > _OFF_CLOCK_S:
        return f"Not the present: the times are those of {feed.name}."
    return f"Trouble with {feed.name}. {without_options(feed.trouble)}" if feed.trouble else ""
