"""Sectors: named stacks of airspace volumes."""

import copy
import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from odm.airspace.frame import Frame
from odm.errors import Refusal

UNLIMITED_FT = 99_900.0
SURFACE_FT = -2_000.0  # pressure altitudes near the ground can be negative


@dataclass(frozen=True)
class Volume:
    """An outline between two pressure altitudes.

    The outline is in degrees, longitude first. Across the antimeridian its longitudes run on past
    180, so that it stays one piece.
    """

    outline: shapely.Polygon | shapely.MultiPolygon
    floor_ft: float
    ceiling_ft: float  # exclusive, so stacked volumes never share an aircraft

    def contains(
        self, latitude: ArrayLike, longitude: ArrayLike, altitude_ft: ArrayLike
    ) -> NDArray[np.bool_]:
        altitude = np.asarray(altitude_ft, dtype=float)
        within = shapely.contains_xy(prepared(self.outline), self.unwrap(longitude), latitude)
        return within & (altitude >= self.floor_ft) & (altitude < self.ceiling_ft)

    def unwrap(self, longitude: ArrayLike) -> NDArray[np.float64]:
        """The same meridians, numbered as the outline numbers them."""
        west, _, east, _ = self.outline.bounds
        longitude = np.asarray(longitude, dtype=float)
        return longitude - 360 * np.round((longitude - (west + east) / 2) / 360)


@dataclass(frozen=True)
class Sector:
    """The airspace of one working position."""

    name: str
    volumes: tuple[Volume, ...]

    def __post_init__(self) -> None:
        for volume in self.volumes:
            west, south, east, north = volume.outline.bounds
            # Scenes are built on one flat map, which can hold a polar cap but not the globe.
            if east - west > 180 and south < 60 and north > -60:
                raise Refusal(
                    f"Sector '{self.name}' spans more than 180 degrees of longitude, which is too "
                    "wide to assess. Check its coordinates, or split it."
                )

    @property
    def floor_ft(self) -> float:
        return min(volume.floor_ft for volume in self.volumes)

    @property
    def ceiling_ft(self) -> float:
        return max(volume.ceiling_ft for volume in self.volumes)

    @cached_property
    def frame(self) -> Frame:
        return Frame.around(tuple(volume.outline for volume in self.volumes))

    @property
    def cache_key(self) -> tuple[str, str]:
        return self.name, self.digest

    @cached_property
    def digest(self) -> str:
        """Changes whenever the airspace does, whatever its name."""
        return hashlib.sha256(self.volumes_json().encode()).hexdigest()[:16]

    def contains(
        self, latitude: ArrayLike, longitude: ArrayLike, altitude_ft: ArrayLike
    ) -> NDArray[np.bool_]:
        return np.any([v.contains(latitude, longitude, altitude_ft) for v in self.volumes], axis=0)

    def volumes_json(self) -> str:
        return json.dumps(
            [
                {
                    "outline": v.outline.__geo_interface__,
                    "floor_ft": float(v.floor_ft),
                    "ceiling_ft": float(v.ceiling_ft),
                }
                for v in self.volumes
            ]
        )

    @classmethod
    def from_json(cls, name: str, volumes_json: str) -> "Sector":
        volumes = (
            Volume(shapely.geometry.shape(v["outline"]), v["floor_ft"], v["ceiling_ft"])
            for v in json.loads(volumes_json)
        )
        return cls(name, tuple(volumes))


def combine(name: str, sectors: list[Sector]) -> Sector:
    """The airspace of several positions worked as one."""
    return Sector(name, tuple(dict.fromkeys(v for sector in sectors for v in sector.volumes)))


def prepared(outline: shapely.Geometry) -> shapely.Geometry:
    """A copy that answers many queries quickly.

    GEOS builds its index during the first queries, without a lock, so threads must not share one.
    """
    private = copy.copy(outline)
    shapely.prepare(private)
    return private
