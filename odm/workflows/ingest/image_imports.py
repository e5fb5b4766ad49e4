"""Bringing image sequences, and the labels that come with them, into the workspace."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.imaging.backgrounds import Marks
from odm.imaging.encoding import origin_words
from odm.sources.files import fingerprint, naming
from odm.sources.images.members import examine
from odm.sources.images.sequences import ImageItem, ImageSequence, open_batches
from odm.sources.recording import NO_OPTIONS, ReadOptions
from odm.store.images import framing_of
from odm.store.imported_votes import cast_staged, stage_votes
from odm.store.schema import Import
from odm.store.workspace import file_name
from odm.threads import side_by_side
from odm.words import plural
from odm.workflows.assess.replays import frozen, keep_all
from odm.workflows.base.caller import Caller
from odm.workflows.base.names import MAX_NAME, checked_name
from odm.workflows.ingest.imports import History, Summary
from odm.workflows.ingest.sequences import Arrival, GrowingSequence

FILE_RATER = "labels file"

# What tells one batch's name from the next: a date, a time, "part 2" or a copy's "(2)".
_BATCH = re.compile(r"\d{4,}(?:[\W_]?[th]?\d+)*z?|(?:batch|day|part|week)[\W_]?\d+|\(\d+\)")


@dataclass
class _Part:
    """The images of one batch that go into one sequence."""

    sequence: GrowingSequence
    items: list[ImageItem]
    arrivals: list[Arrival]
    marks: Marks


@dataclass(frozen=True)
class _Batch:
    summary: Summary
    digest: str
    source: str
    parts: list[_Part]
    entry: int | None  # the import that brought the same images as small copies


def import_batches(
    caller: Caller,
    paths: Sequence[Path],
    sector: str,
    labels: Path | None = None,
    options: ReadOptions = NO_OPTIONS,
    *,
    preview: bool | None = False,
    replace: bool | None = None,
    append: bool | None = False,
) -> list[Summary]:
    """Add all of the folders and zips to the sequence `sector` or, if one is refused, none.

    Labels that name several sectors make a sequence of each. With `append`, a batch whose numbers
    are taken is numbered on after the last image.
    """
    caller.supervisor()
    sector, workspace = checked_name(sector, "sector"), caller.workspace
    with (
        open_batches(paths, labels, options) as opened,
        workspace.keeping_files(),
        ExitStack() as held,
    ):
        keep_file = file_name if preview else workspace.put
        read = [
            {
                own: (items, *_read(images, items, keep_file))
                for own, items in _by_sequence(images, sector).items()
            }
            for images in opened
        ]
        held.enter_context(workspace.lock("files"))  # only now, as live feeds wait for it
        history = History(caller, preview=bool(preview), replace=replace)
        sequences: dict[str, GrowingSequence] = {}
        batches = [
            _planned(
                history, path.resolve().name, images, own, sector, sequences, append=bool(append)
            )
            for path, images, own in zip(paths, opened, read, strict=True)
        ]
        if not preview:
            with workspace.write() as db:
                for batch in batches:
                    _save(db, history, batch)
        history.remove_replaced()
    return [batch.summary for batch in batches]


def suggested_name(files: Sequence[str], known: Iterable[str]) -> str:
    """The known sequence that these zips or images are named after, or a name for a new one."""
    first = PurePosixPath(min(files))
    words = _words(first.stem)
    fits = [name for name in known if (own := _words(name)) and words[: len(own)] == own]
    if fits:
        return max(fits, key=lambda name: (name.casefold() == first.stem.casefold(), _words(name)))
    if first.suffix.lower() == ".zip" and len(files) == 1:
        return first.stem[:MAX_NAME]
    shared = re.sub(rf"(?i)(?:{_BATCH.pattern}|[\W_]\d+$|^\d+$).*", "", first.stem).strip(" _-.")
    return shared[:MAX_NAME] if shared and all(f.startswith(shared) for f in files) else "Images"


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", _BATCH.sub(" ", name.casefold())) or [name.casefold()]


def _planned(
    history: History,
    name: str,
    images: ImageSequence,
    grouped: dict[str, tuple[list[ImageItem], list[Arrival], Marks]],
    sector: str,
    sequences: dict[str, GrowingSequence],
    *,
    append: bool,
) -> _Batch:
    workspace, parts = history.caller.workspace, []
    for own, (items, arrivals, marks) in grouped.items():
        sequence = sequences.get(own.casefold())
        if sequence is None:
            sequence = GrowingSequence(workspace, own, images.axis, images.encoding)
        elif (sequence.axis, sequence.encoding) != (images.axis, images.encoding):
            raise Refusal(
                f"{name}: its images differ from those before it, in having times or in their "
                "encoding. Import it by itself, under another name."
            )
        sequences[own.casefold()] = sequence
        parts.append(_Part(sequence, items, sequence.recognise(arrivals), marks))

    digest, of_copies = (_digest(parts, images.source, copies=c) for c in (False, True))
    copies = sum(bool(part.sequence.copy_of(a)) for part in parts for a in part.arrivals)
    entry = history.stored[of_copies][0] if copies and of_copies in history.stored else None
    read = _summary(name, images, parts, sector)
    # The same images at the same times may come again with better labels.
    summary = history.compare(
        read, digest, lambda old: (old.period, old.sectors) == (read.period, read.sectors)
    )
    notes = [f"Originals that replace their small copies: {copies:,}."] * bool(copies)
    for part in () if summary.known else parts:
        # A preview shows the offer to replace, so the earlier pictures are not in its way.
        part.sequence.leave_out(() if history.replace is False else summary.earlier)
        notes += _place(part, append=append or images.in_name_order)
    summary = replace(summary, notes=summary.notes + notes)
    return _Batch(summary, digest, images.source or "file", parts, entry)


def _by_sequence(images: ImageSequence, sector: str) -> dict[str, list[ImageItem]]:
    if len({item.sector for item in images.items}) == 1:
        return {sector: images.items}
    grouped, names = defaultdict(list), dict[str, str | None]()
    for item in images.items:
        name = f"{sector} {item.sector or ''}"[:MAX_NAME].strip()
        if names.setdefault(name.casefold(), item.sector) != item.sector:
            raise Refusal(f"Two sectors of the labels would both be called '{name}'. Rename one.")
        grouped[name].append(item)
    return grouped


def _read(
    images: ImageSequence, items: list[ImageItem], keep_file: Callable[[bytes, str], str]
) -> tuple[list[Arrival], Marks]:
    def read(item: ImageItem) -> tuple[Arrival, Marks]:
        content = images.content(item)
        with naming(item.name):
            suffix, marks = examine(content)
        file = keep_file(content, suffix)
        return Arrival(item.name, item.tick, file, partial(images.content, item)), marks

    arrivals, total = [], np.zeros(256)
    for arrival, marks in side_by_side(read, items):
        arrivals.append(arrival)
        total += marks
    return arrivals, total


def _digest(parts: list[_Part], source: str | None, *, copies: bool) -> str:
    """With `copies`, as release 0.1.0 worked it out for the same images."""
    content = [
        (part.sequence.name, item.tick, item.level, (copies and part.sequence.copy_of(a)) or a.file)
        for part in parts
        for item, a in zip(part.items, part.arrivals, strict=True)
    ]
    return hashlib.sha256(repr((content, source)).encode()).hexdigest()


def _summary(name: str, images: ImageSequence, parts: list[_Part], sector: str) -> Summary:
    ticks = [item.tick for item in images.items]
    levels = Counter(item.level for item in images.items if item.level)
    spread = ", ".join(f"{count} at level {level}" for level, count in sorted(levels.items()))
    files = sorted((PurePosixPath(a.name).name, a.file) for part in parts for a in part.arrivals)
    return Summary(
        name,
        content=f"{plural(len(ticks), 'image')} {origin_words(images.encoding)}, "
        + (f"{levels.total():,} labelled ({spread})" if levels else "unlabelled"),
        period=f"{images.axis.spoken(min(ticks))} to {images.axis.spoken(max(ticks))}",
        sectors=", ".join(part.sequence.name for part in parts),
        notes=images.notes,
        fingerprint=fingerprint(repr((sector.casefold(), files)).encode()),
    )


def _place(part: _Part, *, append: bool) -> list[str]:
    sequence, axis, notes = part.sequence, part.sequence.axis, []
    clash = next(filter(sequence.clashes, part.arrivals), None)
    if clash and (axis.timed or not append):
        numbering = " Or number these on after its last image (--append)." * (not axis.timed)
        raise Refusal(
            f"{sequence.clash(clash)} Import these under another name, or remove the earlier "
            f"import.{numbering}"
        )
    if clash:
        part.arrivals = sequence.numbered_on(part.arrivals)
    new = [arrival.tick for arrival in part.arrivals if arrival.tick not in sequence.files]
    if sequence.files:
        numbers = f", numbered on as {axis.span(new[0], new[-1])}" if clash and new else ""
        had = f"'{sequence.name}' has {plural(len(sequence.files), 'image')}"
        notes.append(f"{had}, and gains {len(new):,}{numbers}.")
    framing = framing_of(sequence.workspace, sequence.name)
    if new and (framing.crop or framing.masks):
        notes.append(f"The crop and masks of '{sequence.name}' apply. Check that they still fit.")
    sequence.take(part.arrivals)
    return notes


def _save(db: Session, history: History, batch: _Batch) -> None:
    import_id = None
    if batch.entry and not batch.summary.known:
        db.get_one(Import, batch.entry).digest = batch.digest
    elif not batch.summary.known:
        import_id = history.add(db, batch.summary, batch.digest)
    for part in batch.parts:
        part.sequence.save(db, import_id, part.arrivals, part.marks)
        if import_id is None:
            continue
        labelled = {
            a: item for a, item in zip(part.arrivals, part.items, strict=True) if item.level
        }
        if labelled:
            votes = {
                "scene_id": keep_all(db, list(map(frozen, part.sequence.replays(labelled)))),
                "level": [item.level for item in labelled.values()],
                "drawn_at_random": [item.evaluable for item in labelled.values()],
            }
            alike = {"rater": FILE_RATER, "source": batch.source, "blind": True, "comment": ""}
            stage_votes(db.connection(), pd.DataFrame(votes | alike))
            cast_staged(db, import_id)
