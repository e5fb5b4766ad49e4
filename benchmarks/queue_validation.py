"""The campaign queue against random choice, within the learning part of the Swiss day.

The queue picks much the same scenes from the same candidates, and each scene has only one set of
votes. So here every run hides another third of the time, in stretches, and is scored on its
consensus. This is the measure to tune the queue on.
"""

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.swiss import swiss_day
from odm.assets import STARTER
from odm.labels.queue import choose_scenes
from odm.learning.checkpoint import load
from odm.learning.examples import DEFAULT_HOLDOUT
from odm.learning.fitting.scale_fit import fit_scale
from odm.learning.networks.cell_network import read_factors
from odm.learning.networks.scale import level_of

COUNTS = (100, 200, 300)
SEEDS = range(60)
STRETCH_S = 2400


def main():
    day, starter = swiss_day(), load(STARTER)
    voted = day.voted(day.early)
    seen = starter.assess(voted.images, voted.encoding)
    factors = read_factors(starter.weights, voted.images)
    columns = voted.sectors, voted.ticks, voted.axis, seen.embeddings, seen.probabilities
    stretch = (voted.ticks - voted.ticks.min()) // STRETCH_S

    def gain(count, seed):
        rng = np.random.default_rng(seed)
        hidden = rng.permutation(stretch.max() + 1)[stretch] % 3 == 0
        pool = np.flatnonzero(~hidden)

        def accuracy(rows):
            rows = rows[np.argsort(voted.ticks[rows])][: round((1 - DEFAULT_HOLDOUT) * count)]
            margins = fit_scale(factors[rows], voted.targets[rows]).margins(factors[hidden])
            return np.mean(level_of(margins) == voted.levels[hidden])

        queued = choose_scenes(*(column[pool] for column in columns), count, seed=seed)["position"]
        return accuracy(pool[queued]) - accuracy(rng.choice(pool, count, replace=False))

    for count in COUNTS:
        points = 100 * np.array([gain(count, seed) for seed in SEEDS])
        error = points.std(ddof=1) / len(points) ** 0.5
        print(f"{count} scenes: the queue gains {points.mean():+.1f} ± {error:.1f} points")


if __name__ == "__main__":
    torch.set_num_threads(1)
    with threadpool_limits(1):
        main()
