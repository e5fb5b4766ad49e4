"""Traffic that flies later, earlier, higher or lower: by chance, or because it was told to.

All of it takes and gives states that are a minute apart.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.tracks import SELECTED

TIME_ERROR_MIN = 5.0  # the standard deviation of a flight's time against its plan
LONGEST_ERROR_MIN = 15
OTHER_LEVEL = 0.2  # the share of flights that get the next level of their direction, up or down
_NEXT_LEVEL_FT = 2_000


def delayed(states: pd.DataFrame, minutes: ArrayLike) -> pd.DataFrame:
    """With a whole number of minutes for each state."""
    return states.assign(time_s=states["time_s"] + 60 * np.asarray(minutes, np.int64))


def capped(states: pd.DataFrame, chosen: NDArray[np.bool_], cap_ft: float) -> pd.DataFrame:
    """The chosen states level off at the cap, for as long as they would have been above it."""
    cap = np.where(chosen, cap_ft, np.inf)
    altitude = states["altitude"].to_numpy()
    minute_ago_ft = altitude - states["climb_ft"].to_numpy()
    climb_ft = np.minimum(altitude, cap) - np.minimum(minute_ago_ft, cap)
    selected = states[SELECTED].to_numpy() if SELECTED in states else np.full(len(cap), np.nan)
    climbing = chosen & (states["vertical_rate"].to_numpy() > 0)
    return states.assign(
        altitude=np.minimum(altitude, cap),
        vertical_rate=np.where(altitude >= cap, 0.0, states["vertical_rate"]),
        climb_ft=np.where(chosen, climb_ft, states["climb_ft"]),
        **{SELECTED: np.where(climbing, np.fmin(selected, cap), selected)},
    )


def varied(states: pd.DataFrame, draw: int) -> pd.DataFrame:
    """One way in which the plans might be flown.

    A flight's errors follow from its identity and the draw. So they are the same in every sector
    and period, and stay as they are when other plans come or go.
    """
    from scipy.special import ndtri

    flight, names = pd.factorize(states["icao24"])
    bits = pd.util.hash_array(np.asarray(names, object), hash_key=f"{draw:016}")
    of_time, of_level = ((np.stack([bits >> 32, bits & 0xFFFFFFFF]) + 0.5) / 2**32)[:, flight]
    late_min = (TIME_ERROR_MIN * ndtri(of_time)).round().clip(-LONGEST_ERROR_MIN, LONGEST_ERROR_MIN)
    steps = 1 * (of_level > 1 - OTHER_LEVEL / 2) - (of_level < OTHER_LEVEL / 2)
    return delayed(states, late_min).assign(altitude=states["altitude"] + _NEXT_LEVEL_FT * steps)
