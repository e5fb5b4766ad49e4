"""Sectors: named stacks of airspace volumes."""

import copy
import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from odm.airspace.frame import Floats, Frame
from odm.errors import Refusal

UNLIMITED_FT = 99_900.0
SURFACE_FT = -2_000.0  # pressure altitudes near the ground can be negative

EN_ROUTE_NM, TERMINAL_NM = 5.0, 3.0  # the usual separation minima under surveillance
# A terminal area begins below the first, ends at or below the second, and is smaller than this.
_TERMINAL_FT = (10_000, 24_500)
_TERMINAL_SQUARE_NM = 20_000


@dataclass(frozen=True)
class Volume:
    """An outline between two pressure altitudes.

    The outline is in degrees, longitude first. Across the antimeridian its longitudes run on past
    180, so that it stays one piece.
    """

    outline: shapely.Polygon | shapely.MultiPolygon
    floor_ft: float
    ceiling_ft: float  # exclusive, so stacked volumes never share an aircraft
    excluded: tuple["Volume", ...] = ()  # others' airspace within it, such as a tower's
    # With other values of these two, it is still the same piece of airspace.
    separation_nm: float | None = field(default=None, compare=False)  # None for the sector's usual
    drawn_floor_ft: float | None = field(default=None, compare=False)  # if the floor was moved

    def contains(
        self, latitude: ArrayLike, longitude: ArrayLike, altitude_ft: ArrayLike
    ) -> NDArray[np.bool_]:
        altitude = np.asarray(altitude_ft, dtype=float)
        within = shapely.contains_xy(prepared(self.outline), self.unwrap(longitude), latitude)
        within = within & (altitude >= self.floor_ft) & (altitude < self.ceiling_ft)
        for hole in self.excluded:
            within = within & ~hole.contains(latitude, longitude, altitude)
        return within

    def unwrap(self, longitude: ArrayLike) -> NDArray[np.float64]:
        """The same meridians, numbered as the outline numbers them."""
        west, _, east, _ = self.outline.bounds
        longitude = np.asarray(longitude, dtype=float)
        return longitude - 360 * np.round((longitude - (west + east) / 2) / 360)

    def to_json(self) -> dict[str, Any]:
        """Only what is set has a key, so that a plain volume always has the same digest."""
        numbers = {
            "floor_ft": self.floor_ft,
            "ceiling_ft": self.ceiling_ft,
            "separation_nm": self.separation_nm,
            "drawn_floor_ft": self.drawn_floor_ft,
        }
        return {
            "outline": self.outline.__geo_interface__,
            **{key: float(value) for key, value in numbers.items() if value is not None},
            **({"excluded": [hole.to_json() for hole in self.excluded]} if self.excluded else {}),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Volume":
        return cls(
            shapely.geometry.shape(stored["outline"]),
            stored["floor_ft"],
            stored["ceiling_ft"],
            tuple(map(cls.from_json, stored.get("excluded", ()))),
            stored.get("separation_nm"),
            stored.get("drawn_floor_ft"),
        )


@dataclass(frozen=True)
class Sector:
    """The airspace of one working position."""

    name: str
    volumes: tuple[Volume, ...]
    centre: str = field(default="", compare=False)  # as its file says. No part of the airspace
    parts: tuple[str, ...] = field(default=(), compare=False)  # if its file combines it of others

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

    @property
    def excluded(self) -> tuple[Volume, ...]:
        return tuple(dict.fromkeys(hole for volume in self.volumes for hole in volume.excluded))

    @cached_property
    def usual_separation_nm(self) -> float:
        """The minimum of the volumes that state none."""
        low = self.floor_ft < _TERMINAL_FT[0] and self.ceiling_ft <= _TERMINAL_FT[1]
        terminal = low and self.frame.outline.area < _TERMINAL_SQUARE_NM
        return TERMINAL_NM if terminal else EN_ROUTE_NM

    @property
    def minima_nm(self) -> list[float]:
        """Each volume's separation minimum."""
        return [volume.separation_nm or self.usual_separation_nm for volume in self.volumes]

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

    def separation_at(self, latitude: Floats, longitude: Floats, altitude_ft: Floats) -> Floats:
        """The separation minimum at each place. Outside the sector it is the least of its own."""
        minima = self.minima_nm
        found = np.full(len(latitude), min(minima))
        for volume, minimum in zip(self.volumes, minima, strict=True):
            if minimum > min(minima):
                within = volume.contains(latitude, longitude, altitude_ft)
                found = np.maximum(found, minimum * within)
        return found

    def volumes_json(self) -> str:
        return json.dumps([volume.to_json() for volume in self.volumes])

    @classmethod
    def from_json(cls, name: str, volumes_json: str) -> "Sector":
        return cls(name, tuple(map(Volume.from_json, json.loads(volumes_json))))


def combine(name: str, sectors: list[Sector]) -> Sector:
    """The airspace of several positions worked as one. Each keeps its separation minimum."""
    minima = {v: nm for s in sectors for v, nm in zip(s.volumes, s.minima_nm, strict=True)}
    usual_nm = Sector(name, tuple(minima)).usual_separation_nm
    volumes = (v if nm == usual_nm else replace(v, separation_nm=nm) for v, nm in minima.items())
    return Sector(name, tuple(volumes))


def prepared(outline: shapely.Geometry) -> shapely.Geometry:
    """A copy that answers many queries quickly.

    GEOS builds its index during the first queries, without a lock, so threads must not share one.
    """
    private = copy.copy(outline)
    shapely.prepare(private)
    return private
