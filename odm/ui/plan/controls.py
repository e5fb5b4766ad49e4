"""How a supervisor shapes the plan: the weight, a period by hand, the positions and the rules."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import streamlit as st

from odm.analysis.schemes import LONGEST_MIN, MARKS_MIN, Rules
from odm.times import DAY_S
from odm.ui.drawing.text import plain
from odm.ui.plan import view
from odm.ui.shell import address, choices
from odm.words import plural
from odm.workflows.base.openings import Opening
from odm.workflows.plan.advice import MOST_POSITIONS, NO_LIMIT, Available, span_words, with_limit
from odm.workflows.plan.day import DayPlan
from odm.workflows.plan.sheet import minutes_in_words

_WEIGHTS = (1, 2, 3, 5, 10, 20, 30, 60)


def weight(rules: Rules) -> None:
    address.show(
        st.select_slider,
        "An overloaded minute is worth (position-minutes)",
        rules.weight,
        partial(view.set_rule, "weight"),
        options=sorted({*_WEIGHTS, rules.weight}),
        width=330,
    )


def change_by_hand(plan: DayPlan, changes: Sequence[Opening]) -> None:
    """Each configuration is offered with what it would give in the chosen time."""
    load, step_s = plan.load, 60 * plan.basis.rules.mark_min
    midnight_s = load.span[0] // DAY_S * DAY_S
    first_s, end_s = (each - midnight_s for each in load.span)
    marks = sorted({first_s, *range(first_s // step_s * step_s + step_s, end_s, step_s), end_s})
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=110):
            start_s = choices.steady_select("From (UTC)", {t: view.clock(t) for t in marks[:-1]})
        with st.container(width=110):
            later = {t: view.clock(t) for t in marks if t > start_s}
            shortest_s = start_s + 60 * plan.basis.rules.shortest_min
            usual_s = next((t for t in later if t >= shortest_s), end_s)
            stop_s = choices.steady_select("Until (UTC)", later, usual_s)
        during = (load.minutes >= midnight_s + start_s) & (load.minutes < midnight_s + stop_s)
        overloaded, usable = load.overloaded[:, during].sum(axis=1), load.centre.usable

        def effect(sectors: Sequence[str]) -> str:
            if not load.seen[during].any():
                return "no data"
            return f"{minutes_in_words(overloaded[load.rows(sectors)].sum())} min overloaded"

        titles = {
            each: f"{each.name}: {plural(each.positions, 'position')}, "
            f"{effect(each.sectors)} ({', '.join(each.sectors)})"
            for each in usable
        }
        choices.steady_select("Configuration", titles)

        def apply() -> None:  # the boxes as they are at the click, which may be newer than this run
            labels = ("From (UTC)", "Until (UTC)", "Configuration")
            view.set_changes([*changes, Opening(*map(choices.steady_value, labels))])

        st.button("Open it then", type="primary", on_click=apply)
    with st.container(horizontal=True):
        for each in changes:
            st.button(
                plain(f"Undo {span_words(each.start_s, each.end_s)}: {each.configuration.name}"),
                icon=":material/undo:",
                on_click=view.set_changes,
                args=([other for other in changes if other != each],),
            )


def positions_available(available: Available) -> None:
    def apply() -> None:
        values = (st.session_state[f"available_{name}"] for name in ("from", "until", "count"))
        view.AVAILABLE.set(with_limit(available, *values), NO_LIMIT)

    with st.form("available", border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        style: dict[str, Any] = {"format_func": "{:02}:00".format, "width": 110}
        row.selectbox("From hour", range(24), key="available_from", **style)
        row.selectbox("Until hour", range(1, 25), 23, key="available_until", **style)
        row.number_input(
            "Positions",
            0,
            MOST_POSITIONS,
            None,
            placeholder="No limit",
            key="available_count",
            width=160,
        )
        row.form_submit_button("Set", type="primary", on_click=apply)
    hour, spans = 0, []
    for count, run in groupby(available):
        first, hour = hour, hour + len(list(run))
        spans.append(f"{first:02}:00–{hour:02}:00: {'no limit' if count is None else count}")
    st.caption(f"Now, in UTC: {' · '.join(spans)}. A span may pass midnight.")


def rules(now: Rules) -> None:
    def box(widget: Callable[..., object], label: str, field: str, **style: Any) -> None:
        address.show(widget, label, getattr(now, field), partial(view.set_rule, field), **style)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        box(st.selectbox, "Changes only every (min)", "mark_min", options=MARKS_MIN)
        limits = {"min_value": 1, "max_value": LONGEST_MIN, "step": 5}
        box(st.number_input, "Open at least (min)", "shortest_min", **limits)
        label = "Split if overloaded for more than (min in ten)"
        box(st.selectbox, label, "tolerated_min", options=range(11))
    st.caption(
        "A sector is overloaded at its peak level. Set that under Thresholds on the Overview.  \n"
        "A combined sector that is overloaded for more than so many minutes in ten is split "
        "first, whatever the slider says, as far as positions are available. Otherwise the advice "
        "could be one position for the whole centre at its peak, since one overloaded sector "
        "counts less than two. With 10 this rule is off."
    )
