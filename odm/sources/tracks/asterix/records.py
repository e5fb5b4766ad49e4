"""Chosen fields of the records of many data blocks at once.

libasterix knows how every item is laid out, but makes an object of each field, which is slow. Here
its layouts are followed with NumPy: first through every block's first record, then the second.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from asterix import base
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_DAMAGED = 2**40  # a place beyond every block, from which no step leads back
_MOST_EXTENTS = 255


def read_records(
    category: Any, blocks: Sequence[bytes], fields: Sequence[str]
) -> tuple[pd.DataFrame, NDArray[np.bool_]]:
    """A row for each record of the sound blocks, in order, and which blocks are damaged.

    `blocks` are without their headers. `fields` are named like `380/COM/STAT`, and hold at most 56
    bits. Quantities come in the specification's units, and what a record lacks is NaN. The column
    `block` is the place in `blocks`.
    """
    sizes = np.fromiter(map(len, blocks), np.int64, len(blocks))
    ends, walk = sizes.cumsum(), _Walk(b"".join(blocks), fields)
    at, going = ends - sizes, np.arange(len(blocks))
    rounds, count = [going[:0]], 0
    while len(going := going[at[going] < ends[going]]):
        rows = np.arange(count, count := count + len(going))
        at[going] = walk.past(category.cv_record, "", rows, at[going])
        rounds.append(going)
    block, damaged = np.concatenate(rounds), at > ends
    order = np.argsort(block, kind="stable")
    order = order[~damaged[block[order]]]
    columns = {field: walk.values(field, count)[order] for field in fields}
    return pd.DataFrame({"block": block[order], **columns}), damaged


class _Walk:
    """Steps over items, and notes at which bit each wanted field lies."""

    def __init__(self, content: bytes, fields: Sequence[str]) -> None:
        self.octets = np.frombuffer(content + b"\0", np.uint8)
        self.fields = {f"/{field}" for field in fields}
        self.found: dict[str, list[tuple[Integers, Integers]]] = defaultdict(list)
        self.layouts: dict[str, Any] = {}

    def octet(self, at: Integers) -> Integers:
        return self.octets.take(at, mode="clip").astype(np.int64)

    def past(self, layout: Any, path: str, rows: Integers, at: Integers) -> Integers:
        """Where the item ends that begins `at` in each of these rows."""
        if issubclass(layout, base.Element | base.Group):
            self._note(layout, path, rows, 8 * at)
            return at + layout.cv_bit_size // 8
        if issubclass(layout, base.Record | base.Compound):
            return self._past_compound(layout, path, rows, at)
        if issubclass(layout, base.Explicit):
            return np.where(size := self.octet(at), at + size, _DAMAGED)
        if issubclass(layout, base.Extended):
            return self._past_extents(layout.cv_items_list, path, rows, at)
        size = layout.cv_variation.cv_bit_size
        if layout.cv_rep_bytes is None:
            return self._past_extents([[(base.Spare, size), None]] * _MOST_EXTENTS, path, rows, at)
        return at + 1 + self.octet(at) * (size // 8)

    def _past_compound(self, layout: Any, path: str, rows: Integers, at: Integers) -> Integers:
        """Its first octets say which parts follow: seven each, and whether another octet does."""
        at, flags, more = at.copy(), list[Integers](), np.ones(len(at), np.int64)
        while len(flags) < layout.cv_fspec_max_bytes and more.any():
            flags.append(self.octet(at) * more)
            at += more
            more = flags[-1] & 1
        at[more == 1] = _DAMAGED
        parts = _parts(layout)
        for number, octet in enumerate(flags):
            anywhere = np.bitwise_or.reduce(octet)
            for bit in (bit for bit in range(7) if anywhere & 128 >> bit):
                has = np.flatnonzero(octet & 128 >> bit)
                if part := parts.get(7 * number + bit):
                    inner = part.cv_rule.cv_variation, f"{path}/{part.cv_name}"
                    at[has] = self.past(*inner, rows[has], at[has])
                else:
                    at[has] = _DAMAGED
        return at

    def _past_extents(self, extents: Any, path: str, rows: Integers, at: Integers) -> Integers:
        """An extent that ends in None has a last bit which says whether another follows."""
        at, going = at.copy(), np.arange(len(at))
        for extent in extents:
            bits = self._note_all(filter(None, extent), path, rows[going], 8 * at[going])
            at[going] += (bits + 1) // 8
            if extent[-1] or not len(going := going[self.octet(at[going] - 1) & 1 == 1]):
                return at
        at[going] = _DAMAGED
        return at

    def _note(self, layout: Any, path: str, rows: Integers, bit: Integers) -> None:
        if path in self.fields:
            self.layouts[path] = layout
            self.found[path].append((rows, bit))
        elif issubclass(layout, base.Group):
            self._note_all(layout.cv_items_list, path, rows, bit)

    def _note_all(self, items: Any, path: str, rows: Integers, bit: Integers) -> int:
        offset = 0
        for item, size in items:
            if part := getattr(item, "cv_non_spare", None):
                inner = f"{path}/{part.cv_name}"
                if inner in self.fields:
                    self._note(part.cv_rule.cv_variation, inner, rows, bit + offset)
            offset += size
        return offset

    def values(self, field: str, count: int) -> Any:
        column = np.full(count, np.nan)
        if (layout := self.layouts.get(f"/{field}")) is None:
            return column
        rows, bit = map(np.concatenate, zip(*self.found[f"/{field}"], strict=True))
        size, skipped = layout.cv_bit_size, layout.cv_bit_offset8
        raw, first = np.zeros_like(bit), bit // 8
        for place in range(-(-(skipped + size) // 8)):
            raw = raw << 8 | self.octet(first + place)
        raw = raw >> -(skipped + size) % 8 & (1 << size) - 1
        content: Any = layout.cv_rule.cv_content if issubclass(layout, base.Element) else object
        if issubclass(content, base.ContentString):
            which, (codes, distinct) = np.full(count, -1), pd.factorize(raw)
            which[rows] = codes
            words = [content.cv_string_type.to_string(size, int(each)) for each in distinct]
            return pd.array(words, dtype="str").take(which, allow_fill=True)
        if getattr(content, "cv_signedness", None) is base.Signed:
            raw -= raw >> size - 1 << size
        column[rows] = raw * getattr(content, "cv_lsb", 1)
        return column


@cache
def _parts(layout: Any) -> dict[int, Any]:
    """A record's items or a compound item's, by place. Spare places are left out."""
    listed = (getattr(item, "cv_non_spare", item) for item in layout.cv_items_list)
    return {place: part for place, part in enumerate(listed) if hasattr(part, "cv_rule")}
