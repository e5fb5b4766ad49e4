"""The reader for other people's images: it finds the aircraft on any display.

picture ─► ink ─► convolutions ─► a density of aircraft ─► marks ─► factors and traits
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from odm.airspace.factors import FACTORS
from odm.airspace.frame import Floats
from odm.imaging.backdrop import Backdrop, Pixels, fitting
from odm.imaging.encoding import SIDE_CELLS
from odm.imaging.images import Images
from odm.learning.networks import sparse, terms
from odm.learning.networks.reading import Flights, Reading, Weights
from odm.threads import matrices_on_one_thread

_SHADES, _TONES = 4, 8  # of a channel of the ink: together with the other two, and by itself
_COLOURS = _SHADES**3 + 3 * _TONES
# What a flight looks like. Votes can so teach signs that the reader has never seen.
LOOKS = {
    "symbols": sparse.FEATURES,
    "signs": sparse.FEATURES,
    "shapes": sparse.FEATURES,
    "colours beside": _COLOURS,
    "colours": _COLOURS,
}
_LOOKS = sum(LOOKS.values())
TRAITS = terms.DIRECTION_TERMS.stop + _LOOKS

_LEAST_MARK = 0.12  # of an aircraft
_MOST_MARKS = 500  # more are noise, and their pairs would fill the memory
_BESIDE_PX = 14
_REACH_PX = 90  # ink that is further from any mark, such as a clock, belongs to no flight
# A picture has no scale, so pairs are counted at several widths, as shares of its longer side.
_PAIRS = {"close_pairs": 0.02, "tight_neighbours": 0.035, "neighbours": 0.06, "clutter": 0.11}
_UNITS = {
    **{"aircraft": 5, "dynamic_density": 7, "inbound": 8, "changing_level": 2},
    **{"close_pairs": 1, "tight_neighbours": 2, "neighbours": 4, "clutter": 10},
    **{"crossing_tracks": 4, "evolving_neighbours": 3},
}
DENSITY_UNIT = _UNITS["dynamic_density"]


@dataclass(frozen=True)
class Marks:
    """What is found on one picture: a row for each aircraft, or sign of a climb or descent."""

    at: NDArray[np.complex128]  # from the middle, as shares of the longer side: right + i × down
    aircraft: Floats  # how many it stands for: 1, if all is clear
    own: Floats  # how many of those are drawn as the sector's own
    changing_level: Floats
    course: Floats
    looks: Floats  # the `LOOKS`, side by side

    def take(self, index: Any) -> "Marks":
        return Marks(*(values[index] for values in vars(self).values()))


def read_pictures(weights: Weights, pictures: Images, backdrops: Sequence[Backdrop]) -> Reading:
    """Each picture is read by itself, so its result depends on the backdrops and on no other."""

    def marks(batch: Images, row: int) -> Marks:
        return find_marks(weights, batch[row], backdrops)

    with matrices_on_one_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return Reading.joined(
            [
                reading_of(list(pool.map(partial(marks, batch), range(len(batch)))))
                for batch in pictures.batches()
            ]
        )


def find_marks(weights: Weights, picture: Pixels, backdrops: Sequence[Backdrop]) -> Marks:
    backdrop = fitting(backdrops, picture)
    return marks_in(weights, backdrop.ink(picture), backdrop)


def marks_in(weights: Weights, ink: Pixels, backdrop: Backdrop) -> Marks:
    tiles = sparse.tiles_of(ink, backdrop.floor)
    shares = tiles.ink * np.float32(1 / backdrop.contrast)
    features, outputs = sparse.convolve(weights, shares, tiles.tables)
    densities = np.logaddexp(0, outputs[1:, :3], dtype=float)
    mass = np.append(0, densities[:, 0] + densities[:, 2])

    # Each tile goes uphill to a peak, and the tiles of one peak are one mark.
    near = tiles.tables["near"]
    peak = near[np.arange(len(near)), mass[near].argmax(axis=1)]
    peak = peak[peak][peak[peak]]
    heights = np.bincount(peak, mass)
    peaks = np.argsort(-heights, kind="stable")[: min((heights > _LEAST_MARK).sum(), _MOST_MARKS)]
    member = (peak[1:] == peaks[:, None]).astype(float)
    at = (member * mass[1:]) @ tiles.at / heights[peaks]
    aircraft, own, changing_level = (member @ densities).T
    rightward, downward = ((member * densities[:, 1]) @ outputs[1:, 3:]).T
    # A sign needs a flight. What looks like one elsewhere is part of a clock or a list.
    flown = ((np.abs(at - at[:, None]) < _REACH_PX) @ _nearly_whole(own)).clip(max=1)
    changing_level = changing_level * flown

    # Ink belongs to the nearest mark.
    apart = np.abs(tiles.at - at[:, None])
    nearest = apart == apart.min(axis=0, initial=_REACH_PX)
    colours = _colours(tiles.ink, tiles.owner, len(mass))[1:]
    on_symbol, on_sign = member * densities[:, 0], member * densities[:, 2] * flown[:, None]
    around = nearest * (own / aircraft.clip(min=_LEAST_MARK) + changing_level).clip(max=1)[:, None]
    beside = np.exp(-(np.minimum(apart / _BESIDE_PX, 6) ** 2)) * own[:, None]
    looks = [share @ features[1:] for share in (on_symbol, on_sign, around)]
    looks += [beside @ colours, around @ colours]
    return Marks(
        (at - complex(*tiles.size) / 2) / max(tiles.size),
        _nearly_whole(aircraft),
        _nearly_whole(own),
        _nearly_whole(changing_level),
        np.arctan2(rightward, -downward),
        np.hstack(looks),
    )


def reading_of(found: Sequence[Marks]) -> Reading:
    image = np.repeat(np.arange(len(found)), [len(marks.at) for marks in found])
    nothing = np.empty(0)
    none = Marks(np.empty(0, complex), nothing, nothing, nothing, nothing, np.empty((0, _LOOKS)))
    columns = zip(*(vars(marks).values() for marks in [none, *found]), strict=True)
    marks = Marks(*map(np.concatenate, columns))
    row, column = (
        (SIDE_CELLS * (0.5 + part)).astype(np.int64).clip(0, SIDE_CELLS - 1)
        for part in (marks.at.imag, marks.at.real)
    )
    values = np.column_stack([marks.own, marks.changing_level, marks.course, 0 * marks.own])
    flights = Flights(len(found), image, row * SIDE_CELLS + column, values)
    looks = np.array([own.looks.sum(axis=0) for own in found]).reshape(-1, _LOOKS)
    groups = np.split(looks, np.cumsum(list(LOOKS.values()))[:-1], axis=1)
    return Reading(
        np.array([_factors(own) for own in found]).reshape(-1, len(FACTORS)),
        terms.count_and_directions(flights) | dict(zip(LOOKS, groups, strict=True)),
        flights,
    )


def _factors(marks: Marks) -> list[float]:
    """Those that a picture can show. The others stay 0."""
    own, squares = marks.own, np.abs(marks.at - marks.at[:, None]) ** 2
    pairs = np.outer(own, own) / 2
    np.fill_diagonal(pairs, (own * (own - 1)).clip(min=0) / 2)  # two aircraft under one mark
    bells = {name: np.exp(-np.minimum(squares / width**2, 50)) for name, width in _PAIRS.items()}
    crossing = np.abs(np.sin(marks.course - marks.course[:, None]))
    sums = {name: (pairs * bell).sum() for name, bell in bells.items()} | {
        "aircraft": own.sum(),
        "inbound": (marks.aircraft - own).clip(min=0).sum(),  # all the other traffic that is shown
        "changing_level": marks.changing_level.sum(),
        "crossing_tracks": (pairs * bells["clutter"] * crossing).sum(),
        "evolving_neighbours": marks.changing_level @ bells["clutter"] @ own,
    }
    # As much of the starter's formula as a picture shows.
    sums["dynamic_density"] = own.sum() + 0.8 * sums["changing_level"] + 0.3 * sums["neighbours"]
    return [sums[name] / _UNITS[name] if name in sums else 0.0 for name in FACTORS]


def _colours(ink: Pixels, owner: NDArray[np.int32], tiles: int) -> Floats:
    """For each tile, how many of its pixels have each colour of ink.

    Not as shares of the contrast, which moves with the traffic and would change a colour's bin.
    """
    pixels = ink.reshape(-1, 3)
    drawn = np.flatnonzero((pixels[:, 0] | pixels[:, 1] | pixels[:, 2]) >= 256 // _TONES)
    channels = pixels.take(drawn, axis=0).T.astype(np.int64)
    red, green, blue = channels // (256 // _SHADES)
    tones = _SHADES**3 + _TONES * np.arange(3)[:, None] + channels // (256 // _TONES)
    bins = np.vstack([(red * _SHADES + green) * _SHADES + blue, tones])
    tile = owner[drawn // sparse.FINE_PX**2]
    counts = np.bincount((tile * _COLOURS + bins).ravel(), minlength=tiles * _COLOURS)
    return counts.reshape(tiles, _COLOURS).astype(float)


def _nearly_whole(count: Floats) -> Floats:
    """Aircraft come whole, so 0.9 and 1.1 both mean 1. A real doubt, such as 0.5, stays."""
    return (count - np.sin(2 * np.pi * count) / (2 * np.pi)).clip(min=0)  # against rounding
