"""What every feed is, and what it yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Event

from odm.sources.recording import Recording

RETRY_S = 2.0


@dataclass(frozen=True)
class Heard:
    recording: Recording
    clock_s: float  # the source's own time. One whose clock stands still is dead
    when_stored: Callable[[], None] | None = None  # asks for the reports to be stored at once


@dataclass(frozen=True)
class Trouble:
    message: str  # names no password or key


Events = Iterator[Heard | Trouble]
# Runs until the event is set. Also takes the source's clock when it was last heard, or 0.
Listen = Callable[[Event, float], Events]


@dataclass(frozen=True)
class Origin:
    name: str  # fit to show and to store
    identity: str  # the same after a restart. Only its hash is stored


@dataclass(frozen=True)
class Feed(Origin):
    listen: Listen
