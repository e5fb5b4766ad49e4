"""Choices that outlast a rerun. Those of a view live in the URL, so that a link opens it again."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import streamlit as st

from odm.axis import Axis
from odm.errors import Refusal
from odm.times import DAY_S, utc
from odm.ui.drawing.text import plain
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, list_models, model_for
from odm.workflows.base.sectors import StoredSector, list_sectors

Option = TypeVar("Option")


def link(name: str, value: str) -> None:
    if st.query_params.get(name) != value:
        st.query_params[name] = value


def select(
    label: str,
    options: Sequence[str],
    value: str,
    on_choice: Callable[[str], None],
) -> None:
    """A select box that shows `value`, wherever that came from."""
    key = f"choice_{label}"
    st.session_state[key] = value
    st.selectbox(label, options, key=key, on_change=lambda: on_choice(st.session_state[key]))


def steady_select(label: str, titles: Mapping[Option, str]) -> Option:
    """A select box that keeps its choice when titles change or options come and go."""
    key = f"steady_{label}"
    chosen = st.session_state.get(key)
    st.session_state[key] = chosen if chosen in titles else next(iter(titles))
    return st.selectbox(label, list(titles), format_func=titles.__getitem__, key=key)


def choose_sector(caller: Caller) -> StoredSector:
    """Stops the page, saying what to do, if there is none."""
    sectors = {sector.name: sector for sector in list_sectors(caller)}
    if not sectors:
        st.info("There are no sectors yet. A supervisor can add them on the Import page.")
        st.stop()
    wanted = st.query_params.get("sector") or st.session_state.get("last_sector")
    name = wanted if wanted in sectors else next(iter(sectors))
    if st.query_params.get("sector", name) != name:
        st.toast(f"The linked sector {plain(wanted)} is not in this workspace.")
    select("Sector", list(sectors), name, lambda choice: link("sector", choice))
    link("sector", name)
    st.session_state["last_sector"] = name
    return sectors[name]


def choose_model(caller: Caller, encoding: str) -> StoredModel:
    """Those that read this encoding. If none does, the active one, which will say so."""
    default = model_for(caller, encoding)
    models = {m.name: m for m in list_models(caller) if m.reads(encoding) or m == default}
    wanted = st.query_params.get("model", default.name)
    name = wanted if wanted in models else default.name
    select("Model", list(models), name, lambda choice: link("model", choice))
    link("model", name)
    models[name].require_whole()
    return models[name]


def choose_day(days: Sequence[int]) -> int:
    """The linked time's day, or else the latest. Another day keeps the time of day."""
    tick = linked_tick(Axis.TIME)
    day = tick // DAY_S if tick is not None and tick // DAY_S in days else days[-1]
    by_label = {f"{utc(d * DAY_S):%Y-%m-%d}": d for d in reversed(days)}

    def move(label: str) -> None:
        now = linked_tick(Axis.TIME)  # a fragment may have changed it since
        link_tick(by_label[label] * DAY_S + (DAY_S // 2 if now is None else now % DAY_S), Axis.TIME)

    select("Day (UTC)", list(by_label), f"{utc(day * DAY_S):%Y-%m-%d}", move)
    return day


def linked_tick(axis: Axis) -> int | None:
    try:
        return axis.parse(st.query_params[axis.value])
    except (KeyError, ValueError, Refusal):
        return None


def link_tick(tick: int, axis: Axis) -> None:
    link(axis.value, str(axis.written(tick)))


def timeline_parameters(sector: str, tick: int, axis: Axis, model: str) -> dict[str, str]:
    """`query_params` for `st.page_link` or `st.switch_page` to pages/timeline.py."""
    demo = {"demo": "1"} if st.session_state.get("in_demo") else {}
    return {"sector": sector, axis.value: str(axis.written(tick)), "model": model, **demo}
