"""What stays the same in a sequence's pictures, and what is drawn on top of it in each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[np.uint8]

SAMPLE = 21  # pictures, for a median
_FEWEST = 7  # with fewer, traffic would stay in the median
# Longer sides. A small picture is enlarged so that its marks, single pixels, can be told apart.
_SMALL_PX, _LARGE_PX = 400, 2048
_FAINTEST = 8  # a smaller change of a pixel is never a mark


@dataclass(frozen=True, eq=False)
class Backdrop:
    pixels: Pixels  # the display without traffic, at the size at which it is read
    contrast: float  # how far the boldest marks differ from it, from 0 to 255
    floor: int  # how far a pixel must differ to count
    shape: tuple[int, ...]  # of its pictures as they come
    glimpse: Pixels  # of one of them

    @classmethod
    def of(cls, sample: Sequence[Pixels], empty: Pixels | None = None) -> "Backdrop":
        """From pictures that look alike. Too few to tell their map give only its main colour."""
        pictures = [_for_reading(picture) for picture in sample]
        if empty is not None:
            pixels = _for_reading(empty)
        elif len(pictures) >= _FEWEST:
            pixels = _median(pictures)
        else:
            pixels = np.full_like(pictures[0], np.median(_glimpse(pictures[0]), axis=(0, 1)))
        counts = sum(_histogram(_difference(picture, pixels)) for picture in pictures)
        noise = 3 * _quantile(counts, 0.6)
        marked = np.where(np.arange(256) > max(2 * _FAINTEST, noise), counts, 0)
        contrast = max(_quantile(marked, 0.97), 40) if marked.any() else 255
        floor = min(max(_FAINTEST, noise, round(contrast / 10)), 254)
        return cls(pixels, contrast, floor, sample[0].shape, _glimpse(sample[0]))

    def ink(self, picture: Pixels) -> Pixels:
        """How far each channel differs from the backdrop, so that light and dark look alike."""
        return _difference(_for_reading(picture), self.pixels)


def backdrops_of(sample: Iterable[Pixels]) -> list[Backdrop]:
    """One for each size and theme that the display has in the sample, the commonest first."""
    groups: list[list[Pixels]] = []
    for picture in sample:
        alike = (g for g in groups if _is_like(picture, g[0].shape, _glimpse(g[0])))
        if (group := next(alike, None)) is None:
            groups.append(group := [])
        group.append(picture)
    return [Backdrop.of(group) for group in sorted(groups, key=len, reverse=True)]


def fitting(backdrops: Sequence[Backdrop], picture: Pixels) -> Backdrop:
    """The picture's own among these. One that looks like none stands alone."""
    alike = (each for each in backdrops if _is_like(picture, each.shape, each.glimpse))
    return next(alike, None) or Backdrop.of([picture])


def _is_like(picture: Pixels, shape: tuple[int, ...], glimpse: Pixels) -> bool:
    return picture.shape == shape and (_difference(_glimpse(picture), glimpse) > 12).mean() < 0.4


def _glimpse(picture: Pixels) -> Pixels:
    return picture[:: len(picture) // 24 + 1, :: picture.shape[1] // 24 + 1].copy()


def _for_reading(picture: Pixels) -> Pixels:
    side = max(picture.shape[:2])
    if _SMALL_PX < side <= _LARGE_PX:
        return picture
    image = Image.fromarray(picture)
    if side > _LARGE_PX:
        return np.asarray(image.reduce(-(-side // _LARGE_PX)))
    return np.asarray(image.resize((2 * image.width, 2 * image.height), Image.Resampling.NEAREST))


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


def _histogram(ink: Pixels) -> NDArray[np.int64]:
    boldest = np.maximum(np.maximum(ink[:, :, 0], ink[:, :, 1]), ink[:, :, 2])
    return np.array(Image.fromarray(boldest).histogram())


def _quantile(counts: NDArray[np.int64] | int, share: float) -> int:
    running = np.cumsum(counts)
    return int(np.searchsorted(running, share * running[-1]))
