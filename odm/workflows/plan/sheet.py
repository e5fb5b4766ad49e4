"""A day's plan as HTML without a script: its parts for the page, and one sheet to print."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from odm.airspace.frame import Floats
from odm.levels import LEVEL_COLOURS, LEVEL_INK
from odm.templates import load_template
from odm.times import spoken, utc
from odm.workflows.assess.periods import runs
from odm.workflows.base.caller import Caller
from odm.workflows.base.wording import level_wording
from odm.workflows.plan.advice import Outcome, available_in, outcome, span_words
from odm.workflows.plan.day import DayPlan


@dataclass(frozen=True)
class _Block:
    """An open sector, over the rows of the elementary sectors that it holds."""

    sector: str
    start_s: int
    end_s: int
    row: int
    rows: int
    peak: int  # 0 without data
    overloaded_min: float
    stripes: str  # CSS


def comparison_html(caller: Caller, plan: DayPlan) -> str:
    """The totals, and the charts of the chosen scheme and of the one that was used."""
    return _render("comparison.html", caller, plan)


def periods_html(caller: Caller, plan: DayPlan) -> str:
    return _render("periods.html", caller, plan)


def sheet_html(caller: Caller, plan: DayPlan) -> str:
    return _render("sheet.html", caller, plan)


def minutes_in_words(minutes: float) -> str:
    """On a typical day they are a mean."""
    return f"{round(minutes, 1):,g}"


def _render(template: str, caller: Caller, plan: DayPlan) -> str:
    load, (first_s, end_s) = plan.load, plan.load.span
    steps_s = (600, 1800, 3600, 7200)
    step_s = next(step for step in steps_s if (end_s - first_s) / step <= 13)

    def across(start_s: int, stop_s: int) -> str:
        left, width = (
            seconds / (end_s - first_s) for seconds in (start_s - first_s, stop_s - start_s)
        )
        return f"left:{left:.3%};width:{width:.3%}"

    values: dict[str, Any] = {
        "plan": plan,
        "rows": [name for name, _ in load.elementary],
        "marks": [
            (t, f"{utc(t):%H:%M}") for t in load.minutes[load.minutes % step_s == 0].tolist()
        ],
        "limits": [
            (first_s + 60 * first, first_s + 60 * stop, int(value))
            for first, stop, value in _stretches(available_in(load, plan.basis.available))
            if np.isfinite(value)
        ],
        "blocks": _blocks,
        "alone": lambda opening: outcome(load, [opening]),
        "across": across,
        "span": span_words,
        "minutes": minutes_in_words,
        "names": level_wording(caller).names,
        "colours": LEVEL_COLOURS,
        "ink": LEVEL_INK,
        "demo": caller.workspace is not caller.home,
        "made": spoken(int(time.time()) // 60 * 60),
    }
    return load_template(Path(__file__).with_name("templates") / template).render(values)


def _blocks(result: Outcome) -> Iterator[_Block]:
    load, pieces = result.load, result.load.elementary
    for name, opened in result.opened.items():
        [row] = load.rows([name])
        for first, stop in runs(opened).tolist():
            level = np.nan_to_num(load.level[row, first:stop])
            stripes = ",".join(
                f"{LEVEL_COLOURS.get(int(value), 'transparent')} 0 {end / len(level):.2%}"
                for _, end, value in _stretches(level)
            )
            span = load.span[0] + 60 * first, load.span[0] + 60 * stop
            facts = int(level.max()), float(load.overloaded[row, first:stop].sum()), stripes
            for top, below in runs(np.array([name in holders for _, holders in pieces])).tolist():
                yield _Block(name, span[0], span[1], top, below - top, *facts)


def _stretches(values: Floats) -> Iterator[tuple[int, int, float]]:
    stop = 0
    for value, run in groupby(values.tolist()):
        first, stop = stop, stop + len(list(run))
        yield first, stop, value
