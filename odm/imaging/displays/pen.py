"""Symbols, lines and text on a canvas. Points are complex numbers: x to the right, y down."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFont

_TURN = 2j * np.pi
_OUTLINES = {
    "square": 1.3 * np.exp(_TURN * (np.arange(4) + 0.5) / 4),
    "diamond": 1.25 * np.exp(_TURN * np.arange(4) / 4),
    "triangle": -1.3j * np.exp(_TURN * np.arange(3) / 3),
    # These two point along the x axis, and turn with the flight.
    "dart": np.array([1.7, -1.2 + 1.1j, -0.6, -1.2 - 1.1j]),
    "aeroplane": np.array(
        [
            *(half := [2, 0.6 + 0.3j, -0.5 + 2j, -0.3 + 0.3j, -1.4 + 0.2j, -1.9 + 0.8j, -1.7]),
            *np.conj(half[::-1]),
        ]
    ),
}


class Lettering(NamedTuple):
    """How a font is changed, to make many out of few."""

    width: float = 1
    weight: float = 0  # by how many pixels an upright stroke is widened, up to 1


class Pen:
    """Draws in the finished picture's pixels, on a canvas that is `zoom` times as large."""

    def __init__(
        self, canvas: Image.Image, zoom: float, width: float, scribble: Any, lettering: Lettering
    ) -> None:
        """`scribble` is the outline of a symbol that this display alone has."""
        self._outlines = _OUTLINES | {"scribble": scribble}
        self._draw, self._zoom = ImageDraw.Draw(canvas), zoom
        self._width, self._lettering = max(round(width * zoom), 1), lettering

    def line(self, points: Any, colour: Any) -> None:
        self._draw.line(self._xy(points), _rgb(colour), self._width)

    def polygon(self, points: Any, colour: Any, *, filled: bool) -> None:
        if filled:
            self._draw.polygon(self._xy(points), _rgb(colour))
        else:
            self.line([*points, points[0]], colour)

    def circle(self, at: complex, radius: float, colour: Any, *, filled: bool = True) -> None:
        if not radius and self._zoom == 1:
            self._draw.point(self._xy([at]), _rgb(colour))
            return
        box = self._xy(at + max(radius, 0.4) * np.array([-1 - 1j, 1 + 1j]))
        self._draw.ellipse(box, _rgb(colour) if filled else None, _rgb(colour), self._width)

    def symbol(
        self, kind: str, at: complex, radius: float, ahead: complex, colour: Any, *, filled: bool
    ) -> None:
        if kind == "circle":
            self.circle(at, radius, colour, filled=filled)
        elif kind in ("plus", "cross"):
            arm = 1.2 * radius * (1 if kind == "plus" else np.exp(_TURN / 8))
            for reach in (arm, 1j * arm):
                self.line([at - reach, at + reach], colour)
        elif kind != "none":
            turned = ahead if kind in ("dart", "aeroplane") else 1
            self.polygon(at + radius * turned * self._outlines[kind], colour, filled=filled)

    def text(self, at: complex, words: str, font: str, size: int, colour: Any) -> float:
        """Returns its width."""
        mask = _written(words, font, round(size * self._zoom), self._lettering)
        self._draw.bitmap(self._xy([at])[0], mask, _rgb(colour))
        return mask.width / self._zoom

    def _xy(self, points: Any) -> list[tuple[int, int]]:
        return [(int(p.real * self._zoom // 1), int(p.imag * self._zoom // 1)) for p in points]


def _rgb(colour: Any) -> tuple[int, ...]:
    return tuple(min(max(int(channel), 0), 255) for channel in colour)


@lru_cache(maxsize=50_000)
def _written(words: str, font: str, size: int, lettering: Lettering) -> Image.Image:
    face = _face(font, size)
    _, _, width, height = face.getbbox(words)
    mask = Image.new("L", (max(int(width), 1), max(int(height), 1)))
    ImageDraw.Draw(mask).text((0, 0), words, 255, face)
    if lettering.weight:
        mask = mask.crop((0, 0, mask.width + 1, mask.height))
        mask = ImageChops.add(
            mask, ImageChops.offset(mask, 1, 0).point(lambda v: v * lettering.weight)
        )
    return mask.resize((max(round(mask.width * lettering.width), 1), mask.height))


@lru_cache(maxsize=500)
def _face(font: str, size: int) -> Any:
    if font == "bitmap" and 9 <= size <= 13:
        return ImageFont.load_default_imagefont()
    if font in ("bitmap", "default"):
        return ImageFont.load_default(size)
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font}.ttf"), size)
