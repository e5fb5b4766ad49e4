"""From reports as they were heard to one believable track for each aircraft.

Every rule looks only backwards, and only so far. Cleaning a recording in pieces that overlap by
`LOOKBACK_S`, or as it arrives live, therefore gives what cleaning it at once gives.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from odm.airspace.cleaning import checks
from odm.airspace.cleaning.clock import NEVER, in_order, latest
from odm.airspace.cleaning.identities import untangled
from odm.airspace.cleaning.runways import rolling
from odm.airspace.cleaning.twins import twins
from odm.airspace.tracks import ON_GROUND, OPTIONAL_COLUMNS, REPORT_COLUMNS, SELECTED, airborne

# The longest reaches are ten minutes each: for a flight's path, and for an altitude behind a false
# ground flag. Rules feed each other, so these add up, and the third is for the short ones.
LOOKBACK_S = 1_800

# The reasons for which an airborne report is lost. The others drop ground traffic, or what another
# report says as well.
LOSSES = frozenset({"no usable position", "no usable altitude", "position or altitude spike"})
# Tables of raw messages have a row for each speed or callsign too.
JUST_PLACED, _JUST_PLACED_S = "no position, but its aircraft has just sent one", 15


def clean(reports: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, int]]:
    """The believable airborne reports by aircraft and time, and how many were dropped for what.

    Aircraft that share an identity get one each, such as `000000/SWR12`. Missing speed, track and
    vertical rate are derived, except at a track's first report. A further column, `landed_ms`,
    holds the time from which a report no longer stands for its aircraft, because that was then
    heard on the ground or under another identity.
    """
    if reports.empty:
        return reports.astype(REPORT_COLUMNS).assign(landed_ms=NEVER), {}
    dropped: dict[str, int] = {}

    def drop(reports: pd.DataFrame, reason: str, unwanted: ArrayLike) -> pd.DataFrame:
        unwanted = np.asarray(unwanted, dtype=bool)
        if not unwanted.any():
            return reports
        dropped[reason] = dropped.get(reason, 0) + int(unwanted.sum())
        return reports[~unwanted]

    heard = untangled(in_order(reports.filter([*REPORT_COLUMNS, *OPTIONAL_COLUMNS])))
    del reports  # each copy of a centre's hours is 100 MB
    copy_clock, spoilt = heard["clock"][heard["copy"]], [heard["clock"][heard["stray"]]]
    heard = drop(heard, "same flight from a source that is out of step", heard["copy"])
    heard = drop(heard, "position or altitude spike", heard["stray"]).drop(
        columns=["copy", "stray"]
    )
    heard = drop(heard, "duplicate", np.diff(heard["clock"], prepend=-1) == 0)
    heard = checks.without_false_ground_flags(
        checks.with_selected_levels(checks.with_callsigns(heard))
    )

    grounded = heard["altitude"] == ON_GROUND
    ended = grounded & heard["latitude"].isna() & (heard["groundspeed"] == 0)
    flagged_clock, end_clock = heard["clock"][grounded], heard["clock"][ended].to_numpy()
    reports = drop(heard, "on the ground", grounded)
    del heard
    spoilt.append(reports["clock"][~airborne(reports)])
    if (unplaced := reports["latitude"].isna()).any():
        _, placed = latest(reports["clock"].to_numpy(), np.array(airborne(reports)), _JUST_PLACED_S)
        reports = drop(reports, JUST_PLACED, unplaced & placed)
        reports = drop(reports, "no usable position", reports["latitude"].isna())
    reports = drop(reports, "no usable altitude", reports["altitude"].isna())
    reports = drop(reports, "repeated position", checks.repeated(reports))
    spikes = checks.spikes(reports) & ~reports["followed"].to_numpy()
    spoilt.append(reports["clock"][spikes])
    reports = checks.with_motion(drop(reports, "position or altitude spike", spikes))

    taxiing = checks.taxiing(reports).to_numpy()
    on_runway = rolling(reports, taxiing)
    ground_clock = np.sort(np.r_[flagged_clock, reports["clock"][taxiing | on_runway]])
    reports = drop(reports, "too slow to be flying", taxiing)
    reports = drop(reports, "on the runway", on_runway[~taxiing])
    reports = checks.with_landings(reports, ground_clock)
    reports = checks.with_track_ends(reports, end_clock)

    reports, twin, original_clock = twins(reports)
    reports = drop(reports, "same flight under another identity", twin)
    spoilt.append(checks.overdue(reports, np.r_[copy_clock, original_clock]))
    reports = checks.coasted(reports, np.unique(np.concatenate(spoilt)))
    return reports.filter([*REPORT_COLUMNS, SELECTED, "landed_ms"]).reset_index(drop=True), dropped
