import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from sqlalchemy import update

from odm.errors import Refusal
from odm.store.backup import check_backup, restore
from odm.store.integrity import check
from odm.store.schema import FrozenStates, ModelRow
from odm.workflows.assess.timeline import timeline_tables
from odm.workflows.base.sectors import find_sectors
from odm.workflows.teach.examples import examples_of
from tests.command import odm

SPECIMEN = Path(__file__).parent / "formats" / "0002.zip"
USES = {".parquet": "import 1, 'recording'", ".png": "'dots'", ".safetensors": "model 'model'"}


@pytest.fixture
def centre(caller, database_url, monkeypatch):
    monkeypatch.setenv("ODM_DATABASE_URL", database_url)
    restore(caller.workspace, SPECIMEN)
    return caller


def stored(caller, suffix):
    return min(caller.workspace.files.glob(f"*{suffix}"))


def flip(path, position=None):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if position is None else position] ^= 1
    path.write_bytes(content)


def levels(caller):
    [table] = timeline_tables(caller, find_sectors(caller, ["AVALON"]))
    return table


@pytest.mark.parametrize(("harm", "fault"), [(Path.unlink, "missing"), (flip, "damaged")])
def test_a_lost_file_is_an_error_that_names_it_and_is_not_remembered(centre, harm, fault):
    expected = levels(centre)
    shutil.rmtree(centre.workspace.cache)
    readers = {".parquet": levels, ".png": lambda c: examples_of(c, "images").images.squares()}
    for suffix, read in readers.items():
        content = (path := stored(centre, suffix)).read_bytes()
        harm(path)
        with pytest.raises(Refusal, match=f"{path.name} is {fault}.*{USES[suffix]}"):
            read(centre)
        centre.workspace.put(content, suffix)
    assert levels(centre).equals(expected) and check(centre.workspace) == []


def test_damaged_levels_in_the_cache_are_worked_out_again(centre):
    expected = levels(centre)
    [path] = centre.workspace.cache.rglob("*.levels")
    content = path.read_bytes()
    flip(path, content.index(np.float32(13).tobytes()) + 2)  # a count of aircraft
    assert levels(centre).equals(expected) and path.read_bytes() == content


@pytest.mark.both_databases
def test_check_names_every_fault_and_a_backup_is_whole_or_says_what_it_lacks(centre, tmp_path):
    assert "is sound" in odm("check").stdout
    harmed = [stored(centre, suffix) for suffix in USES]
    harmed[0].unlink(), flip(harmed[1]), flip(harmed[2])
    backup, new = tmp_path / "backups" / "backup.zip", ["--workspace", tmp_path / "new"]
    backup.parent.mkdir()
    said = [odm("check", fails=True).stdout, odm("backup", backup, fails=True).stderr]
    assert not list(backup.parent.iterdir())

    said += [
        odm("backup", backup, "--skip-damaged").stderr,
        odm("check", backup, fails=True).stdout,
    ]
    on_sqlite = {"env": {"ODM_DATABASE_URL": ""}}
    said += [odm("restore", backup, *new, fails=True, **on_sqlite).stderr]
    assert not list((tmp_path / "new").glob("files/*"))
    said += [odm("restore", backup, *new, "--skip-damaged", **on_sqlite).stderr]
    for text in said:
        assert text.count("It holds") == 3
        assert all(path.name in text and USES[path.suffix] in text for path in harmed)
    assert "tracks,8" in odm("dataset", "list", *new, **on_sqlite).stdout


@pytest.mark.both_databases
def test_check_finds_a_whole_file_that_is_no_model_and_a_scene_that_cannot_be_read(centre):
    with centre.workspace.write() as db:
        db.execute(update(ModelRow).values(file=centre.workspace.put(b"junk", ".safetensors")))
    [fault] = check(centre.workspace)
    assert "is not usable" in fault and "model 'model'" in fault
    with centre.workspace.write() as db:
        db.execute(update(FrozenStates).filter_by(id=1).values(content=b"junk"))
    [fault] = check(centre.workspace)
    assert fault == "The database's table frozen_states has a row that cannot be read."


@pytest.mark.parametrize(
    ("statements", "fault"),
    [
        ("DELETE FROM imports", "segments refer to missing imports"),
        ("UPDATE settings SET value = '{' WHERE key = 'promotions'", "table settings"),
        (
            "PRAGMA writable_schema = ON; UPDATE sqlite_master "
            "SET sql = replace(sql, '(day)', '(rows)') WHERE name = 'ix_segments_day'",
            "missing from index ix_segments_day",
        ),
    ],
)
def test_check_finds_a_damaged_database_also_in_a_backup(centre, tmp_path, statements, fault):
    shutil.unpack_archive(SPECIMEN, tmp_path / "open")
    for root in (centre.workspace.root, tmp_path / "open"):
        with closing(sqlite3.connect(root / "odm.sqlite")) as connection:
            connection.executescript(statements)
    backup = shutil.make_archive(tmp_path / "backup", "zip", tmp_path / "open")
    assert fault in odm("check", fails=True).stdout
    assert fault in odm("check", backup, fails=True).stderr


def test_a_flipped_bit_anywhere_in_a_backup_is_found_unless_it_changes_nothing(tmp_path):
    def contents(path):
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    size, rng = SPECIMEN.stat().st_size, np.random.default_rng(0)
    for position in [*rng.integers(size, size=6), *(size - rng.integers(1, 600, size=14))]:
        flip(path := Path(shutil.copy(SPECIMEN, tmp_path)), position)
        try:
            found = check_backup(path)
        except Refusal as refusal:
            found = "damaged" in str(refusal)
        assert found or contents(path) == contents(SPECIMEN)


def test_checking_a_backup_needs_no_workspace_and_a_mistyped_one_is_not_sound(tmp_path):
    for specimen in SPECIMEN.parent.glob("*.zip"):
        assert "is sound" in odm("check", specimen).stdout
    assert not (tmp_path / "workspace").exists()
    assert "is empty" in odm("check", fails=True).stderr
