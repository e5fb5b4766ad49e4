"""From what the workspace holds to levels, made when asked for and kept until their basis changes.

A scene depends on earlier reports only. So when an import comes or goes, the minutes before its
first report stand, and only the later ones of that day are assessed again.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import func, select

from odm.airspace.cleaning import clean
from odm.airspace.entries import count_entries
from odm.airspace.indicators import INDICATORS, indicators
from odm.airspace.scenes import build_scenes
from odm.airspace.sectors import Sector
from odm.airspace.states import states_at
from odm.learning.examples import minutes_before
from odm.learning.model import Model, Prediction
from odm.learning.networks.terms import CAUSES, LEAD_IN
from odm.levels import LEVELS
from odm.store.cache import cache_path, cached, key_of
from odm.store.images import image_files
from odm.store.levels import read_levels, write_levels
from odm.store.schema import Image, Import, Segment
from odm.store.tracks import (
    read_reports,
)
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.recorded import RecordedDay, recorded_day
from odm.workflows.assess.sequences import STRAY_REACH, assess_pictures, backdrop_files, images_of
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel
from odm.workflows.base.sectors import StoredSector

VERSION = 5  # raise it when cleaning, scenes or indicators change, so that levels are made again
PROBABILITIES = [f"p{level}" for level in LEVELS]
LOADS = [f"load_{cause}" for cause in CAUSES]
REPORTS_AT_ONCE = 500_000
IMAGES_AT_ONCE = 2048

_FLAGS = ["unfamiliar", "by_formula", "trained", "partial"]
_COLUMNS = {
    "tick": "int64",
    **dict.fromkeys(["level", "low", "high"], "Int64"),
    **dict.fromkeys(["confidence", "score", *PROBABILITIES, *LOADS, *INDICATORS], "float64"),
    "aircraft": "Int64",
    "entered": "Int64",  # from the tracks. The indicator `entries` is what a scene alone shows
    **dict.fromkeys(_FLAGS, "bool"),
}


@dataclass(frozen=True)
class SectorDay:
    """One sector's day."""

    scenes: pd.DataFrame  # the scenes that have a level, by tick. Images have no indicators
    embeddings: NDArray[np.float32]  # a row for each of `scenes`
    ticks: NDArray[np.int64]  # every scene of the recording, also those without data
    coverage: str

    @property
    def timeline(self) -> pd.DataFrame:
        """`scenes`, with an empty row for every minute without data."""
        frame = self.scenes.set_index("tick").reindex(pd.Index(self.ticks, name="tick"))
        flags = {name: frame[name].eq(True) for name in _FLAGS}
        return frame.assign(**flags).reset_index()


def assess_day(
    caller: Caller, sectors: Sequence[StoredSector], day: int, model: StoredModel
) -> dict[str, SectorDay]:
    """The day's levels by sector name, assessing only what is new or has changed."""
    caller.user()
    for sector in sectors:
        model.require_encoding(sector.encoding, sector.name)
    workspace = caller.workspace
    entries = _plan(caller, sectors, day, model)
    if any(entry.stale for entry in entries):
        with workspace.lock("assessing"):
            entries = _plan(caller, sectors, day, model)  # another may have done it meanwhile
            _refresh(workspace, [e for e in entries if e.stale], day, model)
    trained = _trained_ticks(model)
    return {
        e.sector.name: sector_day(e.tables, e.ticks, e.coverage, trained.get(e.sector.name, []))
        for e in entries
    }


def fill_day(caller: Caller, sectors: Sequence[StoredSector], day: int, model: StoredModel) -> int:
    """Keep the day's levels for later, and say how many sectors lacked them.

    It takes no lock, so nothing waits for it. At worst, a day is assessed twice.
    """
    stale = [entry for entry in _plan(caller, sectors, day, model) if entry.stale]
    _refresh(caller.workspace, stale, day, model)
    return len(stale)


@dataclass(frozen=True)
class StoredDay:
    """A day of the workspace as it now stands, to key what is worked out from its levels."""

    workspace: Workspace
    day: int
    content: str

    @classmethod
    def of(cls, caller: Caller, day: int) -> "StoredDay":
        caller.user()
        tracks = select(Segment.id, Segment.file).where(Segment.day.between(day - 1, day))
        images = select(Import.id, Import.digest, func.count()).join(Image)  # a feed's grows
        images = images.where(Image.day.between(day - 1, day)).group_by(Import.id)
        with caller.workspace.read() as db:
            content = sorted(map(tuple, [*db.execute(tracks), *db.execute(images)]))
        return cls(caller.workspace, day, key_of(content))

    def assess(self, sectors: Sequence[StoredSector], model: StoredModel) -> dict[str, SectorDay]:
        return assess_day(Caller.at_terminal(self.workspace), sectors, self.day, model)


def levels_folder(workspace: Workspace, sector: StoredSector) -> Path:
    return cache_path(workspace, "levels", sector)


@dataclass
class _Entry:
    sector: StoredSector
    path: Path
    ticks: NDArray[np.int64]
    basis: dict[str, Any]
    recorded: RecordedDay
    coverage: str
    tables: list[pa.Table]
    redo_from: int
    stale: bool


def _plan(
    caller: Caller, sectors: Sequence[StoredSector], day: int, model: StoredModel
) -> list[_Entry]:
    workspace = caller.workspace
    recorded = recorded_day(workspace, day)
    tracks = {str(s.cache_key): s.first_s for s in recorded.segments}
    entries = []
    for sector in sectors:
        if sector.airspace:
            ticks, inputs = recorded.minutes, tracks
            covered: str = recorded.coverage(sector.airspace)
        else:
            files = image_files(workspace, sector.id, day)
            ticks, covered = np.array(list(files), np.int64), "full"
            files |= _images_before(workspace, sector, day)
            inputs = {f"{file} {tick}": tick for tick, file in files.items()}
        frame: list[Any] = [VERSION, covered != "none"]
        frame += recorded.excluded_evidence(sector.airspace) if sector.airspace else []
        if model.card.backbone == "pictures":
            frame += [key_of(backdrop_files(workspace, sector, day)), STRAY_REACH]
        last = int(ticks.max(initial=0))
        basis = {"frame": frame, "inputs": inputs, "last": last}
        path = levels_folder(workspace, sector) / model.digest / f"{day}.parquet"
        old, table = read_levels(path)
        if table is None or old["frame"] != frame:
            tables, start = [], int(ticks.min(initial=0))
        else:
            changed = old["inputs"].items() ^ inputs.items()
            start = min([min(old["last"], last) + 1, *(first for _, first in changed)])
            if table.num_rows and old != basis:
                stored = table["tick"].to_numpy()
                if "stray" in table.column_names:
                    strays = stored[table["stray"].to_numpy()]
                    start = min(
                        [start, *np.intersect1d(strays, ticks[ticks < start][-STRAY_REACH:])]
                    )
                table = table.filter((stored < start) & np.isin(stored, ticks))
            tables = [table]
        entries.append(
            _Entry(sector, path, ticks, basis, recorded, covered, tables, start, old != basis)
        )
    return entries


def _refresh(workspace: Workspace, entries: list[_Entry], day: int, model: StoredModel) -> None:
    reached = [e for e in entries if e.sector.airspace and e.coverage != "none"]
    if reached:
        for entry, table in _assess_tracks(workspace, reached, model):
            entry.tables.append(table)
    for entry in entries:
        if not entry.sector.airspace:
            entry.tables += _assess_images(workspace, entry, day, model)
        entry.tables = [table.replace_schema_metadata() for table in entry.tables if table.num_rows]
        whole = pa.concat_tables(entry.tables) if entry.tables else pa.table({"tick": []})
        write_levels(entry.path, entry.basis, whole)


def traffic_at(
    workspace: Workspace,
    recorded: RecordedDay,
    airspaces: Sequence[Sector],
    minutes: NDArray[np.int64],
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame, list[NDArray[np.int64]], int]]:
    """In pieces that fit in memory: the cleaned reports, all states at these minutes and at those
    that weigh on them, the minutes that each airspace has data for, and the piece's first minute.
    """
    share = (np.ptp(minutes) // 60 + 1) / max(len(recorded.minutes), 1) if len(minutes) else 0
    pieces = int(share * sum(segment.rows for segment in recorded.segments)) // REPORTS_AT_ONCE + 1
    for piece in filter(len, np.array_split(minutes, pieces)):
        times_s = minutes_before(piece)
        reports = clean(
            read_reports(workspace, recorded.segments, int(times_s[0]), int(times_s[-1]))
        )[0]
        seen = [times_s[recorded.watched(workspace, reports, own, times_s)] for own in airspaces]
        yield reports, states_at(reports, times_s), seen, int(piece[0])


def _assess_tracks(
    workspace: Workspace, entries: list[_Entry], model: StoredModel
) -> Iterator[tuple[_Entry, pa.Table]]:
    recorded, loaded = entries[0].recorded, model.load()
    due = recorded.minutes[recorded.minutes >= min(entry.redo_from for entry in entries)]
    airspaces = [entry.sector.airspace for entry in entries if entry.sector.airspace]
    for reports, states, seen, first_s in traffic_at(workspace, recorded, airspaces, due):
        for entry, airspace, times_s in zip(entries, airspaces, seen, strict=True):
            start_s = max(first_s, entry.redo_from)
            if (times_s >= start_s).any():
                yield entry, traffic_rows(loaded, reports, states, airspace, times_s, start_s)


def traffic_rows(
    model: Model,
    reports: pd.DataFrame,
    states: pd.DataFrame,
    airspace: Sector,
    watched_s: NDArray[np.int64],
    start_s: int,
) -> pa.Table:
    """For the minutes with data from `start_s` on. Earlier ones only lead up to them."""
    entered = count_entries(reports, airspace, watched_s)[watched_s >= start_s]
    times_s = watched_s[watched_s >= start_s - 60 * model.memory]
    scenes, new = build_scenes(states, airspace, times_s), times_s >= start_s
    result = model.assess_scenes(scenes, in_sequence=True).take(new)
    rows = _rows(times_s[new], result, indicators(scenes).to_numpy(np.float32)[new])
    return rows.add_column(1, "entered", pa.array(entered))


def _assess_images(
    workspace: Workspace, entry: _Entry, day: int, model: StoredModel
) -> Iterator[pa.Table]:
    sector, loaded = entry.sector, model.load()
    files = _images_before(workspace, sector, day) | image_files(workspace, sector.id, day)
    known, due = np.array(list(files), np.int64), entry.ticks[entry.ticks >= entry.redo_from]
    for start in range(0, len(due), IMAGES_AT_ONCE):
        new = due[start : start + IMAGES_AT_ONCE]
        ticks = known[(known >= new[0] - sector.axis.step * loaded.memory) & (known <= new[-1])]
        own, kept = {tick: files[tick] for tick in ticks.tolist()}, ticks >= new[0]
        if loaded.reads_pictures:
            result, stray = assess_pictures(workspace, sector, day, loaded, own)
            yield _rows(new, result.take(kept), None).add_column(0, "stray", pa.array(stray[kept]))
        else:
            images = images_of(workspace, list(own.values()), sector.framing)
            result = loaded.assess(images, sector.encoding, sector.name, ticks, sector.axis)
            yield _rows(new, result.take(kept), None)


def _images_before(workspace: Workspace, sector: StoredSector, day: int) -> dict[int, str]:
    """Those of the day before that can weigh on this day's first."""
    files = image_files(workspace, sector.id, day - 1)
    return {tick: file for tick, file in files.items() if tick >= day * DAY_S - 60 * LEAD_IN}


def _rows(
    ticks: NDArray[np.int64], result: Prediction, values: NDArray[np.float32] | None
) -> pa.Table:
    embeddings = np.ascontiguousarray(result.embeddings, np.float32)
    return pa.table(
        {
            "tick": ticks,
            "level": result.levels,
            "low": result.low,
            "high": result.high,
            "confidence": result.confidence,
            "score": result.score,
            "unfamiliar": result.unfamiliar,
            "by_formula": result.by_formula,
            **dict(zip(LOADS, result.loads.T.astype(np.float32), strict=True)),
            **dict(zip(PROBABILITIES, result.probabilities.T, strict=True)),
            **({} if values is None else dict(zip(INDICATORS, values.T, strict=True))),
            "embedding": pa.FixedSizeListArray.from_arrays(embeddings.ravel(), embeddings.shape[1]),
        }
    )


def sector_day(
    tables: list[pa.Table], ticks: NDArray[np.int64], coverage: str, trained: ArrayLike
) -> SectorDay:
    """From rows as they are kept on disk, and the ticks that the model learnt from."""
    columns: dict[str, Any] = {"tick": np.empty(0, np.int64)}
    embeddings = np.empty((0, 0), np.float32)
    if tables := [table for table in tables if table.num_rows]:
        table = pa.concat_tables(tables)
        flat = table["embedding"].combine_chunks().flatten().to_numpy()
        embeddings = flat.reshape(table.num_rows, -1)
        columns = {name: table[name].to_numpy() for name in table.column_names[:-1]}
    count = len(columns["tick"])
    columns["trained"] = np.isin(columns["tick"], trained)
    columns["partial"] = np.full(count, coverage == "partial")
    scenes = pd.DataFrame(
        {
            name: pd.array(values, dtype=kind) if kind == "Int64" else values.astype(kind)
            for name, kind in _COLUMNS.items()
            for values in [columns.get(name, np.full(count, np.nan))]
        }
    )
    return SectorDay(scenes, embeddings, ticks, coverage)


@cached
def _trained_ticks(model: StoredModel) -> dict[str, NDArray[np.int64]]:
    """By sector name, the scenes that a model learnt from."""
    gallery = model.gallery
    names, which = np.unique(gallery.sectors, return_inverse=True)
    return {str(name): gallery.ticks[which == i] for i, name in enumerate(names)}
