"""Sectors sorted into layers, so that a flat map of one layer hides none of its sectors."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from odm.airspace.frame import signed_degrees
from odm.airspace.sectors import UNLIMITED_FT, Sector

_OVERLAP = 0.15  # of the smaller sector. Neighbours with stepped boundaries share a little


@dataclass(frozen=True)
class Layer:
    title: str
    outlines: dict[str, shapely.Geometry]  # by sector, in NM on one map for all layers


def layers(sectors: Sequence[Sector], combined: Collection[str]) -> list[Layer]:
    """The highest first, and after the lowest those that hold the `combined` sectors."""
    flat = dict(zip(sectors, _outlines(sectors), strict=True))
    single = _stack([s for s in sectors if s.name not in combined], flat)[::-1]
    merged = _stack([s for s in sectors if s.name in combined], flat)
    return [
        Layer(prefix + _band(members), {sector.name: flat[sector] for sector in members})
        for prefix, stack in (("", single), ("Combined, ", merged))
        for members in stack
    ]


def _outlines(sectors: Sequence[Sector]) -> list[shapely.Geometry]:
    """Degrees scaled at the middle latitude, which unlike a `Frame` can hold any two places."""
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

    return [
        shapely.union_all(shapely.make_valid([placed(part) for part in shapely.get_parts(outline)]))
        for outline in joined
    ]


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


def _band(sectors: list[Sector]) -> str:
    floor_ft, ceiling_ft = min(s.floor_ft for s in sectors), max(s.ceiling_ft for s in sectors)
    lower = "SFC" if floor_ft <= 0 else f"FL{floor_ft / 100:03.0f}"
    return f"{lower}–{'UNL' if ceiling_ft >= UNLIMITED_FT else f'FL{ceiling_ft / 100:03.0f}'}"
