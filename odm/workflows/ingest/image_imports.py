"""Bringing image sequences, and the labels that come with them, into the workspace."""

import hashlib
from collections import Counter
from pathlib import Path, PurePosixPath

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.imaging.png import to_png
from odm.sources.files import fingerprint
from odm.sources.images.sequences import ImageSequence, open_images
from odm.sources.recording import NO_OPTIONS, ReadOptions
from odm.store.schema import Image, SectorRow
from odm.store.workspace import file_name
from odm.workflows.assess.replays import PRECEDING_IMAGES, Replay, frozen, keep
from odm.workflows.base.caller import Caller
from odm.workflows.base.names import MAX_NAME, checked_name
from odm.workflows.base.sectors import sector_rows
from odm.workflows.ingest.imports import History, Summary
from odm.workflows.voting.ballots import cast

FILE_RATER = "labels file"


def import_images(
    caller: Caller,
    path: Path,
    sector: str,
    labels: Path | None = None,
    options: ReadOptions = NO_OPTIONS,
    *,
    preview: bool = False,
    replace: bool | None = None,
) -> Summary:
    """A folder or zip becomes the sequence `sector`, or several if its labels name several."""
    caller.supervisor()
    sector, workspace = checked_name(sector, "sector"), caller.workspace
    with open_images(path, labels, options) as sequence, workspace.changing_files():
        names = _sequence_names(sequence, sector)
        keep_file = file_name if preview else workspace.put
        pngs = (to_png(sequence.pixels(item), sequence.encoding) for item in sequence.items)
        files = [keep_file(png, ".png") for png in pngs]
        content = [
            (n, i.tick, i.level, f) for n, i, f in zip(names, sequence.items, files, strict=True)
        ]
        digest = hashlib.sha256(repr((content, sequence.source)).encode()).hexdigest()
        pictures = sorted(
            zip((PurePosixPath(i.name).name for i in sequence.items), files, strict=True)
        )
        mark = fingerprint(repr((sector.casefold(), pictures)).encode())
        read = _summary(path.resolve().name, sequence, names, mark)
        history = History(caller, preview=preview, replace=replace)
        # The same images at the same times may come again with better labels.
        summary = history.compare(
            read, digest, lambda old: (old.period, old.sectors) == (read.period, read.sectors)
        )
        # A preview shows the offer to replace, so the earlier pictures are not in its way.
        replaced = set(() if replace is False else summary.earlier)
        if not summary.known:
            with workspace.write(keep=not preview) as db:
                import_id = history.add(db, summary, digest)
                for name in dict.fromkeys(names):
                    own = {i: files[i] for i, other in enumerate(names) if other == name}
                    _add(db, import_id, name, sequence, own, replaced)
        history.remove_replaced()
    return summary


def _sequence_names(sequence: ImageSequence, sector: str) -> list[str]:
    if len({item.sector for item in sequence.items}) == 1:
        return [sector] * len(sequence.items)
    return [f"{sector} {item.sector or ''}"[:MAX_NAME].strip() for item in sequence.items]


def _summary(name: str, sequence: ImageSequence, names: list[str], mark: str) -> Summary:
    ticks = [item.tick for item in sequence.items]
    levels = Counter(item.level for item in sequence.items if item.level)
    spread = ", ".join(f"{count} at level {level}" for level, count in sorted(levels.items()))
    return Summary(
        name,
        content=f"{len(ticks):,} images in the encoding '{sequence.encoding}', "
        + (f"{levels.total():,} labelled ({spread})" if levels else "unlabelled"),
        period=f"{sequence.axis.spoken(min(ticks))} to {sequence.axis.spoken(max(ticks))}",
        sectors=", ".join(dict.fromkeys(names)),
        notes=sequence.notes,
        fingerprint=mark,
    )


def _add(
    db: Session,
    import_id: int,
    name: str,
    sequence: ImageSequence,
    files: dict[int, str],
    replaced: set[int],
) -> None:
    kind = {"volumes": None, "axis": sequence.axis, "encoding": sequence.encoding}
    if (row := sector_rows(db).get(name.casefold())) is None:
        db.add(row := SectorRow(name=name, **kind))
        db.flush()
    elif any(getattr(row, key) != value for key, value in kind.items()):
        raise Refusal(
            f"The sector '{name}' has an outline, or images of another kind. "
            "Import these under another name."
        )
    stored = select(Image.tick, Image.file).filter_by(sector_id=row.id)
    stored = stored.where(Image.import_id.not_in(replaced))
    by_tick = dict(db.execute(stored).all())
    items = {sequence.items[i]: file for i, file in files.items()}
    for item, file in items.items():
        if by_tick.setdefault(item.tick, file) != file:
            raise Refusal(
                f"{item.name}: '{name}' has a different picture as {row.axis.spoken(item.tick)}. "
                "Import these under another name, or remove the earlier import."
            )
    owner = {"import_id": import_id, "sector_id": row.id}
    day = {item: row.axis.day(item.tick) for item in items}
    db.execute(
        insert(Image),
        [{**owner, "tick": i.tick, "day": day[i], "file": f} for i, f in items.items()],
    )
    position = {tick: i for i, tick in enumerate(sorted(by_tick))}
    ordered = [by_tick[tick] for tick in position]
    for item in (item for item in items if item.level):
        run = ordered[max(position[item.tick] - PRECEDING_IMAGES, 0) : position[item.tick] + 1]
        replay = Replay(
            row.name, item.tick, row.axis, images=tuple(run), encoding=sequence.encoding
        )
        cast(
            db,
            keep(db, frozen(replay)),
            FILE_RATER,
            item.level,
            source=sequence.source or "file",
            at_random=item.evaluable,
            import_id=import_id,
        )
