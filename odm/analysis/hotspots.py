"""Hotspots: stretches in which a sector is above its monitoring values.

Like an occupancy monitoring value, a sector has a peak level that it may touch only briefly, and a
sustained level that it may hold for a while. Whether a minute is hot depends on no later minute.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from odm.airspace.frame import Floats
from odm.errors import Refusal

LONGEST_MIN = 60


@dataclass(frozen=True)
class Thresholds:
    peak: int = 5
    peak_min: int = 1  # minutes in a row at the peak level or above raise a hotspot
    sustained: int = 4
    sustained_min: int = 4  # and so do these at the sustained level or above
    calm_min: int = 4  # minutes in a row below the sustained level end it
    shortest_min: int = 5  # but not before it has lasted this long

    def __post_init__(self) -> None:
        if not 2 <= self.sustained <= self.peak <= 5:
            raise Refusal("The levels go from 2 to 5, and the peak is not below the sustained one.")
        minutes = (self.peak_min, self.sustained_min, self.calm_min, self.shortest_min)
        if not all(1 <= value <= LONGEST_MIN for value in minutes):
            raise Refusal(f"Each duration is from 1 to {LONGEST_MIN} minutes.")


def stretches(level: Floats, rule: Thresholds) -> list[tuple[int, int]]:
    """The first index of each hotspot and the one after its last. NaN is a minute without data.

    A short outage does not end a hotspot, as a short lull does not. A longer one does.
    """
    found: list[tuple[int, int]] = []
    start, at_peak, above, calm = None, 0, 0, 0
    for i, value in enumerate(level.tolist()):
        at_peak = at_peak + 1 if value >= rule.peak else 0
        above, calm = (above + 1, 0) if value >= rule.sustained else (0, calm + 1)
        if start is None:
            if at_peak >= rule.peak_min or above >= rule.sustained_min:
                start = i
        elif calm >= rule.calm_min and i - start >= rule.shortest_min:
            found.append((start, i))
            start = None
    return found if start is None else [*found, (start, len(level))]


def minutes_to_go(level: Floats, rule: Thresholds) -> int | None:
    """How much longer the last level must hold to raise a hotspot. None if it never would."""
    waits = []
    for limit, needed in ((rule.peak, rule.peak_min), (rule.sustained, rule.sustained_min)):
        if held := int(np.append(level[::-1] >= limit, False).argmin()):
            waits.append(max(needed - held, 0))
    return min(waits, default=None)


def strictest(rules: Collection[Thresholds]) -> Thresholds:
    """It raises a hotspot no later than any of them."""
    return Thresholds(
        peak=min(rule.peak for rule in rules),
        peak_min=min(rule.peak_min for rule in rules),
        sustained=min(rule.sustained for rule in rules),
        sustained_min=min(rule.sustained_min for rule in rules),
        calm_min=max(rule.calm_min for rule in rules),
        shortest_min=max(rule.shortest_min for rule in rules),
    )


def in_words(rule: Thresholds) -> str:
    return (
        f"level {rule.peak} for {rule.peak_min} min, or {rule.sustained} or more for "
        f"{rule.sustained_min} min; ends after {rule.calm_min} min below {rule.sustained}; "
        f"lasts at least {rule.shortest_min} min"
    )
