"""How two aircraft stand to each other, if both hold their speed, track and `Climbs`."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.airspace.finals import foresight_s
from odm.airspace.frame import Floats, signed_degrees
from odm.airspace.states import Climbs, Integers

Vectors = NDArray[np.complex128]  # east + north × i

SEPARATION_FT = 800.0  # under the standard 1,000 ft, so that altimeter noise makes no conflict
HORIZON_S = 300.0

# Controllers keep an eye on pairs well before, and well outside, a loss of separation.
WATCH_MINIMA = 2.0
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
    `ADJACENT_FT` of each other in `WATCH_HORIZON_S`. Flights on parallel finals are no pair.

    | Column | Meaning |
    |---|---|
    | `scene`, `first`, `second` | The scene, and both aircraft's row positions |
    | `distance_nm`, `vertical_ft` | How far apart they are now |
    | `angle_deg` | Between their tracks, 0 to 180; 0 where a velocity is unknown |
    | `closing_kt` | How fast the distance shrinks |
    | `evolving` | Whether either climbs or descends |
    | `closest_s`, `closest_nm` | Their closest approach within `WATCH_HORIZON_S`, seen from above |
    | `loss_s` | When both separations are first lost; infinite if never |
    | `watch_nm` | `WATCH_MINIMA` times the larger of their separation minima |
    | `watch_s` | As `loss_s`, with that distance |
    """
    altitude = aircraft["altitude"].to_numpy()
    climbs = Climbs.of(aircraft)
    position = aircraft["x_nm"].to_numpy() + 1j * aircraft["y_nm"].to_numpy()
    first, second = _candidates(aircraft, position, altitude, climbs)
    until_s = foresight_s(aircraft, first, second)
    first, second, until_s = first[until_s > 0], second[until_s > 0], until_s[until_s > 0]

    speed, heading = aircraft["groundspeed"].to_numpy(), aircraft["heading"].to_numpy()
    velocity = speed / 3600 * course_of(heading)
    offset, drift = position[second] - position[first], velocity[second] - velocity[first]
    distance, pace = np.abs(offset), np.maximum(np.abs(drift), 1e-12)
    passing_s, miss_nm = closest_approach(offset, drift)
    closest_s = np.clip(passing_s, 0, WATCH_HORIZON_S)

    above_ft = altitude[second] - altitude[first]
    from_s, to_s = np.stack(list(_co_altitude_s(above_ft, climbs[first], climbs[second])), axis=1)
    minimum_nm = aircraft["separation_nm"].to_numpy()[[first, second]].max(axis=0)

    def first_within(radius_nm: Floats) -> Floats:
        chord_s = np.sqrt(np.maximum(radius_nm**2 - miss_nm**2, 0)) / pace
        begin_s = np.maximum(passing_s - chord_s, from_s)
        end_s = np.minimum(np.minimum(passing_s + chord_s, until_s), to_s)
        return np.where(begin_s < end_s, begin_s, np.inf).min(axis=0)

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
            "evolving": (climbs.rate_fpm[first] != 0) | (climbs.rate_fpm[second] != 0),
            "closest_s": closest_s,
            "closest_nm": np.abs(offset + drift * closest_s),
            "loss_s": first_within(minimum_nm),
            "watch_nm": WATCH_MINIMA * minimum_nm,
            "watch_s": first_within(WATCH_MINIMA * minimum_nm),
        },
        copy=False,
    )


def _co_altitude_s(above_ft: Floats, one: Climbs, other: Climbs) -> Iterator[tuple[Floats, Floats]]:
    """When the two are within `SEPARATION_FT`: before, between and after their level-offs."""
    ends_s = (each(one.lasts_s, other.lasts_s).clip(max=1e9) for each in (np.minimum, np.maximum))
    knots_s: list[Floats | float] = [0.0, *ends_s, np.inf]
    for from_s, to_s in pairwise(knots_s):
        then_ft = above_ft + other.after_ft(from_s) - one.after_ft(from_s)
        rise_fps = (other.rate_after_fpm(from_s) - one.rate_after_fpm(from_s)) / 60
        rise_fps = np.where(rise_fps == 0, 1e-12, rise_fps)
        level_s, band_s = from_s - then_ft / rise_fps, SEPARATION_FT / np.abs(rise_fps)
        yield np.maximum(level_s - band_s, from_s), np.minimum(level_s + band_s, to_s)


def _candidates(
    aircraft: pd.DataFrame, position: Vectors, altitude: Floats, climbs: Climbs
) -> tuple[Integers, Integers]:
    scene, inside = aircraft["scene"].to_numpy(), aircraft["inside"].to_numpy()
    followers = np.bincount(scene).cumsum()[scene] - np.arange(len(scene)) - 1
    then_ft = altitude + climbs.after_ft(WATCH_HORIZON_S)
    lowest_ft, highest_ft = np.minimum(altitude, then_ft), np.maximum(altitude, then_ft)
    found = [np.zeros((2, 0), dtype=np.int64)]
    # Each row with the next, then the next but one: all pairs at once would not fit in memory
    # for a day of a sector the size of a country.
    for ahead in range(1, followers.max(initial=0) + 1):
        first = np.flatnonzero(followers >= ahead)
        second = first + ahead
        keep = (lowest_ft[second] - highest_ft[first] < ADJACENT_FT) & (
            lowest_ft[first] - highest_ft[second] < ADJACENT_FT
        )
        keep &= inside[first] | inside[second]
        keep &= np.abs(position[second] - position[first]) < _REACH_NM
        found.append(np.stack([first[keep], second[keep]]))
    first, second = np.concatenate(found, axis=1)
    now_ft = altitude[second] - altitude[first]
    close = np.abs(now_ft) < ADJACENT_FT
    one, other = climbs[first[~close]], climbs[second[~close]]
    turns_s = np.broadcast_arrays(0.0, one.lasts_s, other.lasts_s, np.inf)
    knots_s = np.minimum(turns_s, WATCH_HORIZON_S)
    above_ft = now_ft[~close] + other.after_ft(knots_s) - one.after_ft(knots_s)
    close[~close] = (above_ft.min(axis=0) < ADJACENT_FT) & (above_ft.max(axis=0) > -ADJACENT_FT)
    first, second = first[close], second[close]
    order = np.argsort(first, kind="stable")
    return first[order], second[order]
