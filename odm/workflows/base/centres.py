"""Which centre each sector belongs to, in a workspace that holds several."""

from collections.abc import Mapping, Sequence

from odm.store.workspace import read_setting, write_setting
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.names import checked_name
from odm.workflows.base.sectors import find_sectors, list_sectors

_SETTING = "sector_centres"  # by sector id, which a later sector of the same name does not inherit


def centres_of(caller: Caller) -> dict[str, str]:
    """By sector, or empty for none. A combination has the centre that all its parts share."""
    sectors, stored = list_sectors(caller), caller.workspace.setting(_SETTING, {})
    found: dict[str, str] = {}
    for sector in sectors:  # oldest first, so parts come before their combination
        shared = {found.get(part, "") for part in sector.parts}
        found[sector.name] = stored.get(str(sector.id), shared.pop() if len(shared) == 1 else "")
    return found


def set_centres(caller: Caller, centres: Mapping[str, str]) -> None:
    """From each sector's name to its centre's. An empty one takes the sector out of its centre."""
    user, current = caller.supervisor(), centres_of(caller)
    spelling = {centre.casefold(): centre for centre in current.values()}
    moved: dict[str, list[str]] = {}
    for name, centre in centres.items():
        moved.setdefault(checked_name(centre, "centre") if centre.strip() else "", []).append(name)
    changes = {
        sector: spelling.get(centre.casefold(), centre)
        for centre, names in moved.items()
        for sector in find_sectors(caller, names)
    }
    if changes := {s: centre for s, centre in changes.items() if centre != current[s.name]}:
        with caller.workspace.write() as db:
            by_id = {str(sector.id): centre for sector, centre in changes.items()}
            write_setting(db, _SETTING, read_setting(db, _SETTING, {}) | by_id)
            record(db, user, f"Set the centre of {_listed([s.name for s in changes])}")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 10 else f"{len(names)} sectors"
