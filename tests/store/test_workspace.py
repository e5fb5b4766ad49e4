import errno
import os
import sqlite3
import subprocess
import sys

import pytest
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from odm.errors import Refusal
from odm.files import PART
from odm.store.backup import back_up
from odm.store.faults import explain
from odm.store.workspace import Workspace, write_setting
from odm.workflows.ingest.imports import list_imports
from tests.centre import END_S, PASSWORD, add_reports, reports, timeline
from tests.command import odm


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


def test_what_a_killed_writer_left_is_swept_and_work_under_way_is_not(centre, tmp_path):
    root = centre.workspace.root
    old = [
        root / "cache" / "a" / ".part-1",
        root / f"{PART}2" / "odm.sqlite",
        tmp_path / f"{PART}3",
    ]
    kept = [root / "cache" / f"{PART}4", tmp_path / f"{PART}5", tmp_path / ".part-of-another"]
    for path in (*old, *kept, in_files := root / "files" / ".part-6"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    for path in (*old, old[1].parent, kept[2]):
        os.utime(path, (0, 0))
    add_reports(centre, reports(END_S, END_S + 60))
    back_up(centre.workspace, tmp_path / "backup.zip")
    assert [path for path in (*old, in_files, *kept) if path.exists()] == kept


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


@pytest.mark.parametrize("search_path", ["public", "closed"])
def test_a_user_without_a_schema_is_told_what_to_grant(postgresql, search_path):
    user = f"guest_of_{search_path}"
    postgresql.execute(
        f"CREATE USER {user} PASSWORD '{postgresql.password}';"
        "CREATE SCHEMA IF NOT EXISTS closed; REVOKE CREATE ON SCHEMA public FROM PUBLIC"
    )
    address = f"{postgresql.url(user=user)}?options=-csearch_path%3D{search_path}"
    said = odm("sector", "list", env={"ODM_DATABASE_URL": address}, fails=True).stderr
    assert "GRANT USAGE, CREATE ON SCHEMA" in said and postgresql.password not in said
    postgresql.execute(f"GRANT USAGE, CREATE ON SCHEMA {search_path} TO {user}")
    odm("sector", "list", env={"ODM_DATABASE_URL": address})


@pytest.mark.parametrize("encoding", ["sql_ascii", "latin1"])
def test_a_database_that_cannot_hold_all_text_says_how_to_make_one(postgresql, encoding):
    postgresql.execute(
        f"CREATE DATABASE {encoding} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0"
    )
    command = ["user", "add", "Łukasz", "--role", "supervisor", "--password-stdin"]
    address = {"ODM_DATABASE_URL": postgresql.url(encoding)}
    assert "ENCODING 'UTF8'" in odm(*command, input=PASSWORD, env=address, fails=True).stderr


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, odm, odm.cli; print(*{'torch', 'numpy', 'streamlit'} & set(sys.modules))"
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60).strip() == ""
    )
