"""What the Overview says about each sector at one minute."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from odm.workflows.assess.periods import SectorPeriod
from odm.workflows.ingest.feeds import FeedState
from odm.workflows.monitor.hotspots import Hotspot

_TREND_MIN = 5
_TREND_STEP = 0.4  # of a level
_IN_STEP_S = 120


@dataclass(frozen=True)
class Strip:
    sector: str
    level: int | None  # None without data
    aircraft: int | None
    trend: str  # "rising", "falling", "steady", or empty where it cannot be told
    age_s: int | None  # since the last scene with a level, if the period has one
    partial: bool
    unfamiliar: bool
    hot: bool
    absence: str  # why there is no level


def strip(
    levels: SectorPeriod,
    hotspots: Sequence[Hotspot],
    tick: int,
    now_s: float,
    *,
    dead: bool = False,
) -> Strip:
    """Nothing after `tick` is looked at. With a `dead` feed, even a stored level is not current."""
    name, upto = levels.sector.name, int(np.searchsorted(levels.minutes, tick, "right"))
    known = np.flatnonzero(~np.isnan(levels["level"][:upto]))
    age_s = int(now_s - levels["tick"][known[-1]]) if len(known) else None
    if dead or not len(known) or levels.minutes[known[-1]] != tick:
        absence = "No data" if levels.reached or dead else "No data: not in the recording"
        absence = absence if levels.readable else "Its model is damaged"
        return Strip(name, None, None, "", age_s, False, False, False, absence)
    row, aircraft = upto - 1, levels["aircraft"][upto - 1]
    return Strip(
        name,
        level=int(levels["level"][row]),
        aircraft=None if np.isnan(aircraft) else int(aircraft),
        trend=_trend(levels["score"][:upto]),
        age_s=age_s,
        partial=bool(levels["partial"][row]),
        unfamiliar=bool(levels["unfamiliar"][row]),
        hot=any(h.sector == name and 0 <= tick - h.start_s < 60 * h.minutes for h in hotspots),
        absence="",
    )


def _trend(scores: np.ndarray) -> str:
    """The last five minutes against the five before, since single minutes flicker."""
    recent, earlier = scores[-_TREND_MIN:], scores[-2 * _TREND_MIN : -_TREND_MIN]
    if np.isnan(earlier).all():
        return ""
    change = np.nanmean(recent) - np.nanmean(earlier)
    return "steady" if abs(change) < _TREND_STEP else "rising" if change > 0 else "falling"


def busiest_minute(day: Sequence[SectorPeriod]) -> int | None:
    total = np.nansum([each["score"] for each in day], axis=0)
    return int(day[0].minutes[total.argmax()]) if total.any() else None


def live_time(feeds: Collection[FeedState]) -> tuple[int, float]:
    """The minute to show and the time now, both by the feeds' clock."""
    alive = [feed for feed in feeds if feed.alive]
    if not alive:
        now_s = max(feeds, key=lambda feed: feed.heard_s).now_s
        return int(now_s) // 60 * 60, now_s
    # A minute is complete once the slowest of the feeds has ended it.
    now_s = max(feed.now_s for feed in alive)
    in_step = [feed for feed in alive if feed.now_s > now_s - _IN_STEP_S]
    return min(feed.minute_s or int(now_s) // 60 * 60 for feed in in_step), now_s
