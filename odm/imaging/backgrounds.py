"""Which grey to put under transparent images, so that their marks show."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from odm.imaging.framing import BACKGROUNDS

Marks = NDArray[np.float64]  # how much outline there is of each of the 256 greys. They add up

_GREYS = np.array(list(BACKGROUNDS.values()))
_FAINT = 48  # a mark that is nearer to its background is hard to see
_STRAY = 0.002  # the share of marks that may be lost for a clearer view of all others


def marks_of(image: Image.Image) -> Marks:
    """Only what borders on transparency counts. The inside of a shape is its own background."""
    if image.mode != "RGBA" or len(set(image.getchannel("A").getextrema())) == 1:
        return np.zeros(256)
    alpha = np.asarray(image.getchannel("A"))
    around = np.pad(alpha, 1, "edge")
    clearest = alpha.copy()
    for neighbours in (around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]):
        np.minimum(clearest, neighbours, out=clearest)
    step = (alpha - clearest).ravel()
    edges = np.flatnonzero(step)
    greys = np.asarray(image.convert("L")).ravel()[edges]
    return np.bincount(greys, step[edges], 256).astype(np.float64)


def background_for(marks: Marks) -> int | None:
    """Black or white if either hides next to nothing, else a grey, best the middle one."""
    if not marks.any():
        return None
    contrast = np.abs(_GREYS[:, None] - np.arange(256))
    hidden = (contrast < _FAINT) @ marks / marks.sum()
    clearness = dict(zip(_GREYS.tolist(), contrast @ marks, strict=True))
    fit: list[int] = _GREYS[hidden <= hidden.min() + _STRAY].tolist()
    return max(fit, key=lambda grey: (grey in (0, 255), grey == 128, clearness[grey]))
