"""Sectors that are built from NEST's blocks, and the collapsed sectors that are made of those."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from odm.airspace.sectors import Sector, Volume, combine
from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.sectors.findings import Findings, sector_name
from odm.sources.sectors.nest import Entry, NestFiles
from odm.sources.sectors.outlines import Outline, build_outline
from odm.sources.sectors.vertical_limits import in_feet, parse_limit, require_below

_NO_SECTORS = ("FIR", "ERSA", "ERAS")  # regions, and restricted and regulated areas
_MOST_PIECES = 1_000  # of one sector
_HAIRLINE_DEG = 0.0005  # some 50 m: what is left between two edges that were meant to be one


def nest_sectors(files: NestFiles, known: Sequence[Sector], found: Findings) -> None:
    """A collapsed sector may also have its parts among the `known` ones."""
    if bool(files.blocks) != bool(files.stacks):
        file = (files.blocks or files.stacks)[0].file
        raise Refusal(f"{file}: Import a .are together with its .sls, and a .gar with its .gsl.")
    groups = _Groups(files.groups)
    blocks = defaultdict(list)
    for block in files.blocks:
        blocks[block.name].append(block)
    stacks = [s for s in files.stacks if (s.kind or groups.kinds.get(s.name)) not in _NO_SECTORS]
    if stacks and (others := len(files.stacks) - len(stacks)):
        found.note(f"Left out because they are regions, or restricted or regulated: {others:,}.")
    for stack in stacks or files.stacks:
        with found.skipping(stack.name):
            found.add(Sector(sector_name(stack.name), _volumes(stack, blocks, found)))
    if files.groups:
        _collapse(groups, known, found)


def _volumes(
    stack: Entry, blocks: Mapping[str, list[Entry]], found: Findings
) -> tuple[Volume, ...]:
    """At each level, the blocks that are added there without those that are subtracted."""
    if len(lines := stack.whole()) > _MOST_PIECES:
        raise Refusal(f"It has more than {_MOST_PIECES:,} blocks.")
    pieces: list[tuple[str, Volume]] = []
    for line in lines:
        name, sign, *limits = [*line[1], "", "", "", ""][:4]
        if sign not in ("+", "-") or not all(limits):
            raise stack.garbled(line, "a block with + or -, a floor and a ceiling")
        if name not in blocks:
            raise Refusal(f"Its block {quoted(name)} is in none of the files.")
        floor_ft, ceiling_ft = (in_feet(parse_limit(x, "fl"), None, None) for x in limits)
        require_below(floor_ft, ceiling_ft)
        outline, repairs = build_outline([[_corners(block)] for block in blocks[name]])
        if repairs:
            found.note(
                f"repaired the invalid outline of {name} ({', '.join(repairs)}).", stack.name
            )
        if pieces:
            outline = _beside(outline, pieces[0][1])
        pieces.append((sign, Volume(outline, floor_ft, ceiling_ft)))

    volumes: list[Volume] = []
    levels = sorted({level for _, v in pieces for level in (v.floor_ft, v.ceiling_ft)})
    for floor_ft, ceiling_ft in pairwise(levels):
        there = [(sign, v.outline) for sign, v in pieces if v.floor_ft <= floor_ft < v.ceiling_ft]
        added, taken = (shapely.union_all([o for s, o in there if s == sign]) for sign in "+-")
        if (outline := _without_hairlines(added.difference(taken))).is_empty:
            continue
        if volumes and volumes[-1].ceiling_ft == floor_ft and volumes[-1].outline.equals(outline):
            floor_ft = volumes.pop().floor_ft
        volumes.append(Volume(shapely.normalize(outline), floor_ft, ceiling_ft))
    if not volumes:
        raise Refusal("Its blocks leave no airspace.")
    return tuple(volumes)


def _corners(block: Entry) -> list[tuple[float, float]]:
    corners = []
    for line in block.whole():
        try:
            latitude, longitude = (
                float(x.replace(",", ".")) / block.per_degree for x in line[1][:2]
            )
        except ValueError:
            raise block.garbled(line, "a latitude and a longitude") from None
        if not (abs(latitude) <= 90 and abs(longitude) <= 360):
            raise block.garbled(line, "a latitude and a longitude")
        corners.append((longitude, latitude))
    return corners


def _beside(outline: Outline, other: Volume) -> Outline:
    """On the same side of the antimeridian."""
    west = outline.bounds[0]
    shift = np.array([360 * round((float(other.unwrap(west)) - west) / 360), 0])
    return shapely.transform(outline, lambda xy: xy + shift)


def _without_hairlines(area: shapely.Geometry) -> Outline:
    def is_wide(ring: shapely.LinearRing) -> bool:
        return bool(2 * shapely.Polygon(ring).area > _HAIRLINE_DEG * ring.length)

    return shapely.union_all(
        [
            shapely.Polygon(part.exterior, list(filter(is_wide, part.interiors)))
            for part in shapely.get_parts(area)
            if isinstance(part, shapely.Polygon) and is_wide(part.exterior)
        ]
    )


class _Groups:
    """One name can be a collapsed sector's and a centre's, so a group goes by its kind too."""

    def __init__(self, entries: list[Entry]) -> None:
        self.entries = {(entry.name, entry.kind): entry for entry in entries}
        self.kinds = {name: kind for entry in entries for name, kind in self._members(entry)}

    def of_kind(self, kind: str) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.kind == kind]

    def within(self, group: Entry) -> Iterator[tuple[str, Entry | None]]:
        """Each member's name and, if it is a group, its entry and then all that it holds."""
        waiting, seen = [group], {(group.name, group.kind)}
        for entry in waiting:
            for member in self._members(entry):
                if member not in seen:
                    seen.add(member)
                    inner = self.entries.get(member)
                    waiting += [inner] if inner else []
                    yield member[0], inner

    @staticmethod
    def _members(entry: Entry) -> list[tuple[str, str]]:
        return [(cells[0], "".join(cells[1:2]).upper()) for _, cells in entry.lines]


def _collapse(groups: _Groups, known: Sequence[Sector], found: Findings) -> None:
    drawn = {s.name.casefold(): s for s in [*known, *found.sectors] if not s.parts}
    for name in found.skipped:
        drawn.pop(name.casefold(), None)
    elsewhere, stacked = 0, {sector.name.casefold() for sector in found.sectors}
    for group in groups.of_kind("CS"):
        members = list(groups.within(group))
        parts = list(dict.fromkeys(name.casefold() for name, inner in members if not inner))
        lost = [name for name, inner in members if not inner and name.casefold() not in drawn]
        if group.name.casefold() in (stacked if lost or not parts else parts):
            continue  # it has blocks of its own
        if not any(part in drawn for part in parts):
            elsewhere += 1
        else:
            with found.skipping(group.name):
                for entry in (group, *(inner for _, inner in members if inner)):
                    entry.whole()
                if lost:
                    raise Refusal(f"Its part {quoted(lost[0])} is missing.")
                whole = combine(sector_name(group.name), [drawn[part] for part in parts])
                found.put(replace(whole, parts=tuple(drawn[part].name for part in parts)))
    if elsewhere:
        found.note(f"Collapsed sectors of which no part is known: {elsewhere:,}.")

    # A centre wins over a cluster, and of two that hold a sector the smaller one.
    for kind in ("CLUS", "AUA"):
        held = [(g.name, [name for name, _ in groups.within(g)]) for g in groups.of_kind(kind)]
        for centre, names in sorted(held, key=lambda pair: -len(pair[1])):
            found.centres.update(dict.fromkeys(map(str.casefold, names), centre))
    for name, sector in drawn.items():  # so that those in the workspace get their centre too
        if name in found.centres:
            found.put(sector)
