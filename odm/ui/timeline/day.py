"""The day that the Timeline shows, and the component that draws it."""

from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.axis import Axis
from odm.store.cache import key_of
from odm.ui.drawing.components import component
from odm.ui.radar.view import RADAR_FILES
from odm.ui.shell.choices import scene_address
from odm.ui.shell.live import expected_feeds
from odm.workflows.assess.assessment import StoredDay
from odm.workflows.assess.periods import levels_between, runs
from odm.workflows.assess.sector_days import SectorDay
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, model_for
from odm.workflows.base.sectors import StoredSector
from odm.workflows.cases.cases import list_cases
from odm.workflows.explain.curve import BANDS, curve_of
from odm.workflows.explain.usual import usual_counts
from odm.workflows.ingest.feeds import FeedState
from odm.workflows.monitor.counts import counts_between
from odm.workflows.monitor.hotspots import Hotspot, find_hotspots
from odm.workflows.voting.own_votes import disagreements

_FILES = (
    *RADAR_FILES,
    "drawing/counts.js",
    "drawing/scene_link.js",
    *(f"radar/thumbnails.{kind}" for kind in ("js", "css")),
    *(f"timeline/script/{name}.js" for name in ("chart", "flight_list", "requests")),
    *(f"timeline/script/investigation.{kind}" for kind in ("js", "css")),
)


@dataclass(frozen=True)
class Day:
    """One sector's day under one model. A numbered sequence is one day."""

    caller: Caller
    sector: StoredSector
    model: StoredModel
    stored: StoredDay
    assessed: SectorDay
    feed: FeedState | None  # that is adding to this sector

    @property
    def axis(self) -> Axis:
        return self.sector.axis

    @property
    def ticks(self) -> NDArray[np.int64]:
        return self.assessed.ticks

    @cached_property
    def timeline(self) -> pd.DataFrame:
        return self.assessed.timeline

    @cached_property
    def basis(self) -> str:
        """Changes whenever a scene might."""
        return key_of(self.sector, self.model, self.stored)

    @cached_property
    def in_use(self) -> bool:
        return self.model == model_for(self.caller, self.sector.encoding)

    @cached_property
    def hotspots(self) -> list[Hotspot]:
        """They are raised by the model in use, so another model's curve shows none."""
        if not (self.axis.timed and self.in_use):
            return []
        first_s, last_s = self.ticks[[0, -1]].tolist()
        period = levels_between(self.caller, [self.sector], first_s, last_s)
        return find_hotspots(self.caller, period)

    @cached_property
    def usual(self) -> pd.DataFrame:
        return usual_counts(self.caller, self.sector, self.stored.day)

    @property
    def prefetches(self) -> bool:
        """The large networks take seconds to weigh a scene's flights."""
        return self.model.load().has_head

    def nearest(self, tick: int) -> int:
        """The row of `timeline`."""
        return int(np.abs(self.ticks - float(tick)).argmin())

    def has(self, tick: int) -> bool:
        """Whether a scene stands for this moment. Timed images come at any interval."""
        usual = np.median(np.diff(self.ticks)) if self.axis.timed and len(self.ticks) > 1 else 0
        return bool(abs(int(self.ticks[self.nearest(tick)]) - tick) < max(usual, self.axis.step))


def feed_of(caller: Caller, sector: StoredSector, last_day: int) -> FeedState | None:
    """The liveliest feed of this sector's kind of input that has reached its last day."""
    feeds = [
        feed
        for feed in expected_feeds(caller)
        if (feed.timed, not feed.images) == (sector.axis.timed, bool(sector.airspace))
        and abs(sector.axis.day(feed.minute_s) - last_day) <= 1
    ]
    return min(feeds, key=lambda feed: feed.silent_s, default=None)


def _counts(day: Day) -> dict[str, Any]:
    own = counts_between(day.caller, [day.sector], *day.ticks[[0, -1]].tolist())[day.sector.name]
    differs = own.disagreement(day.timeline["level"].to_numpy(float, na_value=np.nan))
    stretches = {
        kind: day.ticks[runs(differs == kind) - np.array([0, 1])].tolist()
        for kind in ("level", "count")
    }
    return {"rows": own.listed, "values": astuple(own.values), "disagreements": stretches}


def draw_day(day: Day) -> None:
    timeline, ticks = day.timeline, day.ticks
    percent = (100 * timeline["confidence"]).clip(upper=99).round().mask(timeline["by_formula"])

    def listed(values: pd.Series) -> list[int | None]:
        return values.astype("Int64").to_numpy(object, na_value=None).tolist()

    data: dict[str, Any] = {
        "basis": day.basis,
        "place": f"{day.sector.id} {day.stored.day}",
        "sector": day.sector.name,
        "map": scene_address("embedding", day.axis),
        "timed": day.axis.timed,
        "step": day.axis.step,
        "tracks": bool(day.sector.airspace),
        "partial": day.assessed.coverage == "partial",
        "inUse": day.in_use,
        "prefetches": day.prefetches,
        "supervises": day.caller.user().supervises,
        "feed": day.feed and ("alive" if day.feed.alive else "dead"),
        "ticks": ticks.tolist(),
        **{name: listed(timeline[name]) for name in ("level", "low", "high", "aircraft")},
        "confidence": listed(percent),
        **{
            flag: ticks[runs(timeline[flag].to_numpy()) - np.array([0, 1])].tolist()
            for flag in ("trained", "unfamiliar")
        },
        "counts": _counts(day) if day.sector.airspace else None,
        "bands": BANDS,
        "curve": asdict(curve_of(timeline, day.axis)),
        "hotspots": [
            {"from": h.start_s, "to": h.start_s + 60 * h.minutes}
            | {"text": f"Hotspot of {h.minutes} min. {h.cause}"}
            for h in day.hotspots
        ],
        "votes": {
            tick: vote.level
            for tick, vote in disagreements(day.caller, day.sector).items()
            if ticks[0] <= tick <= ticks[-1]
        },
        "cases": [
            {"from": draft.first_tick, "to": draft.last_tick, "title": draft.title}
            for case in list_cases(day.caller)
            if case.sector == day.sector
            and (draft := case.draft).first_tick <= ticks[-1]
            and draft.last_tick >= ticks[0]
        ],
    }
    component("Investigation", *_FILES)(data=data, key="investigation")
