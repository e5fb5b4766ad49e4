"""Scores for predicted levels, and the baseline that every model must beat."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from odm.errors import Refusal
from odm.learning.examples import FEWEST_SCENES, Examples
from odm.levels import LEVELS

BASELINES = COUNTING, COMMONEST = "count the aircraft", "the commonest level"


def score(truth: ArrayLike, predicted: ArrayLike) -> dict[str, Any]:
    """Accuracy with its 95% Wilson interval, MAE, macro F1 and the confusion matrix (truth by row).

    The interval takes scenes as independent, so it is too narrow for consecutive minutes.
    """
    # Slow to import, and pages that only show scores never get here.
    from scipy.stats import binomtest
    from sklearn.metrics import confusion_matrix, f1_score, mean_absolute_error

    true, given = np.asarray(truth, dtype=int), np.asarray(predicted, dtype=int)
    if not (scenes := len(true)):
        raise Refusal("There are no labelled scenes to score on.")
    confusion = confusion_matrix(true, given, labels=LEVELS)
    interval = binomtest(int(np.trace(confusion)), scenes).proportion_ci(method="wilson")
    return {
        "scenes": scenes,
        "accuracy": float(np.trace(confusion) / scenes),
        "accuracy_low": float(interval.low),
        "accuracy_high": float(interval.high),
        "mae": mean_absolute_error(true, given),
        "f1": f1_score(true, given, average="macro"),
        "confusion": confusion.tolist(),
    }


def count_baseline(
    train_counts: ArrayLike, train_levels: ArrayLike, counts: ArrayLike
) -> NDArray[np.int64]:
    """Levels from the aircraft count alone, by the rising staircase that fits the labels best."""
    steps, step_of = np.unique(np.asarray(train_counts), return_inverse=True)
    hits = np.zeros((len(steps), len(LEVELS)))
    np.add.at(hits, (step_of, np.asarray(train_levels, dtype=int) - 1), 1)
    # best[i, k]: the most labels matched up to the i-th count, if that count is given level k + 1.
    best = hits.copy()
    for i in range(1, len(steps)):
        best[i] += np.maximum.accumulate(best[i - 1])
    staircase = np.empty(len(steps), dtype=np.int64)
    ceiling = len(LEVELS)
    for i in reversed(range(len(steps))):
        staircase[i] = ceiling = int(best[i, :ceiling].argmax()) + 1
    return staircase[np.searchsorted((steps[1:] + steps[:-1]) / 2, np.asarray(counts))]


def baseline_levels(known: Examples, new: Examples) -> tuple[str, NDArray[np.int64]]:
    """The name and the levels of the simplest rival: each sector's staircase of aircraft counts."""
    if known.indicators is None or new.indicators is None:  # images do not say how many they show
        return COMMONEST, np.full(len(new), np.bincount(known.levels).argmax())
    levels = np.empty(len(new), np.int64)
    for sector in np.unique(new.sectors):
        own, rows = known.sectors == sector, new.sectors == sector
        own |= own.sum() < FEWEST_SCENES
        levels[rows] = count_baseline(
            known.indicators[own, 0], known.levels[own], new.indicators[rows, 0]
        )
    return COUNTING, levels
