"""Times from another year, as a GPS week rollover or a garbled date gives them."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.times import DAY_S

FAR_S = 180 * DAY_S  # a longer silence parts two periods
ROLLOVER_S = 1024 * 7 * DAY_S - FAR_S  # GPS counts its weeks in ten bits


def astray(
    times_ms: NDArray[np.float64], stray: NDArray[np.int64] | None = None
) -> NDArray[np.bool_]:
    """Which times lie in the `stray` minutes, which by default these times themselves show."""
    stray = stray_minutes(count_minutes(times_ms)) if stray is None else stray
    return np.isin(times_ms // 60_000, stray) if len(stray) else np.zeros(len(times_ms), bool)


def count_minutes(times_ms: ArrayLike) -> pd.Series:
    minutes = np.floor(np.asarray(times_ms, float) / 60_000)
    return pd.Series(minutes[~np.isnan(minutes)].astype(np.int64)).value_counts()


def stray_minutes(counts: pd.Series) -> NDArray[np.int64]:
    """Those in a period far from the main one, and too slight to be a recording too."""
    if not 60 * (counts.index.max() - counts.index.min()) > FAR_S:
        return np.empty(0, np.int64)
    counts = counts.sort_index()
    times_s = counts.index.to_series() * 60
    periods = counts.groupby((times_s.diff() > FAR_S).cumsum())
    size, minutes = periods.transform("sum"), periods.transform("size")
    slight = (size < size.max() / 100) | ((minutes <= 2) & (size < size.max() / 2))
    # Of two equal periods the later is right: a rollover sets a clock back.
    rolled = (times_s - times_s[size == size.max()].iloc[-1]).abs() > ROLLOVER_S
    return counts.index[slight | rolled].to_numpy(np.int64)
