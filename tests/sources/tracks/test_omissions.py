"""Traffic that a source lists but that cannot be placed never reads as a calm sky."""

import json

import numpy as np
import pytest

from odm.errors import Refusal
from odm.sources.recording import ReadOptions
from odm.sources.tracks.readsb import parse_snapshots, trace_rows
from odm.sources.tracks.sbs import parse_lines
from tests.feeds import sbs_lines, snapshots
from tests.recordings import REPORTS, assert_reads_right, counts, half_hour, read, table
from tests.traffic import NOON_S

TRAFFIC, EXPECTED = half_hour()
ADDRESSES = sorted(set(TRAFFIC["icao24"]))
UTC = ReadOptions(timezone="UTC")


def without(aircraft, *keys):
    return {key: value for key, value in aircraft.items() if key not in keys}


def lose_position(aircraft, last, age_s):
    """As readsb does: the last position stays for a minute, and then moves to `lastPosition`."""
    place = {"lat": last["lat"], "lon": last["lon"], "seen_pos": age_s}
    rest = without(aircraft, *place) | {"seen": 0.5}
    return rest | (place if age_s < 60 else {"lastPosition": place})


def only_geometric(aircraft, *_):
    return without(aircraft, "alt_baro") | {"alt_geom": aircraft["alt_baro"] * 1.05}


FAULTS = {
    "position lost": lose_position,
    "only geometric": only_geometric,
    "no position": lambda aircraft, *_: without(aircraft, "lat", "lon", "seen_pos"),
    "no altitude": lambda aircraft, *_: without(aircraft, "alt_baro"),
    "no identity": lambda aircraft, *_: without(aircraft, "hex", "flight"),
}


def spoilt(fault, since_s, addresses=ADDRESSES):
    listed, last = snapshots(TRAFFIC), {}
    for snapshot in listed:
        for place, aircraft in enumerate(snapshot["aircraft"]):
            if snapshot["now"] <= since_s or aircraft["hex"] not in addresses:
                last[aircraft["hex"]] = aircraft, snapshot["now"]
            else:
                good, good_s = last.get(aircraft["hex"], (aircraft, 0))
                snapshot["aircraft"][place] = FAULTS[fault](
                    aircraft, good, snapshot["now"] - good_s
                )
    return listed


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("late_s", [0, 20, 50])
def test_a_minute_has_the_right_count_or_no_data(fault, late_s):
    shown = counts(EXPECTED.index, parse_snapshots(spoilt(fault, EXPECTED.index[12] + late_s)))
    assert shown.iloc[:13].tolist() == EXPECTED.iloc[:13].tolist()
    assert not ((shown - EXPECTED).abs() > 1).any()


@pytest.mark.parametrize("seed", range(6))
def test_any_share_of_geometric_altitudes_leaves_the_count_within_one_or_no_data(seed):
    rng = np.random.default_rng(seed)
    some = set(rng.choice(ADDRESSES, seed + 1, replace=False))
    listed = spoilt("only geometric", rng.choice([0, *EXPECTED.index[5:8]]), some)
    assert not ((counts(EXPECTED.index, parse_snapshots(listed)) - EXPECTED).abs() > 1).any()


def test_a_few_flights_with_a_position_do_not_stand_for_a_jammed_sky():
    listed = spoilt("position lost", EXPECTED.index[10], ADDRESSES[1:])
    shown = counts(EXPECTED.index, parse_snapshots(listed))
    assert shown.iloc[12:18].isna().all()


def test_a_recent_last_position_is_a_position():
    last = {"lat": 46.5, "lon": 8.0, "seen_pos": 4}
    aircraft = {"hex": "4b1801", "alt_baro": 35000, "lastPosition": last}
    reports = parse_snapshots([{"now": NOON_S, "aircraft": [aircraft]}]).reports
    assert reports[["time_ms", "latitude"]].to_numpy().tolist() == [[1000 * (NOON_S - 4), 46.5]]


def test_snapshots_without_any_recent_position_are_refused(tmp_path):
    with pytest.raises(Refusal, match="still heard, but without a recent position"):
        read(tmp_path, json.dumps(spoilt("position lost", 0)))


def test_sbs_messages_without_positions_show_no_empty_sky():
    lines = [line for line in sbs_lines(REPORTS) if not line.startswith("MSG,3")]
    assert parse_lines(lines, UTC).alive_s.tolist() == []
    parked = [line.replace(",0\r\n", ",-1") for line in lines]
    assert parse_lines(parked, UTC).alive_s.tolist() == [NOON_S, NOON_S + 60, NOON_S + 120]


def test_other_flights_show_how_far_a_geometric_altitude_is_off():
    listed = spoilt("only geometric", 0, ADDRESSES[1::2])
    for aircraft in (a for snapshot in listed for a in snapshot["aircraft"] if "alt_baro" in a):
        aircraft["alt_geom"] = aircraft["alt_baro"] * 1.05
    order = ["time_ms", "icao24"]
    altitudes = parse_snapshots(listed).reports.sort_values(order)["altitude"]
    assert np.allclose(altitudes, TRAFFIC.sort_values(order)["altitude"], rtol=0, atol=150)


def test_a_trace_with_some_geometric_points():
    points = [[s, 46.5, 8 + s / 400, 35000, 450, 90, 1, 0] for s in range(0, 600, 20)]
    for point in points[5:]:
        point[3], point[6] = 36425, 9
    recording = trace_rows([{"icao": "4b1801", "timestamp": NOON_S, "trace": points}]).recording()
    assert recording.reports["altitude"].tolist() == [35000] * 30


def test_sbs_altitudes_marked_with_an_h(tmp_path):
    marked = REPORTS.head(10).assign(altitude=["35000", *["36425H"] * 9])
    assert parse_lines(list(sbs_lines(marked)), UTC).reports["altitude"].tolist() == [35000] * 10
    with pytest.raises(Refusal, match=r"only a geometric altitude: 9.*GNSS"):
        read(tmp_path, "".join(sbs_lines(marked[1:])), timezone="UTC")


@pytest.mark.parametrize(("header", "unit"), [("geoaltitude", 1), ("GPS altitude (m)", 0.3048)])
def test_a_tables_geometric_altitude_only_fills_gaps(tmp_path, header, unit):
    frame = table().assign(**{header: (REPORTS["altitude"] + 1400) * unit})
    frame.loc[3:8, "altitude"] = np.nan
    assert_reads_right(read(tmp_path, frame))


def test_a_table_with_only_geometric_altitudes_is_asked_about(tmp_path):
    frame = table().rename(columns={"altitude": "geoaltitude"})
    with pytest.raises(Refusal, match=r"geometric altitude.*--column altitude=geoaltitude"):
        read(tmp_path, frame)
    assert_reads_right(read(tmp_path, frame, columns={"altitude": "geoaltitude"}))
