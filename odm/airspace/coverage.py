"""Whether a recording says anything about a sector, and about a minute."""

from typing import Literal

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray

from odm.airspace.frame import Floats, advance
from odm.airspace.sectors import Sector, prepared
from odm.airspace.states import HISTORY_S, LEVEL_FLIGHT_FPM, Integers, states_at

Coverage = Literal["none", "partial", "full"]

RECEIVER_RANGE_NM = 250.0

_CELL_DEG = 0.125
_CELL_FT = 500
_LOWEST_FT = -2_000
_GRID = (1441, 2880, 256)  # cells of latitude, longitude and height
_SURROUNDINGS_NM = 60.0
_SQUARE_NM = 25.0
_SQUARES_A_ROW = 100_000
_NEIGHBOURS = np.add.outer([-_SQUARES_A_ROW, 0, _SQUARES_A_ROW], [-1, 0, 1]).ravel()
_REGION_CELLS = 300
_USUAL_FT = (5_000, 39_000)  # outside these, missing traffic says nothing about the receiver
_HORIZON_FT = 10_000  # lower flights land, or sink below a receiver's horizon, one by one
_DEAF = 4  # lost at once: four flights, or two that were coming closer, or one within the sector


def footprint(reports: pd.DataFrame) -> Integers:
    """The sorted numbers of the cells that hold a report. Footprints join with `np.union1d`."""
    cells = (
        (reports["latitude"].to_numpy() + 90) / _CELL_DEG,
        (reports["longitude"].to_numpy() + 180) / _CELL_DEG,
        (reports["altitude"].to_numpy() - _LOWEST_FT) / _CELL_FT,
    )
    indices = tuple(np.floor(cell).astype(np.int64) for cell in cells)
    return np.unique(np.ravel_multi_index(indices, _GRID, mode=("clip", "wrap", "clip")))


def coverage(cells: Integers, sector: Sector) -> Coverage:
    """Whether a footprint misses the sector, plainly covers only a part of it, or covers it."""
    frame = sector.frame
    row, column, layer = np.unravel_index(np.asarray(cells, dtype=np.int64), _GRID)
    latitude, longitude = (row + 0.5) * _CELL_DEG - 90, (column + 0.5) * _CELL_DEG - 180
    x_nm, y_nm = frame.to_xy(latitude, longitude)
    around = frame.distance_nm(x_nm, y_nm) < _SURROUNDINGS_NM
    bottom_ft = _LOWEST_FT + _CELL_FT * layer[around]
    if not _reaches(sector, latitude[around], longitude[around], bottom_ft):
        return "none"

    # A few flights leave most of the sky unvisited by chance. With thousands, an edge is real.
    doubt = 1 / np.sqrt(len(bottom_ft))
    slack_nm, slack_ft = np.clip(600 * doubt, 5, 40), np.clip(180_000 * doubt, 2_000, 15_000)
    seen = shapely.multipoints(np.column_stack([x_nm[around], y_nm[around]])).convex_hull
    whole_area = seen.buffer(slack_nm).intersection(frame.outline).area > 0.85 * frame.outline.area
    to_floor = bottom_ft.min() <= max(sector.floor_ft, _USUAL_FT[0]) + slack_ft
    to_ceiling = bottom_ft.max() + _CELL_FT >= min(sector.ceiling_ft, _USUAL_FT[1]) - slack_ft
    return "full" if whole_area and to_floor and to_ceiling else "partial"


def other_regions(cells: Integers, sector: Sector) -> Integers:
    """The squares within a receiver's range that hold another recording, apart from the sector's.

    It depends on the footprint alone, so not on how the reports were split into files.
    """
    frame = sector.frame
    row, column, _ = np.unravel_index(np.asarray(cells, dtype=np.int64), _GRID)
    x_nm, y_nm = frame.to_xy((row + 0.5) * _CELL_DEG - 90, (column + 0.5) * _CELL_DEG - 180)
    distance_nm = frame.distance_nm(x_nm, y_nm)
    squares = _squares(x_nm, y_nm)
    reached = squares[distance_nm < RECEIVER_RANGE_NM]
    joined = squares[distance_nm < _SQUARE_NM]
    apart = np.setdiff1d(reached, joined)
    while len(joined := np.intersect1d(apart, np.add.outer(np.unique(joined), _NEIGHBOURS))):
        apart = np.setdiff1d(apart, joined)
    # A stray flight or two are no recording of their own.
    return apart if np.isin(reached, apart).sum() >= _REGION_CELLS else apart[:0]


def in_range(reports: pd.DataFrame, sector: Sector, elsewhere: ArrayLike = ()) -> NDArray[np.bool_]:
    """Which reports are within a receiver's range of the sector, and not in `other_regions`."""
    frame = sector.frame
    x_nm, y_nm = frame.to_xy(reports["latitude"], reports["longitude"])
    heard = frame.distance_nm(x_nm, y_nm) < RECEIVER_RANGE_NM
    if np.size(elsewhere):
        # Their neighbours too, into which a cell may reach. Those hold none of the sector's own.
        heard &= ~np.isin(_squares(x_nm, y_nm), np.add.outer(elsewhere, _NEIGHBOURS))
    return heard


def watched(
    reports: pd.DataFrame,
    alive_s: ArrayLike,
    sector: Sector,
    times_s: ArrayLike,
    elsewhere: ArrayLike = (),
) -> NDArray[np.bool_]:
    """Whether surveillance showed life in the minute up to each instant.

    Life is a report `in_range`, or one of `alive_s`: the times at which the source answered
    without any airborne traffic, and was not `deaf`.
    """
    times_ms = 1000 * np.asarray(times_s, dtype=np.int64)
    recent = reports["time_ms"].to_numpy() > times_ms.min(initial=2**62) - 60_000
    reports = reports.loc[recent, ["time_ms", "latitude", "longitude"]]
    heard_ms = reports["time_ms"].to_numpy()[in_range(reports, sector, elsewhere)]
    life_ms = np.sort(np.append(heard_ms, 1000 * np.asarray(alive_s, dtype=np.int64)))
    before, until = np.searchsorted(life_ms, [times_ms - 60_000, times_ms], side="right")
    return until > before


def deaf(heard: pd.DataFrame, sector: Sector, alive_s: ArrayLike) -> NDArray[np.bool_]:
    """Whether the empty sky at each of `alive_s` began with flights lost that had not left.

    `heard` are cleaned reports `in_range`. On a quiet night, flights leave one by one, by landing
    or flying away. A receiver that loses its antenna loses them all, wherever they are.
    """
    time_ms = heard["time_ms"].to_numpy()
    heard_s = np.append(0, np.unique(-(-time_ms // 1000)))
    last_s = heard_s[np.searchsorted(heard_s, np.asarray(alive_s), side="right") - 1]
    ends_ms = 1000 * np.append(np.unique(last_s), 2**40)
    recent = ends_ms[np.searchsorted(ends_ms, time_ms)] - time_ms <= 1000 * HISTORY_S
    lost = states_at(heard[recent], last_s)

    latitude, longitude, altitude = lost["latitude"], lost["longitude"], lost["altitude"]
    later = advance(latitude, longitude, lost["track"], lost["groundspeed"] / 60)
    frame = sector.frame
    away_nm, later_nm = (np.hypot(*frame.to_xy(*place)) for place in ((latitude, longitude), later))
    staying = sector.contains(latitude, longitude, altitude) & sector.contains(*later, altitude)
    surprise = np.where(
        altitude < _HORIZON_FT,
        1 + (staying & (lost["vertical_rate"] > -LEVEL_FLIGHT_FPM)),
        np.select([staying, later_nm < away_nm], [_DEAF, 2], 1),
    )
    total = pd.Series(surprise).groupby(lost["time_s"]).sum()
    return np.isin(last_s, total.index[total >= _DEAF])


def _squares(x_nm: Floats, y_nm: Floats) -> Integers:
    return (x_nm // _SQUARE_NM * _SQUARES_A_ROW + y_nm // _SQUARE_NM).astype(np.int64)


def _reaches(sector: Sector, latitude: Floats, longitude: Floats, bottom_ft: Integers) -> bool:
    half = 0.499 * _CELL_DEG  # a cell that only touches the outline is outside
    for volume in sector.volumes:
        level = (bottom_ft + _CELL_FT > volume.floor_ft) & (bottom_ft < volume.ceiling_ft)
        lat, lon = latitude[level], volume.unwrap(longitude[level])
        boxes = shapely.box(lon - half, lat - half, lon + half, lat + half)
        if shapely.intersects(prepared(volume.outline), boxes).any():
            return True
    return False
