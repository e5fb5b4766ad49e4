"""Nearest neighbours among embeddings, and the level that they vote for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.levels import LEVELS

Floats = NDArray[np.float64]

_MOST_NEIGHBOURS = 15
_ROWS_AT_ONCE = 256


def unit_length(vectors: NDArray[Any]) -> NDArray[np.float32]:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)).astype("f4")


def nearest(
    embeddings: NDArray[Any], gallery: NDArray[Any], count: int
) -> tuple[NDArray[np.int64], Floats]:
    """For each embedding, the `count` nearest rows of the gallery and their cosine distances."""
    count = min(count, len(gallery))
    rows = np.empty((len(embeddings), count), dtype=np.int64)
    distances = np.empty(rows.shape)
    known = gallery.astype(np.float64).T
    for start in range(0, len(embeddings), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        alike = embeddings[part].astype(np.float64) @ known
        if count == 1:  # several times faster
            found = alike.argmax(axis=1)[:, None]
        else:
            found = np.argpartition(alike, -count, axis=1)[:, -count:]
        apart = 1 - np.take_along_axis(alike, found, axis=1)
        order = apart.argsort(axis=1, kind="stable")
        rows[part] = np.take_along_axis(found, order, axis=1)
        distances[part] = np.take_along_axis(apart, order, axis=1).clip(min=0)
    return rows, distances


def vote(embeddings: NDArray[Any], gallery: NDArray[Any], levels: NDArray[Any]) -> Floats:
    """Each level's share of the neighbours' votes. Nearer ones count more, so ties are rare."""
    count = int(np.clip(len(gallery) // 10, 3, _MOST_NEIGHBOURS))
    rows, distances = nearest(embeddings, gallery, count + 1)
    weights = distances[:, -1:] - distances + 1e-9
    votes = (weights[:, :, None] * (levels[rows][:, :, None] == LEVELS)).sum(axis=1)
    return votes / votes.sum(axis=1, keepdims=True)


def blurred(votes: Floats, blur: float) -> Floats:
    """Probabilities from votes, each of which spills over to the levels around it."""
    spill = np.exp(-np.abs(np.subtract.outer(LEVELS, LEVELS)) / blur)
    return votes @ (spill / spill.sum(axis=1, keepdims=True))
