import datetime

import numpy as np
import pandas as pd
import pytest

from odm.airspace.cleaning import JUST_PLACED, clean
from odm.errors import Refusal
from tests.recordings import REPORTS, assert_reads_right, in_small_pieces, read, table

METRES = REPORTS["altitude"] * 0.3048


def own_names(**columns):
    """A table that no known source wrote."""
    frame = table().rename(columns={"timestamp": "Time", "icao24": "Mode S"})
    return frame.drop(columns="altitude").assign(**columns)


@pytest.mark.parametrize(
    "column",
    [
        {"Altitude": REPORTS["altitude"]},
        {"Altitude (m)": METRES},
        {"alt_m": METRES},
        {"altitudeMeters": METRES},
        {"Flight level": REPORTS["altitude"] / 100},
        {"Alt": (REPORTS["altitude"] / 100).map("FL{:.0f}".format)},
        {"Alt": METRES.map("{} m".format)},
        {"Alt": REPORTS["altitude"].map("{:,.0f}".format)},
        {"Alt": REPORTS["altitude"].map("{:,.0f} ft".format).str.replace(",", "’")},
    ],
)
def test_altitude_in_a_stated_or_evident_unit(tmp_path, column):
    assert_reads_right(read(tmp_path, own_names(**column)))


def test_points_separate_thousands_where_commas_are_decimal(tmp_path):
    feet = REPORTS["altitude"].map("{:,.0f}".format).str.replace(",", ".")
    assert_reads_right(read(tmp_path, own_names(Alt=feet).to_csv(sep=";", decimal=",")))


@pytest.mark.parametrize(("values", "unit"), [(METRES, "m"), (REPORTS["altitude"] / 100, "fl")])
@pytest.mark.parametrize("frame", [own_names(), table()], ids=["own names", "traffic's names"])
def test_a_bare_altitude_that_may_not_be_feet_is_asked_about(tmp_path, frame, values, unit):
    with pytest.raises(Refusal, match=r"'altitude' names no unit.*--altitude-unit"):
        read(tmp_path, frame.assign(altitude=values))
    assert_reads_right(read(tmp_path, frame.assign(altitude=values), altitude_unit=unit))


def test_low_traffic_under_traffics_names_is_in_feet(tmp_path):
    slow = table().assign(altitude=3000, groundspeed=120, longitude=REPORTS["longitude"] / 4)
    slow["latitude"] = 46 + REPORTS["latitude"] / 4
    assert set(read(tmp_path, slow).reports["altitude"]) == {3000}


def test_a_unit_that_cannot_be_right_is_refused(tmp_path):
    with pytest.raises(Refusal, match="too high to be metres"):
        read(tmp_path, table(), altitude_unit="m")


@pytest.mark.parametrize("per_knot", [1, 1.852, 1852 / 3600])
def test_the_units_of_motion_are_measured_against_the_positions(tmp_path, per_knot):
    frame = own_names(alt=REPORTS["altitude"], groundspeed=480 * per_knot)
    assert_reads_right(read(tmp_path, frame.assign(vertical_rate=frame["vertical_rate"] * 0.00508)))


def test_motion_that_fits_no_unit_is_derived_instead(tmp_path):
    frame = own_names(alt=REPORTS["altitude"], groundspeed=0.78, track=np.radians(REPORTS["track"]))
    recording = read(tmp_path, frame)
    assert "Derived from the positions: groundspeed, track." in recording.notes
    assert clean(recording.reports)[0].loc[5, "groundspeed"] == pytest.approx(480, abs=2)


def test_unknown_headers_are_mapped(tmp_path):
    frame = table().rename(columns={"latitude": "north", "altitude": "Z"})
    with pytest.raises(Refusal, match=r"for latitude, altitude.*'north'.*--column latitude="):
        read(tmp_path, frame)
    with pytest.raises(Refusal, match="no column 'y'"):
        read(tmp_path, frame, columns={"latitude": "y"})
    with pytest.raises(Refusal, match="'y' is not a field"):
        read(tmp_path, frame, columns={"y": "north"})
    assert_reads_right(read(tmp_path, frame, columns={"latitude": "north", "altitude": "z"}))


def test_two_columns_of_one_name_are_not_chosen_between(tmp_path):
    frame = table().assign(other=1.0).rename(columns={"other": "latitude"})
    with pytest.raises(Refusal, match="Two columns are called 'latitude'"):
        read(tmp_path, frame)


def test_an_identity_that_aircraft_share_is_refused(tmp_path):
    frame = table().drop(columns=["icao24", "callsign"]).assign(Aircraft="A320")
    with pytest.raises(Refusal, match="'Aircraft' does not tell aircraft apart"):
        read(tmp_path, frame)


@pytest.mark.parametrize("field", ["timestamp", "callsign", "latitude", "altitude"])
def test_a_needed_column_that_is_empty_is_refused(tmp_path, field):
    with pytest.raises(Refusal, match="No row has a time, an identity, a position and an altitude"):
        read(tmp_path, table().drop(columns="icao24").assign(**{field: ""}))


def test_date_and_time_in_two_columns(tmp_path):
    frame = table("%H:%M:%S").rename(columns={"timestamp": "UTC time"}).assign(Date="2026-06-01")
    assert_reads_right(read(tmp_path, frame))


def test_times_that_lost_their_seconds_are_refused(tmp_path):
    with pytest.raises(Refusal, match=r"Row 3 .* lost their seconds"):
        read(tmp_path, table("%Y-%m-%d %H:%MZ"))


def test_positions_in_degrees_and_minutes(tmp_path):
    frame = table().head(1).assign(latitude="46°30'S", longitude="0071500W")
    assert read(tmp_path, frame).reports.loc[0, ["latitude", "longitude"]].tolist() == [
        -46.5,
        -7.25,
    ]


def test_swapped_axes_are_refused_where_they_show(tmp_path):
    with pytest.raises(Refusal, match=r"Row 2: '151.2' is not a latitude.*swapped"):
        read(tmp_path, table().assign(latitude=151.2, longitude=-33.9))


def test_longitudes_past_180_and_the_point_zero_zero_are_places(tmp_path):
    frame = table().head(2).assign(latitude=0.0, longitude=[0.0, 190.0])
    assert read(tmp_path, frame).reports["longitude"].tolist() == [0, -170]


def test_a_few_unreadable_cells_are_reported_and_many_refused(tmp_path):
    frame = table().astype(object)
    frame.loc[3, "latitude"], frame.loc[4, "timestamp"], frame.loc[5, "altitude"] = (
        "#REF!",
        "",
        "n/a",
    )
    recording = read(tmp_path, frame)
    assert any(note.startswith("Row 5: '#REF!' in 'latitude'") for note in recording.notes)
    assert recording.dropped == {"no time": 1}
    assert clean(recording.reports)[1] == {JUST_PLACED: 1, "no usable altitude": 1}
    frame.loc[3:9, "latitude"] = "north"
    with pytest.raises(Refusal, match="Row 5: 'north' in 'latitude' is not a latitude"):
        read(tmp_path, frame)


def test_callsigns_lose_padding_and_control_characters(tmp_path):
    frame = table().head(2).assign(icao24=["4B1801", None], callsign=["swr1\x1b@@", " 0042 "])
    names = read(tmp_path, frame).reports[["icao24", "callsign"]]
    assert names.to_numpy().tolist() == [["4b1801", "SWR1"], ["0042", "0042"]]


def test_flightradar24(tmp_path):
    recording = read(
        tmp_path,
        "Timestamp,UTC,Callsign,Position,Altitude,Speed,Direction\n"
        '1780315200,2026-06-01T12:00:00Z,,"-33.9461,151.1772",0,140,168\n'
        '1780315210,2026-06-01T12:00:10Z,,"-33.9531,151.179",325,155,168\n'
        '1780315220,2026-06-01T12:00:20Z,QFA1,"-33.9603,151.1808",800,160,168\n',
    )
    cleaned, dropped = clean(recording.reports)
    assert (recording.format, dropped) == ("Flightradar24 CSV", {"on the ground": 1})
    assert cleaned.iloc[0, :8].tolist() == [
        1780315210000,
        "QFA1",
        "",
        -33.9531,
        151.179,
        325,
        155,
        168,
    ]


@pytest.mark.parametrize(
    "column",
    [
        {"nav_altitude_mcp": 37_000},
        {"CFL": 370},
        {"Cleared level": "FL370"},
        {"Selected altitude (m)": 11_277.6},
        {"selected_altitude": 11_277.6},
    ],
)
def test_a_selected_level_is_read_in_the_unit_that_fits(tmp_path, column):
    reports = read(tmp_path, table().assign(**column)).reports
    assert np.allclose(reports["selected_altitude"], 37_000)


def test_a_selected_level_that_fits_no_unit_is_left_out(tmp_path):
    recording = read(tmp_path, table().assign(CFL=37))
    assert "selected_altitude" not in recording.reports
    assert any("'CFL' names no unit" in note for note in recording.notes)


def test_a_flight_in_cruise_counts_though_it_is_flagged_from_its_first_report(tmp_path):
    cleaned, _ = clean(read(tmp_path, table().assign(onground=True)).reports)
    later = REPORTS[REPORTS["time_ms"] > REPORTS["time_ms"].min()]
    assert np.allclose(cleaned["altitude"], later["altitude"])


def test_a_parked_aircraft_that_is_listed_with_its_cruise_stays_down(tmp_path):
    parked = table().assign(onground=True, latitude=46.5, longitude=8 + np.arange(20) / 1e4)
    assert clean(read(tmp_path, parked).reports)[0].empty


def by_aircraft(*starts_s):
    """Each aircraft for 90 s, with seconds since midnight."""
    one = table()[:10]
    return pd.concat(
        one.assign(icao24=f"abc00{number}", timestamp=start_s + 10 * one.index)
        for number, start_s in enumerate(starts_s)
    )


@pytest.mark.parametrize("piece_bytes", [10**6, 700])
@pytest.mark.parametrize("last_s", [86_300, 86_310, 86_350], ids=["23:59:50", "24:00", "beyond"])
def test_a_day_sorted_by_aircraft_is_one_day(tmp_path, monkeypatch, last_s, piece_bytes):
    in_small_pieces(monkeypatch, piece_bytes, 1000)
    frame = by_aircraft(last_s, 0, 60_000, 30_000)
    recording = read(tmp_path, frame, timezone="UTC", date=datetime.date(1999, 1, 1))
    assert sorted(recording.reports["time_ms"] / 1000 - 915_148_800) == sorted(frame["timestamp"])


@pytest.mark.parametrize("in_time", [False, True])
def test_flights_past_midnight_among_rows_out_of_order_are_refused(tmp_path, in_time):
    frame = by_aircraft(30_000, 60_000, 86_350, 86_355)
    frame = frame.sort_values("timestamp") if in_time else frame
    frame = pd.concat([frame, frame[:1].assign(timestamp=84_000)])
    frame["timestamp"] %= 86_400
    with pytest.raises(Refusal, match="out of order"):
        read(tmp_path, frame, timezone="UTC", date=datetime.date(1999, 1, 1))


def test_position_times_without_a_zone_are_utc(tmp_path):
    frame = table().assign(last_position=table("%Y-%m-%d %H:%M:%S")["timestamp"])
    old = frame[-1:].assign(timestamp="2026-06-01T12:03:00Z")
    recording = read(tmp_path, pd.concat([frame, old]))
    assert recording.dropped == {"stale position": 1}
    assert_reads_right(recording)


@pytest.mark.parametrize(
    "cells",
    [
        table("%Y-%m-%d %H:%M:%S", "America/New_York")["timestamp"],
        table("%d/%m/%Y %H:%M:%SZ")["timestamp"],
        "12:00:00",
        0.5,
    ],
    ids=["local", "no date order", "no date", "an age"],
)
def test_position_times_that_cannot_be_read_are_left_out(tmp_path, cells):
    recording = read(tmp_path, table().assign(last_position=cells))
    assert "'last_position' does not fit the rows' times, so it is not used." in recording.notes
    assert_reads_right(recording)
