"""A small recording as a table of text, to be saved in many ways, and what it must read as."""

import numpy as np
import pandas as pd

from odm.airspace.cleaning import clean
from odm.airspace.coverage import watched
from odm.airspace.states import states_at
from odm.sources import pieces, spool
from odm.sources.sectors.formats import read_sectors
from odm.sources.tables import containers
from odm.sources.tracks import windows
from odm.sources.tracks.formats import ReadOptions, read_recording
from tests.data import FORMATS
from tests.traffic import flight, square

_ALPS = square(46.5, 8.0)
_SECONDS = range(0, 100, 10)

REPORTS = pd.concat(
    [
        flight(-20, 5, name="040012", seconds=_SECONDS, sector=_ALPS),
        flight(0, 0, heading=200, rate=1200, name="3e1234", seconds=_SECONDS, sector=_ALPS),
    ],
    ignore_index=True,
).round({"latitude": 5, "longitude": 5, "track": 1})
REPORTS["callsign"] = np.where(REPORTS["icao24"] == "040012", "TST1", "TST2")


def table(time_format="%Y-%m-%dT%H:%M:%SZ", zone="UTC"):
    """The reports under the `traffic` library's names. They begin on 1 June 2026 at noon UTC."""
    times = pd.to_datetime(REPORTS["time_ms"], unit="ms", utc=True).dt.tz_convert(zone)
    timestamp = times.dt.strftime(time_format).rename("timestamp")
    return pd.concat([timestamp, REPORTS.drop(columns="time_ms")], axis=1)


def read(folder, content, name="tracks.csv", **options):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_recording(path, ReadOptions(**options))


def assert_reads_right(recording, without=()):
    columns = REPORTS.columns.drop(list(without))
    cleaned, _ = clean(recording.reports)
    pd.testing.assert_frame_equal(cleaned[columns], REPORTS[columns], rtol=0, atol=0.01)


def half_hour():
    """The reports of the made-up half hour among the specimens, and its count at each minute."""
    expected = pd.read_csv(FORMATS / "expected.csv", parse_dates=["time"])
    times_s = expected["time"].dt.as_unit("s").astype("int64")
    return read_recording(FORMATS / "plain.csv").reports, expected["aircraft"].set_axis(times_s)


def counts(times_s, *recordings):
    """The aircraft in the half hour's box, NaN where a minute has no data."""
    (box,), _ = read_sectors(FORMATS / "box.geojson")
    cleaned, _ = clean(pd.concat([r.reports for r in recordings]))
    states = states_at(cleaned, times_s)
    inside = states[box.contains(states["latitude"], states["longitude"], states["altitude"])]
    has_data = watched(cleaned, np.concatenate([r.alive_s for r in recordings]), box, times_s)
    return inside["time_s"].value_counts().reindex(times_s, fill_value=0).where(has_data)


def assert_gives_expected_counts(*recordings):
    _, expected = half_hour()
    assert counts(expected.index, *recordings).tolist() == expected.tolist()


def in_small_pieces(monkeypatch, size, rows):
    """Read a small file as a large one is read."""
    monkeypatch.setattr(pieces, "PIECE_BYTES", size)
    monkeypatch.setattr(containers, "PARQUET_PIECE_ROWS", 1)
    monkeypatch.setattr(windows, "ROWS_AT_ONCE", rows)
    monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", 1)
    monkeypatch.setattr(spool, "_BATCH_ROWS", rows // 2)
