"""A file that is read in pieces gives what it gives when it is read at once."""

import datetime
import gzip
import json
import zlib
from dataclasses import replace
from functools import cache

import dpkt
import numpy as np
import pandas as pd
import pytest

from odm.errors import Refusal
from odm.sources import files, pieces, survey
from odm.sources.tracks.formats import ReadOptions, read_parts, read_recording, read_trajectories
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


def random_size(path, seed):
    count = np.random.default_rng(zlib.crc32(seed.encode())).uniform(3, 5.5)
    return int(len(files.read_content(path)) / count)


def in_order(recording):
    return recording.reports.sort_values(list(recording.reports), ignore_index=True)


@pytest.mark.parametrize("kind", FILES)
def test_pieces_give_what_the_whole_gives(tmp_path, monkeypatch, kind):
    path = saved(tmp_path, FILES[kind]())
    options = MARCH if kind in ("times of day", "sbs", "cat062") else ReadOptions()
    whole = read_recording(path, options)
    in_small_pieces(monkeypatch, random_size(path, kind), len(whole.reports) // 5)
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


def changed(frame, start, end, **cells):
    """Other cells between two shares of the rows."""
    frame = frame.astype(dict.fromkeys(cells, object))
    frame.iloc[
        int(start * len(frame)) : int(end * len(frame)), frame.columns.get_indexer(cells)
    ] = list(cells.values())
    return frame


def csv(frame):
    return frame.to_csv(index=False)


def json_lines(frame):
    """A record lacks the keys for which it has no value."""
    records = frame.to_dict("records")
    return "\n".join(json.dumps({k: v for k, v in r.items() if v == v}) for r in records)


def with_trails(frame):
    trail = pd.Series([[{"lat": 1, "lon": 2}] * 2] * len(frame), frame.index)
    return frame.assign(trail=trail)


def unknown_snapshots():
    """The sky is empty at first, and the snapshots then name their aircraft in another way."""
    empty = [{"time": 1_773_500_000 + n, "planes": [], "motto": "x" * 500} for n in range(150)]
    frame = changed(table().drop(columns="timestamp"), 0, 0.4, icao24=np.nan)
    listed = frame.groupby(reports()["time_ms"])
    full = [
        {"time": ms // 1000, "planes": json.loads(r.to_json(orient="records"))} for ms, r in listed
    ]
    return "\n".join(map(json.dumps, empty + full))


def one_flight():
    """Flightradar24's download, with a callsign that is heard late and changes."""
    own = table()[lambda rows: rows["icao24"] == rows["icao24"].mode()[0]]
    position = own["latitude"].astype("str") + "," + own["longitude"].astype("str")
    own = own[["timestamp", "altitude"]].assign(position=position, speed=450, direction=90)
    own = changed(own.assign(callsign=""), 0.5, 0.55, callsign="TST1")
    return csv(changed(own, 0.7, 0.72, callsign="TST2"))


def garbled(text, start, end, junk="junk " * 12):
    lines = text.splitlines()
    span = range(int(start * len(lines)), int(end * len(lines)))
    return "\n".join(junk if n in span else line for n, line in enumerate(lines)) + "\n"


def dated_table(*days):
    clock = table("%H:%M:%SZ")
    day = np.array(days)[np.arange(len(clock)) * len(days) // len(clock)]
    return clock.assign(timestamp=day + clock["timestamp"])


def own_names():
    return table().rename(columns={"icao24": "Mode S", "altitude": "alt"})


def reversed_points():
    """Each point comes after a later one of the same second."""
    points = pd.read_csv(CASES / "flight-points" / "flight-points.csv")
    later = points.assign(**{"Sequence Number": points["Sequence Number"] + 0.5, "Latitude": 46})
    return pd.concat([later, points])


# Files whose parts, each taken by itself, would be read in another way. With each, what is said.
UNEVEN = {
    "a burst of bad rows": (
        lambda: csv(changed(table(), 0.5, 0.54, latitude="#REF!", timestamp="?!", altitude="x")),
        "Values left out",
    ),
    "a burst at the start": (lambda: csv(changed(table(), 0, 0.04, timestamp="7")), "left out"),
    "too many bad rows": (lambda: csv(changed(table(), 0.8, 0.9, altitude="x")), "such rows"),
    "rows in quoted lines": (
        lambda: csv(changed(table().assign(remark="a\nb"), 0.9, 0.91, altitude="x")),
        "left out",
    ),
    "wild positions": (lambda: csv(changed(table(), 0.6, 1, latitude=4650)), "Columns read"),
    "wild altitudes": (lambda: csv(changed(table(), 0.6, 1, altitude=99_999)), "as feet"),
    "whole minutes": (
        lambda: csv(changed(table(), 0.7, 1, timestamp="2026-03-15T00:20:00Z")),
        "as feet",
    ),
    "a shared identity": (
        lambda: csv(
            changed(table(), 0, 0.1, icao24="A320").rename(columns={"icao24": "registration"})
        ),
        "as feet",
    ),
    "a mapped key comes late": (
        lambda: json_lines(
            changed(table(), 0, 0.4, latitude=np.nan).rename(columns={"latitude": "north"})
        ),
        "latitude=north",
    ),
    "a mapped key ends early": (
        lambda: json_lines(
            changed(table(), 0.6, 1, latitude=np.nan).rename(columns={"latitude": "north"})
        ),
        "latitude=north",
    ),
    "a better column comes late": (
        lambda: csv(changed(table().assign(level=1), 0, 0.4, altitude="", icao24="")),
        "as feet",
    ),
    "rows with trails": (
        lambda: json_lines(changed(with_trails(table()), 0.3, 1, latitude=np.nan)),
        "as feet",
    ),
    "snapshots of an unknown source": (unknown_snapshots, "as feet"),
    "lists of rows": (
        lambda: "\n".join(
            with_trails(table())[n : n + 100].to_json(orient="records") for n in range(0, 900, 100)
        ),
        "as feet",
    ),
    "feet show late": (lambda: csv(changed(own_names(), 0, 0.5, alt=3000)), "as feet"),
    "feet show at the start only": (
        lambda: csv(changed(own_names(), 0.03, 1, alt=3000)),
        "--altitude-unit",
    ),
    "motion shows late": (
        lambda: csv(
            changed(
                own_names().assign(CFL=350, track=np.radians(reports()["track"])),
                *(0, 0.4),
                **dict.fromkeys(["latitude", "CFL"], ""),
            )
        ),
        "'groundspeed' was read as knots",
    ),
    "more empty records than the sample holds": (
        lambda: json_lines(pd.concat([pd.DataFrame({"remark": ["x"] * 600}), own_names()])),
        "'groundspeed' was read as knots",
    ),
    "decimal commas show late": (
        lambda: (
            changed(own_names().assign(alt="35.000"), 0, 0.4, latitude=46, longitude=8)
            .map(lambda cell: str(cell).replace(".", ",") if type(cell) is float else cell)
            .to_csv(sep=";")
        ),
        "as feet",
    ),
    "the date order shows late": (
        lambda: csv(dated_table("03/12/2026 ", "03/13/2026 ")),
        "month first",
    ),
    "no date order": (lambda: csv(dated_table("03/03/2026 ", "03/04/2026 ")), "--date-order"),
    "two date orders": (lambda: csv(dated_table("31/03/2026 ", "04/13/2026 ")), "day first"),
    "some times lack their date": (
        lambda: csv(changed(table(), 0.6, 1, timestamp="12:00:01Z")),
        "such rows",
    ),
    "times of day go back": (
        lambda: csv(pd.concat([table("%H:%M:%S")] * 2)),
        "out of order",
    ),
    "a callsign is heard late": (one_flight, "as feet"),
    "two character sets": (
        lambda: csv(table().assign(callsign="É1")).encode() + b"# caf\xe9\n",
        "as feet",
    ),
    "zeros after a power cut": (
        lambda: garbled(FILES["sbs"](), 0.3, 0.7, "\0" * 100),
        "cut short or garbled",
    ),
    "short rows": (
        lambda: csv(table().assign(a="", b=1)).replace(",,1\n", "\n", 1).removesuffix(",,1\n"),
        "as feet",
    ),
    "garbled segments": (lambda: garbled(FILES["so6"]().decode() * 3, 0.5, 0.54), "not a segment"),
    "points out of sequence": (lambda: csv(reversed_points()), "were joined"),
    "points in JSON": (
        lambda: json_lines(changed(reversed_points(), 0.6, 1, Latitude=np.nan)),
        "were joined",
    ),
}


def outcome(path, options):
    """What is said of a file, and its reports."""
    try:
        read = read_recording(path, options)
    except Refusal as refusal:
        return [str(refusal)], pd.DataFrame()
    notes = sorted(note for note in read.notes if not note.startswith("Not Unicode"))
    minutes = read.alive_s.tolist(), read.blind_s.tolist()
    return [read.format, read.rows_read, read.dropped, notes, minutes], in_order(read)


@pytest.mark.parametrize("kind", UNEVEN)
def test_an_uneven_file_gives_the_same_wherever_it_is_cut(tmp_path, monkeypatch, kind):
    content, expected = UNEVEN[kind]
    path = saved(tmp_path, content())
    options = MARCH if kind.startswith(("times of day", "zeros")) else ReadOptions()
    options = replace(options, columns={"latitude": "north"} if "mapped" in kind else {})
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 500)
    said, whole = outcome(path, options)
    assert expected in str(said)
    in_small_pieces(monkeypatch, random_size(path, kind), 10_000)
    also_said, streamed = outcome(path, options)
    assert also_said == said
    pd.testing.assert_frame_equal(streamed, whole)


def bytes_read(monkeypatch):
    """A list that gains the size of each piece of text."""
    sizes, decode = [], pieces.decode

    def counted(piece, *arguments, **more):
        sizes.append(len(piece))
        return decode(piece, *arguments, **more)

    monkeypatch.setattr(pieces, "decode", counted)
    return sizes


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (lambda: csv(table().assign(altitude="x")), "100 such rows of 100"),
        (lambda: csv(changed(own_names(), 0, 0.1, alt=3000)), "--altitude-unit"),
        (lambda: csv(table("%Y-%m-%d %H:%M:%S")), "--timezone"),
        (lambda: garbled(FILES["so6"]().decode() * 9, 0.01, 0.99), "such lines of 100"),
    ],
)
def test_what_the_head_rules_out_is_refused_without_the_rest(
    tmp_path, monkeypatch, content, expected
):
    path = saved(tmp_path, content())
    monkeypatch.setattr(survey, "HEAD_ROWS", 100)
    said, _ = outcome(path, ReadOptions())
    in_small_pieces(monkeypatch, path.stat().st_size // 15, 200)
    sizes = bytes_read(monkeypatch)
    assert expected in said[0] and outcome(path, ReadOptions())[0] == said
    assert sum(sizes) < path.stat().st_size / 3


def test_a_burst_in_the_head_refuses_nothing_and_the_file_is_read_once(tmp_path, monkeypatch):
    path = saved(tmp_path, csv(changed(table(), 0.02, 0.06, altitude="x")))
    said, _ = outcome(path, ReadOptions())
    monkeypatch.setattr(survey, "HEAD_ROWS", 100)
    in_small_pieces(monkeypatch, path.stat().st_size // 4, 10_000)
    sizes = bytes_read(monkeypatch)
    assert "left out of this column: 44" in str(said) and outcome(path, ReadOptions())[0] == said
    assert sum(sizes) == path.stat().st_size


def test_what_must_fit_in_memory_is_refused_as_soon_as_it_does_not(tmp_path, monkeypatch):
    path = saved(tmp_path, csv(table()))
    in_small_pieces(monkeypatch, path.stat().st_size // 10, 200)
    monkeypatch.setattr(files, "MAX_ROWS", 200)
    for read in (read_recording, lambda path: list(read_trajectories(path))):
        sizes = bytes_read(monkeypatch)
        with pytest.raises(Refusal, match="more than 200 positions"):
            read(path)
        assert sum(sizes) < path.stat().st_size / 2
    monkeypatch.setattr(pieces, "PIECE_BYTES", 10**6)
    with pytest.raises(Refusal, match="more than 200 positions"):  # once they are joined
        read_recording(CASES / "flight-points" / "flight-points.csv")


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
        said.append(str(refusal.value))
        in_small_pieces(monkeypatch, max(path.stat().st_size // 4, 20_000), 200)
    assert said[0] == said[1]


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
