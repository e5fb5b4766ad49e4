"""Bringing sectors and recordings into the workspace, and what all imports share."""

import dataclasses
import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.airspace.cleaning import JUST_PLACED, LOSSES
from odm.airspace.coverage import coverage
from odm.airspace.sectors import Sector
from odm.airspace.tracks import airborne
from odm.errors import Refusal
from odm.sources.files import naming
from odm.sources.recording import NO_OPTIONS, ReadOptions, Recording, together
from odm.sources.sectors.formats import read_sectors
from odm.sources.spool import Spool, ranges
from odm.sources.tracks import omissions
from odm.sources.tracks.formats import read_parts
from odm.store.schema import Import, Segment
from odm.store.tracks import joint_footprint, make_segments
from odm.store.workspace import Workspace
from odm.times import spoken
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.base.centres import set_centres
from odm.workflows.base.names import is_name
from odm.workflows.base.sectors import list_sectors, save_sectors

_HASHES_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Summary:
    """What an import read, in the words that the terminal and the page both show."""

    name: str
    content: str
    period: str = ""
    sectors: str = ""
    dropped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    known: bool = False
    fingerprint: str = ""  # of the file, however it was read
    earlier: list[int] = field(default_factory=list)  # imports that read the file in another way

    def lines(self) -> list[str]:
        return [
            f"{self.name}: {self.content}",
            *([f"Period: {self.period}"] if self.period else []),
            *([f"Sectors: {self.sectors}"] if self.sectors else []),
            *(f"Dropped {count:,}: {reason}" for reason, count in self.dropped.items() if count),
            *self.notes,
            *(["Imported before, so nothing changes."] if self.known and not self.earlier else []),
        ]

    def is_of_same_file(self, stored: "Summary") -> bool:
        if stored.fingerprint or not self.fingerprint:
            return bool(self.fingerprint) and stored.fingerprint == self.fingerprint
        # Version 0.1 stored no fingerprint, which leaves the name and the size.
        rows, of_tracks, _ = self.content.partition(" rows read")
        if of_tracks:
            return stored.name == self.name and stored.content.startswith(rows + of_tracks)
        return (stored.name, stored.content, stored.sectors) == (self.name, rows, self.sectors)


class History:
    """The imports so far, against which new ones are held.

    A file that was imported with a wrong time zone, say, reads differently once that is corrected.
    `replace` says whether the earlier import then goes or stays. Without it, the import stops.
    """

    def __init__(self, caller: Caller, *, preview: bool, replace: bool | None) -> None:
        self.caller, self.preview, self.replace = caller, preview, replace
        with caller.workspace.read() as db:
            entries = db.scalars(select(Import).order_by(Import.id))
            self.stored = {i.digest: (i.id, Summary(**i.summary)) for i in entries}
        self.digests = set(self.stored)
        self.replaced: set[int] = set()

    def compare(
        self, summary: Summary, digest: str, agrees: Callable[[Summary], bool] = lambda _: False
    ) -> Summary:
        """`digest` covers what was read. An earlier reading that `agrees` may stay unasked."""
        earlier = {
            number: stored
            for other, (number, stored) in self.stored.items()
            if other != digest and summary.is_of_same_file(stored) and not agrees(stored)
        }
        known, notes = digest in self.digests, list(summary.notes)
        self.digests.add(digest)
        if earlier:
            which = " and ".join(f"import {n} ({stored.period})" for n, stored in earlier.items())
            if self.replace is None and not (self.preview or known):
                raise Refusal(
                    f"{summary.name}: this file was read differently before, as {which}. "
                    "Replace that (--replace), or keep both (--keep-both)."
                )
            notes.append(
                f"{'Replaces' if self.replace else 'Read differently before, as'} {which}."
            )
            self.replaced.update(earlier if self.replace else ())
        return dataclasses.replace(summary, known=known, earlier=list(earlier), notes=notes)

    def add(self, db: Session, summary: Summary, digest: str) -> int:
        stored = asdict(dataclasses.replace(summary, earlier=[]))
        db.add(entry := Import(name=summary.name, digest=digest, summary=stored))
        db.flush()
        return entry.id

    def remove_replaced(self) -> None:
        """Only once the new imports are committed, so that a failure loses nothing."""
        for number in sorted(() if self.preview else self.replaced):
            from odm.workflows.ingest.removal import remove_import  # loads the models

            remove_import(self.caller, number, missing_ok=True)  # somebody else may have been first


def import_sectors(
    caller: Caller,
    paths: Path | Sequence[Path],
    encoding: str | None = None,
    ground_elevation: str = "",
    only: str = "",
    *,
    preview: bool = False,
) -> Summary:
    """`only` lists the beginnings of the names or centres to import, between commas."""
    caller.supervisor()
    paths = [paths] if isinstance(paths, Path) else paths
    beginnings = [text.strip() for text in only.split(",") if text.strip()]
    drawn = [s.airspace for s in list_sectors(caller) if s.airspace and not s.parts]
    sectors, notes = read_sectors(paths, encoding, ground_elevation, beginnings, drawn)
    volumes = sum(len(sector.volumes) for sector in sectors)
    content = f"{plural(len(sectors), 'sector')} of {plural(volumes, 'volume')}"
    if collapsed := sum(bool(sector.parts) for sector in sectors):
        content += f", {collapsed} collapsed"
    # A `fir` may be any description, which is no reason to refuse its sector.
    centres = {s.name: s.centre for s in sectors if is_name(s.centre)}
    notes = save_sectors(caller, sectors, preview=preview) + notes
    if not preview:
        set_centres(caller, centres)
    return Summary(", ".join(path.name for path in paths), content, notes=notes)


def import_tracks(
    caller: Caller,
    paths: Sequence[Path],
    options: ReadOptions = NO_OPTIONS,
    *,
    preview: bool = False,
    replace: bool | None = None,
    on_progress: Callable[[str], object] = str,
) -> list[Summary]:
    """Import all of the files or, if one is refused, none."""
    caller.supervisor()

    def parts(path: Path) -> Iterator[Recording]:
        reports, on_rows = 0, partial(tell_rows, on_progress, path)
        for part in read_parts(path, options, caller.workspace.root, on_rows):
            yield part
            reports += len(part.reports)
            on_progress(f"{path.name}: {reports:,} reports checked")

    recordings = ((path.name, parts(path)) for path in paths)
    return add_recordings(caller, recordings, preview=preview, replace=replace)


def tell_rows(on_progress: Callable[[str], object], path: Path, rows: int) -> None:
    on_progress(f"{path.name}: {rows:,} rows read")


def add_recordings(
    caller: Caller,
    recordings: Iterable[tuple[str, Recording | Iterable[Recording]]],
    *,
    preview: bool = False,
    replace: bool | None = None,
) -> list[Summary]:
    """Each whole, or in parts by time.

    Their files are stored as they are read, and count only with the one short commit at the end.
    So nothing waits, and what a killed import has stored goes with the next change of files.
    """
    caller.supervisor()
    workspace, sectors = caller.workspace, [s.airspace for s in list_sectors(caller) if s.airspace]
    with workspace.keeping_files():
        read = []
        for name, recording in recordings:
            parts = [recording] if isinstance(recording, Recording) else recording
            tracks = _Tracks(workspace, parts, keep=not preview)
            with naming(name):
                tracks.check_losses()
            read.append((tracks.summary(name, sectors), tracks.digest, tracks.segments))
        with workspace.lock("files"):  # so that the history stays as it is
            history = History(caller, preview=preview, replace=replace)
            summaries = [history.compare(summary, digest) for summary, digest, _ in read]
            if not preview:
                with workspace.write() as db:
                    for summary, (_, digest, segments) in zip(summaries, read, strict=True):
                        if not summary.known:
                            import_id = history.add(db, summary, digest)
                            for segment in segments:
                                segment.import_id = import_id
                            db.add_all(segments)
            history.remove_replaced()
    return summaries


class _Tracks:
    """A recording's segments and its totals. Only one part is in memory at a time."""

    def __init__(self, workspace: Workspace, parts: Iterable[Recording], *, keep: bool) -> None:
        self.segments: list[Segment] = []
        self.aircraft: set[str] = set()
        self.kept = self.taxiing = 0
        counted = []
        with Spool(workspace.root) as hashes:
            for part in parts:
                reports, made = part.reports, make_segments(part.reports, part.alive_s)
                for content in made.contents if keep else ():
                    workspace.put(content, ".parquet")
                self.segments += made.segments
                self.aircraft.update(reports["icao24"][airborne(reports)].unique().tolist())
                self.kept += len(reports) - made.dropped.total()
                self.taxiing += omissions.on_the_ground(reports[reports["altitude"].isna()]).sum()
                rows = pd.util.hash_pandas_object(reports, index=False).to_numpy()
                hashes.add(pd.DataFrame({"row": rows}), (rows >> 56).astype(np.int64))
                dropped = dict(Counter(part.dropped) + made.dropped)
                counted.append(dataclasses.replace(part, reports=reports.take([]), dropped=dropped))
                del part, reports, made
            self.whole = together(counted)
            # Of what was read, so that a file counts as known under any name or compression.
            digest = hashlib.sha256()
            for span in ranges(hashes.counts, _HASHES_AT_ONCE):
                digest.update(np.sort(hashes.between(*span).get("row", [])).tobytes())
        digest.update(self.whole.alive_s.tobytes())
        self.digest = digest.hexdigest()

    def check_losses(self) -> None:
        """The few flights that were left would look like a calm day."""
        dropped = Counter(self.whole.dropped).most_common()
        losses = {reason: n for reason, n in dropped if reason in omissions.LOSSES | LOSSES}
        placed = self.kept + self.whole.dropped.get(JUST_PLACED, 0)
        # Cleaning counts a taxiing aircraft without an altitude among its losses.
        if sum(losses.values()) - self.taxiing > placed:
            reasons = "; ".join(f"{reason}: {count:,}" for reason, count in losses.items())
            remedy = omissions.remedies(losses) or " Check the columns, the units and the source."
            raise Refusal(
                f"Most airborne reports cannot be used, so the levels would be too low "
                f"(kept: {self.kept:,}; {reasons}).{remedy}"
            )
        if not self.segments:
            raise Refusal("It holds no usable report.")

    def summary(self, name: str, sectors: list[Sector]) -> Summary:
        whole, cells = self.whole, joint_footprint(self.segments)
        covered = {sector.name: coverage(cells, sector) for sector in sectors}
        reached = [n + " (in part)" * (c == "partial") for n, c in covered.items() if c != "none"]
        last_s, blind = self.segments[-1].last_s, len(whole.blind_s)
        return Summary(
            name,
            content=f"{whole.format}, {plural(whole.rows_read, 'row')} read, "
            f"{plural(self.kept, 'position')} of {len(self.aircraft):,} aircraft kept",
            period=f"{spoken(min(self.segments[0].first_s, last_s))} to {spoken(last_s)}",
            sectors=", ".join(reached) or ("none reached" if sectors else "none defined yet"),
            dropped=whole.dropped,
            notes=whole.notes
            + [f"Minutes without data, as their traffic cannot be placed: {blind:,}."]
            * (blind > 0),
            fingerprint=whole.fingerprint,
        )


def list_imports(caller: Caller) -> dict[int, Summary]:
    caller.supervisor()
    with caller.workspace.read() as db:
        return {i.id: Summary(**i.summary) for i in db.scalars(select(Import).order_by(Import.id))}
