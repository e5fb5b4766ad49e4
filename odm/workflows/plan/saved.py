"""Schemes that were saved as proposals. None is ever taken for the scheme that was used."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from odm.analysis.schemes import Rules
from odm.errors import Refusal
from odm.store.schema import SavedSchemeRow
from odm.times import DAY_S
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.configurations import Configuration
from odm.workflows.base.names import checked_name
from odm.workflows.base.openings import Opening
from odm.workflows.plan.advice import NO_LIMIT, Available


@dataclass(frozen=True)
class Basis:
    """What a scheme is made for."""

    kind: str  # of day: "past", "typical" or "planned"
    day: int  # since 1970. Of a typical day, only the weekday counts
    rules: Rules = field(default_factory=Rules)
    available: Available = NO_LIMIT


@dataclass(frozen=True)
class SavedScheme:
    id: int
    name: str
    author: str
    created_s: int
    basis: Basis
    scheme: list[Opening]  # in seconds since midnight, so that it can be tried on any day


def shifted(scheme: Sequence[Opening], days: int) -> list[Opening]:
    by_s = days * DAY_S
    return [Opening(o.start_s + by_s, o.end_s + by_s, o.configuration) for o in scheme]


def save_scheme(
    caller: Caller, name: str, scheme: Sequence[Opening], basis: Basis, *, replace: bool = False
) -> int:
    """One day's scheme of one centre."""
    user, name = caller.supervisor(), checked_name(name, "scheme")
    if not scheme:
        raise Refusal("The scheme has no period.")
    periods = [
        [each.start_s, each.end_s, each.configuration.name, each.configuration.sectors]
        for each in shifted(scheme, -(scheme[0].start_s // DAY_S))
    ]
    centre = scheme[0].configuration.centre
    with caller.workspace.write() as db:
        if namesake := _named(db, centre, name):
            if not replace:
                raise _taken(name)
            db.delete(namesake)
            db.flush()
        row = SavedSchemeRow(centre=centre, name=name, author=user.name)
        row.periods, row.basis = periods, asdict(basis)
        db.add(row)
        record(db, user, f"{'Replaced' if namesake else 'Saved'} the proposed scheme {name}")
        db.flush()
        return row.id


def saved_schemes(caller: Caller, centre: str) -> list[SavedScheme]:
    """The newest first."""
    caller.user()
    query = select(SavedSchemeRow).filter_by(centre=centre).order_by(SavedSchemeRow.id.desc())
    with caller.workspace.read() as db:
        return [_read(row) for row in db.scalars(query)]


def rename_scheme(caller: Caller, scheme_id: int, name: str) -> None:
    user, name = caller.supervisor(), checked_name(name, "scheme")
    with caller.workspace.write() as db:
        row = _still_there(db, scheme_id)
        if _named(db, row.centre, name) not in (None, row):
            raise _taken(name)
        record(db, user, f"Renamed the proposed scheme {row.name} to {name}")
        row.name = name


def remove_scheme(caller: Caller, scheme_id: int) -> None:
    user = caller.supervisor()
    with caller.workspace.write() as db:
        db.delete(row := _still_there(db, scheme_id))
        record(db, user, f"Removed the proposed scheme {row.name}")


def _read(row: SavedSchemeRow) -> SavedScheme:
    own = row.basis
    basis = Basis(own["kind"], own["day"], Rules(**own["rules"]), tuple(own["available"]))
    scheme = [
        Opening(start_s, end_s, Configuration(row.centre, name, tuple(sectors)))
        for start_s, end_s, name, sectors in row.periods
    ]
    return SavedScheme(row.id, row.name, row.author, row.created_s, basis, scheme)


def _named(db: Session, centre: str, name: str) -> SavedSchemeRow | None:
    rows = db.scalars(select(SavedSchemeRow).filter_by(centre=centre))
    return next((row for row in rows if row.name.casefold() == name.casefold()), None)


def _taken(name: str) -> Refusal:
    return Refusal(f"There is a saved scheme named '{name}' already.")


def _still_there(db: Session, scheme_id: int) -> SavedSchemeRow:
    if (row := db.get(SavedSchemeRow, scheme_id)) is None:
        raise Refusal("That scheme was replaced or removed meanwhile, so nothing was done.")
    return row
