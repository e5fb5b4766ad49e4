"""A model's map of its embeddings. `make starter` rebuilds the starters'.

UMAP lays out a fixed set of anchors once. Every scene is then placed among its nearest anchors,
because UMAP's own `transform` puts a point elsewhere alone than in company.
"""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.airspace.simulator import SIMULATED_TIMES_S
from odm.assets import SHIPPED_MAPS
from odm.errors import Refusal
from odm.learning import container
from odm.learning.card import Gallery
from odm.learning.checkpoint import load
from odm.learning.model import Model
from odm.learning.neighbours import nearest, vote
from odm.learning.starter import simulated_scenes
from odm.levels import LEVELS

VERSION = 2  # raise it when a fit would come out differently
NO_PATTERN = -1

_MOST_ANCHORS = 4000  # from 4,096 on UMAP searches approximately, and compiles for twice as long
_FEWEST_ANCHORS = 5
_WANTED_ANCHORS = 2400
_FILLER_SEED = 2000  # beyond those that the starter learnt from
_FILLER_TIMES_S = SIMULATED_TIMES_S[::6]
_NEIGHBOURS = 10
_SETTLING_STEPS = 8

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class EmbeddingMap:
    anchors: Floats  # embeddings
    places: Floats  # x and y of each anchor
    patterns: NDArray[np.int64]  # of each anchor: its dense region, or `NO_PATTERN`

    @cached_property
    def cache_key(self) -> str:
        return hashlib.sha256(self.anchors.tobytes() + self.places.tobytes()).hexdigest()

    def place(self, embeddings: Floats) -> tuple[Floats, NDArray[np.int64]]:
        """Each scene's place and pattern, which depend on its own embedding alone."""
        rows, cosine_distances = nearest(embeddings, self.anchors, _NEIGHBOURS)
        apart, around = np.sqrt(2 * cosine_distances), self.places[rows]
        # All on an anchor that the scene coincides with, and none on the last, so nothing jumps.
        likeness = (apart[:, -1:] - apart + 1e-9) / (apart + 1e-6)
        weights = likeness
        for _ in range(_SETTLING_STEPS):
            places = np.einsum("nk,nkd->nd", weights / weights.sum(axis=1, keepdims=True), around)
            # A plain mean would strand a scene in the void between two islands.
            weights = likeness / (1 + np.square(around - places[:, None]).sum(axis=2))
        closest = np.take_along_axis(rows, weights.argmax(axis=1)[:, None], axis=1)[:, 0]
        return places.astype(np.float32), self.patterns[closest]

    def level_means(self, gallery: Gallery) -> dict[int, Floats]:
        """The place of the mean embedding of each level's training scenes."""
        levels = [level for level in LEVELS if level in gallery.levels]
        means = np.stack([gallery.embeddings[gallery.levels == n].mean(axis=0) for n in levels])
        means /= np.linalg.norm(means, axis=1, keepdims=True).clip(min=1e-12)
        return dict(zip(levels, self.place(means)[0], strict=True))


def anchors_of(model: Model) -> Floats:
    """The training scenes. Where they are few and it is quick, simulated ones fill the gaps."""
    parts = [model.gallery.embeddings]
    if model.card.backbone == "cells":
        lacking = (_WANTED_ANCHORS - len(parts[0])) // len(_FILLER_TIMES_S)
        for seed in range(_FILLER_SEED, _FILLER_SEED + lacking):
            scenes = simulated_scenes(seed, _FILLER_TIMES_S)
            parts.append(model.assess_scenes(scenes, in_sequence=False).embeddings)
    # Empty skies are all alike, and UMAP would tear a heap of equal points apart.
    distinct = np.unique(np.concatenate(parts), axis=0)
    return np.random.default_rng(0).permutation(distinct)[:_MOST_ANCHORS]


def fit(model: Model, report: Callable[[float, str], None]) -> EmbeddingMap:
    """Slow, and not safe beside other threads: call it in a process of its own."""
    report(0.05, "gathering scenes")
    anchors = anchors_of(model)
    if len(anchors) < _FEWEST_ANCHORS:
        raise Refusal("This model tells too few scenes apart for a map. Train it on more.")
    report(0.15, "loading UMAP, which takes a minute or two the first time")
    from sklearn.cluster import HDBSCAN
    from umap.umap_ import UMAP

    report(0.5, f"laying out {len(anchors):,} scenes")
    layout = UMAP(
        n_neighbors=min(15, len(anchors) - 1),
        min_dist=0.3,
        init="pca",
        compatibility_layout=True,
        random_state=0,
        n_jobs=1,
    )
    places = layout.fit_transform(anchors)
    report(0.95, "finding traffic patterns")
    levels = vote(anchors, model.gallery.embeddings, model.gallery.levels) @ LEVELS
    smallest = max(len(anchors) // 60, _FEWEST_ANCHORS)
    dense = HDBSCAN(smallest, _FEWEST_ANCHORS, cluster_selection_method="leaf", copy=True)
    found, patterns = dense.fit_predict(places), np.full(len(anchors), NO_PATTERN)
    for number, rows in enumerate(_by_level(found, levels)):
        patterns[rows] = number
    return EmbeddingMap(anchors, places, patterns)


def _by_level(groups: NDArray[np.int64], levels: NDArray[Any]) -> list[NDArray[np.bool_]]:
    members = [groups == group for group in np.unique(groups[groups >= 0])]
    return sorted(members, key=lambda rows: levels[rows].mean())


def save_map(embedding_map: EmbeddingMap, gallery: Gallery, path: Path) -> None:
    container.write(path, _description(gallery), asdict(embedding_map))


def read_map(path: Path, gallery: Gallery) -> EmbeddingMap | None:
    """None if the file is missing, damaged, of another version or of another model."""
    try:
        with container.opened(path) as (description, tensors):
            return (
                EmbeddingMap(**tensors)
                if description.items() >= _description(gallery).items()
                else None
            )
    except Refusal:
        return None


def _description(gallery: Gallery) -> dict[str, object]:
    return {"map": VERSION, "gallery": hashlib.sha256(gallery.embeddings.tobytes()).hexdigest()}


if __name__ == "__main__":
    for checkpoint, path in SHIPPED_MAPS.items():
        starter = load(checkpoint)
        save_map(fit(starter, lambda _, step: print(step)), starter.gallery, path)
        print(f"Wrote {path}.")
