"""Scenes as images: a map of the sector, on which each aircraft fills one cell of 4×4 pixels.

No two aircraft share a cell, so they can be counted exactly and nothing overflows 8 bits.
"""

from functools import cache, lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from odm.airspace.factors import factor_shares
from odm.airspace.frame import Floats
from odm.airspace.scenes import LOOKAHEAD_S, Scenes
from odm.airspace.sectors import Sector
from odm.airspace.states import Integers
from odm.errors import Refusal
from odm.imaging.png import FOREIGN
from odm.imaging.spots import Spots

# Any change to what a pixel means needs a new name, and a new starter.
ENCODING = "odm-cells-1"
LEGEND = (
    "Each aircraft is one small square: green holds its level, speed and track, red its conflicts, "
    "and blue its neighbours and the sector's boundary."
)

SIZE_PX = 224
CELL_PX = 4
SIDE_CELLS = SIZE_PX // CELL_PX
_MARGIN_NM = 25.0
_OUTLINE_BLUE = 160
_INBOUND = 0.25  # brightness of the centre, where an aircraft inside has 1

# A cell's pixels, row by row: the quantities in red, green and blue, and where each is brightest.
_PIXELS = (
    {"conflicts": 8, "altitude_ft": 51_000, "entering": 1},
    {"urgent_conflicts": 8, "speed_kt": 765, "leaving": 1},
    {"potential_conflicts": 8, "eastward": 1, "entries": 1},
    {"crossings": 16, "northward": 1, "boundary_nearness": 1},
    {"vertical_conflicts": 8, "climb_fpm": 2550, "crowding": 1},
    {"alarm": 1, "presence": 1, "close_pairs": 8},
    {"alarm": 1, "presence": 1, "proximity": 8},
    {"converging": 16, "descent_fpm": 2550, "tight_neighbours": 4},
    {"conflict_pressure": 4, "left_deg": 32, "neighbours": 8},
    {"alarm": 1, "presence": 1, "clutter": 16},
    {"alarm": 1, "presence": 1, "crossing_tracks": 16},
    {"narrow_encounters": 4, "right_deg": 32, "crossing_neighbours": 8},
    {"wide_encounters": 8, "speed_change_kt": 32, "evolving_neighbours": 8},
    {"urgent_encounters": 4, "speed_spread_kt": 64, "opposite_encounters": 4},
    {"later_encounters": 4, "level_spread_ft": 4000, "floor_ft": 51_000},
    {"crossing_encounters": 4, "heading_disorder": 1, "ceiling_ft": 51_000},
)
CELL_VALUES = 3 * CELL_PX**2


_NAMES = [name for pixel in _PIXELS for name in pixel]
_FULL_SCALES = [full for pixel in _PIXELS for full in pixel.values()]


class Cells(Spots):
    """Images without their empty cells. `values` has `CELL_VALUES` bytes a row."""

    def __getitem__(self, name: str) -> Floats:
        """One of the quantities in `_PIXELS`, in its own unit."""
        index = _NAMES.index(name)
        return self.values[:, index].astype(float) * (_FULL_SCALES[index] / 255)

    @property
    def inside(self) -> NDArray[np.bool_]:
        return self["presence"] == 1

    @property
    def course(self) -> Floats:
        """In radians, clockwise from the top of the image."""
        return np.arctan2(self["eastward"] - 0.5, self["northward"] - 0.5)


def cells_of(scenes: Scenes) -> Cells:
    """What `find_cells` would find in the scenes' images, without drawing them."""
    scene = scenes.aircraft["scene"].to_numpy()
    if not len(scene):
        return Cells(len(scenes), scene, scene, np.empty((0, CELL_VALUES), np.uint8))
    x_nm, y_nm = (scenes.aircraft[name].to_numpy() for name in ("x_nm", "y_nm"))
    row, column = _free_cells(
        scene, _to_pixels(scenes.of_sector(extent_nm).T, x_nm, y_nm) // CELL_PX
    )
    place = row * SIDE_CELLS + column
    order = np.argsort(scene * SIDE_CELLS**2 + place)
    return Cells(len(scenes), scene[order], place[order], draw_cells(scenes)[order])


def encode(scenes: Scenes) -> NDArray[np.uint8]:
    """One 224×224×3 image a scene, north up."""
    return draw(cells_of(scenes), scenes.sector)


def draw(cells: Cells, sector: Sector) -> NDArray[np.uint8]:
    images = np.empty((cells.images, SIZE_PX, SIZE_PX, 3), dtype=np.uint8)
    images[:] = _background(sector)
    row, column = np.divmod(cells.place, SIDE_CELLS)
    _by_cell(images)[cells.image, row, :, column] = cells.values.reshape(-1, CELL_PX, CELL_PX, 3)
    return images


def draw_cells(scenes: Scenes) -> NDArray[np.uint8]:
    """The `CELL_VALUES` bytes of each row of `scenes.aircraft`."""
    quantity = _quantities(scenes)
    values = np.empty((CELL_VALUES, len(scenes.aircraft)), np.uint8)
    for row, name, full in zip(values, _NAMES, _FULL_SCALES, strict=True):
        row[:] = np.rint(255 * (quantity[name] / full).clip(0, 1))
    return np.ascontiguousarray(values.T)


def find_cells(images: NDArray[np.uint8]) -> Cells:
    found = np.flatnonzero(images[:, 1::CELL_PX, 1::CELL_PX, 1])
    image, place = np.divmod(found, SIDE_CELLS**2)
    values = _by_cell(images)[image, place // SIDE_CELLS, :, place % SIDE_CELLS]
    return Cells(len(images), image, place, values.reshape(-1, CELL_VALUES))


def shows(images: NDArray[np.uint8], sector: Sector) -> bool:
    """Whether the busiest of these images has this sector's outline, floor and ceiling."""
    image = images[[np.bincount(find_cells(images).image, minlength=1).argmax()]]
    cells = find_cells(image)
    differs = _by_cell(image != _background(sector)).any(axis=(2, 4, 5)).ravel()
    limits = np.clip([sector.floor_ft, sector.ceiling_ft], 0, max(_FULL_SCALES))
    drawn = np.column_stack([cells["floor_ft"], cells["ceiling_ft"]])
    return not np.delete(differs, cells.place).any() and bool(np.all(abs(drawn - limits) <= 101))


def extent_nm(sector: Sector) -> tuple[float, float, float]:
    """The x and y of the middle of the sector's image, and the length of its side."""
    west, south, east, north = sector.frame.bounds
    return (west + east) / 2, (south + north) / 2, max(east - west, north - south) + 2 * _MARGIN_NM


def cell_centres(sector: Sector) -> tuple[Floats, Floats]:
    """The x and y of each place, in the sector's frame."""
    x_nm, y_nm, side_nm = extent_nm(sector)
    down, across = side_nm * (
        (np.indices((SIDE_CELLS,) * 2).reshape(2, -1) + 0.5) / SIDE_CELLS - 0.5
    )
    return x_nm + across, y_nm - down


def place_of(sector: Sector, x_nm: Floats, y_nm: Floats) -> Integers:
    """The place of each position, or -1 beyond the image."""
    middle_x, middle_y, side_nm = extent_nm(sector)
    row, column = _to_pixels(extent_nm(sector), x_nm, y_nm) // CELL_PX
    within = np.maximum(abs(x_nm - middle_x), abs(y_nm - middle_y)) < side_nm / 2
    return np.where(within, row * SIDE_CELLS + column, -1)


def _by_cell(images: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return images.reshape(len(images), SIDE_CELLS, CELL_PX, SIDE_CELLS, CELL_PX, 3)


def _quantities(scenes: Scenes) -> dict[str, Floats]:
    def column(name: str) -> Floats:
        return scenes.aircraft[name].to_numpy(dtype=float)

    shares = factor_shares(scenes)
    inside, course = column("inside"), np.radians(column("heading"))
    return shares | {
        "presence": np.maximum(inside, _INBOUND),
        "alarm": np.sign(shares["conflicts"]),
        "altitude_ft": column("altitude"),
        "speed_kt": column("groundspeed"),
        "eastward": (1 + np.sin(course)) / 2,
        "northward": (1 + np.cos(course)) / 2,
        "climb_fpm": column("vertical_rate"),
        "descent_fpm": -column("vertical_rate"),
        "left_deg": -column("turn_deg"),
        "right_deg": column("turn_deg"),
        "speed_change_kt": np.abs(column("speed_change_kt")),
        "entering": (1 - inside) * (1 - column("entry_s") / (LOOKAHEAD_S + 20)),
        "leaving": 1 - column("exit_s") / (LOOKAHEAD_S + 20),
        "boundary_nearness": 1 - column("boundary_nm") / 20,
        "floor_ft": scenes.of_sector(lambda sector: sector.floor_ft),
        "ceiling_ft": scenes.of_sector(lambda sector: sector.ceiling_ft),
    }


def _to_pixels(
    extent: tuple[float, float, float] | Floats, x_nm: Floats, y_nm: Floats
) -> NDArray[np.int64]:
    """Rows and columns. Whatever lies beyond the image is drawn at its edge."""
    middle_x, middle_y, side_nm = extent
    offset_nm = np.stack([middle_y - y_nm, x_nm - middle_x])
    return (SIZE_PX * (0.5 + offset_nm / side_nm)).clip(0, SIZE_PX - 1).astype(np.int64)


@lru_cache(maxsize=64)
def _background(sector: Sector) -> NDArray[np.uint8]:
    edge = sector.frame.outline.boundary
    points = shapely.get_coordinates(shapely.segmentize(edge, edge.length / (16 * SIZE_PX)))
    row, column = _to_pixels(extent_nm(sector), *points.T)
    image = np.zeros((SIZE_PX, SIZE_PX, 3), dtype=np.uint8)
    image[row, column, 2] = _OUTLINE_BLUE
    return image


@cache
def _steps_outwards() -> NDArray[np.int64]:
    steps = np.mgrid[1 - SIDE_CELLS : SIDE_CELLS, 1 - SIDE_CELLS : SIDE_CELLS].reshape(2, -1).T
    return steps[np.argsort(np.hypot(*steps.T), kind="stable")]


def _free_cells(scene: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int64]:
    """The row and column of the cell that each aircraft wants, or else of the nearest free one."""
    if (most := np.bincount(scene).max()) > SIDE_CELLS**2:
        raise Refusal(
            f"A scene has {most} aircraft, and an image holds {SIDE_CELLS**2}. Split the sector."
        )
    taken = np.zeros((scene.max() + 1) * SIDE_CELLS**2, dtype=bool)
    cells, waiting = wanted.copy(), np.arange(len(scene))
    for step in _steps_outwards():
        cells[:, waiting] = row, column = (wanted[:, waiting] + step[:, None]).clip(
            0, SIDE_CELLS - 1
        )
        place, first = np.unique(
            (scene[waiting] * SIDE_CELLS + row) * SIDE_CELLS + column, return_index=True
        )
        waiting = np.delete(waiting, first[~taken[place]])
        taken[place] = True
        if not len(waiting):
            break
    return cells


def origin_words(encoding: str | None) -> str:
    """Follows "images" in a sentence, in place of the encoding's name."""
    if encoding == ENCODING:
        return "drawn by ODM"
    if (encoding or "").startswith("odm-"):
        return "drawn by another version of ODM"
    return "from elsewhere" if encoding == FOREIGN else f"of the kind '{encoding}'"
