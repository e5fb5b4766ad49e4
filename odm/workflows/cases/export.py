"""A case as one HTML file that needs no script and no network."""

import re
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from odm.levels import LEVEL_COLOURS, LEVEL_INK
from odm.templates import load_template
from odm.times import DAY_S, spoken, utc
from odm.workflows.assess.assessment import assess_day
from odm.workflows.assess.periods import levels_between
from odm.workflows.assess.pictures import pictures_of
from odm.workflows.assess.radar_views import still_view
from odm.workflows.assess.replays import REPLAY_S, replay_at
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, model_for
from odm.workflows.base.sectors import StoredSector
from odm.workflows.base.wording import level_wording
from odm.workflows.cases import radar_picture
from odm.workflows.cases.cases import Case
from odm.workflows.explain.curve import BANDS, curve_of
from odm.workflows.explain.flights import Flight, scene_flights, weightiest
from odm.workflows.explain.traffic import passages_during
from odm.workflows.explain.usual import counts_of, sentence, usual_counts
from odm.workflows.monitor.hotspots import Hotspot, find_hotspots

_MARGIN = 15  # scenes that the curve shows before and after the case
_MOST_PICTURES = 6
_CLOCK = re.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?!\d)")


@dataclass(frozen=True)
class _KeyScene:
    role: str
    scene: pd.Series
    image: str = ""  # a data URL
    radar: radar_picture.RadarPicture | None = None
    words: str = ""
    flights: tuple[Flight, ...] = ()


def case_html(caller: Caller, case: Case) -> str:
    """With the levels of the model in use. A case whose recording has gone keeps its note."""
    template = load_template(Path(__file__).with_suffix(".html"))
    return template.render(
        case=case,
        wording=level_wording(caller),
        made=spoken(int(time.time()) // 60 * 60),
        marked=spoken(case.created_s // 60 * 60),
        demo=caller.workspace is not caller.home,
        colours=LEVEL_COLOURS,
        ink=LEVEL_INK,
        **(_evidence(caller, case, case.sector) if case.sector else {}),
    )


def _evidence(caller: Caller, case: Case, sector: StoredSector) -> dict[str, Any]:
    axis, first, last = case.axis, case.draft.first_tick, case.draft.last_tick
    model = model_for(caller, sector.encoding)
    start, end = first - _MARGIN * axis.step, last + _MARGIN * axis.step
    days = range(axis.day(start), axis.day(end) + 1)
    timeline = pd.concat(
        [assess_day(caller, [sector], d, model)[sector.name].timeline for d in days]
    )
    timeline = timeline[timeline["tick"].between(start, end)].reset_index(drop=True)
    own = timeline[timeline["tick"].between(first, last)]
    if (scenes := own[own["level"].notna()]).empty:
        return {}
    period = levels_between(caller, [sector], start, end) if axis.timed else []
    hotspots = find_hotspots(caller, period)
    during = [h for h in hotspots if h.start_s <= last and h.start_s + 60 * h.minutes > first]
    key_scenes = [
        _key_scene(caller, sector, model, role, scenes[scenes["tick"] == tick].iloc[0])
        for tick, role in _key_ticks(case, scenes, during).items()
    ]
    [peak] = (key for key in key_scenes if key.role == "Peak")
    origin = int(timeline["tick"].iloc[0])
    span = max(int(timeline["tick"].iloc[-1]) - origin, axis.step)
    steps = (1, 2, 5, 10, 15, 30, 60, 120) if axis.timed else (1, 2, 5, 10, 20, 50, 100, 200)
    step = next(n * axis.step for n in steps if span / (n * axis.step) <= 10)
    return {
        "provenance": model.provenance_in([sector]),
        "partial": scenes["partial"].any(),
        "curve": curve_of(timeline, axis),
        "bands": BANDS,
        "length": span / axis.step,
        "share": lambda tick: float(np.clip((tick - origin) / span, 0, 1)),
        "marks": range(-(-origin // step) * step, origin + span + 1, step),
        "clock": lambda tick: f"{utc(tick):%H:%M}" if axis.timed else tick,
        "unit": "min" if sector.airspace else "images",
        "at_level": scenes["level"].value_counts().sort_index(ascending=False).to_dict(),
        "without_data": len(own) - len(scenes),
        "hotspots": hotspots,
        "during": during,
        "key_scenes": key_scenes,
        "peak": peak,
        "at_peak": {flight.identity: flight for flight in peak.flights},
        "weightiest": lambda flights: weightiest(list(flights)),
        "passages": sector.airspace and passages_during(caller, sector.airspace, first, last),
        "picture_size": (radar_picture.WIDTH, radar_picture.HEIGHT),
    }


def _key_ticks(case: Case, scenes: pd.DataFrame, hotspots: list[Hotspot]) -> dict[int, str]:
    """The start, the peak, the end, the minutes that the case names, and other hotspots' peaks."""
    ticks = scenes["tick"].tolist()
    peak = ticks[int((100 * scenes["level"] + scenes["score"]).argmax())]
    roles = {ticks[0]: "Start", ticks[-1]: "End", peak: "Peak"}
    by_minute = {divmod(t % DAY_S // 60, 60): t for t in reversed(ticks) if case.axis.timed}
    clocks = _CLOCK.findall(f"{case.draft.title} {case.draft.note}")
    named = [(by_minute.get((int(h), int(m))), "Named in the case") for h, m in clocks]
    peaks = [(h.peak_s, "A hotspot's peak") for h in sorted(hotspots, key=lambda h: -h.peak)]
    for tick, role in [*named, *peaks]:
        if len(roles) < _MOST_PICTURES and tick in ticks:
            roles.setdefault(tick, role)
    return dict(sorted(roles.items()))


def _key_scene(
    caller: Caller, sector: StoredSector, model: StoredModel, role: str, scene: pd.Series
) -> _KeyScene:
    key, tick = _KeyScene(role, scene), int(scene["tick"])
    if (replay := replay_at(caller, sector, tick)) is None:  # removed a moment ago
        return key
    if not replay.airspace:
        [picture] = pictures_of(caller, replace(replay, images=replay.images[-1:]))
        return replace(key, image=picture["src"])
    flights = scene_flights(caller, model, replay.scenes())
    view = still_view(caller, replay, REPLAY_S, [flight.identity for flight in weightiest(flights)])
    counts = counts_of(scene.to_frame().T).iloc[0]
    return replace(
        key,
        radar=radar_picture.radar_picture(view),
        words=sentence(counts, usual_counts(caller, sector, tick // DAY_S)),
        flights=tuple(flights),
    )
