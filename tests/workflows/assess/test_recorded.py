"""Faults of ordinary surveillance, from the files to the timeline."""

import threading

import numpy as np
import pandas as pd
import pytest

from odm.sources.feeds.opening import open_feed
from odm.sources.recording import NO_OPTIONS, make_recording
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.replays import replays
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.ingest.following import follow
from odm.workflows.ingest.imports import add_recordings, import_sectors, import_tracks
from tests.centre import timeline
from tests.data import CASES
from tests.traffic import NOON_S, SQUARE, flight


def recordings_of(case):
    return sorted(p for p in (CASES / case).iterdir() if p.stem not in ("sectors", "expected"))


def imported(caller, case):
    import_sectors(caller, sorted((CASES / case).glob("sectors.*")))
    import_tracks(caller, recordings_of(case))
    return timeline(caller)


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_the_counts_are_right_with_no_option(caller, case):
    expected = pd.read_csv(CASES / case / "expected.csv", index_col="time")
    found = imported(caller, case).set_index("time").loc[expected.index]
    known = expected["fewest"].notna()
    assert found["level"].notna().tolist() == known.tolist()
    assert found["aircraft"].between(expected["fewest"], expected["most"])[known].all()


@pytest.mark.parametrize("case", ["receiver-clock", "placeholder-address", "deaf-receiver"])
def test_live_levels_are_those_of_an_import(caller, tmp_path, case):
    import_sectors(caller, CASES / case / "sectors.geojson")
    feed = open_feed(
        str(recordings_of(case)[0]),
        NO_OPTIONS,
        interval_s=1,
        speed=1000,
        memory=tmp_path / "memory",
    )
    list(follow(caller, feed, threading.Event(), print))
    other = Caller.at_terminal(Workspace(tmp_path / "other"))
    pd.testing.assert_frame_equal(timeline(caller), imported(other, case))


def add(caller, reports, alive_s):
    recording = make_recording("test", reports, heartbeats_ms=1000 * np.asarray(alive_s))
    add_recordings(caller, [("a receiver", recording)])


def with_data(caller, *minutes_s):
    (sector,) = list_sectors(caller)
    return [len(list(replays(caller, sector, [s], replay_s=0))) == 1 for s in minutes_s]


@pytest.mark.parametrize(("last_x", "calm"), [(0, False), (150, True)])
def test_an_empty_sky_keeps_its_meaning_for_hours_and_over_midnight(caller, last_x, calm):
    save_sectors(caller, [SQUARE])
    end_s = NOON_S + DAY_S
    add(caller, flight(last_x, seconds=range(-1500, 1, 10)), range(NOON_S, end_s, 30))
    add(caller, flight().assign(time_ms=lambda r: r["time_ms"] + 1000 * (DAY_S + 120)), [])
    minutes_s = NOON_S + 120, NOON_S + 5 * 3600, end_s - 3600, end_s + 60
    assert with_data(caller, *minutes_s) == [calm, calm, calm, True]


def test_a_receiver_that_heard_nothing_all_yesterday_is_deaf(caller):
    save_sectors(caller, [SQUARE])
    add(caller, flight()[:0], range(NOON_S, NOON_S + 2 * DAY_S + 1, 60))
    assert with_data(caller, NOON_S + 60, NOON_S + 2 * DAY_S) == [True, False]


def test_yesterdays_traffic_imported_later_shows_that_today_had_no_data(caller):
    save_sectors(caller, [SQUARE])
    midnight_s = NOON_S + DAY_S // 2
    add(caller, flight()[:0], range(midnight_s, midnight_s + 300, 30))
    assert timeline(caller)["level"].notna().all()
    add(caller, flight(), [])
    assert timeline(caller)["level"].tail(5).isna().all()
