"""Flights in line with a runway, told from how they fly, since there is no map of runways.

Procedure keeps them apart, not the radar minimum. And they are about to land or to gain speed, so
flying them straight on finds conflicts that never come.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import Floats, signed_degrees
from odm.airspace.states import LEVEL_FLIGHT_FPM, Climbs, Integers, spans

Mask = NDArray[np.bool_]

IN_TRAIL_S = 60.0

# Higher up, only the slowest traffic is taken for that of a high airfield.
_FASTEST_KT = ([6_000, 12_000, 12_001], [235, 190, 0])
_INTERCEPT_DEG = 30  # the sharpest turn onto a final
_GLIDE_FT_NM = 318  # 3 degrees
_GLIDES_FT_NM = (210, 480)  # 2 to 4.5 degrees
_BELOW_GLIDE_FT = (-200, 3_000)
# Above these, two flights alone are more often en route than near a high airfield.
_ARRIVAL_FT, _DEPARTURE_FT = 7_000, 5_000
_LIFT_OFF_FT = 1_500  # up to here, a departure may be under the glide path of the next airfield
_PARALLEL_DEG = 5
_WIDEST_NM, _LONGEST_NM = 5, 20
_ONE_LINE_NM, _ONE_LINE_SHARE = 0.08, 0.02  # the closest parallel runways are 0.11 NM apart


def foresight_s(aircraft: pd.DataFrame, first: Integers, second: Integers) -> Floats:
    """For how long a conflict can be predicted between pairs of rows of `Scenes.aircraft`.

    It is 0 on parallel lines and `IN_TRAIL_S` on the same one. For any other pair it is the time
    until either has descended to sea level, which is mostly infinite.
    """
    altitude, climbs = aircraft["altitude"].to_numpy(), Climbs.of(aircraft)
    sinking = (climbs.rate_fpm < 0) & np.isinf(climbs.lasts_s)
    flying_s = np.full(len(aircraft), np.inf)
    flying_s[sinking] = np.maximum(-60 * altitude[sinking] / climbs.rate_fpm[sinking], 1)
    found_s = np.minimum(flying_s[first], flying_s[second])

    speed = aircraft["groundspeed"].to_numpy()
    steady = (speed > 0) & (speed < np.interp(altitude, *_FASTEST_KT))
    steady &= np.abs(aircraft["turn_deg"].to_numpy()) <= _INTERCEPT_DEG
    pair = np.flatnonzero(steady[first] & steady[second])
    one, other = first[pair], second[pair]
    lined_up, in_trail = _lined_up(aircraft, one, other)

    departing = (climbs.rate_fpm[one] > 0) | (climbs.rate_fpm[other] > 0)
    highest_ft = np.where(departing, _DEPARTURE_FT, _ARRIVAL_FT)
    high = lined_up & (np.minimum(altitude[one], altitude[other]) > highest_ft)
    if high.any():
        lined_up[high] = _in_stream(aircraft, steady, one[high], other[high])
    found_s[pair] = np.minimum(found_s[pair], np.where(lined_up, IN_TRAIL_S * in_trail, np.inf))
    return found_s


def _in_stream(aircraft: pd.DataFrame, steady: Mask, one: Integers, other: Integers) -> Mask:
    """Whether a third flight is in line with either. Parallel runways serve a stream of them."""
    scene, rows = aircraft["scene"].to_numpy(), np.flatnonzero(steady)
    start, end = (np.searchsorted(scene[rows], scene[one], side) for side in ("left", "right"))
    pair, index = spans(start, end - start)
    one, other, third = one[pair], other[pair], rows[index]
    in_line = _lined_up(aircraft, one, third)[0] | _lined_up(aircraft, other, third)[0]
    return np.isin(np.arange(len(start)), pair[in_line & (third != one) & (third != other)])


def _lined_up(aircraft: pd.DataFrame, one: Integers, other: Integers) -> tuple[Mask, Mask]:
    """Which pairs of slow, steady flights fly as if to or from runways, and which on one line."""
    altitude, speed, heading, x_nm, y_nm, rate, last_minute_ft = (
        aircraft[name].to_numpy()
        for name in (
            *("altitude", "groundspeed", "heading", "x_nm", "y_nm"),
            *("vertical_rate", "climb_ft"),
        )
    )
    rates_fpm = np.stack([rate, last_minute_ft])  # either may be noisy, or lag
    sink_ft_nm = -60 * rates_fpm / np.maximum(speed, 1)
    gliding = ((sink_ft_nm > _GLIDES_FT_NM[0]) & (sink_ft_nm < _GLIDES_FT_NM[1])).any(axis=0)
    climbing, level = rate >= LEVEL_FLIGHT_FPM, np.abs(rate) < LEVEL_FLIGHT_FPM
    in_line = gliding | climbing

    angle = signed_degrees(heading[other] - heading[one])
    offset = y_nm[other] - y_nm[one] + 1j * (x_nm[other] - x_nm[one])
    offset *= np.exp(-1j * np.radians(heading[one] + angle / 2))
    ahead_nm, aside_nm = offset.real, np.abs(offset.imag)
    below_ft = altitude[one] - _GLIDE_FT_NM * ahead_nm - altitude[other]

    def joins(flight: Integers, leader: Integers, below_ft: Floats) -> Mask:
        """A final is joined in level flight, from below the glide path."""
        under = (below_ft > _BELOW_GLIDE_FT[0]) & (below_ft < _BELOW_GLIDE_FT[1])
        return level[flight] & gliding[leader] & under

    def cuts(flight: Integers, arrival: Integers, below_ft: Floats) -> Mask:
        """A departure begins beyond the end of a glide path, and never climbs through it."""
        rising = climbing[flight] & (altitude[flight] > _LIFT_OFF_FT)
        return rising & ~climbing[arrival] & (below_ft > _BELOW_GLIDE_FT[0])

    lined_up = in_line[one] & in_line[other]
    lined_up &= ~cuts(other, one, below_ft) & ~cuts(one, other, -below_ft)
    lined_up |= joins(other, one, below_ft) | joins(one, other, -below_ft)
    lined_up &= np.abs(angle) < _PARALLEL_DEG
    lined_up &= (aside_nm < _WIDEST_NM) & (np.abs(ahead_nm) < _LONGEST_NM)
    return lined_up, aside_nm < _ONE_LINE_NM + _ONE_LINE_SHARE * np.abs(ahead_nm)
