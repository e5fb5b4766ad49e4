"""Bringing flight plans into the workspace, where they stay apart from the record."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
from sqlalchemy import delete

from odm.airspace.plans.filed import flights_of, replaced
from odm.airspace.trajectories import numbered_flights
from odm.errors import Refusal
from odm.sources.recording import NO_OPTIONS, ReadOptions, Recording
from odm.sources.tracks.formats import read_trajectories
from odm.store.plans import make_plan_files
from odm.store.schema import Import
from odm.times import spoken
from odm.words import plural
from odm.workflows.assess.planned import Plans
from odm.workflows.base.caller import Caller
from odm.workflows.ingest.imports import History, Summary

# Begins a digest and a fingerprint, so that one file can be both a recording and plans.
_PLANS = "plans:"


def import_plans(
    caller: Caller,
    paths: Sequence[Path],
    options: ReadOptions = NO_OPTIONS,
    *,
    preview: bool = False,
    replace: bool | None = None,
) -> list[Summary]:
    """Import all of the files or, if one is refused, none. A flight's last plan holds."""
    caller.supervisor()
    recordings = ((path.name, read_trajectories(path, options)) for path in paths)
    return add_plans(caller, recordings, preview=preview, replace_earlier=replace)


def add_plans(
    caller: Caller,
    recordings: Iterable[tuple[str, Recording]],
    *,
    preview: bool = False,
    replace_earlier: bool | None = None,
) -> list[Summary]:
    caller.supervisor()
    workspace, summaries, pending = caller.workspace, [], {}
    read = [_Read(name, recording) for name, recording in recordings]  # before anything is locked
    with workspace.changing_files():
        history = History(caller, preview=preview, replace=replace_earlier)
        earlier: list[pd.DataFrame] = []  # of this command
        for each in read:
            summary = history.compare(each.summary, each.digest)
            held = Plans.between(workspace, each.first_s, each.last_s).flights
            held = pd.concat([held, *earlier])
            old = held[replaced(held, each.flights)]
            own = old["import_id"] == history.stored.get(each.digest, [None])[0]
            # A known file counts anew once later plans have replaced some of its own.
            if summary.known and each.digest not in pending and not own.all():
                summary = replace(summary, known=False)
            if not summary.known:
                note = f"Replaces the earlier plans of {(~own).sum():,} of its flights."
                summary = replace(summary, notes=summary.notes + [note] * (not own.all()))
                pending[each.digest] = summary, each.files
                earlier.append(each.flights)
            summaries.append(summary)
        if not preview:
            for _, files in pending.values():
                for _, content in files:
                    workspace.put(content, ".parquet")
            with workspace.write() as db:
                db.execute(delete(Import).where(Import.digest.in_(pending)))
                for digest, (summary, files) in pending.items():
                    import_id = history.add(db, summary, digest)
                    for row, _ in files:
                        row.import_id = import_id
                        db.add(row)
            history.remove_replaced()
    return summaries


class _Read:
    """A file's plans, ready to be stored."""

    def __init__(self, name: str, recording: Recording) -> None:
        points = numbered_flights(recording.reports)
        if points.empty:
            raise Refusal(f"{name}: No flight has two points in the air that could be joined.")
        self.flights, self.files = flights_of(points), list(make_plan_files(points))
        self.first_s = int(self.flights["first_s"].min())
        self.last_s = int(self.flights["last_s"].max())
        rows = pd.util.hash_pandas_object(points, index=False).to_numpy()
        self.digest = _PLANS + hashlib.sha256(rows.tobytes()).hexdigest()
        count, unjoined = len(self.flights), len(recording.reports) - len(points)
        self.summary = Summary(
            name,
            content=f"plans of {plural(count, 'flight')}, from {recording.format}",
            period=f"{spoken(self.first_s)} to {spoken(self.last_s)}",
            dropped=recording.dropped | {"point on the ground, repeated or alone": unjoined},
            notes=recording.notes,
            fingerprint=recording.fingerprint and _PLANS + recording.fingerprint,
        )
