import pandas as pd
import pytest

from odm.errors import Refusal
from odm.sources.recording import together
from odm.sources.tracks.formats import read_trajectories
from tests.damage import damaged
from tests.recordings import REPORTS, read, table

SO6 = """\
# exported for a test
#aB_P2 ZZZA ZZZB A320 235000 000500 310 350 0 TST1 260304 260305 2760 -60 2760 90 7 1 104 0
P2_P3 ZZZA ZZZB A320 000500 001000 350 350 2 TST1 260305 260305 2760 90 2790 120 7 2 36 0
"""
FLIGHT_POINTS = """\
"ECTRL ID","Sequence Number","Time Over","Flight Level","Latitude","Longitude"
"7","2","05-03-2026 00:10:00","350","46.5","2"
"7","0","04-03-2026 23:50:00","310","46","-1"
"7","1","05-03-2026 00:05:00","350","46","1.5"
"""
TIMES = ["2026-03-04T23:50Z", "2026-03-05T00:05Z", "2026-03-05T00:10Z"]


def trajectories(folder, text):
    (folder / "plans").write_text(text)
    return together(read_trajectories(folder / "plans"))


@pytest.mark.parametrize(
    ("text", "callsign"),
    [
        (SO6, "TST1"),
        (SO6.replace(" ", "\t").replace("\n", "\r\n"), "TST1"),
        (SO6.replace(" ", "    "), "TST1"),
        (SO6.replace(" 000500", " 500").replace("260304 260305", "260304 260304"), "TST1"),
        (SO6.replace("TST1", ""), ""),
        (FLIGHT_POINTS, ""),
        (FLIGHT_POINTS + '"7","3","05-03-2026 00:11:00","350","",""\n', ""),
    ],
)
def test_points_are_given_as_they_are_and_joined_as_tracks(tmp_path, text, callsign):
    assert trajectories(tmp_path, text).reports.to_dict("list") == {
        "time_ms": [pd.Timestamp(time).value // 10**6 for time in TIMES],
        "icao24": ["flight 7"] * 3,
        "callsign": [callsign] * 3,
        "latitude": [46, 46, 46.5],
        "longitude": [-1, 1.5, 2],
        "altitude": [31_000, 35_000, 35_000],
    }
    assert len(read(tmp_path, text).reports) == 41


def test_a_garbled_segment_is_named_and_a_cut_file_refused(tmp_path):
    garbled = SO6 + SO6.splitlines()[2].replace("001000", "009900") + "\n"
    recording = read(tmp_path, garbled)
    assert recording.dropped == {"cut short or garbled": 1} and "Line 4" in recording.notes[0]
    with pytest.raises(Refusal, match="Line 3 is cut short"):
        read(tmp_path, SO6[:-12])
    with pytest.raises(Refusal, match="has no rows"):
        read(tmp_path, FLIGHT_POINTS.partition("\n")[0] + "\n")


def test_any_recording_can_give_the_points(tmp_path):
    points = trajectories(tmp_path, table().to_csv(index=False)).reports
    pd.testing.assert_frame_equal(points, REPORTS[points.columns])


@pytest.mark.parametrize("text", [SO6, FLIGHT_POINTS], ids=["so6", "flight points"])
def test_any_damage_gives_tracks_or_a_refusal(tmp_path, text):
    for content in damaged(text.encode(), 30):
        try:
            reports = read(tmp_path, content).reports
        except Refusal:
            continue
        assert reports.notna().all(axis=None)
