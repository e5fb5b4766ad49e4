"""Bringing recordings into the workspace, and taking imports out again."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sqlalchemy import select

from odm.airspace.coverage import coverage
from odm.airspace.tracks import airborne
from odm.errors import Refusal
from odm.sources.recording import NO_OPTIONS, ReadOptions, Recording
from odm.sources.sectors.features import read_sectors
from odm.sources.tracks.formats import read_recording
from odm.store.schema import Import
from odm.store.tracks import joint_footprint, make_segments
from odm.times import spoken
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors, save_sectors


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

    def lines(self) -> list[str]:
        return [
            f"{self.name}: {self.content}",
            *([f"Period: {self.period}"] if self.period else []),
            *([f"Sectors: {self.sectors}"] if self.sectors else []),
            *(f"Dropped {count:,}: {reason}" for reason, count in self.dropped.items() if count),
            *self.notes,
            *(["Imported before, so nothing changes."] if self.known else []),
        ]


def import_sectors(
    caller: Caller, path: Path, encoding: str | None = None, *, preview: bool = False
) -> Summary:
    caller.supervisor()
    sectors, notes = read_sectors(path, encoding)
    volumes = sum(len(sector.volumes) for sector in sectors)
    content = (
        f"{len(sectors)} sector{'s' * (len(sectors) > 1)} of {volumes} volume{'s' * (volumes > 1)}"
    )
    return Summary(path.name, content, notes=save_sectors(caller, sectors, preview=preview) + notes)


def import_tracks(
    caller: Caller,
    paths: Sequence[Path],
    options: ReadOptions = NO_OPTIONS,
    *,
    preview: bool = False,
) -> list[Summary]:
    """Import all of the files or, if one is refused, none."""
    caller.supervisor()
    recordings = ((path.name, read_recording(path, options)) for path in paths)
    return add_recordings(caller, recordings, preview=preview)


def add_recordings(
    caller: Caller, recordings: Iterable[tuple[str, Recording]], *, preview: bool = False
) -> list[Summary]:
    caller.supervisor()
    workspace, sectors = caller.workspace, [s.airspace for s in list_sectors(caller) if s.airspace]
    summaries, pending = [], {}
    with workspace.changing_files():
        with workspace.read() as db:
            known = set(db.scalars(select(Import.digest)))
        for name, recording in recordings:
            reports, digest = recording.reports, _digest(recording)
            made = make_segments(reports, recording.alive_s)
            if not made.segments:
                raise Refusal(f"{name} holds no usable report.")
            cells = joint_footprint(made.segments)
            covered = {sector.name: coverage(cells, sector) for sector in sectors}
            reached = [
                n + " (in part)" * (c == "partial") for n, c in covered.items() if c != "none"
            ]
            kept = len(reports) - sum(made.dropped.values())
            aircraft = reports["icao24"][airborne(reports)].nunique()
            last_s = made.segments[-1].last_s
            summary = Summary(
                name,
                content=f"{recording.format}, {recording.rows_read:,} rows read, "
                f"{kept:,} positions of {aircraft:,} aircraft kept",
                period=f"{spoken(min(made.segments[0].first_s, last_s))} to {spoken(last_s)}",
                sectors=", ".join(reached) or ("none reached" if sectors else "none defined yet"),
                dropped=dict(Counter(recording.dropped) + Counter(made.dropped)),
                notes=recording.notes,
                known=digest in known or digest in pending,
            )
            summaries.append(summary)
            if not (preview or summary.known):
                for content in made.contents:
                    workspace.put(content, ".parquet")
                pending[digest] = (summary, made.segments)
            del recording, reports, made  # so that two files are never in memory at once
        with workspace.write() as db:
            for digest, (summary, segments) in pending.items():
                db.add(entry := Import(name=summary.name, digest=digest, summary=asdict(summary)))
                db.flush()
                for segment in segments:
                    segment.import_id = entry.id
                db.add_all(segments)
    return summaries


def _digest(recording: Recording) -> str:
    """Of what was read, so that a file counts as known under any name or compression."""
    rows = pd.util.hash_pandas_object(recording.reports, index=False).to_numpy()
    return hashlib.sha256(np.sort(rows).tobytes() + recording.alive_s.tobytes()).hexdigest()


def list_imports(caller: Caller) -> dict[int, Summary]:
    caller.supervisor()
    with caller.workspace.read() as db:
        return {i.id: Summary(**i.summary) for i in db.scalars(select(Import).order_by(Import.id))}
