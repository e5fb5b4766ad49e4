"""What a live source's faults come to before anything is stored."""

import threading
import time
from functools import partial

import pytest

from odm.sources.feeds.events import Heard, Trouble
from odm.sources.feeds.opening import open_feed
from odm.sources.feeds.wrong_years import steadied
from odm.sources.recording import ReadOptions
from odm.sources.tracks.readsb import parse_snapshots
from tests.feeds import port_events, sbs_lines, snapshots
from tests.recordings import REPORTS

ROLLOVER_S = 1024 * 7 * 86_400


def events_of(tmp_path, chunks, **options):
    reading = {"options": ReadOptions(**options), "interval_s": 0.02, "speed": 1}
    return port_events(partial(open_feed, **reading, memory=tmp_path), [*map(str.encode, chunks)])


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
    [event] = events_of(tmp_path, [lines], timezone="Asia/Tokyo")
    assert event.recording.reports["time_ms"].tolist() == [1000 * now_s]


def test_a_heartbeat_among_flights_without_a_position_shows_no_empty_sky(tmp_path):
    velocity = list(sbs_lines(REPORTS[1:2]))[1]
    message, heartbeat = events_of(tmp_path, [velocity, "\r\n"])
    [minute_s] = message.recording.blind_s
    assert minute_s not in [*message.recording.alive_s, *heartbeat.recording.alive_s]
