"""Getting at a file's content within limits, and naming the file when that fails."""

import bz2
import gzip
import hashlib
import io
import lzma
import math
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

import charset_normalizer
import msgspec

from odm.errors import Refusal

MAX_BYTES = 500_000_000  # of one file, packed or unpacked
MAX_ROWS = 10_000_000
MAX_COLUMNS = 500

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
_PACKINGS: dict[bytes, Callable[[io.BytesIO], Any]] = {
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


def read_content(path: Path, limit: int = MAX_BYTES) -> bytes:
    """A file's bytes, unpacked if it is compressed or a zip of one file."""
    return unpack(read_bytes(path, limit), limit)


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if not path.is_file():
            raise Refusal("This is a folder, not a file." if path.is_dir() else "No such file.")
        check_size(path.stat().st_size, limit)
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"The file cannot be read ({error.strerror}).") from error


def unpack(content: bytes, limit: int) -> bytes:
    try:
        content = _unpacked(content, limit)
    except UNPACKING_ERRORS as error:
        raise Refusal(
            "The file cannot be unpacked: it is cut short, damaged or encrypted. Copy it again."
        ) from error
    if not content or content.isspace():
        raise Refusal("The file is empty.")
    if content[257:262] == b"ustar":
        raise Refusal("This is a tar archive. Unpack it and import the files.")
    if content.startswith(_OLD_OFFICE_MAGIC):
        raise Refusal("This is an old or encrypted Office file. Save it as .xlsx or CSV.")
    return content


def _unpacked(content: bytes, limit: int) -> bytes:
    for magic, opener in _PACKINGS.items():
        if content.startswith(magic):
            with opener(io.BytesIO(content)) as stream:
                content = stream.read(limit + 1)
            check_size(len(content), limit)
            return content
    if content.startswith(ZIP_MAGIC):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), limit)
            if "xl/workbook.xml" in archive.namelist():
                return content
            members = [m for m in archive.infolist() if not (m.is_dir() or is_litter(m.filename))]
            if len(members) != 1:
                raise Refusal(
                    f"This is an archive of {len(members)} files, not an .xlsx workbook. "
                    "Unpack it and import the files, or save the workbook as .xlsx or CSV."
                )
            with archive.open(members[0]) as stream:
                return stream.read(members[0].file_size)
    return content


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


def is_litter(name: str) -> bool:
    """Whether a path is one of the hidden files that desktops leave in folders and archives."""
    parts = PurePosixPath(name).parts
    return any(part == "__MACOSX" or (part[0] == "." and part != "..") for part in parts)


def decode(content: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """The text and, unless it is Unicode, a note that shows how its names came out.

    Older encodings cannot be told apart, so the user's, or else Windows-1252, is taken.
    """
    encoding = encoding or "windows-1252"
    allowed = ["utf_8", "utf_16", encoding]
    matches = charset_normalizer.from_bytes(content, cp_isolation=allowed, threshold=math.inf)
    # The library ranks by how much a text looks like prose, which a table does not.
    match = min(matches, key=lambda match: not match.encoding.startswith("utf"), default=None)
    if match is None or "\0" in (text := str(match))[:1000]:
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


def json_documents(text: str) -> list[Any]:
    """The JSON values in a text: one, one a line, or several that each span many lines."""
    if "NaN" in text or "Infinity" in text:  # not JSON, but Python writes them
        text = re.sub(r'("(?:[^"\\]|\\.)*+"?)|NaN|-?Infinity', lambda m: m[1] or "null", text)
    try:
        return msgspec.json.Decoder().decode_lines(text)
    except msgspec.DecodeError as error:
        offset = re.search(r"byte (\d+)", str(error))
        line = text.encode()[: int(offset[1]) if offset else None].rstrip().count(b"\n") + 1
        raise Refusal(f"The JSON is cut short or damaged at line {line} ({error}).") from error
    except RecursionError as error:
        raise Refusal("The JSON is nested too deeply.") from error
