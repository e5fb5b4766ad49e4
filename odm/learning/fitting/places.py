"""Smooth maps over the Earth, so that sectors above each other share their hard places."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from odm.airspace.frame import EARTH_RADIUS_NM, Floats
from odm.airspace.sectors import Sector
from odm.imaging.encoding import SIDE_CELLS, cell_centres
from odm.learning.fitting.flows import NOMINAL_SIDE_NM

_MOST_CENTRES = 1500  # a larger airspace gets coarser maps


def points_nm(sectors: Sequence[Sector]) -> Floats:
    """Each place of each sector's image in space. An unknown sector's lie far from all else."""
    points = []
    for number, sector in enumerate(sectors):
        if sector.volumes:
            north, east = np.radians(sector.frame.to_degrees(*cell_centres(sector)))
            unit = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
            points.append(EARTH_RADIUS_NM * np.column_stack(unit))
        else:
            flat = (
                np.indices((SIDE_CELLS, SIDE_CELLS)).reshape(2, -1).T * NOMINAL_SIDE_NM / SIDE_CELLS
            )
            points.append(np.column_stack([flat, np.full(len(flat), 1e4 + 1e3 * number)]))
    return np.array(points)


class Bells:
    """Features of a place whose weighted sums are Gaussian random fields of one width."""

    def __init__(self, visited_nm: Floats, width_nm: float) -> None:
        while len(centres := _thinned(visited_nm, 0.8 * width_nm)) > _MOST_CENTRES:
            width_nm *= 1.2
        self._centres, self._width_nm = centres, width_nm
        # Nyström's method: however the centres happen to lie, the field is even.
        values, vectors = np.linalg.eigh(self._kernel(centres))
        kept = values > 0.01
        self._whitening = vectors[:, kept] / np.sqrt(values[kept])

    def __call__(self, points_nm: Floats) -> Floats:
        return self._kernel(points_nm) @ self._whitening

    def _kernel(self, points_nm: Floats) -> Floats:
        squares = cdist(points_nm, self._centres, "sqeuclidean") / self._width_nm**2
        return np.exp(-np.minimum(squares, 100) / 2)


def _thinned(points_nm: Floats, step_nm: float) -> Floats:
    return points_nm[np.unique(np.rint(points_nm / step_nm), axis=0, return_index=True)[1]]
