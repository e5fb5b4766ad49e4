"""The default model's head, which votes train. It needs only NumPy, so it starts at once.

reader ─► factors ─────────────┬─► load ─► earlier minutes ─► score ─┬─► embedding
  └─────► traits, place, path ─┘                  factors ─► patterns ─┘
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.airspace.factors import FACTORS
from odm.airspace.frame import Floats
from odm.airspace.states import Integers
from odm.learning.networks import (
    cell_reader,
    displays,
    embedding,
    picture_reader,
    sector_maps,
    sparse,
    terms,
)
from odm.learning.networks.reading import Reading, Weights
from odm.learning.networks.scale import Scale
from odm.learning.networks.sector_maps import SectorMap
from odm.learning.networks.terms import CAUSE_OF, CAUSES, FACTOR_TERMS

# An opinion turns terms into a score. The starter's is kept, for sectors without votes.
TAUGHT, FALLBACK = "taught.", "fallback."
_OPINION = {
    "factors": (len(FACTOR_TERMS),),
    "unusual": (terms.UNUSUAL_TERMS,),
    "fade": (terms.LEAD_IN + 1,),
    "power": (),
    "cuts": (4,),
    "noise": (),
}
_SEEN = {
    "seen.largest": (len(FACTORS),),
    "seen.kinds": (terms.FLIGHT_KINDS,),  # 1 for those that the training scenes hold
    "seen.spread": (len(FACTOR_TERMS),),
    "seen.map_spread": (2,),  # of the loads that places and unusual paths add
}
_READERS: dict[str, tuple[dict[str, Any], int, dict[str, Any]]] = {
    "cells": (cell_reader.READER_SHAPES, cell_reader.TRAITS, {}),
    "pictures": (sparse.SHAPES, picture_reader.TRAITS, displays.SHAPES),
}
_BY_CAUSE = np.equal.outer([CAUSE_OF[name] for name in FACTOR_TERMS], CAUSES)


@dataclass(frozen=True)
class Outputs:
    """One row an image."""

    embeddings: Floats  # not yet normalised
    score: Floats
    margins: Floats  # see `Scale.margins`
    loads: Floats  # by `CAUSES`
    extent: Floats  # infinite where most flights are of a kind that training did not hold


def shapes(reader: str, sectors: int) -> dict[str, tuple[int, ...]]:
    """Of the whole network, with the reader for "cells" or for "pictures"."""
    own, traits, by_sector = _READERS[reader]
    opinion = _OPINION | {"flights": (traits,)}
    opinions = {kind + name: opinion[name] for kind in (TAUGHT, FALLBACK) for name in opinion}
    maps = {name: (sectors, *shape) for name, shape in (sector_maps.SHAPES | by_sector).items()}
    if reader == "pictures" and sectors:  # as it was before it practised on their display
        own = own | {FALLBACK + name: shape for name, shape in own.items()}
    return {**own, **opinions, **maps, **_SEEN, **embedding.SHAPES}


def plain_network(reader: str, factor_weights: Floats, scale: Scale) -> dict[str, NDArray[Any]]:
    """The weights of an opinion on the `FACTORS` alone, which holds in every sector.

    The reader's and the embedding's are left to the caller.
    """
    weights = {name: np.zeros(shape) for name, shape in shapes(reader, 0).items()}
    for kind in (TAUGHT, FALLBACK):
        weights[kind + "factors"][: len(FACTORS)] = factor_weights
        weights[kind + "fade"][0] = 1
        weights |= {kind + name: np.asarray(value, float) for name, value in vars(scale).items()}
    return weights | {"seen.kinds": np.ones(terms.FLIGHT_KINDS)}


def scale_of(weights: Weights, kind: str = TAUGHT) -> Scale:
    return Scale(
        float(weights[kind + "power"]), weights[kind + "cuts"], float(weights[kind + "noise"])
    )


def forward(
    weights: Weights,
    reading: Reading,
    kind: str,
    own: SectorMap | None,
    earlier: Integers | None,
) -> Outputs:
    """For images of one sector. Without `earlier`, from `terms.earlier_rows`, each is alone."""
    factors, flights = reading.factors, reading.flights
    loads = (terms.factor_terms(factors) * weights[kind + "factors"]) @ _BY_CAUSE
    places, unusual = (loads[:, CAUSES.index(cause)] for cause in ("places", "unusual"))
    places += np.hstack(list(reading.traits.values())) @ weights[kind + "flights"]
    if own:
        extra = (own.places[flights.place] * terms.place_channels(flights)).sum(axis=1)
        places += flights.total(extra[:, None])[:, 0]
        usualness = own.usualness[flights.place, terms.direction_of(flights.course)]
        unusual += terms.unusual_terms(flights, usualness) @ weights[kind + "unusual"]
        loads *= own.difficulty
    if earlier is not None:
        fade = terms.fade_weights(weights[kind + "fade"], earlier)
        loads = np.einsum("nk,nkc->nc", fade, loads[earlier])

    load, scale = loads.sum(axis=1), scale_of(weights, kind)
    score = scale.score(load)
    embeddings = embedding.embed(score, embedding.patterns(weights, factors))
    extent = extent_of(weights, factors)
    strangers = flights.total(0.5 - weights["seen.kinds"][flights.kind, None])[:, 0] > 0
    extent[strangers] = np.inf
    return Outputs(embeddings, score, scale.margins(load), loads, extent)


def extent_of(weights: Weights, factors: Floats) -> Floats:
    """How each scene's most extreme factor compares with the largest seen in training."""
    # The allowance keeps one instance of something rare from counting as infinitely many.
    return (factors / (np.abs(weights["seen.largest"]) + 0.6)).max(axis=1)
