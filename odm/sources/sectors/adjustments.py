"""What a centre sets beyond a sector's drawing: floor, separation minimum, excluded volumes."""

import re
from dataclasses import dataclass, replace

import shapely

from odm.airspace.sectors import Sector, Volume
from odm.errors import Refusal
from odm.sources.files import quoted
from odm.sources.sectors.vertical_limits import require_below

_MINIMA_NM = (1, 30)


@dataclass(frozen=True)
class Adjustments:
    """None and empty leave the sector as it is drawn."""

    floor_ft: float | None = None
    separation_nm: float | None = None
    excluded: tuple[Volume, ...] = ()

    @classmethod
    def of(cls, sector: Sector) -> "Adjustments":
        moved = any(volume.drawn_floor_ft is not None for volume in sector.volumes)
        stated = {volume.separation_nm for volume in sector.volumes}
        return cls(
            sector.floor_ft if moved else None,
            stated.pop() if len(stated) == 1 else None,
            sector.excluded,
        )


def parse_separation(value: object) -> float:
    match = re.fullmatch(r"(\d+(?:[.,]\d+)?)\s*(nm)?", str(value).strip().lower())
    minimum_nm = float(match[1].replace(",", ".")) if match else 0
    if not _MINIMA_NM[0] <= minimum_nm <= _MINIMA_NM[1]:
        raise Refusal(
            f"{quoted(value)} is not a separation minimum. "
            f"Write {_MINIMA_NM[0]} to {_MINIMA_NM[1]} NM, such as 3 NM."
        )
    return minimum_nm


def _drawn_ft(*volumes: Volume) -> float:
    return min(v.floor_ft if v.drawn_floor_ft is None else v.drawn_floor_ft for v in volumes)


def adjusted(sector: Sector, wanted: Adjustments) -> Sector:
    """The sector with these adjustments in place of its own.

    A higher floor cuts every volume, and a lower one extends the lowest. Each remembers how it was
    drawn, so that moving the floor back restores the steps.
    """
    lowest_ft, old = _drawn_ft(*sector.volumes), Adjustments.of(sector)
    floor_ft = lowest_ft if wanted.floor_ft is None else wanted.floor_ft
    require_below(floor_ft, sector.ceiling_ft)
    if not all(_overlaps(sector, hole) for hole in wanted.excluded if hole not in old.excluded):
        raise Refusal(
            "An excluded volume lies wholly outside the sector. Check its place and limits."
        )
    volumes = []
    for volume in sector.volumes:
        drawn_ft = _drawn_ft(volume)
        own_ft = floor_ft if drawn_ft == lowest_ft else max(drawn_ft, floor_ft)
        if wanted.separation_nm != old.separation_nm:  # else volumes keep their differing minima
            volume = replace(volume, separation_nm=wanted.separation_nm)
        volumes.append(
            replace(
                volume,
                floor_ft=own_ft,
                drawn_floor_ft=None if own_ft == drawn_ft else drawn_ft,
                excluded=tuple(dict.fromkeys(wanted.excluded)),
            )
        )
    sector = Sector(sector.name, tuple(volumes))
    if wanted.excluded and not any(_has_room(sector, volume) for volume in volumes):
        raise Refusal("The excluded volumes leave nothing of the sector.")
    return sector


def carried_over(old: Sector, new: Sector) -> Sector:
    """A new drawing, with those of the old one's adjustments on which it is silent."""
    kept, stated = Adjustments.of(old), Adjustments.of(new)
    if kept == Adjustments():
        return new
    same_floor = _drawn_ft(*old.volumes) == new.floor_ft
    has_minimum = any(volume.separation_nm for volume in new.volumes)
    wanted = Adjustments(
        kept.floor_ft if same_floor else stated.floor_ft,
        stated.separation_nm if has_minimum else kept.separation_nm,
        stated.excluded or tuple(hole for hole in kept.excluded if _overlaps(new, hole)),
    )
    return adjusted(new, wanted)


def _overlaps(sector: Sector, hole: Volume) -> bool:
    outline = sector.frame.project(hole.outline)
    return any(
        hole.floor_ft < volume.ceiling_ft and hole.ceiling_ft > volume.floor_ft
        for volume, own in zip(sector.volumes, sector.frame.outlines, strict=True)
        if own.intersects(outline)
    )


def _has_room(sector: Sector, volume: Volume) -> bool:
    """What is left of a volume begins at its own floor or on top of an excluded one."""
    project = sector.frame.project
    outline = project(volume.outline)
    for level_ft in (volume.floor_ft, *(hole.ceiling_ft for hole in volume.excluded)):
        holes = [h.outline for h in volume.excluded if h.floor_ft <= level_ft < h.ceiling_ft]
        left = outline.difference(shapely.union_all([project(hole) for hole in holes]))
        if volume.floor_ft <= level_ft < volume.ceiling_ft and left.area > 0.001 * outline.area:
            return True
    return False
