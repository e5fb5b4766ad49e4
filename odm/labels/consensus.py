"""From several people's votes to one level a scene."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from odm.errors import Refusal
from odm.labels.reliability import Floats, Integers, fit_panel
from odm.levels import LEVELS

METHODS = {
    "reliability": (
        "The likeliest level from the lowest vote to the highest, "
        "allowing for each rater's bias and consistency."
    ),
    "majority": (
        "The level with the most votes; "
        "in a tie the one nearest the median vote, and then the higher one."
    ),
}
DEFAULT_METHOD = "reliability"

_LEVELS = np.array(LEVELS)


@dataclass(frozen=True, eq=False)
class Consensus:
    """
    `labels`, by scene: `level`, its probabilities `p1` to `p5`, the number of `votes`, and
    `disputed`, for a tie or votes two or more levels apart.

    `raters`, by rater: `votes`, `weight` (1 on average), `bias` in levels, and `agreement`, the
    share of votes that equal the label. Agreement counts only scenes that a colleague also voted
    on; without any, it and the bias are NaN.
    """

    labels: pd.DataFrame
    raters: pd.DataFrame


def consensus(votes: pd.DataFrame, method: str = DEFAULT_METHOD) -> Consensus:
    """Label every scene in `votes`, whose columns are `scene`, `rater` and `level`."""
    if method not in METHODS:
        raise Refusal(f"There is no consensus method '{method}'. Choose {' or '.join(METHODS)}.")
    scene, scenes = pd.factorize(votes["scene"], sort=True)
    rater, raters = pd.factorize(votes["rater"], sort=True)
    vote = votes["level"].to_numpy(dtype=np.int64)
    counts = tally(votes)
    cast = counts.sum(axis=1)
    # The levels from each scene's lowest vote to its highest.
    spanned = (counts.cumsum(axis=1) > 0) & (counts[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    leading = counts == counts.max(axis=1, keepdims=True)
    compared = cast[scene] > 1
    comparisons = np.bincount(rater, compared, len(raters))

    def rater_mean(values: Floats) -> Floats:
        total = np.bincount(rater, values * compared, len(raters))
        return total / np.where(comparisons > 0, comparisons, np.nan)

    if method == "majority" or votes.empty:
        level = _majority(counts, leading)
        probabilities = counts / cast[:, None]
        weight, bias = np.ones(len(raters)), rater_mean(vote - level[scene])
    else:
        panel = fit_panel(scene, rater, vote)
        # Rounded, so that an exact tie goes to the higher level on every machine.
        level = _highest_best(np.where(spanned, panel.probabilities.round(9), -1))
        # Around a lone vote the spread is all prior, and would teach a model the middle levels.
        probabilities = np.where(cast[:, None] == 1, counts, _led_by(level, panel.probabilities))
        weight = panel.precision / panel.precision.mean()
        bias = np.where(comparisons > 0, panel.bias, np.nan)

    labels = {
        "level": level,
        **{f"p{number}": probabilities[:, number - 1] for number in LEVELS},
        "votes": cast,
        "disputed": (leading.sum(axis=1) > 1) | (spanned.sum(axis=1) > 2),
    }
    standing = {
        "votes": np.bincount(rater, minlength=len(raters)),
        "weight": weight,
        "bias": bias,
        "agreement": rater_mean(vote == level[scene]),
    }
    return Consensus(
        pd.DataFrame(labels, index=scenes.rename("scene")),
        pd.DataFrame(standing, index=raters.rename("rater")),
    )


def tally(votes: pd.DataFrame) -> Integers:
    """How many votes each scene has for each level, with the scenes in rising order."""
    scene, scenes = pd.factorize(votes["scene"], sort=True)
    if not votes["level"].isin(LEVELS).all():
        raise Refusal("A vote is a level from 1 to 5.")
    counts = np.zeros((len(scenes), len(LEVELS)), dtype=np.int64)
    np.add.at(counts, (scene, votes["level"].to_numpy(dtype=np.int64) - 1), 1)
    return counts


def _majority(counts: Integers, leading: np.ndarray) -> Integers:
    below, half = counts.cumsum(axis=1), counts.sum(axis=1, keepdims=True) / 2
    median = 1 + ((below < half).sum(axis=1) + (below <= half).sum(axis=1)) / 2
    return _highest_best(np.where(leading, -np.abs(_LEVELS - median[:, None]), -np.inf))


def _highest_best(merit: Floats) -> Integers:
    """Overrating a scene is the safer mistake."""
    return len(LEVELS) - merit[:, ::-1].argmax(axis=1)


def _led_by(level: Integers, probabilities: Floats) -> Floats:
    """Leave no level likelier than the label, as one outside the votes' range could be."""
    ceiling = np.take_along_axis(probabilities, level[:, None] - 1, axis=1)
    capped = np.minimum(probabilities, ceiling * np.where(level[:, None] == _LEVELS, 1, 0.99))
    return capped / capped.sum(axis=1, keepdims=True)
