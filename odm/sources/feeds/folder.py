"""A folder into which recordings are written, whole or bit by bit."""

import time
from functools import partial
from pathlib import Path
from threading import Event

from odm.errors import Refusal
from odm.sources.feeds.events import Events, Heard, Trouble
from odm.sources.files import fingerprint, naming, read_content
from odm.sources.images.members import is_image
from odm.sources.tracks.asterix.pcap import PCAP_MAGICS, whole_packets_end
from odm.sources.tracks.formats import ReadOptions, Recording, parse_recording

GROWING_S = 20  # a file that never stops changing is read this often
FINISHED_S = 30  # a file that has not changed for so long is no longer being written

_LINES = (".csv", ".tsv", ".txt", ".log", ".sbs", ".jsonl", ".ndjson")
_UNFINISHED = (".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload", ".swp")


def listen(
    folder: Path,
    options: ReadOptions,
    interval_s: float,
    memory: Path,
    stop: Event,
    last_clock_s: float,
) -> Events:
    """A file that changes is read again, so whoever stores the reports must drop known ones."""
    notes = memory / f"{_hashed(str(folder))}.txt"
    finished = set(notes.read_text().split()) if notes.exists() else set()
    changed: dict[Path, tuple[str, float]] = {}  # each file's version, and when it took that on
    waiting: dict[Path, float] = {}  # since when a file has had something unread
    clock_s = last_clock_s
    while not stop.is_set():
        try:
            versions = _versions(folder)
        except OSError as error:
            versions = {}
            yield Trouble(f"The folder cannot be read: {error.strerror}.")
        now = time.monotonic()
        previous, changed = changed, {}
        for path, version in versions.items():
            if version in finished or stop.is_set():
                continue
            steady = path in previous and previous[path][0] == version
            changed[path] = previous[path] if steady else (version, now)
            if not steady:
                waiting.setdefault(path, now)
            whole = now - changed[path][1] >= FINISHED_S
            if not (whole or (path in waiting and (steady or now - waiting[path] >= GROWING_S))):
                continue
            waiting.pop(path, None)
            try:
                recording, complete = _read(path, options, whole=whole)
            except Exception as error:  # whatever is wrong with one file, the others go on
                if whole:
                    finished.add(version)  # until it changes, or until a restart with new options
                    cause = error if isinstance(error, Refusal) else f"{path.name}: {error!r}"
                    yield Trouble(f"Skipped {cause}")
                continue
            clock_s = max(clock_s, _latest_s(recording, clock_s))
            finished.update([version] * complete)
            yield Heard(recording, clock_s, partial(note_finished, notes, [version] * complete))
        stop.wait(interval_s)


def _versions(folder: Path) -> dict[Path, str]:
    """Oldest first."""
    found = []
    for path in folder.iterdir():
        if not path.name.startswith((".", "~")) and path.suffix.lower() not in _UNFINISHED:
            try:
                if path.is_file() and (stat := path.stat()).st_size:
                    found.append((stat.st_mtime_ns, path, stat.st_size))
            except OSError:  # moved away just now
                continue
    return {path: version_of(path.name, size, ns) for ns, path, size in sorted(found)}


def _read(path: Path, options: ReadOptions, *, whole: bool) -> tuple[Recording, bool]:
    """What has been written so far, and whether that is all.

    A line that is cut short would be read as wrong numbers. A capture is written in buffers, so it
    may rest in the middle of a packet for any time.
    """
    with naming(path.name):
        if is_image(path.name):
            raise Refusal("This is an image. To follow images, name their sequence (--sector).")
        content = read_content(path)
        end = len(content)
        if content.startswith(PCAP_MAGICS):
            end = whole_packets_end(content)
        elif not whole and path.suffix.lower() in _LINES:
            end = content.rfind(b"\n") + 1
        return parse_recording(content[:end], path.name, options), whole or end == len(content)


def _latest_s(recording: Recording, clock_s: float) -> float:
    """One row with a wrong year must not set the clock, or no later file would count as life."""
    times_s = recording.reports["time_ms"].to_numpy() / 1000
    times_s = times_s[times_s < time.time() + 86_400]
    # Of an empty sky, only the end of its minute is known.
    alive_s = min(recording.alive_s.max(initial=0), time.time())
    return float(max(times_s.max(initial=clock_s), alive_s))


def note_finished(notes: Path, versions: list[str]) -> None:
    notes.parent.mkdir(parents=True, exist_ok=True)
    with notes.open("a") as file:
        file.writelines(f"{version}\n" for version in versions)


def version_of(name: str, size: int, changed_ns: int) -> str:
    return _hashed(f"{name} {size} {changed_ns}")


def _hashed(text: str) -> str:
    return fingerprint(text.encode(errors="replace"))[:20]
