"""One day's plan: the advice, what the supervisor makes of it, and the scheme that was used."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from odm.analysis.hotspots import stretches
from odm.times import DAY_S, utc
from odm.words import plural
from odm.workflows.assess.periods import timed_days
from odm.workflows.assess.planned import last_day_of_departures, planned_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.configurations import Centre
from odm.workflows.base.names import listing
from odm.workflows.base.openings import Opening, followed_schemes, overlaid, with_gaps
from odm.workflows.monitor.hotspots import thresholds
from odm.workflows.plan.advice import Outcome, advise, cautions, outcome, sectors_of, span_words
from odm.workflows.plan.load import Load, like_days, load_between, typical_load
from odm.workflows.plan.saved import Basis, SavedScheme, shifted

KINDS = ("past", "typical", "planned")
_LOOK_BACK_DAYS = 28


@dataclass(frozen=True)
class Overload:
    """A hotspot that a scheme leaves, and in which the sector is overloaded."""

    sector: str
    start_s: int
    end_s: int  # not included
    peak_s: int
    overloaded_min: float
    beside: tuple[str, ...]  # the other sectors that are open at its peak


@dataclass(frozen=True)
class DayPlan:
    basis: Basis
    title: str  # of the day
    load: Load
    advised: Outcome
    chosen: Outcome  # the advice, or a saved scheme, with the changes by hand
    label: str  # of `chosen`
    used: Outcome  # it may have gaps, or no period at all
    used_label: str
    notes: list[str]
    overloads: list[Overload]  # the worst first

    @cached_property
    def totals(self) -> list[tuple[str, Outcome]]:
        """Where the scheme that was used has gaps, it is held against the same minutes."""
        rows = {self.label: self.chosen, "Advised": self.advised}
        if self.used.scheme:
            rows[self.used_label] = self.used
            start_s, end_s = self.load.span
            gaps = with_gaps(self.used.scheme, self.load.centre.name, start_s, end_s)
            if gaps := [each for each in gaps if not each.configuration.sectors]:
                alike = outcome(self.load, overlaid([*self.chosen.scheme, *gaps], start_s, end_s))
                rows[f"{self.label}, in only those minutes"] = alike
        return list(rows.items())


def days_to_plan(caller: Caller) -> dict[str, list[int]]:
    """By kind, the latest first. A typical day goes by the latest recorded one of its weekday."""
    past = timed_days(caller)
    typical = sorted({day % 7: day for day in past}.values())
    last = last_day_of_departures(caller) or 0
    planned = [day for day in planned_days(caller) if day <= last]
    return dict(zip(KINDS, (past[::-1], typical[::-1], planned[::-1]), strict=True))


def plan_day(
    caller: Caller,
    centre: Centre,
    basis: Basis,
    saved: SavedScheme | None = None,
    changes: Sequence[Opening] = (),
) -> DayPlan:
    """From the day's first minute with data to its last. `changes` count from midnight."""
    day, notes = basis.day, []
    used_day, used = _to_compare(caller, centre, basis)
    if basis.kind == "typical":
        count, load = (
            len(like_days(caller, day)),
            typical_load(caller, centre, day, sectors_of(used)),
        )
        title = f"A typical {utc(day * DAY_S):%A}, from {plural(count, 'recorded day')}"
    else:
        planned, span = basis.kind == "planned", (day * DAY_S, (day + 1) * DAY_S - 1)
        load = load_between(caller, centre, *span, sectors_of(used), planned=planned)
        title = f"{utc(day * DAY_S):%A %Y-%m-%d}, {'from flight plans' if planned else 'as flown'}"
    load = load.with_data()
    day = load.span[0] // DAY_S
    advised = outcome(load, advise(load, basis.rules, basis.available))

    kept = _as_now_defined(saved.scheme, centre) if saved else []
    if saved:
        left = with_gaps(overlaid(shifted(kept, day), *load.span), centre.name, *load.span)
        if spans := [span_words(o.start_s, o.end_s) for o in left if not o.configuration.sectors]:
            notes.append(
                f"The saved scheme has no usable configuration at {listing(spans)}, so the "
                "advice stands there."
            )
    layers = [*advised.scheme, *shifted([*kept, *changes], day)]
    chosen = outcome(load, overlaid(layers, *load.span))
    label = f"Proposal “{saved.name}”" if saved else "Advised"
    label += ", changed by hand" * bool(changes)
    used_label = "Really used"
    if basis.kind != "past":
        verb = "Entered for" if basis.kind == "planned" and used_day == day else "As used on"
        used_label = f"{verb} {utc(used_day * DAY_S):%Y-%m-%d}"
    return DayPlan(
        basis,
        title,
        load,
        advised,
        chosen,
        label,
        outcome(load, overlaid(shifted(used, day - used_day), *load.span)),
        used_label,
        notes + cautions(chosen, basis.rules, basis.available),
        _overloads(caller, chosen),
    )


def _to_compare(caller: Caller, centre: Centre, basis: Basis) -> tuple[int, list[Opening]]:
    """The day's own scheme. A day to come falls back on its weekday's last, or else any last."""
    back = range(1 if basis.kind == "past" else _LOOK_BACK_DAYS + 1)
    start_s, end_s = (basis.day - back[-1]) * DAY_S, (basis.day + 1) * DAY_S
    known = followed_schemes(caller, start_s, end_s).get(centre.name, [])
    for day in (basis.day - days for days in sorted(back, key=lambda days: days % 7 > 0)):
        if scheme := overlaid(known, day * DAY_S, (day + 1) * DAY_S):
            return day, scheme
    return basis.day, []


def _as_now_defined(scheme: Sequence[Opening], centre: Centre) -> list[Opening]:
    """A configuration goes by its sectors, so a new name does not matter."""
    usable = {frozenset(each.sectors): each for each in centre.usable}
    return [
        replace(each, configuration=own if own in centre.configurations else now)
        for each in scheme
        for own in [each.configuration]
        if (now := usable.get(frozenset(own.sectors)))
    ]


def _overloads(caller: Caller, result: Outcome) -> list[Overload]:
    load, found = result.load, []
    opened = result.opened
    for name, rule in thresholds(caller, list(opened)).items():
        [row] = load.rows([name])
        level = np.where(opened[name], load.level[row], np.nan)
        overloaded = load.overloaded[row] * opened[name]
        for first, stop in stretches(level, rule):
            if total := float(overloaded[first:stop].sum()):
                busy = first + np.flatnonzero(level[first:stop] >= rule.sustained)
                peak = first + int(overloaded[first:stop].argmax())
                start_s, last_s, peak_s = load.minutes[[first, busy[-1], peak]].tolist()
                beside = tuple(other for other in opened if opened[other][peak] and other != name)
                found.append(Overload(name, start_s, last_s + 60, peak_s, total, beside))
    return sorted(found, key=lambda each: (-each.overloaded_min, each.start_s))
