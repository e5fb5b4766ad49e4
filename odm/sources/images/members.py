"""The files in a folder or zip, and the images in them. Nothing is ever extracted to disk."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from PIL import Image

from odm.errors import Refusal
from odm.imaging.backgrounds import Marks, marks_of
from odm.imaging.encoding import SIZE_PX
from odm.imaging.pictures import FORMATS, upright
from odm.imaging.png import ENCODING_KEY, FOREIGN
from odm.sources.files import UNPACKING_ERRORS, is_litter, quoted

MAX_FILES = 50_000
MAX_FILE_BYTES = 50_000_000
MAX_ARCHIVE_BYTES = 4_000_000_000  # unpacked
MAX_PIXELS = 25_000_000


@dataclass(frozen=True)
class Member:
    size: int
    open: Callable[[], IO[bytes]]

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise Refusal(f"The file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
        try:
            with self.open() as stream:
                return stream.read(self.size)
        except UNPACKING_ERRORS as error:
            raise Refusal("The file cannot be read: it is damaged, locked or encrypted.") from error


@contextmanager
def open_members(path: Path) -> Iterator[dict[str, Member]]:
    """The files by their relative path, without those that desktops hide there."""
    if path.is_dir():
        names = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
        found = list(islice((name for name in names if not is_litter(name)), MAX_FILES + 1))
        _check_count(len(found))
        yield {n: Member((path / n).stat().st_size, partial(io.FileIO, path / n)) for n in found}
        return
    try:
        archive = zipfile.ZipFile(path)
    except FileNotFoundError as error:
        raise Refusal("No such folder or file.") from error
    except UNPACKING_ERRORS as error:
        raise Refusal("This is neither a folder nor a complete zip archive.") from error
    with archive:
        yield _zip_members(archive)


def _zip_members(archive: zipfile.ZipFile) -> dict[str, Member]:
    members = {}
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        if name.startswith("/") or name[1:3] == ":/" or ".." in name.split("/"):
            raise Refusal(f"The path {quoted(name)} leads out of the archive. Pack it again.")
        if name in members:
            raise Refusal(f"The archive holds {quoted(name)} twice. Pack it again.")
        if name and not name.endswith("/") and not is_litter(name):
            members[name] = Member(info.file_size, partial(archive.open, info))
    _check_count(len(members))
    if sum(member.size for member in members.values()) > MAX_ARCHIVE_BYTES:
        raise Refusal(
            f"The archive unpacks to more than {MAX_ARCHIVE_BYTES // 10**9} GB. Split it."
        )
    return members


def _check_count(files: int) -> None:
    if files > MAX_FILES:
        raise Refusal(f"There are more than {MAX_FILES:,} files. Import them in parts.")


def describe(content: bytes) -> tuple[str, tuple[int, int]]:
    """An image's encoding and size, from its header alone."""
    with (
        _decoding(),
        warnings.catch_warnings(action="ignore"),  # Pillow's own, laxer limit on pixels
        Image.open(io.BytesIO(content), formats=FORMATS) as image,
    ):
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        # An image that was resized no longer shows what its encoding promises.
        named = image.size == (SIZE_PX, SIZE_PX) and image.info.get(ENCODING_KEY)
        return str(named or FOREIGN)[:100], image.size


def examine(content: bytes) -> tuple[str, Marks]:
    """The suffix and the marks of an image that `describe` has let pass. Threads may call it.

    An image that is damaged past its header is only refused here.
    """
    with _decoding():
        return ".jpg" if content.startswith(b"\xff\xd8") else ".png", marks_of(upright(content))


def is_image(name: str) -> bool:
    return name.lower().endswith((".png", ".jpg", ".jpeg"))


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        raise Refusal(f"The image has more than the limit of {MAX_PIXELS:,} pixels.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise Refusal("This is not a complete PNG or JPEG image.") from error
