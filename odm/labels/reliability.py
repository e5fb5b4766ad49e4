"""A model of raters who see an ordered scale, each with a bias, a noise and lapses.

A scene has a true complexity on a continuous scale, of which the levels are the whole numbers.
A rater adds a bias and Gaussian noise to it and rounds, or in a lapse presses any key. This is
Dawid and Skene's model with three numbers a rater in place of twenty, so a few votes suffice.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from odm.levels import LEVELS

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

SCALE = (np.arange(48) + 0.5) / 8  # 0 to 6: the lowest and the highest level are open-ended
_ROUNDS, _GUIDED_ROUNDS = 30, 4
_GUIDE_SPREAD = 0.3  # how far a model is taken to miss, in levels
_LAPSE_VARIANCE = 4.0  # between a random key and a random level


@dataclass(frozen=True, eq=False)
class Panel:
    probabilities: Floats  # [scene, level]
    evidence: Floats  # [scene, `SCALE`]: the log likelihood of its votes at each true complexity
    bias: Floats  # [rater], in levels above the panel
    precision: Floats  # [rater], one over the variance of a vote once its bias is taken out


def fit_panel(
    scene: Integers, rater: Integers, level: Integers, expected: Floats | None = None
) -> Panel:
    """Fit by expectation-maximisation. Scenes are numbered from 0 without gaps, and raters from 0.

    With each scene's `expected` complexity, from a model, a lone vote tells of its rater too.
    """
    from scipy.sparse import csr_array  # slow to import, and most commands never get here

    raters = rater.max() + 1
    ballots = csr_array(
        (np.ones(len(scene)), (scene, rater * len(LEVELS) + level - 1)),
        shape=(scene.max() + 1, raters * len(LEVELS)),
    )
    compared = (np.bincount(scene) > 1) | (expected is not None)
    bias, variance, log_prior, behaviour, log_behaviour = _kinds_of_rater()
    kind = np.tile(_softmax(log_prior), (raters, 1))
    frequency = np.ones(len(SCALE))
    blur = around(SCALE, 0.25)
    for _ in range(_ROUNDS if expected is None else _GUIDED_ROUNDS):
        evidence = ballots @ np.log(kind @ behaviour).reshape(-1, len(SCALE))
        truth = _softmax(
            evidence + np.log(frequency if expected is None else around(expected, _GUIDE_SPREAD))
        )
        seen = (ballots.T @ (truth * compared[:, None])).reshape(raters, -1)
        kind = _softmax(seen @ log_behaviour.T + log_prior)
        # Smoothed, and with one imagined scene a step, so that a few votes rule nothing out.
        frequency = blur @ truth.sum(axis=0) + 1
    probabilities = truth @ (np.clip(SCALE.round(), 1, 5)[:, None] == LEVELS)
    return Panel(probabilities, evidence, kind @ bias, 1 / (kind @ variance))


def around(complexity: Floats, spread: Floats | float) -> Floats:
    """For each complexity, the chance of each point of `SCALE` under Gaussian noise."""
    apart = SCALE - complexity.clip(0.2, 5.8)[:, None]
    odds = np.exp(-np.square(apart / np.reshape(spread, (-1, 1))).clip(max=400) / 2)
    return odds / odds.sum(axis=1, keepdims=True)


@cache
def _kinds_of_rater() -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """A grid of raters: bias, variance, log prior, and the chance of each vote at each truth."""
    from scipy.special import ndtr

    grid = np.meshgrid(
        np.linspace(-1.5, 1.5, 61), np.geomspace(0.15, 1.5, 14), [0.005, 0.03, 0.1, 0.2, 0.4, 0.9]
    )
    bias, noise, lapse = (axis.ravel() for axis in grid)
    log_prior = -((bias / 0.4) ** 2 + (np.log(noise / 0.45) / 0.5) ** 2) / 2 - 4 * lapse
    edges = np.array([-np.inf, 1.5, 2.5, 3.5, 4.5, np.inf])[:, None]
    below = ndtr((edges - SCALE - bias[:, None, None]) / noise[:, None, None])
    attentive = np.diff(below, axis=1).reshape(len(bias), -1)
    behaviour = (1 - lapse[:, None]) * attentive + lapse[:, None] / len(LEVELS)
    variance = (1 - lapse) * noise**2 + lapse * _LAPSE_VARIANCE
    return bias, variance, log_prior, behaviour, np.log(behaviour)


def _softmax(logits: Floats) -> Floats:
    # The floor keeps the odds from becoming subnormal numbers, which are slow to multiply.
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -200))
    return odds / odds.sum(axis=-1, keepdims=True)
