"""The reader for the product's own images: from each aircraft's cell to its share of every factor.

It is a convolution with one cell for its kernel and stride, two more of 1×1, and a sum. Empty
cells add nothing, so it visits only those that hold an aircraft. No label changes it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from odm.airspace.factors import FACTORS
from odm.airspace.frame import Floats
from odm.airspace.states import Integers
from odm.imaging.encoding import CELL_VALUES, Cells
from odm.learning.networks import terms
from odm.learning.networks.reading import Flights, Reading, Weights
from odm.learning.networks.terms import LEVELS_FT, SPEEDS_KT

TRAITS = terms.DIRECTION_TERMS.stop + 3 * len(LEVELS_FT) + len(SPEEDS_KT)

_HIDDEN = 64
_CELLS_AT_ONCE = 1024  # so that the layers stay in the processor's cache
READER_SHAPES = {
    "reader.first": (CELL_VALUES, _HIDDEN),
    "reader.first_bias": (_HIDDEN,),
    "reader.second": (_HIDDEN, _HIDDEN),
    "reader.second_bias": (_HIDDEN,),
    "reader.last": (_HIDDEN, len(FACTORS)),
    "reader.last_bias": (len(FACTORS),),
    "reader.shortcut": (CELL_VALUES, len(FACTORS)),
}


def hidden_layer(weights: Mapping[str, Any], cells: Any) -> Any:
    """What the network sees in each cell. Pretraining passes tensors here, and assessing arrays."""
    # NumPy clips three times as fast between two bounds as above one.
    first = (cells @ weights["reader.first"] + weights["reader.first_bias"]).clip(0, np.inf)
    return (first @ weights["reader.second"] + weights["reader.second_bias"]).clip(0, np.inf)


def read_factors(weights: Weights, cells: Cells) -> Floats:
    """Each image's `FACTORS`, in units of their spread over simulated traffic."""
    shares = np.empty((len(cells.values), len(FACTORS)))
    for start in range(0, len(shares), _CELLS_AT_ONCE):
        part = slice(start, start + _CELLS_AT_ONCE)
        values = cells.values[part].astype(np.float64)  # so that no rounding depends on the batch
        deep = hidden_layer(weights, values) @ weights["reader.last"] + weights["reader.last_bias"]
        shares[part] = deep + values @ weights["reader.shortcut"]
    return cells.total(shares).clip(min=0)


def read_cells(weights: Weights, cells: Cells) -> Reading:
    """Its own traits are the level by direction, and the speed, of each aircraft inside."""
    inside, altitude_ft, speed_kt = cells.inside, cells["altitude_ft"], cells["speed_kt"]
    kind = np.searchsorted(LEVELS_FT[1:], altitude_ft, "right") * len(SPEEDS_KT)
    kind += np.searchsorted(SPEEDS_KT[1:], speed_kt, "right")
    changing = inside & (cells["climb_fpm"] + cells["descent_fpm"] > 300)
    values = np.column_stack([inside, changing, cells.course, kind])
    flights = Flights(cells.images, cells.image, cells.place, values)
    level = _bells(altitude_ft, LEVELS_FT) * inside[:, None]
    traits = terms.count_and_directions(flights) | {
        "levels": np.hstack(
            [cells.total(level * wave[:, None]) for wave in terms.waves(cells.course, 1).T]
        ),
        "speeds": cells.total(_bells(speed_kt, SPEEDS_KT) * inside[:, None]),
    }
    return Reading(read_factors(weights, cells), traits, flights)


def _bells(values: Floats, centres: Integers) -> Floats:
    row, values = pd.factorize(values)  # they come from bytes, so few of them differ
    widths = (values[:, None] - centres) / (centres[1] - centres[0])
    return np.exp(-np.square(widths.clip(-6, 6)))[row]
