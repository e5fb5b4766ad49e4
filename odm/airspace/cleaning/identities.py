"""Where one identity's reports contradict each other: one strand and one name for each aircraft."""

import numpy as np
import pandas as pd

from odm.airspace.cleaning.checks import FALSE_FLAG_S, climbed_ft, repeated, unflagged_ft
from odm.airspace.cleaning.clock import (
    GAP_S,
    NEVER,
    Mask,
    clock_of,
    follows,
    in_order,
    latest,
    next_time_ms,
)
from odm.airspace.cleaning.forerunners import EVIDENCE, without_forerunners
from odm.airspace.cleaning.legs import chord_nm
from odm.airspace.cleaning.rivals import RETRACE_S, find_rivals, outranked
from odm.airspace.cleaning.strands import BASELINE_S, MEMORY_S, Strands, follow
from odm.airspace.tracks import MOTION, ON_GROUND

_PLACEHOLDER = "0{5}.|1{6}|a{6}|f{6}|123456|abcdef"  # what unset transponders send
_CONTRADICTIONS_S = 180
_CONTRADICTIONS = 3  # a spike makes two
_IN_STEP_S = 6


def untangled(reports: pd.DataFrame) -> pd.DataFrame:
    """Reports in order, with each aircraft under an identity of its own, and further columns.

    | Column | Meaning |
    |---|---|
    | `copy` | Another source of the same flight is believed instead |
    | `stray` | It fits no strand, though the identity has one |
    | `followed` | It continues a believed strand, so it is no spike |
    | `landed_ms` | When its aircraft went on under another identity |
    """
    reports = reports.assign(copy=False, stray=False, followed=False, landed_ms=NEVER)
    placed = reports["latitude"].notna().to_numpy()
    contested = placed.copy()
    contested[placed] = _contested(reports if placed.all() else reports[placed])
    if not contested.any():
        return reports
    tangled = placed & reports["icao24"].isin(reports["icao24"][contested].unique()).to_numpy()
    rest, reports, contested = reports[~tangled], reports[tangled], contested[tangled]
    # A position that is listed again says nothing new, and shares the fate of its first listing.
    fresh = ~repeated(reports) | (reports["callsign"] != reports["callsign"].shift()).to_numpy()
    judged = _judged(reports[fresh], contested[fresh])
    fates = judged[["icao24", "copy", "stray"]].take(fresh.cumsum()[~fresh] - 1)
    again = reports[~fresh].assign(**fates.set_axis(reports.index[~fresh]))
    return without_forerunners(in_order(pd.concat([rest, judged, again])))


def _contested(reports: pd.DataFrame) -> Mask:
    """Whether the identity's reports have lately contradicted each other more than a spike does."""
    clock, latitude, longitude, altitude = (
        reports[name].to_numpy() for name in ("clock", "latitude", "longitude", "altitude")
    )
    seconds = np.diff(clock) / 1000
    step_nm = chord_nm(latitude, longitude, np.s_[:-1], np.s_[1:])
    rise_ft = np.diff(np.where(np.isfinite(altitude), altitude, np.nan))
    jumps = (abs(step_nm) > 0.7 + seconds / 5) | (abs(rise_ft) > 600 + 100 * seconds)
    # Slow flights and short lags make no jumps, but step back and forth.
    linked = follows(clock)[1:]
    jumps[1:] |= ((step_nm[1:] * step_nm[:-1].conj()).real < -0.02) & linked[:-1]
    callsign = reports["callsign"].array
    named = np.asarray(callsign != "")
    renamed = np.asarray(callsign[1:] != callsign[:-1]) & named[1:] & named[:-1]
    weights = linked * np.where(jumps & renamed, _CONTRADICTIONS, jumps | renamed)
    marks = clock[1:].repeat(weights)
    lately = np.arange(1, len(marks) + 1) - np.searchsorted(marks, marks - _CONTRADICTIONS_S * 1000)
    marks = marks[lately >= _CONTRADICTIONS]
    until = np.append(-1, marks + RETRACE_S * 1000)
    return clock <= until[np.searchsorted(marks, clock, side="right")]


def _judged(reports: pd.DataFrame, contested: Mask) -> pd.DataFrame:
    clock, time_ms = reports["clock"].to_numpy(), reports["time_ms"].to_numpy()
    strands = follow(reports)
    rivals = find_rivals(strands, clock, reports["icao24"].str.fullmatch(_PLACEHOLDER).to_numpy())
    shared = contested & latest(clock, rivals.other_aircraft, GAP_S)[1]
    name, names = pd.factorize(_names(reports, strands, shared, rivals.namesake))

    copies = rivals.copies
    row, rival = copies.row, copies.rival
    at_odds = (abs(copies.lead_s) > _IN_STEP_S) | (name[row] != name[rival])
    at_odds |= ~strands.points.leg(rival, row).in_profile(300) & (abs(copies.lead_s) < 3)
    lost = contested[row] & copies.live & at_odds & outranked(strands, copies)
    lost &= ~np.isin(rival, row[lost])  # or close verdicts could leave a flight with no strand
    copy = np.isin(np.arange(len(reports)), row[lost])
    stray = contested & ~strands.confirmed & rivals.likelier_strand
    stray &= ~np.isin(np.arange(len(reports)), row[abs(copies.lead_s) > _IN_STEP_S])
    copy &= ~stray

    # A report that is kept ends whatever other name its aircraft has gone by.
    kept = ~(copy | stray)
    now, before = np.r_[np.arange(len(reports)), row], np.r_[strands.previous, rival]
    ends = kept[now] & (name[now] != name[before])
    named_clock = clock_of(name, time_ms)
    endings = named_clock[before[ends]] + time_ms[now[ends]] - time_ms[before[ends]]
    landed_ms = next_time_ms(time_ms, named_clock, np.sort(endings))

    # A copy shows that the believed strand's aircraft is still there.
    believed = np.full(len(reports), -1)
    np.maximum.at(believed, row[lost], rival[lost])
    name = np.where(copy, name[believed], name)
    evidence = np.full((len(EVIDENCE), len(reports)), np.nan)
    sure = lost & strands.confirmed[row] & (rival == believed[row])
    intervals_ms = strands.interval_ms[row[sure]], strands.interval_ms[rival[sure]]
    evidence[:, row[sure]] = copies.lead_s[sure], *intervals_ms
    return _completed(reports, strands, contested).assign(
        **dict(zip(EVIDENCE, evidence, strict=True)),
        icao24=names.take(name),
        copy=copy,
        stray=stray,
        followed=contested & strands.confirmed,
        landed_ms=landed_ms,
    )


def _names(reports: pd.DataFrame, strands: Strands, shared: Mask, namesake: Mask) -> pd.Series:
    """The identity, and where that is shared the callsign or else a number after it.

    With nothing lasting to go by, the number comes from the strand's first report in each period
    of `MEMORY_S`. Periods begin just after a whole minute, so that scenes have a past to look at.
    """
    if not shared.any():
        return reports["icao24"]
    period_ms, time_ms = MEMORY_S * 1000, strands.points.time_ms
    first = strands.first_since((time_ms - 1) // period_ms * period_ms + 1)
    hashes = pd.util.hash_pandas_object(reports[["latitude", "longitude", "altitude"]], index=False)
    numbers = pd.Series(hashes.to_numpy()[first] % 1_000_000, reports.index).astype("str")
    callsigns = pd.Series(strands.callsigns.take(strands.callsign, allow_fill=True), reports.index)
    suffix = callsigns.mask(namesake).fillna(numbers)
    return reports["icao24"].mask(shared, reports["icao24"] + "/" + suffix)


def _completed(reports: pd.DataFrame, strands: Strands, contested: Mask) -> pd.DataFrame:
    """What was not reported is taken along the strand, and never from one to another."""
    points, rows = strands.points, np.arange(len(reports))
    velocity = points.velocity_nm_s
    derived = [abs(velocity) * 3600, np.angle(velocity, deg=True) % 360, points.climb_ft_s * 60]
    motion = reports[MOTION].to_numpy().T
    values = dict(zip(MOTION, np.where(np.isnan(motion) & contested, derived, motion), strict=True))
    if (reports["altitude"] == ON_GROUND).any():
        last = strands.last_with(np.isfinite(points.altitude_ft), FALSE_FLAG_S)
        climbed = climbed_ft(reports, points.time_ms - points.time_ms[strands.previous])
        carried_ft = points.altitude_ft[last] + strands.total(climbed, last)
        leg = points.leg(strands.back(BASELINE_S), rows)
        shown_kt = 3600 * leg.distance_nm / np.maximum(leg.elapsed_s, 1)
        known = contested & np.isfinite(carried_ft)
        values["altitude"] = unflagged_ft(reports, carried_ft, np.where(known, shown_kt, 0))
    return reports.assign(**values)
