"""The cell network's reader: from each aircraft's cell to its share of every factor.

It is a convolution with one cell for its kernel and stride, two more of 1×1, and a sum. Empty
cells add nothing, so it visits only those that hold an aircraft. No label changes it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.airspace.factors import FACTORS
from odm.imaging.encoding import CELL_VALUES, Cells

Floats = NDArray[np.float64]
Weights = Mapping[str, NDArray[Any]]

_HIDDEN = 64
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
    first = (cells @ weights["reader.first"] + weights["reader.first_bias"]).clip(min=0)
    return (first @ weights["reader.second"] + weights["reader.second_bias"]).clip(min=0)


def read_factors(weights: Weights, cells: Cells) -> Floats:
    """Each image's `FACTORS`, in units of their spread over simulated traffic."""
    values = cells.values.astype(np.float64)  # so that no rounding depends on the batch
    shares = hidden_layer(weights, values) @ weights["reader.last"] + weights["reader.last_bias"]
    return cells.total(shares + values @ weights["reader.shortcut"]).clip(min=0)
