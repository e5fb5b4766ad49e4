"""Following a feed: store and assess each minute as it ends, whatever goes wrong on the way.

Minutes end by the source's clock, so a recording can be followed as well as the present. Whether
the source is alive is judged by the wall clock.
"""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pandas as pd
from sqlalchemy.exc import OperationalError

from odm.airspace.tracks import REPORT_COLUMNS
from odm.imaging.encoding import ENCODING
from odm.sources.feeds.events import RETRY_S, Feed, Heard, Trouble
from odm.store.faults import explain
from odm.times import DAY_S, spoken
from odm.workflows.assess.assessment import assess_day
from odm.workflows.assess.timeline import export_tables
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import model_for
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest import feeds

GRACE_S = 10  # for a silent source's last reports, before its minute is ended without them
_SILENT_MINUTES = 10  # that are recorded as such. Later ones are a plain gap
_HEARTBEAT_S = 5
_BACKLOG = 60  # batches, beyond which the source has to wait
_LARGE = 50_000  # reports in a batch. Many of those would not fit in memory

Event = Heard | Trouble | Exception | None  # the last two end the feed


def follow(
    caller: Caller, feed: Feed, stop: threading.Event, tell: Callable[[str], None]
) -> Iterator[pd.DataFrame]:
    """Yields the levels of the minutes that have ended, until `stop` is set or the feed ends."""
    with feeds.sole_follower(caller, feed), ExitStack() as ending:
        ending.callback(stop.set)
        follower = Follower(caller, feed, tell)
        tell(f"Following {feed.name}.")
        events: queue.Queue[Event] = queue.Queue(_BACKLOG)
        # In a thread of its own, so that nothing is missed or mistimed during an assessment.
        arguments = (feed, stop, follower.state.clock_s, events)
        threading.Thread(target=_listen, args=arguments, daemon=True).start()
        try:
            while _catch_up(follower, events, stop):
                yield from follower.step()
        except Exception:
            list(follower.step(last=True))
            raise
        yield from follower.finish(stop)
        tell("Stopped." if stop.is_set() else "The recording has ended.")


def _catch_up(follower: "Follower", events: queue.Queue[Event], stop: threading.Event) -> bool:
    """Take in what is waiting, so that a backlog is assessed in one go. False at the end."""
    for number in range(_BACKLOG):
        try:
            event = events.get(timeout=0 if number else 0.5)
        except queue.Empty:
            return bool(number) or not stop.is_set()  # a source that hangs is not waited for
        if event is None:
            return False
        if isinstance(event, Exception):
            raise event
        follower.take(event)
        if _is_large(event):
            break
    return True


def _is_large(event: Event) -> bool:
    return isinstance(event, Heard) and len(event.recording.reports) > _LARGE


def _listen(feed: Feed, stop: threading.Event, clock_s: float, events: queue.Queue[Event]) -> None:
    try:
        for event in feed.listen(stop, clock_s):
            events.put(event)
            while _is_large(event) and not (events.empty() or stop.wait(0.1)):
                pass
        events.put(None)
    except Exception as error:
        events.put(error)


class Follower:
    """What has been heard and not yet stored."""

    def __init__(self, caller: Caller, feed: Feed, tell: Callable[[str], None]) -> None:
        self.caller, self.feed, self.tell = caller, feed, tell
        self.state = feeds.feed_states(caller).get(feeds.feed_key(feed), feeds.FeedState(feed.name))
        self.state = replace(self.state, trouble="")
        self.heard: list[Heard] = []
        self.alive_s = self.blind_s = np.empty(0, np.int64)
        self.stale_days: set[int] = set()
        self.started_s = time.time()
        self.saved_s = self.failed_s = 0.0
        self.fault = ""  # of the workspace, where `state.trouble` is the source's
        self.merged_hour = -1

    def take(self, event: Heard | Trouble) -> None:
        now_s = time.time()
        if isinstance(event, Trouble):
            self._report(event.message)
        elif event.clock_s > now_s + DAY_S:
            self._report("The source's clock is more than a day ahead, so its reports are ignored.")
        elif event.clock_s != self.state.clock_s:
            if self.state.trouble:
                self.tell("Receiving again.")
            if event.clock_s < self.state.minute_s - 60:  # it was set back, or the source lags
                self.state = replace(self.state, minute_s=int(event.clock_s) // 60 * 60 - 60)
            self.state = replace(self.state, heard_s=now_s, clock_s=event.clock_s, trouble="")
            self._keep(event)
        else:  # late reports are no sign of life
            self._keep(event)

    def step(self, *, last: bool = False) -> Iterator[pd.DataFrame]:
        """Do what is due. A full disk or an absent database loses nothing: it is tried again."""
        if not last and time.time() - self.failed_s < RETRY_S:
            return
        state = self.state
        if not state.alive and not state.trouble and time.time() - self.started_s > feeds.DEAD_S:
            self._report("Nothing new arrives, or the source's clock stands still.")
        waited_s = np.clip(state.silent_s - GRACE_S, 0, 60 * _SILENT_MINUTES)
        ended_s = int(state.clock_s + waited_s) // 60 * 60 if state.heard_s >= self.started_s else 0
        try:
            if ended_s > state.minute_s or last or any(e.when_stored for e in self.heard):
                yield from self._close(max(ended_s, state.minute_s))
            elif time.time() - self.saved_s >= _HEARTBEAT_S:
                self._save()
        except Exception as error:
            if last or (cause := explain(error)) is None:
                raise
            self._failed(cause)

    def finish(self, stop: threading.Event) -> Iterator[pd.DataFrame]:
        """The last step. A recording that ends while the database is away waits for it."""
        while True:
            try:
                yield from self.step(last=True)
                return
            except OperationalError as error:
                if stop.is_set() or (cause := explain(error)) is None:
                    raise
                self._failed(cause)
                stop.wait(RETRY_S)

    def _failed(self, cause: str) -> None:
        if cause != self.fault:
            self.tell(f"{spoken(int(time.time()))}: {cause}")
        self.failed_s, self.fault = time.time(), cause

    def _keep(self, event: Heard) -> None:
        self.heard.append(event)
        # One empty answer does not outweigh traffic that the others of its minute could not place.
        self.blind_s = np.union1d(self.blind_s, event.recording.blind_s)
        self.alive_s = np.setdiff1d(np.append(self.alive_s, event.recording.alive_s), self.blind_s)

    def _close(self, minute_s: int) -> Iterator[pd.DataFrame]:
        nothing = pd.DataFrame(columns=list(REPORT_COLUMNS)).astype(REPORT_COLUMNS)
        reports = pd.concat([nothing, *(event.recording.reports for event in self.heard)])
        reports = reports[reports["time_ms"] < 1000 * (time.time() + DAY_S)]
        # The minute under way may yet have traffic, and must not appear as an empty one meanwhile.
        due = self.alive_s <= minute_s
        # A source that began in this minute has said nothing about the one before.
        began = self.state.minute_s or due.any() or (reports["time_ms"] <= 1000 * minute_s).any()
        ended_s = [minute_s] if began and minute_s > self.state.minute_s else []
        self.stale_days.update(
            feeds.append(self.caller, self.feed, reports, self.alive_s[due], ended_s),
            (time_s // DAY_S for time_s in ended_s),
        )
        for event in self.heard:
            if event.when_stored:
                event.when_stored()
        self.heard, self.alive_s = [], self.alive_s[~due]
        self.blind_s = self.blind_s[self.blind_s > minute_s]
        if minute_s // 3600 != self.merged_hour:
            feeds.compact(self.caller, self.feed, minute_s)
            self.merged_hour = minute_s // 3600

        sectors = [sector for sector in list_sectors(self.caller) if sector.volumes]
        model = model_for(self.caller, ENCODING)
        first_s = np.min(reports["time_ms"].to_numpy() // 1000, initial=minute_s)
        since_s = self.state.minute_s or first_s - 1
        # All days before the first row, or a second attempt would repeat rows.
        days = [
            assess_day(self.caller, sectors, day, model, live=True)
            for day in sorted(self.stale_days)
        ]
        for assessed in days:
            yield from export_tables(
                [
                    (sector, own, own.ticks[(own.ticks > since_s) & (own.ticks <= minute_s)])
                    for sector, own in zip(sectors, assessed.values(), strict=True)
                ]
            )
        self.state, self.stale_days = replace(self.state, minute_s=minute_s), set()
        self._save()

    def _report(self, trouble: str) -> None:
        if trouble != self.state.trouble:
            self.tell(f"{spoken(int(time.time()))}: {trouble}")
            self.state = replace(self.state, trouble=trouble)

    def _save(self) -> None:
        feeds.save_state(self.caller, self.feed, self.state)
        self.saved_s, self.fault = time.time(), ""
