"""The workspace's sectors: adding, combining and removing them, and the days they have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from odm.airspace.sectors import UNLIMITED_FT, Sector, combine
from odm.axis import Axis
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING
from odm.imaging.framing import UNFRAMED, Framing
from odm.store.cache import cached
from odm.store.images import read_framing
from odm.store.schema import Campaign, Image, SectorRow, Segment, Task, Vote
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
            return (
                f"{'timed' if self.axis.timed else 'numbered'} images, encoding '{self.encoding}'"
            )
        floor, ceiling = self.airspace.floor_ft, self.airspace.ceiling_ft
        lower = "surface" if floor <= 0 else f"FL{floor / 100:03.0f}"
        upper = "unlimited" if ceiling >= UNLIMITED_FT else f"FL{ceiling / 100:03.0f}"
        return f"{lower} to {upper}" + (
            f", combines {' + '.join(self.parts)}" if self.parts else ""
        )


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
        raise Refusal(f"'{sector.name}' was changed or removed meanwhile, so nothing was done.")


def days_of(caller: Caller, sector: StoredSector) -> list[int]:
    """The days, counted from 1970, with anything to show. Numbered images are all on day 0."""
    caller.user()
    column = Segment.day if sector.volumes else Image.day
    query = select(column).distinct().order_by(column)
    with caller.workspace.read() as db:
        return list(
            db.scalars(query if sector.volumes else query.where(Image.sector_id == sector.id))
        )


def save_sectors(caller: Caller, sectors: Sequence[Sector], *, preview: bool = False) -> list[str]:
    """Add sectors or redraw those of the same name. Says which are added, redrawn and unchanged."""
    user = caller.supervisor()
    outcome: dict[str, list[str]] = {"added": [], "redrawn": [], "unchanged": []}
    with caller.workspace.write(keep=not preview) as db:
        rows = sector_rows(db)
        for sector in sectors:
            name, volumes = checked_name(sector.name, "sector"), sector.volumes_json()
            if (row := rows.get(name.casefold())) is None:
                rows[name.casefold()] = SectorRow(name=name, volumes=volumes, parts=[])
                db.add(rows[name.casefold()])
                outcome["added"].append(name)
            elif row.volumes is None:
                raise Refusal(f"'{name}' is an image sequence. Give the sector another name.")
            elif row.volumes == volumes:
                outcome["unchanged"].append(name)
            else:
                row.volumes, row.parts = volumes, []
                outcome["redrawn"].append(name)
                record(db, user, f"Redrew the sector {name}")
                forget_drawn_scenes(db)
        for row in rows.values():  # oldest first, so a combination follows its parts
            if row.parts:
                row.volumes = _combined(rows, row.parts)
    return [f"{kind.capitalize()}: {', '.join(names)}." for kind, names in outcome.items() if names]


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


def _combined(rows: dict[str, SectorRow], parts: Sequence[str]) -> str:
    return combine(
        "", [Sector.from_json(p, rows[p.casefold()].volumes or "") for p in parts]
    ).volumes_json()
