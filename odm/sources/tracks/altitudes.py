"""Pressure altitude for reports that give only a geometric one.

Sectors are bounded by pressure altitude. In cruise the two differ by up to 2,000 ft, but by nearly
the same for all aircraft in one mass of air, so those that report both show the difference.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import EARTH_RADIUS_NM

_OWN_MS = 30_000  # for so long, an aircraft's last pressure altitude can be carried on
_SAME_AIR_MS = 3_600_000
_SAME_AIR_NM = 200
_SAME_AIR_HEIGHTS = 0.4  # as the logarithm of their ratio
_ORIGIN_FT = -10_000  # the difference grows about in proportion to the height above this
_LARGEST_SHARE = 0.1  # of that height. More is a spike, or another unit
_WITNESSES = 5


def pressure_altitude(rows: pd.DataFrame, geometric_ft: pd.Series, wanted: pd.Series) -> pd.Series:
    """The rows' altitudes, with the wanted ones filled in wherever the difference is known."""
    from scipy.spatial import KDTree

    pressure_ft = rows["altitude"].mask(wanted, _carried_on(rows, wanted))
    height_ft = (geometric_ft - _ORIGIN_FT).where(geometric_ft > _ORIGIN_FT)
    share = (geometric_ft - pressure_ft) / height_ft
    air = _air(rows, height_ft)
    placed = np.isfinite(air).all(axis=1)
    known, asking = placed & (share.abs() < _LARGEST_SHARE), placed & wanted
    if not (known.any() and asking.any()):
        return rows["altitude"]
    tree = KDTree(air[known], balanced_tree=False, compact_nodes=False)  # the quickest to build
    _, nearest = tree.query(air[asking], _WITNESSES, distance_upper_bound=1)
    usual = pd.DataFrame(np.append(share[known], np.nan)[nearest], rows.index[asking]).median(
        axis=1
    )
    # Rounded, so that a level flight is on its level and not just below a sector's floor.
    return rows["altitude"].fillna((geometric_ft - usual * height_ft).round(-2))


def _carried_on(rows: pd.DataFrame, wanted: pd.Series) -> pd.Series:
    rows = rows[rows["icao24"].isin(rows["icao24"][wanted].unique())]
    rows = rows.sort_values("time_ms", kind="stable")
    last = rows[["time_ms", "altitude"]].where(rows["altitude"].notna())
    last = last.groupby(rows["icao24"]).ffill()
    age_ms = rows["time_ms"] - last["time_ms"]
    climbed_ft = rows["vertical_rate"].fillna(0) * age_ms / 60_000
    return (last["altitude"] + climbed_ft).where(age_ms <= _OWN_MS)


def _air(rows: pd.DataFrame, height_ft: pd.Series) -> NDArray[np.float64]:
    """Coordinates in which reports from the same air are less than 1 apart."""
    north, east = np.radians(rows["latitude"]), np.radians(rows["longitude"])
    globe = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    return np.column_stack(
        [
            *(axis * EARTH_RADIUS_NM / _SAME_AIR_NM for axis in globe),
            rows["time_ms"] / _SAME_AIR_MS,
            np.log(height_ft) / _SAME_AIR_HEIGHTS,
        ]
    )
