"""Why a reader leaves a row out, and what that means for the minute in which it was listed.

Traffic that a source lists but that cannot be placed is never a sign of an empty sky.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.tracks import ON_GROUND, airborne

NO_TIME = "no time"
STRAY_TIME = "time from another year"
NO_IDENTITY = "no identity"
NO_POSITION = "no position"
POSITION_LOST = "still heard, but without a recent position"
CARTESIAN = "only a Cartesian position"
ONLY_GEOMETRIC = "only a geometric altitude"
GARBLED = "cut short or garbled"
WITHHELD = "too much of that minute's traffic cannot be placed"
STALE = "stale position"
OTHER_MESSAGE = "not a position message"
PLAN_ONLY = "track from a flight plan alone"
GROUNDED = "on the ground"
GONE = "no longer heard"
SIMULATED = "simulated track"
GHOST = "potentially false track"
HANDED_OVER = "end of a track that another continues"

# A report of a flight is lost for these. For the others there was none, or another says the same.
LOSSES = frozenset(
    {NO_TIME, STRAY_TIME, NO_IDENTITY, NO_POSITION, POSITION_LOST}
    | {CARTESIAN, ONLY_GEOMETRIC, GARBLED, WITHHELD}
)
_NO_TRAFFIC = (GROUNDED, GONE, SIMULATED, GHOST, HANDED_OVER, STRAY_TIME)
# A column of reasons, empty for a row that is kept. Comparing texts would be slow.
REASON = pd.CategoricalDtype(sorted({"", *LOSSES, *_NO_TRAFFIC, STALE, OTHER_MESSAGE, PLAN_ONLY}))
# So many aircraft, and such a share of all, would make the rest look like a calm minute. Any
# receiver has a few without a position at the edge of its range.
_TOO_MANY = {POSITION_LOST: (3, 0.5), CARTESIAN: (2, 0.5), ONLY_GEOMETRIC: (2, 0.2)}
_REMEDIES = {
    CARTESIAN: "The file does not say where its X and Y start: have the tracker send I062/105.",
    ONLY_GEOMETRIC: "Sectors need the pressure altitude: record it too (in SBS-1, turn GNSS off).",
}
_OLD_MS = 10_000
_HEARD_S = 30
_GONE_S = 60
_TAXI_KT = 40


def first_of(faults: Mapping[str, Any], rows: int) -> pd.Categorical:
    """For each row, the first of these reasons that holds for it."""
    codes = np.zeros(rows, np.int8)
    for reason, holds in reversed(list(faults.items())):
        codes[np.asarray(holds)] = REASON.categories.get_loc(reason)
    return pd.Categorical.from_codes(codes, dtype=REASON)


def of_listing(
    rows: pd.DataFrame, age_s: pd.Series, silent_s: pd.Series, stale_s: float
) -> pd.Categorical:
    """For a source that lists each aircraft with the ages of its position and its last message."""
    faults = {
        GONE: silent_s > _GONE_S,
        POSITION_LOST: (age_s > _GONE_S) & (silent_s <= _HEARD_S),
        STALE: age_s > stale_s,
        NO_POSITION: rows["latitude"].isna() & ~rows["on_ground"],
    }
    return first_of(faults, len(rows))


def remedies(reasons: Iterable[str]) -> str:
    return "".join(f" {_REMEDIES[reason]}" for reason in reasons if reason in _REMEDIES)


def minutes_s(times_ms: ArrayLike) -> NDArray[np.int64]:
    """The ends of the minutes that hold these times."""
    return pd.unique(np.ceil(np.asarray(times_ms) / 60_000).astype(np.int64)) * 60


def on_the_ground(rows: pd.DataFrame) -> pd.Series:
    """Flagged so, or slow and without an altitude, as aircraft on the ground often are."""
    slow = rows["altitude"].isna() & (rows["groundspeed"] < _TAXI_KT)
    return slow | (rows["altitude"] == ON_GROUND)


def with_blind_minutes(
    rows: pd.DataFrame, listed_ms: pd.Series, omitted: pd.Series
) -> tuple[pd.Series, NDArray[np.int64]]:
    """Find the minutes that have traffic but no fair picture of it, and are to have no data.

    Returns `omitted` with those minutes' reports added, and the ends of the minutes.
    """
    placed, grounded = airborne(rows) & (omitted == ""), on_the_ground(rows)
    old = listed_ms - rows["time_ms"] > _OLD_MS  # such a position shows only its own minute
    unplaced = (old | ~placed) & ~grounded & ~omitted.isin(_NO_TRAFFIC) & listed_ms.notna()
    if not unplaced.any():
        return omitted, np.empty(0, np.int64)
    own_s, listed_s = (np.ceil(ms / 60_000) * 60 for ms in (rows["time_ms"], listed_ms))
    identity = pd.Series(pd.factorize(rows["icao24"])[0], rows.index)
    explained = (identity * 2**32 + own_s)[placed | grounded].unique()
    unplaced &= ~(identity * 2**32 + listed_s).isin(explained)

    shown = identity[placed].groupby(own_s).nunique()
    blind_s = np.setdiff1d(listed_s[unplaced], shown.index)
    for reason, (count, share) in _TOO_MANY.items():
        missing = identity[unplaced & (omitted == reason)].groupby(listed_s).nunique()
        everybody = missing + shown.reindex(missing.index, fill_value=0)
        spoilt_s = missing.index[(missing >= count) & (missing > share * everybody)]
        omitted = omitted.mask(placed & own_s.isin(spoilt_s), WITHHELD)
        blind_s = np.union1d(blind_s, spoilt_s)
    return omitted, blind_s.astype(np.int64)
