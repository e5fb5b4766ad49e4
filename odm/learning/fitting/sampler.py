"""Clusters, and batches made of short runs so that the intracluster loss finds pairs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.axis import Axis

RUN_LENGTH = 4


def number_clusters(
    sectors: NDArray[Any], ticks: NDArray[np.int64], levels: NDArray[Any]
) -> NDArray[np.int64]:
    """Each scene's cluster, numbered in order of sector and time. Scenes may come in any order.

    A cluster ends at a change of level or sector, or at a gap: a step half as long again as the
    sector's usual one. The usual step is the lower quartile, as voted scenes are mostly gaps.
    """
    clusters = np.empty(len(ticks), dtype=np.int64)
    first = 0
    for sector in np.unique(sectors):
        rows = np.flatnonzero(sectors == sector)
        rows = rows[np.argsort(ticks[rows], kind="stable")]
        steps = np.diff(ticks[rows])
        usual = np.quantile(steps, 0.25, method="lower") if len(steps) else 0
        ends = (steps > 1.5 * usual) | (np.diff(levels[rows]) != 0)
        clusters[rows] = first + np.concatenate([[0], np.cumsum(ends)])
        first = clusters[rows[-1]] + 1
    return clusters


def batches_of_runs(
    clusters: NDArray[np.int64], ticks: NDArray[np.int64], size: int, rng: np.random.Generator
) -> list[NDArray[np.int64]]:
    """One pass over every scene: clusters cut into short runs, shuffled, and dealt into batches."""
    return _dealt(_shuffled_runs(clusters, ticks, rng), size)


def balanced_batches(
    clusters: NDArray[np.int64],
    ticks: NDArray[np.int64],
    levels: NDArray[Any],
    size: int,
    rng: np.random.Generator,
) -> list[NDArray[np.int64]]:
    """The same, with each level spread evenly over the batches.

    Batch normalisation subtracts each batch's mean, so it would hide that a batch is a busy one.
    """
    shuffled = _shuffled_runs(clusters, ticks, rng)
    count = len(_dealt(shuffled, size))
    dealt = [shuffled[:0]] * count
    for level in np.unique(levels):
        parts = np.array_split(shuffled[levels[shuffled] == level], count)
        # The larger parts come first, and go to the batches that hold least so far.
        dealt = [np.concatenate(pair) for pair in zip(sorted(dealt, key=len), parts, strict=True)]
    return [dealt[index] for index in rng.permutation(count)]


def _shuffled_runs(
    clusters: NDArray[np.int64], ticks: NDArray[np.int64], rng: np.random.Generator
) -> NDArray[np.int64]:
    order = np.lexsort((ticks, clusters))
    # The cuts move from one pass to the next, so that every two neighbours get to share a run.
    cuts = (np.arange(1, len(order)) + rng.integers(RUN_LENGTH)) % RUN_LENGTH == 0
    runs = np.concatenate([[0], np.cumsum(cuts | (np.diff(clusters[order]) != 0))])
    return order[np.argsort(rng.permutation(runs[-1] + 1)[runs], kind="stable")]


def _dealt(rows: NDArray[np.int64], size: int) -> list[NDArray[np.int64]]:
    # Equal sizes: batch normalisation cannot take a last batch of one.
    return np.array_split(rows, max(1, round(len(rows) / size)))


def stretches(sectors: NDArray[Any], ticks: NDArray[np.int64], axis: Axis) -> NDArray[np.int64]:
    """Number the scenes by stretches of time, about 40 in all, to hold some of them out.

    Neighbouring minutes look alike, so holding out single scenes would flatter a model.
    """
    order = np.lexsort((ticks, axis.clocks(sectors)))
    return np.argsort(order) * min(40, len(ticks)) // len(ticks)


def folds(sectors: NDArray[Any], ticks: NDArray[np.int64], axis: Axis) -> NDArray[np.bool_]:
    """A mask for each of five folds. Each has four stretches, from all over the period."""
    return np.equal.outer(range(5), stretches(sectors, ticks, axis) * 20 // min(40, len(ticks)) % 5)
