"""Following a folder of images: store and assess each one as it comes, whatever goes wrong."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.backgrounds import Marks
from odm.sources.feeds.events import Origin
from odm.sources.feeds.folder import note_finished
from odm.sources.feeds.image_folder import ImageFile, ImageFolder
from odm.sources.images.members import describe, examine
from odm.store.faults import explain
from odm.store.integrity import read_whole
from odm.store.schema import Image, Import
from odm.times import DAY_S, spoken
from odm.words import plural
from odm.workflows.assess.assessment import assess_day
from odm.workflows.assess.timeline import export_table
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import model_for
from odm.workflows.base.names import checked_name
from odm.workflows.base.sectors import sector_named
from odm.workflows.ingest import feeds
from odm.workflows.ingest.following import GRACE_S
from odm.workflows.ingest.framings import clock_reminder, unchecked_names
from odm.workflows.ingest.imports import Summary
from odm.workflows.ingest.sequences import Arrival, GrowingSequence

_AT_ONCE = 256  # of a backlog, between two looks at whether to stop
_GAPS = 9  # the latest ones, which tell how often images come
_MISSED = 2.5  # usual gaps without an image, after which the folder counts as dead
_LONGEST_S = 3600  # and in any case after this


@dataclass(frozen=True)
class _Stored:
    """An image whose file is in the workspace, and which has no place in the sequence yet."""

    file: ImageFile
    arrival: Arrival
    kind: tuple[Axis, str]
    marks: Marks


def follow_images(
    caller: Caller,
    folder: ImageFolder,
    name: str,
    interval_s: float,
    stop: threading.Event,
    tell: Callable[[str], None],
) -> Iterator[pd.DataFrame]:
    """Yields the levels of new images, if a model reads them, until `stop` is set."""
    follower = ImageFollower(caller, folder, name, tell)
    with feeds.sole_follower(caller, follower.origin):
        tell(f"Following {follower.origin.name}, as the sequence '{follower.name}'.")
        while not stop.is_set():
            yield from follower.step()
            stop.wait(0 if follower.is_behind else interval_s)
        tell("Stopped.")


class ImageFollower:
    def __init__(
        self, caller: Caller, folder: ImageFolder, name: str, tell: Callable[[str], None]
    ) -> None:
        caller.supervisor()
        known = sector_named(caller, name)
        if known and known.volumes:
            raise Refusal(
                f"'{known.name}' is a sector with an outline. Give the images' sequence another "
                "name (--sector)."
            )
        self.caller, self.folder, self.tell = caller, folder, tell
        self.name = known.name if known else checked_name(name, "sector")
        identity = f"{folder.path}\n{self.name.casefold()}"
        self.origin = Origin(f"the images in {folder.path.name}", identity)
        self.finished: set[str] | None = None  # versions of files, read once the lock is held
        self.unassessed: set[int] = set()
        self.is_behind = False
        self.said: set[str] = set()  # what needs saying only once
        self.fault = ""

    def step(self) -> Iterator[pd.DataFrame]:
        """One look at the folder. A full disk or an absent database loses nothing."""
        self.is_behind = False
        try:
            self._look()
            yield from self._levels()
            self.fault = ""
        except Exception as error:
            if (cause := explain(error)) is None:
                raise
            if cause != self.fault:
                self._report(cause)
            self.fault = cause

    def _look(self) -> None:
        if self.finished is None:
            notes = self._notes()
            self.finished = set(notes.read_text().split()) if notes.exists() else set()
        before = self._state()
        try:
            due, trouble = self.folder.steady(self.finished), ""
        except OSError as error:
            due, trouble = [], f"The folder cannot be read: {error.strerror}."
        if trouble and trouble != before.trouble:
            self._report(trouble)
        state = replace(before, trouble=trouble)
        if due:
            dealt_with = len(self.finished)
            state = self._add(due[:_AT_ONCE], state)
            self.is_behind = len(due) > _AT_ONCE and len(self.finished) > dealt_with
        if state.has_clock and state.alive:  # minutes go by between two images
            ended_s = int(state.now_s - 2 * GRACE_S) // 60 * 60
            state = replace(state, minute_s=max(ended_s, state.minute_s))
        if state != before:
            feeds.save_state(self.caller, self.origin, state)

    def _add(self, files: Sequence[ImageFile], state: feeds.FeedState) -> feeds.FeedState:
        assert self.finished is not None
        workspace, skipped = self.caller.workspace, dict[ImageFile, str]()
        # Not `changing_files`, which looks at every file. The next import clears up what is left.
        with workspace.lock("files"):
            stored = self._store(files, skipped)
            if stored:
                known = sector_named(self.caller, self.name)
                kind = (known.axis, known.encoding) if known else mode(e.kind for e in stored)
                sequence = GrowingSequence(workspace, self.name, *kind)
                new = _place(sequence, stored, skipped)
                marks = sum((e.marks for e in stored if e.file not in skipped), np.zeros(256))
                with workspace.write() as db:
                    entry = feeds.import_of(db, self.origin)
                    sequence.save(db, entry.id, new, marks)
                    count = _describe(db, entry, sequence)
                if new:
                    self.unassessed.update(arrival.tick for arrival in new)
                    state = _heard(replace(state, images=count), sequence, new)
        done = [each.file.version for each in stored if each.file not in skipped]
        # Those that were skipped are tried again once they change, or after a restart.
        self.finished.update(done, (file.version for file in skipped))
        if skipped:
            more = f" So were {len(skipped) - 1:,} more." * (len(skipped) > 1)
            self._report(f"Skipped {next(iter(skipped.values()))}{more}")
        if done:
            feeds.save_state(self.caller, self.origin, state)
            note_finished(self._notes(), done)
        return state

    def _store(self, files: Sequence[ImageFile], skipped: dict[ImageFile, str]) -> list[_Stored]:
        workspace, stored = self.caller.workspace, []
        times = self.folder.times(files)
        numbers = self.folder.numbers() if None in times else {}
        for file, when in zip(files, times, strict=True):
            if isinstance(when, Refusal):
                skipped[file] = f"{file.name}: {when}"
                continue
            if when is not None and when > time.time() + DAY_S:
                skipped[file] = f"{file.name}: its time is more than a day ahead."
                continue
            try:
                content = self.folder.content(file)
                encoding, (suffix, marks) = describe(content)[0], examine(content)
            except Refusal as refusal:
                if self.folder.has_rested(file):
                    skipped[file] = f"{file.name}: {refusal}"
                continue
            name = workspace.put(content, suffix)
            tick = numbers[file.name] if when is None else when
            arrival = Arrival(file.name, tick, name, partial(read_whole, workspace, name))
            stored.append(
                _Stored(file, arrival, (Axis.of(timed=when is not None), encoding), marks)
            )
        return stored

    def _levels(self) -> Iterator[pd.DataFrame]:
        if not self.unassessed or (sector := sector_named(self.caller, self.name)) is None:
            return
        if sector.name in unchecked_names(self.caller):
            self._say_once(clock_reminder(sector.name))
        model = model_for(self.caller, sector.encoding)
        if model.damage:
            self._say_once(f"The images are stored. {model.damage}")
            self.unassessed.clear()
        for day in sorted({sector.axis.day(tick) for tick in self.unassessed}):
            levels = assess_day(self.caller, [sector], day, model, live=True)[sector.name].timeline
            yield export_table(sector, levels[levels["tick"].isin(self.unassessed)])
            self.unassessed = {tick for tick in self.unassessed if sector.axis.day(tick) != day}

    def _state(self) -> feeds.FeedState:
        fresh = feeds.FeedState(self.origin.name)
        return feeds.feed_states(self.caller).get(feeds.feed_key(self.origin), fresh)

    def _notes(self) -> Path:
        """They go by the import, so that a restart after its removal reads every file again."""
        with self.caller.workspace.write() as db:
            number = feeds.import_of(db, self.origin).id
        return self.caller.workspace.cache / "feeds" / f"{feeds.feed_key(self.origin)}-{number}.txt"

    def _report(self, message: str) -> None:
        self.tell(f"{spoken(int(time.time()))}: {message}")

    def _say_once(self, message: str) -> None:
        if message not in self.said:
            self.said.add(message)
            self.tell(message)


def _place(
    sequence: GrowingSequence, stored: list[_Stored], skipped: dict[ImageFile, str]
) -> list[Arrival]:
    """Those that the sequence does not have yet."""
    fitting: dict[int, _Stored] = {}
    for each in stored:
        name, (axis, encoding) = each.file.name, each.kind
        if axis != sequence.axis:
            has = "a time" if axis.timed else "no time in its name (--file-times takes the file's)"
            skipped[each.file] = f"{name}: it has {has}, unlike the images of '{sequence.name}'."
        elif encoding != sequence.encoding:
            skipped[each.file] = f"{name}: it is not of the same kind as '{sequence.name}'."
        elif (
            first := fitting.setdefault(each.arrival.tick, each)
        ).arrival.file != each.arrival.file:
            skipped[each.file] = f"{name}: it has the same time as {first.file.name}."
    in_order = [fitting[tick] for tick in sorted(fitting)]
    arrivals = sequence.recognise([each.arrival for each in in_order])
    if not sequence.axis.timed and any(map(sequence.clashes, arrivals)):
        arrivals = sequence.numbered_on(arrivals)
    for each, arrival in zip(in_order, arrivals, strict=True):
        if sequence.clashes(arrival):
            skipped[each.file] = sequence.clash(arrival)
    new = [arrival for arrival in arrivals if arrival.tick not in sequence.files]
    sequence.take(new)
    return new


def _heard(
    state: feeds.FeedState, sequence: GrowingSequence, new: list[Arrival]
) -> feeds.FeedState:
    """Late images are no sign of life."""
    now_s, latest = time.time(), max(arrival.tick for arrival in new)
    if not sequence.axis.timed:
        gap_s = now_s - state.heard_s if state.heard_s else 0
        state = replace(state, timed=False)
    elif latest > state.clock_s:
        gaps = np.diff(sorted(sequence.files)[-_GAPS - 1 :])
        gap_s = float(np.median(gaps)) if len(gaps) else 0
        state = replace(state, clock_s=latest, minute_s=max(latest // 60 * 60, state.minute_s))
    else:
        return state
    dead_after_s = min(max(feeds.DEAD_S, _MISSED * gap_s), _LONGEST_S)
    return replace(state, heard_s=now_s, dead_after_s=dead_after_s)


def _describe(db: Session, entry: Import, sequence: GrowingSequence) -> int:
    totals = select(func.count(), func.min(Image.tick), func.max(Image.tick))
    count, first, last = db.execute(totals.where(Image.import_id == entry.id)).one()
    if count:
        period = f"{sequence.axis.spoken(first)} to {sequence.axis.spoken(last)}"
        entry.summary = asdict(Summary(entry.name, plural(count, "image"), period, sequence.name))
    return count
