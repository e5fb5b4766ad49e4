"""Getting at a file's content within limits, and naming the file when that fails."""

import bz2
import gzip
import hashlib
import io
import lzma
import math
import re
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any

import msgspec

from odm.errors import Refusal

MAX_BYTES = 500_000_000  # of what is read at once, packed or unpacked
MAX_STREAMED_BYTES = 100_000_000_000  # so that a small archive cannot keep us unpacking for days
MAX_ROWS = 10_000_000
MAX_COLUMNS = 500
USUAL_ENCODING = "windows-1252"  # of text that is not Unicode

_HEAD_BYTES = 2**20
_ASK_ENCODING = "choose its character set (--encoding windows-1250)."

ZIP_MAGIC = b"PK\x03\x04"
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
# What the standard library raises on damaged, encrypted or exotically packed archives.
UNPACKING_ERRORS = (
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
)
_PACKINGS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Begin every refusal with the file, or the part of it, that is being read."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from refusal


def quoted(value: object) -> str:
    """A user's value, short enough for a message."""
    text = " ".join(str(value).split())
    return f"'{text}'" if len(text) <= 60 else f"'{text[:57]}...'"


class Content:
    """A file's unpacked bytes, to be read once from start to end. Its `head` shows the format."""

    def __init__(self, stream: IO[bytes], limit: int, *, packed: bool) -> None:
        self._stream, self._limit, self._packed = stream, limit, packed
        self._size, self._hash = 0, hashlib.sha256()
        self.head = self._more(_HEAD_BYTES)
        self._ahead = io.BytesIO(self.head)
        if not self.head or self.head.isspace():
            raise Refusal("The file is empty.")
        if self.head[257:262] == b"ustar":
            raise Refusal("This is a tar archive. Unpack it and import the files.")
        if self.head.startswith(_OLD_OFFICE_MAGIC):
            raise Refusal("This is an old or encrypted Office file. Save it as .xlsx or CSV.")

    @property
    def fingerprint(self) -> str:
        """As `fingerprint` gives it, once all has been read."""
        return self._hash.hexdigest()[:32]

    def read(self, size: int) -> bytes:
        """Less only at the end."""
        data = self._ahead.read(size)
        if lacking := size - len(data):
            self._ahead = io.BytesIO(self._more(max(lacking, _HEAD_BYTES)))
            data += self._ahead.read(lacking)
        return data

    def rest(self, before: bytes = b"") -> bytes:
        """All that is left, after `before`, for a format that cannot be read in pieces."""
        whole = before + self.read(max(MAX_BYTES - len(before), 0) + 1)
        check_size(len(whole), MAX_BYTES)
        return whole

    @contextmanager
    def seekable(self, scratch: Path | None) -> Iterator[IO[bytes]]:
        """All of it, for a format that is read from its end."""
        with tempfile.SpooledTemporaryFile(
            _HEAD_BYTES, dir=str(scratch) if scratch else None
        ) as copy:
            while data := self.read(_HEAD_BYTES):
                copy.write(data if self._packed else b"")
            yield copy if self._packed else self._stream

    def _more(self, size: int) -> bytes:
        with _unpacking() if self._packed else _reading():
            data = self._stream.read(min(size, self._limit + 1))
        self._size += len(data)
        check_size(self._size, self._limit)
        self._hash.update(data)
        return data


@contextmanager
def opened(source: Path | bytes, limit: int = MAX_STREAMED_BYTES) -> Iterator[Content]:
    """Unpacked, if it is compressed or a zip of one file."""
    with ExitStack() as stack:
        file = io.BytesIO(source) if isinstance(source, bytes) else _open(source, limit)
        stack.enter_context(file)
        with _unpacking():
            stream = stack.enter_context(_unpacked(file, limit))
        yield Content(stream, limit, packed=stream is not file)


def read_content(path: Path, limit: int = MAX_BYTES) -> bytes:
    return unpack(read_bytes(path, limit), limit)


def read_bytes(path: Path, limit: int) -> bytes:
    with _open(path, limit) as file, _reading():
        return file.read()


def unpack(packed: bytes, limit: int) -> bytes:
    with opened(packed, limit) as content:
        return content.rest()


def _open(path: Path, limit: int) -> IO[bytes]:
    with _reading():
        if not path.is_file():
            raise Refusal("This is a folder, not a file." if path.is_dir() else "No such file.")
        check_size(path.stat().st_size, limit)
        return path.open("rb")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(f"The file cannot be read ({error.strerror}).") from error


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except UNPACKING_ERRORS as error:
        raise Refusal(
            "The file cannot be unpacked: it is cut short, damaged or encrypted. Copy it again."
        ) from error


def _unpacked(file: IO[bytes], limit: int) -> IO[bytes]:
    start = file.read(8)
    file.seek(0)
    for magic, opener in _PACKINGS.items():
        if start.startswith(magic):
            return opener(file)
    if start.startswith(ZIP_MAGIC):
        archive = zipfile.ZipFile(file)
        size = sum(member.file_size for member in archive.infolist())
        if "xl/workbook.xml" in archive.namelist():
            check_size(size, min(limit, MAX_BYTES))
            file.seek(0)
            return file
        check_size(size, limit)
        members = [m for m in archive.infolist() if not (m.is_dir() or is_litter(m.filename))]
        if len(members) != 1:
            raise Refusal(
                f"This is an archive of {len(members)} files, not an .xlsx workbook. "
                "Unpack it and import the files, or save the workbook as .xlsx or CSV."
            )
        return archive.open(members[0])
    return file


def fingerprint(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise Refusal(
            f"The file holds more than the limit of {limit // 10**6:,} MB. Split it into parts."
        )


def check_shape(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise Refusal(
            f"The table has {rows:,} rows and {columns:,} columns. The limits are {MAX_ROWS:,} "
            f"and {MAX_COLUMNS}. Split it into parts."
        )


def check_positions(count: int) -> None:
    """Of a recording that is to be in memory all at once."""
    if count > MAX_ROWS:
        raise Refusal(
            f"It has more than {MAX_ROWS:,} positions, which is the limit for this use. "
            "Split it into parts."
        )


def is_litter(name: str) -> bool:
    """Whether a path is one of the hidden files that desktops leave in folders and archives."""
    parts = PurePosixPath(name).parts
    return any(part == "__MACOSX" or (part[0] == "." and part != "..") for part in parts)


def decode(content: bytes, encoding: str | None, *, start: bool = True) -> tuple[str, list[str]]:
    """The text and, unless it is Unicode, a note that shows how its names came out.

    Older encodings cannot be told apart, so the user's, or else Windows-1252, is taken. Only at
    the `start` of a file do zero bytes show UTF-16, or that it is no text.
    """
    with suppress(UnicodeDecodeError):
        if not (start and b"\0" in content[:4000]):
            return content.decode("utf-8-sig" if start else "utf-8"), []
    import charset_normalizer

    encoding = encoding or USUAL_ENCODING
    allowed = ["utf_8", "utf_16", encoding] if start else [encoding]
    matches = charset_normalizer.from_bytes(content, cp_isolation=allowed, threshold=math.inf)
    # The library ranks by how much a text looks like prose, which a table does not.
    match = min(matches, key=lambda match: not match.encoding.startswith("utf"), default=None)
    if match is None or "\0" in (text := str(match))[: 1000 * start]:
        raise Refusal(
            f"The file is in no known binary format, and is not text in Unicode or {encoding}. "
            f"If it is text, {_ASK_ENCODING}"
        )
    if match.encoding.startswith("utf") or text.isascii():
        return text, []
    lines = "\n".join(line for line in text.splitlines() if not line.isascii())
    words = Counter(w for w in re.split(r'[\s,;|"]', lines[:1_000_000]) if not w.isascii())
    names = ", ".join(quoted(word) for word, _ in words.most_common(20))
    return text, [f"Not Unicode, so read as {encoding}: {names}. If that is wrong, {_ASK_ENCODING}"]


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """With their numbers, and without comments, empty rows and the mark that ends a DOS file."""
    for number, line in enumerate(text.splitlines(), start=1):
        if (line := line.rstrip("; \t\x1a").strip()) and not line.startswith("#"):
            yield number, line


def json_documents(text: str, first_line: int = 1) -> list[Any]:
    """The JSON values in a text: one, one a line, or several that each span many lines."""
    if "NaN" in text or "Infinity" in text:  # not JSON, but Python writes them
        text = re.sub(r'("(?:[^"\\]|\\.)*+"?)|NaN|-?Infinity', lambda m: m[1] or "null", text)
    try:
        return msgspec.json.Decoder().decode_lines(text)
    except msgspec.DecodeError as error:
        offset = re.search(r"byte (\d+)", str(error))
        line = text.encode()[: int(offset[1]) if offset else None].rstrip().count(b"\n")
        line += first_line
        cause = str(error).partition(" (byte")[0]  # which counts from the start of a piece
        raise Refusal(f"The JSON is cut short or damaged at line {line} ({cause}).") from error
    except RecursionError as error:
        raise Refusal("The JSON is nested too deeply.") from error
