"""Where every aircraft is at an instant, from the reports up to that instant."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.frame import Floats, advance, signed_degrees
from odm.airspace.tracks import SELECTED, optional

Integers = NDArray[np.int64]

LEVEL_FLIGHT_FPM = 500.0  # slower vertical rates are turbulence or noise, and are not projected

_OVERSHOOT_FT = 200  # a flight that is further past its selected level is not stopping there
_HOLE_MS = 90_000  # a longer silence of one aircraft is a hole, not its report rate
_MINUTE_MS = 60_000
_OLDEST_MS = 120_000  # no report is ever carried further
_RATE_WINDOW_MS = 180_000
_RATE_GAPS = 4

HISTORY_S = (_OLDEST_MS + _RATE_WINDOW_MS) // 1000


def states_at(reports: pd.DataFrame, times_s: ArrayLike) -> pd.DataFrame:
    """One row for each aircraft seen at each instant, sorted by `time_s` and `icao24`.

    `reports` are sorted by `icao24` and `time_ms`, as cleaning leaves them. Beside their columns,
    a state has the changes over the last minute: `turn_deg` (to the right), `speed_change_kt` and
    `climb_ft`. An aircraft whose velocity is not known yet has a `groundspeed` of 0.
    """
    instants_ms = np.unique(np.asarray(times_s, dtype=np.int64)) * 1000
    time_ms = reports["time_ms"].to_numpy()
    aircraft = pd.factorize(reports["icao24"])[0]
    # One rising clock for the whole table, on which different aircraft are always far apart.
    step_ms = np.diff(time_ms, prepend=0)
    step_ms[np.diff(aircraft, prepend=-1) != 0] = 1000 * HISTORY_S
    clock_ms = np.cumsum(step_ms)

    replaced_ms = time_ms + np.append(step_ms[1:], _OLDEST_MS)
    until_ms = np.minimum(replaced_ms, _expiry_ms(time_ms, _patience_ms(clock_ms, step_ms)))
    if "landed_ms" in reports:  # cleaning adds it; simulated traffic never lands
        until_ms = np.minimum(until_ms, reports["landed_ms"].to_numpy())
    first = np.searchsorted(instants_ms, time_ms)
    row, instant = spans(first, np.searchsorted(instants_ms, until_ms) - first)
    order = np.argsort(instant, kind="stable")
    row, at_ms = row[order], instants_ms[instant[order]]

    states = reports[["icao24", "callsign"]].take(row).reset_index(drop=True)
    states.insert(0, "time_s", at_ms // 1000)
    return states.assign(
        **_carried(reports, row, (at_ms - time_ms[row]) / 1000),
        **_changes(reports, row, clock_ms, step_ms),
    )


def spans(starts: Integers, lengths: Integers) -> tuple[Integers, Integers]:
    """Every index of the ranges `start` to `start + length`, and before it which range it is in."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) + (starts + lengths - np.cumsum(lengths))[owner]


def distinct(numbers: Integers) -> Integers:
    """`np.unique`, which hashes before it sorts and so takes many times as long."""
    rising = np.sort(numbers, axis=None)
    return rising[np.append(True, rising[1:] != rising[:-1])[: len(rising)]]


def among(numbers: Integers, rising: Integers) -> NDArray[np.bool_]:
    """`np.isin`, without its overhead, where the second are sorted."""
    return rising.searchsorted(numbers, "right") > rising.searchsorted(numbers)


def steady_rate_fpm(vertical_rate: ArrayLike) -> Floats:
    """The vertical rate to project with: zero in level flight."""
    rate = np.asarray(vertical_rate, dtype=float)
    return np.where(np.abs(rate) >= LEVEL_FLIGHT_FPM, rate, 0.0)


@dataclass(frozen=True)
class Climbs:
    """Each aircraft's predicted climb or descent. It stops at a selected level that lies ahead."""

    rate_fpm: Floats
    lasts_s: Floats  # infinite where no end is known

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Climbs":
        rate_fpm = steady_rate_fpm(table["vertical_rate"])
        to_go_ft = (optional(table, SELECTED) - table["altitude"].to_numpy()) * np.sign(rate_fpm)
        stops = (rate_fpm != 0) & (to_go_ft > -_OVERSHOOT_FT)
        lasts_s = np.full(len(table), np.inf)
        lasts_s[stops] = 60 * to_go_ft[stops].clip(min=0) / np.abs(rate_fpm[stops])
        return cls(rate_fpm, lasts_s)

    def __getitem__(self, rows: Integers) -> "Climbs":
        return Climbs(self.rate_fpm[rows], self.lasts_s[rows])

    def after_ft(self, seconds: ArrayLike) -> Floats:
        return self.rate_fpm * np.minimum(seconds, self.lasts_s) / 60

    def rate_after_fpm(self, seconds: Floats | float) -> Floats:
        return self.rate_fpm * (seconds < self.lasts_s)


def _patience_ms(clock_ms: Integers, step_ms: Integers) -> Integers:
    """How long after each report the aircraft's next one is overdue."""
    longest, shortest = np.zeros_like(step_ms), np.full_like(step_ms, _HOLE_MS)
    for back in range(_RATE_GAPS):
        row = np.maximum(np.arange(len(step_ms)) - back, 0)
        gap = step_ms[row]
        counts = (gap <= _HOLE_MS) & (clock_ms - clock_ms[row] + gap <= _RATE_WINDOW_MS)
        longest = np.where(counts, np.maximum(longest, gap), longest)
        shortest = np.where(counts, np.minimum(shortest, gap), shortest)
    # A track resampled to a fixed step misses no report until it ends. A raw one often does.
    punctual = np.maximum(longest, 10_000)
    ragged = np.clip(longest * 5 // 2, 30_000, _HOLE_MS)
    return np.select([longest == 0, longest == shortest], [_MINUTE_MS, punctual], ragged)


def _expiry_ms(time_ms: Integers, patience_ms: Integers) -> Integers:
    """When each report stops standing for its aircraft.

    An overdue aircraft is gone only if others are still heard. When the whole feed falls silent
    the picture is held until that shows as "no data", or a dying feed would look like a calm sky.
    """
    due_ms = time_ms + patience_ms
    heard_ms = np.append(np.sort(time_ms), np.iinfo(np.int64).max)
    after = np.searchsorted(heard_ms, due_ms)
    held_ms = np.minimum(heard_ms[after], heard_ms[after - 1] + _MINUTE_MS)
    return np.clip(held_ms, due_ms, time_ms + _OLDEST_MS)


def _carried(reports: pd.DataFrame, row: Integers, age_s: Floats) -> dict[str, Floats]:
    latitude, longitude, altitude, speed, track, rate = (
        reports[name].to_numpy()[row]
        for name in ("latitude", "longitude", "altitude", "groundspeed", "track", "vertical_rate")
    )
    speed = np.where(np.isnan(speed + track), 0.0, speed)
    track, rate = np.nan_to_num(track), np.nan_to_num(rate)
    old = age_s > 0  # a fresh position stays exact to the last digit
    latitude[old], longitude[old] = advance(
        latitude[old], longitude[old], track[old], speed[old] * age_s[old] / 3600
    )
    selected = {SELECTED: reports[SELECTED].to_numpy()[row]} if SELECTED in reports else {}
    climbs = Climbs.of(pd.DataFrame({"altitude": altitude, "vertical_rate": rate, **selected}))
    return selected | {
        "latitude": latitude,
        "longitude": longitude,
        "altitude": altitude + climbs.after_ft(age_s),
        "groundspeed": speed,
        "track": track,
        "vertical_rate": rate,
    }


def _changes(
    reports: pd.DataFrame, row: Integers, clock_ms: Integers, step_ms: Integers
) -> dict[str, Floats]:
    """Changes since the last report that is a minute older, or else since the track began."""
    earlier = np.searchsorted(clock_ms, clock_ms[row] - _MINUTE_MS)
    short = clock_ms[row] - clock_ms[earlier] < _MINUTE_MS
    earlier -= short & (step_ms[earlier] <= _HOLE_MS)
    minutes = np.maximum((clock_ms[row] - clock_ms[earlier]) / _MINUTE_MS, 1)

    def change(name: str) -> Floats:
        values = reports[name].to_numpy()
        return np.nan_to_num(values[row] - values[earlier])

    return {
        "turn_deg": signed_degrees(change("track")) / minutes,
        "speed_change_kt": change("groundspeed") / minutes,
        "climb_ft": change("altitude") / minutes,
    }
