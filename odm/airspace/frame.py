"""A flat map around a sector, in nautical miles."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

from odm.airspace.sectors import Sector

EARTH_RADIUS_NM = 3440.065

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Frame:
    """A stereographic projection centred on a sector: x runs east and y north.

    It keeps angles everywhere, and stretches distances by 0.5% at 500 NM from the centre.
    """

    latitude: float
    longitude: float
    sector: Sector | None = field(default=None, repr=False)

    @staticmethod
    @lru_cache(maxsize=256)
    def of(sector: Sector) -> "Frame":
        west, south, east, north = shapely.bounds([v.outline for v in sector.volumes]).T
        # Volumes on either side of the antimeridian are neighbours, not 360 degrees apart.
        turns = 360 * np.round((west + east - west[0] - east[0]) / 720)
        longitude = ((west - turns).min() + (east - turns).max()) / 2
        return Frame(float(south.min() + north.max()) / 2, float(longitude), sector)

    def to_xy(self, latitude: ArrayLike, longitude: ArrayLike) -> tuple[Floats, Floats]:
        lat, lat0, lon = self._radians(latitude, longitude)
        cos_arc = np.sin(lat0) * np.sin(lat) + np.cos(lat0) * np.cos(lat) * np.cos(lon)
        scale = 2 * EARTH_RADIUS_NM / np.maximum(1 + cos_arc, 1e-300)
        north = np.cos(lat0) * np.sin(lat) - np.sin(lat0) * np.cos(lat) * np.cos(lon)
        x_nm, y_nm = scale * np.cos(lat) * np.sin(lon), scale * north
        # The antipode has no image. Rounding must not bring it onto the map.
        return np.where(cos_arc < -1 + 1e-9, 1e9, x_nm), y_nm

    def to_degrees(self, x_nm: ArrayLike, y_nm: ArrayLike) -> tuple[Floats, Floats]:
        """Latitude and longitude, the latter from -180 to 180."""
        x, y = np.divide(x_nm, 2 * EARTH_RADIUS_NM), np.divide(y_nm, 2 * EARTH_RADIUS_NM)
        lat0, up = np.radians(self.latitude), 1 - x**2 - y**2
        sine = (up * np.sin(lat0) + 2 * y * np.cos(lat0)) / (2 - up)
        east = np.degrees(np.arctan2(2 * x, up * np.cos(lat0) - 2 * y * np.sin(lat0)))
        return np.degrees(np.arcsin(np.clip(sine, -1, 1))), signed_degrees(self.longitude + east)

    def heading(self, latitude: ArrayLike, longitude: ArrayLike, track: ArrayLike) -> Floats:
        """A true track as degrees clockwise from the y axis. They differ as meridians converge."""
        lat, lat0, lon = self._radians(latitude, longitude)
        convergence = np.arctan2(
            np.sin(lon) * (np.sin(lat) + np.sin(lat0)),
            np.cos(lat) * np.cos(lat0) + (1 + np.sin(lat) * np.sin(lat0)) * np.cos(lon),
        )
        return (np.asarray(track, dtype=float) - np.degrees(convergence)) % 360

    @cached_property
    def outlines(self) -> tuple[shapely.Geometry, ...]:
        """The outline of each of the sector's volumes, in NM."""
        volumes = self.sector.volumes if self.sector else ()
        return tuple(self._project(volume.outline) for volume in volumes)

    @cached_property
    def outline(self) -> shapely.Geometry:
        """The sector seen from above, in NM."""
        # Neighbouring volumes bend slightly differently here, which would leave hairline gaps.
        if len(self.outlines) == 1:
            return self.outlines[0]
        joined = shapely.union_all(shapely.buffer(self.outlines, 0.05, join_style="mitre"))
        return joined.buffer(-0.05, join_style="mitre")

    def _project(self, outline: shapely.Geometry) -> shapely.Geometry:
        # Edges are straight in degrees, so they curve here.
        curved = shapely.transform(
            shapely.segmentize(outline, 0.5),
            lambda points: np.column_stack(self.to_xy(points[:, 1], points[:, 0])),
        )
        return shapely.make_valid(curved, method="structure", keep_collapsed=False)

    def _radians(self, latitude: ArrayLike, longitude: ArrayLike) -> tuple[Floats, float, Floats]:
        east = np.asarray(longitude, dtype=float) - self.longitude
        north = np.asarray(latitude, dtype=float)
        return np.radians(north), np.radians(self.latitude), np.radians(east)


def signed_degrees(angle: ArrayLike) -> Floats:
    """The same angle from -180 to 180."""
    return (np.asarray(angle, dtype=float) + 180) % 360 - 180


def advance(
    latitude: ArrayLike, longitude: ArrayLike, track: ArrayLike, distance_nm: ArrayLike
) -> tuple[Floats, Floats]:
    """The latitude and longitude reached along a great circle."""
    lat, course = np.radians(latitude), np.radians(track)
    arc = np.divide(distance_nm, EARTH_RADIUS_NM)
    sine = np.sin(lat) * np.cos(arc) + np.cos(lat) * np.sin(arc) * np.cos(course)
    east = np.arctan2(np.sin(course) * np.sin(arc) * np.cos(lat), np.cos(arc) - np.sin(lat) * sine)
    return np.degrees(np.arcsin(np.clip(sine, -1, 1))), signed_degrees(longitude + np.degrees(east))
