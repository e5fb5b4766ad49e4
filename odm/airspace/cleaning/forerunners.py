"""Flights that a source with a slow clock shows before they come into anybody's range.

No other strand contradicts them yet. But the flights that both sources hear show how often each
source reports, and by how much the wrong one is ahead.
"""

import numpy as np
import pandas as pd

from odm.airspace.cleaning.clock import Mask, Rows, follows, next_time_ms
from odm.airspace.cleaning.legs import chord_nm
from odm.airspace.cleaning.rivals import RETRACE_S

# Known for each copy, and else NaN.
EVIDENCE = ["lead_s", "interval_ms", "believed_interval_ms"]

_PERIOD_MS = 60_000
_PERIODS = 5  # for which evidence holds
_LEAST_LEAD_S = 30
_NEAR_NM = 400
_ALIKE = 0.1  # intervals, as a share


def without_forerunners(reports: pd.DataFrame) -> pd.DataFrame:
    """Make copies of the reports of a new track that comes at the wrong source's rate."""
    time_ms, clock = reports["time_ms"].to_numpy(), reports["clock"].to_numpy()
    early = (reports["lead_s"] > _LEAST_LEAD_S).to_numpy()
    if early.any():
        rows = np.flatnonzero(~(reports["copy"] | reports["stray"]))
        rows = rows[_forerunning(reports, rows, early)]
        ends_ms = np.minimum(reports["landed_ms"], next_time_ms(time_ms, clock, clock[rows]))
        reports = reports.assign(landed_ms=ends_ms)
        reports.loc[rows, "copy"] = True
    return reports.drop(columns=EVIDENCE)


def _forerunning(reports: pd.DataFrame, rows: Rows, early: Mask) -> Mask:
    period = reports["time_ms"].to_numpy() // _PERIOD_MS
    copies = reports.loc[early, EVIDENCE].assign(row=np.flatnonzero(early)).groupby(period[early])
    evidence = copies[EVIDENCE].median().assign(row=copies["row"].min())
    # From all copies, so that a few wrong verdicts cannot turn against the right source.
    evidence["believed_interval_ms"] = reports["believed_interval_ms"].groupby(period).median()
    evidence = evidence.reindex(period[rows] - 1, method="ffill", tolerance=_PERIODS - 1)
    lead_s, wrong_ms, believed_ms, witness = evidence.to_numpy().T

    clock, own = reports["clock"].to_numpy()[rows], np.arange(len(rows))
    first = np.maximum.accumulate(np.where(follows(clock), 0, own))
    lead_ms = 1000 * np.minimum(lead_s, RETRACE_S)
    # The rate is measured up to when the right source may have begun to add its reports.
    alone_ms = np.nan_to_num(np.maximum(lead_ms - wrong_ms, 1.5 * wrong_ms)).astype(np.int64)
    last = np.minimum(own, np.searchsorted(clock, clock[first] + alone_ms, side="right") - 1)
    interval_ms = (clock[last] - clock[first]) / np.maximum(last - first, 1)
    latitude, longitude = reports["latitude"].to_numpy(), reports["longitude"].to_numpy()
    apart_nm = abs(chord_nm(latitude, longitude, np.nan_to_num(witness).astype(np.intp), rows))
    return (
        (abs(interval_ms - wrong_ms) < _ALIKE * wrong_ms)
        & (abs(interval_ms - believed_ms) > _ALIKE * believed_ms)
        # By then the right source has confirmed the flight, or will never hear it.
        & (clock - clock[first] < lead_ms + 3 * believed_ms)
        & (apart_nm < _NEAR_NM)
    )
