"""The outlook for the workspace's sectors, from the reports up to each minute and no later ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.cleaning import clean
from odm.airspace.states import states_at
from odm.analysis.extrapolation import NEW_FLIGHT_S, SIGHT_WINDOW_S, known_for_s
from odm.analysis.outlook import AHEAD_MIN, forecast, gather
from odm.store.cache import cached
from odm.store.schema import Segment
from odm.store.tracks import MEMORY_S, read_reports, segments_between
from odm.store.workspace import Workspace
from odm.workflows.assess.periods import SectorPeriod
from odm.workflows.base.caller import Caller

_BACK_S = SIGHT_WINDOW_S + 60 * max(AHEAD_MIN) + NEW_FLIGHT_S


def outlooks(
    caller: Caller, levels: Sequence[SectorPeriod], minutes: ArrayLike
) -> dict[str, pd.DataFrame]:
    """By sector, a row for each of the minutes that has a level and each of `AHEAD_MIN`.

    The columns are `tick`, `ahead_min`, `level`, `low`, `high`, and `sight`: the share of recent
    traffic that the recording had shown so long before. Images have no outlook.
    """
    caller.user()
    minutes = np.asarray(minutes)
    first_s, last_s = int(minutes.min()) - _BACK_S - MEMORY_S, int(minutes.max())
    return _outlooks(
        caller.workspace, segments_between(caller.workspace, first_s, last_s), levels, minutes
    )


@cached  # a live page asks every few seconds
def _outlooks(
    workspace: Workspace,
    segments: list[Segment],
    levels: Sequence[SectorPeriod],
    minutes: NDArray[np.int64],
) -> dict[str, pd.DataFrame]:
    first_s, last_s = int(minutes.min()) - _BACK_S, int(minutes.max())
    reports = clean(read_reports(workspace, segments, first_s, last_s))[0]
    states = states_at(reports, np.arange(first_s, last_s + 1, 60))
    states["known_s"] = known_for_s(states)
    found = {}
    for each in levels:
        scores = pd.Series(each["score"], each.minutes).dropna()
        times_s = np.intersect1d(minutes, scores.index)
        if each.sector.airspace and len(times_s):
            evidence = gather(each.model.load(), states, each.sector.airspace, scores, times_s)
            level, low, high = forecast(evidence)
            found[each.sector.name] = pd.DataFrame(
                {
                    "tick": times_s.repeat(len(AHEAD_MIN)),
                    "ahead_min": np.tile(AHEAD_MIN, len(times_s)),
                    "level": level.ravel(),
                    "low": low.ravel(),
                    "high": high.ravel(),
                    "sight": evidence.sight.ravel(),
                }
            )
    return found
