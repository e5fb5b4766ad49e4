"""Times from another year, as a GPS week rollover or a garbled date gives them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.times import DAY_S

FAR_S = 180 * DAY_S  # a longer silence parts two periods
ROLLOVER_S = 1024 * 7 * DAY_S - FAR_S  # GPS counts its weeks in ten bits


def astray(times_ms: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which times lie in a period far from the main one, and too slight to be a recording too."""
    times_s = pd.Series(times_ms / 1000)
    if not times_s.max() - times_s.min() > FAR_S:
        return np.zeros(len(times_s), dtype=bool)
    ordered = times_s.dropna().sort_values()
    period = (ordered.diff() > FAR_S).cumsum()
    size, minutes = (
        (ordered // 60).groupby(period).transform(measure) for measure in ("size", "nunique")
    )
    slight = (size < size.max() / 100) | ((minutes <= 2) & (size < size.max() / 2))
    # Of two equal periods the later is right: a rollover sets a clock back.
    rolled = (ordered - ordered[size == size.max()].iloc[-1]).abs() > ROLLOVER_S
    return (slight | rolled).reindex(times_s.index, fill_value=False).to_numpy()
