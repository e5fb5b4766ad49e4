"""A period's work in parts, each of which any process that sees the workspace can do.

A part leaves nothing but files in the cache, each written whole and true of the inputs that it
names. So it needs no lock, may be done twice, and is skipped once it is done.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from odm.errors import Refusal
from odm.workflows.assess.assessment import fill_day
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, list_models
from odm.workflows.base.sectors import StoredSector, days_by_sector, list_sectors

MOST_SECTORS = 200  # in a part, whose levels are all in memory at once


@dataclass(frozen=True)
class Part:
    """One day of a group of sectors."""

    day: int
    model: str  # its digest, which outlasts a renaming
    sectors: tuple[int, ...]  # their ids


@dataclass(frozen=True)
class Outcome:
    part: Part
    assessed: int = 0  # of its sectors. The others had their levels
    fault: str = ""


def days_to_fill(
    caller: Caller,
    uses: Sequence[tuple[StoredSector, StoredModel]],
    start_s: int | None = None,
    end_s: int | None = None,
    *,
    latest: int = 0,
) -> list[Part]:
    """A part for each model and each day that the period touches, newest first.

    With `latest`, only so many of each sector's own days count.
    """
    first_s, last_s = (
        -math.inf if start_s is None else start_s,
        math.inf if end_s is None else end_s,
    )
    days, groups = days_by_sector(caller, [sector for sector, _ in uses]), defaultdict(list)
    for sector, model in uses:
        for day in days[sector.name][-latest:]:
            if sector.axis.day_within(day, first_s, last_s):
                groups[day, model.digest].append(sector.id)
    return [Part(*key, tuple(groups[key])) for key in sorted(groups, reverse=True)]


def shared_out(days: Sequence[Part], workers: int) -> list[Part]:
    """Every group of sectors cleans its day's reports again, so days stay whole where they can.

    The last days, too few to go round, are split so that no worker is idle.
    """
    spare = len(days) % workers
    parts = []
    for number, day in enumerate(days):
        size = len(day.sectors)
        wanted = workers // spare if number >= len(days) - spare else 1
        groups = min(size, max(wanted, math.ceil(size / MOST_SECTORS)))
        parts += [
            replace(day, sectors=day.sectors[size * i // groups : size * (i + 1) // groups])
            for i in range(groups)
        ]
    return parts


def fill(caller: Caller, part: Part) -> Outcome:
    """A day that cannot be assessed, as with a damaged file, does not stop the others."""
    model = next((each for each in list_models(caller) if each.digest == part.model), None)
    if model is None:
        raise Refusal("The model has been deleted meanwhile.")
    sectors = [sector for sector in list_sectors(caller) if sector.id in part.sectors]
    try:
        return Outcome(part, fill_day(caller, sectors, part.day, model))
    except Refusal as refusal:
        return Outcome(part, fault=str(refusal))
