"""The scenes that a vote import freezes: as they were recorded, stored once, and not for ever."""

import errno
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import event, func, select
from streamlit.testing.v1 import AppTest

from odm.errors import Refusal
from odm.store.integrity import check
from odm.store.schema import FrozenScene, FrozenStates
from odm.times import iso
from odm.ui.voting import practice as booth
from odm.workflows.assess.replays import frozen, replay_at, replays, thawed
from odm.workflows.base.sectors import list_sectors
from odm.workflows.ingest import vote_imports
from odm.workflows.ingest.removal import remove_import
from odm.workflows.teach import datasets
from odm.workflows.voting import ballots, campaigns, consensus, pins, practice
from tests.centre import MINUTES, import_images, write_dotted_images
from tests.waiting import PATIENCE_S

KILLED = """
import os, pathlib, sys
from odm.store.workspace import Workspace
from odm.workflows.base.caller import Caller
from odm.workflows.ingest import vote_imports
vote_imports.cast_staged = lambda *_: os._exit(0)
root, path = map(pathlib.Path, sys.argv[1:])
vote_imports.import_votes(Caller.at_terminal(Workspace(root)), path)
"""


def write_votes(folder, ticks, sectors=("AVALON", "BRIGADOON")):
    rows = [
        f"{sector},{iso(tick)},anna,{tick // 60 % 5 + 1}" for tick in ticks for sector in sectors
    ]
    (path := folder / "votes.csv").write_text("\n".join(["sector,time,rater,level", *rows]))
    return path


def scenes(caller):
    with caller.workspace.read() as db:
        return {(scene.sector, scene.tick): scene for scene in db.scalars(select(FrozenScene))}


def counts(caller):
    with caller.workspace.read() as db:
        return [db.scalar(select(func.count(kind.id))) for kind in (FrozenScene, FrozenStates)]


@pytest.mark.parametrize("count", [1, 12, len(MINUTES)])
def test_each_scene_thaws_to_its_own_replay_and_each_half_hour_is_stored_once(
    centre, tmp_path, count
):
    ticks = np.random.default_rng(count).choice(MINUTES, count, replace=False)
    vote_imports.import_votes(centre, write_votes(tmp_path, ticks.tolist()))
    stored = scenes(centre)
    assert counts(centre) == [2 * count, 2 * len(set(ticks // 1800))]
    for sector in list_sectors(centre):
        for replay in replays(centre, sector, ticks):
            scene = stored[sector.name, replay.tick]
            assert thawed(scene).states.equals(replay.states)
            assert scene.digest == frozen(replay).digest


@pytest.mark.both_databases
def test_a_failed_import_leaves_no_scene(centre, tmp_path, monkeypatch):
    monkeypatch.setattr(vote_imports, "cast_staged", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        vote_imports.import_votes(centre, write_votes(tmp_path, MINUTES))
    assert counts(centre) == [0, 0]


def test_the_scenes_of_a_killed_import_go_with_the_next_change(centre, tmp_path):
    command = [sys.executable, "-c", KILLED, centre.workspace.root, write_votes(tmp_path, MINUTES)]
    subprocess.run(command, check=True, timeout=PATIENCE_S)
    assert len(scenes(centre)) == 2 * len(MINUTES)
    with centre.workspace.changing_files():
        pass
    assert counts(centre) == [0, 0]


def test_a_removal_during_an_import_takes_none_of_its_scenes(centre, tmp_path, monkeypatch):
    vote_imports.import_votes(centre, write_votes(tmp_path, MINUTES[:2]))
    kept = vote_imports._kept
    monkeypatch.setattr(vote_imports, "_kept", lambda *a: (kept(*a), remove_import(centre, 2))[0])
    vote_imports.import_votes(centre, write_votes(tmp_path, MINUTES[1:4]))
    assert {tick for _, tick in scenes(centre)} == set(MINUTES[1:4])


@pytest.mark.both_databases
def test_a_removed_import_takes_the_scenes_that_nothing_else_uses(centre, controller, tmp_path):
    campaigns.start_campaign(centre, "c", ["BRIGADOON"], 1, seed=0)
    asked, avalon = set(scenes(centre)), list_sectors(centre)[0]
    vote_imports.import_votes(centre, write_votes(tmp_path, MINUTES))
    before = scenes(centre)
    voted, ruled, pinned, labelled, gone = (before["AVALON", tick] for tick in MINUTES[40:45])
    ballots.disagree(controller, avalon, voted.tick, 3)
    consensus.rule(centre, ruled.id, "people", 2)
    pins.pin(centre, thawed(pinned), 1)
    period = {"start_s": labelled.tick, "end_s": gone.tick}
    datasets.build_dataset(centre, "set", sectors=["AVALON"], **period)

    remove_import(centre, 2)
    after = scenes(centre)
    assert set(after) == asked | {("AVALON", tick) for tick in MINUTES[40:44]}
    assert all(thawed(after[key]).states.equals(thawed(before[key]).states) for key in after)
    assert counts(centre)[1] == len({scene.states_id for scene in after.values()})
    with pytest.raises(Refusal, match="removed meanwhile"):
        consensus.rule(centre, gone.id, "people", 2)


def test_a_practice_round_passes_over_scenes_that_have_gone(centre, tmp_path, monkeypatch):
    vote_imports.import_votes(centre, write_votes(tmp_path, MINUTES[:2]))
    for scene in scenes(centre).values():
        consensus.rule(centre, scene.id, "people", 2)

    def page(caller):
        from odm.ui.voting.practice import practice_booth

        practice_booth(caller, print)

    shown = []
    monkeypatch.setattr(booth, "ballot", lambda _, replay, *a, **k: shown.append(replay))
    app = AppTest.from_function(page, args=(centre,), default_timeout=PATIENCE_S).run()
    for scene in scenes(centre).values():
        if (scene.sector, scene.tick) == (shown[0].sector, shown[0].tick):
            consensus.rule(centre, scene.id, "people", None)
    remove_import(centre, 2)
    assert not app.run().exception and len(scenes(centre)) == 3
    assert (shown[1].sector, shown[1].tick) in scenes(centre)


def test_a_set_whose_votes_go_while_it_is_built_is_refused(centre, tmp_path, monkeypatch):
    vote_imports.import_votes(centre, write_votes(tmp_path, MINUTES[:5]))
    monkeypatch.setattr(datasets, "_copies", lambda *_: remove_import(centre, 2))
    with pytest.raises(Refusal, match="removed meanwhile"):
        datasets.build_dataset(centre, "set")


def test_removed_images_do_not_stay_for_the_labels_that_went_with_them(caller, tmp_path):
    import_images(caller, write_dotted_images(tmp_path / "images", 3), "dots")
    remove_import(caller, 1)
    assert not list(caller.workspace.files.iterdir()) and check(caller.workspace) == []


@pytest.mark.parametrize("ask", ["campaign", "disagreement", "example"])
def test_an_image_that_is_removed_while_it_is_frozen_leaves_no_scene_without_its_file(
    caller, tmp_path, monkeypatch, ask
):
    import_images(caller, write_dotted_images(tmp_path / "images", 3, labelled=False), "dots")
    [dots] = list_sectors(caller)
    module, asking = {
        "campaign": (campaigns, lambda: campaigns.start_campaign(caller, "c", ["dots"], 1, seed=0)),
        "disagreement": (ballots, lambda: ballots.disagree(caller, dots, 2, 3)),
        "example": (pins, lambda: pins.pin(caller, replay_at(caller, dots, 2), 3)),
    }[ask]
    monkeypatch.setattr(module, "frozen", lambda r: (remove_import(caller, 1), frozen(r))[1])
    with pytest.raises(Refusal, match="removed meanwhile"):
        asking()
    assert check(caller.workspace) == []


def test_a_rated_image_can_be_pinned_after_its_sequence_has_gone(caller, tmp_path):
    import_images(caller, write_dotted_images(tmp_path / "images", 3, labelled=False), "dots")
    ballots.disagree(caller, list_sectors(caller)[0], 2, 3)
    remove_import(caller, 1)
    pins.pin(caller, shown := thawed(scenes(caller)["dots", 2]), 3)
    assert pins.example_of(caller, 3) == shown and check(caller.workspace) == []


def test_an_answer_to_a_practice_scene_that_has_just_gone_is_outdated(
    centre, tmp_path, monkeypatch
):
    vote_imports.import_votes(centre, write_votes(tmp_path, MINUTES[:1]))
    settled = pd.Series(2, [scene.id for scene in scenes(centre).values()])
    monkeypatch.setattr(practice, "_settled", lambda _: (remove_import(centre, 2), settled)[1])
    with pytest.raises(ballots.Outdated):
        practice.practise(centre, int(settled.index[0]), 3)


def test_a_disk_that_fails_during_the_sweep_undoes_no_success_and_keeps_no_file(centre, tmp_path):
    vote_imports.import_votes(centre, write_votes(tmp_path, MINUTES[:2]))

    def fail(connection, cursor, statement, *_):
        if statement.startswith("DELETE FROM scenes"):
            cursor.execute("PRAGMA query_only = 1")

    event.listen(centre.workspace.engine, "before_cursor_execute", fail)
    unused = centre.workspace.files / centre.workspace.put(b"unused", ".png")
    remove_import(centre, 2)
    assert counts(centre)[0] == 4 and not unused.exists()
    event.remove(centre.workspace.engine, "before_cursor_execute", fail)
    centre.workspace.engine.dispose()
    remove_import(centre, 1)
    assert counts(centre) == [0, 0]


@pytest.mark.parametrize("around", ["changing_files", "keeping_files"])
def test_a_file_that_cannot_be_deleted_fails_no_work_and_hides_no_refusal(
    caller, monkeypatch, around
):
    unused = caller.workspace.files / caller.workspace.put(b"unused", ".png")

    def unlink(path, missing_ok=False):
        if path == unused:
            raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(Path, "unlink", unlink)
    with getattr(caller.workspace, around)():
        pass
    with pytest.raises(Refusal, match="its own"), getattr(caller.workspace, around)():
        raise Refusal("its own")
