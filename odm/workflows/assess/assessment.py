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
from numpy.typing import NDArray
from sqlalchemy import select

from odm.airspace.cleaning import clean
from odm.airspace.indicators import INDICATORS, indicators
from odm.airspace.scenes import build_scenes
from odm.airspace.states import states_at
from odm.imaging.encoding import ENCODING, encode
from odm.levels import LEVELS
from odm.store.cache import cache_path, cached, key_of
from odm.store.images import image_files, read_pixels
from odm.store.levels import read_levels, write_levels
from odm.store.schema import Image, Import, Segment
from odm.store.tracks import (
    read_reports,
)
from odm.store.workspace import Workspace
from odm.workflows.assess.recorded import RecordedDay, recorded_day
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel
from odm.workflows.base.sectors import StoredSector

VERSION = 1  # raise it when cleaning, scenes or indicators change, so that levels are made again
PROBABILITIES = [f"p{level}" for level in LEVELS]
REPORTS_AT_ONCE = 500_000
IMAGES_AT_ONCE = 256

_COLUMNS = {
    "tick": "int64",
    **dict.fromkeys(["level", "low", "high"], "Int64"),
    **dict.fromkeys(["confidence", "score", *PROBABILITIES, *INDICATORS], "float64"),
    "aircraft": "Int64",
    **dict.fromkeys(["unfamiliar", "trained", "partial"], "bool"),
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
        flags = {name: frame[name].eq(True) for name in ("unfamiliar", "trained", "partial")}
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
    return {entry.sector.name: _assessed(entry, model) for entry in entries}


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
        of_images = select(Image.import_id).filter_by(day=day)
        images = select(Import.id, Import.digest).where(Import.id.in_(of_images))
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
            inputs = {f"{file} {tick}": tick for tick, file in files.items()}
        frame: list[Any] = [VERSION, covered != "none"]
        frame += recorded.excluded_evidence(sector.airspace) if sector.airspace else []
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
            files = image_files(workspace, entry.sector.id, day)
            for ticks in _batches(entry.ticks[entry.ticks >= entry.redo_from]):
                pixels = read_pixels(workspace, [files[tick] for tick in ticks])
                entry.tables.append(_rows(model, ticks, pixels, entry.sector.encoding, None))
        entry.tables = [table.replace_schema_metadata() for table in entry.tables if table.num_rows]
        whole = pa.concat_tables(entry.tables) if entry.tables else pa.table({"tick": []})
        write_levels(entry.path, entry.basis, whole)


def _assess_tracks(
    workspace: Workspace, entries: list[_Entry], model: StoredModel
) -> Iterator[tuple[_Entry, pa.Table]]:
    recorded = entries[0].recorded
    due = recorded.minutes[recorded.minutes >= min(entry.redo_from for entry in entries)]
    reports_due = sum(s.rows for s in recorded.segments) * len(due) // max(len(recorded.minutes), 1)
    for minutes in filter(len, np.array_split(due, reports_due // REPORTS_AT_ONCE + 1)):
        reports = clean(read_reports(workspace, recorded.segments, minutes[0], minutes[-1]))[0]
        states = states_at(reports, minutes)
        for entry in entries:
            airspace = entry.sector.airspace
            assert airspace
            seen = recorded.watched(workspace, reports, airspace, minutes) & (
                minutes >= entry.redo_from
            )
            if not seen.any():
                continue
            scenes = build_scenes(states, airspace, minutes[seen])
            values = indicators(scenes).to_numpy(np.float32)
            for rows in _batches(np.arange(len(scenes))):
                pixels = encode(scenes.take(rows))
                yield entry, _rows(model, scenes.times_s[rows], pixels, ENCODING, values[rows])


def _batches(values: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    return (values[i : i + IMAGES_AT_ONCE] for i in range(0, len(values), IMAGES_AT_ONCE))


def _rows(
    model: StoredModel,
    ticks: NDArray[np.int64],
    pixels: NDArray[np.uint8],
    encoding: str,
    values: NDArray[np.float32] | None,
) -> pa.Table:
    result = model.load().assess(pixels, encoding)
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
            **dict(zip(PROBABILITIES, result.probabilities.T, strict=True)),
            **({} if values is None else dict(zip(INDICATORS, values.T, strict=True))),
            "embedding": pa.FixedSizeListArray.from_arrays(embeddings.ravel(), embeddings.shape[1]),
        }
    )


def _assessed(entry: _Entry, model: StoredModel) -> SectorDay:
    columns: dict[str, Any] = {"tick": np.empty(0, np.int64)}
    embeddings = np.empty((0, 0), np.float32)
    if tables := [table for table in entry.tables if table.num_rows]:
        table = pa.concat_tables(tables)
        flat = table["embedding"].combine_chunks().flatten().to_numpy()
        embeddings = flat.reshape(table.num_rows, -1)
        columns = {name: table[name].to_numpy() for name in table.column_names[:-1]}
    count = len(columns["tick"])
    columns["trained"] = np.isin(columns["tick"], _trained_ticks(model).get(entry.sector.name, []))
    columns["partial"] = np.full(count, entry.coverage == "partial")
    scenes = pd.DataFrame(
        {
            name: pd.array(values, dtype=kind) if kind == "Int64" else values.astype(kind)
            for name, kind in _COLUMNS.items()
            for values in [columns.get(name, np.full(count, np.nan))]
        }
    )
    return SectorDay(scenes, embeddings, entry.ticks, entry.coverage)


@cached
def _trained_ticks(model: StoredModel) -> dict[str, NDArray[np.int64]]:
    """By sector name, the scenes that a model learnt from."""
    gallery = model.gallery
    names, which = np.unique(gallery.sectors, return_inverse=True)
    return {str(name): gallery.ticks[which == i] for i, name in enumerate(names)}
