"""How two aircraft stand to each other, if both hold their speed, track and vertical rate."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.frame import Floats, signed_degrees
from odm.airspace.states import Integers, steady_rate_fpm

Vectors = NDArray[np.complex128]  # east + north × i

SEPARATION_NM = 5.0
SEPARATION_FT = 800.0  # under the standard 1,000 ft, so that altimeter noise makes no conflict
HORIZON_S = 300.0

# Controllers keep an eye on pairs well before, and well outside, a loss of separation.
WATCH_NM = 10.0
WATCH_HORIZON_S = 480.0
ADJACENT_FT = 2_200.0  # two flight levels, and the same allowance for noise

_REACH_NM = 150.0  # further than two airliners close head-on in `WATCH_HORIZON_S`


def course_of(heading: Floats) -> Vectors:
    return 1j * np.exp(-1j * np.radians(heading))


def closest_approach(offset_nm: Vectors, drift_nm_s: Vectors) -> tuple[Floats, Floats]:
    """When two aircraft are nearest, which may be in the past, and how many NM apart they are then.

    The offset and the drift are those of one as seen from the other.
    """
    passing_s = -(offset_nm * drift_nm_s.conj()).real / np.maximum(np.abs(drift_nm_s) ** 2, 1e-24)
    return passing_s, np.abs(offset_nm + drift_nm_s * passing_s)


def pair_geometry(aircraft: pd.DataFrame) -> pd.DataFrame:
    """The pairs of each scene that could matter to each other, from `Scenes.aircraft`.

    At least one of a pair is inside. The two are less than 150 NM apart, and come within
    `ADJACENT_FT` of each other in `WATCH_HORIZON_S`.

    | Column | Meaning |
    |---|---|
    | `scene`, `first`, `second` | The scene, and both aircraft's row positions |
    | `distance_nm`, `vertical_ft` | How far apart they are now |
    | `angle_deg` | Between their tracks, 0 to 180; 0 where a velocity is unknown |
    | `closing_kt` | How fast the distance shrinks |
    | `evolving` | Whether either climbs or descends |
    | `closest_s`, `closest_nm` | Their closest approach within `WATCH_HORIZON_S`, seen from above |
    | `loss_s` | When both separations are first lost; infinite if never |
    | `watch_s` | The same with `WATCH_NM` in place of `SEPARATION_NM` |
    """
    altitude = aircraft["altitude"].to_numpy()
    rate_fps = steady_rate_fpm(aircraft["vertical_rate"]) / 60
    position = aircraft["x_nm"].to_numpy() + 1j * aircraft["y_nm"].to_numpy()
    first, second = _candidates(aircraft, position, altitude, rate_fps)

    speed, heading = aircraft["groundspeed"].to_numpy(), aircraft["heading"].to_numpy()
    velocity = speed / 3600 * course_of(heading)
    offset, drift = position[second] - position[first], velocity[second] - velocity[first]
    distance, pace = np.abs(offset), np.maximum(np.abs(drift), 1e-12)
    passing_s, miss_nm = closest_approach(offset, drift)
    closest_s = np.clip(passing_s, 0, WATCH_HORIZON_S)

    above_ft, rise_fps = altitude[second] - altitude[first], rate_fps[second] - rate_fps[first]
    rise_fps = np.where(rise_fps == 0, 1e-12, rise_fps)
    level_s, band_s = -above_ft / rise_fps, SEPARATION_FT / np.abs(rise_fps)

    def first_within(radius_nm: float) -> Floats:
        chord_s = np.sqrt(np.maximum(radius_nm**2 - miss_nm**2, 0)) / pace
        begin_s = np.maximum(np.maximum(passing_s - chord_s, level_s - band_s), 0)
        end_s = np.minimum(passing_s + chord_s, level_s + band_s)
        return np.where(begin_s < end_s, begin_s, np.inf)

    known = (speed[first] > 0) & (speed[second] > 0)
    return pd.DataFrame(
        {
            "scene": aircraft["scene"].to_numpy()[first],
            "first": first,
            "second": second,
            "distance_nm": distance,
            "vertical_ft": np.abs(above_ft),
            "angle_deg": np.abs(signed_degrees(heading[second] - heading[first])) * known,
            "closing_kt": 3600 * passing_s * pace**2 / np.maximum(distance, 1e-9),
            "evolving": (rate_fps[first] != 0) | (rate_fps[second] != 0),
            "closest_s": closest_s,
            "closest_nm": np.abs(offset + drift * closest_s),
            "loss_s": first_within(SEPARATION_NM),
            "watch_s": first_within(WATCH_NM),
        }
    )


def _candidates(
    aircraft: pd.DataFrame, position: Vectors, altitude: Floats, rate_fps: Floats
) -> tuple[Integers, Integers]:
    scene, inside = aircraft["scene"].to_numpy(), aircraft["inside"].to_numpy()
    followers = np.searchsorted(scene, scene, side="right") - np.arange(len(scene)) - 1
    found = [np.zeros((2, 0), dtype=np.int64)]
    # Each row with the next, then the next but one: all pairs at once would not fit in memory
    # for a day of a sector the size of a country.
    for ahead in range(1, followers.max(initial=0) + 1):
        first = np.flatnonzero(followers >= ahead)
        second = first + ahead
        now = altitude[second] - altitude[first]
        later = now + (rate_fps[second] - rate_fps[first]) * WATCH_HORIZON_S
        keep = (np.minimum(now, later) < ADJACENT_FT) & (np.maximum(now, later) > -ADJACENT_FT)
        keep &= inside[first] | inside[second]
        keep &= np.abs(position[second] - position[first]) < _REACH_NM
        found.append(np.stack([first[keep], second[keep]]))
    first, second = np.concatenate(found, axis=1)
    order = np.argsort(first, kind="stable")
    return first[order], second[order]
