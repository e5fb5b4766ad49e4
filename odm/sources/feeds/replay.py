"""A recording, given out at the pace at which it was made, or faster."""

import time
from dataclasses import replace
from threading import Event

import numpy as np

from odm.sources.feeds.events import Events, Heard
from odm.sources.recording import Recording


def listen(recording: Recording, speed: float, stop: Event, last_clock_s: float) -> Events:
    """Goes on from `last_clock_s`, and ends with the recording. Reports keep their own times."""
    reports, alive_s = recording.reports.sort_values("time_ms"), recording.alive_s
    times_s = reports["time_ms"].to_numpy() / 1000
    life_s = np.sort(np.append(times_s, alive_s))
    clock_s = start_s = max(last_clock_s, life_s[0] - 1)
    began = time.monotonic()
    while clock_s < life_s[-1] and not stop.wait(0.5):
        earlier_s = clock_s
        clock_s = min(start_s + (time.monotonic() - began) * speed, life_s[-1])
        # What was heard but not yet stored before a restart is up to a minute old.
        since_s = earlier_s - 120 * (earlier_s == start_s)
        first, last = np.searchsorted(times_s, [since_s, clock_s], "right")
        alive = alive_s[(alive_s > since_s) & (alive_s < clock_s + 60)]
        if last > first or len(alive):
            yield Heard(replace(recording, reports=reports[first:last], alive_s=alive), clock_s)
