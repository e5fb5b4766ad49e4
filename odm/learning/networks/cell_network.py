"""The cell network, for the product's own encoding. It needs only NumPy, so it starts at once.

cells ─► reader ─► factors ─┬─► load ─► earlier minutes ─► score ─┬─► embedding
  └─► place, level, path ───┘                  factors ─► patterns ─┘
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.airspace.factors import FACTORS
from odm.airspace.frame import Floats
from odm.airspace.sectors import Sector
from odm.airspace.states import Integers
from odm.imaging.encoding import Cells
from odm.learning.networks import embedding, sector_maps, terms
from odm.learning.networks.reader import READER_SHAPES, Weights, read_factors
from odm.learning.networks.scale import Scale
from odm.learning.networks.terms import CAUSE_OF, CAUSES, FACTOR_TERMS

# An opinion turns terms into a score. The starter's is kept, for sectors without votes.
TAUGHT, FALLBACK = "taught.", "fallback."
_OPINION = {
    "factors": (len(FACTOR_TERMS),),
    "flights": (terms.SPEED_TERMS.stop,),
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
_BY_CAUSE = np.equal.outer([CAUSE_OF[name] for name in FACTOR_TERMS], CAUSES)


@dataclass(frozen=True)
class Outputs:
    """One row an image."""

    embeddings: Floats  # not yet normalised
    score: Floats
    margins: Floats  # see `Scale.margins`
    loads: Floats  # by `CAUSES`
    extent: Floats  # infinite where most flights are of a kind that training did not hold
    fell_back: bool


def shapes(sectors: int) -> dict[str, tuple[int, ...]]:
    opinions = {kind + name: _OPINION[name] for kind in (TAUGHT, FALLBACK) for name in _OPINION}
    maps = {name: (sectors, *shape) for name, shape in sector_maps.SHAPES.items()}
    return {**READER_SHAPES, **opinions, **maps, **_SEEN, **embedding.SHAPES}


def plain_network(factor_weights: Floats, scale: Scale) -> dict[str, NDArray[Any]]:
    """The weights of an opinion on the `FACTORS` alone, which holds in every sector.

    The reader's and the embedding's are left to the caller.
    """
    weights = {name: np.zeros(shape) for name, shape in shapes(0).items()}
    for kind in (TAUGHT, FALLBACK):
        weights[kind + "factors"][: len(FACTORS)] = factor_weights
        weights[kind + "fade"][0] = 1
        weights |= {kind + name: np.asarray(value, float) for name, value in vars(scale).items()}
    return weights | {"seen.kinds": np.ones(terms.FLIGHT_KINDS)}


def scale_of(weights: Weights, kind: str = TAUGHT) -> Scale:
    return Scale(
        float(weights[kind + "power"]), weights[kind + "cuts"], float(weights[kind + "noise"])
    )


def falls_back(sector: Sector, voted: Sequence[Sector]) -> bool:
    """The starter, and a model of format 1, have no voted sectors and hold for all."""
    return bool(voted) and not sector_maps.sources_of(sector, voted)


def forward(
    weights: Weights,
    voted: Sequence[Sector],
    cells: Cells,
    sector: Sector,
    earlier: Integers | None,
) -> Outputs:
    """For images of one sector. Without `earlier`, from `terms.earlier_rows`, each is alone."""
    kind = FALLBACK if falls_back(sector, voted) else TAUGHT
    factors = read_factors(weights, cells)
    loads = (terms.factor_terms(factors) * weights[kind + "factors"]) @ _BY_CAUSE
    if weights[kind + "flights"].any():
        extra = terms.flight_terms(cells) @ weights[kind + "flights"]
        loads[:, CAUSES.index("places")] += cells.total(extra[:, None])[:, 0]
    if own := sector_maps.map_of(weights, sector, voted):
        extra = (own.places[cells.place] * terms.place_channels(cells)).sum(axis=1, keepdims=True)
        loads[:, CAUSES.index("places")] += cells.total(extra)[:, 0]
        usualness = own.usualness[cells.place, terms.direction_of(cells.course)]
        unusual = terms.unusual_terms(cells, usualness) @ weights[kind + "unusual"]
        loads[:, CAUSES.index("unusual")] += unusual
        loads *= own.difficulty
    if earlier is not None:
        fade = terms.fade_weights(weights[kind + "fade"], earlier)
        loads = np.einsum("nk,nkc->nc", fade, loads[earlier])

    load, scale = loads.sum(axis=1), scale_of(weights, kind)
    score = scale.score(load)
    embeddings = embedding.embed(score, embedding.patterns(weights, factors))
    extent = extent_of(weights, factors)
    strangers = cells.total(0.5 - weights["seen.kinds"][terms.flight_kinds(cells), None])[:, 0] > 0
    extent[strangers] = np.inf
    return Outputs(embeddings, score, scale.margins(load), loads, extent, kind == FALLBACK)


def extent_of(weights: Weights, factors: Floats) -> Floats:
    """How each scene's most extreme factor compares with the largest seen in training."""
    # The allowance keeps one instance of something rare from counting as infinitely many.
    return (factors / (np.abs(weights["seen.largest"]) + 0.6)).max(axis=1)
