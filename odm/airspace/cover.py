"""Whether sectors cover an airspace once, told from their volumes and not from their names."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import shapely
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.airspace.sectors import Sector

SLIVER = 0.01  # of a sector. A boundary that was drawn twice leaves gaps and overlaps below this
_HEIGHTS_FT = (0, 66_000)  # or the empty sky up to "unlimited" would outweigh the rest


@dataclass(frozen=True)
class Pieces:
    """The airspace of some sectors, cut along all their boundaries."""

    names: tuple[str, ...]
    inside: NDArray[np.bool_]  # a row a sector, a column a piece
    size: Floats  # of each piece, comparable only with the others

    def of(self, names: Sequence[str]) -> NDArray[np.bool_]:
        return self.inside[[self.names.index(name) for name in names]]

    def overlapping(self, names: Sequence[str]) -> list[tuple[str, str]]:
        own = self.of(names)
        shared = (own * self.size) @ own.T
        return [
            (names[i], names[j])
            for i, j in combinations(range(len(names)), 2)
            if shared[i, j] > SLIVER * min(shared[i, i], shared[j, j])
        ]

    def left_out_by(self, names: Sequence[str]) -> list[str]:
        """The smallest sectors that hold the airspace which these do not cover."""
        bare, found = ~self.of(names).any(axis=0), []
        whole = self.inside @ self.size
        for i in np.argsort(whole, kind="stable"):
            if (self.inside[i] & bare) @ self.size > SLIVER * whole[i]:
                found.append(self.names[i])
                bare &= ~self.inside[i]
        return found

    def elementary(self) -> list[tuple[str, frozenset[str]]]:
        """Each piece but the slivers: its smallest sector, and all the sectors that hold it.

        The pieces of a large sector come together, as far as one order allows.
        """
        whole = self.inside @ self.size
        rising, names = np.argsort(whole, kind="stable"), np.array(self.names, object)
        found = []
        for piece in np.lexsort(~self.inside[rising]):
            smallest = rising[self.inside[rising, piece].argmax()]
            if self.size[piece] > SLIVER * whole[smallest]:
                found.append((self.names[smallest], frozenset(names[self.inside[:, piece]])))
        return found


def cut_into_pieces(sectors: Sequence[Sector]) -> Pieces:
    """One point stands for each area between the outlines, at each band between the limits."""
    names = tuple(sector.name for sector in sectors)
    volumes = list(dict.fromkeys(volume for sector in sectors for volume in sector.volumes))
    if not volumes:
        return Pieces(names, np.empty((0, 0), bool), np.empty(0))
    cutting = [*volumes, *(hole for volume in volumes for hole in volume.excluded)]
    edges = shapely.union_all(shapely.boundary(list({v.outline: 0 for v in cutting})))
    areas = shapely.get_parts(shapely.polygonize(shapely.get_parts(edges)))
    longitude, latitude = shapely.get_coordinates(shapely.point_on_surface(areas)).T
    limits_ft = np.unique([(volume.floor_ft, volume.ceiling_ft) for volume in cutting])
    middles_ft = (limits_ft[1:] + limits_ft[:-1])[:, None] / 2
    thickness_ft = np.maximum(np.diff(limits_ft.clip(*_HEIGHTS_FT)), 1)
    size = np.outer(thickness_ft, shapely.area(areas) * np.cos(np.radians(latitude))).ravel()

    holds = {volume: volume.contains(latitude, longitude, middles_ft).ravel() for volume in volumes}
    inside = np.array([np.any([holds[v] for v in sector.volumes], axis=0) for sector in sectors])
    used = inside.any(axis=0)
    distinct, piece = np.unique(inside[:, used], axis=1, return_inverse=True)
    return Pieces(names, distinct, np.bincount(piece.ravel(), size[used]).astype(float))
