import errno
import os
import sqlite3
import subprocess
import sys

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from odm.errors import Refusal
from odm.store.faults import explain
from odm.store.workspace import Workspace, write_setting
from odm.workflows.ingest.imports import list_imports
from tests.centre import END_S, add_reports, reports, timeline


def contents(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.both_databases
def test_a_workspace_from_a_newer_release_is_refused_untouched(caller, database_url):
    with caller.workspace.write() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    caller.workspace.engine.dispose()
    before = contents(caller.workspace.root)[
        caller.workspace.root / ("workspace.id" if database_url else "odm.sqlite")
    ]
    with pytest.raises(Refusal, match="newer release"):
        Workspace(caller.workspace.root, database_url)
    assert before in contents(caller.workspace.root).values()


@pytest.mark.both_databases
def test_a_failed_or_rehearsed_transaction_changes_nothing(caller):
    with pytest.raises(ZeroDivisionError), caller.workspace.write() as db:
        write_setting(db, "key", 1)
        db.flush()
        raise ZeroDivisionError
    with caller.workspace.write(keep=False) as db:
        write_setting(db, "key", 2)
    assert caller.workspace.setting("key") is None


def test_a_folder_refuses_another_database_and_keeps_its_files(centre, new_postgresql_database):
    files = contents(centre.workspace.files)
    with pytest.raises(Refusal, match="different workspaces"):
        Workspace(centre.workspace.root, new_postgresql_database())
    assert contents(centre.workspace.files) == files != {}


def test_a_postgresql_workspace_is_not_mistaken_for_a_new_one(tmp_path, new_postgresql_database):
    Workspace(tmp_path / "w", new_postgresql_database()).engine.dispose()
    with pytest.raises(Refusal, match="ODM_DATABASE_URL"):
        Workspace(tmp_path / "w")


def test_only_our_own_unused_files_are_swept(centre):
    (own := centre.workspace.files / "notes.txt").write_text("mine")
    with centre.workspace.changing_files():
        unused = centre.workspace.put(b"unused", ".png")
    assert own.exists() and not (centre.workspace.files / unused).exists()


def test_a_disk_that_fills_during_an_import_damages_nothing(centre, monkeypatch):
    before, files = timeline(centre), contents(centre.workspace.files)

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError) as caught:
        patch.setattr(os, "fsync", full)
        add_reports(centre, reports(END_S, END_S + 600))
    assert "disk is full" in explain(caught.value)
    assert contents(centre.workspace.files) == files and len(list_imports(centre)) == 1
    assert timeline(centre).equals(before)


@pytest.mark.parametrize(
    ("pragma", "message"),
    [("max_page_count = 1", "disk is full"), ("query_only = 1", "cannot be written")],
)
def test_sqlite_that_cannot_write_says_why(caller, pragma, message):
    with pytest.raises(DBAPIError) as caught, caller.workspace.write() as db:
        db.execute(text(f"PRAGMA {pragma}"))
        write_setting(db, "key", "x" * 100_000)
    assert message in explain(caught.value)
    with sqlite3.connect(caller.workspace.root / "odm.sqlite") as connection:
        assert connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_a_wrong_database_address_is_explained_without_its_password(tmp_path):
    with pytest.raises(Refusal, match="postgresql://"):
        Workspace(tmp_path / "a", "mysql://user:hunter2@127.0.0.1/odm")
    with pytest.raises(DBAPIError) as caught:
        Workspace(tmp_path / "b", f"postgresql://user:hunter2@/odm?host={tmp_path}")
    assert "cannot be reached" in explain(caught.value) and "hunter2" not in explain(caught.value)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, odm, odm.cli; print(*{'torch', 'numpy', 'streamlit'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60).strip() == ""
    )
