"""A sector's unrounded level as SVG paths, for the Timeline's chart and for a case's export.

x counts `Axis.step`s from the first scene and y is the negative of the value, so a `viewBox` alone
places and zooms them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.axis import Axis
from odm.levels import LEVELS
from odm.workflows.assess.periods import runs

Floats = NDArray[np.float64]

_LAST_CUT, _HEADROOM = 4.5, 1.4
# From the bottom to the top of each level's band. The last has room for any load.
BANDS = {n: (n - 0.5, n + 0.5 if n < LEVELS[-1] else _LAST_CUT + _HEADROOM) for n in LEVELS}


@dataclass(frozen=True)
class Curve:
    level: str
    area: str  # under `level`
    range: str  # empty where the level is a formula's, which has no doubts
    aircraft: str
    most_aircraft: int
    gaps: list[list[float]]  # from and to, in ticks


def curve_of(timeline: pd.DataFrame, axis: Axis) -> Curve:
    """Of `SectorDay.timeline`, or a part of it."""
    first, frame = timeline["tick"].iloc[0], _with_breaks(timeline) if axis.timed else timeline
    ticks, score, low, high, aircraft = (
        frame[name].to_numpy(float, na_value=np.nan)
        for name in ("tick", "score", "low", "high", "aircraft")
    )
    x = (ticks - first) / axis.step
    above = _LAST_CUT + _HEADROOM * np.tanh((score - _LAST_CUT) / _HEADROOM)
    y = np.where(score > _LAST_CUT, above, score)
    low = np.where(frame["by_formula"].eq(True), np.nan, low - 0.5)
    high = np.where(high == LEVELS[-1], BANDS[LEVELS[-1]][1], high + 0.5)
    around = np.concatenate([ticks[:1], (ticks[1:] + ticks[:-1]) / 2, ticks[-1:]])
    return Curve(
        level=_path(x, y),
        area=_path(x, y, np.zeros(len(x))),
        range=_path(x, np.where(np.isnan(low), np.nan, high), low),
        aircraft=_path(x, aircraft, np.zeros(len(x))),
        most_aircraft=int(np.nan_to_num(aircraft).max()),
        gaps=around[runs(np.isnan(score))].tolist(),
    )


def _path(x: Floats, y: Floats, floor: Floats | None = None) -> str:
    """A line, or the area between it and a floor. Neither bridges a gap."""
    pieces = []
    for start, stop in runs(~np.isnan(y)):
        rows, along = np.arange(start, stop), x[start:stop]
        if len(rows) == 1:  # a lone scene still shows
            rows, along = rows.repeat(2), along + np.array([-0.3, 0.3])
        points = list(zip(along, y[rows], strict=True))
        if floor is not None:
            under = list(zip(along, floor[rows], strict=True))[::-1]
            points += under if np.ptp(floor[rows]) else [under[0], under[-1]]
        line = " ".join(f"{round(a, 2):.10g},{-round(b, 2):g}" for a, b in points)
        pieces.append(f"M{line}{'' if floor is None else 'Z'}")
    return "".join(pieces)


def _with_breaks(timeline: pd.DataFrame) -> pd.DataFrame:
    """Images come at any interval. Where one is far longer than usual, the lines break."""
    ticks = timeline["tick"].to_numpy()
    intervals = np.diff(ticks)
    usual = int(np.median(intervals)) if len(intervals) else 0
    if not len(long := np.flatnonzero(intervals > 3 * usual)):
        return timeline
    breaks = np.concatenate([ticks[long] + usual, ticks[long + 1] - usual])
    return timeline.set_index("tick").reindex(np.union1d(ticks, breaks)).reset_index(names="tick")
