"""The advised opening scheme, and what any scheme costs under a load."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.analysis.schemes import Demand, Rules, best_scheme, swamped
from odm.errors import Refusal
from odm.times import DAY_S, iso, utc
from odm.words import plural
from odm.workflows.assess.periods import runs
from odm.workflows.assess.planned import planned_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.configurations import Centre, list_centres
from odm.workflows.base.names import find_name, listing
from odm.workflows.base.openings import LONGEST_DAYS, Opening, followed_schemes, open_minutes
from odm.workflows.plan.load import Load, load_between

Available = tuple[int | None, ...]  # positions in each UTC hour of the day, None for no limit
NO_LIMIT: Available = (None,) * 24
MOST_POSITIONS = 999
CSV_COLUMNS = [
    *("time", "configuration", "positions", "overloaded", "level", "available", "centre"),
    *("sectors", "used_configuration", "used_positions", "used_overloaded", "planned"),
]


def with_limit(available: Available, first_h: int, end_h: int, positions: int | None) -> Available:
    """From the first hour up to but not including the other, which may be after midnight."""
    if not (0 <= first_h < 24 and 0 <= end_h <= 24 and 0 <= (positions or 0) <= MOST_POSITIONS):
        raise Refusal(f"Hours go from 0 to 24, and positions from 0 to {MOST_POSITIONS}.")
    hours = (end_h - first_h) % 24 or 24
    return tuple(positions if (h - first_h) % 24 < hours else n for h, n in enumerate(available))


def available_in(load: Load, available: Available) -> Floats:
    return np.array([np.inf if n is None else n for n in available])[load.minutes % DAY_S // 3600]


def advise(load: Load, rules: Rules, available: Available = NO_LIMIT) -> list[Opening]:
    usable, first_s = load.centre.usable, load.span[0]
    members = np.zeros((len(usable), len(load.names)), bool)
    for row, each in zip(members, usable, strict=True):
        row[load.rows(each.sectors)] = True
    parts, never = np.array([len(own) for own in load.parts]), set(load.unseen)
    unseen = np.array([bool(own & never) for own in load.parts])
    limit = available_in(load, available)
    demand = Demand(first_s, members, parts, unseen, load.overloaded, load.seen, limit)
    chosen = best_scheme(demand, rules)
    cuts = [0, *(np.flatnonzero(np.diff(chosen)) + 1).tolist(), len(chosen)]
    return [
        Opening(first_s + 60 * first, first_s + 60 * stop, usable[chosen[first]])
        for first, stop in pairwise(cuts)
    ]


@dataclass(frozen=True)
class Outcome:
    """A scheme under a load, a value a minute. All are NaN in a gap of the scheme."""

    load: Load
    scheme: Sequence[Opening]
    positions: Floats
    overloaded: Floats  # sectors. NaN without data too
    level: Floats  # the highest of the open sectors

    @property
    def position_hours(self) -> float:
        return float(np.nansum(self.positions)) / 60

    @property
    def overloaded_min(self) -> float:
        return float(np.nansum(self.overloaded))

    @property
    def has_data(self) -> bool:
        return not np.isnan(self.level).all()

    @property
    def opened(self) -> dict[str, NDArray[np.bool_]]:
        return open_minutes(self.scheme, self.load.minutes)

    def each_minute(self, values: Sequence[str]) -> pd.Series:
        """From a value for each opening."""
        found = np.full(len(self.load.minutes), "", object)
        for opening, value in zip(self.scheme, values, strict=True):
            found[opening.holds(self.load.minutes)] = value
        return pd.Series(found, dtype="str")


def outcome(load: Load, scheme: Sequence[Opening]) -> Outcome:
    positions, overloaded, level = np.full((3, len(load.minutes)), np.nan)
    scheme = [each for each in scheme if set(load.names).issuperset(each.configuration.sectors)]
    for opening in scheme:
        during, rows = opening.holds(load.minutes), load.rows(opening.configuration.sectors)
        positions[during] = len(rows)
        level[during] = np.fmax.reduce(load.level[rows][:, during])
        overloaded[during] = load.overloaded[rows][:, during].sum(axis=0)
    return Outcome(load, scheme, positions, np.where(np.isnan(level), np.nan, overloaded), level)


def cautions(result: Outcome, rules: Rules, available: Available) -> list[str]:
    """What a supervisor must know before acting on a scheme."""
    load, one_day = result.load, np.ptp(result.load.minutes // DAY_S) == 0

    def when(chosen: NDArray[np.bool_]) -> str:
        starts_s = load.minutes[0] + 60 * runs(chosen)
        return listing([span_words(a, b, dated=not one_day) for a, b in starts_s.tolist()])

    limit, fewest = available_in(load, available), load.centre.usable[0].positions
    brief = np.zeros(len(load.minutes), bool)
    for each in result.scheme:
        if each.end_s - each.start_s < 60 * min(rules.shortest_min, len(brief)):
            brief |= each.holds(load.minutes)
    too_much, merged = swamped(load.span[0], load.overloaded, rules), np.zeros_like(brief)
    for name, opened in result.opened.items():
        [row] = load.rows([name])
        merged |= opened & too_much[row] & (len(load.parts[row]) > 1)
    found = {
        f"No configuration has as few positions as are available at {{}}. "
        f"The smallest needs {fewest}.": limit < fewest,
        "More positions are open than are available at {}.": (result.positions > limit)
        & (limit >= fewest),
        f"A configuration is open for less than {plural(rules.shortest_min, 'minute')} "
        "at {}.": brief,
        f"A combined sector is overloaded for more than {plural(rules.tolerated_min, 'minute')} "
        "in ten at {}. It counts as one sector, however heavy its overload.": merged,
        "There is no data at {}, so no merge is advised there.": ~load.seen,
    }
    notes = [words.format(when(chosen)) for words, chosen in found.items() if chosen.any()]
    if load.unseen and load.seen.any():
        notes.append(f"Never any data, so kept apart as far as can be: {listing(load.unseen)}.")
    partly = {n: own & load.partial[load.names.index(n)] for n, own in result.opened.items()}
    if names := [name for name, own in partly.items() if own.any()]:
        spans = when(np.any([*partly.values()], axis=0))
        notes.append(
            f"The data is incomplete at {spans}, so these may be busier: {listing(names)}."
        )
    if faults := list(load.centre.faults):
        notes.append(f"Left out, as they no longer cover the centre once: {listing(faults)}.")
    return notes


def span_words(start_s: int, end_s: int, *, dated: bool = False) -> str:
    """The end is not included, so a day's is 24:00."""
    end = f"{utc(end_s):%H:%M}".replace("00:00", "24:00")
    if dated:
        return f"{utc(start_s):%m-%d %H:%M}–{utc(end_s - 1):%m-%d} {end}"
    return f"{utc(start_s):%H:%M}–{end}"


def centres_to_plan(caller: Caller, name: str | None = None) -> list[Centre]:
    found = {n: centre for n, centre in list_centres(caller).items() if centre.configurations}
    if not found:
        raise Refusal(
            "There are no configurations yet. Import them with `odm import configurations`, or "
            "define them on the Configurations page."
        )
    return [found[find_name(name, found, "centre")]] if name else list(found.values())


def scheme_tables(
    caller: Caller,
    centres: Sequence[Centre],
    start_s: int,
    end_s: int,
    rules: Rules,
    available: Available = NO_LIMIT,
    *,
    planned: bool = False,
) -> Iterator[tuple[pd.DataFrame, list[str]]]:
    """For each centre, `CSV_COLUMNS` up to and including `end_s`, and notes."""
    if end_s // 60 * 60 < start_s:
        raise Refusal("The period holds no whole minute: it must end after it starts.")
    if end_s - start_s > LONGEST_DAYS * DAY_S:
        raise Refusal(f"A scheme covers at most {LONGEST_DAYS} days.")
    if planned and not planned_days(caller):
        raise Refusal("The workspace has no flight plans. Add some with `odm import plans`.")
    schemes = followed_schemes(caller, start_s, end_s + 1)
    for centre in centres:
        was = schemes.get(centre.name, [])
        load = load_between(caller, centre, start_s, end_s, sectors_of(was), planned=planned)
        advised, used = outcome(load, advise(load, rules, available)), outcome(load, was)
        limit = available_in(load, available)
        counts = {
            "positions": advised.positions,
            "overloaded": advised.overloaded,
            "level": advised.level,
            "available": np.where(np.isinf(limit), np.nan, limit),
            "used_positions": used.positions,
            "used_overloaded": used.overloaded,
        }
        table = pd.DataFrame(counts).astype("Int64")
        own = [each.configuration for each in advised.scheme]
        table = table.assign(
            time=[iso(minute) for minute in load.minutes],
            configuration=advised.each_minute([each.name for each in own]),
            centre=centre.name,
            planned=int(planned),
            sectors=advised.each_minute([";".join(each.sectors) for each in own]),
            used_configuration=used.each_minute([o.configuration.name for o in used.scheme]),
        )
        total = (
            f"{centre.title}: {advised.position_hours:.1f} position-hours, "
            f"{advised.overloaded_min:.0f} overloaded sector-minutes."
        )
        yield table[CSV_COLUMNS], [*load.provenance, total, *cautions(advised, rules, available)]


def sectors_of(scheme: Sequence[Opening]) -> list[str]:
    return list(dict.fromkeys(name for each in scheme for name in each.configuration.sectors))
