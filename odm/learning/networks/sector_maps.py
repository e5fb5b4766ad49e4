"""What a model has learnt of each voted sector, and which of that holds for another airspace."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.airspace.sectors import Sector
from odm.imaging.encoding import SIDE_CELLS, cell_centres, place_of
from odm.learning.networks.reading import Weights
from odm.learning.networks.terms import DIRECTIONS, PLACE_CHANNELS

PLACES = SIDE_CELLS**2
SHAPES = {  # for each voted sector
    "sectors.difficulty": (),
    "sectors.places": (PLACES, PLACE_CHANNELS),
    "sectors.usualness": (PLACES, DIRECTIONS),
    "sectors.load_curve": (2,),  # the usual load of n aircraft, as weights of n and n²
}


@dataclass(frozen=True)
class SectorMap:
    difficulty: float  # multiplies the load
    places: Floats  # an aircraft's extra load, by place and `place_channels`
    usualness: NDArray[np.number]  # a percentile, by place and direction


def sources_of(sector: Sector, voted: Sequence[Sector]) -> list[int]:
    """The voted sectors that speak for this one: itself, also renamed or redrawn, or its parts.

    A sequence of images has no volumes, and is known by its name alone.
    """
    volumes = set(sector.volumes)
    parts = [i for i, own in enumerate(voted) if own.volumes and volumes >= set(own.volumes)]
    same = [i for i in parts if volumes == set(voted[i].volumes)]
    named = [i for i, own in enumerate(voted) if own.name == sector.name and _meet(own, sector)]
    whole = {volume for i in parts for volume in voted[i].volumes} == volumes
    return named or same[:1] or (parts if whole else [])


def map_of(
    weights: Weights, sector: Sector, voted: Sequence[Sector], sources: list[int]
) -> SectorMap:
    """The maps of these voted sectors, moved onto this sector's image."""
    stored = [weights[name] for name in ("sectors.places", "sectors.usualness")]
    difficulty = float(np.exp(np.log(weights["sectors.difficulty"][sources]).mean()))
    first = voted[sources[0]]
    if first.volumes == sector.volumes or not (first.volumes and sector.volumes):
        return SectorMap(difficulty, stored[0][sources].mean(0), stored[1][sources].max(0))
    degrees = sector.frame.to_degrees(*cell_centres(sector))
    places = np.array([place_of(voted[i], *voted[i].frame.to_xy(*degrees)) for i in sources])
    known = (places >= 0)[:, :, None]
    costs, usualness = (table[np.array(sources)[:, None], places] * known for table in stored)
    # A flight on any part's flows is a usual one.
    return SectorMap(difficulty, costs.sum(0) / known.sum(0).clip(min=1), usualness.max(0))


def _meet(one: Sector, other: Sector) -> bool:
    """Another centre may have a sector of the same name."""
    pairs = [(a.outline, b.outline) for a in one.volumes for b in other.volumes]
    return not pairs or any(a.intersects(b) for a, b in pairs)
