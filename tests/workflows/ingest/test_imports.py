import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sqlalchemy import select

from odm.airspace.cleaning import JUST_PLACED
from odm.cli import main
from odm.errors import Refusal
from odm.sources.recording import ReadOptions
from odm.store.schema import Import
from odm.store.tracks import segments_between
from odm.workflows.ingest.imports import import_tracks, list_imports
from tests.data import CASES, FORMATS, PUBLIC, needs_public
from tests.recordings import REPORTS, table
from tests.traffic import NOON_S

WRONG, RIGHT = ReadOptions(timezone="UTC"), ReadOptions(timezone="Europe/Zurich")


def saved(folder, frame, name="day.csv"):
    frame.to_csv(folder / name, index=False)
    return folder / name


@pytest.fixture
def local(tmp_path):
    return saved(tmp_path, table("%Y-%m-%d %H:%M:%S", "Europe/Zurich"))


def starts_s(caller):
    return sorted(segment.first_s for segment in segments_between(caller.workspace, 0, 2**32))


@pytest.mark.both_databases
def test_a_file_read_with_a_corrected_zone_replaces_its_earlier_import(caller, local):
    import_tracks(caller, [local], WRONG)
    renamed = local.rename(local.with_name("monday.csv"))
    with pytest.raises(Refusal, match=r"import 1 \(2026-06-01 14:00 UTC.*--replace"):
        import_tracks(caller, [renamed], RIGHT)
    assert import_tracks(caller, [renamed], RIGHT, preview=True, replace=True)[0].earlier == [1]
    assert starts_s(caller) == [NOON_S + 7200]
    import_tracks(caller, [renamed], RIGHT, replace=True)
    assert starts_s(caller) == [NOON_S]
    assert len(list(caller.workspace.files.iterdir())) == 1
    assert import_tracks(caller, [renamed], RIGHT)[0].known


def test_the_command_keeps_both_if_told_and_can_still_replace_later(caller, local):
    def odm(*options):
        return CliRunner().invoke(main, ["import", "tracks", str(local), *options]).exit_code

    assert [odm("--timezone", "UTC"), odm("--timezone", "+02:00")] == [0, 1]
    assert odm("--timezone", "+02:00", "--keep-both") == 0
    assert starts_s(caller) == [NOON_S, NOON_S + 7200]
    assert odm("--timezone", "+02:00", "--replace") == 0
    assert starts_s(caller) == [NOON_S]


def test_nothing_is_replaced_if_another_file_is_refused(caller, local, tmp_path):
    import_tracks(caller, [local], WRONG)
    with pytest.raises(Refusal, match="no rows"):
        import_tracks(caller, [local, saved(tmp_path, table()[:0], "b.csv")], RIGHT, replace=True)
    assert starts_s(caller) == [NOON_S + 7200]


def test_another_days_file_of_the_same_name_and_size_replaces_nothing(caller, tmp_path):
    for day in ("2026-06-01", "2026-06-02"):
        import_tracks(caller, [saved(tmp_path, table(f"{day}T%H:%M:%SZ"))], replace=True)
    assert len(list_imports(caller)) == 2


def test_an_import_without_a_fingerprint_is_known_by_name_and_size(caller, local):
    import_tracks(caller, [local], WRONG)
    with caller.workspace.write() as db:
        entry = db.scalar(select(Import))
        entry.summary = {k: v for k, v in entry.summary.items() if k != "fingerprint"}
    assert import_tracks(caller, [local], RIGHT, preview=True)[0].earlier == [1]


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        ("altitude", "no usable altitude"),
        ("latitude", "no usable position"),
        ("timestamp", "no time"),
    ],
)
def test_an_import_that_loses_most_airborne_reports_stops(caller, tmp_path, column, reason):
    frame = table()
    frame[column] = frame[column].where(frame.index >= 15)
    with pytest.raises(Refusal, match=rf"^day.csv: Most airborne .*kept: 5; {reason}: 15"):
        import_tracks(caller, [saved(tmp_path, frame)])
    assert not list_imports(caller)


def test_a_table_of_raw_messages_is_no_loss_though_most_rows_have_no_position(caller, tmp_path):
    placed = table().assign(timestamp=REPORTS["time_ms"])
    speeds = placed.drop(columns=["latitude", "longitude", "altitude"])
    others = [speeds.assign(timestamp=placed["timestamp"] + ms) for ms in (900, 2100, 7000)]
    # A receiver also hears aircraft that it never places.
    unplaced = [each.assign(icao24="a" + each["icao24"].str[1:], callsign="") for each in others]
    raw = pd.concat([placed.drop(columns=["groundspeed", "track"]), *others, *unplaced[:2]])
    [summary] = import_tracks(caller, [saved(tmp_path, raw)])
    assert "120 rows read, 20 positions of 2 aircraft" in summary.content
    assert summary.dropped == {JUST_PLACED: 60, "no usable position": 40}


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"altitude": "ground", "groundspeed": 12},
        {"altitude": "ground", "timestamp": ""},
        {"altitude": np.nan, "groundspeed": 12},
    ],
    ids=["duplicates", "ground", "timeless ground", "taxiing"],
)
def test_what_is_no_loss_does_not_stop_an_import(caller, tmp_path, more):
    others = [table().assign(**more) for _ in range(3)]
    if more:
        others = [f.assign(icao24=f["icao24"] + str(n), callsign="") for n, f in enumerate(others)]
    [summary] = import_tracks(caller, [saved(tmp_path, pd.concat([table(), *others]))])
    assert "80 rows read, 20 positions" in summary.content


@pytest.mark.parametrize(
    "folder",
    [
        FORMATS,
        CASES / "quiet-night",
        CASES / "deaf-receiver",
        pytest.param(PUBLIC, marks=needs_public),
    ],
    ids=lambda folder: folder.name,
)
def test_sound_specimens_import_without_a_blind_minute(caller, folder):
    others = ("expected.csv", ".geojson", ".LICENSE")
    files = [path for path in folder.iterdir() if not path.name.endswith(others)]
    summaries = import_tracks(caller, files, preview=True)
    assert len(summaries) == len(files) > 0
    assert not [note for summary in summaries for note in summary.notes if "without data" in note]
