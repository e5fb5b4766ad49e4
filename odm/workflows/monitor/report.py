"""The shift report: one HTML file that needs no script and no network."""

import time
from collections.abc import Sequence
from pathlib import Path

from odm.analysis.hotspots import in_words
from odm.errors import Refusal
from odm.levels import LEVEL_COLOURS, LEVEL_INK
from odm.templates import load_template
from odm.times import DAY_S, spoken, utc
from odm.workflows.assess.periods import as_opened, levels_between, provenance
from odm.workflows.base.caller import Caller
from odm.workflows.base.openings import schemes_of, worked_sectors
from odm.workflows.base.sectors import StoredSector
from odm.workflows.base.wording import level_wording
from odm.workflows.monitor.comparison import figures
from odm.workflows.monitor.hotspots import find_hotspots, thresholds
from odm.workflows.monitor.level_bars import level_bars

LONGEST_DAYS = 31


def shift_report(caller: Caller, sectors: Sequence[StoredSector], start_s: int, end_s: int) -> str:
    """From `start_s` up to and including `end_s`."""
    caller.user()
    if end_s // 60 * 60 < start_s:
        raise Refusal("The report's period holds no whole minute: it must end after it starts.")
    if end_s - start_s > LONGEST_DAYS * DAY_S:
        raise Refusal(f"A report covers at most {LONGEST_DAYS} days.")
    if not (timed := [sector for sector in sectors if sector.axis.timed]):
        raise Refusal("There is nothing to report on: no sector, or only images without times.")
    timed = worked_sectors(caller, timed, start_s, end_s)
    period = as_opened(caller, levels_between(caller, timed, start_s, end_s))
    hotspots, minutes = find_hotspots(caller, period), period[0].minutes
    rules: dict[str, list[str]] = {}
    for name, rule in thresholds(caller, [sector.name for sector in timed]).items():
        rules.setdefault(in_words(rule), []).append(name)

    def clock(time_s: int) -> str:
        within_a_day = time_s // DAY_S == start_s // DAY_S == end_s // DAY_S
        return f"{utc(time_s):{'%H:%M' if within_a_day else '%m-%d %H:%M'}}"

    steps_min = (5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 7200)
    step_s = 60 * next(step for step in steps_min if len(minutes) / step <= 9)
    template = load_template(Path(__file__).with_suffix(".html"))
    return template.render(
        period=f"{spoken(minutes[0])} to {spoken(minutes[-1])}",
        made=spoken(int(time.time()) // 60 * 60),
        demo=caller.workspace is not caller.home,
        provenance=provenance(period),
        rows=[(each, figures(each, hotspots), level_bars(each, hotspots)) for each in period],
        empty=not any(sum(each.minutes_at[1:]) for each in period),
        left_out=[sector.name for sector in sectors if not sector.axis.timed],
        hotspots=hotspots,
        schemes=schemes_of(caller, timed, int(minutes[0]), int(minutes[-1]) + 60),
        rules=rules,
        start_s=minutes[0],
        length=len(minutes),
        marks=minutes[minutes % step_s == 0],
        clock=clock,
        names=level_wording(caller).names,
        colours=LEVEL_COLOURS,
        ink=LEVEL_INK,
    )
