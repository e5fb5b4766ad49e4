"""Scenes: one sector at one instant, with the aircraft inside it and those about to enter."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray

from odm.airspace.conflicts import HORIZON_S, pair_geometry
from odm.airspace.frame import Floats, Frame
from odm.airspace.places import Places
from odm.airspace.sectors import Sector, Volume, prepared
from odm.airspace.states import Climbs, Integers, among, spans

LOOKAHEAD_S = 180
NEAR_NM = 40.0  # the look-ahead at 800 kt
NEAR_FT = 6_000.0  # the look-ahead at 2,000 ft a minute

_STEP_S = 20
_AHEAD_S = np.arange(_STEP_S, LOOKAHEAD_S + 1, _STEP_S)[:, None]
_AIRCRAFT_AT_ONCE = 15_000  # outweighs the cost of a table, and fits a processor's cache

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Scenes:
    """Of one sector or several. `aircraft` has a row for each aircraft of each scene, in order.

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

    sectors: tuple[Sector, ...]
    owners: Integers  # each scene's index into `sectors`
    times_s: Integers
    aircraft: pd.DataFrame

    def __len__(self) -> int:
        return len(self.times_s)

    @property
    def sector(self) -> Sector:
        """Where there is only one."""
        (sector,) = self.sectors
        return sector

    def of_sector(self, measure: Callable[[Sector], ArrayLike]) -> Floats:
        """For each row of `aircraft`, a measure of its sector."""
        measures = np.array([measure(sector) for sector in self.sectors], dtype=float)
        return measures[self.owners[self.aircraft["scene"].to_numpy()]]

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
        return Scenes(self.sectors, self.owners[chosen], self.times_s[chosen], aircraft)


def near(states: pd.DataFrame | Places, sector: Sector) -> pd.DataFrame:
    """The states close enough to matter to a scene, or to show around it on a radar view."""
    places = states if isinstance(states, Places) else Places(states)
    return places.table.take(_near(places, sector)[0]).reset_index(drop=True)


def _near(states: Places, sector: Sector) -> tuple[Integers, Floats, Floats]:
    """Their rows, and their positions in the sector's frame."""
    frame = sector.frame
    rows = states.within(frame.box(NEAR_NM), sector.floor_ft - NEAR_FT, sector.ceiling_ft + NEAR_FT)
    x_nm, y_nm = frame.to_xy(states["latitude"][rows], states["longitude"][rows])
    west, south, east, north = frame.bounds
    close = (x_nm > west - NEAR_NM) & (x_nm < east + NEAR_NM)
    close &= (y_nm > south - NEAR_NM) & (y_nm < north + NEAR_NM)
    return rows[close], x_nm[close], y_nm[close]


def build_scenes(states: pd.DataFrame, sector: Sector, times_s: ArrayLike) -> Scenes:
    """One scene for each of `times_s`, from the states at that instant alone."""
    instants_s, position = np.unique(np.asarray(times_s, dtype=np.int64), return_inverse=True)
    [scenes] = scenes_together(states[states["time_s"].isin(instants_s)], [(sector, instants_s)])
    return scenes.take(position)


def scenes_together(
    states: pd.DataFrame, wanted: Iterable[tuple[Sector, Integers]]
) -> Iterator[Scenes]:
    """Each sector's scenes at its rising instants, in that order, several sectors at a time."""
    places, climbs = Places(states), Climbs.of(states)
    parts = ((own, times_s, _aircraft_of(places, climbs, own, times_s)) for own, times_s in wanted)
    return in_batches(states, parts)


def in_batches(
    table: pd.DataFrame, parts: Iterable[tuple[Sector, Integers, Columns]]
) -> Iterator[Scenes]:
    """Of sectors, their instants and their aircraft: each one's `row` of the table, its `scene`
    and the other columns that the table lacks.

    Whatever is worked out from scenes costs about the same for one as for a thousand.
    """
    batch, count = [], 0
    for part in parts:
        batch.append(part)
        if (count := count + len(part[2]["row"])) >= _AIRCRAFT_AT_ONCE:
            yield _joined(table, batch)
            batch, count = [], 0
    if batch:
        yield _joined(table, batch)


def _joined(states: pd.DataFrame, batch: list[tuple[Sector, Integers, Columns]]) -> Scenes:
    sectors, times_s, parts = zip(*batch, strict=True)
    counts = np.array([len(own) for own in times_s])
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    columns["scene"] += np.repeat(counts.cumsum() - counts, [len(part["row"]) for part in parts])
    own = states.take(columns.pop("row")).reset_index(drop=True)
    aircraft = pd.concat([own, pd.DataFrame(columns, copy=False)], axis=1)
    owners = np.repeat(np.arange(len(sectors)), counts)
    return Scenes(sectors, owners, np.concatenate(times_s), aircraft)


def _aircraft_of(states: Places, climbs: Climbs, sector: Sector, instants_s: Integers) -> Columns:
    """The columns that scenes add to the states, and the `row` of each state."""
    frame, (rows, x_nm, y_nm) = sector.frame, _near(states, sector)
    time_s = states["time_s"][rows]
    scene = instants_s.searchsorted(time_s)
    reach_nm = 1 + states["groundspeed"][rows] * (LOOKAHEAD_S / 3600)
    chosen = np.flatnonzero(among(time_s, instants_s) & (frame.distance_nm(x_nm, y_nm) <= reach_nm))
    chosen = chosen[np.argsort(scene[chosen], kind="stable")]
    rows, scene, x_nm, y_nm = rows[chosen], scene[chosen], x_nm[chosen], y_nm[chosen]

    latitude, longitude, altitude, speed, track, climbed_ft = (
        states[name][rows]
        for name in ("latitude", "longitude", "altitude", "groundspeed", "track", "climb_ft")
    )
    heading = frame.heading(latitude, longitude, track)
    inside = sector.contains(latitude, longitude, altitude)
    flown_nm = np.vstack([[-60], _AHEAD_S]) * (speed / 3600)
    then = _contains(
        sector,
        frame,
        x_nm + flown_nm * np.sin(np.radians(heading)),
        y_nm + flown_nm * np.cos(np.radians(heading)),
        altitude + np.vstack([-climbed_ft, climbs[rows].after_ft(_AHEAD_S)]),
    )
    crossing_s = np.where(then[1:] != inside, _AHEAD_S, np.inf).min(axis=0)
    columns = {
        "row": rows,
        "scene": scene,
        "x_nm": x_nm,
        "y_nm": y_nm,
        "heading": heading,
        "inside": inside,
        "inbound": ~inside,
        "entry_s": np.where(inside, 0, crossing_s),
        "exit_s": np.where(inside, crossing_s, np.inf),
        "entered": inside & ~then[0],
        "separation_nm": sector.separation_at(latitude, longitude, altitude),
    }
    keep = inside | np.isfinite(crossing_s)
    columns = {name: values[keep] for name, values in columns.items()}
    columns["boundary_nm"] = shapely.distance(
        frame.outline.boundary, shapely.points(x_nm[keep], y_nm[keep])
    )
    return columns


def without_each(scene: Scenes) -> Scenes:
    """Copies of a single scene, of which copy i lacks the aircraft in row i."""
    count = len(scene.aircraft)
    copies = scene.take(np.zeros(count, dtype=np.int64))
    aircraft = copies.aircraft[~np.eye(count, dtype=bool).ravel()].reset_index(drop=True)
    return replace(copies, aircraft=aircraft)


def _contains(
    sector: Sector, frame: Frame, x_nm: Floats, y_nm: Floats, altitude_ft: Floats
) -> NDArray[np.bool_]:
    found = np.zeros(x_nm.shape, dtype=bool)
    for volume, outline in zip(sector.volumes, frame.outlines, strict=True):
        found |= _within(volume, outline, frame, (x_nm, y_nm, altitude_ft), ~found)
    return found


def _within(
    volume: Volume,
    outline: shapely.Geometry,
    frame: Frame,
    points: tuple[Floats, Floats, Floats],
    ask: NDArray[np.bool_],
) -> NDArray[np.bool_]:
    (x_nm, y_nm, altitude_ft), (west, south, east, north) = points, outline.bounds
    ask = ask & (altitude_ft >= volume.floor_ft) & (altitude_ft < volume.ceiling_ft)
    ask &= (x_nm >= west) & (x_nm <= east) & (y_nm >= south) & (y_nm <= north)
    ask[ask.copy()] = shapely.intersects_xy(prepared(outline), x_nm[ask], y_nm[ask])
    for hole in volume.excluded:
        ask &= ~_within(hole, frame.project(hole.outline), frame, points, ask)
    return ask
