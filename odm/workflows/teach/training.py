"""From a training set to a new model."""

import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from odm.errors import Refusal
from odm.learning.checkpoint import save
from odm.learning.examples import FEWEST_SCENES, check_trainable, split_by_time
from odm.learning.settings import DEFAULT_HOLDOUT, Settings
from odm.levels import LEVELS
from odm.store.images import framing_of
from odm.store.schema import Job
from odm.workflows.base import jobs
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, add_model, find_model, free_model_name, starter
from odm.workflows.teach import scoring
from odm.workflows.teach.datasets import find_dataset
from odm.workflows.teach.examples import examples_of

JOB = "training"
BUSY = "A model is being trained. Wait for it, or cancel it."


def train_model(
    caller: Caller,
    dataset: str,
    name: str,
    settings: Settings,
    on_epoch: Callable[[dict[str, Any]], None] | None = None,
    on_practice: Callable[[float], None] = lambda _: None,
) -> StoredModel:
    """The default model learns from the whole set, and is scored by cross-validation.

    With a `holdout`, as the other networks have by default, the latest scenes are kept for scoring.
    """
    from odm.learning.fitting.training import train  # the pages must not wait for torch

    dataset, name = _checked(caller, dataset, name)
    examples = examples_of(caller, dataset)
    framings = {
        s: framing_of(caller.workspace, s).to_json() for s in set(examples.sectors.tolist())
    }
    tuned = settings.fine_tunes
    holdout = DEFAULT_HOLDOUT * (not tuned) if settings.holdout is None else settings.holdout
    earlier, latest = split_by_time(examples, holdout)
    try:
        check_trainable(earlier.levels, all_levels=not tuned)
    except Refusal as refusal:
        held = f" The latest {holdout:.0%} of the set are kept for scoring and do not count."
        easier = f" The default recipe needs only {FEWEST_SCENES} scenes, of any levels."
        raise Refusal(f"{refusal}{held * bool(holdout)}{easier * (not tuned)}") from None
    trained = train(
        earlier,
        settings,
        starter(earlier.encoding).load(),
        on_epoch,
        learning_curve=True,
        on_practice=on_practice,
    )
    if tuned and not holdout:
        unseen = trained.unseen_levels[len(earlier)]
        comparison = scoring.compare_by_folds(caller, name, dataset, earlier, unseen)
    else:
        comparison = scoring.compare_on_latest(
            caller, name, trained.model, dataset, earlier, latest
        )
    comparison |= scoring.learning_curve(earlier, trained.unseen_levels) | {"framings": framings}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.safetensors"
        save(trained.model.with_scores(comparison["scores"].get(name, {})), path)
        return find_model(caller, add_model(caller, name, path.read_bytes(), dataset, comparison))


def start_training(caller: Caller, dataset: str, name: str, settings: Settings) -> None:
    dataset, name = _checked(caller, dataset, name)
    arguments = {"dataset": dataset, "name": name, "settings": asdict(settings)}
    if not jobs.start(caller, JOB, f"Training {name} on {dataset}", _job, **arguments):
        raise Refusal(BUSY)


def training_job(caller: Caller) -> Job | None:
    caller.supervisor()
    return jobs.latest(caller, JOB)


def _job(
    caller: Caller, report: jobs.Report, dataset: str, name: str, settings: dict[str, Any]
) -> str:
    def on_epoch(point: dict[str, Any]) -> None:
        done, epochs = point["epoch"], point["epochs"]
        report(0.5 + 0.45 * done / epochs, f"Epoch {done} of {epochs}", point)

    def on_practice(done: float) -> None:
        report(0.05 + 0.4 * done, "Learning to read this display")

    report(0.03, "Reading the scenes and their votes")
    train_model(caller, dataset, name, Settings(**settings), on_epoch, on_practice)
    return f"The model {name} is ready."


def _checked(caller: Caller, dataset: str, name: str) -> tuple[str, str]:
    found = find_dataset(caller, dataset)
    check_trainable(np.repeat(LEVELS, found.scenes_per_level), all_levels=False)
    with caller.workspace.read() as db:
        return found.name, free_model_name(db, name)
