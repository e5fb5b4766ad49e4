"""What the Plan page shows, which is all in the address until it is saved."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace

import streamlit as st

from odm.analysis.schemes import Rules
from odm.errors import Refusal
from odm.times import DAY_S, utc
from odm.ui.shell import address, choices
from odm.ui.shell.address import Parameter
from odm.workflows.base.configurations import Centre
from odm.workflows.base.openings import Opening, overlaid
from odm.workflows.plan.advice import NO_LIMIT, Available, with_limit
from odm.workflows.plan.saved import Basis, SavedScheme

_KINDS = {"past": "Past", "typical": "Typical", "planned": "Planned"}


def clock_s(text: str) -> int:
    """Seconds since midnight, from 00:00 to 24:00."""
    parts = re.fullmatch(r"([0-2]?[0-9]):?([0-5][0-9])", text.strip())
    if not parts or (found_s := 3600 * int(parts[1]) + 60 * int(parts[2])) > DAY_S:
        raise Refusal(f"'{text[:20]}' is not a time of day. Write it like 06:30.")
    return found_s


def clock(of_day_s: int) -> str:
    return f"{of_day_s // 3600:02}:{of_day_s % 3600 // 60:02}"


def _rule(name: str, field: str, noun: str) -> Parameter[int]:
    return Parameter(name, noun, lambda text: getattr(Rules(**{field: int(text)}), field))


def _read_available(text: str) -> Available:
    available = NO_LIMIT
    for hour, count in zip(range(24), text.split("."), strict=True):
        available = with_limit(available, hour, hour + 1, int(count) if count else None)
    return available


CENTRE = Parameter("centre", "centre", str)
KIND = Parameter("kind", "kind of day", str)
DAY = choices.day_parameter("day")
WEEKDAY = Parameter("weekday", "weekday", str)
SAVED = Parameter("saved", "saved scheme", int)
CHANGE = Parameter("change", "change", str)
AVAILABLE = Parameter[Available](
    "available",
    "available positions",
    _read_available,
    lambda available: ".".join("" if count is None else str(count) for count in available),
)
RULES = {
    "weight": _rule("weight", "weight", "weight"),
    "mark_min": _rule("marks", "mark_min", "interval of changes"),
    "shortest_min": _rule("shortest", "shortest_min", "shortest opening"),
    "tolerated_min": _rule("tolerated", "tolerated_min", "tolerated overload"),
}


def choose_centre(centres: Sequence[Centre]) -> Centre:
    by_title = {centre.title: centre for centre in centres}
    if len(centres) == 1:
        return by_title[CENTRE.among(by_title, centres[0].title)]
    resets = (SAVED, CHANGE, AVAILABLE)
    return by_title[address.select(CENTRE, "Centre", list(by_title), resets=resets, width=170)]


def choose_basis(days: dict[str, list[int]]) -> Basis:
    kind = address.select(
        KIND,
        "Kind of day",
        [kind for kind in days if days[kind]],
        resets=(DAY, WEEKDAY, CHANGE),
        widget=st.segmented_control,
        format_func=_KINDS.get,
        required=True,
    )
    if kind == "typical":
        by_name = {_weekday(day): day for day in sorted(days[kind], key=lambda d: (d + 3) % 7)}
        day = by_name[_pinned(WEEKDAY, "Weekday", list(by_name), _weekday(days[kind][0]))]
    else:
        to_come = [each for each in days[kind] if each > max(days["past"], default=0)]
        day = _pinned(DAY, "Day (UTC)", days[kind], min(to_come, default=days[kind][0]))
    given = {field: value for field, own in RULES.items() if (value := own.read()) is not None}
    return Basis(kind, day, replace(Rules(), **given), AVAILABLE.read() or NO_LIMIT)


def _pinned(
    parameter: Parameter[address.Value],
    label: str,
    options: Sequence[address.Value],
    default: address.Value,
) -> address.Value:
    """Tomorrow's data would give another default."""

    def choose(choice: address.Value) -> None:
        parameter.set(choice)
        CHANGE.set(None)

    value = parameter.among(options, default)
    style = {"options": options, "format_func": parameter.write, "width": 140}
    address.show(st.selectbox, label, value, choose, **style)
    parameter.pin(value)
    return value


def _weekday(day: int) -> str:
    return f"{utc(day * DAY_S):%A}"


def set_rule(field: str, value: int) -> None:
    RULES[field].set(value, getattr(Rules(), field))


def open_saved(saved: SavedScheme | None) -> None:
    """With the day, the rules and the positions that it was made for."""
    SAVED.set(saved.id if saved else None)
    CHANGE.set(None)
    if saved:
        basis, typical = saved.basis, saved.basis.kind == "typical"
        KIND.set(basis.kind)
        DAY.set(None if typical else basis.day)
        WEEKDAY.set(_weekday(basis.day) if typical else None)
        AVAILABLE.set(basis.available, NO_LIMIT)
        for field, value in asdict(basis.rules).items():
            set_rule(field, value)


def read_changes(centre: Centre) -> list[Opening]:
    """In seconds since midnight."""
    usable, found = {each.name: each for each in centre.usable}, {}
    for text in CHANGE.texts:
        if (parts := re.fullmatch(r"(\S+)-(\S+) (.+)", text)) and parts[3] in usable:
            with suppress(Refusal):
                found[text] = Opening(clock_s(parts[1]), clock_s(parts[2]), usable[parts[3]])
    valid = CHANGE.several([text for text, own in found.items() if own.start_s < own.end_s])
    return overlaid([found[text] for text in valid], 0, DAY_S)


def set_changes(changes: Sequence[Opening]) -> None:
    CHANGE.set_several(
        [
            f"{clock(each.start_s)}-{clock(each.end_s)} {each.configuration.name}"
            for each in overlaid(changes, 0, DAY_S)
        ]
    )
