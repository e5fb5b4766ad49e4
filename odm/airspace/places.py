"""Finding the few rows of a large table that are near one sector, without looking at the rest."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import Box
from odm.airspace.states import Integers, spans

_CELL_DEG = 1.0  # so that a cell's number has 16 bits, which NumPy sorts in one pass


def cells_in(box: Box, cells: Integers, cell_deg: float, layers: int = 1) -> Integers:
    """Which of these sorted cells touch the box.

    Cells are numbered by latitude from -90, then by longitude from -180, then by layer.
    """
    columns = round(360 / cell_deg)
    south, north = (math.floor((edge + 90) / cell_deg) for edge in (box.south, box.north))
    west, east = (math.floor((edge + 180) / cell_deg) for edge in (box.west, box.east))
    west, end = west % columns, west % columns + min(east - west + 1, columns)
    # In each row, first the part that lies across the antimeridian.
    edges = np.array([0, max(end - columns, 0), west, min(end, columns)])
    edges = (columns * np.arange(south, north + 1)[:, None] + edges) * layers
    starts, ends = np.searchsorted(cells, edges.reshape(-1, 2)).T
    return spans(starts, ends - starts)[1]


class Places:
    """A table of positions, prepared for the questions of many sectors."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self._columns: dict[str, NDArray[Any]] = {}
        row = np.floor((self["latitude"] + 90) / _CELL_DEG)
        column = np.floor((self["longitude"] + 180) / _CELL_DEG).astype(np.int32) % 360
        cells = (360 * row + column).astype(np.uint16)
        self._order = np.argsort(cells, kind="stable")
        self._cells = cells[self._order].astype(np.int64)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._columns:
            self._columns[column] = self.table[column].to_numpy()
        return self._columns[column]

    @cached_property
    def aircraft(self) -> Integers:
        """A number for each row's identity."""
        return pd.factorize(self.table["icao24"])[0]

    def within(self, box: Box, floor_ft: float, ceiling_ft: float) -> Integers:
        """The rows, rising."""
        rows = self._order[cells_in(box, self._cells, _CELL_DEG)]
        altitude = self["altitude"][rows]
        rows = rows[(altitude >= floor_ft) & (altitude < ceiling_ft)]
        return np.sort(rows[box.holds(self["latitude"][rows], self["longitude"][rows])])
