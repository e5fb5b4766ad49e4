"""How well the raters agree."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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


def one_against_the_rest(votes: NDArray[np.int8]) -> float | None:
    """How often a vote is the level nearest to the mean of the scene's other votes.

    `votes` has a row a scene and a column a rater, with 0 for none. A mean halfway between two
    levels counts half for each. None where no scene has two votes.
    """
    cast = (votes > 0).sum(axis=1)
    scene, rater = np.nonzero(votes * (cast > 1)[:, None])
    if not len(scene):
        return None
    own = votes[scene, rater]
    apart = np.abs(own - (votes.sum(axis=1)[scene] - own) / (cast[scene] - 1))
    return float(np.mean((apart < 0.5) + (apart == 0.5) / 2))
