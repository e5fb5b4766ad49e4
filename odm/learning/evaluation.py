"""Scores for predicted levels, and the baseline that every model must beat."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from odm.errors import Refusal
from odm.levels import LEVELS

_Z_95 = 1.959964


def score(truth: ArrayLike, predicted: ArrayLike) -> dict[str, Any]:
    """Accuracy with its 95% Wilson interval, MAE, macro F1 and the confusion matrix (truth by row).

    The interval takes scenes as independent, so it is too narrow for consecutive minutes.
    """
    true, given = np.asarray(truth, dtype=int), np.asarray(predicted, dtype=int)
    if not (scenes := len(true)):
        raise Refusal("There are no labelled scenes to score on.")
    confusion = np.zeros((len(LEVELS), len(LEVELS)), dtype=int)
    np.add.at(confusion, (true - 1, given - 1), 1)
    accuracy = float(np.trace(confusion) / scenes)
    pad = _Z_95**2 / scenes
    centre = (accuracy + pad / 2) / (1 + pad)
    reach = float(np.sqrt(pad * accuracy * (1 - accuracy) + pad**2 / 4) / (1 + pad))
    mentions = confusion.sum(axis=0) + confusion.sum(axis=1)
    return {
        "scenes": scenes,
        "accuracy": accuracy,
        "accuracy_low": min(accuracy, max(0.0, centre - reach)),
        "accuracy_high": max(accuracy, min(1.0, centre + reach)),
        "mae": float(np.abs(true - given).mean()),
        "f1": float((2 * confusion.diagonal()[mentions > 0] / mentions[mentions > 0]).mean()),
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
