"""Where the traffic will be in some minutes, and how much of it can be seen coming."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.frame import Floats, advance
from odm.airspace.plans.deviations import delayed
from odm.airspace.plans.matching import MOST_LATE_MIN, match
from odm.airspace.sectors import Sector
from odm.airspace.states import Climbs, Integers

# Few climbs or descents go on for longer than this.
LEVEL_OFF_S = 300
SIGHT_WINDOW_S = 30 * 60

PLAN_REACH_NM = 200  # further from a sector, a flight is taken to keep to its plan
_OWN_COURSE_S = 300  # for so long, a flight's present course says more than its plan
NEW_FLIGHT_S = 5 * 60  # an aircraft that was unseen for so long has begun another flight


def straight_on(states: pd.DataFrame, ahead_s: Integers) -> pd.DataFrame:
    """`projected` for each horizon, whose position is in the column `ahead`."""
    futures = (projected(states, seconds).assign(ahead=i) for i, seconds in enumerate(ahead_s))
    return pd.concat(futures, ignore_index=True)


def along_plans(
    states: pd.DataFrame,
    planned: pd.DataFrame,
    sectors: Sequence[Sector],
    times_s: Integers,
    ahead_s: Integers,
) -> pd.DataFrame:
    """Like `straight_on`, from each of `times_s`, with the plans of the flights not yet seen.

    A flight that has been seen follows its plan as late as it then was, or else flies straight on.
    """
    where = states["latitude"], states["longitude"]
    away_nm = np.min([s.frame.distance_nm(*s.frame.to_xy(*where)) for s in sectors], axis=0)
    states, futures = states[away_nm < PLAN_REACH_NM], []
    for now_s in times_s:
        since_s, spare_s = now_s - SIGHT_WINDOW_S, 60 * MOST_LATE_MIN
        seen = states[states["time_s"].between(since_s, now_s)]
        seen = seen.drop_duplicates("icao24", keep="last")
        filed = planned[
            planned["time_s"].between(since_s - spare_s, now_s + max(ahead_s) + spare_s)
        ]
        pairs = match(seen, filed)
        filed = delayed(filed, filed["icao24"].map(pairs.set_index("plan")["late_min"]).fillna(0))
        seen = seen[seen["time_s"] == now_s]
        in_sight = pairs["plan"][pairs["icao24"].isin(seen["icao24"])]
        for i, seconds in enumerate(ahead_s):
            then, own_course = filed[filed["time_s"] == now_s + seconds], seconds <= _OWN_COURSE_S
            parts = (
                projected(seen[own_course | ~seen["icao24"].isin(pairs["icao24"])], seconds),
                then[~(own_course & then["icao24"].isin(in_sight))],
            )
            futures.append(pd.concat(parts).assign(time_s=now_s, ahead=i))
    return pd.concat(futures, ignore_index=True)


def projected(states: pd.DataFrame, ahead_s: int) -> pd.DataFrame:
    """Every aircraft after flying straight on at its speed. `time_s` stays that of the state."""
    latitude, longitude, altitude, speed, track = (
        states[name].to_numpy()
        for name in ("latitude", "longitude", "altitude", "groundspeed", "track")
    )
    flown_nm = speed * ahead_s / 3600
    later = advance(latitude, longitude, track, flown_nm)
    # Along a great circle the track changes. Seen from the end point, the start lies astern.
    lat, end_lat, east = np.radians([latitude, later[0], later[1] - longitude])
    arrival = np.arctan2(
        np.cos(lat) * np.sin(east),
        np.sin(end_lat) * np.cos(lat) * np.cos(east) - np.cos(end_lat) * np.sin(lat),
    )
    climbs = Climbs.of(states)
    still_fpm = climbs.rate_after_fpm(ahead_s) * (ahead_s <= LEVEL_OFF_S)
    return states.assign(
        latitude=later[0],
        longitude=later[1],
        altitude=altitude + climbs.after_ft(min(ahead_s, LEVEL_OFF_S)),
        track=np.where(flown_nm > 0, np.degrees(arrival) % 360, track),
        vertical_rate=still_fpm,
        climb_ft=still_fpm,
        turn_deg=0.0,
        speed_change_kt=0.0,
    )


def known_for_s(states: pd.DataFrame) -> Integers:
    """For each state, how long its flight has been in the table."""
    aircraft, time_s = pd.factorize(states["icao24"])[0], states["time_s"].to_numpy()
    order = np.lexsort((time_s, aircraft))
    begins = np.diff(aircraft[order], prepend=-1) != 0
    begins |= np.diff(time_s[order], prepend=0) > NEW_FLIGHT_S
    first = np.maximum.accumulate(np.where(begins, np.arange(len(order)), 0))
    known = np.empty_like(time_s)
    known[order] = time_s[order] - time_s[order][first]
    return known


def sight(states: pd.DataFrame, sector: Sector, times_s: Integers, ahead_s: ArrayLike) -> Floats:
    """The share of the sector's recent traffic that had been seen `ahead_s` earlier.

    `states` are a minute apart, with a column `known_s` from `known_for_s`. The result has a row
    for each time and a column for each of `ahead_s`, and is NaN where there was no traffic to tell.
    """
    where = (states[name].to_numpy() for name in ("latitude", "longitude", "altitude"))
    inside = sector.contains(*where)
    time_s, known_s = (states[name].to_numpy()[inside, None] for name in ("time_s", "known_s"))
    # Before the recording began, or during an outage, nothing could be seen however far it reaches.
    telling = np.isin(time_s - np.asarray(ahead_s), states["time_s"].to_numpy())
    start, end = np.searchsorted(time_s[:, 0], [times_s - SIGHT_WINDOW_S, times_s], "right")

    def count(rows: NDArray[np.bool_]) -> Floats:
        so_far = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0)])
        return so_far[end] - so_far[start]

    total = count(telling)
    return count(telling & (known_s >= np.asarray(ahead_s))) / np.where(total, total, np.nan)
