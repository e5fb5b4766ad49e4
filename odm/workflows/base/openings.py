"""The opening scheme that was really used, and from it which sectors were open at each minute.

Where it says nothing, no sector counts as closed, so a gap in it hides no overload.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from odm.errors import Refusal
from odm.store.cache import cached
from odm.store.schema import OpeningRow
from odm.times import DAY_S, spoken
from odm.workflows.base.caller import Caller, record
from odm.workflows.base.configurations import Configuration, list_centres, pieces_of
from odm.workflows.base.sectors import StoredSector, list_sectors

LONGEST_DAYS = 31


@dataclass(frozen=True)
class Opening:
    start_s: int
    end_s: int  # not included
    configuration: Configuration

    def holds(self, times_s: NDArray[np.int64]) -> NDArray[np.bool_]:
        return (times_s >= self.start_s) & (times_s < self.end_s)


def overlaid(layers: Iterable[Opening], start_s: int, end_s: int) -> list[Opening]:
    """One centre's scheme within a period, in order. Each layer overrides those before it.

    A layer without sectors leaves a gap.
    """
    layers = list(layers)
    spans = np.array([(each.start_s, each.end_s) for each in layers], np.int64).reshape(-1, 2)
    cuts = np.unique(spans := spans.clip(start_s, end_s)).tolist()
    top = np.full(len(cuts), -1)
    for number, (first, stop) in enumerate(np.searchsorted(cuts, spans)):
        top[first:stop] = number
    scheme: list[Opening] = []
    for number, first_s, stop_s in zip(top, cuts, cuts[1:], strict=False):
        if number >= 0 and (own := layers[number].configuration).sectors:
            if scheme and (scheme[-1].end_s, scheme[-1].configuration) == (first_s, own):
                first_s = scheme.pop().start_s
            scheme.append(Opening(first_s, stop_s, own))
    return scheme


def used_schemes(caller: Caller, start_s: int, end_s: int) -> dict[str, list[Opening]]:
    """By centre, from `start_s` up to but not including `end_s`."""
    caller.user()
    query = select(OpeningRow).where(OpeningRow.end_s > start_s, OpeningRow.start_s < end_s)
    layers: dict[str, list[Opening]] = {}
    with caller.workspace.read() as db:
        for row in db.scalars(query.order_by(OpeningRow.id)):
            own = Configuration(row.centre, row.configuration, tuple(row.sectors))
            layers.setdefault(row.centre, []).append(Opening(row.start_s, row.end_s, own))
    return {centre: overlaid(own, start_s, end_s) for centre, own in layers.items()}


def enter_opening(caller: Caller, centre: str, name: str | None, start_s: int, end_s: int) -> None:
    """Record that a configuration was open in a period. Without one, that nothing is known."""
    user, known = caller.supervisor(), list_centres(caller).get(centre)
    start_s, end_s = start_s // 60 * 60, end_s // 60 * 60
    if not 0 < end_s - start_s <= LONGEST_DAYS * DAY_S:
        raise Refusal(f"A period ends after it begins, and lasts at most {LONGEST_DAYS} days.")
    chosen = Configuration(centre, "", ()) if name is None else known and known.named(name)
    if not chosen:
        raise Refusal(f"There is no configuration named '{name}'.")
    if known and (fault := known.faults.get(chosen.name)):
        raise Refusal(f"{chosen.name} does not cover the centre once: {fault}.")
    with caller.workspace.write() as db:
        store_openings(db, [Opening(start_s, end_s, chosen)])
        what = f"Entered {chosen.name} as open" if name else "Cleared the opening scheme"
        record(db, user, f"{what} from {spoken(start_s)} to {spoken(end_s)}")


def store_openings(db: Session, openings: Iterable[Opening], import_id: int | None = None) -> None:
    rows: list[dict[str, Any]] = [
        {"import_id": import_id, "start_s": each.start_s, "end_s": each.end_s}
        | {"centre": own.centre, "configuration": own.name, "sectors": list(own.sectors)}
        for each in openings
        for own in [each.configuration]
    ]
    db.execute(insert(OpeningRow), rows)


def followed_schemes(caller: Caller, start_s: int, end_s: int) -> dict[str, list[Opening]]:
    """`used_schemes` without the openings of a removed sector, whose airspace nobody would see."""
    if not (schemes := used_schemes(caller, start_s, end_s)):
        return {}
    drawn = {sector.name for sector in list_sectors(caller) if sector.volumes}
    return {
        centre: [each for each in scheme if drawn.issuperset(each.configuration.sectors)]
        for centre, scheme in schemes.items()
    }


def schemes_of(
    caller: Caller, sectors: Sequence[StoredSector], start_s: int, end_s: int
) -> dict[str, list[Opening]]:
    """Of these sectors' centres that have configurations. A gap is an opening without sectors."""
    schemes = followed_schemes(caller, start_s, end_s)
    return {
        name: with_gaps(schemes.get(name, []), name, start_s, end_s)
        for name, centre in list_centres(caller).items()
        if (centre.configurations or schemes.get(name)) and set(sectors) & set(centre.sectors)
    }


def with_gaps(scheme: Sequence[Opening], centre: str, start_s: int, end_s: int) -> list[Opening]:
    ends_s = zip(
        [start_s, *(o.end_s for o in scheme)], [*(o.start_s for o in scheme), end_s], strict=True
    )
    gaps = [Opening(a, b, Configuration(centre, "", ())) for a, b in ends_s if a < b]
    return sorted([*scheme, *gaps], key=lambda each: each.start_s)


def closed_at(
    caller: Caller, names: Sequence[str], times_s: NDArray[np.int64]
) -> dict[str, NDArray[np.bool_]]:
    """A sector is closed while it is not open itself, and an open one works airspace of it."""
    closed = {name: np.zeros(len(times_s), bool) for name in names}
    if len(times_s):
        opened = _open_at(caller, times_s)
        for name, others in _sharing(caller, names, opened).items():
            closed[name] = np.any([opened[other] for other in others], axis=0)
            closed[name] &= ~opened.get(name, np.False_)
    return closed


def worked_sectors(
    caller: Caller, chosen: Sequence[StoredSector], start_s: int, end_s: int
) -> list[StoredSector]:
    """The sectors in which the airspace of the chosen ones was worked, up to and with `end_s`.

    Those that were closed throughout are left out, and those that took them in are added.
    """
    minutes, names = np.arange(start_s // 60, end_s // 60 + 1) * 60, [s.name for s in chosen]
    if not (opened := _open_at(caller, minutes)):
        return list(chosen)
    closed = closed_at(caller, names, minutes)
    added = {other for others in _sharing(caller, names, opened).values() for other in others}
    kept = [sector for sector in chosen if not closed[sector.name].all()]
    return kept + [s for s in list_sectors(caller) if s.name in added and s.name not in names]


def open_minutes(
    scheme: Iterable[Opening], times_s: NDArray[np.int64]
) -> dict[str, NDArray[np.bool_]]:
    """For each sector that the scheme names."""
    opened: dict[str, NDArray[np.bool_]] = {}
    for opening in scheme:
        during = opening.holds(times_s)
        for name in opening.configuration.sectors:
            opened[name] = opened.get(name, np.False_) | during
    return opened


def _open_at(caller: Caller, times_s: NDArray[np.int64]) -> dict[str, NDArray[np.bool_]]:
    schemes = followed_schemes(caller, int(times_s.min()), int(times_s.max()) + 1)
    return open_minutes((each for scheme in schemes.values() for each in scheme), times_s)


def _sharing(caller: Caller, names: Iterable[str], opened: Iterable[str]) -> dict[str, set[str]]:
    """For each sector, the others that were open and share its airspace.

    Within a centre the outlines tell. Beyond it the parts do: a sector that no configuration
    names may be grouped under another name, as NEST's are where a centre has clusters.
    """
    found: dict[str, set[str]] = {}
    if not (opened := set(opened)):
        return found
    wanted, pairs = set(names), _with_a_common_part(tuple(list_sectors(caller)))
    for centre in list_centres(caller).values():
        if opened.intersection(sector.name for sector in centre.sectors):
            pairs = pairs + _overlaps(centre.sectors)
    for pair in pairs:
        for name, other in (pair, pair[::-1]):
            if name in wanted and other in opened:
                found.setdefault(name, set()).add(other)
    return found


@cached
def _with_a_common_part(sectors: tuple[StoredSector, ...]) -> list[tuple[str, str]]:
    smallest: dict[str, set[str]] = {}
    holders: dict[str, list[str]] = {}
    for sector in sectors:  # oldest first, so parts come before their combination
        own = {each for part in sector.parts for each in smallest.get(part, [part])}
        smallest[sector.name] = own or {sector.name}
        for part in smallest[sector.name]:
            holders.setdefault(part, []).append(sector.name)
    return list({pair for names in holders.values() for pair in combinations(names, 2)})


@cached
def _overlaps(sectors: tuple[StoredSector, ...]) -> list[tuple[str, str]]:
    return (pieces := pieces_of(sectors)).overlapping(pieces.names)
