"""Accuracy against the number of voted scenes, chosen by the campaign queue or at random.

Each point is the default pipeline, which keeps the latest fifth of the voted scenes from learning.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from tqdm import tqdm

from benchmarks.data import OUT
from benchmarks.swiss import swiss_day
from odm.assets import STARTER
from odm.errors import Refusal
from odm.labels.queue import choose_scenes
from odm.learning.checkpoint import load
from odm.learning.examples import DEFAULT_HOLDOUT, split_by_time
from odm.learning.fitting.training import train
from odm.learning.settings import Settings

COUNTS = (50, 100, 200, 300, 600, 1200, 2142)
SEEDS = range(12)


def measure():
    day, starter = swiss_day(), load(STARTER)
    pool, test = day.scenes.take(day.early), day.scenes.take(day.late)
    seen = starter.assess(pool.images, pool.encoding)
    candidates = pool.sectors, pool.ticks, np.ones(len(pool), bool), seen.embeddings
    for count in tqdm(COUNTS):
        for seed in SEEDS if count < len(pool) else SEEDS[:1]:
            choices = {
                "queue": choose_scenes(*candidates, seen.probabilities, count, seed=seed)[
                    "position"
                ],
                "random": np.random.default_rng(seed).choice(len(pool), count, replace=False),
            }
            for choice, rows in choices.items():
                learning, _ = split_by_time(day.voted(day.early[rows]), DEFAULT_HOLDOUT)
                try:
                    # Epochs only bend the embedding's arc, which does not move any level.
                    model = train(learning, Settings(seed=seed, epochs=1), starter)
                except Refusal:  # a level got no vote
                    yield count, choice, np.nan
                else:
                    levels = model.assess(test.images, test.encoding).levels
                    yield count, choice, np.mean(levels == day.reference[day.late])


def main():
    runs = pd.DataFrame(measure(), columns=["scenes", "choice", "accuracy"])
    table = runs.groupby(["scenes", "choice"])["accuracy"].agg(["mean", "sem", "count"]).unstack()
    print(table.round(4).to_string())
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    for choice in ("queue", "random"):
        mean, error = (100 * table[column][choice] for column in ("mean", "sem"))
        axes.errorbar(table.index, mean, error, marker="o", capsize=3, label=choice)
    axes.set(xscale="log", xlabel="Voted scenes", ylabel="Accuracy (%), ± standard error")
    axes.set_xticks(COUNTS, map(str, COUNTS))
    axes.minorticks_off()
    axes.legend()
    OUT.mkdir(exist_ok=True)
    figure.savefig(OUT / "learning_curve.png", dpi=80)


if __name__ == "__main__":
    main()
