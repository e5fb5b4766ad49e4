import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import MetaData, select, text

from odm.errors import Refusal
from odm.store import database
from odm.store.backup import restore
from odm.store.schema import Base, FrozenScene, Import, Setting
from odm.store.workspace import Workspace
from odm.workflows.assess.replays import thawed
from odm.workflows.base.caller import Caller
from odm.workflows.ingest.imports import list_imports
from odm.workflows.ingest.removal import remove_import
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach import datasets
from odm.workflows.teach.path import standing
from odm.workflows.voting import consensus
from tests.centre import signed_in

RELEASED = Path(__file__).parent / "formats" / "0001.zip"
OLD_PSEUDONYM = "rater-1f3ccadd"  # of controller-1 in 0001-overwritten-votes.zip
NUMBERED = {name for name, table in Base.metadata.tables.items() if "id" in table.c}
REBUILD_ALL = f"""
    for table in {list(Base.metadata.tables)}:
        numbered = dict(sqlite_autoincrement=table in {NUMBERED})
        with op.batch_alter_table(table, recreate="always", table_kwargs=numbered):
            pass
"""


@pytest.fixture
def next_release(tmp_path, monkeypatch):
    """Gives the program one more migration."""

    def add(body):
        folder = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
        (folder / "versions" / "next.py").write_text(
            "from alembic import op\n"
            f"revision, down_revision = 'next', '{database.REVISIONS[-1]}'\n"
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
        assert set(db.scalars(query)) == NUMBERED


@pytest.mark.both_databases
def test_a_released_backup_keeps_every_row_and_file_when_all_tables_are_rebuilt(
    caller, next_release, tmp_path
):
    next_release(REBUILD_ALL)
    restore(caller.workspace, RELEASED)

    with zipfile.ZipFile(RELEASED) as archive:
        archive.extractall(released := tmp_path / "released")
    with closing(sqlite3.connect(released / "odm.sqlite")) as before:
        tables = rows(caller.workspace)
        for later in ("cases", "plan_files", "configurations", "openings", "saved_schemes", "pins"):
            assert tables.pop(later) == []
        replays = before.execute("SELECT id, states FROM scenes WHERE states IS NOT NULL")
        assert sorted(tables.pop("frozen_states")) == replays.fetchall()
        for table, after in tables.items():
            assert before.execute(f"SELECT count(*) FROM {table}").fetchone() == (len(after),)
    files = [
        {path.name: path.read_bytes() for path in (root / "files").iterdir()}
        for root in (released, caller.workspace.root)
    ]
    assert files[0] == files[1] and len(files[0]) == 6


def test_released_replays_keep_every_frame(caller, tmp_path):
    restore(caller.workspace, RELEASED)
    with zipfile.ZipFile(RELEASED) as archive:
        released = archive.extract("odm.sqlite", tmp_path)
    with closing(sqlite3.connect(released)) as before, caller.workspace.read() as db:
        stored = before.execute("SELECT id, states FROM scenes WHERE states IS NOT NULL").fetchall()
        for number, content in stored:
            states = pa.ipc.open_stream(content).read_pandas()
            assert thawed(db.get_one(FrozenScene, number)).states.equals(states)
    assert len(stored) >= 8


@pytest.mark.both_databases
def test_released_imports_are_worded_as_new_ones(caller):
    restore(caller.workspace, RELEASED)
    assert [each.content for each in list_imports(caller).values()][1:] == [
        "8 votes (simulated) by 1 rater on 8 scenes",
        "4 images from elsewhere, 4 labelled (3 at level 1, 1 at level 2)",
    ]


@pytest.mark.both_databases
def test_a_released_set_is_shown_only_for_its_own_votes_and_kind_of_input(caller):
    restore(caller.workspace, RELEASED)
    assert standing(caller, "dots").dataset.name == "images"
    assert standing(caller, "tracks").dataset is None  # that set is of simulated votes
    datasets.build_dataset(caller, "new", pool="simulated")
    old, _, new = (each.basis for each in datasets.list_datasets(caller))
    assert old.items() < new.items() and len(old) == 2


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


@pytest.fixture
def overwritten(tmp_path, database_url):
    """The released version's workspace, upgraded in place, after this was done in it.

    controller-1 gave the minutes 1 to 5 a blind 2 and skipped the rest. That was exported and
    imported again. They then disagreed on minute 2 with a 4, and on minute 4, which they undid.
    A file gave them a 5 on minutes 3 and 6, and gave controller-2, who has no account, a 3 on
    minute 7. Another gave controller-3 a 1 on minute 8, and was removed once a set was built.
    """
    with zipfile.ZipFile(RELEASED.with_name("0001-overwritten-votes.zip")) as archive:
        archive.extractall(root := tmp_path / "old")
    source = database.connect(database.sqlite_url(root / "odm.sqlite"))
    (tables := MetaData()).reflect(source, only=lambda name, _: name in Base.metadata.tables)
    with source.connect() as old:
        identity = old.scalar(select(Setting.value).filter_by(key="identity"))
        (root / "workspace.id").write_text(identity)
        if database_url:
            database.migrate(
                target := database.connect(database.postgresql_url(database_url)), "0001"
            )
            with target.begin() as new:
                for table in tables.sorted_tables:
                    for row in old.execute(select(table)):
                        new.execute(table.insert().values(row._asdict()))
                    if table.name in NUMBERED:
                        new.execute(text(f"ALTER SEQUENCE {table.name}_id_seq RESTART 100"))
            target.dispose()
    source.dispose()
    caller = Caller.at_terminal(Workspace(root, database_url))
    yield caller
    caller.workspace.engine.dispose()


@pytest.mark.both_databases
def test_overwritten_blind_votes_come_back_and_imported_ones_leave_their_accounts(overwritten):
    votes = consensus.votes_table(overwritten, "people")
    votes["vote"] = votes["time"].str[15] + votes["blind"].map({True: "b", False: "s"})
    votes["vote"] += votes["level"].astype(str) + votes["comment"]
    by_rater = votes.groupby("rater")["vote"].agg(" ".join)
    assert sorted(by_rater) == ["1b2 2b2 2s4seen 3b2 5b2", "3b5 6b5", "7b3"]
    assert by_rater[OLD_PSEUDONYM].startswith("1b2")

    names = ["controller-1", "controller-2", "controller-3"]
    of_accounts = consensus.pseudonyms(overwritten.workspace, names).values()
    labels = [label.votes for label, _ in datasets.labelled_scenes(overwritten, "set")]
    assert [list(label.values()) for label in labels] == [[2], [4], [5], [2], [5], [3], [1]]
    own = [bool(label.keys() & of_accounts) for label in labels]
    assert own == [True, True, False, True, False, False, False]

    assert consensus.own_record(signed_in(overwritten, "controller-2")).votes == 0
    remove_import(overwritten, 3)
    assert consensus.votes_table(overwritten, "people")["level"].tolist() == [2, 2, 4, 2, 2]


@pytest.mark.both_databases
def test_files_from_before_the_upgrade_double_no_vote(overwritten, tmp_path):
    before = consensus.votes_table(overwritten, "people")
    for raters in ((OLD_PSEUDONYM, "rater-060edf75"), ("Controller-1", "controller-2")):
        (path := tmp_path / "votes.csv").write_text(
            "sector,time,rater,level\n"
            f"AVALON,2026-06-01T04:33Z,{raters[0]},5\nAVALON,2026-06-01T04:36Z,{raters[0]},5\n"
            f"AVALON,2026-06-01T04:37Z,{raters[1]},3\n"
        )
        import_votes(overwritten, path)
        assert consensus.votes_table(overwritten, "people").equals(before)


@pytest.mark.both_databases
def test_an_upgraded_workspace_freezes_further_scenes(overwritten, tmp_path):
    before = rows(overwritten.workspace)["frozen_states"]
    (path := tmp_path / "votes.csv").write_text(
        "sector,time,rater,level\nAVALON,2026-06-01T04:30Z,a,5"
    )
    import_votes(overwritten, path)
    assert max(rows(overwritten.workspace)["frozen_states"]).id > max(before).id
