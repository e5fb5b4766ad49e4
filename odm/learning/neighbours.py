"""Nearest neighbours among embeddings, and the level that they vote for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.learning.networks.embedding import between_corners, corner_of
from odm.levels import LEVELS

Floats = NDArray[np.float64]

_MOST_NEIGHBOURS = 15
_REACH = 0.3  # in cosine distance, where the levels' corners are about 1.1 apart
_UNIT_SLACK = 0.002  # a stored embedding may be a little longer than 1
_FEW = 200  # embeddings, for which one search of the whole gallery is quickest
_DISTANCES_AT_ONCE = 100_000  # so that they stay in the processor's cache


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
    at_once = _DISTANCES_AT_ONCE // max(len(gallery), 1) + 16
    for start in range(0, len(embeddings), at_once):
        part = slice(start, start + at_once)
        alike = embeddings[part].astype(np.float64) @ known
        if count == 1:  # several times faster
            found = alike.argmax(axis=1)[:, None]
        else:
            found = np.argpartition(alike, -count, axis=1)[:, -count:]
        rows[part], distances[part] = found, 1 - np.take_along_axis(alike, found, axis=1)
    order = distances.argsort(axis=1, kind="stable")
    return np.take_along_axis(rows, order, 1), np.take_along_axis(distances, order, 1).clip(min=0)


def _nearest_by_corner(
    embeddings: NDArray[Any], gallery: NDArray[Any], count: int
) -> tuple[NDArray[np.int64], Floats]:
    """The same as `nearest`, and several times faster for many of the default model's embeddings.

    Each is first looked up in its own corner. That is enough if its neighbours there are nearer
    than any other corner's can be, and if none ties with the first that is left out.
    """
    if len(embeddings) < _FEW or len(gallery) <= count:
        return nearest(embeddings, gallery, count)
    rows = np.zeros((len(embeddings), count + 1), dtype=np.int64)
    distances = np.full(rows.shape, np.inf)
    corner, theirs = corner_of(embeddings), corner_of(gallery)
    for level in LEVELS:
        asked, own = corner == level, np.flatnonzero(theirs == level)
        if len(own) > count:
            found, distances[asked] = nearest(embeddings[asked], gallery[own], count + 1)
            rows[asked] = own[found]
    # Other corners lie beyond the plane on which the first and the second dimension are equal.
    second, first = np.sort(embeddings[:, : len(LEVELS)], axis=1).T[-2:]
    others = np.square(first - second) / 4 - _UNIT_SLACK
    again = distances[:, count - 1] >= np.minimum(others, distances[:, count])
    rows, distances = rows[:, :count], distances[:, :count]
    unlike, same = np.unique(embeddings[again], axis=0, return_inverse=True)  # most are empty skies
    rows[again], distances[again] = (each[same.ravel()] for each in nearest(unlike, gallery, count))
    return rows, distances


def jury(
    embeddings: NDArray[Any], gallery: NDArray[Any], *, equal: bool
) -> tuple[NDArray[np.int64], Floats]:
    """Each embedding's nearest rows of the gallery, and the weight of each one's vote.

    The default model sets the levels well apart. There all who are about as near as the nearest
    have an `equal` vote, so that a rare level is not outvoted from afar.
    Else nearer ones count more.
    """
    if equal:
        rows, distances = _nearest_by_corner(embeddings, gallery, _MOST_NEIGHBOURS)
        return rows, (distances < distances[:, :1] + _REACH) * (
            1 - 1e-3 * distances
        )  # settles ties
    count = int(np.clip(len(gallery) // 10, 3, _MOST_NEIGHBOURS))
    rows, distances = nearest(embeddings, gallery, count + 1)
    return rows[:, :count], (distances[:, -1:] - distances + 1e-9)[:, :count]


def shares(levels: NDArray[Any], weights: Floats) -> Floats:
    """Each level's share of the votes, from the jury's levels and weights."""
    votes = (weights[:, :, None] * (levels[:, :, None] == LEVELS)).sum(axis=1)
    return votes / votes.sum(axis=1, keepdims=True)


def vote(
    embeddings: NDArray[Any], gallery: NDArray[Any], levels: NDArray[Any], *, equal: bool = False
) -> Floats:
    rows, weights = jury(embeddings, gallery, equal=equal)
    return shares(levels[rows], weights)


def levels_without_support(gallery: NDArray[Any], levels: NDArray[Any]) -> list[int]:
    """The default model's corners that the scenes labelled with their level do not lead."""
    corner = corner_of(gallery)
    counts = [np.bincount(levels[corner == level], minlength=len(LEVELS) + 1) for level in LEVELS]
    return [
        n for n, there in zip(LEVELS, counts, strict=True) if there[n] <= np.delete(there, n).max()
    ]


def elect(
    embeddings: NDArray[Any], gallery: NDArray[Any], levels: NDArray[Any]
) -> tuple[NDArray[np.int64], Floats]:
    """The default model's levels, and the distance to each one's nearest neighbour.

    Where too few voted scenes have a level, the scale that it has from the starter stands in.
    There, and between two levels, a lack of neighbours says nothing of the traffic, and
    the distance is 0.
    """
    rows, weights = jury(embeddings, gallery, equal=True)
    corner, voted = corner_of(embeddings), shares(levels[rows], weights).argmax(axis=1) + 1
    distances = 1 - (embeddings.astype(float) * gallery[rows[:, 0]]).sum(axis=1)
    standing_in = np.isin(corner, levels_without_support(gallery, levels))
    return np.where(standing_in, corner, voted), np.where(
        standing_in | between_corners(embeddings), 0, distances
    )


def blurred(votes: Floats, blur: float) -> Floats:
    """Probabilities from votes, each of which spills over to the levels around it."""
    spill = np.exp(-np.abs(np.subtract.outer(LEVELS, LEVELS)) / blur)
    return votes @ (spill / spill.sum(axis=1, keepdims=True))
