import datetime
import io
import struct
import threading

import dpkt
import numpy as np
import pandas as pd
import pytest
from asterix.generated import Cat_034_1_29, Cat_062_1_19, Cat_065_1_5

from odm.airspace.cleaning import clean
from odm.airspace.states import states_at
from odm.errors import Refusal
from odm.sources.feeds import folder
from odm.sources.recording import NO_OPTIONS
from odm.sources.tracks.formats import read_recording
from tests.data import FORMATS
from tests.recordings import REPORTS, assert_gives_expected_counts, read
from tests.traffic import NOON_S

JUNE = datetime.date(2026, 6, 1)
SOURCE = (("SAC", 25), ("SIC", 100))


def record(report, number, identified, changes):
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
    items = {name: item for name, item in (items | changes).items() if item is not None}
    return Cat_062_1_19.cv_record.create(items)


def status(**flags):
    """I062/080, with every flag but these at zero."""
    octets = (
        "MON SPI MRH SRC CNF",
        "SIM TSE TSB FPC AFF STP KOS",
        "AMA MD4 ME MI MD5",
        "CST PSR SSR MDS ADS SUC AAC",
        "SDS EMS PFT FPLT",
    )
    return {"080": tuple((*((n, flags.get(n, 0)) for n in o.split()), None) for o in octets)}


def end_of_batch(time_s):
    end = Cat_065_1_5.cv_record.create({"000": 2, "010": SOURCE, "030": (time_s % 86_400.0, "s")})
    return Cat_065_1_5.create([end]).unparse().to_bytes()


def blocks(reports, identified=lambda report: True, changes=lambda report: {}):
    """Each instant's time in seconds and its data block."""
    numbers = {address: n for n, address in enumerate(reports["icao24"].unique(), start=1)}
    for time_ms, batch in reports.groupby("time_ms"):
        records = [
            record(r, numbers[r.icao24], identified(r), changes(r)) for r in batch.itertuples()
        ]
        yield time_ms / 1000, Cat_062_1_19.create(records).unparse().to_bytes()


def raw(packets):
    return b"".join(block for _, block in packets)


def ip_packet(payload):
    udp = dpkt.udp.UDP(dport=8600, ulen=8 + len(payload), data=payload)
    return bytes(dpkt.ip.IP(p=dpkt.ip.IP_PROTO_UDP, data=udp))


VLAN = b"\x00\x07\x08\x00"  # number 7, holding IPv4
LINKS = {  # the link type, and what stands before the IP packet
    "ethernet": (1, bytes(12) + b"\x08\x00"),
    "vlan": (1, bytes(12) + b"\x81\x00" + VLAN),
    "sll": (113, bytes(14) + b"\x08\x00"),
    "sll and vlan": (113, bytes(14) + b"\x81\x00" + VLAN),
    "sll2 and vlan": (276, b"\x81\x00" + bytes(18) + VLAN),
    "loopback": (0, b"\x02\0\0\0"),
    "ip": (101, b""),
}


def capture(packets, writer=dpkt.pcap.Writer, delay_s=0.4, link="ethernet"):
    file = writer(content := io.BytesIO(), snaplen=65_535, linktype=LINKS[link][0])
    for time_s, payload in packets:
        file.writepkt(LINKS[link][1] + ip_packet(payload), time_s + delay_s)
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
    packets = [
        *blocks(REPORTS),
        (NOON_S + 100, north.unparse().to_bytes()),
        (NOON_S + 101, b"a time server's reply"),
        (NOON_S + 300, end_of_batch(NOON_S + 300)),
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


@pytest.mark.parametrize("link", LINKS)
def test_every_kind_of_link(tmp_path, link):
    recording = read(tmp_path, capture(blocks(REPORTS), link=link))
    assert sorted(recording.reports["time_ms"]) == sorted(REPORTS["time_ms"])


@pytest.mark.parametrize("order", "<>")
def test_each_interface_of_a_pcapng_has_its_own_link_and_clock(tmp_path, order):
    def block(kind, layout, *values, rest=b""):
        body = struct.pack(order + layout, *values) + rest + bytes(-len(rest) % 4)
        size = struct.pack(f"{order}I", len(body) + 12)
        return struct.pack(f"{order}I", kind) + size + body + size

    content = block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1)
    content += block(1, "HHI", 220, 0, 0) + block(1, "HHI", 1, 0, 0)  # USB, then Ethernet
    content += block(1, "HHIHHB3xI", 113, 0, 0, 9, 1, 9, 0)  # SLL, in nanoseconds
    for number, (time_s, payload) in enumerate(blocks(REPORTS)):
        interface, link, power = (2, "sll", 9) if number % 2 else (1, "ethernet", 6)
        frame, ticks = LINKS[link][1] + ip_packet(payload), int(time_s) * 10**power
        sizes = len(frame), len(frame)
        content += block(6, "5I", interface, *divmod(ticks, 2**32), *sizes, rest=frame)
    assert sorted(read(tmp_path, content).reports["time_ms"]) == sorted(REPORTS["time_ms"])


@pytest.mark.parametrize("writer", [dpkt.pcap.Writer, dpkt.pcapng.Writer])
def test_any_damage_to_a_capture_gives_reports_or_a_refusal(tmp_path, writer):
    rng, content = np.random.default_rng(0), capture(blocks(REPORTS.iloc[[0, 1, 10]]), writer)
    outcomes = set()
    for _ in range(60):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(4, len(content), 2)] = rng.integers(0, 256, 2)
        try:
            outcomes.add(read(tmp_path, damaged.tobytes()).format)
        except Refusal:
            outcomes.add("refused")
    assert outcomes == {"ASTERIX CAT062 in a pcap", "refused"}


@pytest.mark.parametrize("writer", [dpkt.pcap.Writer, dpkt.pcapng.Writer])
@pytest.mark.parametrize("finished_s", [0, 30], ids=["resting", "growing"])
def test_a_watched_capture_is_read_up_to_its_last_whole_packet(
    tmp_path, monkeypatch, writer, finished_s
):
    monkeypatch.setattr(folder, "FINISHED_S", finished_s)
    content, stop = capture(blocks(REPORTS), writer), threading.Event()
    (inbox := tmp_path / "inbox").mkdir()
    events = folder.listen(inbox, NO_OPTIONS, 0.01, tmp_path / "memory", stop, 0)
    (deadline := threading.Timer(60, stop.set)).start()
    try:
        (inbox / "radar.pcap").write_bytes(content[:-9])
        assert len(next(events).recording.reports) == 18
        (inbox / "radar.pcap").write_bytes(content)
        assert len(next(events).recording.reports) == 20
    finally:
        deadline.cancel()


@pytest.mark.parametrize("first_s", [-2, 0])
def test_a_raw_file_that_starts_at_midnight_is_of_the_day_that_begins(tmp_path, first_s):
    reports = REPORTS.assign(time_ms=REPORTS["time_ms"] + 1000 * (first_s - 43_200))
    recording = read(tmp_path, raw(blocks(reports)), date=JUNE)
    assert sorted(recording.reports["time_ms"]) == sorted(reports["time_ms"])


def test_a_raw_file_may_begin_with_a_large_block(tmp_path):
    crowd = REPORTS.iloc[[0] * 80].assign(icao24=[f"4b18{n:02x}" for n in range(80)])
    assert len(read(tmp_path, raw(blocks(crowd)), date=JUNE).reports) == 80


def second(changes):
    return lambda report: changes if report.callsign == "TST2" else {}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (status(SIM=1), "simulated track"),
        (status(PFT=1), "potentially false track"),
        (status(FPLT=1), "track from a flight plan alone"),
        ({"130": (9000.0, "ft"), "136": None}, "only a geometric altitude"),
    ],
)
def test_tracks_that_are_left_out(tmp_path, changes, reason):
    recording = read(tmp_path, capture(blocks(REPORTS, changes=second(changes))))
    assert (set(recording.reports["callsign"]), recording.dropped) == ({"TST1"}, {reason: 10})


@pytest.mark.parametrize("vehicle", [{"300": 16}, {"380": {"EMC": 21}}])
def test_a_vehicle_that_says_so_once_is_never_a_flight(tmp_path, vehicle):
    car = REPORTS.head(10).assign(
        altitude=1400.0, groundspeed=50.0, longitude=8 + np.arange(10) / 300
    )
    once = blocks(car, changes=lambda report: vehicle if report.Index == 4 else {})
    assert clean(read(tmp_path, capture(once)).reports)[1] == {"on the ground": 10}


def test_a_track_ends_with_its_last_message_and_its_number_is_free(tmp_path):
    def changes(report):
        return {"040": 7} | status(TSE=int(report.Index == 4))

    # The number passes to a flight that sends no address.
    one_then_another = REPORTS.iloc[[0, 1, 2, 3, 4, 16, 17]]
    packets = blocks(one_then_another, lambda report: report.callsign == "TST1", changes)
    cleaned, _ = clean(read(tmp_path, capture(packets)).reports)
    states = states_at(cleaned, [NOON_S + 39, NOON_S + 40, NOON_S + 60])
    assert states[["time_s", "icao24"]].to_numpy().tolist() == [
        [NOON_S + 39, "040012"],
        [NOON_S + 60, "track 7 of 25/100"],
    ]


@pytest.mark.parametrize("identified", [False, True])
def test_two_trackers_copies_of_a_flight_count_once(tmp_path, identified):
    other = {"010": (("SAC", 25), ("SIC", 101))}
    shifted = REPORTS.assign(time_ms=REPORTS["time_ms"] + 1000, latitude=REPORTS["latitude"] + 1e-3)
    packets = [
        *blocks(REPORTS, identified=lambda _: identified),
        *blocks(shifted, identified=lambda _: False, changes=lambda _: other),
    ]
    cleaned, _ = clean(read(tmp_path, capture(sorted(packets))).reports)
    assert len(states_at(cleaned, [NOON_S + 60])) == 2


def test_an_aircraft_stays_when_one_of_two_trackers_ends_its_track(tmp_path):
    low = REPORTS.head(10).assign(altitude=9000.0)
    other = {"010": (("SAC", 25), ("SIC", 101))} | status(TSE=1)
    ending = blocks(low[4:5].assign(time_ms=1000 * (NOON_S + 42)), changes=lambda _: other)
    cleaned, _ = clean(read(tmp_path, capture(sorted([*blocks(low), *ending]))).reports)
    assert len(states_at(cleaned, [NOON_S + 45])) == 1


CARTESIAN = {"105": None, "100": (("X", (1000.0, "m")), ("Y", (2000.0, "m")))}


@pytest.mark.parametrize(
    ("changes", "damage", "alive"),
    [(CARTESIAN, 0, False), ({"136": None}, 0, False), ({}, 9, False), (status(PFT=1), 0, True)],
)
def test_ends_of_batch_show_an_empty_sky_only_without_traffic(tmp_path, changes, damage, alive):
    later = REPORTS.iloc[[0, 10]].assign(time_ms=1000 * (NOON_S + 290))
    [(time_s, block)] = blocks(later, changes=lambda _: changes)
    end = (time_s, end_of_batch(time_s))
    packets = [*blocks(REPORTS), end, (time_s, block[: len(block) - damage]), end]
    assert read(tmp_path, capture(packets)).alive_s.tolist() == [NOON_S + 300] * alive


def test_a_file_of_cartesian_positions_is_refused_with_the_cause(tmp_path):
    packets = [(t, b + end_of_batch(t)) for t, b in blocks(REPORTS, changes=lambda _: CARTESIAN)]
    with pytest.raises(Refusal, match=r"only a Cartesian position: 20.*I062/105"):
        read(tmp_path, capture(packets))


@pytest.mark.parametrize(
    ("derived", "selected_ft"),
    [
        ({}, 33_000),
        ({"FSS": (("MV", 0), ("AH", 0), ("AM", 0), ("ALT", (37_000.0, "ft")))}, 37_000),
        ({"SAL": (("SAS", 1), ("SRC", 2), ("ALT", (36_000.0, "ft")))}, 36_000),
        ({"SAL": (("SAS", 1), ("SRC", 1), ("ALT", (35_000.0, "ft")))}, 33_000),
        (
            {
                "SAL": (("SAS", 1), ("SRC", 2), ("ALT", (4000.0, "ft"))),
                "BPS": (0, ("BPS", (233.2, "mb"))),
            },
            3451,
        ),
    ],
)
def test_the_selected_level_comes_before_the_cleared_one(tmp_path, derived, selected_ft):
    items = {"380": {"ADR": 1} | derived, "390": {"CFL": (330.0, "FL")}}
    recording = read(tmp_path, raw(blocks(REPORTS[:2], changes=lambda _: items)), date=JUNE)
    assert recording.reports["selected_altitude"].tolist() == pytest.approx(
        [selected_ft] * 2, abs=4
    )
