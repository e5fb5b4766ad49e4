"""One scene with its replay, taken from the recording or from the copy that a vote froze."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sqlalchemy import bindparam, insert, select
from sqlalchemy.orm import Session

from odm.airspace.cleaning import clean
from odm.airspace.places import Places
from odm.airspace.scenes import Scenes, build_scenes, near
from odm.airspace.sectors import Sector
from odm.airspace.states import states_at
from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, encode
from odm.store.images import image_files
from odm.store.schema import FrozenScene, FrozenStates, Image
from odm.store.tracks import MEMORY_S, read_reports, segments_between
from odm.store.workspace import Workspace, file_name, referenced_files
from odm.threads import worked_ahead
from odm.times import DAY_S
from odm.workflows.assess.recorded import recorded_day
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import StoredSector, parse_airspace

REPLAY_S, FRAME_S = 180, 15
PRECEDING_IMAGES = 4
_EVE_S = 3600  # before midnight, whose images may lead up to a day's first
_LOADED_REPORTS = 300_000  # in memory at once
_SHARED_S = 1800  # replays overlap, so those that are frozen together keep their states together
# Positions hardly shrink, so the quickest packing is about as good as the best.
_PACKED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_SCENES = FrozenScene.__table__.c
_STORED = select(_SCENES.id, _SCENES.sector, _SCENES.tick, _SCENES.digest).where(
    _SCENES.sector.in_(bindparam("sectors")),
    _SCENES.tick.between(bindparam("first"), bindparam("last")),
)
_KEEP_STATES = insert(FrozenStates).returning(FrozenStates.id)


class Frozen(NamedTuple):
    """A `FrozenScene` that is yet to be stored."""

    sector: str
    tick: int
    digest: str
    timed: Axis = Axis.TIME
    images: Sequence[str] = ()
    encoding: str | None = None
    volumes: str | None = None
    states: bytes | None = None


@dataclass(frozen=True)
class Replay:
    """A scene and what led up to it: aircraft states for airspace, files for imported images."""

    sector: str
    tick: int
    axis: Axis = Axis.TIME
    airspace: Sector | None = None
    states: pd.DataFrame | None = None  # frame after frame, the last being the scene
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
    if sector.airspace is None:
        for day, of_day in groupby(sorted(set(map(int, ticks))), sector.axis.day):
            yield from _image_replays(caller.workspace, sector, day, list(of_day))
        return
    for _, states, found in _near_states(caller.workspace, [(sector.airspace, ticks)], replay_s):
        for tick in found.tolist():
            own = _frames(states, tick, replay_s)
            yield Replay(sector.name, tick, airspace=sector.airspace, states=own)


def all_frozen(caller: Caller, wanted: Mapping[StoredSector, Sequence[int]]) -> Iterator[Frozen]:
    """Each sector's `replays`, frozen. Tracks are read once, and neighbours share their states."""
    caller.user()
    for sector, ticks in wanted.items():
        yield from () if sector.airspace else map(frozen, replays(caller, sector, ticks))
    drawn = [(sector.airspace, ticks) for sector, ticks in wanted.items() if sector.airspace]
    for airspace, states, found in worked_ahead(_near_states(caller.workspace, drawn, REPLAY_S)):
        yield from _freeze(airspace, states, found)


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


def _near_states(
    workspace: Workspace, wanted: Sequence[tuple[Sector, Sequence[int]]], replay_s: int
) -> Iterator[tuple[Sector, pd.DataFrame, NDArray[np.int64]]]:
    """Some hours at a time: the aircraft around a sector, and its ticks that have data."""
    offsets = np.arange(-replay_s, 1, FRAME_S)
    own = [(airspace, np.unique(np.asarray(ticks, np.int64))) for airspace, ticks in wanted]
    for day in sorted({int(day) for _, ticks in own for day in np.unique(ticks // DAY_S)}):
        recorded, loads = recorded_day(workspace, day), defaultdict(list)
        load_s = -(-DAY_S // (sum(s.rows for s in recorded.segments) // _LOADED_REPORTS + 1))
        for airspace, ticks in own:
            ticks = ticks[ticks // DAY_S == day]
            if len(ticks) and recorded.coverage(airspace) != "none":
                for load in np.unique(ticks // load_s):
                    some = ticks[ticks // load_s == load]
                    loads[load].append((airspace, some, np.unique(np.add.outer(some, offsets))))
        for _, asked in sorted(loads.items()):
            all_s = np.unique(np.concatenate([times_s for _, _, times_s in asked]))
            first_s, last_s = int(all_s[0]), int(all_s[-1])
            segments = segments_between(workspace, first_s - MEMORY_S, last_s)
            reports = clean(read_reports(workspace, segments, first_s, last_s))[0]
            everybody = Places(states_at(reports, all_s))
            for airspace, ticks, times_s in asked:
                seen = times_s[recorded.watched(workspace, reports, airspace, times_s)]
                states = near(everybody, airspace)
                yield airspace, states[np.isin(states["time_s"], seen)], np.intersect1d(ticks, seen)


def _frames(states: pd.DataFrame, tick: int, replay_s: int) -> pd.DataFrame:
    at_s = states["time_s"].to_numpy()
    start, end = at_s.searchsorted([tick - replay_s, tick + 1])
    return states.iloc[start:end][(tick - at_s[start:end]) % FRAME_S == 0].reset_index(drop=True)


def frozen(replay: Replay) -> Frozen:
    """The row that keeps this scene as it is. Two with the same traffic have the same digest."""
    if replay.airspace is None or replay.states is None:
        images = replay.images
        return Frozen(replay.sector, replay.tick, images[-1], replay.axis, images, replay.encoding)
    return next(_freeze(replay.airspace, replay.states, np.array([replay.tick])))


def _freeze(airspace: Sector, states: pd.DataFrame, ticks: NDArray[np.int64]) -> Iterator[Frozen]:
    table = pa.Table.from_pandas(states, preserve_index=False, nthreads=1)
    table, volumes = table.replace_schema_metadata().combine_chunks(), airspace.volumes_json()
    where = states[["latitude", "longitude", "altitude"]].to_numpy(float).round(4)
    at_s = states["time_s"].to_numpy()
    for _, together in groupby(ticks.tolist(), lambda tick: tick // _SHARED_S):
        own, stream = list(together), pa.BufferOutputStream()
        starts, ends = at_s.searchsorted(own).tolist(), at_s.searchsorted(own, "right").tolist()
        with pa.ipc.new_stream(stream, table.schema, options=_PACKED) as writer:
            writer.write_table(table[at_s.searchsorted(own[0] - REPLAY_S) : ends[-1]])
        content = stream.getvalue().to_pybytes()
        for tick, start, end in zip(own, starts, ends, strict=True):
            digest = file_name(airspace.digest.encode() + where[start:end].tobytes(), "")
            yield Frozen(airspace.name, tick, digest, volumes=volumes, states=content)


def keep(db: Session, *rows: Frozen) -> list[int]:
    """`keep_all` outside `keeping_files`, where a removal may have let their images go."""
    if files := {file for row in rows for file in row.images}:
        files -= set(db.scalars(select(Image.file).where(Image.file.in_(files))))
    if files and files - referenced_files(db):
        raise Refusal("Those images were removed meanwhile, so nothing was saved.")
    return keep_all(db, rows)


def keep_all(db: Session, rows: Sequence[Frozen]) -> list[int]:
    """Store the frozen scenes that are not there yet, and return the ids of all."""
    run, ticks = db.connection().execute, [row.tick for row in rows]
    among = {"sectors": list({row.sector for row in rows}), "first": min(ticks), "last": max(ticks)}
    ids: dict[Any, int] = {found[1:]: found[0] for found in run(_STORED, among).all()}
    if new := {row[:3]: row for row in rows if row[:3] not in ids}.values():
        shared: dict[bytes | None, int] = {
            content: run(_KEEP_STATES, {"content": content}).scalar_one()
            for content in dict.fromkeys(row.states for row in new)
            if content
        }
        run(insert(FrozenScene), [r._asdict() | {"states_id": shared.get(r.states)} for r in new])
        ids = {found[1:]: found[0] for found in run(_STORED, among).all()}
    return [ids[row[:3]] for row in rows]


def stored_scene(db: Session, scene_id: int) -> FrozenScene:
    if (scene := db.get(FrozenScene, scene_id)) is None:
        raise Refusal("That scene's votes have been removed meanwhile.")
    return scene


def thawed(row: FrozenScene) -> Replay:
    if row.volumes is None or row.states is None:
        return Replay(
            row.sector, row.tick, row.axis, images=tuple(row.images), encoding=row.encoding or ""
        )
    states = _frames(_unpacked(row.states.content), row.tick, REPLAY_S)
    return Replay(row.sector, row.tick, row.axis, parse_airspace(row.sector, row.volumes), states)


@lru_cache(maxsize=1)  # a training set's scenes come in order of time
def _unpacked(content: bytes) -> pd.DataFrame:
    return pa.ipc.open_stream(content).read_all().to_pandas(use_threads=False)
