"""Running the experiments, so that an interrupted run goes on where it stopped."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from odm.errors import Refusal
from odm.experiments.baselines import BASELINES, classic_levels
from odm.experiments.networks import run_trial
from odm.experiments.plan import Trial, plan
from odm.experiments.report import write_report
from odm.files import write_atomically
from odm.learning.evaluation import COUNTING, baseline_levels, score
from odm.learning.examples import Examples, check_trainable, split_by_time
from odm.learning.fitting.training import train
from odm.learning.model import Model
from odm.learning.settings import PAPER_HOLDOUT, Settings

Result = dict[str, Any]

_VERSION = 2  # of the stored results


def run_experiments(
    examples: Examples,
    out: Path,
    starter: Model,
    *,
    epochs: int = 20,
    googlenet_epochs: int = 8,
    seeds: int = 3,
    resnet_weights: str | None = None,
) -> Path:
    """Learn from the first 70% and score on the rest. Returns the report, with plots beside it.

    Each run's result is kept under `out`, named by its data and settings, and is never redone.
    """
    if min(epochs, seeds) < 1 or googlenet_epochs < 0:
        raise Refusal("The experiments need at least one epoch and one seed.")
    learning, latest = split_by_time(examples, PAPER_HOLDOUT)
    test = latest.take(latest.evaluable | (not examples.evaluable.any()))
    check_trainable(learning.levels, all_levels=True)
    if not len(test):
        raise Refusal("None of the latest 30% of the scenes was drawn at random and rated blind.")
    kept = out / "runs"
    try:
        kept.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"Cannot write to the folder {out}: {error.strerror}.") from error

    def network(trial: Trial) -> Result:
        # A sweep is a choice of settings, so it never sees the test scenes.
        parts = split_by_time(learning, 0.2) if trial.group == "sweep" else (learning, test)
        swept = {name: getattr(trial.settings, name) for name in ("alpha", "margin", "temperature")}
        return run_trial(trial, *parts) | swept | {"epochs": trial.settings.epochs}

    def baseline(name: str, seed: int) -> Result:
        if name == COUNTING:
            return score(test.levels, baseline_levels(learning, test)[1])
        given = classic_levels(name, learning.indicators, learning.levels, test.indicators, seed)
        return score(test.levels, given)

    def default(seed: int) -> Result:
        model = train(learning, Settings(seed=seed), starter).model
        return score(test.levels, model.assess_examples(test).levels)

    # Each run's group, name, what else sets it apart, and how to do it.
    runs: list[tuple[str, str, Any, Callable[[], Result]]] = []
    for seed in range(seeds):
        runs.append(("default", "default model", Settings(seed=seed), partial(default, seed)))
        if examples.indicators is not None:
            runs += [
                ("indicators", n, seed, partial(baseline, n, seed)) for n in (COUNTING, *BASELINES)
            ]
    runs += [
        (t.group, t.name, t, partial(network, t))
        for t in plan(epochs, googlenet_epochs, seeds, resnet_weights)
    ]

    data = _fingerprint(examples, starter)
    results = []
    for group, name, detail, run in tqdm(runs, desc="Experiments", unit="run", smoothing=0):
        key = hashlib.sha256(repr((_VERSION, data, group, name, detail)).encode()).hexdigest()
        results.append(_once(kept / f"{key[:16]}.json", run) | {"group": group, "name": name})
    return write_report(results, out, examples.source, len(learning), len(test))


def _once(path: Path, run: Callable[[], Result]) -> Result:
    if not path.exists():
        write_atomically(path, json.dumps(run()).encode())
    return json.loads(path.read_text())


def _fingerprint(examples: Examples, starter: Model) -> str:
    digest = hashlib.sha256(repr((examples.encoding, examples.sectors.tolist())).encode())
    arrays = (
        examples.ticks,
        examples.levels,
        examples.levels if examples.votes is None else examples.votes,
        examples.evaluable,
    )
    for array in chain(examples.images, arrays, [starter.weights["reader.last"]]):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
