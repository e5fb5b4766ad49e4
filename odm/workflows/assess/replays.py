"""One scene with its replay, taken from the recording or from the copy that a vote froze."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.airspace.cleaning import clean
from odm.airspace.scenes import Scenes, build_scenes, near
from odm.airspace.sectors import Sector
from odm.airspace.states import states_at
from odm.axis import Axis
from odm.imaging.encoding import ENCODING, encode
from odm.store.images import image_files
from odm.store.schema import FrozenScene
from odm.store.tracks import MEMORY_S, read_reports, segments_between
from odm.store.workspace import Workspace, file_name
from odm.times import DAY_S
from odm.workflows.assess.recorded import RecordedDay, recorded_day
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector, parse_airspace

REPLAY_S, FRAME_S = 180, 15
PRECEDING_IMAGES = 4
_EVE_S = 3600  # before midnight, whose images may lead up to a day's first
_LOAD_S = 2 * 3600  # of reports in memory at once


@dataclass(frozen=True)
class Replay:
    """A scene and what led up to it: aircraft states for airspace, files for imported images."""

    sector: str
    tick: int
    axis: Axis = Axis.TIME
    airspace: Sector | None = None
    states: pd.DataFrame | None = None  # of every frame of the replay, the last being the scene
    images: tuple[str, ...] = ()  # the last is the scene
    encoding: str = ENCODING

    def instant(self) -> pd.DataFrame:
        assert self.states is not None
        return self.states[self.states["time_s"] == self.tick]

    def scenes(self) -> Scenes:
        assert self.airspace is not None
        return build_scenes(self.instant(), self.airspace, np.array([self.tick]))


def replay_at(caller: Caller, sector: StoredSector, tick: int) -> Replay | None:
    """The scene as the workspace has it now, or None where there is no data."""
    return next(replays(caller, sector, [tick]), None)


def replays(
    caller: Caller, sector: StoredSector, ticks: Sequence[int], replay_s: int = REPLAY_S
) -> Iterator[Replay]:
    """The scenes at those of the ticks that have data, in order of time."""
    caller.user()
    ordered = sorted({int(tick) for tick in ticks})
    for day, of_day in groupby(ordered, sector.axis.day):
        if sector.airspace is None:
            yield from _image_replays(caller.workspace, sector, day, list(of_day))
        elif (recorded := recorded_day(caller.workspace, day)).coverage(sector.airspace) != "none":
            for _, group in groupby(of_day, lambda tick: tick // _LOAD_S):
                yield from _track_replays(
                    caller.workspace, recorded, sector.airspace, list(group), replay_s
                )


def recorded_ticks(caller: Caller, sector: StoredSector, day: int) -> NDArray[np.int64]:
    """The scenes that a day may have, found without a model. Some may turn out to lack data."""
    caller.user()
    if sector.airspace is None:
        return np.array(list(image_files(caller.workspace, sector.id, day)), np.int64)
    recorded = recorded_day(caller.workspace, day)
    reached = recorded.coverage(sector.airspace) != "none"
    return recorded.minutes if reached else recorded.minutes[:0]


def pixels_of(caller: Caller, replay: Replay) -> NDArray[np.uint8]:
    """The image that the network sees of a scene from tracks."""
    caller.user()
    return encode(replay.scenes())[0]


def _image_replays(
    workspace: Workspace, sector: StoredSector, day: int, ticks: list[int]
) -> Iterator[Replay]:
    files = image_files(workspace, sector.id, day)
    if sector.axis.timed and not set(list(files)[:PRECEDING_IMAGES]).isdisjoint(ticks):
        eve = image_files(workspace, sector.id, day - 1).items()
        files = {tick: file for tick, file in eve if tick >= day * DAY_S - _EVE_S} | files
    names, position = list(files.values()), {tick: i for i, tick in enumerate(files)}
    for tick in filter(position.__contains__, ticks):
        run = names[max(position[tick] - PRECEDING_IMAGES, 0) : position[tick] + 1]
        yield Replay(sector.name, tick, sector.axis, images=tuple(run), encoding=sector.encoding)


def _track_replays(
    workspace: Workspace, recorded: RecordedDay, airspace: Sector, ticks: list[int], replay_s: int
) -> Iterator[Replay]:
    offsets = np.arange(-replay_s, 1, FRAME_S)
    states, seen = _states(workspace, recorded, airspace, np.unique(np.add.outer(ticks, offsets)))
    times = states["time_s"].to_numpy()
    for tick in np.intersect1d(ticks, seen):
        own = states[np.isin(times, tick + offsets)].reset_index(drop=True)
        yield Replay(airspace.name, int(tick), airspace=airspace, states=own)


def _states(
    workspace: Workspace, recorded: RecordedDay, airspace: Sector, times_s: NDArray[np.int64]
) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """The aircraft around a sector, and the instants at which surveillance was working."""
    first_s, last_s = int(times_s[0]), int(times_s[-1])
    segments = segments_between(workspace, first_s - MEMORY_S, last_s)
    reports = clean(read_reports(workspace, segments, first_s, last_s))[0]
    seen = times_s[recorded.watched(workspace, reports, airspace, times_s)]
    return near(states_at(reports, seen), airspace), seen


def frozen(replay: Replay) -> FrozenScene:
    """The row that keeps this scene as it is. Two with the same traffic have the same digest."""
    row = FrozenScene(
        sector=replay.sector, tick=replay.tick, axis=replay.axis, images=list(replay.images)
    )
    if replay.airspace is None or replay.states is None:
        row.digest, row.encoding = replay.images[-1], replay.encoding
        return row
    where = replay.instant()[["latitude", "longitude", "altitude"]].to_numpy(float).round(4)
    row.digest = file_name(replay.airspace.digest.encode() + where.tobytes(), "")
    table = pa.Table.from_pandas(replay.states, preserve_index=False).replace_schema_metadata()
    content = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(content, table.schema, options=options) as writer:
        writer.write_table(table)
    row.volumes, row.states = replay.airspace.volumes_json(), content.getvalue().to_pybytes()
    return row


def keep(db: Session, row: FrozenScene) -> int:
    """Store a frozen scene unless it is there, and return its id."""
    same = select(FrozenScene.id).filter_by(sector=row.sector, tick=row.tick, digest=row.digest)
    if (known := db.scalar(same)) is not None:
        return known
    db.add(row)
    db.flush()
    return row.id


def thawed(row: FrozenScene) -> Replay:
    if row.volumes is None:
        return Replay(
            row.sector, row.tick, row.axis, images=tuple(row.images), encoding=row.encoding or ""
        )
    states = pa.ipc.open_stream(row.states).read_all().to_pandas(use_threads=False)
    return Replay(row.sector, row.tick, row.axis, parse_airspace(row.sector, row.volumes), states)
