"""Labelled scenes that resemble a scene, leaving out the minutes around it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.axis import Axis
from odm.learning.card import Gallery
from odm.learning.neighbours import nearest

# Scenes closer than this show much the same flights.
APART_S = 15 * 60
APART_IMAGES = 10

JURY = 10
_CANDIDATES = 100
_FEWEST_JURORS = 5
_MOST_SUPPORT = 0.2


def same_occasion(
    sectors: NDArray[Any], ticks: NDArray[np.int64], sector: Any, tick: Any, axis: Axis
) -> NDArray[np.bool_]:
    """Sectors share their aircraft, so time alone decides. Numbered images have no common time."""
    if axis.timed:
        return np.abs(ticks - tick) < APART_S
    return (sectors == sector) & (np.abs(ticks - tick) < APART_IMAGES)


def most_similar(
    gallery: Gallery,
    embedding: NDArray[np.float32],
    sector: str,
    tick: int,
    count: int,
    *,
    simulated: bool = False,
) -> list[int]:
    """Rows of the gallery, most alike first, from other occasions than the scene and each other.

    In a `simulated` gallery each sector has a sky of its own.
    """
    likeness = gallery.embeddings @ embedding
    # A gallery of a few hours soon runs out of occasions, and its leftovers are no precedent.
    likeness[np.argsort(-likeness)[max(len(likeness) // 3, JURY) :]] = -np.inf
    rows: list[int] = []
    for _ in range(count):
        taken = same_occasion(gallery.sectors, gallery.ticks, sector, tick, gallery.axis)
        likeness[gallery.sectors == sector if simulated else taken] = -np.inf
        if np.isneginf(likeness.max()):
            break
        rows.append(int(likeness.argmax()))
        sector, tick = gallery.sectors[rows[-1]], gallery.ticks[rows[-1]]
    return rows


def doubtful_labels(labelled: Gallery) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows whose label few neighbours share, worst first, and those neighbours' median."""
    rows, _ = nearest(labelled.embeddings, labelled.embeddings, _CANDIDATES)
    sectors, ticks = np.unique(labelled.sectors, return_inverse=True)[1], labelled.ticks
    other = ~same_occasion(
        sectors[rows], ticks[rows], sectors[:, None], ticks[:, None], labelled.axis
    )
    jury = other & (other.cumsum(axis=1) <= JURY)
    judged = np.flatnonzero(jury.sum(axis=1) >= _FEWEST_JURORS)
    opinions = np.ma.masked_array(labelled.levels[rows], ~jury)[judged]
    own = labelled.levels[judged]
    support = (opinions == own[:, None]).mean(axis=1).data
    middle = np.ma.median(opinions, axis=1).data
    median = np.where(middle > own, np.floor(middle), np.ceil(middle)).astype(np.int64)
    order = np.argsort(-np.abs(opinions.mean(axis=1).data - own), kind="stable")
    order = order[((support <= _MOST_SUPPORT) & (median != own))[order]]
    return judged[order], median[order]
