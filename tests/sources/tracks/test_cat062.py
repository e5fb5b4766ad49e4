import datetime
import io

import dpkt
import numpy as np
import pandas as pd
import pytest
from asterix.generated import Cat_034_1_29, Cat_062_1_19, Cat_065_1_5

from odm.airspace.cleaning import clean
from odm.errors import Refusal
from odm.sources.tracks.formats import read_recording
from tests.data import FORMATS
from tests.recordings import REPORTS, assert_gives_expected_counts, read
from tests.traffic import NOON_S

JUNE = datetime.date(2026, 6, 1)
SOURCE = (("SAC", 25), ("SIC", 100))


def record(report, number, identified):
    speed, course = report.groundspeed * 1852 / 3600, np.radians(report.track)
    items = {
        "010": SOURCE,
        "040": number,
        "070": (report.time_ms / 1000 % 86_400, "s"),
        "105": (("LAT", (report.latitude, "°")), ("LON", (report.longitude, "°"))),
        "136": (report.altitude / 100, "FL"),
        "185": (("VX", (speed * np.sin(course), "m/s")), ("VY", (speed * np.cos(course), "m/s"))),
        "220": (report.vertical_rate, "ft/min"),
    }
    if identified:
        items["380"] = {"ADR": int(report.icao24, 16), "ID": report.callsign}
    return Cat_062_1_19.cv_record.create(items)


def blocks(reports, identified=lambda report: True):
    """Each instant's time in seconds and its data block."""
    numbers = {address: n for n, address in enumerate(reports["icao24"].unique(), start=1)}
    for time_ms, batch in reports.groupby("time_ms"):
        records = [record(r, numbers[r.icao24], identified(r)) for r in batch.itertuples()]
        yield time_ms / 1000, Cat_062_1_19.create(records).unparse().to_bytes()


def raw(packets):
    return b"".join(block for _, block in packets)


def capture(packets, writer=dpkt.pcap.Writer, delay_s=0.4):
    file = writer(content := io.BytesIO(), snaplen=65_535)
    for time_s, payload in packets:
        udp = dpkt.udp.UDP(dport=8600, ulen=8 + len(payload), data=payload)
        frame = dpkt.ethernet.Ethernet(data=dpkt.ip.IP(p=dpkt.ip.IP_PROTO_UDP, data=udp))
        file.writepkt(bytes(frame), time_s + delay_s)
    return content.getvalue()


@pytest.mark.parametrize("save", [raw, capture, lambda p: capture(p, dpkt.pcapng.Writer)])
def test_tracks_come_back_as_they_were_encoded(tmp_path, save):
    now_and_then = blocks(REPORTS, identified=lambda report: report.time_ms % 40_000 == 10_000)
    recording = read(tmp_path, save(now_and_then), date=JUNE if save is raw else None)
    cleaned, _ = clean(recording.reports)
    pd.testing.assert_frame_equal(cleaned[REPORTS.columns], REPORTS, rtol=0, atol=0.5)
    assert np.allclose(cleaned["longitude"], REPORTS["longitude"], rtol=0, atol=1e-5)


def test_without_an_address_the_track_number_is_the_identity(tmp_path):
    recording = read(tmp_path, capture(blocks(REPORTS, identified=lambda report: False)))
    assert set(recording.reports["icao24"]) == {"track 1 of 25/100", "track 2 of 25/100"}


def test_a_track_captured_after_midnight_keeps_its_day(tmp_path):
    late = REPORTS.head(1).assign(time_ms=(NOON_S + 43_199) * 1000)
    recording = read(tmp_path, capture(blocks(late), delay_s=2))
    assert recording.reports["time_ms"].tolist() == late["time_ms"].tolist()


def test_other_traffic_is_counted_and_ends_of_batch_show_life(tmp_path):
    north = Cat_034_1_29.create([Cat_034_1_29.cv_record.create({"000": 1, "010": SOURCE})])
    end = Cat_065_1_5.cv_record.create({"000": 2, "010": SOURCE, "030": (43_500.0, "s")})
    packets = [
        *blocks(REPORTS),
        (NOON_S + 100, north.unparse().to_bytes()),
        (NOON_S + 101, b"a time server's reply"),
        (NOON_S + 300, Cat_065_1_5.create([end]).unparse().to_bytes()),
    ]
    recording = read(tmp_path, capture(packets))
    assert sorted(recording.dropped.values()) == [1, 1]
    assert recording.alive_s.tolist() == [NOON_S + 300]
    with pytest.raises(Refusal, match="no ASTERIX CAT062 track"):
        read(tmp_path, north.unparse().to_bytes() * 5, date=JUNE)


def test_raw_data_needs_a_date(tmp_path):
    with pytest.raises(Refusal, match="--date"):
        read(tmp_path, raw(blocks(REPORTS)))


@pytest.mark.parametrize(("save", "where"), [(raw, "Data block 10"), (capture, "packet 10")])
def test_a_cut_file_is_refused(tmp_path, save, where):
    with pytest.raises(Refusal, match=where):
        read(tmp_path, save(blocks(REPORTS))[:-9], date=JUNE)


def test_the_half_hour_across_midnight(tmp_path):
    packets = list(blocks(read_recording(FORMATS / "plain.csv").reports))
    assert_gives_expected_counts(read(tmp_path, raw(packets), date=datetime.date(2026, 3, 14)))
    assert_gives_expected_counts(read(tmp_path, capture(packets)))
