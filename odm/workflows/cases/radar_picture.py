"""A radar view laid out for paper, where no script can place its labels."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

WIDTH, HEIGHT = 760, 470
_LETTER, _LINE = 6.1, 11  # of a label, in the picture's units
_SIDES = ((1, -1), (1, 1), (-1, -1), (-1, 1), (0, -1), (0, 1), (1, 0), (-1, 0))
_TRAIL = 5

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom


@dataclass(frozen=True)
class Label:
    lines: list[str]
    corner: Point
    leader: str


@dataclass(frozen=True)
class Mark:
    kind: str  # "outside", "inside", "chosen" or "conflict"
    path: str
    dots: list[Point]
    ring: Point | None
    label: Label | None


@dataclass(frozen=True)
class RadarPicture:
    outline: str
    marks: list[Mark]
    scale_nm: int
    scale_length: float


def radar_picture(view: dict[str, Any]) -> RadarPicture:
    """Of a `still_view` of tracks. Traffic outside the sector has no labels unless it is ringed."""
    corners = np.concatenate(view["rings"])
    middle, size = (corners.min(axis=0) + corners.max(axis=0)) / 2, np.ptp(corners, axis=0)
    scale = float(min((WIDTH, HEIGHT) / (size + min(300, size.max() / 2))))

    def place(x: float, y: float) -> Point:
        across, up = (np.array([x, y]) - middle) * scale
        return round(WIDTH / 2 + float(across), 1), round(HEIGHT / 2 - float(up), 1)

    spots = {row[0]: place(*row[1:3]) for row in view["frames"][-1]}
    taken = [(x - 6, y - 6, x + 6, y + 6) for x, y in spots.values()]
    history = [row for frame in view["frames"][-_TRAIL - 1 : -1] for row in frame]
    marks = []
    for flight, east, north, heading, knots, level, trend, inside in view["frames"][-1]:
        (x, y), ringed, angle = spots[flight], flight in view["highlight"], np.radians(heading)
        tip = place(east + knots / 6 * np.sin(angle), north + knots / 6 * np.cos(angle))
        lines = [view["labels"][flight], f"{max(level, 0):03}{('↓', '', '↑')[trend + 1]}"]
        marks.append(
            Mark(
                "chosen" if ringed else "inside" if inside else "outside",
                f"M{x - 3:g},{y - 3:g}h6v6h-6Z{_line((x, y), tip)}",
                [place(*row[1:3]) for row in history if row[0] == flight],
                (x, y) if ringed else None,
                _label(lines, (x, y), taken) if inside or ringed else None,
            )
        )
    for one, other, _, closest in view["conflicts"]:
        between = (spots[one][0] + spots[other][0]) / 2, (spots[one][1] + spots[other][1]) / 2
        label = _label([closest], between, taken)
        marks.append(Mark("conflict", _line(spots[one], spots[other]), [], None, label))
    scale_nm = next((nm for nm in (100, 50, 20, 10, 5) if nm * 10 * scale < WIDTH / 6), 1)
    outline = "".join(_line(*(place(*point) for point in ring)) + "Z" for ring in view["rings"])
    return RadarPicture(outline, marks, scale_nm, round(scale_nm * 10 * scale, 1))


def _line(*points: Point) -> str:
    return "M" + " ".join(f"{x:g},{y:g}" for x, y in points)


def _label(lines: list[str], at: Point, taken: list[Box]) -> Label:
    """At the nearest spot that covers least. That spot is then `taken`."""
    width, height = _LETTER * max(map(len, lines)), _LINE * len(lines)
    options = []
    for reach, (across, down) in product((9, 26, 46), _SIDES):
        x, y = at[0] + across * reach, at[1] + down * reach
        left, top = x + (across - 1) * width / 2, y + (down - 1) * height / 2
        box = left, top, left + width, top + height
        beyond = width * height - _overlap(box, (0, 0, WIDTH, HEIGHT))
        options.append((round(beyond + sum(_overlap(box, other) for other in taken)), box, (x, y)))
    _, box, end = min(options, key=lambda option: option[0])
    taken.append(box)
    return Label(lines, (round(box[0], 1), round(box[1], 1)), _line(at, end))


def _overlap(a: Box, b: Box) -> float:
    across, down = (max(0, min(a[i + 2], b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
    return across * down
