"""From what the workspace holds to levels, made when asked for and kept until their basis changes.

A scene depends on earlier reports only. So when an import comes or goes, the minutes before its
first report stand, and only the later ones of that day are assessed again. A day's file also says
which of its minutes have been assessed, so that asking for a few costs only those.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from filelock import Timeout
from numpy.typing import NDArray
from sqlalchemy import func, select

from odm.airspace.cleaning import clean
from odm.airspace.sectors import Sector
from odm.airspace.states import among, distinct, states_at
from odm.axis import Ticks
from odm.learning.examples import minutes_before
from odm.learning.networks.terms import LEAD_IN
from odm.store.cache import cache_path, cached, key_of
from odm.store.images import image_files
from odm.store.levels import SUFFIX, read_levels, write_levels
from odm.store.schema import Image, Import, Segment
from odm.store.tracks import read_reports
from odm.store.workspace import Workspace
from odm.threads import worked_ahead
from odm.times import DAY_S
from odm.workflows.assess.recorded import RecordedDay, recorded_day
from odm.workflows.assess.sector_days import NO_ROWS, SectorDay, Stage, level_rows, traffic_rows
from odm.workflows.assess.sequences import STRAY_REACH, assess_pictures, backdrop_files, images_of
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel
from odm.workflows.base.sectors import StoredSector

# Raise it when cleaning, scenes, indicators or the plans' errors change, to make levels again.
VERSION = 6
REPORTS_AT_ONCE = 500_000
IMAGES_AT_ONCE = 2048

Period = tuple[float, float]  # with both its ends
ALL_DAY: Period = (-np.inf, np.inf)


def assess_day(
    caller: Caller,
    sectors: Sequence[StoredSector],
    day: int,
    model: StoredModel,
    period: Period = ALL_DAY,
    *,
    live: bool = False,
) -> dict[str, SectorDay]:
    """The day's levels by sector name, assessing only what is new or has changed.

    From tracks, minutes outside the `period` may lack theirs. Callers take turns, so that memory
    holds one day at a time, but a `live` feed waits for nobody.
    """
    caller.user()
    for sector in sectors:
        model.require_encoding(sector.encoding, sector.name)
    entries = _plan(caller, sectors, day, model, period)
    if any(entry.stale for entry in entries):
        lock = caller.workspace.lock("assessing")
        turn: AbstractContextManager[object]
        try:
            turn, waited = lock.acquire(blocking=False), False
        except Timeout:
            turn, waited = nullcontext() if live else lock.acquire(), not live
        with turn:
            if waited:  # for another, who may have done it meanwhile
                entries = _plan(caller, sectors, day, model, period)
            _refresh(caller.workspace, [e for e in entries if e.stale], day, model, worked_ahead)
    trained, none = _trained_ticks(model), np.empty(0, np.int64)
    return {
        e.sector.name: SectorDay(e.rows, e.ticks, e.coverage, trained.get(e.sector.name, none))
        for e in entries
    }


def fill_day(caller: Caller, sectors: Sequence[StoredSector], day: int, model: StoredModel) -> int:
    """Keep the day's levels for later, and say how many sectors lacked them.

    It takes no lock, so nothing waits for it. At worst, a day is assessed twice. It keeps to one
    core, as other workers have the rest.
    """
    stale = [entry for entry in _plan(caller, sectors, day, model) if entry.stale]
    _refresh(caller.workspace, stale, day, model, iter)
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

    def assess(
        self, sectors: Sequence[StoredSector], model: StoredModel, period: Period = ALL_DAY
    ) -> dict[str, SectorDay]:
        return assess_day(Caller.at_terminal(self.workspace), sectors, self.day, model, period)


def levels_folder(workspace: Workspace, sector: StoredSector) -> Path:
    return cache_path(workspace, "levels", sector)


@dataclass
class _Entry:
    sector: StoredSector
    path: Path
    ticks: Ticks
    basis: dict[str, Any]  # as it is once the `due` ticks have been assessed
    recorded: RecordedDay
    coverage: str
    rows: pa.Table
    due: Ticks
    stale: bool


def _plan(
    caller: Caller,
    sectors: Sequence[StoredSector],
    day: int,
    model: StoredModel,
    period: Period = ALL_DAY,
) -> list[_Entry]:
    workspace = caller.workspace
    recorded = recorded_day(workspace, day)
    tracks = {str(s.cache_key): s.first_s for s in recorded.segments}
    pictures, entries = model.card.backbone == "pictures", []
    for sector in sectors:
        path = levels_folder(workspace, sector) / model.digest / f"{day}{SUFFIX}"
        old, rows = read_levels(path)
        if rows is None or old["version"] != VERSION:
            old, rows = {}, NO_ROWS
        if sector.volumes:
            ticks, inputs, reach = recorded.minutes, tracks, _reach(recorded, sector, old)
            wanted = (ticks >= period[0]) & (ticks <= period[1])
        else:
            files = image_files(workspace, sector.id, day)
            ticks, reach = np.array(list(files), np.int64), ["", "full", []]
            files |= _images_before(workspace, sector, day)
            inputs = {f"{file} {tick}": tick for tick, file in files.items()}
            wanted = np.ones(len(ticks), bool)
        _, covered, excluded = reach
        frame = [covered != "none", excluded]  # when this changes, any scene of the day may
        if pictures:
            frame += [key_of(backdrop_files(workspace, sector, day)), STRAY_REACH]
        basis = {"version": VERSION, "reach": reach, "frame": frame, "inputs": inputs}
        done, rows = _standing(old, rows, basis, ticks)
        edges = np.flatnonzero(np.diff(done | wanted, prepend=False, append=False)).reshape(-1, 2)
        basis["done"] = ticks[edges - np.array([0, 1])].ravel().tolist()
        due = ticks[wanted & ~done]
        stale = old != basis or bool(len(due))
        entries.append(_Entry(sector, path, ticks, basis, recorded, covered, rows, due, stale))
    return entries


def _reach(recorded: RecordedDay, sector: StoredSector, old: dict[str, Any]) -> list[Any]:
    """A key, the coverage and the excluded evidence. The file has them, unless the key differs."""
    if old and old["reach"][0] == recorded.reach_key:
        return old["reach"]
    assert sector.airspace
    airspace = sector.airspace
    return [recorded.reach_key, recorded.coverage(airspace), recorded.excluded_evidence(airspace)]


def _standing(
    old: dict[str, Any], rows: pa.Table, basis: dict[str, Any], ticks: Ticks
) -> tuple[NDArray[np.bool_], pa.Table]:
    """Which of the ticks need not be assessed again, and their rows."""
    if old.get("frame") != basis["frame"]:
        return np.zeros(len(ticks), bool), NO_ROWS
    firsts, lasts = np.array(old["done"], np.int64).reshape(-1, 2).T
    done = firsts.searchsorted(ticks, "right") > lasts.searchsorted(ticks)
    stored = rows["tick"].to_numpy()
    if changed := old["inputs"].items() ^ basis["inputs"].items():
        start = min(first for _, first in changed)
        if "stray" in rows.column_names:
            strays = stored[rows["stray"].to_numpy()]
            start = min([start, *np.intersect1d(strays, ticks[ticks < start][-STRAY_REACH:])])
        done &= ticks < start
    kept = among(stored, ticks[done])
    return done, rows if kept.all() else rows.filter(kept)


def _refresh(
    workspace: Workspace, entries: list[_Entry], day: int, model: StoredModel, stage: Stage
) -> None:
    new: dict[Path, list[pa.Table]] = {entry.path: [] for entry in entries}
    if reached := [e for e in entries if e.sector.volumes and e.coverage != "none" and len(e.due)]:
        for entry, table in _assess_tracks(workspace, reached, model, stage):
            new[entry.path].append(table)
    for entry in entries:
        if not entry.sector.volumes:
            new[entry.path] += _assess_images(workspace, entry, day, model)
        if tables := [table for table in (entry.rows, *new.pop(entry.path)) if table.num_rows]:
            entry.rows = pa.concat_tables(tables).combine_chunks()
            # A lone table is a slice, whose padding would bring others' bytes into the file.
            if len(tables) == 1 or (np.diff(entry.rows["tick"].to_numpy()) < 0).any():
                entry.rows = entry.rows.sort_by("tick")
        write_levels(entry.path, entry.basis, entry.rows)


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
        del reports


def _assess_tracks(
    workspace: Workspace, entries: list[_Entry], model: StoredModel, stage: Stage
) -> Iterator[tuple[_Entry, pa.Table]]:
    recorded, loaded = entries[0].recorded, model.load()
    due = distinct(np.concatenate([entry.due for entry in entries]))
    airspaces = [entry.sector.airspace for entry in entries if entry.sector.airspace]
    for reports, states, seen, first_s in stage(traffic_at(workspace, recorded, airspaces, due)):
        wanted = [
            (entry, (airspace, seen_s, due_s))
            for entry, airspace, seen_s in zip(entries, airspaces, seen, strict=True)
            if len(due_s := seen_s[(seen_s >= first_s) & among(seen_s, entry.due)])
        ]
        tables = traffic_rows(loaded, reports, states, [asked for _, asked in wanted], stage)
        yield from zip((entry for entry, _ in wanted), tables, strict=True)


def _assess_images(
    workspace: Workspace, entry: _Entry, day: int, model: StoredModel
) -> Iterator[pa.Table]:
    sector, loaded = entry.sector, model.load()
    files = _images_before(workspace, sector, day) | image_files(workspace, sector.id, day)
    known, due = np.array(list(files), np.int64), entry.due
    for start in range(0, len(due), IMAGES_AT_ONCE):
        new = due[start : start + IMAGES_AT_ONCE]
        ticks = known[(known >= new[0] - sector.axis.step * loaded.memory) & (known <= new[-1])]
        own, kept = {tick: files[tick] for tick in ticks.tolist()}, ticks >= new[0]
        if loaded.reads_pictures:
            result, stray = assess_pictures(workspace, sector, day, loaded, own)
            yield level_rows(new, result.take(kept), None).add_column(
                0, "stray", pa.array(stray[kept])
            )
        else:
            images = images_of(workspace, list(own.values()), sector.framing)
            result = loaded.assess(images, sector.encoding, sector.name, ticks, sector.axis)
            yield level_rows(new, result.take(kept), None)


def _images_before(workspace: Workspace, sector: StoredSector, day: int) -> dict[int, str]:
    """Those of the day before that can weigh on this day's first."""
    files = image_files(workspace, sector.id, day - 1)
    return {tick: file for tick, file in files.items() if tick >= day * DAY_S - 60 * LEAD_IN}


@cached
def _trained_ticks(model: StoredModel) -> dict[str, NDArray[np.int64]]:
    """By sector name, the scenes that a model learnt from."""
    gallery = model.gallery
    names, which = np.unique(gallery.sectors, return_inverse=True)
    return {str(name): gallery.ticks[which == i] for i, name in enumerate(names)}
