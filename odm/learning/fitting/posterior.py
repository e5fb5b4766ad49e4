"""What the single votes say of an opinion: its likeliest parameters, and how sure they are.

Gauss-Newton steps alternate with MacKay's update of each group's prior variance, which raises the
marginal likelihood. A scene's true complexity is its score plus a misfit that all its raters see.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular

from odm.airspace.frame import Floats
from odm.airspace.states import Integers
from odm.labels.reliability import SCALE, around, fit_panel
from odm.learning.fitting.opinion import Opinion

_ROUNDS = 12
_FIRST_MISFITS = (0.6, 0.4, 0.25, 0.2)  # in levels. Wide at first, so that no scene is given up on
_MISFITS = np.array([0.08, 0.12, 0.17, 0.23, 0.3, 0.4, 0.55])
_RATERS_AGAIN = 5  # the round after which the scores can tell how each rater votes
_PARSIMONY = 1.5  # a group must explain as much as this many more parameters would
_STAND_IN_SPREAD, _STAND_IN_DOUBT = 0.15, 1e-3  # votes that contradict the starter prevail
_LEAST_SPREAD = 0.001
_LEAST_CURVATURE = 0.5  # a vote that may be a lapse can have none


@dataclass(frozen=True)
class Posterior:
    """The parameters are `point + root @ u`, where u is standard normal."""

    point: Floats
    root: Floats


def evidence_of(votes: NDArray[np.int8], expected: Floats | None = None) -> Floats:
    """For each scene, the likelihood of its votes at each point of `SCALE`, up to a factor."""
    scene, rater = np.nonzero(votes)
    logs = fit_panel(scene, rater, votes[scene, rater].astype(np.int64), expected).evidence
    return np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -60))


def fit_posterior(
    opinion: Opinion, rows: Integers, votes: NDArray[np.int8], evidence: Floats
) -> Posterior:
    """`votes` and their `evidence_of` have a row for each of the design's examples in `rows`."""
    point, spread = opinion.mean, opinion.spread.copy()

    stand_ins = around(opinion.stand_in_scores, _STAND_IN_SPREAD) + _STAND_IN_DOUBT
    evidence = np.vstack([evidence, stand_ins])

    def cost(at: Floats, fits: Floats | None = None) -> float:
        if fits is None:
            fits = _likelihood(evidence, opinion.fitted_score(at, rows), misfit)[0]
        return np.square((at - opinion.mean) / spread).sum() / 2 - fits.sum()

    for number in range(_ROUNDS):
        if number < len(_FIRST_MISFITS):
            misfit = _FIRST_MISFITS[number]
        score, slopes = opinion.slopes(point, rows)
        fits, pull, curvature = _likelihood(evidence, score, misfit)
        curvature, slopes = curvature.clip(min=_LEAST_CURVATURE), slopes * spread
        weighted = slopes * np.sqrt(curvature)[:, None]
        identity = np.eye(len(point))
        root = solve_triangular(cholesky(identity + weighted.T @ weighted), identity)
        step = spread * (root @ (root.T @ (slopes.T @ pull - (point - opinion.mean) / spread)))
        before, trials = cost(point, fits), (point + share * step for share in (1, 0.5, 0.25, 0.1))
        point = next((trial for trial in trials if cost(trial) <= before), point)

        if 2 <= number < _ROUNDS - 2:
            determined = 1 - np.square(root).sum(axis=1)
            # Strict only by and by: a group that has faded out does not come back.
            parsimony = _PARSIMONY * min((number - 1) / 5, 1)
            for part in opinion.optional:
                variance = np.square(point[part]).sum() / (determined[part].sum() + parsimony)
                spread[part] = max(np.sqrt(variance), _LEAST_SPREAD)
        if number >= len(_FIRST_MISFITS) - 1 and number % 2:
            doubt = np.square(slopes @ root).sum(axis=1)
            misfit = _best_misfit(evidence, score, pull, doubt / (1 - curvature * doubt).clip(0.05))
        if number == _RATERS_AGAIN:
            evidence[: len(rows)] = evidence_of(votes, opinion.score(point, rows))
    return Posterior(point, spread[:, None] * root)


def _likelihood(
    evidence: Floats, score: Floats, misfit: Floats | float
) -> tuple[Floats, Floats, Floats]:
    """Each scene's log likelihood, its slope by the score, and its curvature."""
    before = around(score, misfit)
    after = before * evidence
    chance = after.sum(axis=1)
    powers = np.column_stack([SCALE, SCALE**2])
    (mean, square), (new_mean, new_square) = (before @ powers).T, (after @ powers).T / chance
    narrowing = (square - mean**2) - (new_square - new_mean**2)
    return np.log(chance), (new_mean - mean) / misfit**2, narrowing / misfit**4


def _best_misfit(evidence: Floats, score: Floats, pull: Floats, doubt: Floats) -> float:
    """The one that best foretells each scene's votes, were that scene left out of the fit."""
    fits = [
        _likelihood(evidence, score - pull * doubt, np.sqrt(misfit**2 + doubt))[0].sum()
        for misfit in _MISFITS
    ]
    return float(_MISFITS[np.argmax(fits - 2 * np.log(_MISFITS / 0.15) ** 2)])
