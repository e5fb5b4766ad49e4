"""A small recording as a table of text, to be saved in many ways, and what it must read as."""

import numpy as np
import pandas as pd

from odm.airspace.cleaning import clean
from odm.airspace.states import states_at
from odm.sources.sectors.features import read_sectors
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


def assert_gives_expected_counts(*recordings):
    """For the made-up half hour among the specimens."""
    expected = pd.read_csv(FORMATS / "expected.csv", parse_dates=["time"])
    times_s = expected["time"].dt.as_unit("s").astype("int64")
    (box,), _ = read_sectors(FORMATS / "box.geojson")
    states = states_at(clean(pd.concat([r.reports for r in recordings]))[0], times_s)
    inside = states[box.contains(states["latitude"], states["longitude"], states["altitude"])]
    counts = inside["time_s"].value_counts().reindex(times_s, fill_value=0)
    assert counts.tolist() == expected["aircraft"].tolist()
