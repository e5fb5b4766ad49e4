"""The picture reader's convolutions. They visit only the tiles in which something is drawn.

A picture is tiled at 4, 8 and 16 pixels. Each size has a row for every tile with ink, after a first
row that stands for all the empty ones. A convolution gathers rows by a table, and multiplies them.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.imaging.backdrop import Pixels

TILE_PX = 8  # of the tiles that the outputs belong to
FEATURES = 64
OUTPUTS = ("aircraft", "own", "changing_level", "rightward", "downward")

FINE_PX, _FINE_VALUES, _FINE_FEATURES = 4, 48, 32
# Each table: the tiles that it serves, those that it gathers (0 is the finest), and the offsets.
_TABLES = {
    "fine": (0, 0, (-1, 0, 1)),
    "from fine": (1, 0, (-1, 0, 1, 2)),
    "near": (1, 1, (-1, 0, 1)),
    "to coarse": (2, 1, (-1, 0, 1, 2)),
    "far": (2, 2, (-1, 0, 1)),
    "from coarse": (1, 2, (-1, 1)),
}
_LAYERS = {
    "first": (9 * _FINE_VALUES, _FINE_FEATURES),
    "second": (16 * _FINE_FEATURES, FEATURES),
    "near": (9 * FEATURES, FEATURES),
    "down": (16 * FEATURES, FEATURES),
    "far": (9 * FEATURES, FEATURES),
    "farther": (9 * FEATURES, FEATURES),
    "up": (4 * FEATURES, FEATURES),
    "near again": (9 * FEATURES, FEATURES),
    "last": (9 * FEATURES, FEATURES),
    "output": (FEATURES, len(OUTPUTS)),
}
SHAPES = {
    f"reader.{name}{part}": shape[start:]
    for name, shape in _LAYERS.items()
    for part, start in (("", 0), ("_bias", 1))
}
SOURCES = {name: source for name, (_, source, _) in _TABLES.items()}


@dataclass(frozen=True)
class Tiles:
    ink: Pixels  # of each finest tile: 4 × 4 × 3
    tables: dict[str, NDArray[np.int32]]
    at: NDArray[np.complex128]  # the middle of each tile of `TILE_PX` with ink, as x + iy
    owner: NDArray[np.int32]  # for each finest tile, the row of the one that holds it
    size: tuple[int, int]  # the picture's width and height, as it was read


def with_ink(ink: Pixels, floor: int) -> tuple[Pixels, NDArray[np.bool_]]:
    """The ink, padded to whole tiles, and in which of the finest some pixel is above the floor."""
    height, width = ink.shape[:2]
    if height % 16 or width % 16:
        ink = np.pad(ink, [(0, -height % 16), (0, -width % 16), (0, 0)])
    # Twelve bytes of a row are three words, which is the quick way to ask whether any is set.
    words = (ink > floor).reshape(len(ink) // FINE_PX, FINE_PX, -1).view(np.uint32)
    words = np.bitwise_or.reduce(words, axis=1)
    return ink, (words[:, 0::3] | words[:, 1::3] | words[:, 2::3]) > 0


def tiles_of(ink: Pixels, floor: int) -> Tiles:
    height, width = ink.shape[:2]
    ink, finest = with_ink(ink, floor)
    inked: list[Any] = [finest]
    for _ in range(2):
        rows = inked[-1][0::2] | inked[-1][1::2]
        inked.append(rows[:, 0::2] | rows[:, 1::2])

    spots = [np.divmod(np.flatnonzero(grid), grid.shape[1]) for grid in inked]
    numbers = [np.zeros(np.add(grid.shape, 2), np.int32) for grid in inked]
    for grid, (row, column) in zip(numbers, spots, strict=True):
        grid[row + 1, column + 1] = np.arange(1, len(row) + 1)
    tables = {}
    for name, (served, source, offsets) in _TABLES.items():
        row, column = (
            ((spot[:, None] << (served > source)) + offsets >> (served < source)) + 1
            for spot in spots[served]
        )
        found = numbers[source].take(row[:, :, None] * numbers[source].shape[1] + column[:, None])
        tables[name] = _after_empty(found.reshape(len(row), len(offsets) ** 2))
    row, column = spots[0]
    values = ink.reshape(len(inked[0]), FINE_PX, -1, 3 * FINE_PX)[row, :, column]
    return Tiles(
        _after_empty(values.reshape(len(row), _FINE_VALUES)),
        tables,
        TILE_PX * (spots[1][1] + 0.5 + 1j * (spots[1][0] + 0.5)),
        _after_empty(numbers[1][row // 2 + 1, column // 2 + 1]),
        (width, height),
    )


def _gather(values: NDArray[Any], table: NDArray[Any]) -> NDArray[Any]:
    return values.take(table, axis=0)


def _rectify(values: NDArray[Any]) -> NDArray[Any]:
    return np.maximum(values, 0, out=values)


def convolve(
    weights: Mapping[str, Any],
    ink: Any,
    tables: Mapping[str, Any],
    gather: Callable[[Any, Any], Any] = _gather,
    rectify: Callable[[Any], Any] = _rectify,
) -> tuple[Any, Any]:
    """Each tile's features and `OUTPUTS`, from its ink as a share of the backdrop's contrast.

    Pretraining passes tensors here, with functions to match.
    """

    def product(name: str, values: Any) -> Any:
        return values @ weights[f"reader.{name}"] + weights[f"reader.{name}_bias"]

    def layer(name: str, values: Any, table: str) -> Any:
        gathered = gather(values, tables[table])
        return rectify(product(name, gathered.reshape(len(gathered), -1)))

    near = layer("second", layer("first", ink, "fine"), "from fine")
    near = near + layer("near", near, "near")
    far = layer("down", near, "to coarse")
    far = far + layer("far", far, "far")
    far = far + layer("farther", far, "far")
    near = near + layer("up", far, "from coarse")
    features = layer("last", near + layer("near again", near, "near"), "near")
    return features, product("output", features)


def _after_empty(rows: NDArray[Any]) -> NDArray[Any]:
    return np.concatenate([np.zeros((1, *rows.shape[1:]), rows.dtype), rows])
