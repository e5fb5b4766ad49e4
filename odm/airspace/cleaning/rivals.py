"""Strands that one identity has at once: other aircraft, or one flight from sources out of step."""

from dataclasses import dataclass

import numpy as np

from odm.airspace.cleaning.clock import GAP_S, Mask, Rows, awaited_ms, clock_of, meetings
from odm.airspace.cleaning.legs import LONGEST_LAG_S, Leg
from odm.airspace.cleaning.strands import Strands, differ
from odm.airspace.frame import Floats
from odm.airspace.states import Integers

RETRACE_S = 600
_HOP_S = 20
_IN_TRAIL_S = 20  # no two aircraft follow each other more closely
_MANOEUVRING_FT = 15_000


@dataclass(frozen=True)
class Copies:
    """Pairs of a report and the last report of another strand of the same flight."""

    row: Rows
    rival: Rows
    lead_s: Floats  # by which the report is ahead of its rival
    live: Mask  # the rival's strand is still awaited, or has been where the report is


@dataclass(frozen=True)
class Rivals:
    copies: Copies
    # Whether, at each report, its identity is also used by...
    other_aircraft: Mask
    namesake: Mask  # ...another aircraft with the same callsign
    likelier_strand: Mask  # ...a confirmed strand that may be its own aircraft's


def find_rivals(strands: Strands, clock: Integers, placeholder: Mask) -> Rivals:
    points, time_ms, callsign = strands.points, strands.points.time_ms, strands.callsign
    longest_ms = 1000 * np.where(strands.confirmed, RETRACE_S, GAP_S)
    standing_ms = np.minimum(strands.replaced_ms - time_ms, longest_ms)
    hop = strands.back(_HOP_S)

    def live(row: Rows, rival: Rows) -> Mask:
        return time_ms[row] - time_ms[rival] <= awaited_ms(strands.interval_ms[rival])

    def tally(row: Rows, rival: Rows) -> Integers:
        row, rival = row[awaited := live(row, rival)], rival[awaited]
        confirmed, named_apart = strands.confirmed[rival], differ(callsign[row], callsign[rival])
        kinds = (
            (confirmed & strands.confirmed[row]) | named_apart,
            confirmed & (callsign[row] == callsign[rival]),
            confirmed & ~named_apart,
        )
        return np.array([np.bincount(row[kind], minlength=len(clock)) for kind in kinds])

    found, everyone = [], np.zeros((3, len(clock)), np.int64)
    for rival, row in meetings(clock, clock + standing_ms, clock):
        row, rival = row[row != rival], rival[row != rival]
        everyone += tally(row, rival)
        possible = ~differ(callsign[row], callsign[rival])
        row, rival = row[possible], rival[possible]
        # A strand that ended long ago matters only to one that is still on its way there.
        before_nm, now_nm = (abs(points.chord_nm(at, rival)) for at in (strands.previous[row], row))
        possible = (time_ms[row] - time_ms[rival] < GAP_S * 1000) | (now_nm < before_nm)
        found.append(_on_one_flight(strands, hop, row[possible], rival[possible]))
    row, rival, lead_s, retraced, exact = map(np.concatenate, zip(*found, strict=True))

    named = (callsign[row] == callsign[rival]) & (callsign[row] >= 0)
    proper = ~placeholder[row]
    # Without a callsign, one path is not enough: a second aircraft may follow the first in trail.
    same = named | (exact & proper) | (retraced & (abs(lead_s) < _IN_TRAIL_S))
    same |= _lag_is_common(time_ms[row], lead_s, same & retraced, 60) & (retraced | proper)
    row, rival, lead_s, retraced = row[same], rival[same], lead_s[same], retraced[same]
    # A late source goes on after the flight has left or landed. A flight that comes round again in
    # a hold retraces its path too, but not by a lag that was seen while both strands lived.
    flown_ms = time_ms[row] - time_ms[rival] + 1000 * lead_s
    old_news = retraced & (flown_ms < strands.interval_ms[rival])
    old_news &= _lag_is_common(time_ms[row], lead_s, retraced & live(row, rival), RETRACE_S)
    others = everyone - tally(row, rival)
    copies = Copies(row, rival, lead_s, live(row, rival) | old_news)
    return Rivals(copies, others[0] > 0, others[1] > 0, everyone[2] > 0)


def _on_one_flight(
    strands: Strands, hop: Rows, row: Rows, rival: Rows
) -> tuple[Rows, Rows, Floats, Mask, Mask]:
    """The pairs that may be of one flight, and their leads.

    Then whether one retraces the other, and whether it does so at the very same speed.
    """
    points = strands.points
    leg = points.leg(rival, row)
    lead_s, retraced, speed_change = leg.lead_s, leg.on_one_path(), leg.speed_change.copy()
    # In turns, climbs and descents, the trailing report is held against the other's past.
    for leader, trailer, sign in ((rival, row, 1), (row, rival, -1)):
        pairs = np.flatnonzero(~retraced & (leg.distance_nm < 1.3 * RETRACE_S * leg.speed_nm_s))
        passed = leader[pairs]
        while len(pairs):
            left_s = (points.time_ms[passed] - points.time_ms[leader[pairs]]) / 1000 + RETRACE_S
            past = points.leg(hop[passed], trailer[pairs])
            met = past.on_one_path() & (abs(past.flown_s) < 3 * _HOP_S + abs(past.elapsed_s) / 10)
            retraced[pairs[met]], lead_s[pairs[met]] = True, sign * past.lead_s[met]
            speed_change[pairs[met]] = past.speed_change[met]
            onwards = ~met & (hop[passed] != passed) & (left_s > 0)
            onwards &= past.distance_nm < 1 + 1.3 * left_s * past.speed_nm_s
            pairs, passed = pairs[onwards], hop[passed][onwards]
    low = ~(np.fmin(points.altitude_ft[row], points.altitude_ft[rival]) > _MANOEUVRING_FT)
    possible = retraced | _within_reach(leg, low)
    exact = retraced & (speed_change < 0.01)
    lead_s = np.nan_to_num(lead_s)
    return row[possible], rival[possible], lead_s[possible], retraced[possible], exact[possible]


def _within_reach(leg: Leg, manoeuvring: Mask) -> Mask:
    """Whether a flight could lead from one report to the other, on a path that was not seen."""
    seconds = leg.distance_nm / np.nan_to_num(leg.speed_nm_s, nan=0.12)
    onwards = (leg.turn_rad < 2) & (
        leg.across_nm < 0.5 + leg.distance_nm * (0.3 + leg.turn_rad / 3)
    )
    climb_ft_s = np.fmax(*np.abs(leg.climbs_ft_s))
    in_height = ~(abs(leg.rise_ft) > 500 + 1.3 * climb_ft_s * seconds + 30 * (seconds - 60).clip(0))
    # Sources can also disagree in altitude alone.
    one_place = leg.in_line(0.3) & (abs(leg.lead_s) < 3) & (leg.turn_rad < 0.6)
    any_way = manoeuvring | np.isnan(leg.flown_s)
    return one_place | ((seconds < LONGEST_LAG_S) & (any_way | (onwards & in_height)))


def _lag_is_common(time_ms: Integers, lead_s: Floats, certain: Mask, within_s: int) -> Mask:
    """Whether a `certain` pair has lately been out of step by about as much."""
    certain = certain & (abs(lead_s) > _IN_TRAIL_S / 2)
    if not certain.any():
        return certain
    size = 1 + np.round(5 * np.log1p(abs(lead_s))).astype(np.int64)
    clocks = clock_of(np.add.outer([0, -1, 1], size), np.tile(time_ms, (3, 1)))
    seen = np.sort(clocks[:, certain], axis=None)
    before, until = np.searchsorted(seen, [clocks[0] - 1000 * within_s, clocks[0]], side="right")
    return until > before


def outranked(strands: Strands, copies: Copies) -> Mask:
    """Whether the rival is the one to believe.

    Nothing in a report says whose time is right. A feed can be late but not early, so the strand
    that is ahead wins, unless it looks like one receiver with a slow clock: it has clearly fewer
    reports or less steady stamps than the other, and is clearly better in neither.
    """
    row, rival, lead_s = copies.row, copies.rival, copies.lead_s
    jitter_s, interval_ms = strands.jitter_s, strands.interval_ms

    def steadier(one: Rows, other: Rows) -> Mask:
        return 2 * jitter_s[one] + 0.4 < jitter_s[other]

    def denser(one: Rows, other: Rows) -> Mask:
        return 1.12 * interval_ms[one] < interval_ms[other]

    ahead, behind = np.where(lead_s > 0, [row, rival], [rival, row])
    verdicts = [
        (strands.confirmed[row] != strands.confirmed[rival], strands.confirmed[rival]),
        (abs(lead_s) < 3, strands.links[rival] > strands.links[row]),
        (~strands.confirmed[row], rival == ahead),
        (steadier(ahead, behind) | denser(ahead, behind), rival == ahead),
        (steadier(behind, ahead) | denser(behind, ahead), rival == behind),
    ]
    applies, rival_wins = zip(*verdicts, strict=True)
    return np.select(applies, rival_wins, default=rival == ahead)
