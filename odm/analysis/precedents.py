"""The labelled scenes whose vote gave a scene its level, and labels that their neighbours doubt."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.axis import Axis
from odm.learning.card import Gallery
from odm.learning.model import Model
from odm.learning.neighbours import jury, levels_without_support, nearest
from odm.learning.networks.embedding import corner_of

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


@dataclass(frozen=True)
class Tally:
    """The vote of a scene's neighbours. Without any, the starter has stood in for them."""

    neighbours: int
    agreeing: int
    precedents: list[int]  # rows of the gallery, most alike first


def tally_of(
    model: Model, embedding: NDArray[np.float32], level: int, sector: str, tick: int, count: int
) -> Tally:
    """Its precedents voted for the level, each on another occasion than all the rest."""
    gallery, equal = model.gallery, model.has_head
    if equal and corner_of(embedding[None])[0] in levels_without_support(
        gallery.embeddings, gallery.levels
    ):
        return Tally(0, 0, [])
    rows, weights = jury(embedding[None], gallery.embeddings, equal=equal)
    rows = rows[weights > 0]
    left = agreeing = rows[gallery.levels[rows] == level]
    precedents: list[int] = []
    while len(precedents) < count:
        sectors, ticks = gallery.sectors[left], gallery.ticks[left]
        # Each of the starter's sectors is simulated under a sky of its own.
        taken = (
            sectors == sector
            if model.is_starter
            else same_occasion(sectors, ticks, sector, tick, gallery.axis)
        )
        if not len(left := left[~taken]):
            break
        precedents.append(int(left[0]))
        sector, tick = gallery.sectors[left[0]], gallery.ticks[left[0]]
    return Tally(len(rows), len(agreeing), precedents)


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
