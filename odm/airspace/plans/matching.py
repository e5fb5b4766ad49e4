"""Which plan belongs to a flight that is seen, and how late that flight is."""

import numpy as np
import pandas as pd

from odm.airspace.frame import EARTH_RADIUS_NM, signed_degrees
from odm.airspace.plans.filed import unit_vectors

MOST_LATE_MIN = 30  # or early
_NAMESAKE_NM = 60  # off its route, as on a direct routing or around weather
# Without the callsign, a flight must be this close to the plan: in NM, feet and degrees.
_ALIKE = 8, 3_000, 30


def match(seen: pd.DataFrame, planned: pd.DataFrame) -> pd.DataFrame:
    """One to one: the `icao24` of a `seen` flight, that of its `plan`, and `late_min`.

    `seen` has one state a flight, and `planned` has states a minute apart. The callsign decides
    where both have it. The R&D archive has none, so place, level and direction do too.
    """
    from scipy.spatial import KDTree

    here, there = (
        EARTH_RADIUS_NM * unit_vectors(each["latitude"].to_numpy(), each["longitude"].to_numpy())
        for each in (seen, planned)
    )
    close = KDTree(here).sparse_distance_matrix(KDTree(there), _ALIKE[0], output_type="ndarray")
    names = [each[["callsign"]].assign(row=np.arange(len(each))) for each in (seen, planned)]
    namesakes = names[0][names[0]["callsign"] != ""].merge(names[1], on="callsign")
    one, other = np.r_[namesakes["row_x"], close["i"]], np.r_[namesakes["row_y"], close["j"]]
    named = np.arange(len(one)) < len(namesakes)

    def apart(column: str) -> np.ndarray:
        return seen[column].to_numpy()[one] - planned[column].to_numpy()[other]

    distance_nm, late_min = np.linalg.norm(here[one] - there[other], axis=1), apart("time_s") // 60
    unlike = np.abs([distance_nm, apart("altitude"), signed_degrees(apart("track"))]).T / _ALIKE
    pairs = pd.DataFrame(
        {
            "icao24": seen["icao24"].array[one],
            "plan": planned["icao24"].array[other],
            "late_min": late_min,
            "nameless": ~named,
            "distance_nm": distance_nm,
            "doubt": np.square(unlike).sum(axis=1) + np.square(late_min / 10),
        }
    )
    possible = np.where(named, distance_nm < _NAMESAKE_NM, unlike.max(axis=1) <= 1)
    pairs = pairs[possible & (abs(late_min) <= MOST_LATE_MIN)]
    pairs = pairs.sort_values(["nameless", "distance_nm"]).drop_duplicates(["icao24", "plan"])
    pairs, found = pairs.sort_values(["nameless", "doubt"]), [pairs[:0]]
    while len(pairs):  # each round takes the pairs in which both are the other's first choice
        found.append(best := pairs[~pairs.duplicated("icao24") & ~pairs.duplicated("plan")])
        pairs = pairs[~pairs["icao24"].isin(best["icao24"]) & ~pairs["plan"].isin(best["plan"])]
    return pd.concat(found)[["icao24", "plan", "late_min"]]
