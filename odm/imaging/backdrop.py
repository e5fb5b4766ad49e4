"""What stays the same in a sequence's pictures, and what is drawn on top of it in each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]

SAMPLE = 21  # pictures, for a median
COLOURS = 27
FEWEST = 7  # with fewer, traffic would stay in the median
# Longer sides. A small picture is enlarged so that its marks, single pixels, can be told apart.
_SMALL_PX, _LARGE_PX = 400, 2048
_SHRUNK_PX = 480  # no picture is reduced below it
_FAINTEST = 8  # a smaller change of a pixel is never a mark


@dataclass(frozen=True, eq=False)
class Look:
    """Enough of a picture to tell its size and theme."""

    shape: tuple[int, ...]
    glimpse: Pixels

    @classmethod
    def of(cls, picture: Pixels) -> "Look":
        return cls(picture.shape, _glimpse(picture))

    def is_like(self, other: "Look") -> bool:
        same = self.shape == other.shape
        return same and bool((_difference(self.glimpse, other.glimpse) > 12).mean() < 0.4)


@dataclass(frozen=True, eq=False)
class Backdrop:
    pixels: Pixels  # the display without traffic, at the size at which it is read
    contrast: float  # how far the boldest marks differ from it, from 0 to 255
    floor: int  # how far a pixel must differ to count
    shrink: int  # by which a large picture, or one with thick strokes, is reduced
    palette: NDArray[np.float64]  # the share of its bold ink in each of `COLOURS`
    look: Look  # of one of its pictures as they come
    has_map: bool  # without it, the map is taken for traffic

    @classmethod
    def of(
        cls, sample: Sequence[Pixels], empty: Pixels | None = None, shrink: int = 0
    ) -> "Backdrop":
        """From pictures that look alike. Too few to tell their map give only its main colour."""
        side, chosen = max(sample[0].shape), bool(shrink)
        shrink = shrink or -(-side // _LARGE_PX)
        pictures = [_for_reading(picture, shrink) for picture in sample]
        if empty is not None:
            pixels = _for_reading(empty, shrink)
        elif len(pictures) >= FEWEST:
            pixels = _median(pictures)
        else:
            pixels = np.full_like(pictures[0], np.median(_glimpse(pictures[0]), axis=(0, 1)))
        inks = [_difference(picture, pixels) for picture in pictures]
        counts = sum(_histogram(ink) for ink in inks)
        noise = 3 * _quantile(counts, 0.6)
        marked = np.where(np.arange(256) > max(2 * _FAINTEST, noise), counts, 0)
        contrast = max(_quantile(marked, 0.97), 40) if marked.any() else 255
        if not chosen and (most := side // _SHRUNK_PX) > shrink:
            bold = _boldest(np.concatenate(inks[::5]))
            if (stroke := _stroke_px(bold > contrast / 2)) > 1:
                return cls.of(sample, empty, min(shrink * stroke, most))
        floor = min(max(_FAINTEST, noise, round(contrast / 10)), 254)
        palette = _palette(inks[::3], contrast)
        has_map = empty is not None or len(pictures) >= FEWEST
        return cls(pixels, contrast, floor, shrink, palette, Look.of(sample[0]), has_map)

    def ink(self, picture: Pixels) -> Pixels:
        """How far each channel differs from the backdrop, so that light and dark look alike."""
        return _difference(_for_reading(picture, self.shrink), self.pixels)


def backdrops_of(sample: Iterable[Pixels]) -> list[Backdrop]:
    """One for each size and theme that the display has in the sample, the commonest first."""
    pictures = list(sample)
    groups = grouped([Look.of(picture) for picture in pictures])
    return [Backdrop.of([pictures[row] for row in rows]) for rows in groups]


def grouped(looks: Sequence[Look]) -> list[list[int]]:
    """The positions of those that are alike, the commonest first."""
    groups: list[list[int]] = []
    for row, look in enumerate(looks):
        if (group := next((g for g in groups if look.is_like(looks[g[0]])), None)) is None:
            groups.append(group := [])
        group.append(row)
    return sorted(groups, key=len, reverse=True)


def fitting(backdrops: Sequence[Backdrop], picture: Pixels) -> Backdrop:
    """The picture's own among these. One that looks like none stands alone."""
    look = Look.of(picture)
    alike = (each for each in backdrops if look.is_like(each.look))
    return next(alike, None) or Backdrop.of([picture])


def _glimpse(picture: Pixels) -> Pixels:
    return picture[:: len(picture) // 24 + 1, :: picture.shape[1] // 24 + 1].copy()


def _for_reading(picture: Pixels, shrink: int) -> Pixels:
    if shrink > 1:
        return np.asarray(Image.fromarray(picture).reduce(shrink))
    if max(picture.shape) > _SMALL_PX:
        return picture
    size = 2 * picture.shape[1], 2 * picture.shape[0]
    return np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.NEAREST))


def _stroke_px(marked: NDArray[np.bool_]) -> int:
    """How thick most lines and letters are, up to 4: a screen of high density doubles them."""
    from scipy.ndimage import binary_opening

    widths = [
        k for k in (2, 3, 4) if binary_opening(marked, np.ones((k, k))).sum() > 0.7 * marked.sum()
    ]
    return max(widths, default=1)


def _median(pictures: list[Pixels]) -> Pixels:
    """Bit by bit from the highest, which is many times faster than sorting each pixel's values."""
    found = np.zeros_like(pictures[0])
    for bit in 2 ** np.arange(7, -1, -1, dtype=np.uint8):
        trial, reaching = found | bit, np.zeros_like(found)
        for picture in pictures:
            reaching += picture >= trial
        found |= bit * (reaching > len(pictures) // 2)
    return found


def _difference(one: Pixels, other: Pixels) -> Pixels:
    return np.maximum(one, other) - np.minimum(one, other)


def _boldest(ink: Pixels) -> Pixels:
    return np.maximum(np.maximum(ink[:, :, 0], ink[:, :, 1]), ink[:, :, 2])


def _palette(inks: list[Pixels], contrast: float) -> NDArray[np.float64]:
    bold = np.concatenate([ink[_boldest(ink) > contrast / 2] for ink in inks])
    hues = np.rint(2 * (bold / bold.max(axis=1, keepdims=True))).astype(np.int64)
    return np.bincount(hues @ [9, 3, 1], minlength=COLOURS) / max(len(hues), 1)


def _histogram(ink: Pixels) -> NDArray[np.int64]:
    return np.array(Image.fromarray(_boldest(ink)).histogram())


def _quantile(counts: NDArray[np.int64] | int, share: float) -> int:
    running = np.cumsum(counts)
    return int(np.searchsorted(running, share * running[-1]))
