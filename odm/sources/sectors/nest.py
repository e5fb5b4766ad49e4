"""The airspace files of EUROCONTROL's NEST, each of which lists one of three things.

Blocks are outlines (.are, .gar). Stacks build sectors from blocks between two levels (.sls, .gsl).
Groups are collapsed sectors, and the centres and clusters that hold sectors (.spc).
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from odm.errors import Refusal
from odm.sources.files import content_lines, quoted

Line = tuple[int, list[str]]  # its number, and its fields


@dataclass
class Entry:
    """A block, a stack or a group, as it is written. Its lines are read only when it is needed."""

    file: str
    name: str
    kind: str = ""
    declared: str | None = None  # how many lines it says that it has
    lines: list[Line] = field(default_factory=list)
    per_degree: int = 1  # of a block's coordinates

    def whole(self) -> list[Line]:
        if self.declared is not None and self.declared.lstrip("0") != str(len(self.lines) or ""):
            raise Refusal(
                f"In {self.file}, {quoted(self.name)} should have {quoted(self.declared)} lines, "
                f"and has {len(self.lines)}."
            )
        return self.lines

    def garbled(self, line: Line, expected: str) -> Refusal:
        shown = quoted(" ".join(line[1]))
        return Refusal(f"Line {line[0]} of {self.file}, {shown}, is not {expected}.")


@dataclass(frozen=True)
class NestFiles:
    blocks: list[Entry] = field(default_factory=list)
    stacks: list[Entry] = field(default_factory=list)
    groups: list[Entry] = field(default_factory=list)

    def add(self, file: str, text: str) -> bool:
        """Take in a file, if its lines show it to be one of NEST's."""
        head = "\n".join(" ".join(line[:300].split()) for line in text[:100_000].splitlines())
        head = re.sub(" ?; ?", ";", re.sub("\n+", "\n", head))
        if re.search(r"^A;.*\nP;", head, re.M):
            self.blocks.extend(_lettered(file, text, "A", count=2))
        elif re.search(r"^S;.*\nA;[^;\n]*;[+-];", head, re.M):
            self.stacks.extend(_lettered(file, text, "S", count=3, kind=5))
        elif re.search(r"^A;.*\nS;", head, re.M):
            self.groups.extend(_lettered(file, text, "A", count=4, kind=3))
        elif re.search(r"^\S+ [+-] \S+ \d\S* \d", head, re.M):
            self.stacks.extend(_sls(file, text))
        elif re.search(r"^\d+ [-\d].* \S+\n-?[\d.]+ -?[\d.]+$", head, re.M):
            self.blocks.extend(_are(file, text))
        else:
            return False
        return True


def _lines(text: str, separator: str | None) -> Iterator[Line]:
    for number, line in content_lines(text):
        yield number, [cell.strip() for cell in line.split(separator)]


def _lettered(file: str, text: str, letter: str, count: int, kind: int = 0) -> list[Entry]:
    """A line that begins with `letter` opens an entry. `count` and `kind` are places in it."""
    entries: list[Entry] = []
    for number, cells in _lines(text, ";"):
        if cells[0] == letter:
            cells += [""] * 6
            entries.append(Entry(file, cells[1], cells[kind].upper() * (kind > 0), cells[count]))
        elif entries and len(cells) > 1:  # a lone number counts the entries
            entries[-1].lines.append((number, cells[1:]))
    return entries


def _sls(file: str, text: str) -> list[Entry]:
    entries: dict[str, Entry] = {}
    for number, (name, *cells) in _lines(text, None):
        # The block comes before the sign, as in a .gsl.
        line = number, [*cells[1:2], *cells[:1], *cells[2:]]
        entries.setdefault(name, Entry(file, name)).lines.append(line)
    return list(entries.values())


def _are(file: str, text: str) -> list[Entry]:
    entries: list[Entry] = []
    for number, cells in _lines(text, None):
        if len(cells) > 2:
            entries.append(Entry(file, cells[-1], declared=cells[0], per_degree=60))
        elif entries:
            entries[-1].lines.append((number, cells))
    return entries
