"""Scenes: one sector at one instant, with the aircraft inside it and those about to enter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray

from odm.airspace.conflicts import HORIZON_S, pair_geometry
from odm.airspace.frame import Floats, Frame
from odm.airspace.sectors import Sector, Volume, prepared
from odm.airspace.states import Climbs, Integers, spans

LOOKAHEAD_S = 180
NEAR_NM = 40.0  # the look-ahead at 800 kt
NEAR_FT = 6_000.0  # the look-ahead at 2,000 ft a minute

_STEP_S = 20


@dataclass(frozen=True, eq=False)
class Scenes:
    """Scenes of one sector. `aircraft` has a row for each aircraft of each scene, in scene order.

    | Column, beside those of a state | Meaning |
    |---|---|
    | `scene` | Index into `times_s` |
    | `x_nm`, `y_nm`, `heading` | Position and track in the sector's `Frame` |
    | `inside`, `inbound` | Exactly one is true |
    | `entry_s` | Time until it enters, in steps of 20 s; 0 when inside |
    | `exit_s` | Time until it leaves; infinite when inbound or later than `LOOKAHEAD_S` |
    | `entered` | Inside, and outside a minute ago |
    | `boundary_nm` | Distance to the sector's outline, seen from above |
    | `separation_nm` | The separation minimum where it is |
    """

    sector: Sector
    times_s: Integers
    aircraft: pd.DataFrame

    def __len__(self) -> int:
        return len(self.times_s)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """The pairs that could matter to each other: see `pair_geometry`."""
        return pair_geometry(self.aircraft)

    @cached_property
    def conflicts(self) -> pd.DataFrame:
        """The `pairs` that are predicted to lose separation within `HORIZON_S`."""
        return self.pairs[self.pairs["loss_s"] <= HORIZON_S].reset_index(drop=True)

    def total(self, shares: ArrayLike) -> Floats:
        """For each scene, the sum of a value that each row of `aircraft` has."""
        return np.bincount(self.aircraft["scene"], np.asarray(shares), len(self)).astype(float)

    def take(self, indices: ArrayLike) -> "Scenes":
        """The scenes at these positions, in this order."""
        chosen = np.arange(len(self))[np.asarray(indices, dtype=np.int64)]
        edges = np.searchsorted(self.aircraft["scene"].to_numpy(), np.arange(len(self) + 1))
        scene, row = spans(edges[chosen], np.diff(edges)[chosen])
        aircraft = self.aircraft.take(row).reset_index(drop=True).assign(scene=scene)
        return Scenes(self.sector, self.times_s[chosen], aircraft)


def near(states: pd.DataFrame, sector: Sector) -> pd.DataFrame:
    """The states close enough to matter to a scene, or to show around it on a radar view."""
    frame = sector.frame
    x_nm, y_nm = frame.to_xy(states["latitude"], states["longitude"])
    west, south, east, north = frame.outline.bounds
    altitude = states["altitude"].to_numpy()
    close = (x_nm > west - NEAR_NM) & (x_nm < east + NEAR_NM)
    close &= (y_nm > south - NEAR_NM) & (y_nm < north + NEAR_NM)
    close &= (altitude >= sector.floor_ft - NEAR_FT) & (altitude < sector.ceiling_ft + NEAR_FT)
    return states[close].reset_index(drop=True)


def build_scenes(states: pd.DataFrame, sector: Sector, times_s: ArrayLike) -> Scenes:
    """One scene for each of `times_s`, from the states at that instant alone."""
    instants_s, position = np.unique(np.asarray(times_s, dtype=np.int64), return_inverse=True)
    states = near(states[states["time_s"].isin(instants_s)], sector)
    states = states.sort_values("time_s", kind="stable")
    frame = sector.frame
    latitude, longitude, altitude, speed = (
        states[name].to_numpy() for name in ("latitude", "longitude", "altitude", "groundspeed")
    )
    x_nm, y_nm = frame.to_xy(latitude, longitude)
    heading = frame.heading(latitude, longitude, states["track"])
    east, north = np.sin(np.radians(heading)), np.cos(np.radians(heading))

    def inside_after(seconds: ArrayLike, climb_ft: Floats) -> NDArray[np.bool_]:
        flown_nm = np.multiply(seconds, speed / 3600)
        x, y = x_nm + flown_nm * east, y_nm + flown_nm * north
        return _contains(sector, frame, x, y, altitude + climb_ft)

    inside = sector.contains(latitude, longitude, altitude)
    ahead_s = np.arange(_STEP_S, LOOKAHEAD_S + 1, _STEP_S)[:, None]
    crossed = inside_after(ahead_s, Climbs.of(states).after_ft(ahead_s)) != inside
    crossing_s = np.where(crossed, ahead_s, np.inf).min(axis=0)
    columns = {
        "scene": np.searchsorted(instants_s, states["time_s"].to_numpy()),
        "x_nm": x_nm,
        "y_nm": y_nm,
        "heading": heading,
        "inside": inside,
        "inbound": ~inside,
        "entry_s": np.where(inside, 0, crossing_s),
        "exit_s": np.where(inside, crossing_s, np.inf),
        "entered": inside & ~inside_after(-60, -states["climb_ft"].to_numpy()),
        "separation_nm": sector.separation_at(latitude, longitude, altitude),
    }
    keep = inside | np.isfinite(crossing_s)
    columns = {name: values[keep] for name, values in columns.items()}
    columns["boundary_nm"] = shapely.distance(
        frame.outline.boundary, shapely.points(x_nm[keep], y_nm[keep])
    )
    aircraft = pd.concat([states[keep].reset_index(drop=True), pd.DataFrame(columns)], axis=1)
    return Scenes(sector, instants_s, aircraft).take(position)


def without_each(scene: Scenes) -> Scenes:
    """Copies of a single scene, of which copy i lacks the aircraft in row i."""
    count = len(scene.aircraft)
    copies = scene.take(np.zeros(count, dtype=np.int64))
    aircraft = copies.aircraft[~np.eye(count, dtype=bool).ravel()].reset_index(drop=True)
    return Scenes(scene.sector, copies.times_s, aircraft)


def _contains(
    sector: Sector, frame: Frame, x_nm: Floats, y_nm: Floats, altitude_ft: Floats
) -> NDArray[np.bool_]:
    def within(
        volume: Volume, outline: shapely.Geometry, ask: NDArray[np.bool_]
    ) -> NDArray[np.bool_]:
        west, south, east, north = outline.bounds
        ask = ask & (altitude_ft >= volume.floor_ft) & (altitude_ft < volume.ceiling_ft)
        ask &= (x_nm >= west) & (x_nm <= east) & (y_nm >= south) & (y_nm <= north)
        ask[ask.copy()] = shapely.intersects_xy(prepared(outline), x_nm[ask], y_nm[ask])
        for hole in volume.excluded:
            ask &= ~within(hole, frame.project(hole.outline), ask)
        return ask

    found = np.zeros(x_nm.shape, dtype=bool)
    for volume, outline in zip(sector.volumes, frame.outlines, strict=True):
        found |= within(volume, outline, ~found)
    return found
