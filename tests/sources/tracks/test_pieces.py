"""A file that is read in pieces gives what it gives when it is read at once."""

import datetime
import gzip
import json
from functools import cache

import dpkt
import numpy as np
import pandas as pd
import pytest

from odm.errors import Refusal
from odm.sources import files, pieces
from odm.sources.tracks.formats import ReadOptions, read_parts, read_recording
from tests.data import CASES, FORMATS
from tests.feeds import sbs_lines, snapshots
from tests.recordings import half_hour, in_small_pieces
from tests.sources.tracks.test_cat062 import blocks, capture, end_of_batch, raw

MARCH = ReadOptions(timezone="UTC", date=datetime.date(2026, 3, 14))


@cache
def reports():
    return half_hour()[0].sort_values("time_ms", kind="stable")


def table(time_format="%Y-%m-%dT%H:%M:%SZ"):
    time = pd.to_datetime(reports()["time_ms"], unit="ms").dt.strftime(time_format)
    return reports().drop(columns="time_ms").assign(timestamp=time)


def faulty_snapshots():
    """With minutes of an empty sky, of lost positions, and of geometric altitudes alone."""
    listed = snapshots(reports())
    for number, snapshot in enumerate(listed):
        minute = 30 * number // len(listed)
        snapshot["now"] -= 7168 * 86_400 * (number == 40)
        snapshot["aircraft"] *= minute not in (14, 15)
        for place, aircraft in enumerate(snapshot["aircraft"]):
            aircraft["alt_geom"] = aircraft["alt_baro"] + 500
            aircraft["seen_pos"] = 70 if minute in (7, 8, 22) and place else 1.5
            aircraft["seen"] = 1
            if place == 1 and minute > 9:
                del aircraft["alt_baro"]
    return listed


@cache
def packets():
    """Each aircraft is named only in the fifth minute of every ten."""
    sparse = reports()[::2]
    named = blocks(sparse, identified=lambda report: report.time_ms // 60_000 % 10 == 5)
    return [(time_s, block + end_of_batch(time_s)) for time_s, block in named]


def joined(folder, pattern):
    return b"\n".join(path.read_bytes() for path in sorted((CASES / folder).glob(pattern)))


FILES = {
    "csv in any order": lambda: table().sample(frac=1, random_state=0).to_csv(index=False),
    "csv with quoted lines": lambda: table().assign(remark='a\n"b",\nc').to_csv(index=False),
    "csv, gzip": lambda: gzip.compress(table().to_csv(index=False).encode()),
    "times of day": lambda: table("%H:%M:%S").to_csv(index=False),
    "a spreadsheet": (FORMATS / "spreadsheet.csv").read_bytes,
    "opensky": (FORMATS / "opensky.csv").read_bytes,
    "parquet": lambda: pd.concat([table()] * 12).to_parquet(index=False),
    "json list": lambda: table().assign(note='"}, {[\\').to_json(orient="records"),
    "json lines": lambda: table().to_json(orient="records", lines=True),
    "snapshots": lambda: "\n".join(map(json.dumps, faulty_snapshots())),
    "snapshots in a list": lambda: json.dumps(faulty_snapshots(), indent=1),
    "snapshots end to end": lambda: "".join(map(json.dumps, faulty_snapshots())),
    "vatsim": lambda: joined("vatsim-snapshots", "*.json*"),
    "sbs": lambda: "".join(sbs_lines(reports())),
    "cat062": lambda: raw(packets()),
    "pcap": lambda: capture(packets()),
    "pcapng": lambda: capture(packets(), dpkt.pcapng.Writer),
    "so6": lambda: joined("so6", "*.so6"),
    "flight points": lambda: joined("flight-points", "[!e]*.csv*"),
}


def saved(folder, content):
    (folder / "file").write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / "file"


def in_order(recording):
    return recording.reports.sort_values(list(recording.reports), ignore_index=True)


@pytest.mark.parametrize("kind", FILES)
def test_pieces_give_what_the_whole_gives(tmp_path, monkeypatch, kind):
    path = saved(tmp_path, FILES[kind]())
    options = MARCH if kind in ("times of day", "sbs", "cat062") else ReadOptions()
    whole = read_recording(path, options)
    in_small_pieces(monkeypatch, len(files.read_content(path)) // 4, len(whole.reports) // 5)
    parts = list(read_parts(path, options, tmp_path))
    times = [part.reports["time_ms"] for part in parts if len(part.reports)]
    assert len(times) >= 4 and (np.diff([(t.min(), t.max()) for t in times], axis=0) > 0).all()

    streamed = read_recording(path, options)
    pd.testing.assert_frame_equal(in_order(streamed), in_order(whole))
    for name in ("format", "rows_read", "dropped", "notes", "fingerprint"):
        assert getattr(streamed, name) == getattr(whole, name)
    assert streamed.alive_s.tolist() == whole.alive_s.tolist()
    assert streamed.blind_s.tolist() == whole.blind_s.tolist()
    assert kind != "snapshots" or min(len(whole.alive_s), len(whole.blind_s)) > 0


def spoilt(text, line, old, new):
    lines = text.splitlines(keepends=True)
    lines[line - 1] = lines[line - 1].replace(old, new, 1)
    return "".join(lines)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: spoilt(table().to_csv(index=False), 500, ",", ",,"), "Row 500 has 10 values"),
        (lambda: spoilt(FILES["json lines"](), 500, ":", ""), "damaged at line 500 "),
        (lambda: spoilt(FILES["snapshots"](), 100, "now", "then"), "Snapshot 100 is not"),
        (lambda: FILES["csv, gzip"]()[:-30], "cut short"),
        (lambda: FILES["json list"]()[:-1], "cut short"),
        (lambda: FILES["cat062"]()[:-30], r"Data block \d{3}, at byte \d\d,\d{3}, is cut"),
    ],
)
def test_a_late_fault_is_named_as_in_a_small_file(tmp_path, monkeypatch, content, message):
    path, said = saved(tmp_path, content()), []
    for _ in range(2):
        with pytest.raises(Refusal, match=message) as refusal:
            read_recording(path, MARCH)
        said.append(str(refusal.value).partition("(")[0])
        in_small_pieces(monkeypatch, max(path.stat().st_size // 4, 20_000), 200)
    assert said[0] == said[1]


def test_later_pieces_keep_the_first_ones_date_order_and_unit(tmp_path, monkeypatch):
    noon = table("%H:%M:%SZ").query("timestamp > '12'")
    days = [
        noon.assign(timestamp=day + noon["timestamp"], altitude=noon["altitude"] / share)
        for day, share in (("31/03/2026 ", 1), ("01/04/2026 ", 4), ("04/13/2026 ", 1))
    ]
    path = saved(tmp_path, pd.concat(days[:2]).rename(columns={"altitude": "alt"}).to_csv())
    whole = read_recording(path)
    in_small_pieces(monkeypatch, path.stat().st_size // 4, 200)
    pd.testing.assert_frame_equal(in_order(read_recording(path)), in_order(whole))
    with pytest.raises(Refusal, match=r"day (first|and month)"):
        read_recording(saved(tmp_path, pd.concat(days).to_csv()))


def test_feet_that_show_only_in_a_later_piece_are_not_read_as_metres(tmp_path, monkeypatch):
    rows = table().rename(columns={"altitude": "baroaltitude", "groundspeed": "velocity"})
    high = (np.arange(len(rows)) > len(rows) / 2) & (np.arange(len(rows)) % 3 == 0)
    path = saved(tmp_path, rows.assign(baroaltitude=np.where(high, 24_000, 9_000)).to_csv())
    whole = read_recording(path)
    assert whole.reports["altitude"].min() == 9_000
    in_small_pieces(monkeypatch, path.stat().st_size // 4, 200)
    with pytest.raises(Refusal, match="--altitude-unit"):
        read_recording(path)
    streamed = read_recording(path, ReadOptions(altitude_unit="ft"))
    assert sorted(streamed.reports["altitude"]) == sorted(whole.reports["altitude"])


def test_geometric_altitudes_are_corrected_by_those_of_other_pieces(tmp_path, monkeypatch):
    rows = table().dropna(subset="altitude")
    metres = rows.pop("altitude") * 0.3048
    both = rows.assign(**{"altitude (m)": metres, "geoaltitude": metres + 150})
    copies = [both.assign(icao24=f"{n}" + both["icao24"].str[1:]) for n in range(4)]
    lacking = [each.assign(**{"altitude (m)": np.nan}) for each in copies[2:]]
    path = saved(tmp_path, pd.concat([*copies[:2], *lacking]).to_csv(index=False))
    whole = read_recording(path)
    assert len(whole.reports) == 4 * len(rows)
    in_small_pieces(monkeypatch, path.stat().st_size // 7, 10 * len(rows))
    pd.testing.assert_frame_equal(in_order(read_recording(path)), in_order(whole))


def test_what_cannot_be_cut_keeps_a_limit(tmp_path, monkeypatch):
    path = saved(tmp_path, table().to_json(orient="split"))
    monkeypatch.setattr(pieces, "PIECE_BYTES", 5_000)
    assert len(read_recording(path).reports) == len(reports())
    monkeypatch.setattr(files, "MAX_BYTES", 20_000)
    with pytest.raises(Refusal, match="limit of"):
        read_recording(path)
