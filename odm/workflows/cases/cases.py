"""Marking, listing, editing and removing cases.

Everybody who is signed in may mark a case and read all of them. Its author and the supervisors may
change it.
"""

import unicodedata
from dataclasses import asdict, dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.axis import Axis
from odm.errors import Refusal
from odm.store.schema import CaseRow
from odm.workflows.assess.replays import recorded_ticks
from odm.workflows.base.caller import Caller, User, record
from odm.workflows.base.names import checked_name
from odm.workflows.base.sectors import StoredSector, list_sectors, require_unchanged

MAX_NOTE = 4000
LONGEST_HOURS, MOST_IMAGES = 12, 1000


@dataclass(frozen=True)
class Draft:
    """What a person writes. The stretch includes both its ends."""

    first_tick: int
    last_tick: int
    title: str
    note: str = ""


@dataclass(frozen=True)
class Case:
    id: int
    sector_name: str
    sector: StoredSector | None  # None once it has been removed
    axis: Axis
    draft: Draft
    author: str
    editor: str | None
    edits: int
    created_s: int

    @property
    def stretch(self) -> str:
        return self.axis.span(self.draft.first_tick, self.draft.last_tick)

    @property
    def byline(self) -> str:
        return f"Marked by {self.author}" + (f", edited by {self.editor}" if self.editor else "")

    def may_change(self, user: User) -> bool:
        return user.supervises or user.name == self.author


def list_cases(caller: Caller) -> list[Case]:
    """The latest stretch first."""
    sectors = {(sector.name.casefold(), sector.axis): sector for sector in list_sectors(caller)}
    with caller.workspace.read() as db:
        return [
            Case(
                row.id,
                row.sector,
                sectors.get((row.sector.casefold(), row.axis)),
                row.axis,
                Draft(row.first_tick, row.last_tick, row.title, row.note),
                row.author,
                row.editor,
                row.edits,
                row.created_s,
            )
            for row in db.scalars(select(CaseRow).order_by(CaseRow.first_tick.desc(), CaseRow.id))
        ]


def mark_case(caller: Caller, sector: StoredSector, draft: Draft) -> int:
    user, draft = caller.user(), _checked(draft, sector.axis)
    require_unchanged(caller, sector)
    _require_scenes(caller, sector, draft)
    with caller.workspace.write() as db:
        row = CaseRow(sector=sector.name, axis=sector.axis, author=user.name, **asdict(draft))
        db.add(row)
        db.flush()
        record(db, user, f"Marked {_logged(row)}")
        return row.id


def edit_case(caller: Caller, case: Case, draft: Draft) -> None:
    """Of the case as it was shown. Its words can be edited even after its recording has gone."""
    user, draft = caller.user(), _checked(draft, case.axis)
    if (draft.first_tick, draft.last_tick) != (case.draft.first_tick, case.draft.last_tick):
        _require_scenes(caller, case.sector, draft)
    with caller.workspace.write() as db:
        row = _as_shown(db, user, case)
        if draft != case.draft:
            for field, value in asdict(draft).items():
                setattr(row, field, value)
            row.editor, row.edits = user.name, row.edits + 1
            record(db, user, f"Edited {_logged(row)}")


def remove_case(caller: Caller, case: Case) -> None:
    user = caller.user()
    with caller.workspace.write() as db:
        row = _as_shown(db, user, case)
        record(db, user, f"Removed {_logged(row)}")
        db.delete(row)


def _as_shown(db: Session, user: User, case: Case) -> CaseRow:
    if (row := db.get(CaseRow, case.id)) is None:
        raise Refusal("This case has been removed meanwhile.")
    if not (user.supervises or user.name == row.author):
        raise Refusal("Only its author or a supervisor can change a case.")
    if row.edits != case.edits:
        raise Refusal(
            f"{row.editor} has edited this case meanwhile, so nothing was done. "
            "Copy what you want to keep, and open it again."
        )
    return row


def _checked(draft: Draft, axis: Axis) -> Draft:
    note = unicodedata.normalize("NFC", "\n".join(draft.note.strip().splitlines()))
    if len(note) > MAX_NOTE or any(
        unicodedata.category(letter) in ("Cc", "Cs") and letter not in "\n\t" for letter in note
    ):
        raise Refusal(f"A note takes at most {MAX_NOTE:,} characters, and no control codes.")
    length = draft.last_tick - draft.first_tick
    if length < 0:
        raise Refusal("A case cannot end before it begins.")
    if axis.timed and length > LONGEST_HOURS * 3600:
        raise Refusal(f"A case covers at most {LONGEST_HOURS} hours.")
    if not axis.timed and length >= MOST_IMAGES:
        raise Refusal(f"A case covers at most {MOST_IMAGES:,} images.")
    return Draft(draft.first_tick, draft.last_tick, checked_name(draft.title, "case"), note)


def _require_scenes(caller: Caller, sector: StoredSector | None, draft: Draft) -> None:
    if sector is None:
        raise Refusal("This case's sector has been removed, so its stretch cannot be changed.")
    for day in {sector.axis.day(draft.first_tick), sector.axis.day(draft.last_tick)}:
        ticks = recorded_ticks(caller, sector, day)
        if ((ticks >= draft.first_tick) & (ticks <= draft.last_tick)).any():
            return
    stretch = sector.axis.span(draft.first_tick, draft.last_tick)
    raise Refusal(f"Nothing of {sector.name} is recorded in {stretch}.")


def _logged(row: CaseRow) -> str:
    """Without its words, which must go when the case is removed."""
    return f"case {row.id}: {row.sector}, {row.axis.span(row.first_tick, row.last_tick)}"
