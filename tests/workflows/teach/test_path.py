"""The next step, and correcting sets and models. A copy of the starter stands in for training."""

import pytest

from odm.errors import Refusal
from odm.sources.demo import demo_sectors
from odm.store.schema import Job
from odm.ui.teaching.path import advice
from odm.workflows.base import jobs, models, sectors
from odm.workflows.base.caller import audit_log
from odm.workflows.ingest.vote_imports import import_votes
from odm.workflows.teach import corrections, datasets, export, path, scoring, training
from odm.workflows.teach.path import Step
from odm.workflows.voting import ballots, campaign_changes, campaigns, consensus
from tests.centre import (
    MINUTES,
    furnish,
    import_images,
    signed_in,
    write_dotted_images,
    write_formula_votes,
)
from tests.command import odm, table


def add_model(caller, name, dataset=None, rival="starter"):
    scores = {name: {"accuracy": 0.9}, rival: {"accuracy": 0.5}}
    comparison = {"scenes": 60, "scores": scores}
    models.add_model(caller, name, models.STARTER.read_bytes(), dataset, comparison)
    return models.named_model(caller, name)


@pytest.fixture
def voted(centre, tmp_path):
    import_votes(centre, write_formula_votes(centre, tmp_path / "votes.csv", MINUTES[:100:10]))
    return centre


@pytest.fixture(autouse=True)
def _no_training(monkeypatch):
    monkeypatch.setattr(
        training, "start_training", lambda c, dataset, name, _: add_model(c, name, dataset)
    )


def test_the_first_steps_depend_on_the_data_and_the_people(caller):
    assert path.standing(caller).step is Step.IMPORT
    sectors.save_sectors(caller, demo_sectors())
    assert path.standing(caller).step is Step.IMPORT  # there is nothing to rate yet
    assert path.standing(furnish(caller)).step is Step.RATE
    signed_in(caller, "a"), signed_in(caller, "b")
    assert path.standing(caller).step is Step.START_CAMPAIGN
    campaign = campaigns.start_campaign(caller, "c", ["AVALON"], 1)
    for state, step in {
        campaigns.PAUSED: Step.RESUME_CAMPAIGN,
        campaigns.CLOSED: Step.START_CAMPAIGN,
        campaigns.OPEN: Step.AWAIT_VOTES,
    }.items():
        campaign_changes.set_campaign_state(caller, campaign, state)
        assert path.standing(caller).step is step
    with pytest.raises(Refusal, match="20 more scenes"):
        path.teach(caller)


@pytest.mark.both_databases
def test_from_votes_to_a_model_in_use_and_on_when_a_vote_or_ruling_changes(voted, controller):
    def step():
        return path.standing(voted).step

    assert step() is Step.TRAIN
    path.teach(voted)
    assert step() is Step.PROMOTE and scoring.is_best(path.standing(voted).candidate)
    models.promote(voted, "model-1")
    assert step() is Step.DONE
    models.roll_back(voted)
    assert step() is Step.DONE  # what was rolled back is not advised again

    consensus.rule(voted, 1, "people", 5)
    assert step() is Step.TRAIN
    consensus.rule(voted, 1, "people", None)
    assert step() is Step.DONE
    ballots.disagree(controller, sectors.list_sectors(voted)[0], MINUTES[5], 1)
    path.teach(voted)
    now = path.standing(voted)
    assert (now.candidate.name, now.candidate.dataset, now.scenes) == ("model-2", "set-2", 21)


def test_the_advice_names_the_scenes_that_training_will_take(voted, controller):
    ballots.disagree(controller, sectors.list_sectors(voted)[0], MINUTES[105], 1)
    assert advice(path.standing(voted)) == "Train a model on 21 voted scenes."
    datasets.build_dataset(voted, "early", end_s=MINUTES[100])
    assert advice(path.standing(voted)).startswith("Train a model on the 20 scenes of early.")


@pytest.mark.parametrize("scenes", [20, 60])
@pytest.mark.parametrize(("accuracy", "advised"), [(0.4, "Vote more"), (0.6, "Promote")])
def test_a_model_that_scored_worse_is_never_advised(voted, scenes, accuracy, advised):
    datasets.build_dataset(voted, "set")
    scores = {"new": {"accuracy": accuracy}, "starter": {"accuracy": 0.5}}
    comparison = {"scenes": scenes, "scores": scores}
    models.add_model(voted, "new", models.STARTER.read_bytes(), "set", comparison)
    said = advice(path.standing(voted))
    assert said.startswith(advised) and ("too few to tell" in said) == (scenes == 20)


def test_a_campaign_that_was_left_out_stays_out(voted, controller):
    trial = campaigns.start_campaign(voted, "Trial", ["AVALON"], 2)
    ballots.vote(controller, ballots.next_ballot(controller, trial)[0].task_id, 5)
    odm("dataset", "build", "mine", "--leave-out", "trial", "--method", "majority")
    path.teach(voted)
    assert models.named_model(voted, "model-1").dataset == "mine"
    ballots.disagree(controller, sectors.list_sectors(voted)[1], MINUTES[5], 1)
    path.teach(voted)
    assert table("dataset", "list")[["name", "scenes", "method"]].to_numpy().tolist() == [
        ["mine", 20, "majority"],
        ["set-1", 21, "majority"],
    ]


def test_each_kind_of_input_has_a_path_of_its_own(voted, tmp_path, monkeypatch):
    import_images(voted, write_dotted_images(tmp_path / "dots", 3), "dots")
    now = path.standing(voted)
    assert (now.kinds, now.lacking, now.in_use.name) == (["dots", "tracks"], 17, "image-starter")
    path.teach(voted, "tracks")
    assert [path.standing(voted, kind).step for kind in now.kinds] == [Step.RATE, Step.PROMOTE]

    datasets.build_dataset(voted, "dots", sectors=["dots"])
    monkeypatch.setattr(export, "LARGEST_ZIP_MB", 0.001)
    assert [export.too_large_to_zip(voted, name) for name in ("dots", "set-1")] == [True, False]


@pytest.mark.both_databases
def test_a_renamed_model_keeps_its_place_its_set_and_its_scores(voted):
    datasets.build_dataset(voted, "set")
    first, _ = add_model(voted, "a", "set"), add_model(voted, "b", "set", rival="a")
    models.promote(voted, "a"), models.promote(voted, "b")
    for taken in ("B", "starter", "count the aircraft"):
        with pytest.raises(Refusal, match="already"):
            corrections.rename_model(voted, first, taken)
    corrections.rename_model(voted, first, "A")
    corrections.rename_dataset(voted, datasets.find_dataset(voted, "set").id, "Summer")
    with pytest.raises(Refusal, match="meanwhile"):
        corrections.delete_model(voted, first)
    assert list(models.find_model(voted).comparison["scores"]) == ["b", "A"]
    assert models.roll_back(voted) == "A" and models.find_model(voted).dataset == "Summer"
    assert [entry.action for entry in audit_log(voted)[1:3]] == [
        "Renamed the training set set to Summer",
        "Renamed the model a to A",
    ]


def test_what_is_in_use_or_being_trained_cannot_be_deleted(voted):
    datasets.build_dataset(voted, "set"), datasets.build_dataset(voted, "busy")
    add_model(voted, "a"), add_model(voted, "b", "set")
    with voted.workspace.write() as db:
        arguments = {"dataset": "busy", "name": "next"}
        db.add(
            Job(key=training.JOB, title="", function="", arguments=arguments, state=jobs.RUNNING)
        )
    models.promote(voted, "a"), models.promote(voted, "b")
    for words, refusal in {
        "model delete b": "is in use",
        "model delete starter": "comes with ODM",
        "model rename a NEXT": "being trained",
        "dataset delete set": "'b' is in use",
        "dataset delete busy": "being trained",
        "dataset rename busy idle": "being trained",
    }.items():
        assert refusal in odm(*words.split(), fails=True).stderr

    models.promote(voted, "a")
    odm("dataset", "delete", "set")
    assert models.named_model(voted, "b").dataset is None
    odm("model", "delete", "b")
    assert models.find_model(voted).name == "a" and models.roll_back(voted) == "starter"
    file = models.named_model(voted, "a").path
    odm("model", "delete", "a")
    assert not file.exists() and len(consensus.votes_table(voted, "people")) == 20
