"""Image sequences: a folder or zip of PNG and JPEG files, with or without labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.encoding import origin_words
from odm.sources.files import naming, quoted, read_content, unpack
from odm.sources.images.file_names import (
    IN_NAME_ORDER,
    folder_levels,
    numbers_in_names,
    times_in_names,
)
from odm.sources.images.label_files import LABEL_COLUMNS, Labels, read_labels
from odm.sources.images.members import (
    MAX_FILE_BYTES,
    Member,
    describe,
    is_image,
    open_members,
)
from odm.sources.recording import NO_OPTIONS, ReadOptions

_LABELS_FILES = [f"labels.{kind}" for kind in ("csv", "tsv", "txt", "xlsx", "json")]


@dataclass(frozen=True)
class ImageItem:
    name: str  # the path within the folder or archive
    tick: int  # epoch seconds, or the image's number where the sequence is not timed
    level: int | None
    sector: str | None
    evaluable: bool = False  # the labels file says that it was drawn at random and rated blind


@dataclass(frozen=True)
class ImageSequence:
    items: list[ImageItem]
    axis: Axis
    encoding: str
    source: str | None
    notes: list[str]
    members: dict[str, Member] = field(repr=False)

    @property
    def in_name_order(self) -> bool:
        """Whether the ticks are mere places in this batch, which its files did not choose."""
        return IN_NAME_ORDER in self.notes

    def content(self, item: ImageItem) -> bytes:
        with naming(item.name):
            return self.members[item.name].read()


@contextmanager
def open_batches(
    paths: Sequence[Path], labels: Path | None = None, options: ReadOptions = NO_OPTIONS
) -> Iterator[list[ImageSequence]]:
    """A sequence for each folder or zip. `labels` is for all of them, in place of their own."""
    with ExitStack() as stack:
        opened = []
        for path in paths:
            with naming(path.name or str(path)):
                opened.append(members := stack.enter_context(open_members(path)))
                if not any(map(is_image, members)):
                    raise Refusal("There is no PNG or JPEG image in it.")
        shared = _shared_labels(labels, paths, opened, options) if labels else [None] * len(paths)
        sequences = []
        for path, members, given in zip(paths, opened, shared, strict=True):
            with naming(path.name or str(path)):
                sequences.append(_sequence(members, given, labels, options))
        yield sequences


def _sequence(
    members: dict[str, Member], given: Labels | None, chosen: Path | None, options: ReadOptions
) -> ImageSequence:
    names = sorted(filter(is_image, members))
    encoding, notes = _encoding(names, members)
    given = given if chosen else _own_labels(members, names, options)
    items, timed, order_notes = _items(names, given, options)
    if others := [n for n in members.keys() - names if not _is_labels(n, chosen)]:
        notes.append(f"Other files were left out: {len(others)}, such as {quoted(min(others))}.")
    source = given.source if given else None
    return ImageSequence(
        items, Axis.of(timed=timed), encoding, source, order_notes + notes, members
    )


def _encoding(names: list[str], members: dict[str, Member]) -> tuple[str, list[str]]:
    examples, sizes = {}, Counter[str]()
    for name in names:
        with naming(name):
            encoding, (width, height) = describe(members[name].read())
        examples[encoding] = name
        sizes[f"{width} × {height}"] += 1
    if len(examples) > 1:
        kinds = ", ".join(
            f"{quoted(name)} is {origin_words(kind)}" for kind, name in examples.items()
        )
        raise Refusal(f"The images are of different kinds ({kinds}). Import each kind apart.")
    [(usual, count)] = sizes.most_common(1)
    if count == len(names):
        return encoding, [f"Size: {usual} pixels."]
    return encoding, [
        f"Size: {usual} pixels, but another for {len(names) - count:,} of the images. "
        "A mask covers the same share of each, so check that it fits them all."
    ]


def _is_labels(name: str, chosen: Path | None) -> bool:
    return PurePosixPath(name).name.lower() in ([chosen.name.lower()] if chosen else _LABELS_FILES)


def _shared_labels(
    chosen: Path, paths: Sequence[Path], opened: list[dict[str, Member]], options: ReadOptions
) -> list[Labels | None]:
    """Where batches have images of the same name, a row tells them apart as `batch/1.png`."""
    folders = [f"{i}/{path.stem}/" * (len(paths) > 1) for i, path in enumerate(paths)]
    names = [
        folder + name
        for folder, members in zip(folders, opened, strict=True)
        for name in sorted(filter(is_image, members))
    ]
    with naming(chosen.name):
        labels = read_labels(read_content(chosen, MAX_FILE_BYTES), names, options)
    shared: list[Labels | None] = []
    for folder in folders:
        rows = labels.rows[labels.rows.index.str.startswith(folder)]
        rows = rows.set_axis(rows.index.str.removeprefix(folder))
        shared.append(replace(labels, rows=rows) if len(rows) else None)
    return shared


def _own_labels(
    members: dict[str, Member], names: list[str], options: ReadOptions
) -> Labels | None:
    found = sorted(name for name in members if _is_labels(name, None))
    if len(found) > 1:
        raise Refusal(f"Both {quoted(found[0])} and {quoted(found[1])} hold labels. Choose one.")
    if not found:
        return None
    with naming(found[0]):
        return read_labels(unpack(members[found[0]].read(), MAX_FILE_BYTES), names, options)


def _items(
    names: list[str], labels: Labels | None, options: ReadOptions
) -> tuple[list[ImageItem], bool, list[str]]:
    rows = labels.rows if labels else pd.DataFrame(columns=LABEL_COLUMNS)
    rows = rows.reindex(names)
    notes = list(labels.notes) if labels else []

    in_folders = pd.Series(folder_levels(names), dtype=float).reindex(names)
    levels = rows["level"].astype(float)
    if overruled := int(((levels - in_folders).abs() > 0).sum()):
        notes.append(f"Images whose label overrules their folder's level: {overruled:,}.")
    if (levels.isna() & in_folders.notna()).any():
        notes.append("Levels come from the names of the folders.")
    levels = levels.fillna(in_folders)
    if 0 < (unlabelled := int(levels.isna().sum())) < len(names):
        notes.append(f"Images without a level: {unlabelled:,}.")

    sectors = {name: None if pd.isna(sector) else sector for name, sector in rows["sector"].items()}
    ticks, timed, tick_notes = _ticks(rows["tick"], bool(labels and labels.timed), sectors, options)
    items = [
        ImageItem(name, ticks[name], None if np.isnan(level) else int(level), sectors[name], fit)
        for name, level, fit in zip(names, levels, rows["evaluable"].eq(True), strict=True)
    ]
    items.sort(key=lambda item: (item.sector or "", item.tick))
    for one, other in pairwise(items):
        if (one.sector, one.tick) == (other.sector, other.tick):
            raise Refusal(
                f"{quoted(one.name)} and {quoted(other.name)} have the same "
                f"{'time' if timed else 'number'}. Import each sector's images by themselves."
            )
    return items, timed, notes + tick_notes


def _ticks(
    given: pd.Series, timed: bool, sectors: dict[str, str | None], options: ReadOptions
) -> tuple[dict[str, int], bool, list[str]]:
    """Times from the labels, else from the names. Numbers likewise, where there are no times."""
    names = list(given.index)
    if timed and given.notna().all():
        return given.astype("int64").to_dict(), True, []
    times, notes = times_in_names(names, options)
    if times:
        named = pd.Series(times, names)
        return (given.fillna(named) if timed else named).astype("int64").to_dict(), True, notes
    if timed:
        raise Refusal(
            f"The labels give times, but none for {quoted(given.isna().idxmax())}. "
            "Add a row for it, or remove the image."
        )
    if given.notna().all():
        return given.astype("int64").to_dict(), False, notes
    sequences = defaultdict(list)
    ticks: dict[str, int] = {}
    for name in names:
        sequences[sectors[name]].append(name)
    for sequence in sequences.values():
        numbers, order_notes = numbers_in_names(sequence)
        ticks.update(zip(sequence, numbers, strict=True))
        notes += [note for note in order_notes if note not in notes]
    return ticks, False, notes
