"""Take-off and landing rolls that the source does not flag as on the ground.

There is no map of runways. But only on one does a slow aircraft gain or lose speed so quickly,
straight ahead and at one altitude.
"""

import numpy as np
import pandas as pd

from odm.airspace.cleaning.checks import FASTEST_ROLL_KT, HIGHEST_AIRFIELD_FT
from odm.airspace.cleaning.clock import Mask, Rows, latest
from odm.airspace.frame import signed_degrees
from odm.airspace.tracks import displacement

_BASELINE_S = (4, 8, 45)  # the shortest, the usual and the longest for a change of speed
_HARD_KT_S = 1.5  # in flight, 1 kt a second is brisk
_SLOW_KT = 125  # every roll begins or ends below this
_STRAIGHT_DEG = 10
_LEVEL_FPM = 300
_LEVEL_FT = 100  # the coarsest step of an altitude
_BEFORE_S = 75  # longer than any roll
_DESCENT_FT = 150
_HELD_S = 30  # after the last hard change of speed
_JITTER = 0.22  # of a derived speed, where times are up to a second off


def rolling(reports: pd.DataFrame, taxiing: Mask) -> Mask:
    """Which of these reports are from a runway. They are as `with_motion` leaves them."""
    found = np.zeros(len(reports), dtype=bool)
    low = reports["altitude"].to_numpy() < HIGHEST_AIRFIELD_FT
    if low.any():
        found[low] = _rolling(reports[low], taxiing[low])
    return found


def _rolling(reports: pd.DataFrame, taxiing: Mask) -> Mask:
    clock, altitude, speed, track, rate = (
        reports[name].to_numpy()
        for name in ("clock", "altitude", "groundspeed", "track", "vertical_rate")
    )

    def first_within(seconds: int) -> Rows:
        return np.searchsorted(clock, clock - 1000 * seconds)

    shortest_s, usual_s, longest_s = _BASELINE_S
    start = np.maximum(first_within(usual_s) - 1, first_within(longest_s))
    seconds = (clock - clock[start]) / 1000
    gain_kt_s = (speed - speed[start]) / np.where(seconds < shortest_s, np.inf, seconds)
    straight = (abs(signed_degrees(track - track[start])) < _STRAIGHT_DEG) | taxiing[start]
    level = (abs(rate) < _LEVEL_FPM) | (abs(altitude - altitude[start]) < _LEVEL_FT / 2)
    likely = straight & level & (np.minimum(speed, speed[start]) < _SLOW_KT)

    # Speeds that are derived from positions jump about, so what went before must fit too.
    before = first_within(_BEFORE_S)
    sunk_ft = altitude[before] - altitude
    landing = (gain_kt_s < -_HARD_KT_S) & (sunk_ft > _DESCENT_FT)
    newly_heard = first_within(2 * _BEFORE_S) == before
    from_rest = latest(clock, taxiing, _BEFORE_S)[1] | (newly_heard & (speed[before] < _SLOW_KT))
    leaving = (gain_kt_s > _HARD_KT_S) & from_rest & (abs(altitude - altitude[start]) <= _LEVEL_FT)

    # They must also stand clear of the mean speed since then, which jitter hardly moves.
    flown_nm = displacement(reports, before, np.arange(len(reports)))[0]
    mean_kt = flown_nm * 3_600_000 / np.maximum(clock - clock[before], 1)
    reported = ~reports["derived"].to_numpy()
    landing &= reported | (speed < (1 - _JITTER) * mean_kt)
    leaving &= reported | (speed > (1 + _JITTER) * mean_kt)

    sign, recent = latest(clock, likely & (landing | leaving), _HELD_S)
    risen = (altitude - altitude[sign] > _LEVEL_FT / 2) & ~(rate < _LEVEL_FPM)
    return (
        recent & ~risen & (abs(altitude - altitude[sign]) <= _LEVEL_FT) & (speed < FASTEST_ROLL_KT)
    )
