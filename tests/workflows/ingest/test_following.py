import base64
import errno
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import func, select

from odm.errors import Refusal
from odm.sources.demo import DEMO_START_S, demo_sectors
from odm.sources.feeds import folder
from odm.sources.feeds.events import Feed, Heard
from odm.sources.feeds.opening import open_feed
from odm.sources.tracks.formats import ReadOptions
from odm.sources.tracks.readsb import parse_snapshots
from odm.store.schema import Segment
from odm.store.tracks import read_reports, segments_between
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import save_sectors
from odm.workflows.ingest import feeds, following
from odm.workflows.ingest.imports import list_imports
from odm.workflows.ingest.removal import remove_import
from tests.centre import END_S, add_reports, reports, timeline
from tests.feeds import Receiver, port_events, sbs_lines, sbs_port, snapshots
from tests.waiting import PATIENCE_S, wait_until

LAST_S = END_S - 60
FIRST_S = LAST_S - 360
TRAFFIC = reports(FIRST_S, LAST_S + 1)
NOWHERE = Feed("a test", "test", None)


@pytest.fixture(autouse=True)
def _hurried(caller, monkeypatch):
    monkeypatch.setattr(following, "_HEARTBEAT_S", 0.2)
    save_sectors(caller, demo_sectors()[:2])
    for module in ("sources.feeds.snapshots", "sources.feeds.sbs_port"):
        monkeypatch.setattr(f"odm.{module}.RETRY_S", 0.01)


@pytest.fixture
def wall(monkeypatch):
    """A wall clock that moves only when told to."""
    clock = SimpleNamespace(now_s=LAST_S + 10 * DAY_S)
    for module in (feeds, following):
        monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: clock.now_s))
    return clock


def feed_of(caller, source, speed=1, **options):
    memory = caller.workspace.cache / "feeds"
    return open_feed(
        str(source), ReadOptions(**options), interval_s=0.02, speed=speed, memory=memory
    )


@contextmanager
def followed(caller, source, **options):
    """Yields what the follower says."""
    stop, said, failures = threading.Event(), [], []

    def run():
        try:
            list(following.follow(caller, feed_of(caller, source, **options), stop, said.append))
        except Exception as error:
            failures.append(error)

    (thread := threading.Thread(target=run, daemon=True)).start()
    try:
        yield said
    finally:
        stop.set()
        thread.join(PATIENCE_S)
        assert not failures and not thread.is_alive()


def state(caller):
    return next(iter(feeds.feed_states(caller).values()), feeds.FeedState(""))


def wait_for_minute(caller, minute_s=LAST_S):
    wait_until(lambda: state(caller).minute_s >= minute_s)


def stored(caller):
    return segments_between(caller.workspace, 0, 2**32)


def assert_like_an_import(caller, tmp_path, traffic=TRAFFIC):
    other = Caller.at_terminal(Workspace(tmp_path / "imported"))
    save_sectors(other, demo_sectors()[:2])
    add_reports(other, traffic)
    expected, columns = timeline(other), ["sector", "time", "level", "aircraft"]
    assert expected["level"].max() > 2
    live = timeline(caller).query("time <= @expected.time.max()").reset_index(drop=True)
    pd.testing.assert_frame_equal(live[columns], expected[columns])
    assert sum(segment.rows for segment in stored(caller)) == len(traffic)


def hear(follower, snapshot):
    follower.take(Heard(parse_snapshots([snapshot]), snapshot["now"]))
    return list(follower.step())


def test_a_url_is_followed_through_faults_and_a_restart(caller, tmp_path):
    answers = snapshots(TRAFFIC)
    with Receiver([*answers[:4], 503, None, b"<html>", {"now": 1}, *answers[4:11]]) as receiver:
        with followed(caller, receiver.url) as said:
            wait_until(lambda: receiver.served > 16)
        receiver.answers, receiver.served = answers, 0
        with followed(caller, receiver.url):
            wait_for_minute(caller)
    for fault in ("503", "No answer", "not JSON", "not an aircraft.json", "Receiving again"):
        assert fault in " ".join(said)
    assert len(list_imports(caller)) == 1
    assert_like_an_import(caller, tmp_path)


def test_secrets_in_a_url_are_sent_but_never_shown_or_stored(caller):
    with Receiver([302, None, *snapshots(TRAFFIC)[:4]]) as receiver:
        url = receiver.url.replace("//", "//me:hush%40hush@") + "?key=hushed"
        with followed(caller, url) as said:
            wait_for_minute(caller, FIRST_S + 60)
    basic = "Basic " + base64.b64encode(b"me:hush@hush").decode()
    assert set(receiver.requests) == {("/data/aircraft.json?key=hushed", basic)}
    files = [path for path in caller.workspace.root.rglob("*") if path.is_file()]
    assert "hush" not in " ".join(said)
    assert not any(b"hush" in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    "source",
    [
        "",
        "no/such/folder",
        "ftp://me:hush@127.0.0.1/",
        "http://me:hush/x@127.0.0.1/",
        "127.0.0.1:99999",
    ],
)
def test_an_unknown_source_is_refused_without_being_repeated(caller, source):
    with pytest.raises(Refusal, match="The source is not") as refusal:
        feed_of(caller, source)
    assert "hush" not in str(refusal.value)


def test_a_port_is_followed_through_split_lines_and_a_lost_connection(caller, tmp_path):
    lines = [line.encode() for line in sbs_lines(TRAFFIC)]
    cut = len(lines) // 6 * 3
    halves = b"".join(lines[:cut]), b"".join(lines[cut:])
    connections = [[half[i : i + 40_001] for i in range(0, len(half), 40_001)] for half in halves]
    connections[1][-1:] = [connections[1][-1][:-200], connections[1][-1][-200:]]
    with sbs_port(*connections) as address, followed(caller, address, timezone="UTC"):
        wait_until(lambda: state(caller).clock_s > LAST_S - 1 and state(caller).trouble)
    assert_like_an_import(caller, tmp_path)
    assert (
        read_reports(caller.workspace, stored(caller), FIRST_S, LAST_S)["groundspeed"].notna().all()
    )


def test_a_port_without_a_zone_is_timed_on_arrival_and_a_blank_line_is_life(caller):
    one = "".join(sbs_lines(TRAFFIC[:1])).encode()
    chunks = [b"\r\n", one, b"\r\n", b"\x1a3\xff\n"]
    first, position, heartbeat, noise = port_events(lambda port: feed_of(caller, port), chunks)
    assert (len(first.recording.reports), len(first.recording.alive_s)) == (0, 1)
    assert position.recording.reports["time_ms"].item() / 1000 == pytest.approx(time.time(), abs=30)
    assert heartbeat.clock_s > position.clock_s
    assert heartbeat.recording.alive_s.max() >= heartbeat.clock_s
    assert "not SBS-1" in noise.message


def as_csv(traffic):
    return (
        traffic.sort_values("time_ms").rename(columns={"time_ms": "timestamp"}).to_csv(index=False)
    )


def test_a_folder_takes_half_written_late_and_bad_files(caller, tmp_path, monkeypatch):
    (inbox := tmp_path / "inbox").mkdir()
    early = TRAFFIC["time_ms"] < 1000 * (FIRST_S + 150)
    text = as_csv(TRAFFIC[~early])
    (inbox / "b.csv").write_text(text[: text.index("\n", len(text) // 2) - 3])
    (inbox / "c.csv.part").write_text(as_csv(reports(FIRST_S - 600, FIRST_S)))
    with followed(caller, inbox) as said:
        wait_for_minute(caller, FIRST_S + 180)
        (inbox / "b.csv").write_text(text)
        wait_for_minute(caller)
        monkeypatch.setattr(folder, "FINISHED_S", 0.2)
        (inbox / "bad.csv").write_text("nothing,of,use\n1,2,3\n")
        wait_until(lambda: "Skipped bad.csv" in said[-1])
        (inbox / "a.csv").write_text(as_csv(TRAFFIC[early]))
        wait_until(lambda: min(segment.first_s for segment in stored(caller)) == FIRST_S)
    assert_like_an_import(caller, tmp_path)

    after_restart = feed_of(caller, inbox).listen(threading.Event(), state(caller).clock_s)
    assert "bad.csv" in next(after_restart).message  # the good files are not read again


def test_a_second_follower_of_one_source_is_refused(caller, tmp_path):
    with followed(caller, tmp_path / "workspace" / "locks") as said:
        wait_until(lambda: said)
        again = feed_of(caller, tmp_path / "workspace" / "." / "locks")
        with pytest.raises(Refusal, match="already"):
            next(following.follow(caller, again, threading.Event(), print))


def test_the_command_replays_a_recording_and_goes_on_where_it_was_stopped(caller, tmp_path):
    (path := tmp_path / "day.csv").write_text(as_csv(TRAFFIC))
    command = [sys.executable, "-m", "odm", "follow", str(path), "--speed"]
    with subprocess.Popen([*command, "20"], stdout=subprocess.PIPE, text=True) as process:
        try:
            wait_for_minute(caller, FIRST_S)
            process.send_signal(signal.SIGTERM)
            printed, _ = process.communicate(timeout=PATIENCE_S)
        finally:
            process.kill()
    assert printed.startswith("sector,time,level,confidence,aircraft")
    assert (process.returncode, state(caller).minute_s < LAST_S) == (0, True)
    printed = subprocess.check_output([*command, "1000"], text=True, timeout=PATIENCE_S)
    assert printed.splitlines()[-1].startswith("BRIGADOON,2026-06-01T06:29:00Z")
    assert_like_an_import(caller, tmp_path)


def test_a_frozen_feed_is_dead_and_stays_so_after_a_restart(caller, wall):
    follower, answers = following.Follower(caller, NOWHERE, print), snapshots(TRAFFIC)
    for snapshot in answers:
        hear(follower, snapshot)
    assert state(caller).alive
    for _ in range(20):
        wall.now_s += 5
        hear(follower, answers[-1])
    assert not state(caller).alive
    assert "stands still" in state(caller).trouble
    assert pd.isna(timeline(caller)["level"].iloc[-1])
    hear(following.Follower(caller, NOWHERE, print), answers[-1])
    assert not state(caller).alive


@pytest.mark.parametrize("traffic_before", [True, False])
def test_an_empty_sky_is_level_1_unless_the_traffic_vanished_at_once(caller, wall, traffic_before):
    follower = following.Follower(caller, NOWHERE, print)
    for snapshot in snapshots(TRAFFIC) if traffic_before else []:
        hear(follower, snapshot)
    for now_s in range(LAST_S + 23, LAST_S + 260, 20):
        wall.now_s += 20
        hear(follower, {"now": now_s, "aircraft": []})
    last = timeline(caller).iloc[-1]
    assert last["time"][11:16] == "06:33"
    if traffic_before:
        assert pd.isna(last["level"])
    else:
        assert (last["level"], last["aircraft"], last["partial"]) == (1, 0, 1)
    assert state(caller).alive


@pytest.mark.both_databases
def test_hours_are_merged_at_midnight_without_failing_a_reader(caller, wall, tmp_path):
    midnight_s = DEMO_START_S + DAY_S
    traffic = TRAFFIC.assign(time_ms=TRAFFIC["time_ms"] + 1000 * (midnight_s - FIRST_S - 240))
    follower = following.Follower(caller, NOWHERE, print)
    for snapshot in snapshots(traffic):
        if snapshot["now"] == midnight_s:
            listed = stored(caller)
        hear(follower, snapshot)
    assert len(listed) == 4
    assert sum(segment.last_s < midnight_s for segment in stored(caller)) == 1
    assert {f.name for f in caller.workspace.files.iterdir()} == {s.file for s in stored(caller)}
    read = read_reports(caller.workspace, listed, midnight_s - 60, midnight_s - 60)
    assert len(read) == (traffic["time_ms"] <= 1000 * (midnight_s - 60)).sum()
    assert_like_an_import(caller, tmp_path, traffic)
    remove_import(caller, *list_imports(caller))
    assert not feeds.feed_states(caller)


def test_a_full_disk_loses_no_report(caller, wall, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "full")

    said, answers = [], snapshots(TRAFFIC)
    follower = following.Follower(caller, NOWHERE, said.append)
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "put", full)
        for snapshot in answers[:8]:
            wall.now_s += 20
            hear(follower, snapshot)
    for snapshot in answers[8:]:
        wall.now_s += 20
        hear(follower, snapshot)
    assert len(said) == 1
    assert "disk is full" in said[0]
    assert_like_an_import(caller, tmp_path)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_restart_of_postgresql_loses_no_report_and_repeats_no_row(
    caller, postgresql, mode, tmp_path, monkeypatch
):
    answers, said, down = snapshots(TRAFFIC), [], []
    describe, restart_at = feeds._describe, [FIRST_S + 120, LAST_S]

    def stopping(db, entry):
        """In the middle of a transaction: once in the course of the recording, once at its end."""
        if restart_at and db.scalar(select(func.max(Segment.last_s))) >= restart_at[0]:
            restart_at.pop(0)
            postgresql.stop(mode)
            down.append(True)
        describe(db, entry)

    def tell(line):
        said.append(line)
        if down and down.pop():
            postgresql.start()

    def listen(stop, clock_s):
        for number, snapshot in enumerate(answers):
            yield Heard(parse_snapshots([snapshot]), snapshot["now"])
            if number == len(answers) // 2:
                wait_until(lambda: len(said) > 1 and printed)

    monkeypatch.setattr(feeds, "_describe", stopping)
    monkeypatch.setattr(following, "RETRY_S", 0.01)
    printed = []
    try:
        for rows in following.follow(caller, Feed("a", "a", listen), threading.Event(), tell):
            printed += rows.loc[rows["sector"] == "AVALON", "time"].tolist()
    finally:
        tell("")
    assert not restart_at and sum("cannot be reached" in line for line in said) == 2
    assert [time[11:16] for time in printed] == [f"06:{minute}" for minute in range(23, 30)]
    assert_like_an_import(caller, tmp_path)


def test_a_clock_far_ahead_does_not_stop_the_minutes_after_it(caller, wall, tmp_path):
    follower, answers = following.Follower(caller, NOWHERE, print), snapshots(TRAFFIC)
    for snapshot in [*answers[:5], answers[5] | {"now": wall.now_s + 400 * DAY_S}, *answers[5:]]:
        hear(follower, snapshot)
    assert replace(state(caller), heard_s=0) == feeds.FeedState("a test", 0, LAST_S, LAST_S)
    assert_like_an_import(caller, tmp_path)


def test_a_source_that_stalls_and_then_lags_is_assessed_as_its_reports_come(caller, wall, tmp_path):
    follower, answers = following.Follower(caller, NOWHERE, print), snapshots(TRAFFIC)
    for snapshot in answers[:4]:
        hear(follower, snapshot)
    wall.now_s += 300
    assert pd.isna(pd.concat(follower.step())["level"].iloc[-1])
    for snapshot in answers[4:7]:
        printed = hear(follower, snapshot)
    assert state(caller).minute_s == FIRST_S + 120
    assert pd.concat(printed)["level"].notna().tolist() == [True, True]


def test_a_neighbouring_feed_does_not_vouch_for_a_dead_feeds_sector(caller):
    nothing = np.empty(0, np.int64)
    neighbour = TRAFFIC.assign(icao24="x" + TRAFFIC["icao24"], altitude=9_000.0)
    feeds.append(caller, Feed("low", "low", None), neighbour, nothing, [])
    feeds.append(caller, NOWHERE, reports(FIRST_S, FIRST_S + 121), nothing, [])
    assert (
        timeline(caller).query("sector == 'AVALON'")["level"].notna().tolist()
        == [True] * 3 + [False] * 4
    )


@pytest.mark.parametrize("empty_s", [10, 30, 60])
def test_one_empty_answer_among_traffic_that_cannot_be_placed_is_no_calm(caller, wall, empty_s):
    follower = following.Follower(caller, NOWHERE, lambda _: None)
    for second in range(10, 130, 10):
        listed = [] if second == empty_s or second > 60 else [{"hex": "4b1801", "alt_baro": 35_000}]
        hear(follower, {"now": FIRST_S + second, "aircraft": listed})
    assert [alive_s for s in stored(caller) for alive_s in s.alive_s] == [FIRST_S + 120]


def test_selected_levels_that_come_and_go_are_stored_and_merged(caller):
    for minute, extra in enumerate([{}, {"selected_altitude": 33_000.0}, {}]):
        start_s = FIRST_S + 60 * minute
        heard = reports(start_s, start_s + 60).assign(**extra)
        feeds.append(caller, NOWHERE, heard, np.empty(0, np.int64), [])
    feeds.compact(caller, NOWHERE, LAST_S + 7200)
    read = read_reports(caller.workspace, stored(caller), FIRST_S, LAST_S)
    assert read["selected_altitude"].count() == len(reports(FIRST_S + 60, FIRST_S + 120))
    assert len(read) == len(reports(FIRST_S, FIRST_S + 180))
