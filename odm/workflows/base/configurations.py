"""Configurations: the sets of sectors that cover a centre once, one position each."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from odm.airspace.cover import Pieces, cut_into_pieces
from odm.errors import Refusal
from odm.store.cache import cached
from odm.store.schema import ConfigurationRow, OpeningRow, SavedSchemeRow
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.centres import centres_of, set_centres
from odm.workflows.base.names import checked_name, listing
from odm.workflows.base.sectors import StoredSector, find_sectors, list_sectors


@dataclass(frozen=True)
class Configuration:
    centre: str  # empty for the sectors that belong to none
    name: str
    sectors: tuple[str, ...]  # by name, so that it holds again when a removed one comes back

    @property
    def positions(self) -> int:
        return len(self.sectors)


@dataclass(frozen=True)
class Centre:
    name: str
    sectors: tuple[StoredSector, ...]  # those grouped under its name, or in its configurations
    configurations: tuple[Configuration, ...]

    @property
    def title(self) -> str:
        return self.name or "Sectors without a centre"

    @property
    def pieces(self) -> Pieces:
        return pieces_of(self.sectors)

    @cached_property
    def faults(self) -> dict[str, str]:
        """By name, why a configuration does not cover the centre once, as the sectors now are."""
        return _faults(self)

    @property
    def usable(self) -> list[Configuration]:
        faults = self.faults
        return [each for each in self.configurations if each.name not in faults]

    def named(self, name: str) -> Configuration | None:
        folded = " ".join(name.split()).casefold()
        return next((c for c in self.configurations if c.name.casefold() == folded), None)


@cached
def pieces_of(sectors: tuple[StoredSector, ...]) -> Pieces:
    return cut_into_pieces([sector.airspace for sector in sectors if sector.airspace])


@cached
def _faults(centre: Centre) -> dict[str, str]:
    pieces, found = centre.pieces, {}
    for each in centre.configurations:
        if missing := [name for name in each.sectors if name not in pieces.names]:
            found[each.name] = f"there is no sector with an outline named {listing(missing)}"
        elif twice := pieces.overlapping(each.sectors):
            found[each.name] = f"{' and '.join(twice[0])} cover the same airspace"
        elif bare := pieces.left_out_by(each.sectors):
            found[each.name] = f"it leaves out airspace of {listing(bare)}"
    return found


def list_centres(caller: Caller, proposed: Sequence[Configuration] = ()) -> dict[str, Centre]:
    """Those with configurations come first. The `proposed` count as if they were saved."""
    sectors = [sector for sector in list_sectors(caller) if sector.volumes]
    with caller.workspace.read() as db:
        rows = db.scalars(select(ConfigurationRow).order_by(ConfigurationRow.id))
        stored = [Configuration(row.centre, row.name, tuple(row.sectors)) for row in rows]
    own: dict[str, dict[str, Configuration]] = {}
    for each in (*stored, *proposed):
        own.setdefault(each.centre, {})[each.name.casefold()] = each
    named = {centre: {s for c in own[centre].values() for s in c.sectors} for centre in own}
    groups, configured = centres_of(caller), set().union(*named.values())
    for sector in sectors:
        if groups[sector.name] in own or sector.name not in configured:
            named.setdefault(groups[sector.name], set()).add(sector.name)
    return {
        centre: Centre(
            centre,
            tuple(sector for sector in sectors if sector.name in names),
            tuple(sorted(own.get(centre, {}).values(), key=lambda each: each.positions)),
        )
        for centre, names in named.items()
    }


def spelt_as_known(name: str, known: Iterable[str]) -> str:
    folded = " ".join(name.split()).casefold()
    return next((each for each in known if each.casefold() == folded), " ".join(name.split()))


def define_configuration(
    caller: Caller,
    centre: str,
    name: str,
    sectors: Sequence[str],
    instead_of: Configuration | None = None,
) -> None:
    """Add one, or rename or correct the one that was shown.

    The record of what was open takes the new name, and keeps the sectors that it had.
    """
    user, name = caller.supervisor(), checked_name(name, "configuration")
    new = Configuration(centre, name, tuple(s.name for s in find_sectors(caller, sectors)))
    if fault := fault_of(caller, new):
        raise Refusal(f"{name} does not cover the centre once: {fault}.")
    with caller.workspace.write() as db:
        rows = _rows(db)
        row = _still_there(rows, instead_of) if instead_of else ConfigurationRow(centre=centre)
        if rows.get((centre, name.casefold()), row) is not row:
            raise Refusal(f"There is a configuration named '{name}' already.")
        if instead_of and set(instead_of.sectors) == set(new.sectors):
            was = select(OpeningRow).filter_by(centre=centre, configuration=instead_of.name)
            for opening in db.scalars(was):
                if set(opening.sectors) == set(new.sectors):
                    opening.configuration = name
        row.name, row.sectors = name, list(new.sectors)
        db.add(row)
        record(db, user, f"Defined the configuration {name}: {listing(new.sectors)}")


def fault_of(caller: Caller, configuration: Configuration) -> str:
    """Empty if it would cover its centre once. What is stored under its name still counts."""
    trial = replace(configuration, name="")
    if not trial.sectors:
        return "it has no sector"
    return list_centres(caller, [trial])[trial.centre].faults.get("", "")


def store_configurations(db: Session, configurations: Iterable[Configuration]) -> None:
    """Each replaces the one of its name. They must have been checked."""
    rows = _rows(db)
    for each in configurations:
        row = rows.get((each.centre, each.name.casefold()))
        row = row or ConfigurationRow(centre=each.centre, name=each.name)
        row.sectors = list(each.sectors)
        db.add(row)


def remove_configuration(caller: Caller, shown: Configuration) -> None:
    """The record of when it was open stays."""
    user = caller.supervisor()
    with caller.workspace.write() as db:
        db.delete(_still_there(_rows(db), shown))
        record(db, user, f"Removed the configuration {shown.name}")


def move_sectors(caller: Caller, centres: Mapping[str, str]) -> None:
    """`set_centres`. A centre that moves whole takes its configurations and schemes along."""
    before = [each for each in list_centres(caller).values() if each.configurations]
    set_centres(caller, centres)
    groups, taken = centres_of(caller), {each.name for each in before}
    for centre in before:
        names = {sector.name for sector in centre.sectors}
        if names <= set(centres) and len(new := {groups[n] for n in names}) == 1 and new - taken:
            taken |= new
            with caller.workspace.write() as db:
                for table in (ConfigurationRow, OpeningRow, SavedSchemeRow):
                    db.execute(update(table).filter_by(centre=centre.name).values(centre=min(new)))


def _rows(db: Session) -> dict[tuple[str, str], ConfigurationRow]:
    return {(row.centre, row.name.casefold()): row for row in db.scalars(select(ConfigurationRow))}


def _still_there(
    rows: Mapping[tuple[str, str], ConfigurationRow], shown: Configuration
) -> ConfigurationRow:
    row = rows.get((shown.centre, shown.name.casefold()))
    if row is None or tuple(row.sectors) != shown.sectors:
        raise Refusal(f"'{shown.name}' was changed or removed meanwhile, so nothing was done.")
    return row
