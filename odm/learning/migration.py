"""Checkpoints of earlier formats, rewritten in memory as today's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.learning.neighbours import unit_length
from odm.learning.networks import embedding
from odm.learning.networks.cell_reader import READER_SHAPES
from odm.learning.networks.head import plain_network
from odm.learning.networks.scale import Scale
from odm.learning.networks.terms import factor_terms

NETWORK = "network."
Tensors = dict[str, NDArray[Any]]

_KNOTS = np.linspace(1, 6, 11)  # the scores at which format 1 has a row of its arc
_PATTERN_RADIUS = 0.3  # of format 1


def migrated(description: dict[str, Any], tensors: Tensors) -> tuple[dict[str, Any], Tensors]:
    if description["format"] != "1":
        return description, tensors
    description = description | {"voted_sectors": []}
    if description["card"]["backbone"] != "cells":
        return description, tensors
    return description, _cell_network_from_1(tensors)


def _cell_network_from_1(tensors: Tensors) -> Tensors:
    """Its scale becomes an opinion that holds in every sector, and its gallery is embedded anew.

    An old embedding is the score's place on an arc, then how the factors' roots differ from those
    usual at that score. Both can be read back from it.
    """
    old = {name.removeprefix(NETWORK): array.astype(float) for name, array in tensors.items()}
    scale = Scale(float(old["scale.power"]), old["scale.cuts"], float(old["scale.noise"]))
    scores = np.linspace(_KNOTS[0], _KNOTS[-1], 1001)
    blend = (1 - np.abs(scores[:, None] - _KNOTS) / (_KNOTS[1] - _KNOTS[0])).clip(min=0)
    arc, unusual = np.split(old["gallery.embeddings"], [old["embedding.arc"].shape[1]], axis=1)
    nearest = (arc @ unit_length(blend @ old["embedding.arc"]).T).argmax(axis=1)
    unusual /= np.linalg.norm(arc, axis=1, keepdims=True).clip(min=1e-6)
    usual, directions = blend[nearest] @ old["embedding.usual"], old["embedding.patterns"]
    roots = (usual + unusual @ np.linalg.pinv(directions)).clip(min=0)

    # Patterns that leave the score out keep the neighbours' vote closest to the old cuts.
    along = np.polyfit(scores[nearest], usual @ directions, 1)[0] if np.ptp(nearest) else None
    if along is not None and along.any():
        directions = directions - np.outer(directions @ along, along) / (along @ along)
    weights = plain_network("cells", old["scale.weights"], scale) | {
        **{name: tensors[NETWORK + name] for name in READER_SHAPES},
        "embedding.centre": roots.mean(axis=0),
        "embedding.patterns": directions / _PATTERN_RADIUS / 2,
        "seen.largest": old["largest"],
        "seen.spread": factor_terms(roots**2).std(axis=0),
    }
    # The old level came from the cuts, so each scene goes to its corner and none between two.
    embeddings = embedding.embed(scores[nearest].round(), embedding.patterns(weights, roots**2))
    return {
        **{name: array for name, array in tensors.items() if not name.startswith(NETWORK)},
        **{NETWORK + name: array for name, array in weights.items()},
        "gallery.embeddings": unit_length(embeddings),
    }
