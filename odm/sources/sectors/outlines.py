"""From rings of coordinates to a valid outline, wherever on Earth it lies."""

from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

from odm.errors import Refusal

Outline: TypeAlias = shapely.Polygon | shapely.MultiPolygon


def build_outline(polygons: list[Any]) -> tuple[Outline, list[str]]:
    """One outline from GeoJSON polygons (a shell, then holes), and the repairs that it took."""
    try:
        parts = [[np.array([p[:2] for p in ring], float) for ring in rings] for rings in polygons]
        corners = np.concatenate([ring for rings in parts for ring in rings]).reshape(-1, 2)
    except (TypeError, ValueError, KeyError, OverflowError) as error:
        raise Refusal("The coordinates are not rings of [longitude, latitude].") from error
    if not all(
        rings and all(r.shape[1:] == (2,) and len(r) >= 3 for r in rings) for rings in parts
    ):
        raise Refusal("An outline needs at least three corners, each [longitude, latitude].")

    widest, tallest = np.abs(corners).max(axis=0)
    if not np.isfinite(corners).all():
        raise Refusal("A corner lacks its longitude or latitude.")
    if max(widest, tallest) > 360:
        raise Refusal("The coordinates are not degrees. Export them in WGS 84 (EPSG:4326).")
    if tallest > 90:
        raise Refusal(
            f"{tallest:g} is not a latitude, so the axes are probably swapped. "
            "GeoJSON puts longitude first."
        )

    pieces = [
        shapely.Polygon(shell, holes)
        for shell, *holes in ([_unwrapped(ring, corners[0, 0]) for ring in part] for part in parts)
    ]
    faults = {shapely.is_valid_reason(p).split("[")[0].lower() for p in pieces if not p.is_valid}
    pieces = [
        p if p.is_valid else shapely.make_valid(p, method="structure", keep_collapsed=False)
        for p in pieces
    ]
    outline = pieces[0] if len(pieces) == 1 else shapely.union_all(pieces)
    if outline.area < 1e-10:
        raise Refusal("The outline encloses no area.")
    turns = (outline.bounds[0] + 180) // 360
    return shapely.transform(outline, lambda xy: xy - [360 * turns, 0]), sorted(faults)


def _unwrapped(ring: NDArray[np.float64], near_longitude: float) -> NDArray[np.float64]:
    """Let longitudes run on across the antimeridian, on the same side as the other rings."""
    longitude, latitude = np.vstack([ring, ring[:1]]).T
    longitude = longitude - 360 * np.r_[0, np.round(np.diff(longitude) / 360).cumsum()]
    if abs(longitude[-1] - longitude[0]) > 180:
        raise Refusal("The outline goes round a pole. Draw it as wedges that meet at the pole.")
    longitude -= 360 * np.round((longitude[0] - near_longitude) / 360)
    return np.column_stack([longitude, latitude])[:-1]
