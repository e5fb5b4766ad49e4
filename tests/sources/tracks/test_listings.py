"""Aircraft that are a list inside each snapshot, and flights that are a file each."""

import json
from contextlib import suppress

import pandas as pd
import pytest

from odm.airspace.cleaning import clean
from odm.errors import Refusal
from tests.damage import damaged
from tests.data import CASES
from tests.recordings import REPORTS, assert_reads_right, read, table
from tests.traffic import NOON_S

NOON_MS = 1000 * NOON_S
VRS = {"Icao": "4B1801", "Call": "SWR12", "Lat": 46.5, "Long": 8.0, "Alt": 35_000, "GAlt": 35_400}
VRS |= {"Spd": 450, "Trak": 90, "Vsi": -640, "TAlt": 33_000, "PosTime": NOON_MS}


def lines(*documents):
    return "\n".join(map(json.dumps, documents))


def test_a_virtual_radar_server_dates_positions_and_shows_an_empty_sky(tmp_path):
    feeds = [{"id": number} for number in range(3)]
    snapshots = [
        {"feeds": feeds, "acList": aircraft, "stm": NOON_MS + 1000 * seconds}
        for seconds, aircraft in [(-90, []), (20, [VRS]), (70, [VRS]), (130, [])]
    ]
    recording = read(tmp_path, lines(*snapshots))
    assert recording.format == "Virtual Radar Server JSON"
    assert recording.reports.to_numpy().tolist() == [
        [NOON_MS, "4b1801", "SWR12", 46.5, 8, 35_000, 450, 90, -640, 33_000]
    ]
    assert recording.dropped == {"stale position": 1}
    assert {NOON_S - 60, NOON_S + 180} <= set(recording.alive_s)
    assert read(tmp_path, lines(snapshots[0])).alive_s.tolist() == [NOON_S - 60]
    with pytest.raises(Refusal, match="Part 2 of the JSON lacks the list `acList`"):
        read(tmp_path, lines(snapshots[1], {"error": "busy"}))


@pytest.mark.parametrize(("qnh_hpa", "altitude_ft"), [(1013, 35_000), (1033, 34_450), (0, 35_000)])
def test_vatsim_gives_altitudes_above_sea_level(tmp_path, qnh_hpa, altitude_ft):
    pilot = {"cid": 1, "callsign": "SWR12", "latitude": 46.5, "longitude": 8, "altitude": 35_000}
    pilot |= {"groundspeed": 450, "qnh_mb": qnh_hpa, "last_updated": "2026-06-01T12:00:00Z"}
    general = {"update_timestamp": "2026-06-01T12:00:17.1234567Z"}
    snapshot = {"general": general, "pilots": [pilot], "prefiles": [{"callsign": "A"}] * 2}
    report = read(tmp_path, lines(snapshot)).reports.iloc[0]
    assert report.iloc[:7].tolist() == [NOON_MS, "SWR12", "SWR12", 46.5, 8, altitude_ft, 450]


def test_an_unknown_source_may_say_the_time_or_the_flight_once_for_a_list(tmp_path):
    def listing(keys, name):
        return [
            dict(zip(keys, shared, strict=True))
            | {name: rows.drop(columns=keys).to_dict("records")}
            for shared, rows in table().groupby(keys)
        ]

    empty = {"timestamp": "2026-06-01T11:58:00Z", "planes": []}
    recording = read(tmp_path, lines(empty, *listing(["timestamp"], "planes")))
    assert_reads_right(recording)
    assert recording.alive_s.tolist() == [NOON_S - 120]
    assert_reads_right(read(tmp_path, json.dumps(listing(["icao24", "callsign"], "path"))))


def test_what_is_said_of_an_export_is_not_said_of_its_rows(tmp_path):
    def exported(rows):
        return lines({"timestamp": NOON_S + 9_000, "icao": "LSZH", "rows": rows.to_dict("records")})

    assert_reads_right(read(tmp_path, exported(table().rename(columns={"timestamp": "date"}))))
    unaddressed = read(tmp_path, exported(table().drop(columns="icao24")))
    assert set(unaddressed.reports["icao24"]) == {"TST1", "TST2"}
    with pytest.raises(Refusal, match="No column was recognised for time"):
        read(tmp_path, exported(table().rename(columns={"timestamp": "when"})))


def test_flightradar24s_positions_may_be_joined_under_their_flight_ids(tmp_path):
    rows = REPORTS.rename(columns={"icao24": "flight_id", "time_ms": "snapshot_id"})
    rows = rows.drop(columns="callsign").assign(radar_id=1).rename(columns=str.upper)
    assert_reads_right(read(tmp_path, rows), without=["callsign"])


@pytest.mark.parametrize(
    ("name", "identity", "callsign"),
    [("FlightAware_TST1_20260601.csv", "TST1", "TST1"), ("day.1_42.csv.gz", "day.1_42", "")],
)
def test_one_unnamed_flight_takes_its_files_name(tmp_path, name, identity, callsign):
    unnamed = table().drop(columns=["icao24", "callsign"])
    reports = read(tmp_path, unnamed[REPORTS["callsign"] == "TST1"], name).reports
    assert reports[["icao24", "callsign"]].to_numpy().tolist() == [[identity, callsign]] * 10
    with pytest.raises(Refusal, match="No column was recognised for identity"):
        read(tmp_path, unnamed, name)


@pytest.mark.parametrize(
    ("file", "altitude_ft", "speed_kt"),
    [
        ("aeroapi-tracks/TST322.json", 36_000, 474),
        ("flightradar-positions/20260314_4230849.csv", 35_000, 444),
    ],
)
def test_a_flights_file_has_its_sources_units_and_a_copy_is_no_second_flight(
    tmp_path, file, altitude_ft, speed_kt
):
    content = (CASES / file).read_bytes()
    one, copy = (read(tmp_path, content, name).reports for name in ("a", "a (1)"))
    assert one[["altitude", "groundspeed"]].iloc[0].tolist() == [altitude_ft, speed_kt]
    assert len(clean(pd.concat([one, copy]))[0]) == len(one)


@pytest.mark.parametrize("case", ["vrs-snapshots", "vatsim-snapshots", "aeroapi-tracks"])
def test_any_damage_gives_reports_or_a_refusal(tmp_path, case):
    first = json.loads(min((CASES / case).glob("*.json*")).read_text().splitlines()[0])
    short = {key: value[:3] if type(value) is list else value for key, value in first.items()}
    for content in damaged(lines(short, short).encode(), 30):
        with suppress(Refusal):
            clean(read(tmp_path, content).reports)
