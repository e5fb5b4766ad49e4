"""The unlabelled traffic around a training set's scenes: from the recording, else as frozen."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.scenes import build_scenes, near
from odm.airspace.sectors import Sector
from odm.imaging.encoding import find_cells
from odm.imaging.images import Images
from odm.learning.examples import Context, minutes_before
from odm.store.schema import FrozenScene
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.assessment import traffic_at
from odm.workflows.assess.recorded import recorded_day
from odm.workflows.assess.replays import Replay, thawed
from odm.workflows.base.sectors import parse_airspace

_REPLAYS_AT_ONCE = 500
_FLOW_DAYS = 2  # the set's last ones, whose whole traffic shows the usual flows
_FLOW_COLUMNS = ["time_s", "latitude", "longitude", "track"]


def thawed_in_parts(scenes: Sequence[FrozenScene]) -> Iterator[list[Replay]]:
    """A replay takes many times the memory of its frozen scene."""
    for start in range(0, len(scenes), _REPLAYS_AT_ONCE):
        yield [thawed(scene) for scene in scenes[start : start + _REPLAYS_AT_ONCE]]


def contexts_of(workspace: Workspace, frozen: Sequence[FrozenScene]) -> dict[str, Context]:
    """By sector, from its scenes in order of time. Nothing after the set's last scene is read."""
    by_sector: dict[str, list[FrozenScene]] = {}
    for scene in (scene for scene in frozen if scene.volumes):
        by_sector.setdefault(scene.sector, []).append(scene)
    airspaces = {
        name: parse_airspace(name, str(own[-1].volumes)) for name, own in by_sector.items()
    }
    ticks = {name: np.array([scene.tick for scene in own]) for name, own in by_sector.items()}
    voted = np.unique(np.concatenate([np.empty(0, np.int64), *ticks.values()]))
    days = np.unique(voted // DAY_S).tolist()
    found: dict[str, list[Context]] = {name: [] for name in airspaces}
    had: dict[str, set[int]] = {name: set() for name in airspaces}

    def add(name: str, states: pd.DataFrame, times_s: Sequence[int]) -> None:
        new = np.array(sorted(set(times_s) - had[name]), np.int64)
        had[name].update(new.tolist())
        states = near(states[states["time_s"].isin(new)], airspaces[name])
        scenes = build_scenes(
            states, airspaces[name], np.intersect1d(new, minutes_before(ticks[name]))
        )
        found[name].append(Context.of(scenes, states[_FLOW_COLUMNS]))

    for day in days:
        recorded, minutes = recorded_day(workspace, day), voted[voted // DAY_S == day]
        if day in days[-_FLOW_DAYS:]:
            minutes = np.union1d(minutes, recorded.minutes[recorded.minutes <= voted[-1]])
        reached = [name for name in airspaces if recorded.coverage(airspaces[name]) != "none"]
        for _, states, seen, _ in traffic_at(
            workspace, recorded, [airspaces[n] for n in reached], minutes
        ):
            for name, times_s in zip(reached, seen, strict=True):
                add(name, states, times_s.tolist())

    # A replay holds the last three minutes, also once its tracks have been removed.
    for name, own in by_sector.items():
        for replays in thawed_in_parts([scene for scene in own if scene.tick not in had[name]]):
            frames = {
                time_s: frame
                for states in (replay.states for replay in replays)
                if states is not None
                for time_s, frame in states[states["time_s"] % 60 == 0].groupby("time_s")
            }
            if frames:
                add(name, pd.concat(frames.values(), ignore_index=True), list(frames))
    return {name: Context.joined(parts) for name, parts in found.items() if parts}


def recognised_contexts(
    images: Images, names: NDArray[Any], unknown: set[str], airspaces: Sequence[Sector]
) -> dict[str, Context]:
    """For exported images: the airspace whose outline a sequence shows, without any traffic."""
    nothing = np.empty(0, np.int64), find_cells(images.spread(0).squares()), pd.DataFrame()
    return {
        name: Context(airspace, *nothing)
        for name in unknown
        if (airspace := images.take(names == name).sector_among(airspaces))
    }
