"""The head's last layer: from a score and the factors to the embedding.

Five dimensions step from one level's corner to the next as the score passes a cut. Eleven smaller
ones say what the traffic looks like, so that a scene's neighbours resemble it too.
"""

from typing import Any

import numpy as np

from odm.airspace.factors import FACTORS
from odm.airspace.frame import Floats
from odm.learning.networks.reading import Weights
from odm.levels import LEVELS

PATTERNS = 11
DIMENSIONS = len(LEVELS) + PATTERNS
SHAPES = {"embedding.centre": (len(FACTORS),), "embedding.patterns": (len(FACTORS), PATTERNS)}

_STEP = 0.1  # of a level: the width of the passage from one corner to the next
_PATTERN_RADIUS = 0.4  # beside the corners' 0.9: the level decides first who is a neighbour


def corners(score: Any) -> list[Any]:
    """The first five dimensions. Training passes a tensor here, and assessing an array."""
    ramps = [((score - level - 0.5) / _STEP + 0.5).clip(0, 1) for level in LEVELS[:-1]]
    passed = [1, *(ramp * ramp * (3 - 2 * ramp) for ramp in ramps), 0]
    return [passed[level - 1] - passed[level] - 1 / len(LEVELS) for level in LEVELS]


def patterns(weights: Weights, factors: Floats) -> Floats:
    # Counts scatter by their square root, so this keeps busy scenes as comparable as quiet ones.
    return bounded((np.sqrt(factors) - weights["embedding.centre"]) @ weights["embedding.patterns"])


def bounded(looks: Floats) -> Floats:
    """However extreme the traffic, it does not carry a scene to another level's corner."""
    return _PATTERN_RADIUS * looks / np.sqrt(1 + np.square(looks).sum(axis=1, keepdims=True))


def embed(score: Floats, looks: Floats) -> Floats:
    """Not yet normalised. `looks` are the `patterns`."""
    return np.column_stack([*corners(score), looks])


def corner_of(embeddings: Any) -> Any:
    return embeddings[:, : len(LEVELS)].argmax(axis=1) + 1


def between_corners(embeddings: Any) -> Any:
    ranked = np.sort(embeddings[:, : len(LEVELS)], axis=1)
    return ranked[:, -2] - ranked[:, 0] > 0.01


def fit_patterns(factors: Floats) -> dict[str, Floats]:
    """The main directions in which these scenes differ."""
    roots = np.sqrt(factors)
    # What a controller sees first is how many aircraft there are.
    emphasis = np.where(np.equal(FACTORS, "aircraft"), 4, 1)
    centred = (roots - roots.mean(axis=0)) * emphasis
    directions = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :PATTERNS]
    radius = max(np.sqrt(np.square(centred @ directions).sum(axis=1).mean()), 1e-3)
    return {
        "embedding.centre": roots.mean(axis=0),
        "embedding.patterns": directions * emphasis[:, None] / radius / 2,
    }
