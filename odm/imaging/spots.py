"""Aircraft on images, without the images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.airspace.states import Integers, spans


@dataclass(frozen=True)
class Spots:
    """A row for each aircraft, in order of image."""

    images: int
    image: Integers
    place: Integers  # row × `SIDE_CELLS` + column
    values: NDArray[Any]

    def total(self, shares: NDArray[Any]) -> Floats:
        """For each image, the sums of the columns that each aircraft has."""
        firsts = np.flatnonzero(np.diff(self.image, prepend=-1))
        sums = np.zeros((self.images, shares.shape[1]))
        sums[self.image[firsts]] = np.add.reduceat(shares, firsts, dtype=np.float64)
        return sums

    def take(self, images: Integers) -> Self:
        first, end = (np.searchsorted(self.image, images, side) for side in ("left", "right"))
        image, row = spans(first, end - first)
        return type(self)(len(images), image, self.place[row], self.values[row])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        firsts = np.cumsum([0, *(part.images for part in parts)])
        return cls(
            int(firsts[-1]),
            np.concatenate([p.image + first for p, first in zip(parts, firsts, strict=False)]),
            np.concatenate([part.place for part in parts]),
            np.concatenate([part.values for part in parts]),
        )
