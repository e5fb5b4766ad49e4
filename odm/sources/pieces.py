"""Cutting a large file between its records, so that each piece can be read by itself."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from odm.sources.files import USUAL_ENCODING, Content, decode
from odm.sources.recording import ReadOptions

PIECE_BYTES = 24_000_000
_QUOTED_LINES = 100  # a quote that stays open for longer is taken for a mere character

_DEPTH = np.zeros(256, np.int8)
_DEPTH[list(b"[{")], _DEPTH[list(b"]}")] = 1, -1

T = TypeVar("T")
Cut = Callable[[bytes], tuple[bytes, bytes]]  # into whole records, which may be none, and the rest


@dataclass(frozen=True)
class Piece:
    text: str
    first_line: int = 1
    last: bool = True
    notes: list[str] = field(default_factory=list)


def peeked(items: Iterable[T], count: int = 1) -> tuple[list[T], Iterator[T]]:
    """The first few, and all. The list empties as they are passed on, which frees their memory."""
    rest = iter(items)
    first = list(islice(rest, count))
    return first, chain((first.pop(0) for _ in range(len(first))), rest)


def pieces(content: Content, cut: Cut, share: int = 1) -> Iterator[tuple[bytes, bool]]:
    """Each with whether it is the last. None is much smaller than the others."""
    size = PIECE_BYTES // share
    held, least = content.read(size), size // 4
    while len(ahead := content.read(least)) == least:
        piece, held = cut(held)
        if not piece:
            yield content.rest(held + ahead), True
            return
        yield piece, False
        held = b"".join([held, ahead, content.read(size - least)])
    yield held + ahead, True


def text_pieces(content: Content, cut: Cut, options: ReadOptions) -> Iterator[Piece]:
    """UTF-16, in which any byte may look like the end of a line, comes as one piece."""
    wide, line = b"\0" in content.head[:1000], 1
    for number, (piece, last) in enumerate(
        [(content.rest(), True)] if wide else pieces(content, cut)
    ):
        text, notes = decode(piece, options.encoding, start=not number)
        if not text.isascii() and options.survey.anywhere("not Unicode", notes) and not notes:
            text = piece.decode(options.encoding or USUAL_ENCODING, "replace")
        yield Piece(text, line, last, notes)
        line += 0 if last else _count_lines(piece)


def _count_lines(piece: bytes) -> int:
    """A stretch at a time, which stays in the processor's cache."""
    newline, codes = ord("\n" if b"\n" in piece else "\r"), np.frombuffer(piece, np.uint8)
    stretches = (codes[start : start + 2**16] for start in range(0, len(codes), 2**16))
    return sum(int(np.count_nonzero(stretch == newline)) for stretch in stretches)


def between_lines(held: bytes) -> tuple[bytes, bytes]:
    """Not within a quoted value."""
    newline = b"\n" if b"\n" in held else b"\r"
    end = last = held.rfind(newline) + 1
    quotes = held.count(b'"', 0, end)
    for _ in range(_QUOTED_LINES):
        if quotes % 2 and end:
            start = held.rfind(newline, 0, end - 1) + 1
            quotes, end = quotes - held.count(b'"', start, end), start
    end = end if end and not quotes % 2 else last
    return held[:end], held[end:]


def between_json_values(held: bytes) -> tuple[bytes, bytes]:
    """Between two documents or, if all is one list of objects, into two such lists."""
    # No document can hold this, so a file of one a line needs no closer look.
    if end := held.rfind(b"}\n{") + 1 or held.rfind(b"}\r\n{") + 1:
        return held[:end], held[end:]
    codes = np.frombuffer(re.sub(rb"(?s)\\.", b"__", held) if b"\\" in held else held, np.uint8)
    quotes, brackets = np.flatnonzero(codes == ord('"')), np.flatnonzero(_DEPTH[codes])
    brackets = brackets[np.searchsorted(quotes, brackets) % 2 == 0]
    depth = _DEPTH[codes[brackets]].cumsum()
    if len(ends := brackets[depth == 0] + 1):
        return held[: ends[-1]], held[ends[-1] :]
    if len(brackets) and held[brackets[0]] == ord("["):
        for end in (brackets[(depth == 1) & (codes[brackets] == ord("}"))] + 1)[:-3:-1]:
            if comma := re.compile(rb"\s*,").match(held, end):
                return held[:end] + b"]", b"[" + comma[0][:-1] + held[comma.end() :]
    return b"", held
