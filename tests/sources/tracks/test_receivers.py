"""SBS-1, dump1090, readsb and OpenSky's REST replies."""

import json

import numpy as np
import pandas as pd
import pytest

from odm.airspace.cleaning import clean
from odm.errors import Refusal
from odm.sources.tracks.readsb import parse_snapshots
from odm.sources.tracks.sbs import parse_lines
from tests.feeds import snapshots
from tests.recordings import REPORTS, read, table
from tests.traffic import NOON_S

SBS = """\
MSG,1,1,1,4B1801,1,2026/06/01,14:00:00.000,2026/06/01,14:00:00.010,SWR12   ,,,,,,,,,,,0
MSG,4,1,1,4B1801,1,2026/06/01,14:00:00.500,2026/06/01,14:00:00.510,,,450,90,,,-640,,,,,0
AIR,,1,1,4B1802,1,2026/06/01,14:00:00.700,2026/06/01,14:00:00.700
MSG,3,1,1,4B1801,1,2026/06/01,14:00:01.250,2026/06/01,14:00:01.260,,35000,,,46.5,8.0,,,,,,0
MSG,2,1,1,4B1802,1,2026/06/01,14:00:02.000,2026/06/01,14:00:02.010,,,12,80,47.4,8.5,,,,,,-1
MSG,3,1,1,4B1801,1,2026/06/01,14:00:41.250,2026/06/01,14:00:41.260,,35000,,,46.5,8.1,,,,,,0
MSG,3,1,1,4B1801,1,2026/06/01,14:00:42.250,2026/06/01,14:00:42.260,,35000,,,46.5,8"""
SWISS = [NOON_S * 1000 + 1250, "4b1801", "SWR12", 46.5, 8.0, 35000, 450, 90, -640]


def test_sbs_positions_take_recent_callsign_and_velocity(tmp_path):
    recording = read(tmp_path, SBS, timezone="Europe/Zurich")
    assert recording.reports.iloc[0].tolist() == SWISS
    assert np.isnan(recording.reports.iloc[2]["groundspeed"])
    assert recording.rows_read == 7
    assert recording.dropped == {"not a position message": 3, "cut short or garbled": 1}
    assert recording.notes[0].startswith("Line 7 is cut short")
    assert clean(recording.reports)[1] == {"on the ground": 1}


def test_sbs_needs_a_zone_unless_a_logger_gives_its_own_time(tmp_path):
    with pytest.raises(Refusal, match=r"readsb writes UTC, and dump1090 .* local time.*--timezone"):
        read(tmp_path, SBS)
    logged = [f"2026-06-01T12:00:02+00:00,{line}" for line in SBS.splitlines()[:4]]
    assert parse_lines(logged).reports.iloc[0].tolist() == SWISS
    wrong_clock = [f"{NOON_S + 200} {line}" for line in SBS.splitlines()[:4]]
    assert parse_lines(wrong_clock).reports["time_ms"].tolist() == [(NOON_S + 200) * 1000]


@pytest.mark.parametrize("parse", [parse_lines, parse_snapshots])
def test_a_silent_feed_shows_no_life(parse):
    recording = parse([])
    assert (len(recording.reports), len(recording.alive_s)) == (0, 0)


def test_sbs_noise_shows_no_life():
    recording = parse_lines(["hello", ""])
    assert (recording.dropped, len(recording.alive_s)) == ({"cut short or garbled": 1}, 0)


@pytest.mark.parametrize(
    "keys",
    [
        {"alt_baro": 35000, "alt_geom": 35600, "gs": 450, "baro_rate": -640},
        {"altitude": 35000, "speed": 450, "vert_rate": -640},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_snapshots_date_a_position_by_its_age(tmp_path, keys, indent):
    swiss = {"hex": "4b1801", "flight": "SWR12   ", "lat": 46.5, "lon": 8.0, "track": 90, **keys}
    snapshots = [
        {"now": NOON_S + 3, "aircraft": [swiss | {"seen_pos": 1.75}, {"hex": "4b1802"}]},
        {"now": (NOON_S + 100) * 1000, "ac": [swiss | {"seen_pos": 98.75, "seen": 98}]},
        {"now": NOON_S + 130, "aircraft": []},
    ]
    recording = read(tmp_path, "".join(json.dumps(s, indent=indent) for s in snapshots))
    assert recording.reports.to_numpy().tolist() == [SWISS]
    assert recording.dropped == {"no longer heard": 1, "no position": 1}
    assert recording.alive_s.tolist() == [NOON_S + 120, NOON_S + 180]


@pytest.mark.parametrize("bad", [{"now": NOON_S}, {"now": 12, "aircraft": []}, [], None])
def test_a_bad_snapshot_is_named(bad):
    with pytest.raises(Refusal, match="Snapshot 2"):
        parse_snapshots([{"now": NOON_S, "aircraft": []}, bad])


@pytest.mark.parametrize("now_s", [NOON_S, NOON_S + 1])
def test_a_recording_ends_with_the_last_minute_that_it_listed(now_s):
    aircraft = {"hex": "4b1801", "lat": 46.5, "lon": 8.0, "alt_baro": 35000, "seen_pos": 2}
    assert parse_snapshots([{"now": now_s, "aircraft": [aircraft]}]).alive_s.tolist() == [NOON_S]


def test_a_trace(tmp_path):
    points = [
        [0.0, 46.5, 7.99, "ground", 10, None, 0, None, {"flight": "SWR12 "}],
        [1.25, 46.5, 8.0, 35000, 450, 90, 0, -640],
    ]
    recording = read(tmp_path, json.dumps({"icao": "4b1801", "timestamp": NOON_S, "trace": points}))
    assert recording.reports.iloc[1].tolist() == SWISS
    assert recording.alive_s.tolist() == [NOON_S]


@pytest.mark.parametrize("word", ["ground", "Ground", "GROUND", " ground ", "GND"])
def test_ground_in_any_spelling(tmp_path, word):
    rolling = {"hex": "4b1801", "lat": 46.5, "lon": 8.0, "alt_baro": word, "alt_geom": 1500}
    point = [0.0, 46.5, 8.0, word, 120, None, 8, None]  # flagged as geometric
    for document in (
        {"now": NOON_S, "aircraft": [rolling]},
        {"icao": "4b1801", "timestamp": NOON_S, "trace": [point]},
    ):
        assert clean(read(tmp_path, json.dumps(document)).reports)[1] == {"on the ground": 1}


def test_opensky_replies_are_metric_with_longitude_first(tmp_path):
    def state(address, position_s):
        place = [8.0, 46.5, 10668.0, False, 231.5, 90, -3.2512]
        return [address, "SWR12   ", "Switzerland", position_s, NOON_S, *place, None, 10800, "1000"]

    replies = [
        {
            "time": NOON_S + 2,
            "states": [state("4b1801", NOON_S + 1.25), state("4b1802", NOON_S - 40)],
        },
        {"time": NOON_S + 70, "states": None},
    ]
    recording = read(tmp_path, "\n".join(map(json.dumps, replies)))
    assert recording.reports.to_numpy().tolist() == [pytest.approx(SWISS)]
    assert recording.dropped == {"stale position": 1}
    assert recording.alive_s.tolist() == [NOON_S + 120]
    assert read(tmp_path, json.dumps(replies[1])).alive_s.tolist() == [NOON_S + 120]


def test_a_ground_vehicle_is_on_the_ground_whatever_its_altitude():
    car = {"hex": "4b5da1", "lat": 47.4, "lon": 8.5, "alt_baro": 1400, "gs": 55, "category": "C2"}
    reports = parse_snapshots([{"now": NOON_S, "aircraft": [car]}]).reports
    assert clean(reports)[1] == {"on the ground": 1}


@pytest.mark.parametrize("year", [2006, 2025, 2045])
def test_a_lone_time_from_another_year_is_left_out(tmp_path, year):
    frame = table()
    frame.loc[3, "timestamp"] = frame.loc[3, "timestamp"].replace("2026", str(year))
    recording = read(tmp_path, frame)
    assert recording.dropped == {"time from another year": 1}
    assert recording.reports["time_ms"].tolist() == REPORTS["time_ms"].drop(3).tolist()
    stray = {"now": NOON_S + (year - 2026) * 365 * 86_400, "aircraft": []}
    assert parse_snapshots([*snapshots(REPORTS), stray]).alive_s.tolist() == []


def test_two_recordings_a_year_apart_in_one_file_both_stay(tmp_path):
    later = table().replace("^2026", "2027", regex=True).head(12)
    assert len(read(tmp_path, pd.concat([table(), later])).reports) == 32


@pytest.mark.parametrize(
    ("keys", "selected_ft"),
    [
        ({"nav_altitude_mcp": 36_000, "nav_altitude_fms": 39_000, "nav_qnh": 990}, 36_000),
        ({"nav_altitude_fms": 39_000}, 39_000),
        ({"nav_altitude_mcp": 4000, "nav_qnh": 1033.25}, 3450),
    ],
)
def test_readsb_gives_the_selected_level_as_a_pressure_altitude(tmp_path, keys, selected_ft):
    [snapshot] = snapshots(REPORTS[:1])
    snapshot["aircraft"][0] |= keys
    points = [
        [10 * i, 46, 8 + i / 50, 30_000, 450, 90, 0, 0, d] for i, d in enumerate([keys, None])
    ]
    for document in (snapshot, {"icao": "4b1801", "timestamp": NOON_S, "trace": points}):
        cleaned, _ = clean(read(tmp_path, json.dumps(document)).reports)
        assert set(cleaned["selected_altitude"]) == {selected_ft}
