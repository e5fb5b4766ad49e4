"""The checks that compare a report with the reports before it.

Every rule looks only backwards, and only so far. Cleaning a recording in pieces that overlap by
`LOOKBACK_S`, or as it arrives live, therefore gives what cleaning it at once gives.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.frame import advance
from odm.airspace.states import steady_rate_fpm
from odm.airspace.tracks import ADDRESS, ON_GROUND, REPORT_COLUMNS, airborne, displacement

_GAP_S = 120  # reports further apart say nothing about each other
_SETTLING_REPORTS = 5  # a jump is believed once this many reports agree with it...
_SETTLING_S = 45  # ...or once it has lasted this long
_SHADOW_S = 30
_SHADOW_NM = 10
_COAST_S = 30
_BASELINE_S = 9  # over a shorter time, jitter in positions swamps the derived values
# Rules feed each other, so reaches add up: 4 * _GAP_S + _SETTLING_S + _SHADOW_S + _COAST_S.
LOOKBACK_S = 600

_FASTEST_KT = 900
_POSITION_SLACK_NM = 1.0
_STEEPEST_FT_MIN = 8_000
_ALTITUDE_SLACK_FT = 600
_TAXI_KT = 40
_CRUISE_KT = 200
_HIGHEST_AIRFIELD_FT = 15_000

_NEVER = np.iinfo(np.int64).max
_MOTION = ["groundspeed", "track", "vertical_rate"]

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


def clean(reports: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """The believable airborne reports by aircraft and time, and how many were dropped for what.

    Missing speed, track and vertical rate are derived, except at a track's first report. A further
    column, `landed_ms`, holds the time from which a report no longer stands for its aircraft
    because that was then heard on the ground.
    """
    if reports.empty:
        return reports.astype(REPORT_COLUMNS).assign(landed_ms=_NEVER), {}
    heard = _in_order(reports[list(REPORT_COLUMNS)])
    dropped = {}

    def drop(reports: pd.DataFrame, reason: str, unwanted: ArrayLike) -> pd.DataFrame:
        unwanted = np.asarray(unwanted, dtype=bool)
        if not unwanted.any():
            return reports
        dropped[reason] = int(unwanted.sum())
        return reports[~unwanted]

    heard = _with_callsigns(drop(heard, "duplicate", heard["clock"].duplicated()))
    grounded = heard["altitude"] == ON_GROUND
    reports = drop(heard, "on the ground", grounded)
    spoilt = [reports["clock"][~airborne(reports)]]
    reports = drop(reports, "no usable position", reports["latitude"].isna())
    reports = drop(reports, "no usable altitude", reports["altitude"].isna())
    reports = drop(reports, "repeated position", _repeated(reports))
    spoilt.append(reports["clock"][spikes := _spikes(reports)])
    reports = _with_motion(drop(reports, "position or altitude spike", spikes))

    taxiing = (reports["groundspeed"] < _TAXI_KT) & (reports["altitude"] < _HIGHEST_AIRFIELD_FT)
    ground_clock = np.sort(np.r_[heard["clock"][grounded], reports["clock"][taxiing]])
    reports = drop(reports, "too slow to be flying", taxiing)
    reports = drop(reports, "same flight under another identity", _shadows(reports))
    reports = _with_landings(reports, ground_clock)
    reports = _coasted(reports, np.concatenate(spoilt))
    return reports.drop(columns="clock").reset_index(drop=True), dropped


def _in_order(reports: pd.DataFrame) -> pd.DataFrame:
    """Sort by a `clock` in milliseconds on which different aircraft are too far apart to meet."""
    aircraft, _ = pd.factorize(reports["icao24"], sort=True)
    time_ms = reports["time_ms"].to_numpy() - reports["time_ms"].min()
    clock = aircraft * (time_ms.max() + 2_000 * LOOKBACK_S) + time_ms
    reports = reports.assign(clock=clock).reset_index(drop=True)
    if not reports["clock"].duplicated().any():
        return reports.sort_values("clock")
    # Of two reports for one instant the fuller comes first. Values settle ties, never row order.
    blanks = (
        reports[_MOTION].isna().sum(axis=1) + (reports["callsign"] == "") + 5 * ~airborne(reports)
    )
    keys = ["clock", "blanks", "latitude", "longitude", "altitude", *_MOTION, "callsign"]
    return reports.assign(blanks=blanks).sort_values(keys).drop(columns="blanks")


def _latest(clock: NDArray[np.int64], marked: Mask, within_s: int) -> tuple[Rows, Mask]:
    """For each row, the last marked row up to it, and whether that is recent enough."""
    rows = np.maximum.accumulate(np.where(marked, np.arange(len(clock)), -1))
    return rows, (rows >= 0) & (clock - clock[rows] <= within_s * 1000)


def _follows(clock: NDArray[np.int64]) -> Mask:
    return np.diff(clock, prepend=-_GAP_S * 2000) <= _GAP_S * 1000


def _with_callsigns(reports: pd.DataFrame) -> pd.DataFrame:
    known = (reports["callsign"] != "").to_numpy()
    if known.all():
        return reports
    rows, recent = _latest(reports["clock"].to_numpy(), known, _GAP_S)
    rows = np.where(recent, rows, np.arange(len(reports)))
    return reports.assign(callsign=reports["callsign"].array.take(rows))


def _repeated(reports: pd.DataFrame) -> Mask:
    """Feeds go on listing the last position of an aircraft that they no longer hear."""
    unmoved = (reports["latitude"].diff() == 0) & (reports["longitude"].diff() == 0)
    return _follows(reports["clock"].to_numpy()) & unmoved.to_numpy()


def _spikes(reports: pd.DataFrame) -> Mask:
    """After an impossible jump, reports are held against the track as it was before the jump."""
    clock = reports["clock"].to_numpy()
    rows = np.arange(len(reports))
    follows = _follows(clock)
    jumps = follows.copy()
    jumps[follows] = _unreachable(reports, rows[follows] - 1, rows[follows], 0, _STEEPEST_FT_MIN)
    last_jump, recent_jump = _latest(clock, jumps, _SETTLING_S)
    unsettled = recent_jump & (rows - last_jump < _SETTLING_REPORTS)
    anchor, anchored = _latest(clock, follows & ~unsettled, _GAP_S)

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
    distance_nm, _ = displacement(reports, start, end)
    astray_ft = abs(_climb(reports, start, end) - trend_ft_min) * minutes
    too_far = distance_nm > _POSITION_SLACK_NM + _FASTEST_KT * minutes / 60
    return too_far | (astray_ft > _ALTITUDE_SLACK_FT + leeway_ft_min * minutes)


def _minutes(reports: pd.DataFrame, start: Rows, end: Rows) -> NDArray[np.float64]:
    clock = reports["clock"].to_numpy()
    return (clock[end] - clock[start]) / 60_000


def _climb(reports: pd.DataFrame, start: Rows, end: Rows) -> NDArray[np.float64]:
    """In feet a minute."""
    altitude = reports["altitude"].to_numpy()
    return (altitude[end] - altitude[start]) / _minutes(reports, start, end)


def _with_motion(reports: pd.DataFrame) -> pd.DataFrame:
    motion = reports[_MOTION].to_numpy(copy=True)
    clock = reports["clock"].to_numpy()
    end = np.flatnonzero(np.isnan(motion).any(axis=1))
    earliest = np.searchsorted(clock, clock[end] - _GAP_S * 1000)
    baseline = np.searchsorted(clock, clock[end] - _BASELINE_S * 1000, side="right") - 1
    start = np.maximum(earliest, baseline)
    usable = clock[end] - clock[start] >= 1000
    start, end = start[usable], end[usable]

    distance_nm, track = displacement(reports, start, end)
    speed_kt = distance_nm * 60 / _minutes(reports, start, end)
    derived = np.column_stack([speed_kt, track, _climb(reports, start, end)])
    motion[end] = np.where(np.isnan(motion[end]), derived, motion[end])
    return reports.assign(**dict(zip(_MOTION, motion.T, strict=True)))


def _shadows(reports: pd.DataFrame) -> Mask:
    """Reports without an address, of a flight that another source reports with its address."""
    shadows = np.zeros(len(reports), dtype=bool)
    addressed = reports["icao24"].str.fullmatch(ADDRESS).to_numpy()
    if addressed.all() or not addressed.any():
        return shadows
    rows = reports[["time_ms", "callsign"]].assign(row=np.arange(len(reports)))
    named = (rows["callsign"] != "").to_numpy()
    pairs = pd.merge_asof(
        rows[named & ~addressed].sort_values("time_ms", kind="stable"),
        rows[named & addressed].sort_values("time_ms", kind="stable"),
        on="time_ms",
        by="callsign",
        tolerance=_SHADOW_S * 1000,
        suffixes=("", "_addressed"),
    ).dropna()
    shadow, twin = pairs["row"].to_numpy(int), pairs["row_addressed"].to_numpy(int)
    shadows[shadow] = displacement(reports, twin, shadow)[0] < _SHADOW_NM
    return shadows


def _with_landings(reports: pd.DataFrame, ground_clock: NDArray[np.int64]) -> pd.DataFrame:
    clock = reports["clock"].to_numpy()
    wait_ms = np.append(ground_clock, _NEVER)[np.searchsorted(ground_clock, clock)] - clock
    # In cruise, a ground flag is a garbled message.
    cruising = (reports["altitude"] > _HIGHEST_AIRFIELD_FT) & (reports["groundspeed"] > _CRUISE_KT)
    lands = (wait_ms <= _GAP_S * 1000) & ~cruising
    return reports.assign(landed_ms=np.where(lands, reports["time_ms"] + wait_ms * lands, _NEVER))


def _coasted(reports: pd.DataFrame, spoilt_clock: NDArray[np.int64]) -> pd.DataFrame:
    """A spoilt report still shows that its aircraft was there, so a prediction takes its place.

    Otherwise one spike on a whole minute would take the aircraft out of that minute's scene.
    """
    before = np.searchsorted(reports["clock"], spoilt_clock) - 1
    last = reports.iloc[before[before >= 0]]
    age_ms = spoilt_clock[before >= 0] - last["clock"].to_numpy()
    usable = (age_ms <= _COAST_S * 1000) & (last["time_ms"] + age_ms < last["landed_ms"])
    usable &= last[_MOTION].notna().all(axis=1)
    last, age_ms = last[usable], age_ms[usable]
    if last.empty:
        return reports
    latitude, longitude, altitude, speed, track, rate = (
        last[name].to_numpy() for name in ("latitude", "longitude", "altitude", *_MOTION)
    )
    latitude, longitude = advance(latitude, longitude, track, speed * age_ms / 3_600_000)
    predicted = last.assign(
        clock=last["clock"] + age_ms,
        time_ms=last["time_ms"] + age_ms,
        latitude=latitude,
        longitude=longitude,
        altitude=altitude + steady_rate_fpm(rate) * age_ms / 60_000,
    )
    return pd.concat([reports, predicted]).sort_values("clock", kind="stable")
