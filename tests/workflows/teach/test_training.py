import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from odm.errors import Refusal
from odm.learning import checkpoint
from odm.learning.evaluation import COUNTING
from odm.learning.settings import Settings
from odm.sources.demo import demo_sectors
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.base import jobs, models
from odm.workflows.base.caller import Caller, audit_log
from odm.workflows.base.sectors import save_sectors
from odm.workflows.ingest import removal
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach import datasets, scoring, training
from odm.workflows.teach.examples import examples_of
from odm.workflows.teach.export import export_dataset
from odm.workflows.voting import consensus
from tests.centre import (
    START_S,
    add_reports,
    furnish,
    import_images,
    reports,
    timeline,
    write_formula_votes,
)
from tests.waiting import wait_until

pytestmark = pytest.mark.slow
ENDLESS = Settings(backbone="small", epochs=1000)


@pytest.fixture(scope="module")
def voted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voted")
    caller = furnish(Caller.at_terminal(Workspace(folder / "workspace")), end_s=START_S + 3 * 3600)
    minutes = range(START_S, START_S + 3 * 3600, 60)
    import_votes(caller, write_formula_votes(caller, folder / "votes.csv", minutes), simulated=True)
    datasets.build_dataset(caller, "set")
    caller.workspace.engine.dispose()
    return caller.workspace.root


@pytest.fixture
def caller(voted, tmp_path):
    return Caller.at_terminal(Workspace(shutil.copytree(voted, tmp_path / "copy")))


def workers(caller):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [int(path.parent.name)] * (bytes(caller.workspace.root) in path.read_bytes())
        except OSError:
            continue
    return found


def test_a_new_model_is_scored_beside_the_others_on_scenes_that_none_learnt_from(caller):
    model = training.train_model(caller, "set", "first", Settings(holdout=0.2))
    assert list(model.comparison["scores"]) == ["first", "starter", COUNTING]
    assert (model.card.trained_scenes, model.comparison["scenes"]) == (288, 72)
    assert model.card.source == "simulated" and "simulated panel" in model.provenance
    assert model.card.scores["accuracy"] > 0.7
    assert scoring.evaluate_model(caller, "first", "set")["scores"] == model.comparison["scores"]
    assert scoring.evaluate_model(caller, "first", "set", holdout=0.5)["scenes"] == 72
    assert timeline(caller, "first").groupby("sector")["trained"].sum().tolist() == [144, 144]

    content = models.export_model(caller, "first")
    callsign = consensus.case(caller, 100, "simulated")[0].states["callsign"].iloc[0]
    assert callsign.encode() not in content and b"rater-" not in content

    models.promote(caller, "first")
    second = training.train_model(caller, "set", "second", Settings(holdout=0.5))
    assert second.comparison["scenes"] == 72  # the active model has learnt from the rest
    assert scoring.verdict(second.comparison | {"scenes": 49}).startswith("Inconclusive")
    assert models.roll_back(caller) == models.find_model(caller).name == "starter"
    assert [entry.action.split()[0] for entry in audit_log(caller)[:2]] == ["Rolled", "Promoted"]


def test_by_default_every_vote_teaches_and_every_scene_is_scored(caller):
    model = training.train_model(caller, "set", "first", Settings())
    assert (model.card.trained_scenes, model.comparison["scenes"]) == (360, 360)
    assert list(model.comparison["scores"]) == ["first", "starter", COUNTING]
    assert "from the whole period, drawn at random," in scoring.verdict(model.comparison)
    assert [n for n, _ in model.comparison["curve"]] == [40, 120, 360]
    again = scoring.evaluate_model(caller, "first", "set", holdout=0.2)
    assert again["scores"] == model.comparison["scores"] and "from its training" in scoring.verdict(
        again
    )

    models.promote(caller, "first")
    second = training.train_model(caller, "set", "second", Settings(epochs=1)).comparison
    assert list(second["scores"]) == ["second", "starter", COUNTING]
    assert "first learnt from these times" in scoring.verdict(second)


def test_a_set_whose_tracks_are_gone_keeps_three_minutes_before_each_scene(caller):
    datasets.build_dataset(caller, "late", start_s=START_S + 9000)

    def minutes_known():
        contexts = examples_of(caller, "late").contexts
        return (START_S + 9000 - contexts["AVALON"].ticks.min()) // 60

    assert minutes_known() == 8
    removal.remove_import(caller, 1)
    assert minutes_known() == 3
    assert (
        training.train_model(caller, "late", "model", Settings(epochs=1)).card.trained_scenes == 60
    )


def test_a_model_that_remembers_gives_the_same_levels_in_pieces_and_across_midnight(
    tmp_path, starter
):
    fading = replace(starter, weights=starter.weights | {"taught.fade": 0.8 ** np.arange(9)})
    fading = replace(fading, card=replace(fading.card, source="simulated"))
    checkpoint.save(fading, tmp_path / "fading")
    busy = reports(START_S + 5400, START_S + 7200)
    minute = (busy["time_ms"] // 1000 - START_S - 5400) // 60

    def levels(name, shift_s, pieces):
        caller = Caller.at_terminal(Workspace(tmp_path / name))
        save_sectors(caller, demo_sectors()[:1])
        models.import_model(caller, tmp_path / "fading")
        for _, piece in busy.groupby(pieces):
            add_reports(caller, piece.assign(time_ms=piece["time_ms"] + 1000 * shift_s))
            found = timeline(caller, "fading")
        return found[["level", "confidence"]], timeline(caller)["level"]

    at_once, without_memory = levels("noon", 0, minute * 0)
    to_midnight_s = -(START_S + 5400 + 1200) % DAY_S
    pd.testing.assert_frame_equal(levels("night", to_midnight_s, minute // 3)[0], at_once)
    assert (at_once["level"] != without_memory).any()


def test_exported_images_teach_their_own_sector_and_leave_the_others_to_the_starter(
    caller, tmp_path
):
    datasets.build_dataset(caller, "one", sectors=["AVALON"], end_s=START_S + 5400)
    export_dataset(caller, "one", tmp_path / "out")
    import_images(caller, tmp_path / "out", "COPY")
    datasets.build_dataset(caller, "copy", sectors=["COPY"])
    training.train_model(caller, "copy", "model", Settings(epochs=1))
    known = timeline(caller, "model").groupby("sector")[["level", "confidence", "low"]].count()
    assert (known["level"] > 0).all()
    assert (known[["confidence", "low"]] > 0).to_numpy().tolist() == [
        [True] * 2,
        [False] * 2,
        [True] * 2,
    ]


def test_too_few_labels_say_what_is_needed(caller):
    datasets.build_dataset(caller, "night", end_s=START_S + 300)
    with pytest.raises(Refusal, match="at least 20 labelled scenes"):
        training.start_training(caller, "night", "model", Settings())


def test_a_job_trains_in_its_own_process(caller):
    training.start_training(caller, "set", "model", Settings(epochs=3))
    with pytest.raises(Refusal, match="being trained"):
        training.start_training(caller, "set", "other", Settings())
    wait_until(lambda: training.training_job(caller).state != jobs.RUNNING)
    job = training.training_job(caller)
    assert (job.state, [point["epoch"] for point in job.points]) == (jobs.DONE, [1, 2, 3])
    assert models.find_model(caller, "model").dataset == "set"


@pytest.mark.skipif(not Path("/proc").is_dir(), reason="finds the process through /proc")
@pytest.mark.parametrize("ending", [jobs.CANCELLED, jobs.FAILED])
def test_a_cancelled_or_killed_job_leaves_no_model(caller, ending):
    files = set(caller.workspace.files.iterdir())
    training.start_training(caller, "set", "model", ENDLESS)
    wait_until(lambda: training.training_job(caller).message)
    if ending == jobs.CANCELLED:
        jobs.cancel(caller, training.training_job(caller).id)
    else:
        os.kill(*workers(caller), signal.SIGKILL)
    wait_until(lambda: not workers(caller) and training.training_job(caller).state == ending)
    assert len(models.list_models(caller)) == 1 and set(caller.workspace.files.iterdir()) == files


def test_a_damaged_checkpoint_is_refused(caller, tmp_path):
    (path := tmp_path / "m.safetensors").write_bytes(models.export_model(caller, "starter")[:-100])
    with pytest.raises(Refusal, match=r"m\.safetensors"):
        models.import_model(caller, path)
    assert len(models.list_models(caller)) == 1
