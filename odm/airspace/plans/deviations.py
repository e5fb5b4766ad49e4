"""Traffic that flies later, earlier, higher or lower: by chance, or because it was told to.

All of it takes states that are a minute apart.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.scenes import Columns, Scenes, build_scenes, in_batches, near
from odm.airspace.sectors import Sector
from odm.airspace.states import Integers, among, distinct
from odm.airspace.tracks import SELECTED

TIME_ERROR_MIN = 5.0  # the standard deviation of a flight's time against its plan
LONGEST_ERROR_MIN = 15
OTHER_LEVEL = 0.2  # the share of flights that get the next level of their direction, up or down
_STEPS_FT = np.array([-2_000, 0, 2_000])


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


def errors(identities: ArrayLike, draw: int) -> tuple[Integers, Integers]:
    """One way in which these flights might be flown: how many minutes late, and feet higher.

    A flight's errors follow from its identity and the draw. So they are the same in every sector
    and period, and stay as they are when other plans come or go.
    """
    from scipy.special import ndtri

    bits = pd.util.hash_array(np.asarray(identities, object), hash_key=f"{draw:016}")
    of_time, of_level = (np.stack([bits >> 32, bits & 0xFFFFFFFF]) + 0.5) / 2**32
    late_min = (TIME_ERROR_MIN * ndtri(of_time)).round().clip(-LONGEST_ERROR_MIN, LONGEST_ERROR_MIN)
    step = np.digitize(of_level, [OTHER_LEVEL / 2, 1 - OTHER_LEVEL / 2])
    return late_min.astype(np.int64), _STEPS_FT[step]


def varied_scenes(
    states: pd.DataFrame, sector: Sector, times_s: Integers, draws: int
) -> Iterator[Scenes]:
    """The scenes at these rising minutes with the `errors` of each draw, several draws at a time.

    How a flight stands to the sector does not depend on its delay. So that is worked out once for
    each of its levels, and a draw only picks rows and sorts them into other scenes. They are for a
    model, so the aircraft have no names.
    """
    states = near(states, sector)
    row, step = np.divmod(np.arange(len(states) * len(_STEPS_FT)), len(_STEPS_FT))
    options = states.take(row).assign(higher_ft=_STEPS_FT[step])
    options["altitude"] += options["higher_ft"]
    placed = build_scenes(options, sector, distinct(states["time_s"].to_numpy())).aircraft
    flight, identities = pd.factorize(placed["icao24"])
    planned_s, higher_ft = (placed.pop(name).to_numpy() for name in ("time_s", "higher_ft"))

    def flown(draw: int) -> Columns:
        late_min, drawn_ft = errors(identities, draw)
        rows = np.flatnonzero(higher_ft == drawn_ft[flight])
        time_s = planned_s[rows] + 60 * late_min[flight[rows]]
        order = np.argsort(time_s, kind="stable")
        order = order[among(time_s[order], times_s)]
        time_s = time_s[order]
        return {"row": rows[order], "time_s": time_s, "scene": times_s.searchsorted(time_s)}

    parts = ((sector, times_s, flown(draw)) for draw in range(draws))
    return in_batches(placed.drop(columns=["scene", "icao24", "callsign"]), parts)
