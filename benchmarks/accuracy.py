"""Accuracy and confidence on the Swiss day, against the simulated panels.

Models learn from votes before 16:54 and are scored from then on, as the mean of ten draws. Name
panels as arguments to run only those. Each finished run is kept, so it resumes.
"""

import json
import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.data import OUT
from benchmarks.invented import OPINIONS, invented_panel
from benchmarks.swiss import OPINION_KINDS, swiss_day
from odm.airspace.factors import factors
from odm.airspace.simulator import SIMULATED_TIMES_S
from odm.assets import STARTER
from odm.experiments.baselines import classic_levels
from odm.files import write_atomically
from odm.learning import neighbours
from odm.learning.checkpoint import load
from odm.learning.evaluation import baseline_levels
from odm.learning.fitting.finetuning import FineTuning, one_thread
from odm.learning.fitting.training import tuned_model
from odm.learning.settings import Settings
from odm.learning.starter import formula_examples, simulated_scenes

DRAWS = {100: 10, 300: 10, 2142: 1}  # all 2,142 scenes are no draw


def figures(day, panel, starter, features, terminal, count, seed):
    rows = np.sort(np.random.default_rng(seed).choice(day.early, count, replace=False))
    learning, test, truth = (
        day.voted(panel, rows),
        day.voted(panel, day.late),
        panel.reference[day.late],
    )
    with one_thread():
        tuning = FineTuning(learning, Settings(seed=seed), starter.weights)
        model = tuned_model(tuning, None)
        tuning.settings = replace(tuning.settings, ordered_weight=0)
        without = tuned_model(tuning, None).assess_examples(test)
    given = model.assess_examples(test)
    boosted = classic_levels(
        "gradient boosting", features[rows], learning.levels, features[day.late], seed
    )
    nearest = neighbours.nearest(given.embeddings, model.gallery.embeddings, 5)[0]
    counts, own = learning.indicators[:, 0], test.indicators[:, 0]
    alike = [
        np.abs(counts[learning.levels == level] - n).mean()
        for level, n in zip(given.levels, own, strict=True)
        if level in learning.levels
    ]
    return {
        "accuracy": np.mean(given.levels == truth),
        "without the ordered loss": np.mean(without.levels == truth),
        "cuts for neighbours": np.mean(given.score.round().clip(1, 5) == truth),
        "gradient boosting": np.mean(boosted == truth),
        "counting aircraft": np.mean(baseline_levels(learning, test)[1] == truth),
        "starter": np.mean(starter.assess_examples(test).levels == truth),
        "off by two": np.mean(np.abs(given.levels - truth) >= 2),
        "range holds the consensus": np.mean(
            (given.low <= test.levels) & (test.levels <= given.high)
        ),
        "range's width": np.mean(given.high - given.low + 1),
        "mean confidence": given.confidence.mean(),
        "level equals the consensus": np.mean(given.levels == test.levels),
        "aircraft from the 5 nearest": np.abs(counts[nearest] - own[:, None]).mean(),
        "from others of the level": np.mean(alike),
        "unfamiliar": given.unfamiliar.mean(),
        "unfamiliar, lower airspace": model.assess_examples(terminal).unfamiliar.mean(),
    }


def lower_airspace():
    """Every scene of simulated terminal areas and lower sectors, empty ones too."""
    traffic = [simulated_scenes(seed, SIMULATED_TIMES_S[::12]) for seed in range(2000, 2100)]
    return formula_examples([scenes for scenes in traffic if scenes.sector.ceiling_ft < 30_000])


def main():
    day, starter, terminal = swiss_day(), load(STARTER), lower_airspace()
    sectors = pd.get_dummies(day.scenes.sectors).to_numpy(float)
    features = np.hstack([np.concatenate([factors(scenes) for scenes in day.traffic]), sectors])
    runs = []
    for kind in sys.argv[1:] or ["swiss", *OPINION_KINDS, *OPINIONS]:
        panel = invented_panel(day, kind) if kind in OPINIONS else day.panel(kind)
        for count, draws in DRAWS.items():
            for seed in range(draws):
                if not (path := OUT / "accuracy" / f"{kind}-{count}-{seed}.json").exists():
                    found = figures(day, panel, starter, features, terminal, count, seed)
                    write_atomically(
                        path, json.dumps({k: float(v) for k, v in found.items()}).encode()
                    )
                runs.append({"panel": kind, "voted": count} | json.loads(path.read_text()))
    for count, own in pd.DataFrame(runs).groupby("voted"):
        table = own.drop(columns="voted").groupby("panel", sort=False).mean()
        table.loc["five opinions"] = table.reindex(OPINION_KINDS).mean()
        print(f"\n{count} voted scenes\n{table.T.round(3).to_string()}")


if __name__ == "__main__":
    main()
