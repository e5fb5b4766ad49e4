"""Which of a model's voted sequences a picture belongs with, by its name and its backdrop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from odm.airspace.sectors import Sector
from odm.imaging.backdrop import COLOURS, Backdrop
from odm.learning.networks.reading import Weights

_SIDE = 48
SHAPES = {  # for each voted sequence
    "sectors.backdrop": (_SIDE, _SIDE, 3),
    "sectors.size": (2,),
    "sectors.palette": (COLOURS,),
}
_SHARED_PALETTE = 0.5
_SAME_GROUND, _SAME_PATCH = 16, 4  # differences of colour
_CHANGED_PATCHES = 0.015  # the share that a clock or a menu may take


def remembered(backdrops: Sequence[Backdrop]) -> dict[str, NDArray[Any]]:
    """Too small to read anything off, but enough to know a map again."""
    small = [
        Image.fromarray(each.pixels).resize((_SIDE, _SIDE), Image.Resampling.BOX)
        for each in backdrops
    ]
    return {
        "sectors.backdrop": np.array(small, np.int16).reshape(-1, _SIDE, _SIDE, 3),
        "sectors.size": np.array([b.pixels.shape[:2] for b in backdrops], np.int16).reshape(-1, 2),
        "sectors.palette": np.array([each.palette for each in backdrops]),
    }


def sources_of(
    weights: Weights, voted: Sequence[Sector], name: str, backdrops: Sequence[Backdrop]
) -> list[int] | None:
    """The voted sequences whose hard places hold here. None if all are of another display.

    The reader's practice, and what a colour or a shape adds, hold on their own display alone.
    """
    known, (new, sizes, palettes) = weights["sectors.backdrop"], remembered(backdrops).values()
    named = np.array([[sector.name == name] for sector in voted])
    grounds = np.median(known, axis=(1, 2))[:, None] - np.median(new, axis=(1, 2))
    shared = np.minimum(weights["sectors.palette"][:, None], palettes).sum(axis=2)
    alike = (np.abs(grounds).max(axis=2) <= _SAME_GROUND) & (named | (shared > _SHARED_PALETTE))
    fits = alike & (weights["sectors.size"][:, None] == sizes).all(axis=2)
    changed = (np.abs(known[:, None] - new).max(axis=4) > _SAME_PATCH).mean(axis=(2, 3))
    for found in (fits & named, fits & (changed < _CHANGED_PATCHES)):
        if found.any():
            return np.flatnonzero(found.any(axis=1)).tolist()
    return [] if alike.any() else None
