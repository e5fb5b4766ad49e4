"""The sectors that a user watches, remembered from one visit to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from odm.store.workspace import write_setting
from odm.workflows.base.caller import Caller
from odm.workflows.base.centres import centres_of
from odm.workflows.base.sectors import StoredSector


@dataclass(frozen=True)
class Watchlist:
    centre: str = ""  # empty for all
    only: tuple[str, ...] = ()  # empty for all of the centre's

    def among(
        self, sectors: Sequence[StoredSector], centres: Mapping[str, str]
    ) -> list[StoredSector]:
        own = {s.name: s for s in sectors if self.centre in ("", centres.get(s.name))}
        return [own[name] for name in self.only if name in own] or list(own.values())


def remembered(caller: Caller) -> Watchlist:
    """Without what has since been removed, or moved to another centre."""
    stored, centres = caller.workspace.setting(_key(caller), {}), centres_of(caller)
    centre = stored["centre"] if stored.get("centre") in centres.values() else ""
    only = (n for n in stored.get("only", ()) if n in centres and centre in ("", centres[n]))
    return Watchlist(centre, tuple(only))


def remember(caller: Caller, watchlist: Watchlist) -> None:
    key = _key(caller)
    with caller.workspace.write() as db:
        write_setting(db, key, {"centre": watchlist.centre, "only": list(watchlist.only)})


def _key(caller: Caller) -> str:
    return f"watchlist {caller.user().name}"
