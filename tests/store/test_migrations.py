import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import select, text

from odm.errors import Refusal
from odm.store import database
from odm.store.backup import restore
from odm.store.schema import Base, Import
from odm.store.workspace import Workspace
from odm.workflows.ingest.removal import remove_import

RELEASED = Path(__file__).parent / "formats" / "0001.zip"
REBUILD_ALL = f"""
    for table in {list(Base.metadata.tables)}:
        numbered = {{"sqlite_autoincrement": table in {
    [name for name, table in Base.metadata.tables.items() if "id" in table.c]
}}}
        with op.batch_alter_table(table, recreate="always", table_kwargs=numbered):
            pass
"""


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Gives the program one more migration."""

    def add(body):
        folder = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
        (folder / "versions" / "next.py").write_text(
            f"from alembic import op\nrevision, down_revision = 'next', '{database.REVISIONS[-1]}'\n"
            f"def upgrade():{body}"
        )
        monkeypatch.setattr(database, "MIGRATIONS", folder)
        monkeypatch.setattr(database, "REVISIONS", (*database.REVISIONS, "next"))

    return add


def rows(workspace):
    with workspace.read() as db:
        return {name: db.execute(select(t)).all() for name, t in Base.metadata.tables.items()}


@pytest.mark.both_databases
def test_the_migrations_make_the_tables_that_the_code_expects(caller):
    with caller.workspace.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
    scripts = ScriptDirectory(str(database.MIGRATIONS)).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == database.REVISIONS


def test_no_migration_lets_sqlite_reuse_ids(caller):
    """A rebuilt table forgets AUTOINCREMENT unless the migration names it in `table_kwargs`."""
    with caller.workspace.read() as db:
        query = text("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'")
        numbered = {name for name, table in Base.metadata.tables.items() if "id" in table.c}
        assert set(db.scalars(query)) == numbered


@pytest.mark.both_databases
def test_a_released_backup_keeps_every_row_and_file_when_all_tables_are_rebuilt(
    caller, next_release, tmp_path
):
    next_release(REBUILD_ALL)
    restore(caller.workspace, RELEASED)

    with zipfile.ZipFile(RELEASED) as archive:
        archive.extractall(released := tmp_path / "released")
    with closing(sqlite3.connect(released / "odm.sqlite")) as before:
        for table, after in rows(caller.workspace).items():
            assert before.execute(f"SELECT count(*) FROM {table}").fetchone() == (len(after),)
    files = [
        {path.name: path.read_bytes() for path in (root / "files").iterdir()}
        for root in (released, caller.workspace.root)
    ]
    assert files[0] == files[1] and len(files[0]) == 6


def test_a_workspace_keeps_its_rows_its_used_ids_and_its_foreign_keys(caller, next_release):
    restore(caller.workspace, RELEASED)
    remove_import(caller, 3)
    before = rows(caller.workspace)
    next_release(REBUILD_ALL)
    workspace = Workspace(caller.workspace.root)
    assert rows(workspace) == before

    with workspace.write() as db:
        db.execute(text("DELETE FROM imports"))
        db.add(Import(name="new", digest="new", summary={}))
    after = rows(workspace)
    assert after["segments"] == [] and [row.id for row in after["imports"]] == [4]


def test_a_migration_that_orphans_rows_changes_nothing(caller, next_release):
    restore(caller.workspace, RELEASED)
    before = rows(caller.workspace)
    next_release(" op.execute('DELETE FROM imports')")
    with pytest.raises(Refusal, match=r"Nothing was changed.*segments"):
        Workspace(caller.workspace.root)
    assert rows(caller.workspace) == before
