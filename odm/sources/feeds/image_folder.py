"""A folder into which images are written: which are complete, and when each was taken."""

import io
import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from odm.errors import Refusal
from odm.sources.feeds.folder import FINISHED_S, version_of
from odm.sources.files import is_litter
from odm.sources.images.file_names import natural, numbers_in_names, times_in_names
from odm.sources.images.members import Member, is_image
from odm.sources.recording import ReadOptions

_ENDINGS = (b"IEND\xaeB`\x82", b"\xff\xd9")  # of a PNG and of a JPEG


@dataclass(frozen=True)
class ImageFile:
    name: str  # the path within the folder
    size: int
    written_ns: int

    @property
    def version(self) -> str:
        return version_of(self.name, self.size, self.written_ns)


def holds_only_images(path: Path) -> bool:
    """Whether it is a folder with images, and with no file that could be a recording."""
    found = False
    with suppress(OSError, ValueError):
        for name, _ in _files(path):
            if not (
                is_image(name) or "/" in name or name.lower().startswith(("labels.", "thumbs."))
            ):
                return False
            found |= is_image(name)
    return found


class ImageFolder:
    def __init__(self, path: Path, options: ReadOptions, *, file_times: bool = False) -> None:
        if not path.is_dir():
            raise Refusal("Images can only be followed in a folder that exists.")
        self.path, self.options, self.file_times = path.resolve(), options, file_times
        self._since: dict[ImageFile, float] = {}  # when each was first seen as it is now

    def steady(self, finished: Collection[str]) -> list[ImageFile]:
        """Those that have not changed since the last look, oldest first, but for these versions."""
        now, before, self._since = time.monotonic(), self._since, {}
        for name, entry in _files(self.path):
            with suppress(OSError):  # moved away just now
                if is_image(name) and (stat := entry.stat()).st_size:
                    file = ImageFile(name, stat.st_size, stat.st_mtime_ns)
                    self._since[file] = before.get(file, now)
        due = [file for file in self._since if file in before and file.version not in finished]
        return sorted(due, key=lambda file: (file.written_ns, natural(file.name)))

    def has_rested(self, file: ImageFile) -> bool:
        """Whether it is no longer being written, so that a fault in it is there to stay."""
        return time.monotonic() - self._since[file] >= FINISHED_S

    def content(self, file: ImageFile) -> bytes:
        """Its end is looked for, because a JPEG whose rest is still zeros would decode."""
        path = self.path / file.name
        content = Member(file.size, partial(io.FileIO, path)).read()
        with suppress(OSError):
            same = ImageFile(file.name, (stat := path.stat()).st_size, stat.st_mtime_ns) == file
            if same and (content.endswith(_ENDINGS) or self.has_rested(file)):
                return content
        raise Refusal("The file keeps changing.")

    def times(self, files: Sequence[ImageFile]) -> list[int | Refusal | None]:
        """For each its time, why that cannot be read, or None if it has none."""
        if self.file_times:
            return [file.written_ns // 10**9 for file in files]
        with suppress(Refusal):
            if times := times_in_names([file.name for file in files], self.options)[0]:
                return list(times)
        return [self._time(file) for file in files]

    def numbers(self) -> dict[str, int]:
        """By name, as an import of the whole folder would number them."""
        names = sorted(file.name for file in self._since)
        return dict(zip(names, numbers_in_names(names)[0], strict=True))

    def _time(self, file: ImageFile) -> int | Refusal | None:
        try:
            times = times_in_names([file.name], self.options)[0]
        except Refusal as refusal:
            return refusal
        return times[0] if times else None


def _files(folder: Path, within: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as listing:
        entries = [e for e in listing if not (is_litter(e.name) or e.name.startswith("~"))]
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            with suppress(OSError):  # moved away just now, or somebody else's
                yield from _files(Path(entry.path), f"{within}{entry.name}/")
        elif entry.is_file():
            yield within + entry.name, entry
