"""What a live source's faults come to before anything is stored."""

import threading
import time
from contextlib import contextmanager

import pytest

from odm.sources.feeds.events import Heard, Trouble
from odm.sources.feeds.opening import open_feed
from odm.sources.feeds.wrong_years import steadied
from odm.sources.recording import ReadOptions
from odm.sources.tracks.readsb import parse_snapshots
from tests.feeds import sbs_lines, sbs_port, snapshots
from tests.recordings import REPORTS

ROLLOVER_S = 1024 * 7 * 86_400


@contextmanager
def port_events(tmp_path, chunks, **options):
    with sbs_port([chunk.encode() for chunk in chunks], pause_s=0.3) as address:
        feed = open_feed(address, ReadOptions(**options), interval_s=0.02, speed=1, memory=tmp_path)
        yield feed.listen(threading.Event(), 0)


@pytest.mark.parametrize(
    ("place", "jump_s"), [(0, -ROLLOVER_S), (4, -ROLLOVER_S), (4, -365 * 86_400), (4, ROLLOVER_S)]
)
def test_a_snapshot_from_another_year_is_ignored(place, jump_s):
    listed = snapshots(REPORTS)
    right_s = {snapshot["now"] for snapshot in listed} - {listed[place]["now"]}
    listed[place]["now"] += jump_s
    source = steadied(lambda *_: (Heard(parse_snapshots([s]), s["now"]) for s in listed))
    events = list(source(threading.Event(), 0))
    heard = [event for event in events if isinstance(event, Heard)]
    assert {ms / 1000 for event in heard for ms in event.recording.reports["time_ms"]} == right_s
    assert {event.clock_s for event in heard} - {0} == right_s
    assert sum(isinstance(event, Trouble) for event in events) == 1


def test_a_port_in_utc_is_not_moved_by_the_zone_of_its_site(tmp_path):
    now_s = int(time.time())
    lines = "".join(sbs_lines(REPORTS[:1].assign(time_ms=1000 * now_s)))
    with port_events(tmp_path, [lines], timezone="Asia/Tokyo") as events:
        assert next(events).recording.reports["time_ms"].tolist() == [1000 * now_s]


def test_a_heartbeat_among_flights_without_a_position_shows_no_empty_sky(tmp_path):
    velocity = list(sbs_lines(REPORTS[1:2]))[1]
    with port_events(tmp_path, [velocity, "\r\n"]) as events:
        message, heartbeat = next(events), next(events)
    [minute_s] = message.recording.blind_s
    assert minute_s not in [*message.recording.alive_s, *heartbeat.recording.alive_s]
