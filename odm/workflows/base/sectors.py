"""The workspace's sectors: adding, adjusting and combining them, and the days they have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from odm.airspace.sectors import EN_ROUTE_NM, Sector, Volume, combine
from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, origin_words
from odm.imaging.framing import UNFRAMED, Framing
from odm.sources.files import naming, quoted
from odm.sources.sectors.adjustments import Adjustments, adjusted, carried_over
from odm.sources.sectors.vertical_limits import spoken_limit
from odm.store.cache import cached
from odm.store.images import read_framing
from odm.store.schema import Campaign, Image, SectorRow, Segment, Task, Vote
from odm.words import plural
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.names import checked_name, find_name

parse_airspace = cached(Sector.from_json)  # and with it the frame, which takes longer


@dataclass(frozen=True)
class StoredSector:
    """Airspace that tracks are cut to, or a sequence of imported images."""

    id: int
    name: str
    volumes: str | None
    parts: tuple[str, ...]
    axis: Axis
    encoding: str
    framing: Framing = UNFRAMED  # of images

    @cached_property
    def airspace(self) -> Sector | None:
        return parse_airspace(self.name, self.volumes) if self.volumes else None

    @property
    def description(self) -> str:
        if not self.airspace:
            kind = "timed" if self.axis.timed else "numbered"
            return f"{kind} images {origin_words(self.encoding)}"
        own_nm = self.airspace.minima_nm
        minima = " to ".join(f"{nm:g}" for nm in sorted({min(own_nm), max(own_nm)}))
        holes = len(self.airspace.excluded)
        return (
            spoken_limits(self.airspace)
            + f", {minima} NM separation" * (set(own_nm) != {EN_ROUTE_NM})
            + f", {plural(holes, 'excluded volume')}" * (holes > 0)
            + f", combines {' + '.join(self.parts)}" * bool(self.parts)
        )


def spoken_limits(airspace: Sector | Volume) -> str:
    return f"{spoken_limit(airspace.floor_ft)} to {spoken_limit(airspace.ceiling_ft)}"


def list_sectors(caller: Caller) -> list[StoredSector]:
    caller.user()
    with caller.workspace.read() as db:
        return [
            StoredSector(
                row.id,
                row.name,
                row.volumes,
                tuple(row.parts),
                row.axis,
                row.encoding or ENCODING,
                UNFRAMED if row.volumes else read_framing(db, row.name),
            )
            for row in db.scalars(select(SectorRow).order_by(SectorRow.id))
        ]


def find_sectors(caller: Caller, names: Sequence[str]) -> list[StoredSector]:
    sectors = {sector.name: sector for sector in list_sectors(caller)}
    return [sectors[n] for n in dict.fromkeys(find_name(name, sectors, "sector") for name in names)]


def sector_named(caller: Caller, name: str) -> StoredSector | None:
    """The sector that saving another under this name would redraw."""
    folded = checked_name(name, "sector").casefold()
    return next((s for s in list_sectors(caller) if s.name.casefold() == folded), None)


def require_unchanged(caller: Caller, sector: StoredSector) -> None:
    """For an action that was confirmed some time after its sector was shown."""
    if sector not in list_sectors(caller):
        raise _changed_meanwhile(sector)


def _changed_meanwhile(sector: StoredSector) -> Refusal:
    return Refusal(f"'{sector.name}' was changed or removed meanwhile, so nothing was done.")


def days_by_sector(caller: Caller, sectors: Sequence[StoredSector]) -> dict[str, list[int]]:
    """By name, the days with anything to show, counted from 1970. Numbered images are on day 0.

    All sectors of tracks have the same days, so those are looked up once.
    """
    caller.user()
    tracks = select(Segment.day).distinct().order_by(Segment.day)
    images = select(Image.day).distinct().order_by(Image.day)
    with caller.workspace.read() as db:
        recorded = db.scalars(tracks).all() if any(s.volumes for s in sectors) else []
        return {
            s.name: list(recorded if s.volumes else db.scalars(images.filter_by(sector_id=s.id)))
            for s in sectors
        }


def days_of(caller: Caller, *sectors: StoredSector) -> list[int]:
    """The days on which any of them has something to show, in order."""
    return sorted(set().union(*days_by_sector(caller, sectors).values()))


def save_sectors(caller: Caller, sectors: Sequence[Sector], *, preview: bool = False) -> list[str]:
    """Add sectors or redraw those of the same name. Says which are added, redrawn and unchanged.

    A redrawn sector keeps those of its adjustments on which the new drawing is silent. One with
    `parts` follows those, which are among the others or in the workspace.
    """
    user = caller.supervisor()
    outcome: dict[str, list[str]] = {"added": [], "redrawn": [], "unchanged": []}
    kept = []
    with caller.workspace.write(keep=not preview) as db:
        rows = sector_rows(db)
        for sector in sorted(sectors, key=lambda sector: bool(sector.parts)):
            name, volumes = checked_name(sector.name, "sector"), sector.volumes_json()
            row, parts = rows.get(name.casefold()), _drawn_parts(rows, sector)
            if parts:
                volumes = _combined(rows, parts)
            elif row and row.volumes and not row.parts:
                with naming(f"Sector {quoted(name)}"):
                    whole = carried_over(Sector.from_json(name, row.volumes), sector).volumes_json()
                kept += [name] * (whole != volumes)
                volumes = whole
            if row is None:
                rows[name.casefold()] = SectorRow(name=name, volumes=volumes, parts=parts)
                db.add(rows[name.casefold()])
                outcome["added"].append(name)
            elif row.volumes is None:
                raise Refusal(f"'{name}' is an image sequence. Give the sector another name.")
            elif row.volumes == volumes:
                row.parts = parts or row.parts
                outcome["unchanged"].append(name)
            else:
                row.volumes, row.parts = volumes, parts
                outcome["redrawn"].append(name)
                record(db, user, f"Redrew the sector {name}")
                forget_drawn_scenes(db)
        _follow_parts(rows)
    outcome["kept the floor, separation minimum or excluded volumes that were set before"] = kept
    return [f"{kind.capitalize()}: {', '.join(names)}." for kind, names in outcome.items() if names]


def _drawn_parts(rows: dict[str, SectorRow], sector: Sector) -> list[str]:
    """As the workspace spells them."""
    for part in sector.parts:
        if (row := rows.get(part.casefold())) is None or not row.volumes or row.parts:
            raise Refusal(f"'{part}' is a part of '{sector.name}', but not a drawn sector.")
    return [rows[part.casefold()].name for part in sector.parts]


def adjust_sector(caller: Caller, sector: StoredSector, wanted: Adjustments) -> None:
    """Set the floor, the separation minimum and the excluded volumes of a sector as shown."""
    user = caller.supervisor()
    if sector.airspace is None or sector.parts:
        raise Refusal("Only a drawn sector can be adjusted. A combination follows its parts.")
    volumes = adjusted(sector.airspace, wanted).volumes_json()
    with caller.workspace.write() as db:
        rows = sector_rows(db)
        if (row := rows.get(sector.name.casefold())) is None or row.volumes != sector.volumes:
            raise _changed_meanwhile(sector)
        if volumes != row.volumes:
            row.volumes = volumes
            record(db, user, f"Adjusted the sector {sector.name}")
            forget_drawn_scenes(db)
            _follow_parts(rows)


def combine_sectors(caller: Caller, name: str, parts: Sequence[str]) -> None:
    """A sector made of others, which follows them when they are redrawn."""
    caller.supervisor()
    name = checked_name(name, "sector")
    chosen = find_sectors(caller, parts)
    if len(chosen) < 2 or not all(sector.volumes for sector in chosen):
        raise Refusal("Choose two or more sectors with an outline. Images cannot be combined.")
    with caller.workspace.write() as db:
        rows, names = sector_rows(db), [sector.name for sector in chosen]
        if name.casefold() in rows:
            raise Refusal(f"There is a sector named '{name}' already.")
        db.add(SectorRow(name=name, volumes=_combined(rows, names), parts=names))


def forget_drawn_scenes(db: Session) -> None:
    """After a removal or a redrawing, nobody is to be asked about a scene as it was before.

    A group's campaign keeps its scenes, so that all of its members rate the same ones.
    """
    for campaign in db.scalars(select(Campaign).where(Campaign.solo)).all():
        answered = select(Vote.scene_id).where(Vote.rater.in_(campaign.members))
        db.execute(
            delete(Task).filter_by(campaign_id=campaign.id).where(Task.scene_id.not_in(answered))
        )


def sector_rows(db: Session) -> dict[str, SectorRow]:
    """By name in lower case, oldest first."""
    return {r.name.casefold(): r for r in db.scalars(select(SectorRow).order_by(SectorRow.id))}


def _follow_parts(rows: dict[str, SectorRow]) -> None:
    for row in rows.values():  # oldest first, so a combination follows its parts
        if row.parts:
            row.volumes = _combined(rows, row.parts)


def _combined(rows: dict[str, SectorRow], parts: Sequence[str]) -> str:
    return combine(
        "", [Sector.from_json(p, rows[p.casefold()].volumes or "") for p in parts]
    ).volumes_json()
