"""How well the raters agree."""

import numpy as np
import pandas as pd

from odm.labels.consensus import tally


def ordinal_alpha(votes: pd.DataFrame) -> float | None:
    """Krippendorff's alpha for ordered levels: 1 is full agreement and 0 is chance.

    None where it is undefined: no scene has two votes, or all such votes are for one level.
    """
    counts = tally(votes)
    counts = counts[counts.sum(axis=1) > 1]
    totals = counts.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return None
    # Two levels are as far apart as the number of votes between their middles.
    rank = totals.cumsum() - totals / 2
    distance = (rank[:, None] - rank) ** 2
    # The diagonal also pairs each vote with itself, but its distance is zero.
    coincidences = (counts / (counts.sum(axis=1, keepdims=True) - 1)).T @ counts
    by_chance = np.outer(totals, totals) / (totals.sum() - 1)
    return float(1 - (coincidences * distance).sum() / (by_chance * distance).sum())
