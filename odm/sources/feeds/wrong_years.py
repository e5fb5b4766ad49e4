"""Keeping a receiver whose clock jumps by years from stretching its recording."""

import time
from dataclasses import replace
from threading import Event

from odm.sources.feeds.events import Events, Heard, Listen, Trouble
from odm.sources.tracks.stray_times import FAR_S, ROLLOVER_S
from odm.times import DAY_S

_JUMPED = "The source's clock shows a wrong date, so its reports are ignored."


def steadied(listen: Listen) -> Listen:
    """A file shows which of its times are the odd ones. A feed has only its clock so far."""

    def steady(stop: Event, clock_s: float) -> Events:
        for event in listen(stop, clock_s):
            if isinstance(event, Trouble):
                yield event
                continue
            believed = _is_believable(event.clock_s, clock_s)
            clock_s = event.clock_s if believed else clock_s
            reports, alive_s = event.recording.reports, event.recording.alive_s
            near = replace(
                event.recording,
                reports=reports[abs(reports["time_ms"] / 1000 - clock_s) < FAR_S],
                alive_s=alive_s[abs(alive_s - clock_s) < FAR_S],
            )
            yield Heard(near, clock_s)
            if not believed:
                yield Trouble(_JUMPED)

    return steady


def _is_believable(clock_s: float, earlier_s: float) -> bool:
    behind_s = time.time() - clock_s
    if not earlier_s:  # a server may play an old recording
        return -DAY_S < behind_s < ROLLOVER_S
    return abs(clock_s - earlier_s) < FAR_S or abs(behind_s) < DAY_S
