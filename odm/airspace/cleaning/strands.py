"""Strands: runs of one identity's reports that agree with each other in place and time.

A strand is one aircraft as one source sees it. Each report is linked to the last one that it
continues. Whatever is known of a strand comes from a few minutes of those links, never from where
it began, so that it does not matter how much earlier the table starts.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from odm.airspace.cleaning.clock import GAP_S, NEVER, Mask, Rows
from odm.airspace.cleaning.legs import Points
from odm.airspace.frame import Floats
from odm.airspace.states import Integers

MEMORY_S = 300

_LINK_S = 90
BASELINE_S = 20
_ROUGH_S = (10, 20, 35, 50, 65)  # the median of several baselines leaves out the lesser source
_CONFIRMING_REPORTS = 4


@dataclass(frozen=True)
class Strands:
    points: Points  # with the motion that was not reported derived along the strand
    previous: Rows  # a strand's first report is its own
    reported_callsign: Integers  # an index into `callsigns`, or -1
    callsigns: ExtensionArray

    @cached_property
    def _leaps(self) -> list[Rows]:
        """The report 1, 2, 4... links back."""
        leaps, time_ms = [self.previous], self.points.time_ms
        while True:
            further = leaps[-1][leaps[-1]]
            if not ((further != leaps[-1]) & (time_ms - time_ms[further] <= MEMORY_S * 1000)).any():
                return leaps
            leaps.append(further)

    def first_since(self, since_ms: Integers) -> Rows:
        """For each report, the earliest of its strand from a time at most `MEMORY_S` before it."""
        rows = np.arange(len(self.previous))
        for leap in reversed(self._leaps):
            rows = np.where(self.points.time_ms[leap[rows]] >= since_ms, leap[rows], rows)
        return rows

    def back(self, seconds: int) -> Rows:
        """That far back along the strand, and at least one link."""
        return np.minimum(self.first_since(self.points.time_ms - 1000 * seconds), self.previous)

    def last_with(self, marked: Mask, within_s: int) -> Rows:
        """The last marked report of the strand up to each, or itself if none is that recent."""
        own, time_ms = np.arange(len(marked)), self.points.time_ms
        rows = np.where(marked, own, self.previous)
        while (rows[rows] != rows).any():
            rows = rows[rows]
        return np.where(marked[rows] & (time_ms - time_ms[rows] <= within_s * 1000), rows, own)

    def total(self, values: Integers, first: Rows) -> Integers:
        """The sum of a value of each link, from `first` to each report."""
        rows, total = self.previous, np.where(self.previous == np.arange(len(values)), 0, values)
        while (rows[rows] != rows).any():
            rows, total = rows[rows], total + total[rows]
        return total - total[first]

    @cached_property
    def oldest(self) -> Rows:
        return self.first_since(self.points.time_ms - 1000 * MEMORY_S)

    @cached_property
    def links(self) -> Integers:
        """How many the strand has had lately, not counting those between duplicates."""
        time_ms = self.points.time_ms
        return self.total((time_ms > time_ms[self.previous]).astype(np.int64), self.oldest)

    @cached_property
    def confirmed(self) -> Mask:
        return self.links + 1 >= _CONFIRMING_REPORTS

    @cached_property
    def interval_ms(self) -> Integers:
        time_ms = self.points.time_ms
        return (time_ms - time_ms[self.oldest]) // np.maximum(self.links, 1)

    @cached_property
    def jitter_s(self) -> Floats:
        """By how much stamps and positions disagree from one report to the next, on average."""
        lead_s = self.points.leg(self.previous, np.arange(len(self.previous))).lead_s
        error_ms = (1000 * np.minimum(abs(np.nan_to_num(lead_s)), 5)).astype(np.int64)
        return self.total(error_ms, self.oldest) / 1000 / np.maximum(self.links, 1)

    @cached_property
    def replaced_ms(self) -> Integers:
        """When each report stopped being the last of its strand."""
        time_ms = self.points.time_ms
        linked = self.previous != np.arange(len(time_ms))
        replaced_ms = np.full(len(time_ms), NEVER)
        np.minimum.at(replaced_ms, self.previous[linked], time_ms[linked])
        return replaced_ms

    @cached_property
    def callsign(self) -> Integers:
        """The strand's, or -1 unless it is steady: some sources mix those of a shared address."""
        time_ms, reported = self.points.time_ms, self.reported_callsign
        held = reported[self.last_with(reported >= 0, GAP_S)]
        changes = differ(held, held[self.previous]).astype(np.int64)
        return np.where(self.total(changes, self.first_since(time_ms - GAP_S * 1000)), -1, held)


def numbered(callsigns: pd.Series) -> tuple[Integers, ExtensionArray]:
    """A number for each callsign, or -1 for none, and the callsigns by number."""
    numbers, distinct = callsigns.array.factorize()
    return np.where(np.asarray(distinct == "")[numbers], -1, numbers), distinct


def differ(callsign: Integers, other: Integers) -> Mask:
    return (callsign != other) & (callsign >= 0) & (other >= 0)


def follow(reports: pd.DataFrame) -> Strands:
    """The strands of reports that have a position and are sorted by their `clock`."""
    points, clock = Points.of(reports), reports["clock"].to_numpy()
    callsign, callsigns = numbered(reports["callsign"])

    def linked(points: Points, doubt: Floats) -> Strands:
        previous = np.arange(len(clock))
        rows, back = previous.copy(), 1
        while len(
            rows := rows[(rows >= back) & (clock[rows] - clock[rows - back] <= _LINK_S * 1000)]
        ):
            renamed = differ(callsign[rows - back], callsign[rows])
            fits = _continues(points, rows - back, rows, renamed, doubt[rows])
            previous[rows[fits]] -= back
            rows, back = rows[~fits], back + 1
        return Strands(points, previous, callsign, callsigns)

    unknown = np.isnan(points.velocity_nm_s)
    strands = linked(points, 0.0 * unknown)
    if unknown.any():
        # Positions alone mix sources that are little out of step, but give a rough velocity.
        strands = linked(_with_motion(points, *map(strands.back, _ROUGH_S)), 1.0 * unknown)
    return replace(strands, points=_with_motion(points, strands.back(BASELINE_S)))


def _continues(points: Points, start: Rows, end: Rows, renamed: Mask, doubt: Floats) -> Mask:
    """Under another callsign, only a report in the very same place does."""
    seconds = (points.time_ms[end] - points.time_ms[start]) / 1000
    fastest_kt = 350 + np.nan_to_num(points.altitude_ft[end], nan=35_000) / 100
    distance_nm = abs(points.chord_nm(start, end))
    fits = distance_nm < 1 + seconds / 2  # spares most pairs the rest
    leg, renamed = points.leg(start[fits], end[fits]), renamed[fits]
    doubt_s = doubt[fits] * leg.elapsed_s
    slack_nm = np.where(renamed, 0.1, 0.3 + 0.01 * leg.elapsed_s + 0.03 * doubt_s)
    as_flown = (
        leg.in_line(slack_nm)
        & leg.in_profile(300 + 15 * doubt_s)
        & (leg.turn_rad < 0.4 + leg.elapsed_s / 10)
    )
    as_flown &= abs(leg.lead_s) < 2 + 0.05 * leg.elapsed_s + 0.25 * doubt_s + 0.15 / leg.speed_nm_s
    in_reach = leg.distance_nm < 0.3 + fastest_kt[fits] * leg.elapsed_s / 3600
    in_reach &= ~(abs(leg.rise_ft) > 300 + 60 * leg.elapsed_s) & ~renamed
    fits[fits] = np.where(np.isnan(leg.flown_s), in_reach, as_flown)
    return fits


def _with_motion(points: Points, *starts: Rows) -> Points:
    """What is unknown becomes the median of the motion since each of the `starts`."""
    start, end = np.array(starts), np.arange(len(points.time_ms))
    seconds = (points.time_ms - points.time_ms[start]) / 1000
    seconds[seconds < 1] = np.nan
    velocities = points.chord_nm(start, end) * (1 / seconds)
    velocity = velocities[np.argsort(abs(velocities), axis=0)[len(starts) // 2], end]
    velocity[velocity == 0] = np.nan
    climb = np.median((points.altitude_ft - points.altitude_ft[start]) / seconds, axis=0)
    return replace(
        points,
        velocity_nm_s=np.where(np.isnan(points.velocity_nm_s), velocity, points.velocity_nm_s),
        climb_ft_s=np.where(np.isnan(points.climb_ft_s), climb, points.climb_ft_s),
    )
