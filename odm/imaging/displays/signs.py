"""Made-up signs for a climb, so that the reader takes any arrow-like shape in a label for one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from odm.imaging.displays.pen import Pen


@dataclass(frozen=True)
class Sign:
    """Points are in font sizes, from its middle: x to the right, y the way the flight goes."""

    strokes: tuple[Any, ...]
    closed: bool  # its last stroke is an outline
    filled: bool
    bold: bool
    after_callsign: bool  # else beside the level

    def draw(self, pen: Pen, at: complex, size: int, climb: int, colour: Any) -> None:
        at = complex(round(at.real), round(at.imag)) + 0.5 + 0.5j  # alike on every flight
        for shift in range(1 + self.bold):
            placed = [at + shift + size * (s.real - 1j * climb * s.imag) for s in self.strokes]
            if self.closed:
                pen.polygon(placed.pop(), colour, filled=self.filled)
            for stroke in placed:
                pen.line(stroke, colour)


def random_sign(rng: np.random.Generator) -> Sign:
    wide, tall = rng.uniform([0.2, 0.25], [0.42, 0.48])
    neck, stem = rng.uniform(-0.3, 0.4), rng.uniform(0.25, 0.5)

    def mirrored(*left: complex) -> Any:
        return np.array([*left, 1j, *-np.conj(left[::-1])])

    shaft, head, roof = np.array([-1j, 1j]), mirrored(-1 + neck * 1j), mirrored(-1 - 1j)
    block = mirrored(-stem - 1j, -stem + neck * 1j, -1 + neck * 1j)
    scribble = mirrored(*rng.uniform([-1, -1], [-0.2, 0.6], (2, 2)) @ np.array([1, 1j]))
    shapes: list[tuple[list[Any], bool]] = [
        *[([roof], True)] * 3,
        *[([roof], False)] * 2,
        *[([shaft, head], False)] * 2,
        ([np.array([-1j, neck * 1j]), head], True),
        ([shaft, head[:2]], False),
        ([head, head - (1 + neck) * 1j], False),
        ([block], True),
        ([mirrored(-1 - 1j, -0.3j)[:-1], mirrored(-1 - 1j, -0.3j)[1:]], False),
        ([np.array([-1 - 1j, 1 + 1j]), np.array([-0.3 + 1j, 1 + 1j, 1 - 0.2j])], False),
        ([scribble], bool(rng.integers(2))),
    ]
    strokes, closed = shapes[rng.integers(len(shapes))]
    return Sign(
        tuple(wide * stroke.real + 1j * tall * stroke.imag for stroke in strokes),
        closed,
        filled=bool(rng.random() < 0.45),
        bold=bool(rng.random() < 0.25),
        after_callsign=closed and bool(rng.random() < 0.12),  # an open one would be a letter
    )
