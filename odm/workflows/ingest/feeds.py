"""Live feeds in the workspace: one import each, which grows, and when each was last heard."""

import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from odm.airspace.tracks import airborne
from odm.errors import Refusal
from odm.sources.feeds.events import Feed, Origin
from odm.store.integrity import file_fault
from odm.store.schema import FEED_PREFIX, Import, Segment, Setting
from odm.store.tracks import (
    make_segments,
    merge_segments,
    segments_between,
    signs_of_life,
    stored_reports,
)
from odm.store.workspace import write_setting
from odm.times import spoken
from odm.words import plural
from odm.workflows.base.caller import Caller
from odm.workflows.ingest.imports import Summary

# With a page's own few seconds, a dead feed shows within two minutes.
DEAD_S = 90
_HOUR_S = 3600


@dataclass(frozen=True)
class FeedState:
    """A page compares it with the wall clock, so it also notices a follower that has died."""

    name: str
    heard_s: float = 0.0  # by the wall clock
    clock_s: float = 0.0  # the source's own time at that moment
    minute_s: int = 0  # the last minute that has been assessed
    trouble: str = ""
    images: int = 0  # how many a folder of images has brought
    timed: bool = True  # False for merely numbered images
    dead_after_s: float = DEAD_S  # longer for images that come minutes apart

    @property
    def has_clock(self) -> bool:
        """Whether it has told the time, which a live Overview goes by."""
        return self.timed and bool(self.heard_s)

    @property
    def silent_s(self) -> float:
        return max(time.time() - self.heard_s, 0)

    @property
    def alive(self) -> bool:
        return self.silent_s < self.dead_after_s

    @property
    def now_s(self) -> float:
        return self.clock_s + self.silent_s


def feed_key(feed: Origin) -> str:
    return hashlib.sha256(feed.identity.encode(errors="replace")).hexdigest()[:32]


@contextmanager
def sole_follower(caller: Caller, feed: Origin) -> Iterator[None]:
    caller.supervisor()
    lock = FileLock(caller.workspace.root / "locks" / f"feed-{feed_key(feed)}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise Refusal(f"Another `odm follow` is following {feed.name} already.") from None
    try:
        yield
    finally:
        lock.release()


def feed_states(caller: Caller) -> dict[str, FeedState]:
    """By `feed_key`. Removing a feed's import removes it from here."""
    caller.user()
    query = select(Setting.key, Setting.value).join(Import, Import.digest == Setting.key)
    with caller.workspace.read() as db:
        rows = db.execute(query.where(Setting.key.startswith(FEED_PREFIX)).order_by(Import.id))
        return {key.removeprefix(FEED_PREFIX): FeedState(**value) for key, value in rows}


def save_state(caller: Caller, feed: Origin, state: FeedState) -> None:
    caller.supervisor()
    with caller.workspace.write() as db:
        import_of(db, feed)
        write_setting(db, FEED_PREFIX + feed_key(feed), asdict(state))


def append(
    caller: Caller,
    feed: Feed,
    reports: pd.DataFrame,
    alive_s: NDArray[np.int64],
    ended_s: list[int],
) -> list[int]:
    """Store what the feed's import does not hold yet, and return the days that have changed."""
    caller.supervisor()
    workspace = caller.workspace
    times_s = np.concatenate([reports["time_ms"].to_numpy() // 1000, alive_s, ended_s])
    if not len(times_s):
        return []
    start_s, end_s = int(times_s.min()) - 60, int(times_s.max()) + 1
    # Not `changing_files`, which looks at every file. What a failure leaves goes at the next merge.
    with workspace.lock("files"):
        with workspace.write() as db:
            import_id = import_of(db, feed).id
        own = [s for s in segments_between(workspace, start_s, end_s) if s.import_id == import_id]
        # A damaged file is for its readers to report. It must not keep new reports out.
        sound = [segment for segment in own if not file_fault(workspace.files / segment.file)]
        stored = stored_reports(workspace, sound, start_s, end_s)
        both = pd.concat([stored, reports], ignore_index=True)
        new = both[~both.duplicated()].loc[len(stored) :]
        with_traffic_s = -(-both["time_ms"].to_numpy()[airborne(both)] // 60_000) * 60
        alive_s = np.setdiff1d(alive_s, np.append(with_traffic_s, signs_of_life(own)))
        ended_s = [t for t in ended_s if not any(s.first_s <= t <= s.last_s for s in own)]
        made = make_segments(new, alive_s, ended_s)
        for content in made.contents:
            workspace.put(content, ".parquet")
        with workspace.write() as db:
            for segment in made.segments:
                segment.import_id = import_id
            db.add_all(made.segments)
            _describe(db, db.get_one(Import, import_id))
    return [segment.day for segment in made.segments]


def compact(caller: Caller, feed: Feed, before_s: int) -> None:
    """Merge the small segments of each hour that ended before `before_s`."""
    caller.supervisor()
    workspace = caller.workspace
    with workspace.changing_files():
        with workspace.read() as db:
            small = (
                select(Segment.id, Segment.last_s // _HOUR_S)
                .join(Import)
                .where(
                    Import.digest == FEED_PREFIX + feed_key(feed),
                    Segment.last_s < before_s // _HOUR_S * _HOUR_S,
                    Segment.last_s - Segment.first_s < 2 * _HOUR_S,
                )
            )
            by_hour = defaultdict(list)
            for segment_id, hour in db.execute(small):
                by_hour[hour].append(segment_id)
        for ids in (ids for ids in by_hour.values() if len(ids) > 1):
            with workspace.read() as db:
                parts = list(db.scalars(select(Segment).where(Segment.id.in_(ids))))
            if any(file_fault(workspace.files / part.file) for part in parts):
                continue
            merged = merge_segments(workspace, parts)
            with workspace.write() as db:
                db.execute(delete(Segment).where(Segment.id.in_(ids)))
                db.add(merged)


def import_of(db: Session, feed: Origin) -> Import:
    digest = FEED_PREFIX + feed_key(feed)
    if (entry := db.scalar(select(Import).filter_by(digest=digest))) is None:
        name = f"Live: {feed.name}"
        db.add(
            entry := Import(name=name, digest=digest, summary=asdict(Summary(name, "nothing yet")))
        )
        write_setting(db, digest, asdict(FeedState(feed.name)))
        db.flush()
    return entry


def _describe(db: Session, entry: Import) -> None:
    totals = select(func.sum(Segment.rows), func.min(Segment.first_s), func.max(Segment.last_s))
    rows, first_s, last_s = db.execute(totals.filter_by(import_id=entry.id)).one()
    if rows is not None:
        period = f"{spoken(first_s)} to {spoken(last_s)}"
        entry.summary = asdict(Summary(entry.name, plural(rows, "report"), period))
