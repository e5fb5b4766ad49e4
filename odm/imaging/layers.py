"""Stacked sectors on flat maps: in layers that hide none of them, or cut at each height."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely

from odm.airspace.frame import signed_degrees
from odm.airspace.sectors import UNLIMITED_FT, Sector

_OVERLAP = 0.15  # of the smaller sector. Neighbours with stepped boundaries share a little


@dataclass(frozen=True)
class Layer:
    span_ft: tuple[float, float]
    outlines: dict[str, shapely.Geometry]  # by sector, in NM on one map for all layers
    combined: bool = False


def layers(sectors: Sequence[Sector], combined: Collection[str]) -> list[Layer]:
    """The highest first, and after the lowest those that hold the `combined` sectors."""
    flat = {s: shapely.union_all(own) for s, own in zip(sectors, _outlines(sectors), strict=True)}
    single = _stack([s for s in sectors if s.name not in combined], flat)[::-1]
    merged = _stack([s for s in sectors if s.name in combined], flat)
    return [
        Layer(_span_ft(members), {s.name: flat[s] for s in members}, stack is merged)
        for stack in (single, merged)
        for members in stack
    ]


def slices(sectors: Sequence[Sector]) -> list[Layer]:
    """From the lowest up: each band of heights in which no volume begins or ends, unless empty."""
    placed = _outlines(sectors)
    cuts = sorted({ft for s in sectors for v in s.volumes for ft in (v.floor_ft, v.ceiling_ft)})
    found = []
    for low, high in pairwise(cuts):
        outlines = {}
        for sector, own in zip(sectors, placed, strict=True):
            within = [v.floor_ft <= low < v.ceiling_ft for v in sector.volumes]
            if any(within):
                outlines[sector.name] = shapely.union_all(np.array(own)[within])
        found += [Layer((low, high), outlines)] * bool(outlines)
    return found


def band_title(floor_ft: float, ceiling_ft: float) -> str:
    lower = "SFC" if floor_ft <= 0 else f"FL{floor_ft / 100:03.0f}"
    return f"{lower}–{'UNL' if ceiling_ft >= UNLIMITED_FT else f'FL{ceiling_ft / 100:03.0f}'}"


def _outlines(sectors: Sequence[Sector]) -> list[list[shapely.Geometry]]:
    """Each volume's. Degrees are scaled at the middle latitude, so any two places fit one map."""
    if not sectors:
        return []
    joined = [shapely.union_all([v.outline for v in sector.volumes]) for sector in sectors]
    west, south, _, north = shapely.total_bounds(joined)
    origin = joined[0].centroid.x
    scale = 60 * np.array([np.cos(np.radians((south + north) / 2)), 1])

    def placed(outline: shapely.Geometry) -> shapely.Geometry:
        middle = outline.centroid.x
        turn = origin + signed_degrees(middle - origin) - middle  # across the antimeridian
        shift = np.array([turn - west, -south])
        return shapely.transform(outline, lambda points: (points + shift) * scale)

    def whole(outline: shapely.Geometry) -> shapely.Geometry:
        return shapely.union_all(shapely.make_valid([*map(placed, shapely.get_parts(outline))]))

    return [[whole(volume.outline) for volume in sector.volumes] for sector in sectors]


def _stack(sectors: list[Sector], flat: dict[Sector, shapely.Geometry]) -> list[list[Sector]]:
    """Each sector goes into the lowest layer in which nothing is in its way."""
    stack: list[list[Sector]] = []
    for sector in sorted(sectors, key=lambda sector: (sector.floor_ft, sector.ceiling_ft)):
        for members in stack:
            others = np.array([flat[member] for member in members])
            shared = shapely.area(shapely.intersection(flat[sector], others))
            if (shared <= _OVERLAP * np.minimum(flat[sector].area, shapely.area(others))).all():
                members.append(sector)
                break
        else:
            stack.append([sector])
    return stack


def _span_ft(sectors: list[Sector]) -> tuple[float, float]:
    return min(s.floor_ft for s in sectors), max(s.ceiling_ft for s in sectors)
