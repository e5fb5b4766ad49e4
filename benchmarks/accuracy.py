"""Accuracy and confidence on the Swiss day, against the simulated panel.

Models learn from votes before 16:54 and are scored from then on, as the mean of three seeds.
"""

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from benchmarks.swiss import swiss_day
from odm.airspace.factors import factors
from odm.airspace.simulator import SIMULATED_TIMES_S
from odm.assets import STARTER
from odm.experiments.baselines import baseline_levels, linear_ordinal
from odm.learning import neighbours
from odm.learning.checkpoint import load
from odm.learning.evaluation import score
from odm.learning.examples import split_by_time
from odm.learning.fitting.training import train
from odm.learning.settings import DEFAULT_HOLDOUT, Settings
from odm.learning.starter import formula_examples, simulated_scenes

SEEDS = range(3)


def starter_figures(day, starter):
    given = starter.assess(day.scenes.images, day.scenes.encoding)
    early, truth = day.early, day.reference[day.early]
    return {
        "agrees with its formula": np.mean(given.levels == day.scenes.levels),
        "scenes by level": np.bincount(given.levels)[1:].tolist(),
        "Spearman before 16:54": spearmanr(given.levels[early], truth).statistic,
        "the same for the count": spearmanr(day.scenes.indicators[early, 0], truth).statistic,
        "unfamiliar": given.unfamiliar.mean(),
    }


def calibration_error(confidence, right):
    """The mean gap between confidence and accuracy, over five bins of equal size."""
    bins = np.array_split(np.argsort(confidence), 5)
    return np.mean([abs(confidence[rows].mean() - right[rows].mean()) for rows in bins])


def model_figures(day, starter, exact_factors, terminal, count, holdout, seed):
    rows = np.sort(np.random.default_rng(seed).choice(day.early, count, replace=False))
    learning, _ = split_by_time(day.voted(rows), holdout)
    test, truth = day.voted(day.late), day.reference[day.late]
    model = train(learning, Settings(seed=seed), starter)
    given, gallery = model.assess(test.images, test.encoding), model.gallery
    scores = score(truth, given.levels)
    voted = 1 + neighbours.vote(given.embeddings, gallery.embeddings, gallery.levels).argmax(axis=1)
    learnt = rows[day.scenes.ticks[rows] <= learning.ticks.max()]
    by_factors = linear_ordinal(learning, exact_factors[learnt], exact_factors[day.late])
    return {
        "scenes learnt from": len(learning),
        **{name: scores[name] for name in ("accuracy", "mae", "f1")},
        "off by two or more": np.mean(np.abs(given.levels - truth) >= 2),
        **{
            name: np.mean(baseline_levels(name, learning, test, seed) == truth)
            for name in ("aircraft count", "linear ordinal")
        },
        "linear ordinal on all factors": np.mean(by_factors == truth),
        "neighbours agree with the level": np.mean(voted == given.levels),
        "neighbours' own accuracy": np.mean(voted == truth),
        "range holds the consensus": np.mean(
            (given.low <= test.levels) & (test.levels <= given.high)
        ),
        "range's width": np.mean(given.high - given.low + 1),
        "mean confidence": given.confidence.mean(),
        "level equals the consensus": np.mean(given.levels == test.levels),
        "calibration error": calibration_error(given.confidence, given.levels == test.levels),
        "unfamiliar": given.unfamiliar.mean(),
        "unfamiliar in terminal areas": model.assess(terminal, test.encoding).unfamiliar.mean(),
    }


def terminal_images():
    """Simulated terminal areas with eight aircraft or more: nothing like the upper airspace."""
    traffic = [simulated_scenes(seed, SIMULATED_TIMES_S[::6]) for seed in range(2000, 2150)]
    low = formula_examples([scenes for scenes in traffic if scenes.sector.floor_ft < 5000])
    return low.images[low.indicators[:, 0] >= 8]


def main():
    day, starter = swiss_day(), load(STARTER)
    print("Starter", pd.Series(starter_figures(day, starter)).to_string(), sep="\n")
    exact_factors = np.concatenate([factors(scenes) for scenes in day.traffic])
    terminal, table = terminal_images(), {}
    print(f"{len(terminal)} terminal scenes")
    for holdout in (DEFAULT_HOLDOUT, 0):
        for count in (len(day.early), 300):
            runs = pd.DataFrame(
                model_figures(day, starter, exact_factors, terminal, count, holdout, seed)
                for seed in SEEDS
            )
            column = {"worst accuracy": runs["accuracy"].min(), **runs.mean()}
            table[f"{count} voted, holdout {holdout}"] = column
    print("\nDefault model, from images alone", pd.DataFrame(table).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
