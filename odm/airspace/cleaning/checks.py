"""The checks that compare a report with the reports of its aircraft before it."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.cleaning.clock import GAP_S, Mask, Rows, follows, latest, next_time_ms
from odm.airspace.frame import Floats, advance
from odm.airspace.states import Climbs, Integers, steady_rate_fpm
from odm.airspace.tracks import FLAGGED, MOTION, ON_GROUND, SELECTED, displacement, optional

FALSE_FLAG_S = 600  # for so long, the last altitude is carried on behind a false ground flag
FASTEST_ROLL_KT = 220
HIGHEST_AIRFIELD_FT = 15_000

_SETTLING_REPORTS = 5  # a jump is believed once this many reports agree with it...
_SETTLING_S = 45  # ...or once it has lasted this long
_COAST_S = 30
_BASELINE_S = 9  # over a shorter time, jitter in positions swamps the derived values

_FASTEST_KT = 900
_POSITION_SLACK_NM = 1.0
_STEEPEST_FT_MIN = 8_000
_ALTITUDE_SLACK_FT = 600
_TAXI_KT = 40
_FLYING_KT = 80  # no braking gets from this mean speed to a stop within `_BRAKING_S`
_BRAKING_S = 15
_SLOWEST_CRUISE_KT = 150


def with_callsigns(reports: pd.DataFrame) -> pd.DataFrame:
    known = (reports["callsign"] != "").to_numpy()
    if known.all():
        return reports
    rows, recent = latest(reports["clock"].to_numpy(), known, GAP_S)
    rows = np.where(recent, rows, np.arange(len(reports)))
    return reports.assign(callsign=reports["callsign"].array.take(rows))


def with_selected_levels(reports: pd.DataFrame) -> pd.DataFrame:
    """Sources send a selected level with only some of their reports."""
    if SELECTED not in reports:
        return reports
    selected = reports[SELECTED].to_numpy()
    rows, recent = latest(reports["clock"].to_numpy(), ~np.isnan(selected), GAP_S)
    return reports.assign(**{SELECTED: np.where(recent, selected[rows], np.nan)})


def without_false_ground_flags(reports: pd.DataFrame) -> pd.DataFrame:
    altitude, clock = reports["altitude"].to_numpy(), reports["clock"].to_numpy()
    if not (flagged := altitude == ON_GROUND).any():
        return reports
    last, recent = latest(clock, np.isfinite(altitude), FALSE_FLAG_S)
    climbed = climbed_ft(reports, np.diff(clock, prepend=0) * follows(clock)).cumsum()
    carried_ft = np.where(recent, altitude[last] + (climbed - climbed[last]), np.nan)
    shown_kt = _derived(reports.assign(altitude=0.0), flagged)[:, 0]
    return reports.assign(altitude=unflagged_ft(reports, carried_ft, shown_kt))


def climbed_ft(reports: pd.DataFrame, step_ms: Integers) -> Integers:
    """At the reported rates. Whole feet add up to the same, wherever the table starts."""
    return np.round(steady_rate_fpm(reports["vertical_rate"]) * step_ms / 60_000).astype(np.int64)


def unflagged_ft(reports: pd.DataFrame, carried_ft: Floats, shown_kt: Floats) -> Floats:
    """The altitudes. A flagged report too fast for a runway has its own, or else `carried_ft`.

    On the ground, sources go on listing the last airborne speed, so positions must show it too.
    """
    least_kt = np.where(carried_ft > HIGHEST_AIRFIELD_FT, _SLOWEST_CRUISE_KT, FASTEST_ROLL_KT)
    flying = (shown_kt > least_kt) & (shown_kt < _FASTEST_KT)
    flying &= ~(reports["groundspeed"].to_numpy() < least_kt)
    altitude = reports["altitude"].to_numpy()
    own_ft = optional(reports, FLAGGED)
    flown_ft = np.where(np.isnan(own_ft), carried_ft, own_ft)
    return np.where(flying & (altitude == ON_GROUND), flown_ft, altitude)


def repeated(reports: pd.DataFrame) -> Mask:
    """Feeds go on listing the last position of an aircraft that they no longer hear."""
    unmoved = (reports["latitude"].diff() == 0) & (reports["longitude"].diff() == 0)
    return follows(reports["clock"].to_numpy()) & unmoved.to_numpy()


def spikes(reports: pd.DataFrame) -> Mask:
    """After an impossible jump, reports are held against the track as it was before the jump."""
    clock = reports["clock"].to_numpy()
    rows = np.arange(len(reports))
    linked = follows(clock)
    jumps = linked.copy()
    jumps[linked] = _unreachable(reports, rows[linked] - 1, rows[linked], 0, _STEEPEST_FT_MIN)
    last_jump, recent_jump = latest(clock, jumps, _SETTLING_S)
    unsettled = recent_jump & (rows - last_jump < _SETTLING_REPORTS)
    anchor, anchored = latest(clock, linked & ~unsettled, GAP_S)

    doubted = np.flatnonzero(unsettled & anchored)
    anchor = anchor[doubted]
    # Any altitude is within reach in the end, so the climb is held near to what it was.
    leeway = _STEEPEST_FT_MIN / 2
    trend = np.clip(_climb(reports, anchor - 1, anchor), -leeway, leeway)
    jumps[doubted] = _unreachable(reports, anchor, doubted, trend, leeway)
    return jumps


def _unreachable(
    reports: pd.DataFrame,
    start: Rows,
    end: Rows,
    trend_ft_min: NDArray[np.float64] | float,
    leeway_ft_min: float,
) -> Mask:
    minutes = _minutes(reports, start, end)
    astray_ft = abs(_climb(reports, start, end) - trend_ft_min) * minutes
    reach_nm = _POSITION_SLACK_NM + _FASTEST_KT * minutes / 60
    # No degree is longer than 61 NM, which spares most pairs their great circle.
    latitude, longitude = reports["latitude"].to_numpy(), reports["longitude"].to_numpy()
    north, east = latitude[end] - latitude[start], longitude[end] - longitude[start]
    too_far = 61 * np.sqrt(north * north + east * east) > reach_nm
    too_far[too_far] = displacement(reports, start[too_far], end[too_far])[0] > reach_nm[too_far]
    return too_far | (astray_ft > _ALTITUDE_SLACK_FT + leeway_ft_min * minutes)


def _minutes(reports: pd.DataFrame, start: Rows, end: Rows) -> NDArray[np.float64]:
    clock = reports["clock"].to_numpy()
    return (clock[end] - clock[start]) / 60_000


def _climb(reports: pd.DataFrame, start: Rows, end: Rows) -> NDArray[np.float64]:
    """In feet a minute."""
    altitude = reports["altitude"].to_numpy()
    return (altitude[end] - altitude[start]) / _minutes(reports, start, end)


def with_motion(reports: pd.DataFrame) -> pd.DataFrame:
    """With what the positions show where nothing is reported. `derived` marks such speeds."""
    reports = reports.assign(groundspeed=reports["groundspeed"].mask(_false_standstills(reports)))
    reports = reports.assign(derived=reports["groundspeed"].isna())
    motion = reports[MOTION].to_numpy()
    if not (unknown := np.isnan(motion)).any():
        return reports
    motion = np.where(unknown, _derived(reports, unknown.any(axis=1)), motion)
    return reports.assign(**dict(zip(MOTION, motion.T, strict=True)))


def _false_standstills(reports: pd.DataFrame) -> Mask:
    """A speed of zero is garbled, or stands for "unknown", if the positions fly on.

    They must have done so for the last seconds, unlike after a landing, and for the last minute,
    unlike a parked aircraft's that jump about.
    """
    clock, found = reports["clock"].to_numpy(), reports["groundspeed"].to_numpy() == 0
    end = np.flatnonzero(found)
    for seconds in (_BRAKING_S, 60):
        start = np.searchsorted(clock, clock[end] - seconds * 1000)
        least_nm = _FLYING_KT * np.maximum(_minutes(reports, start, end), seconds / 120) / 60
        found[end] &= displacement(reports, start, end)[0] > least_nm
    return found


def _derived(reports: pd.DataFrame, wanted: Mask) -> NDArray[np.float64]:
    """The MOTION that the positions show, for the wanted rows. Else NaN."""
    clock = reports["clock"].to_numpy()
    end = np.flatnonzero(wanted)
    earliest = np.searchsorted(clock, clock[end] - GAP_S * 1000)
    baseline = np.searchsorted(clock, clock[end] - _BASELINE_S * 1000, side="right") - 1
    start = np.maximum(earliest, baseline)
    usable = clock[end] - clock[start] >= 1000
    start, end = start[usable], end[usable]

    distance_nm, track = displacement(reports, start, end)
    speed_kt = distance_nm * 60 / _minutes(reports, start, end)
    motion = np.full((len(reports), len(MOTION)), np.nan)
    motion[end] = np.column_stack([speed_kt, track, _climb(reports, start, end)])
    return motion


def taxiing(reports: pd.DataFrame) -> pd.Series:
    return (reports["groundspeed"] < _TAXI_KT) & (reports["altitude"] < HIGHEST_AIRFIELD_FT)


def with_landings(reports: pd.DataFrame, ground_clock: Integers) -> pd.DataFrame:
    if not len(ground_clock):
        return reports
    time_ms, clock, ends_ms = (reports[c].to_numpy() for c in ("time_ms", "clock", "landed_ms"))
    landed_ms = np.minimum(ends_ms, next_time_ms(time_ms, clock, ground_clock))
    # In cruise, a ground flag without a position or a speed is a garbled message too.
    high, fast = reports["altitude"] > HIGHEST_AIRFIELD_FT, reports["groundspeed"] > _TAXI_KT
    return reports.assign(landed_ms=np.where(high & fast, ends_ms, landed_ms))


def with_track_ends(reports: pd.DataFrame, end_clock: Integers) -> pd.DataFrame:
    """Where a tracker ends a track, its reader puts a standstill on the ground without a place."""
    if not len(end_clock):
        return reports
    time_ms, clock, ends_ms = (reports[c].to_numpy() for c in ("time_ms", "clock", "landed_ms"))
    return reports.assign(landed_ms=np.minimum(ends_ms, next_time_ms(time_ms, clock, end_clock)))


def overdue(reports: pd.DataFrame, other_clock: Integers) -> Integers:
    """The times of `other_clock` at which the aircraft's own next report should have come."""
    clock = np.r_[-GAP_S * 4000, -GAP_S * 2000, reports["clock"]]
    last = np.searchsorted(clock, other_clock, side="right") - 1
    interval_ms = clock[last] - clock[last - 1]
    due_ms = np.where(interval_ms > GAP_S * 1000, 0, interval_ms).clip(min=10_000)
    return other_clock[other_clock - clock[last] >= due_ms]


def coasted(reports: pd.DataFrame, spoilt_clock: Integers) -> pd.DataFrame:
    """A spoilt report still shows that its aircraft was there, so a prediction takes its place.

    Otherwise one spike on a whole minute would take the aircraft out of that minute's scene.
    """
    before = np.searchsorted(reports["clock"], spoilt_clock, side="right") - 1
    last = reports.iloc[before[before >= 0]]
    age_ms = spoilt_clock[before >= 0] - last["clock"].to_numpy()
    usable = (age_ms <= _COAST_S * 1000) & (last["time_ms"] + age_ms < last["landed_ms"])
    usable &= (age_ms > 0) & last[MOTION].notna().all(axis=1)
    last, age_ms = last[usable], age_ms[usable]
    if last.empty:
        return reports
    latitude, longitude, altitude, speed, track = (
        last[name].to_numpy() for name in ("latitude", "longitude", "altitude", *MOTION[:2])
    )
    latitude, longitude = advance(latitude, longitude, track, speed * age_ms / 3_600_000)
    predicted = last.assign(
        clock=last["clock"] + age_ms,
        time_ms=last["time_ms"] + age_ms,
        latitude=latitude,
        longitude=longitude,
        altitude=altitude + Climbs.of(last).after_ft(np.asarray(age_ms) / 1000),
    )
    return pd.concat([reports, predicted]).sort_values("clock", kind="stable")
