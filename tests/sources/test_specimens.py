"""Files that others wrote, against the readings listed beside them."""

import pandas as pd
import pytest

from odm.airspace.cleaning import clean
from odm.airspace.sectors import UNLIMITED_FT
from odm.sources.sectors.formats import read_sectors
from odm.sources.tracks.formats import read_recording
from tests.data import FORMATS, PUBLIC, needs_public
from tests.recordings import assert_gives_expected_counts

HALF_HOURS = ["plain.csv", "opensky.csv", "readsb.jsonl", "spreadsheet.csv"]


def public(name):
    recording = read_recording(PUBLIC / name)
    return recording, *clean(recording.reports)


@pytest.mark.parametrize("name", HALF_HOURS)
def test_each_format_gives_the_expected_counts(name):
    assert_gives_expected_counts(read_recording(FORMATS / name))


def test_all_formats_together_count_each_aircraft_once():
    assert_gives_expected_counts(*(read_recording(FORMATS / n) for n in HALF_HOURS))


@needs_public
def test_french_sectors():
    sectors, notes = read_sectors(PUBLIC / "france-sectors.geojson")
    volumes = [volume for sector in sectors for volume in sector.volumes]
    assert (len(sectors), len(volumes)) == (168, 224)
    assert sum("repaired" in note for note in notes) == 17
    assert all(volume.outline.is_valid for volume in volumes)
    assert max(sector.ceiling_ft for sector in sectors) == UNLIMITED_FT


@needs_public
def test_sbs_log():
    recording, cleaned, _ = public("adelaide-sbs.txt")
    assert (recording.rows_read, len(cleaned), cleaned["icao24"].nunique()) == (364, 78, 7)
    assert cleaned["time_ms"].min() == pd.Timestamp("2018-02-18T06:00:51.597Z").value // 10**6


@needs_public
def test_dump1090_snapshot():
    recording, cleaned, _ = public("dump1090-aircraft.json")
    assert (recording.rows_read, len(cleaned)) == (29, 15)


@needs_public
@pytest.mark.parametrize(
    ("address", "points", "ground"), [("ac134a", 777, 53), ("aa178d", 985, 143)]
)
def test_traces(address, points, ground):
    recording, _, dropped = public(f"trace_full_{address}.json")
    assert (recording.rows_read, dropped["on the ground"]) == (points, ground)


@needs_public
def test_cat062_capture():
    _, cleaned, _ = public("cat_062_065.pcap")
    assert set(cleaned["time_ms"] // 1000) == {pd.Timestamp("2014-02-25T12:43:47Z").timestamp()}
    places = cleaned[["latitude", "longitude", "altitude"]].round(4).to_numpy().tolist()
    assert places == [[41.1671, 15.7089, 39_000], [41.4169, 19.3891, 38_000]]
