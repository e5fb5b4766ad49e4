"""Bringing flight plans into the workspace, where they stay apart from the record."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from sqlalchemy import delete

from odm.airspace.plans.filed import flights_of, replaced
from odm.airspace.trajectories import numbered_flights
from odm.errors import Refusal
from odm.sources.files import MAX_ROWS, naming
from odm.sources.recording import NO_OPTIONS, ReadOptions, Recording
from odm.sources.spool import KEY, Spool
from odm.sources.tracks.formats import read_trajectories
from odm.sources.trajectories.points import NO_FLIGHT, by_flight
from odm.store.plans import departure_days, make_plan_file
from odm.store.schema import Import, PlanFile
from odm.store.workspace import Workspace
from odm.times import spoken
from odm.words import plural
from odm.workflows.assess.planned import Plans
from odm.workflows.base.caller import Caller
from odm.workflows.ingest.imports import History, Summary, tell_rows

# Begins a digest and a fingerprint, so that one file can be both a recording and plans.
_PLANS = "plans:"


def import_plans(
    caller: Caller,
    paths: Sequence[Path],
    options: ReadOptions = NO_OPTIONS,
    *,
    preview: bool = False,
    replace: bool | None = None,
    on_progress: Callable[[str], object] = str,
) -> list[Summary]:
    """Import all of the files or, if one is refused, none. A flight's last plan holds."""
    caller.supervisor()

    def parts(path: Path) -> Iterator[Recording]:
        on_rows = partial(tell_rows, on_progress, path)
        yield from read_trajectories(path, options, caller.workspace.root, on_rows)
        on_progress(f"{path.name}: sorting the flights")

    recordings = ((path.name, parts(path)) for path in paths)
    return add_plans(caller, recordings, preview=preview, replace_earlier=replace)


def add_plans(
    caller: Caller,
    recordings: Iterable[tuple[str, Recording | Iterable[Recording]]],
    *,
    preview: bool = False,
    replace_earlier: bool | None = None,
) -> list[Summary]:
    """Each whole, or in parts. As with recordings, their files count only with the commit."""
    caller.supervisor()
    workspace = caller.workspace
    with workspace.keeping_files():
        read = [_Read(workspace, name, parts, keep=not preview) for name, parts in recordings]
        for each in read:  # into the cache, before a live feed has to wait for it
            _ = Plans.between(workspace, each.first_s, each.last_s).flights
        return _commit(caller, read, preview=preview, replace_earlier=replace_earlier)


def _commit(
    caller: Caller, read: list["_Read"], *, preview: bool, replace_earlier: bool | None
) -> list[Summary]:
    workspace, summaries, pending = caller.workspace, [], {}
    with workspace.lock("files"):  # so that the history stays as it is
        history = History(caller, preview=preview, replace=replace_earlier)
        earlier: list[pd.DataFrame] = []  # of this command
        for each in read:
            summary = history.compare(each.summary, each.digest)
            held = Plans.between(workspace, each.first_s, each.last_s).flights
            for flights in earlier:
                held = pd.concat([held[~replaced(held, flights)], flights])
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
            with workspace.write() as db:
                db.execute(delete(Import).where(Import.digest.in_(pending)))
                for digest, (summary, files) in pending.items():
                    import_id = history.add(db, summary, digest)
                    for row in files:
                        row.import_id = import_id
                        db.add(row)
            history.remove_replaced()
    return summaries


class _Read:
    """A file's plans, ready for the commit. Of its points, a day at most is in memory."""

    def __init__(
        self, workspace: Workspace, name: str, parts: Recording | Iterable[Recording], *, keep: bool
    ) -> None:
        parts = [parts] if isinstance(parts, Recording) else parts
        digest, flights, count, unjoined = hashlib.sha256(), [], 0, 0
        self.files: list[PlanFile] = []
        with Spool(workspace.root) as by_day:
            with by_flight(parts, workspace.root) as (recording, groups):
                for given in groups:
                    points = numbered_flights(given)
                    points["flight"] += count
                    digest.update(pd.util.hash_pandas_object(points, index=False).to_numpy())
                    by_day.add(points, departure_days(points))
                    flights.append(flights_of(points))
                    count, unjoined = count + len(flights[-1]), unjoined + len(given) - len(points)
            with naming(name):
                if not count:
                    raise Refusal(NO_FLIGHT)
                if (most := by_day.counts.max()) > MAX_ROWS:
                    raise Refusal(
                        f"One day's flights have {most:,.0f} points. The limit is {MAX_ROWS:,}."
                    )
            for day in map(int, by_day.counts.index):
                row, content = make_plan_file(by_day.between(day, day + 1).drop(columns=KEY))
                self.files.append(row)
                if keep:
                    workspace.put(content, ".parquet")
        self.flights, self.digest = pd.concat(flights), _PLANS + digest.hexdigest()
        self.first_s = int(self.flights["first_s"].min())
        self.last_s = int(self.flights["last_s"].max())
        self.summary = Summary(
            name,
            content=f"plans of {plural(count, 'flight')}, from {recording.format}",
            period=f"{spoken(self.first_s)} to {spoken(self.last_s)}",
            dropped=recording.dropped | {"point on the ground, repeated or alone": unjoined},
            notes=recording.notes,
            fingerprint=recording.fingerprint and _PLANS + recording.fingerprint,
        )
