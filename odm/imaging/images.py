"""Many images, of which only a few are in memory at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from odm.airspace.scenes import Scenes
from odm.airspace.sectors import Sector
from odm.imaging.backdrop import FEWEST, SAMPLE, Backdrop, Look, Pixels, backdrops_of, grouped
from odm.imaging.encoding import SIZE_PX, cells_of, draw, shows
from odm.imaging.pictures import squashed

_AT_ONCE = 256
_LOOKED_AT = 500  # to find enough images of a rare size or theme
_TO_KNOW_BY = 20  # exported images, in which to look for a sector's outline


@dataclass(frozen=True, eq=False)
class Images:
    """Each is read or drawn when it is asked for, at its own size. Any thread may ask."""

    fetch: Callable[[int], Pixels]
    rows: NDArray[np.int64]

    @classmethod
    def lazy(cls, fetch: Callable[[int], Pixels], count: int) -> "Images":
        return cls(fetch, np.arange(count))

    @classmethod
    def of(cls, images: "Images | Sequence[Pixels] | Pixels") -> "Images":
        return images if isinstance(images, cls) else cls.lazy(images.__getitem__, len(images))

    @classmethod
    def drawn(cls, scenes: Scenes) -> "Images":
        cells, sectors = cells_of(scenes), [scenes.sectors[owner] for owner in scenes.owners]
        return cls.lazy(lambda row: draw(cells.take(np.array([row])), sectors[row])[0], len(scenes))

    @classmethod
    def joined(cls, parts: Sequence["Images"]) -> "Images":
        part = np.repeat(np.arange(len(parts)), [len(each) for each in parts])
        within = np.arange(len(part)) - np.searchsorted(part, part)
        return cls.lazy(lambda row: parts[part[row]][within[row]], len(part))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: int) -> Pixels:
        return self.fetch(int(self.rows[row]))

    def __iter__(self) -> Iterator[Pixels]:
        return map(self.fetch, self.rows.tolist())

    def take(self, index: Any) -> "Images":
        return Images(self.fetch, self.rows[index])

    def spread(self, count: int) -> "Images":
        """At most so many, from all over."""
        return self.take(spread_over(len(self), count))

    def backdrops(self) -> list[Backdrop]:
        """From all over, the commonest first."""
        found = backdrops_of(self.spread(SAMPLE))
        if all(backdrop.has_map for backdrop in found):
            return found
        many = self.spread(_LOOKED_AT)
        first, *others = grouped([Look.of(picture) for picture in many])
        groups = [first, *(rows for rows in others if len(rows) >= FEWEST)]
        return [Backdrop.of(list(many.take(rows).spread(SAMPLE))) for rows in groups]

    def sector_among(self, sectors: Sequence[Sector]) -> Sector | None:
        """The one whose outline these exported images show."""
        drawn = [sector for sector in sectors if sector.volumes and len(self)]
        sample = self.spread(_TO_KNOW_BY * bool(drawn)).squares()
        return next((sector for sector in drawn if shows(sample, sector)), None)

    def batches(self, size: int = _AT_ONCE) -> Iterator["Images"]:
        """At least one, if only an empty one."""
        return (self.take(slice(at, at + size)) for at in range(0, max(len(self), 1), size))

    def squares(self) -> Pixels:
        """All at once, squashed to the N × 224 × 224 × 3 that the paper's networks take."""
        found = np.empty((len(self), SIZE_PX, SIZE_PX, 3), np.uint8)
        for square, image in zip(found, self, strict=True):
            fits = image.shape == square.shape
            square[:] = image if fits else np.asarray(squashed(Image.fromarray(image)))
        return found


def spread_over(length: int, count: int) -> NDArray[np.int64]:
    return np.linspace(0, length - 1, min(count, length)).astype(np.int64)
