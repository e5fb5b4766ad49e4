"""The best opening scheme, found exactly by dynamic programming over the marks of the clock.

Schemes are compared by these, and each decides only among those that tie on the ones before:

1. the position-minutes beyond those available;
2. the minutes in which a combined sector is swamped, times the positions that it saves;
3. the position-minutes, plus `weight` times the overloaded sector-minutes;
4. the overloaded sector-minutes;
5. the number of changes;
6. the positions in minutes without data, of which more are better.

A sector is swamped in ten minutes of the clock of which more than `tolerated_min` are overloaded.
Without 2, a whole centre would be merged at its peak: one overloaded sector counts less than two.
Airspace that never has data only looks empty, so a sector that holds some is taken for swamped.

A minute without data counts in neither 3 nor 4, so merging saves nothing in it. And a scheme goes
to fewer positions only where the whole of the shortest opening has data, or no more are available.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.errors import Refusal

MARKS_MIN = (1, 5, 10, 15, 20, 30, 60)  # each divides the hour, at which available positions change
LONGEST_MIN, HEAVIEST = 240, 1000
_WHOLE = 840  # parts of a minute, so that a mean over up to eight days is a whole number
_TIER = 10**24  # more than any sum in a lower tier. Python's integers do not overflow

Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Rules:
    weight: int = 10  # the position-minutes that one overloaded sector-minute is worth
    mark_min: int = 10  # a configuration changes only at multiples of this
    shortest_min: int = 30  # and then stays open at least so long, the first and last too
    tolerated_min: int = 5  # of ten, in which a combined sector may be overloaded

    def __post_init__(self) -> None:
        if not 1 <= self.weight <= HEAVIEST:
            raise Refusal(f"The weight is from 1 to {HEAVIEST}.")
        if self.mark_min not in MARKS_MIN:
            raise Refusal(f"Marks are {', '.join(map(str, MARKS_MIN))} minutes apart.")
        if not 1 <= self.shortest_min <= LONGEST_MIN:
            raise Refusal(f"The shortest opening is from 1 to {LONGEST_MIN} minutes.")
        if not 0 <= self.tolerated_min <= 10:
            raise Refusal("Of ten minutes, 0 to 10 can be tolerated.")


@dataclass(frozen=True)
class Demand:
    """What a scheme has to meet, in consecutive minutes."""

    first_s: int
    members: NDArray[np.bool_]  # a row a configuration, a column a sector
    parts: Counts  # the elementary sectors in each sector
    unseen: NDArray[np.bool_]  # whether the sector holds airspace that never has data
    overloaded: Floats  # from 0 to 1: a row a sector, a column a minute
    seen: NDArray[np.bool_]  # whether the minute has data
    available: Floats  # positions in each minute, infinite without a limit


def best_scheme(demand: Demand, rules: Rules) -> NDArray[np.intp]:
    """The configuration of each minute. A period shorter than one opening has a single one."""
    order = np.argsort(demand.members.sum(axis=1), kind="stable")
    positions, count = demand.members.sum(axis=1)[order], len(demand.seen)
    inner = np.flatnonzero((demand.first_s // 60 + np.arange(count)) % rules.mark_min == 0)
    marks = np.unique([0, *inner, count])
    shortest = min(rules.shortest_min, count)
    so_far = _running_costs(demand, rules, marks)[:, order]
    no_larger = np.searchsorted(positions, positions, "right")  # so many have no more positions

    def forerunners(k: int) -> Counts:
        """How many configurations, from the smallest up, may give way to each at a mark."""
        window = slice(marks[k], marks[k] + shortest)
        if demand.seen[window].all():
            return np.full(len(order), len(order))
        fitting = positions[positions <= demand.available[window].min()]
        return np.where(positions >= fitting.max(initial=0), len(order), no_larger)

    # The least cost up to each mark of a scheme that `opens` each configuration there, and of one
    # that `may_close` it there, with the mark `since` which it has been open.
    never = _TIER**7
    opens, may_close = (np.full(so_far.shape, never, object) for _ in range(2))
    since = np.zeros(so_far.shape, np.intp)
    opens[0, forerunners(0) == len(order)] = 0  # as if all positions had been open before
    best, ripe = np.full(len(order), never, object), 0
    for k in range(1, len(marks)):
        since[k] = since[k - 1]
        while marks[k] - marks[ripe] >= shortest:
            start = opens[ripe] - so_far[ripe]
            since[k, start < best] = ripe
            best, ripe = np.minimum(best, start), ripe + 1
        may_close[k] = best + so_far[k]
        opens[k] = np.minimum.accumulate(may_close[k])[forerunners(k) - 1] + _TIER

    chosen, k, among = np.empty(count, np.intp), len(marks) - 1, len(order)
    while k:
        last = int(may_close[k, :among].argmin())
        chosen[marks[since[k, last]] : marks[k]] = order[last]
        k = int(since[k, last])
        among = forerunners(k)[last]
    return chosen


def swamped(first_s: int, overloaded: Floats, rules: Rules) -> NDArray[np.bool_]:
    """Like `overloaded`, it has a row a sector and a column a minute."""
    tens = (first_s // 60 % 10 + np.arange(overloaded.shape[1])) // 10
    starts = np.unique(tens, return_index=True)[1]
    in_ten = np.add.reduceat(np.rint(overloaded * _WHOLE), starts, axis=1)
    return in_ten[:, tens] > rules.tolerated_min * _WHOLE


def _running_costs(demand: Demand, rules: Rules, marks: Counts) -> NDArray[np.object_]:
    """Of keeping each configuration open from the start: a row a mark. Changes are added later."""

    def summed(by_minute: NDArray[np.generic]) -> NDArray[np.object_]:
        between = np.add.reduceat(by_minute.astype(np.int64), marks[:-1], axis=1)
        return np.pad(between.cumsum(axis=1), ((0, 0), (1, 0))).T.astype(object)

    members, positions = demand.members.astype(float), demand.members.sum(axis=1)[:, None]
    by_sector = np.rint(demand.overloaded * demand.seen * _WHOLE)
    too_much = swamped(demand.first_s, demand.overloaded * demand.seen, rules)
    merged_unduly = summed((members * (demand.parts - 1)) @ (too_much | demand.unseen[:, None]))
    lacking = summed(np.maximum(positions - demand.available, 0))
    overloaded = summed(members @ by_sector)
    traded = summed(positions * demand.seen * _WHOLE) + rules.weight * overloaded
    merged_blindly = summed((positions.max() - positions) * ~demand.seen)
    first = (lacking * _TIER + merged_unduly) * _TIER + traded
    return (first * _TIER + overloaded) * _TIER**2 + merged_blindly
