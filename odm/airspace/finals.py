"""Flights in line with a runway, told from how they fly, since there is no map of runways.

Procedure keeps them apart, not the radar minimum. And they are about to land or to gain speed, so
flying them straight on finds conflicts that never come.
"""

import numpy as np
import pandas as pd

from odm.airspace.frame import Floats, signed_degrees
from odm.airspace.states import LEVEL_FLIGHT_FPM, Climbs, Integers

IN_TRAIL_S = 60.0

# Higher up, only the slowest traffic is taken for that of a high airfield.
_FASTEST_KT = ([6_000, 12_000, 12_001], [235, 190, 0])
_INTERCEPT_DEG = 30  # the sharpest turn onto a final
_GLIDE_FT_NM = 318  # 3 degrees
_GLIDES_FT_NM = (210, 480)  # 2 to 4.5 degrees
_BELOW_GLIDE_FT = (-200, 3_000)
_PARALLEL_DEG = 5
_WIDEST_NM, _LONGEST_NM = 5, 20
_ONE_LINE_NM, _ONE_LINE_SHARE = 0.08, 0.02  # the closest parallel runways are 0.11 NM apart


def foresight_s(aircraft: pd.DataFrame, first: Integers, second: Integers) -> Floats:
    """For how long a conflict can be predicted between pairs of rows of `Scenes.aircraft`.

    It is 0 on parallel lines and `IN_TRAIL_S` on the same one. For any other pair it is the time
    until either has descended to sea level, which is mostly infinite.
    """
    altitude, speed, heading, x_nm, y_nm, rate, last_minute_ft, turn = (
        aircraft[name].to_numpy()
        for name in (
            *("altitude", "groundspeed", "heading", "x_nm", "y_nm"),
            *("vertical_rate", "climb_ft", "turn_deg"),
        )
    )
    climbs = Climbs.of(aircraft)
    sinking = (climbs.rate_fpm < 0) & np.isinf(climbs.lasts_s)
    flying_s = np.full(len(aircraft), np.inf)
    flying_s[sinking] = np.maximum(-60 * altitude[sinking] / climbs.rate_fpm[sinking], 1)
    found_s = np.minimum(flying_s[first], flying_s[second])

    steady = (speed > 0) & (speed < np.interp(altitude, *_FASTEST_KT))
    steady &= np.abs(turn) <= _INTERCEPT_DEG
    rates_fpm = np.stack([rate, last_minute_ft])  # either may be noisy, or lag
    sink_ft_nm = -60 * rates_fpm / np.maximum(speed, 1)
    gliding = ((sink_ft_nm > _GLIDES_FT_NM[0]) & (sink_ft_nm < _GLIDES_FT_NM[1])).any(axis=0)
    in_line = gliding | (rate >= LEVEL_FLIGHT_FPM)
    level = np.abs(rate) < LEVEL_FLIGHT_FPM

    pair = np.flatnonzero(steady[first] & steady[second])
    one, other = first[pair], second[pair]
    angle = signed_degrees(heading[other] - heading[one])
    offset = y_nm[other] - y_nm[one] + 1j * (x_nm[other] - x_nm[one])
    offset *= np.exp(-1j * np.radians(heading[one] + angle / 2))
    ahead_nm, aside_nm = offset.real, np.abs(offset.imag)

    def joins(flight: Integers, leader: Integers, below_ft: Floats) -> np.ndarray:
        """A final is joined in level flight, from below the glide path."""
        under = (below_ft > _BELOW_GLIDE_FT[0]) & (below_ft < _BELOW_GLIDE_FT[1])
        return level[flight] & gliding[leader] & under

    below_ft = altitude[one] - _GLIDE_FT_NM * ahead_nm - altitude[other]
    lined_up = in_line[one] & in_line[other]
    lined_up |= joins(other, one, below_ft) | joins(one, other, -below_ft)
    lined_up &= np.abs(angle) < _PARALLEL_DEG
    lined_up &= (aside_nm < _WIDEST_NM) & (np.abs(ahead_nm) < _LONGEST_NM)
    in_trail = aside_nm < _ONE_LINE_NM + _ONE_LINE_SHARE * np.abs(ahead_nm)
    found_s[pair] = np.minimum(found_s[pair], np.where(lined_up, IN_TRAIL_S * in_trail, np.inf))
    return found_s
