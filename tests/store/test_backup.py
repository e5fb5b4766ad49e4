import shutil
import sqlite3
import stat
import zipfile

import numpy as np
import pytest

from odm.errors import Refusal
from odm.store.backup import back_up, restore
from odm.store.workspace import Workspace
from odm.workflows.base import accounts, models
from odm.workflows.base.caller import Caller, SignedOut, hashed
from odm.workflows.teach import datasets
from odm.workflows.teach.examples import examples_of
from odm.workflows.voting import ballots, campaigns, consensus
from tests.centre import PASSWORD, timeline


@pytest.fixture
def backup(centre, controller, tmp_path):
    campaign = campaigns.start_campaign(centre, "c", ["AVALON"], 4)
    for level in (1, 2, 3):
        ballots.vote(controller, ballots.next_ballot(controller, campaign)[0].task_id, level)
    datasets.build_dataset(centre, "set")
    models.promote(centre, models.import_model(centre, models.STARTER, "copy"))
    back_up(centre.workspace, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


@pytest.mark.both_databases
@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_backup_restores_whole_into_either_database(centre, controller, backup, target, request):
    url = request.getfixturevalue("new_postgresql_database")() if target == "postgresql" else None
    restore(Workspace(backup.parent / "new", url), backup)
    restored = Caller.at_terminal(Workspace(backup.parent / "new", url))

    assert consensus.votes_table(restored, "people").equals(consensus.votes_table(centre, "people"))
    assert np.array_equal(*(examples_of(c, "set").images.squares() for c in (restored, centre)))
    assert models.find_model(restored).name == "copy"
    assert timeline(restored).equals(timeline(centre))
    with pytest.raises(SignedOut):
        Caller(restored.home, restored.home, controller.token).user()
    voter = Caller(
        restored.home, restored.home, accounts.sign_in(restored.home, "controller-1", PASSWORD)
    )
    ballots.vote(voter, ballots.next_ballot(voter, 1)[0].task_id, 5)
    assert consensus.own_record(voter).votes == 4


def test_a_backup_is_private_and_holds_no_sign_in(controller, backup):
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    with zipfile.ZipFile(backup) as archive:
        tables = archive.read("odm.sqlite")
    assert b"controller-1" in tables and hashed(controller.token).encode() not in tables


def test_a_mistyped_workspace_is_not_backed_up(caller, tmp_path):
    with pytest.raises(Refusal, match="is empty"):
        back_up(caller.workspace, tmp_path / "backup.zip")


def test_nothing_is_overwritten(centre, backup):
    with pytest.raises(Refusal, match="not empty"):
        restore(centre.workspace, backup)
    with pytest.raises(Refusal, match="exists"):
        back_up(centre.workspace, backup)


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:-9000] + b"x" * 50 + b[-8950:]]
)
def test_a_damaged_backup_leaves_the_workspace_empty(backup, damage):
    (damaged := backup.with_name("damaged.zip")).write_bytes(damage(backup.read_bytes()))
    workspace = Workspace(backup.parent / "new")
    with pytest.raises(Refusal, match="damaged"):
        restore(workspace, damaged)
    assert not list(workspace.files.glob("*"))
    restore(workspace, backup)


def test_a_backup_from_a_newer_release_is_refused(backup, tmp_path):
    shutil.unpack_archive(backup, tmp_path / "open")
    connection = sqlite3.connect(tmp_path / "open" / "odm.sqlite", isolation_level=None)
    connection.execute("UPDATE alembic_version SET version_num = '9999'")
    connection.close()
    shutil.make_archive(tmp_path / "newer", "zip", tmp_path / "open")
    with pytest.raises(Refusal, match="newer release"):
        restore(Workspace(tmp_path / "new"), tmp_path / "newer.zip")
