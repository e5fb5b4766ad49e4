"""Whether a recording says anything about a sector, and about a minute."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray

from odm.airspace.frame import Floats, advance
from odm.airspace.places import cells_in
from odm.airspace.sectors import Sector, prepared
from odm.airspace.states import HISTORY_S, LEVEL_FLIGHT_FPM, Integers, among, distinct, states_at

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
_STRIDES = (509, 31, 1)  # a few of the reports mostly suffice to show life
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
    return distinct(np.ravel_multi_index(indices, _GRID, mode=("clip", "wrap", "clip")))


@dataclass(frozen=True)
class Columns:
    """A footprint seen from above."""

    numbers: Integers  # as those of cells, without the layer
    heights: Integers  # how many cells each has

    @classmethod
    def of(cls, cells: Integers) -> "Columns":
        numbers = cells // _GRID[2]
        firsts = np.flatnonzero(np.diff(numbers, prepend=-1))
        return cls(numbers[firsts], np.diff(firsts, append=len(cells)))


def _middles(columns: Integers) -> tuple[Floats, Floats]:
    row = columns // _GRID[1]
    return (row + 0.5) * _CELL_DEG - 90, (columns - row * _GRID[1] + 0.5) * _CELL_DEG - 180


def coverage(cells: Integers, sector: Sector) -> Coverage:
    """Whether a footprint misses the sector, plainly covers only a part of it, or covers it."""
    frame = sector.frame
    cells = cells[cells_in(frame.box(_SURROUNDINGS_NM), cells, _CELL_DEG, _GRID[2])]
    columns = Columns.of(cells)
    x_nm, y_nm = frame.to_xy(*_middles(columns.numbers))
    around = frame.distance_nm(x_nm, y_nm) < _SURROUNDINGS_NM
    cells = cells[around.repeat(columns.heights)]
    bottom_ft = _LOWEST_FT + _CELL_FT * (cells & (_GRID[2] - 1))
    if not _reaches(sector, cells, bottom_ft):
        return "none"

    # A few flights leave most of the sky unvisited by chance. With thousands, an edge is real.
    doubt = 1 / np.sqrt(len(bottom_ft))
    slack_nm, slack_ft = min(max(600 * doubt, 5), 40), min(max(180_000 * doubt, 2_000), 15_000)
    to_floor = bottom_ft.min() <= max(sector.floor_ft, _USUAL_FT[0]) + slack_ft
    to_ceiling = bottom_ft.max() + _CELL_FT >= min(sector.ceiling_ft, _USUAL_FT[1]) - slack_ft
    if not (to_floor and to_ceiling):
        return "partial"
    points = np.column_stack([x_nm[around], y_nm[around]])
    seen = shapely.linestrings(np.vstack([points, points[:1]])).convex_hull  # a line needs two
    whole_area = seen.contains(frame.outline) or (
        seen.buffer(slack_nm).intersection(frame.outline).area > 0.85 * frame.outline.area
    )
    return "full" if whole_area else "partial"


def other_regions(columns: Columns, sector: Sector) -> Integers:
    """The squares within a receiver's range that hold another recording, apart from the sector's.

    It depends on the footprint alone, so not on how the reports were split into files.
    """
    frame = sector.frame
    near = cells_in(frame.box(RECEIVER_RANGE_NM), columns.numbers, _CELL_DEG)
    x_nm, y_nm = frame.to_xy(*_middles(columns.numbers[near]))
    distance_nm, squares = frame.distance_nm(x_nm, y_nm), _squares(x_nm, y_nm)
    reached = distance_nm < RECEIVER_RANGE_NM
    apart, joined = distinct(squares[reached]), distinct(squares[distance_nm < _SQUARE_NM])
    while len(apart := apart[~among(apart, joined)]) and len(joined):
        joined = apart[among(apart, distinct(np.add.outer(joined, _NEIGHBOURS)))]
    # A stray flight or two are no recording of their own.
    cells = columns.heights[near][reached & among(squares, apart)].sum() if len(apart) else 0
    return apart if cells >= _REGION_CELLS else apart[:0]


def in_range(reports: pd.DataFrame, sector: Sector, elsewhere: ArrayLike = ()) -> NDArray[np.bool_]:
    """Which reports are within a receiver's range of the sector, and not in `other_regions`."""
    latitude, longitude = reports["latitude"].to_numpy(), reports["longitude"].to_numpy()
    return _in_range(latitude, longitude, sector, elsewhere)


def _in_range(
    latitude: Floats, longitude: Floats, sector: Sector, elsewhere: ArrayLike
) -> NDArray[np.bool_]:
    frame = sector.frame
    found = frame.box(RECEIVER_RANGE_NM).holds(latitude, longitude)
    x_nm, y_nm = frame.to_xy(latitude[found], longitude[found])
    heard = frame.distance_nm(x_nm, y_nm) < RECEIVER_RANGE_NM
    if np.size(elsewhere):
        # Their neighbours too, into which a cell may reach. Those hold none of the sector's own.
        heard &= ~among(_squares(x_nm, y_nm), distinct(np.add.outer(elsewhere, _NEIGHBOURS)))
    found[found] = heard
    return found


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
    time_ms, latitude, longitude = (
        reports[name].to_numpy() for name in ("time_ms", "latitude", "longitude")
    )

    def shown(life_ms: Integers) -> NDArray[np.bool_]:
        before, until = np.sort(life_ms).searchsorted([times_ms - 60_000, times_ms], side="right")
        return until > before

    seen = shown(1000 * np.asarray(alive_s, dtype=np.int64))
    for stride in _STRIDES:
        if not len(open_ms := np.sort(times_ms[~seen])):
            break
        some_ms = time_ms[::stride]
        rows = stride * np.flatnonzero((some_ms > open_ms[0] - 60_000) & (some_ms <= open_ms[-1]))
        rows = rows[open_ms[open_ms.searchsorted(time_ms[rows])] - time_ms[rows] < 60_000]
        seen |= shown(time_ms[rows][_in_range(latitude[rows], longitude[rows], sector, elsewhere)])
    return seen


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
    column, row = np.floor(x_nm / _SQUARE_NM), np.floor(y_nm / _SQUARE_NM)
    return (column * _SQUARES_A_ROW + row).astype(np.int64)


def _reaches(sector: Sector, cells: Integers, bottom_ft: Integers) -> bool:
    half = 0.499 * _CELL_DEG  # a cell that only touches the outline is outside
    for volume in sector.volumes:
        level = (bottom_ft + _CELL_FT > volume.floor_ft) & (bottom_ft < volume.ceiling_ft)
        latitude, longitude = _middles(Columns.of(cells[level]).numbers)
        longitude, outline = volume.unwrap(longitude), prepared(volume.outline)
        if shapely.intersects_xy(outline, longitude, latitude).any():  # spares making the boxes
            return True
        west, south, east, north = outline.bounds
        close = (longitude > west - _CELL_DEG) & (longitude < east + _CELL_DEG)
        close &= (latitude > south - _CELL_DEG) & (latitude < north + _CELL_DEG)
        lat, lon = latitude[close], longitude[close]
        boxes = shapely.box(lon - half, lat - half, lon + half, lat + half)
        if shapely.intersects(outline, boxes).any():
            return True
    return False
