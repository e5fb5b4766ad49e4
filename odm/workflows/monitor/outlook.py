"""The outlook for the workspace's sectors, from the reports up to each minute and no later ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from odm.airspace.cleaning import clean
from odm.airspace.states import states_at
from odm.analysis.extrapolation import NEW_FLIGHT_S, SIGHT_WINDOW_S, known_for_s
from odm.analysis.outlook import AHEAD_MIN, forecast, gather
from odm.store.tracks import MEMORY_S, read_reports, segments_between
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
    first_s, last_s = int(np.min(minutes)) - _BACK_S, int(np.max(minutes))
    segments = segments_between(caller.workspace, first_s - MEMORY_S, last_s)
    reports = clean(read_reports(caller.workspace, segments, first_s, last_s))[0]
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
