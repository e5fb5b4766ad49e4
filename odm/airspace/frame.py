"""A flat map around a sector, in nautical miles."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyproj
import shapely
from numpy.typing import ArrayLike, NDArray

EARTH_RADIUS_NM = 3440.065

Floats = NDArray[np.float64]

_SAMPLES = np.linspace(0, 1, 9)  # along each side of a rectangle


class Box(NamedTuple):
    """In degrees. Across the antimeridian, longitudes run on past 180 or -180."""

    west: float
    south: float
    east: float
    north: float

    def holds(self, latitude: Floats, longitude: Floats) -> NDArray[np.bool_]:
        east_deg = longitude - self.west
        east_deg -= 360 * np.floor(east_deg / 360)
        between = (latitude >= self.south) & (latitude <= self.north)
        return between & (east_deg <= self.east - self.west)


@dataclass(frozen=True)
class Frame:
    """A stereographic projection centred on a sector: x runs east and y north.

    It keeps angles everywhere, and stretches distances by 0.5% at 500 NM from the centre.
    """

    latitude: float
    longitude: float
    areas: tuple[shapely.Geometry, ...] = ()  # of the sector's volumes, in degrees

    @classmethod
    def around(cls, areas: tuple[shapely.Geometry, ...]) -> "Frame":
        west, south, east, north = shapely.bounds(areas).T
        # Volumes on either side of the antimeridian are neighbours, not 360 degrees apart.
        turns = 360 * np.round((west + east - west[0] - east[0]) / 720)
        longitude = ((west - turns).min() + (east - turns).max()) / 2
        return cls(float(south.min() + north.max()) / 2, float(longitude), areas)

    @cached_property
    def _projection(self) -> pyproj.Proj:
        return pyproj.Proj(
            proj="stere", lat_0=self.latitude, lon_0=self.longitude, R=EARTH_RADIUS_NM
        )

    def to_xy(self, latitude: ArrayLike, longitude: ArrayLike) -> tuple[Floats, Floats]:
        x_nm, y_nm = self._projection(*np.array(np.broadcast_arrays(longitude, latitude), float))
        # The antipode has no image, and comes back as infinity.
        return np.minimum(x_nm, 1e9), np.minimum(y_nm, 1e9)

    def to_degrees(self, x_nm: ArrayLike, y_nm: ArrayLike) -> tuple[Floats, Floats]:
        """Latitude and longitude, the latter from -180 to 180."""
        longitude, latitude = self._projection(x_nm, y_nm, inverse=True)
        return np.asarray(latitude), np.asarray(longitude)

    def distance_nm(self, x_nm: Floats, y_nm: Floats) -> Floats:
        """From the rectangle around the sector."""
        west, south, east, north = self.bounds
        across = np.maximum(np.maximum(west - x_nm, x_nm - east), 0)
        along = np.maximum(np.maximum(south - y_nm, y_nm - north), 0)
        return np.sqrt(across * across + along * along)

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """The rectangle around the sector, in NM: west, south, east and north."""
        return self.outline.bounds

    def box(self, margin_nm: float) -> Box:
        """It holds the rectangle around the sector with this margin, and a little more."""
        if margin_nm not in self._boxes:
            self._boxes[margin_nm] = self._box(margin_nm + 1)
        return self._boxes[margin_nm]

    @cached_property
    def _boxes(self) -> dict[float, Box]:
        return {}

    def _box(self, margin_nm: float) -> Box:
        west, south, east, north = np.add(self.bounds, margin_nm * np.array([-1, -1, 1, 1]))
        # The point nearest to a pole is on the middle meridian.
        x_nm = np.append(west + (east - west) * _SAMPLES, 0)
        y_nm = south + (north - south) * _SAMPLES
        latitude, longitude = self.to_degrees(
            np.concatenate([x_nm, x_nm, np.repeat([west, east], len(y_nm))]),
            np.concatenate([np.repeat([south, north], len(x_nm)), y_nm, y_nm]),
        )
        lowest, highest = latitude.min(), latitude.max()
        south_pole_nm, north_pole_nm = self.to_xy([-90, 90], self.longitude)[1]
        if south < south_pole_nm or north > north_pole_nm:
            lowest = -90 if south < south_pole_nm else lowest
            return Box(-180, lowest, 180, 90 if north > north_pole_nm else highest)
        turn = 1.01 * signed_degrees(longitude - self.longitude)
        return Box(self.longitude + turn.min(), lowest, self.longitude + turn.max(), highest)

    def heading(self, latitude: ArrayLike, longitude: ArrayLike, track: ArrayLike) -> Floats:
        """A true track as degrees clockwise from the y axis. They differ as meridians converge."""
        # pyproj's `get_factors` gives the same angle, at a third of the speed.
        lat, lat0 = np.radians(np.asarray(latitude, dtype=float)), np.radians(self.latitude)
        lon = np.radians(np.asarray(longitude, dtype=float) - self.longitude)
        convergence = np.arctan2(
            np.sin(lon) * (np.sin(lat) + np.sin(lat0)),
            np.cos(lat) * np.cos(lat0) + (1 + np.sin(lat) * np.sin(lat0)) * np.cos(lon),
        )
        return (np.asarray(track, dtype=float) - np.degrees(convergence)) % 360

    @cached_property
    def outlines(self) -> tuple[shapely.Geometry, ...]:
        """The outline of each of the sector's volumes, in NM."""
        return tuple(map(self.project, self.areas))

    @cached_property
    def outline(self) -> shapely.Geometry:
        """The sector seen from above, in NM."""
        # Neighbouring volumes bend slightly differently here, which would leave hairline gaps.
        if len(self.outlines) == 1:
            return self.outlines[0]
        joined = shapely.union_all(shapely.buffer(self.outlines, 0.05, join_style="mitre"))
        return joined.buffer(-0.05, join_style="mitre")

    def project(self, outline: shapely.Geometry) -> shapely.Geometry:
        # Edges are straight in degrees, so they curve here.
        curved = shapely.transform(
            shapely.segmentize(outline, 0.5),
            lambda points: np.column_stack(self.to_xy(points[:, 1], points[:, 0])),
        )
        return shapely.make_valid(curved, method="structure", keep_collapsed=False)


def signed_degrees(angle: ArrayLike) -> Floats:
    """The same angle from -180 to 180."""
    angle = np.asarray(angle, dtype=float)
    return angle - 360 * np.floor((angle + 180) / 360)  # several times as fast as `%`


def advance(
    latitude: ArrayLike, longitude: ArrayLike, track: ArrayLike, distance_nm: ArrayLike
) -> tuple[Floats, Floats]:
    """The latitude and longitude reached along a great circle."""
    lat, course = np.radians(latitude), np.radians(track)
    arc = np.divide(distance_nm, EARTH_RADIUS_NM)
    sine = np.sin(lat) * np.cos(arc) + np.cos(lat) * np.sin(arc) * np.cos(course)
    east = np.arctan2(np.sin(course) * np.sin(arc) * np.cos(lat), np.cos(arc) - np.sin(lat) * sine)
    return np.degrees(np.arcsin(np.clip(sine, -1, 1))), signed_degrees(longitude + np.degrees(east))
