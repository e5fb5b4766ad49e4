"""Taking imports and sectors out again. Votes cast here, training sets and cases stay."""

import shutil

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session, aliased

from odm.errors import Refusal
from odm.store.schema import Campaign, FrozenScene, Image, Import, SectorRow, Vote, VoteChange
from odm.workflows.assess.assessment import levels_folder
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.configurations import list_centres
from odm.workflows.base.names import listing
from odm.workflows.base.sectors import find_sectors, forget_drawn_scenes


def remove_import(caller: Caller, import_id: int, *, missing_ok: bool = False) -> None:
    """The votes and labels that it brought go with it, and those it replaced stand again."""
    user = caller.supervisor()
    with caller.workspace.changing_files(), caller.workspace.write() as db:
        if (entry := db.get(Import, import_id)) is None:
            if missing_ok:
                return
            raise Refusal(f"There is no import number {import_id}.")
        record(db, user, f"Removed the import {entry.name}")
        _take_back(db, VoteChange.import_id == import_id)
        db.execute(delete(Import).filter_by(id=import_id))
        emptied = (SectorRow.volumes.is_(None), SectorRow.id.not_in(select(Image.sector_id)))
        db.execute(delete(SectorRow).where(*emptied))
        forget_drawn_scenes(db)


def consequences(caller: Caller, name: str) -> list[str]:
    """Of removing a sector, for the configurations that name it."""
    sector = find_sectors(caller, [name])[0].name
    centres = list_centres(caller).values()
    names = [c.name for centre in centres for c in centre.configurations if sector in c.sectors]
    return bool(names) * [
        f"Until there is a sector {sector} again, these configurations cannot be used, and "
        f"their time in the opening scheme counts as not known: {listing(names)}."
    ]


def remove_sector(caller: Caller, name: str) -> None:
    """An image sequence goes with the labels that came with it."""
    user = caller.supervisor()
    [sector] = find_sectors(caller, [name])
    with caller.workspace.changing_files(), caller.workspace.write() as db:
        imports = db.scalars(
            select(Image.import_id).filter_by(sector_id=sector.id).distinct()
        ).all()
        its_votes = select(Vote.id).join(FrozenScene).where(FrozenScene.sector == sector.name)
        _take_back(db, VoteChange.import_id.in_(imports) & VoteChange.vote_id.in_(its_votes))
        db.execute(delete(SectorRow).filter_by(id=sector.id))
        emptied = (Import.id.in_(imports), Import.id.not_in(select(Image.import_id)))
        db.execute(delete(Import).where(*emptied))
        for entry in db.scalars(select(Import).where(Import.id.in_(imports))):
            entry.digest = f"rest of {entry.id}"  # the whole is no longer here, and may come again
        db.execute(delete(Campaign).where(Campaign.solo, Campaign.name == sector.name))
        for row in db.scalars(select(SectorRow)):
            if sector.name in row.parts:
                row.parts = []  # the combination keeps its airspace, and stands alone
        record(db, user, f"Removed the sector {sector.name}")
    shutil.rmtree(levels_folder(caller.workspace, sector), ignore_errors=True)


def _take_back(db: Session, changes: ColumnElement[bool]) -> None:
    """Strike these changes from the votes' histories, and set each vote to what is left."""
    touched, struck = (
        select(column).where(changes).correlate(None)
        for column in (VoteChange.vote_id, VoteChange.id)
    )
    other, run = aliased(VoteChange), db.connection().execute
    left = select(other.id).where(other.vote_id == Vote.id, other.id.not_in(struck))
    last = {
        name: left.with_only_columns(getattr(other, name))
        .order_by(other.id.desc())
        .limit(1)
        .scalar_subquery()
        for name in ("level", "comment")
    }
    run(delete(Vote).where(Vote.id.in_(touched), ~left.exists()))
    run(update(Vote).where(Vote.id.in_(touched)).values(last))
    run(delete(VoteChange).where(changes))
