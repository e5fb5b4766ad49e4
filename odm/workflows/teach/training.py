"""From a training set to a new model, and how it stands beside the others."""

import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from odm.errors import Refusal
from odm.learning.evaluation import count_baseline, score
from odm.learning.examples import Examples, check_trainable, split_by_time
from odm.learning.settings import Settings
from odm.levels import LEVELS
from odm.store.schema import Job
from odm.workflows.base import jobs
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import (
    STARTER_NAME,
    StoredModel,
    add_model,
    find_model,
    free_model_name,
    starter,
)
from odm.workflows.teach.datasets import examples_of, find_dataset, labelled_scenes

if TYPE_CHECKING:
    from odm.learning.model import Model

CONCLUSIVE = 50  # scenes
COUNTING = "count the aircraft"
_JOB = "training"


def train_model(
    caller: Caller,
    dataset: str,
    name: str,
    settings: Settings,
    on_epoch: Callable[[dict[str, Any]], None] | None = None,
) -> StoredModel:
    """Learn from the earlier part of a set, and score on the latest."""
    from odm.learning.checkpoint import save
    from odm.learning.fitting.training import train

    dataset, name = _checked(caller, dataset, name)
    earlier, latest = split_by_time(examples_of(caller, dataset), settings.holdout)
    try:
        check_trainable(earlier.levels)
    except Refusal as refusal:
        held = (
            f"The latest {settings.holdout:.0%} of the set are kept for scoring and do not count."
        )
        raise Refusal(f"{refusal} {held}") from None
    model = train(earlier, settings, starter().load(), on_epoch)
    comparison = _compare(caller, name, model, dataset, earlier, latest)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.safetensors"
        save(model.with_scores(comparison["scores"].get(name, {})), path)
        return find_model(caller, add_model(caller, name, path.read_bytes(), dataset, comparison))


def evaluate_model(
    caller: Caller, name: str, dataset: str, holdout: float | None = None
) -> dict[str, Any]:
    """Score a model on the latest scenes of a set, leaving out whatever it has learnt from.

    By default those are all the scenes outside the time that it was trained on, or the latest 30%
    if the set has none inside it.
    """
    stored, examples = find_model(caller, name), examples_of(caller, dataset)
    stored.require_encoding(examples.encoding, dataset)
    seen = _learnt_from(caller, stored, dataset, examples)
    if holdout is None and seen.any():
        earlier, latest = examples.take(seen), examples.take(~seen)
    else:
        earlier, latest = split_by_time(examples, 0.3 if holdout is None else holdout)
    latest = latest.take(~_learnt_from(caller, stored, dataset, latest))
    comparison = _compare(caller, stored.name, stored.load(), dataset, earlier, latest)
    if not comparison["scenes"]:
        raise Refusal(
            f"'{dataset}' has no scene to score '{stored.name}' on. That takes scenes that were "
            "drawn at random, rated blind, and that neither it nor the active model learnt from."
        )
    return comparison


def start_training(caller: Caller, dataset: str, name: str, settings: Settings) -> None:
    dataset, name = _checked(caller, dataset, name)
    arguments = {"dataset": dataset, "name": name, "settings": asdict(settings)}
    if not jobs.start(caller, _JOB, f"Training {name} on {dataset}", _job, **arguments):
        raise Refusal("A model is being trained. Wait for it, or cancel it.")


def training_job(caller: Caller) -> Job | None:
    caller.supervisor()
    return jobs.latest(caller, _JOB)


def verdict(comparison: dict[str, Any]) -> str:
    scenes = comparison["scenes"]
    basis = f"{scenes:,} of the latest scenes, drawn at random, that no model here learnt from"
    if scenes < CONCLUSIVE:
        return f"Inconclusive: scored on only {basis}. It takes {CONCLUSIVE} to tell."
    confusion = next(iter(comparison["scores"].values()))["confusion"]
    absent = ", ".join(str(level) for level in LEVELS if not any(confusion[level - 1]))
    return f"Scored on {basis}." + (f" None is of level {absent}." if absent else "")


def _job(
    caller: Caller, report: jobs.Report, dataset: str, name: str, settings: dict[str, Any]
) -> str:
    def on_epoch(point: dict[str, Any]) -> None:
        done, epochs = point["epoch"], point["epochs"]
        report(0.1 + 0.85 * done / epochs, f"Epoch {done} of {epochs}", point)

    report(0.03, "Drawing the scenes")
    train_model(caller, dataset, name, Settings(**settings), on_epoch)
    return f"The model {name} is ready."


def _checked(caller: Caller, dataset: str, name: str) -> tuple[str, str]:
    found = find_dataset(caller, dataset)
    check_trainable(np.repeat(LEVELS, found.scenes_per_level))
    with caller.workspace.read() as db:
        return found.name, free_model_name(db, name)


def _learnt_from(
    caller: Caller, model: StoredModel, dataset: str, examples: Examples
) -> NDArray[np.bool_]:
    """Which examples a model has seen, or as good as: at one time, sectors share aircraft."""
    gallery = model.gallery
    if model.name == STARTER_NAME or gallery.axis != examples.axis:
        return np.zeros(len(examples), bool)
    if examples.axis.timed:
        return (examples.ticks >= gallery.ticks.min()) & (examples.ticks <= gallery.ticks.max())
    seen = set(zip(gallery.sectors, gallery.ticks, strict=True))
    if model.dataset:  # numbered images may have come again under another name
        own, these = ([s for _, s in labelled_scenes(caller, n)] for n in (model.dataset, dataset))
        pictures = {scene.digest for scene in own if (scene.sector, scene.tick) in seen}
        seen = {(scene.sector, scene.tick) for scene in these if scene.digest in pictures}
    return np.array(
        [key in seen for key in zip(examples.sectors, examples.ticks, strict=True)], bool
    )


def _compare(
    caller: Caller, name: str, model: "Model", dataset: str, earlier: Examples, latest: Examples
) -> dict[str, Any]:
    rivals, active, fresh = {name: model}, find_model(caller), np.ones(len(latest), bool)
    if active.name != name and active.card.encoding == latest.encoding:
        rivals[active.name] = active.load()
        fresh = ~_learnt_from(caller, active, dataset, latest)
    test = latest.take(fresh & latest.evaluable)
    levels = {}
    if len(test):
        for rival, loaded in rivals.items():
            levels[rival] = loaded.assess(test.images, test.encoding).levels
    if len(test) and len(earlier):
        if earlier.indicators is not None and test.indicators is not None:
            counts = earlier.indicators[:, 0], test.indicators[:, 0]
            levels[COUNTING] = count_baseline(counts[0], earlier.levels, counts[1])
        else:  # images do not say how many aircraft they show
            levels["the commonest level"] = np.full(len(test), np.bincount(earlier.levels).argmax())
    scores = {rival: score(test.levels, given) for rival, given in levels.items()}
    return {"scenes": len(test), "source": latest.source, "scores": scores}
