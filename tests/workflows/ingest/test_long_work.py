"""Large imports and backups: whole or absent, and in nobody's way."""

import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from odm.errors import Refusal
from odm.sources.feeds.events import Feed
from odm.sources.sectors.formats import read_sectors
from odm.store import backup
from odm.store.integrity import check
from odm.store.tracks import segments_between
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.assessment import assess_day
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import find_model
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.ingest import feeds, vote_imports
from odm.workflows.ingest.demo import simulated
from odm.workflows.ingest.imports import add_recordings, import_tracks, list_imports
from odm.workflows.ingest.removal import remove_import
from odm.workflows.voting import ballots, campaigns, consensus
from tests.centre import (
    END_S,
    MINUTES,
    START_S,
    import_images,
    reports,
    timeline,
    write_dotted_images,
    write_formula_votes,
)
from tests.data import FORMATS
from tests.recordings import in_small_pieces
from tests.waiting import PATIENCE_S

KILLED = """
import os, pathlib, sys
from odm.store.workspace import Workspace
workspace = Workspace(pathlib.Path(sys.argv[1]))
with workspace.keeping_files():
    workspace.put(b"of an import", ".parquet")
    os._exit(0)
"""


def meanwhile(work):
    """In another thread, which would wait for any lock that this one holds."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(work).result(PATIENCE_S)
    finally:
        pool.shutdown(wait=False)


def live_minute(caller):
    feed, minute = Feed("a feed", "a feed", None), reports(END_S, END_S + 60)
    assert feeds.append(caller, feed, minute, np.empty(0, np.int64), [END_S + 60])
    feeds.compact(caller, feed, END_S + 7200)


def stored(caller):
    return {path.name for path in caller.workspace.files.glob("*")}


def test_an_import_in_parts_gives_the_same_levels_and_is_known(caller, tmp_path, monkeypatch):
    path, streamed = FORMATS / "readsb.jsonl", Caller.at_terminal(Workspace(tmp_path / "other"))
    for each in (caller, streamed):
        save_sectors(each, read_sectors(FORMATS / "box.geojson")[0])
    summaries = import_tracks(caller, [path])
    in_small_pieces(monkeypatch, path.stat().st_size // 4, 200)
    said = []
    assert import_tracks(streamed, [path], on_progress=said.append) == summaries
    assert said[0].endswith("rows read") and said[-1].endswith("reports checked")
    assert len(segments_between(streamed.workspace, 0, 2**32)) > 4
    assert timeline(streamed).equals(timeline(caller))
    assert import_tracks(caller, [path])[0].known


@pytest.mark.parametrize("ending", ["commit", "preview", "refusal"])
def test_a_feed_and_a_removal_go_on_during_an_import_and_take_none_of_its_files(centre, ending):
    def parts():
        yield simulated(reports(START_S - 1200, START_S - 600))
        meanwhile(lambda: (live_minute(centre), remove_import(centre, 1)))
        yield simulated(reports(START_S - 600, START_S))
        if ending == "refusal":
            raise Refusal("Cut short.")

    try:
        add_recordings(centre, [("large", parts())], preview=ending == "preview")
    except Refusal:
        assert ending == "refusal"
    names = [summary.name for summary in list_imports(centre).values()]
    assert names == ["Live: a feed", *["large"] * (ending == "commit")]
    assert stored(centre) == {s.file for s in segments_between(centre.workspace, 0, 2**32)}
    assert check(centre.workspace) == []


def test_what_a_killed_import_stored_goes_with_the_next_change(caller):
    command = [sys.executable, "-c", KILLED, caller.workspace.root]
    subprocess.run(command, check=True, timeout=PATIENCE_S)
    assert len(stored(caller)) == 1
    with caller.workspace.changing_files():
        pass
    assert not stored(caller) and not list(caller.workspace.root.glob("locks/keeping-*"))


def test_a_feed_and_a_removal_go_on_during_a_backup_which_stays_whole(
    centre, tmp_path, monkeypatch
):
    before, file_fault = stored(centre), backup.file_fault

    def slowly(path):
        monkeypatch.setattr(backup, "file_fault", file_fault)
        meanwhile(lambda: (live_minute(centre), remove_import(centre, 1)))
        return file_fault(path)

    monkeypatch.setattr(backup, "file_fault", slowly)
    assert backup.back_up(centre.workspace, tmp_path / "backup.zip") == []
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert {f"files/{name}" for name in before} <= set(archive.namelist())
    assert stored(centre) and not stored(centre) & before


def test_images_that_are_removed_during_a_vote_import_stay_for_its_votes(
    caller, tmp_path, monkeypatch
):
    import_images(caller, write_dotted_images(tmp_path / "images", 2, labelled=False), "dots")
    (path := tmp_path / "votes.csv").write_text("sector,index,rater,level\ndots,2,anna,3\n")
    all_frozen = vote_imports.all_frozen

    def slowly(*asked):
        scenes = list(all_frozen(*asked))
        meanwhile(lambda: remove_import(caller, 1))
        return scenes

    monkeypatch.setattr(vote_imports, "all_frozen", slowly)
    vote_imports.import_votes(caller, path)
    assert check(caller.workspace) == [] and len(stored(caller)) == 2


def test_a_live_minute_is_assessed_while_another_has_the_turn(centre):
    asked = centre, list_sectors(centre), START_S // DAY_S, find_model(centre)
    with centre.workspace.lock("assessing"):
        assessed = meanwhile(lambda: assess_day(*asked, live=True))
    assert len(assessed["AVALON"].scenes) == len(MINUTES)


@pytest.mark.both_databases
def test_a_vote_is_stored_during_a_vote_import_and_outlasts_its_failure(
    centre, controller, tmp_path, monkeypatch
):
    path = write_formula_votes(centre, tmp_path / "votes.csv", range(START_S, START_S + 2400, 60))
    campaign = campaigns.start_campaign(centre, "c", ["AVALON"], 2, seed=0)
    task, stage_votes = (
        ballots.next_ballot(controller, campaign)[0].task_id,
        vote_imports.stage_votes,
    )

    def staging(connection, votes):
        stage_votes(connection, votes)
        meanwhile(lambda: ballots.vote(controller, task, 3))

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(vote_imports, "stage_votes", staging)
        patch.setattr(vote_imports, "cast_staged", lambda *_: 1 / 0)
        vote_imports.import_votes(centre, path)
    assert len(list_imports(centre)) == len(consensus.votes_table(centre, "people")) == 1
    vote_imports.import_votes(centre, path)
    assert len(consensus.votes_table(centre, "people")) == 81
