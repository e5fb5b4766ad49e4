"""What the browser needs to draw the sector map: a few layers at once, or one flight level."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import shapely
from shapely.ops import polylabel

from odm.imaging.layers import band_title, layers, slices
from odm.store.cache import cached
from odm.workflows.assess.periods import SectorPeriod
from odm.workflows.base.sectors import StoredSector
from odm.workflows.monitor.overview import Strip

_STACKED = 3  # more layers do not fit above each other
_MAP_NM = 600


def map_view(
    period: Sequence[SectorPeriod], strips: Sequence[Strip], opened: Collection[str] = ()
) -> dict[str, Any]:
    """`layers` name their `shapes` by index. With `sliced`, they are bands from the lowest up.

    `fit` is the sectors that the map zooms to, and `busiest` the layer that it opens on.
    Combined sectors lie apart from the others, unless a configuration has `opened` them.
    """
    drawn = _on_map(period)
    sectors = tuple(each.sector for each in drawn)
    view = _map(sectors, [s.name for s in sectors if s.parts and s.name not in opened])
    traffic = {each.sector.name: float(np.nansum(each["aircraft"])) for each in drawn}
    hot = {strip.sector for strip in strips if strip.hot}

    def weight(layer: int) -> tuple[int, float]:
        names = {view["shapes"][i]["sector"] for i in view["layers"][layer]["shapes"]}
        return len(names & hot), sum(traffic[name] for name in names)

    fit = [name for name in traffic if traffic[name]] or list(traffic)
    return view | {"fit": fit, "busiest": max(range(len(view["layers"])), key=weight, default=0)}


def layer_at(view: dict[str, Any], flight_level: float) -> int | None:
    spans = (layer["span_ft"] for layer in view["layers"])
    return next(
        (i for i, (low, high) in enumerate(spans) if low <= 100 * flight_level < high), None
    )


def _on_map(period: Sequence[SectorPeriod]) -> list[SectorPeriod]:
    """Not the sectors without data in another part of the world, which would distort the rest."""
    drawn = [(each, each.sector.airspace.frame) for each in period if each.sector.airspace]
    home = next((frame for each, frame in drawn if each.reached), None)
    return [
        each
        for each, frame in drawn
        if each.reached
        or not home
        or np.hypot(*home.to_xy(frame.latitude, frame.longitude)) < _MAP_NM
    ]


@cached
def _map(sectors: tuple[StoredSector, ...], combined: list[str]) -> dict[str, Any]:
    airspaces = [sector.airspace for sector in sectors if sector.airspace]
    found = layers(airspaces, combined)
    if sliced := len(found) > _STACKED:
        found = slices(airspaces)
    shapes = list(dict.fromkeys(item for layer in found for item in layer.outlines.items()))
    shapes.sort(key=lambda item: -item[1].area)  # so that none is hidden under a larger one
    index = {item: i for i, item in enumerate(shapes)}
    return {
        "sliced": sliced,
        "shapes": [_shape(*item) | {"combined": item[0] in combined} for item in shapes],
        "layers": [
            {
                "title": "Combined, " * layer.combined + band_title(*layer.span_ft),
                "span_ft": layer.span_ft,
                "shapes": sorted(index[item] for item in layer.outlines.items()),
            }
            for layer in found
        ],
    }


def _shape(name: str, outline: shapely.Geometry) -> dict[str, Any]:
    """In NM, with the roomiest spot for a label and how much room that is."""
    # Volumes that meet leave hairline gaps, which would be drawn as boundaries.
    outline = outline.buffer(0.05, join_style="mitre").buffer(-0.04, join_style="mitre")
    parts = [p for p in shapely.get_parts(outline.simplify(0.2)) if p.geom_type == "Polygon"]
    largest = max(parts, key=shapely.area)
    spot = polylabel(largest, largest.length / 200)
    return {
        "sector": name,
        "rings": [shapely.get_coordinates(r).round(1).tolist() for r in shapely.get_rings(parts)],
        "spot": [spot.x, spot.y],
        "room": spot.distance(largest.boundary),
    }
