"""The demo: one day in a fictional centre, over the open South Atlantic."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import shapely

from odm.airspace.flights import Conditions, Route, fly
from odm.airspace.scenes import NEAR_NM
from odm.airspace.sectors import Sector, combine
from odm.airspace.trajectories import thinned
from odm.assets import ASSETS
from odm.sources.sectors.formats import read_sectors

DEMO_START_S = int(datetime(2026, 6, 1, tzinfo=UTC).timestamp())

_DAY_S = 86_400
_PLAN_STEP_S, _PLAN_ERROR_S = 120, 300
_APPROACH_NM = 190  # more than twenty minutes of flight

# Flights an hour, at each whole hour: a quiet night, then a morning, a midday and an evening wave.
_DEMAND = (
    *(16, 11, 9, 12, 28, 70, 128, 150, 122, 98, 112, 138),
    *(124, 92, 84, 108, 142, 156, 126, 96, 74, 54, 36, 24, 16),
)

# Each airway's waypoints in NM from the middle of the centre, its share of the traffic, and the
# chances that a flight climbs and that it descends. The way back swaps those two.
_AIRWAYS = (
    (((-105, 42), (-40, 28), (35, 36), (105, 20)), 3.0, 0.15, 0.15),
    (((-100, -38), (-45, -30), (40, -42), (100, -26)), 2.5, 0.15, 0.45),
    (((-88, 70), (-40, 28), (40, -42), (72, -78)), 2.0, 0.15, 0.25),
    (((-84, -68), (-45, -30), (35, 36), (82, 68)), 2.0, 0.55, 0.10),
    (((-52, 80), (-40, 28), (-45, -30), (-30, -84)), 1.4, 0.20, 0.40),
    (((52, -80), (62, -18), (35, 36), (42, 82)), 1.6, 0.50, 0.15),
    (((-108, 8), (-45, -30), (62, -18), (108, 2)), 1.0, 0.15, 0.15),
)

# Each combined sector's parts, each configuration's sectors, and from which hour each was open.
DEMO_COMBINED = {
    "NORTH": ("AVALON", "BRIGADOON"),
    "SOUTH": ("CAMELOT", "DORADO"),
    "LOWER": ("NORTH", "SOUTH"),
    "ALL": ("LOWER", "ELYSIUM"),
}
DEMO_CONFIGURATIONS = {
    "1": ("ALL",),
    "2": ("LOWER", "ELYSIUM"),
    "3": ("NORTH", "SOUTH", "ELYSIUM"),
    "4N": ("AVALON", "BRIGADOON", "SOUTH", "ELYSIUM"),
    "4S": ("NORTH", "CAMELOT", "DORADO", "ELYSIUM"),
    "5": ("AVALON", "BRIGADOON", "CAMELOT", "DORADO", "ELYSIUM"),
}
DEMO_OPENINGS_H = {0: "1", 4: "3", 6: "5", 13: "4N", 16: "5", 20: "3", 23: "1"}  # a fixed roster


def demo_sectors() -> list[Sector]:
    return read_sectors(ASSETS / "demo.geojson")[0]


def demo_reports(seed: int = 2026) -> pd.DataFrame:
    """The day's reports, always the same: every 20 s near the centre, every minute further out."""
    rng = np.random.default_rng(seed)
    frame = combine("centre", demo_sectors()).frame
    minutes_s = np.arange(-3600, _DAY_S, 60)
    hours = (minutes_s + 1800) % _DAY_S / 3600  # flights start half an hour before they arrive
    per_minute = np.interp(hours, np.arange(25), _DEMAND) / 60
    starts_s = np.repeat(minutes_s, rng.poisson(per_minute)).astype(float)
    starts_s = np.sort(DEMO_START_S + starts_s + rng.uniform(0, 60, len(starts_s)))
    conditions = Conditions(wind_kt=(30, -10), scatter_nm=6, separated=1, interval_s=20)
    reports = fly(rng, frame, _routes(), starts_s, conditions)

    surroundings = frame.outline.buffer(NEAR_NM)
    close = shapely.contains_xy(
        surroundings, *frame.to_xy(reports["latitude"], reports["longitude"])
    )
    time_s = reports["time_ms"].to_numpy() // 1000 - DEMO_START_S
    keep = (close | (time_s % 60 == 0)) & (time_s >= 0) & (time_s < _DAY_S)
    return reports[keep].reset_index(drop=True)


def demo_plans(reports: pd.DataFrame, seed: int = 2027) -> pd.DataFrame:
    """The day's flights, each some minutes off, and those of the next day."""
    today, tomorrow = thinned(reports, _PLAN_STEP_S), thinned(demo_reports(seed), _PLAN_STEP_S)
    flight, names = pd.factorize(today["icao24"])
    off_s = np.random.default_rng(seed).normal(0, _PLAN_ERROR_S, len(names)).astype(np.int64)
    today["time_ms"] += 1000 * off_s[flight]
    tomorrow["time_ms"] += 1000 * _DAY_S
    return pd.concat([today[today["time_ms"] >= 1000 * DEMO_START_S], tomorrow], ignore_index=True)


def _routes() -> list[Route]:
    routes = []
    for waypoints, share, climbing, descending in _AIRWAYS:
        out = np.array(waypoints, dtype=float)
        for way, chances in ((out, (climbing, descending)), (out[::-1], (descending, climbing))):
            before, after = (leg / np.hypot(*leg) for leg in (way[0] - way[1], way[-1] - way[-2]))
            whole = np.vstack([way[0] + before * _APPROACH_NM, way, way[-1] + after * 20])
            routes.append(Route(whole, share, 27_500, 42_500, *chances))
    return routes
