"""How a model stands beside the one in use and a baseline, on scenes that none has learnt from."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sqlalchemy import update

from odm.axis import Axis
from odm.errors import Refusal
from odm.labels.agreement import one_against_the_rest
from odm.learning.evaluation import baseline_levels, score
from odm.learning.examples import Examples, split_by_time
from odm.learning.fitting.sampler import folds
from odm.learning.model import Model
from odm.levels import LEVELS
from odm.store.images import origin_of
from odm.store.schema import ModelRow
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, find_model, model_for, starter
from odm.workflows.teach.datasets import find_dataset, labelled_scenes
from odm.workflows.teach.examples import examples_of

CONCLUSIVE = 50  # scenes

Comparison = dict[str, Any]  # stored with a model. Keys beyond the first three may be absent
Levels = NDArray[np.int64]


def evaluate_model(
    caller: Caller, name: str, dataset: str, holdout: float | None = None
) -> Comparison:
    """Score a model on the latest scenes of a set, leaving out whatever it has learnt from.

    By default those are all the scenes outside the time that it was trained on, or the latest 30%
    if the set has none inside it. A model that learnt the whole set has its cross-validated scores.
    """
    stored, examples = find_model(caller, name), examples_of(caller, dataset)
    stored.require_encoding(examples.encoding, dataset)
    seen = _learnt_from(caller, stored, dataset, examples)
    if (
        seen.all()
        and stored.dataset == find_dataset(caller, dataset).name
        and stored.comparison["scenes"]
    ):
        return stored.comparison | {"from_training": True}
    if holdout is None and seen.any():
        earlier, latest = examples.take(seen), examples.take(~seen)
    else:
        earlier, latest = split_by_time(examples, 0.3 if holdout is None else holdout)
    latest = latest.take(~_learnt_from(caller, stored, dataset, latest))
    comparison = compare_on_latest(caller, stored.name, stored.load(), dataset, earlier, latest)
    if not comparison["scenes"]:
        raise Refusal(
            f"'{dataset}' has no scene to score '{stored.name}' on. That takes scenes that "
            "it has not learnt from, drawn at random and rated blind."
        )
    return comparison


def score_on(caller: Caller, name: str, dataset: str) -> None:
    """Keep with a model from elsewhere how it does on a set of this centre."""
    caller.supervisor()
    model = find_model(caller, name)
    if trained_here(model):
        raise Refusal(f"The model '{model.name}' has its scores from its training here.")
    comparison = evaluate_model(caller, name, dataset)
    with caller.workspace.write() as db:
        same = update(ModelRow).filter_by(name=model.name, file=model.path.name)
        db.execute(same.values(comparison=comparison))


def trained_here(model: StoredModel) -> bool:
    """Also once its training set has been deleted."""
    return bool(model.dataset) or "framings" in model.comparison


def is_best(model: StoredModel) -> bool:
    """Whether it was more accurate than all that it was scored beside."""
    accuracy = {name: s["accuracy"] for name, s in model.comparison.get("scores", {}).items()}
    own = accuracy.pop(model.name, 0)
    return own > max(accuracy.values(), default=0)


def own_scores(model: StoredModel) -> dict[str, Any] | None:
    """Those that a checkpoint brings from where it was trained, if they are whole."""
    scores, figures = model.card.scores, ("accuracy", "accuracy_low", "accuracy_high", "mae", "f1")
    shapes = dict.fromkeys(("scenes", *figures), ()) | {"confusion": (len(LEVELS),) * 2}
    whole = all(key in scores and np.shape(scores[key]) == shape for key, shape in shapes.items())
    return scores if whole else None


def compare_on_latest(
    caller: Caller, name: str, model: Model, dataset: str, earlier: Examples, latest: Examples
) -> Comparison:
    levels = {name: model.assess_examples(latest).levels}
    if len(earlier):
        levels.update([baseline_levels(earlier, latest)])
    return _compare(
        caller, dataset, latest, levels, any(earlier.evaluable) or any(latest.evaluable)
    )


def compare_by_folds(
    caller: Caller, name: str, dataset: str, examples: Examples, unseen: Levels
) -> Comparison:
    """`unseen` are the levels that cross-validation gave. The baseline gets the same folds."""
    counted = np.empty_like(unseen)
    for held in folds(examples.sectors, examples.ticks, examples.axis):
        baseline, counted[held] = baseline_levels(examples.take(~held), examples.take(held))
    levels = {name: unseen, baseline: counted}
    return _compare(caller, dataset, examples, levels, any(examples.evaluable)) | {
        "cross_validated": True
    }


def learning_curve(examples: Examples, unseen: dict[int, Levels]) -> Comparison:
    """Accuracy by the number of voted scenes, and how well a rater agrees with the others."""
    fair = examples.evaluable | (not examples.evaluable.any())
    return {
        "curve": [
            [n, float(np.mean((levels == examples.levels)[fair]))] for n, levels in unseen.items()
        ],
        "curve_scenes": int(fair.sum()),
        "rater_agreement": None if examples.votes is None else one_against_the_rest(examples.votes),
    }


def score_rows(comparison: Comparison) -> pd.DataFrame:
    """A row for each model that was compared."""
    figures = ["scenes", "accuracy", "accuracy_low", "accuracy_high", "mae", "f1"]
    rows = [{**scores, "model": name} for name, scores in comparison["scores"].items()]
    return pd.DataFrame(rows, columns=["model", *figures]).round(4)


def verdict(comparison: Comparison) -> str:
    scenes, at_random = comparison["scenes"], comparison.get("at_random", True)
    drawn = ", drawn at random," if at_random else ""
    basis = f"{scenes:,} of the latest scenes{drawn} that no model here learnt from"
    if comparison.get("cross_validated"):
        basis = (
            f"{plural(scenes, 'scene')} from the whole period{drawn or ','} "
            "each by a fit that had not seen its stretch of time"
        )
    if scenes < CONCLUSIVE:
        said = f"Inconclusive: scored on only {basis}. It takes {CONCLUSIVE} to tell."
        if others := comparison.get("not_at_random"):
            said += (
                f" Scenes that do not count, as they were not drawn at random and rated blind: "
                f"{others:,}. Votes in a campaign do."
            )
        return said
    confusion = next(iter(comparison["scores"].values()))["confusion"]
    absent = ", ".join(str(level) for level in LEVELS if not any(confusion[level - 1]))
    remarks = [f"Scored on {basis}."]
    if absent:
        remarks.append(f"None is of level {absent}.")
    if not at_random:
        remarks.append(
            "They may not have been drawn at random, so other traffic may score otherwise."
        )
    if comparison.get("from_training"):
        remarks.append("It has learnt the whole set, so these are the scores from its training.")
    if rival := comparison.get("left_out"):
        remarks.append(f"{rival} learnt from these times, so it cannot be scored here.")
    return " ".join(remarks)


def _compare(
    caller: Caller, dataset: str, examples: Examples, levels: dict[str, Levels], at_random: bool
) -> Comparison:
    """`levels` are the model's, then any baseline's. A set with no random draw is scored whole."""
    name, *baseline = levels
    fair, rival = examples.evaluable | (not at_random), model_for(caller, examples.encoding)
    details: Comparison = {"source": examples.source, "at_random": at_random}
    details["not_at_random"] = int((~fair).sum())
    if rival.name != name and rival.reads(examples.encoding):
        fresh = fair & ~_learnt_from(caller, rival, dataset, examples)
        if fresh.sum() >= min(CONCLUSIVE, fair.sum()):
            fair = fresh
        else:
            details["left_out"], rival = rival.name, starter(examples.encoding)
        if rival.name != name and rival.reads(examples.encoding):
            levels = levels | {rival.name: rival.load().assess_examples(examples).levels}
    order = sorted(levels, key=lambda each: each in baseline) if fair.any() else []
    scores = {each: score(examples.levels[fair], levels[each][fair]) for each in order}
    return {"scenes": int(fair.sum()), "scores": scores, **details}


def _learnt_from(
    caller: Caller, model: StoredModel, dataset: str, examples: Examples
) -> NDArray[np.bool_]:
    """Which examples a model has seen, or as good as: at one time, sectors share aircraft."""
    gallery = model.gallery
    if model.load().is_starter:
        return np.zeros(len(examples), bool)
    if gallery.axis is examples.axis is Axis.TIME:
        return (examples.ticks >= gallery.ticks.min()) & (examples.ticks <= gallery.ticks.max())
    seen = set(zip(gallery.sectors, gallery.ticks, strict=True))
    if model.dataset:  # images may have come again: under another name, masked, or without times
        own, these = (_origins(caller, name) for name in (model.dataset, dataset))
        pictures = {own[key] for key in seen & own.keys()}
        seen = {key for key, origin in these.items() if origin in pictures}
    return np.array(
        [key in seen for key in zip(examples.sectors, examples.ticks, strict=True)], bool
    )


def _origins(caller: Caller, dataset: str) -> dict[tuple[str, int], str]:
    return {
        (scene.sector, scene.tick): origin_of(caller.workspace, scene.images[-1])
        for _, scene in labelled_scenes(caller, dataset)
        if scene.images
    }
