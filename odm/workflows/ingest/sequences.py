"""Adding images to a sequence: where each goes, and which of them it has already."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import exists, insert, select, update
from sqlalchemy.orm import Session

from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.backgrounds import Marks, background_for
from odm.imaging.encoding import origin_words
from odm.imaging.likeness import is_small_copy_of, same_pixels
from odm.store.images import read_framing, write_framing
from odm.store.integrity import read_whole
from odm.store.schema import FrozenScene, Image, SectorRow
from odm.store.workspace import Workspace
from odm.threads import side_by_side
from odm.workflows.assess.replays import PRECEDING_IMAGES, Replay
from odm.workflows.base.sectors import sector_rows
from odm.workflows.ingest.framings import set_checked


@dataclass(frozen=True)
class Arrival:
    name: str  # as the user knows it
    tick: int
    file: str
    read: Callable[[], bytes]


class GrowingSequence:
    """A sequence, stored or not yet, and what is about to change in it.

    All comparing is done before `save`, so that no vote has to wait for it. The workspace's lock
    on files must be held throughout.
    """

    def __init__(self, workspace: Workspace, name: str, axis: Axis, encoding: str) -> None:
        self.workspace, self.axis, self.encoding = workspace, axis, encoding
        self.files: dict[int, str] = {}  # by tick
        self._imports: dict[int, set[int | None]] = defaultdict(set)  # None is the one under way
        self._originals: dict[tuple[int, str], str] = {}  # by tick and small copy
        with workspace.read() as db:
            row = sector_rows(db).get(name.casefold())
            self.name = row.name if row else name
            self.id = row.id if row else None
            if row:
                _require_kind(row, axis, encoding)
                own = select(Image.tick, Image.file, Image.import_id).filter_by(sector_id=row.id)
                for tick, file, import_id in db.execute(own):
                    self.files[tick] = file
                    self._imports[tick].add(import_id)
            scenes = select(FrozenScene.id, FrozenScene.tick, FrozenScene.images)
            scenes = scenes.filter_by(sector=self.name, axis=axis, encoding=encoding)
            self._frozen = db.execute(scenes).all()
        self._stored = dict(self.files)
        self._refrozen: dict[int, list[str]] = {}

    def recognise(self, arrivals: Sequence[Arrival]) -> list[Arrival]:
        """One whose pixels are stored under other bytes takes that file. One that is stored as
        a small copy takes the copy's place, also in the scenes that were frozen for rating.
        """
        by_tick = {arrival.tick: arrival for arrival in arrivals}
        order = sorted(self.files.keys() | by_tick.keys())
        position = {tick: i for i, tick in enumerate(order)}
        runs = {
            number: list(zip(order[end - len(files) : end], files, strict=True))
            for number, tick, files in self._frozen
            if (end := position.get(tick, -1) + 1) >= len(files)
        }
        held = {*self._stored.items(), *(pair for run in runs.values() for pair in run)}
        others = [(t, file) for t, file in held if t in by_tick and by_tick[t].file != file]

        def compare(pair: tuple[int, str]) -> tuple[bool, bool]:
            stored, new = read_whole(self.workspace, pair[1]), by_tick[pair[0]].read()
            copy = is_small_copy_of(stored, new)
            return copy, not copy and same_pixels(stored, new)

        for (tick, file), (copy, same) in zip(others, side_by_side(compare, others), strict=True):
            if copy:
                self._originals[tick, file] = by_tick[tick].file
            if copy and self.files.get(tick) == file:
                self.files[tick] = by_tick[tick].file
            elif same and self.files.get(tick) == file:
                by_tick[tick] = replace(by_tick[tick], file=file)
        for number, run in runs.items():
            if any(pair in self._originals for pair in run):
                self._refrozen[number] = [self._originals.get(pair, pair[1]) for pair in run]
        return [by_tick[arrival.tick] for arrival in arrivals]

    def copy_of(self, arrival: Arrival) -> str | None:
        """The small copy that a recognised arrival replaces."""
        stored = self._stored.get(arrival.tick, "")
        return stored if self._originals.get((arrival.tick, stored)) == arrival.file else None

    def leave_out(self, imports: Collection[int]) -> None:
        """These are about to be removed, so their pictures are in nobody's way."""
        for tick in [tick for tick in self.files if self._imports[tick].issubset(imports)]:
            del self.files[tick]

    def clashes(self, arrival: Arrival) -> bool:
        return self.files.get(arrival.tick, arrival.file) != arrival.file

    def clash(self, arrival: Arrival) -> str:
        when = self.axis.spoken(arrival.tick)
        return f"{arrival.name}: '{self.name}' has a different picture as {when}."

    def numbered_on(self, arrivals: Iterable[Arrival]) -> list[Arrival]:
        """After the last image, except for those that the sequence has under any number."""
        ticks, used = defaultdict(list), Counter[str]()
        for tick, file in sorted(self.files.items()):
            ticks[file].append(tick)
        last, placed = max(self.files), []
        for arrival in arrivals:
            known = ticks[arrival.file][used[arrival.file] :]
            used[arrival.file] += 1
            last += not known
            placed.append(replace(arrival, tick=known[0] if known else last))
        return placed

    def take(self, arrivals: Iterable[Arrival]) -> None:
        for arrival in arrivals:
            self.files[arrival.tick] = arrival.file
            self._imports[arrival.tick].add(None)

    def replays(self, arrivals: Iterable[Arrival]) -> Iterator[Replay]:
        position = {tick: i for i, tick in enumerate(sorted(self.files))}
        files = [self.files[tick] for tick in position]
        for arrival in arrivals:
            at = position[arrival.tick]
            run = tuple(files[max(at - PRECEDING_IMAGES, 0) : at + 1])
            yield Replay(self.name, arrival.tick, self.axis, images=run, encoding=self.encoding)

    def save(
        self, db: Session, import_id: int | None, arrivals: Sequence[Arrival], marks: Marks
    ) -> None:
        """Without an import, the arrivals only take the place of their small copies."""
        framing = read_framing(db, self.name)
        if self.id is None:
            if other := sector_rows(db).get(self.name.casefold()):  # an outline, drawn meanwhile
                _require_kind(other, self.axis, self.encoding)
            db.add(row := SectorRow(name=self.name, axis=self.axis, encoding=self.encoding))
            db.flush()
            self.id = row.id
            set_checked(db, self.name, checked=False)
            framing = framing if self._frozen else replace(framing, background=None)
        if framing.background is None:
            write_framing(db, self.name, replace(framing, background=background_for(marks)))
        self._save_originals(db)
        if import_id is not None and arrivals:
            owner = {"import_id": import_id, "sector_id": self.id}
            rows = [
                {**owner, "tick": a.tick, "day": self.axis.day(a.tick), "file": a.file}
                for a in arrivals
            ]
            db.execute(insert(Image), rows)

    def _save_originals(self, db: Session) -> None:
        for (tick, copy), original in self._originals.items():
            for import_id in self._imports[tick] - {None}:
                row = update(Image).filter_by(import_id=import_id, sector_id=self.id, tick=tick)
                db.execute(row.filter_by(file=copy).values(file=original))
        for number, files in self._refrozen.items():
            if (scene := db.get(FrozenScene, number)) is None:
                continue  # it has gone with its votes
            twin = (FrozenScene.sector == scene.sector, FrozenScene.tick == scene.tick)
            if not db.scalar(select(exists().where(*twin, FrozenScene.digest == files[-1]))):
                scene.digest = files[-1]
            scene.images = files
        self._originals, self._refrozen = {}, {}


def _require_kind(row: SectorRow, axis: Axis, encoding: str) -> None:
    if row.volumes:
        fault = "is a sector with an outline"
    elif row.axis != axis:
        own, theirs = ("times", "none") if row.axis.timed else ("no times", "times")
        fault = f"holds images with {own}, and these have {theirs}"
    elif row.encoding != encoding:
        fault = f"holds images {origin_words(row.encoding)}, and these are {origin_words(encoding)}"
    else:
        return
    raise Refusal(f"'{row.name}' {fault}. Give these images another name.")
