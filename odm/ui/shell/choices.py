"""The choices that several pages share: a sector, a model, a day and a scene."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

import streamlit as st

from odm.axis import Axis
from odm.times import DAY_S, iso, parse_time, utc
from odm.ui.shell import address, gate
from odm.ui.shell.address import Parameter
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, list_models, model_for
from odm.workflows.base.sectors import StoredSector, list_sectors

Option = TypeVar("Option")


def day_label(day: int) -> str:
    return f"{utc(day * DAY_S):%Y-%m-%d}"


def day_parameter(name: str) -> Parameter[int]:
    """Days count from 1970."""
    return Parameter(name, "day", lambda text: parse_time(text) // DAY_S, day_label)


SECTOR = Parameter("sector", "sector", str)
MODEL = Parameter("model", "model", str)
TIME = Parameter(Axis.TIME.value, "time", parse_time, iso)
TICK = {Axis.TIME: TIME, Axis.NUMBER: Parameter(Axis.NUMBER.value, "image", int)}


def select(
    label: str, options: Sequence[str], value: str, on_choice: Callable[[str], None]
) -> None:
    """A select box that shows `value`, wherever that came from."""
    address.show(st.selectbox, label, value, on_choice, options=options)


def steady_select(
    label: str, titles: Mapping[Option, str], default: Option | None = None
) -> Option:
    """A select box that keeps its choice when titles change or options come and go."""
    key = f"steady_{label}"
    chosen = st.session_state.get(key)
    st.session_state[key] = next(each for each in (chosen, default, *titles) if each in titles)
    return st.selectbox(label, list(titles), format_func=titles.__getitem__, key=key)


def steady_value(label: str) -> Any:
    """For a callback, since a choice and a click can arrive together."""
    return st.session_state[f"steady_{label}"]


def choose_sector(caller: Caller, resets: Sequence[Parameter[Any]] = ()) -> StoredSector:
    """Stops the page, saying what to do, if there is none."""
    sectors = {sector.name: sector for sector in list_sectors(caller)}
    if not sectors:
        st.info("There are no sectors yet. A supervisor can add them on the Import page.")
        st.stop()
    last = st.session_state.get("last_sector")
    name = SECTOR.among(sectors, last if last in sectors else next(iter(sectors)))

    def move(chosen: str) -> None:
        SECTOR.set(chosen)
        for other in resets:
            other.set(None)

    select("Sector", list(sectors), name, move)
    SECTOR.pin(name)
    st.session_state["last_sector"] = name
    return sectors[name]


def choose_model(
    caller: Caller, encoding: str, resets: Sequence[Parameter[Any]] = ()
) -> StoredModel:
    """Those that read this encoding. If none does, the active one, which will say so."""
    default = model_for(caller, encoding)
    models = {m.name: m for m in list_models(caller) if m.reads(encoding) or m == default}
    name = address.select(MODEL, "Model", list(models), default.name, resets=resets)
    models[name].require_whole()
    return models[name]


def linked_day(days: Sequence[int]) -> int | None:
    """The linked time's day. One that is not among `days` is said, and gives None."""
    if (tick := TIME.read()) is None:
        return None
    if tick // DAY_S not in days:
        TIME.refuse("is on a day without data, so it is ignored")
        return None
    return tick // DAY_S


def choose_day(days: Sequence[int], default: int | None = None) -> int:
    """The linked time's day, or else by default the latest. Another day keeps the time of day."""
    day = (default or days[-1]) if (linked := linked_day(days)) is None else linked
    by_label = {day_label(d): d for d in reversed(days)}

    def move(label: str) -> None:
        now = TIME.get()  # a fragment may have changed it since
        TIME.set(by_label[label] * DAY_S + (DAY_S // 2 if now is None else now % DAY_S))

    select("Day (UTC)", list(by_label), day_label(day), move)
    return day


def scene_link(sector: str, tick: int, axis: Axis) -> dict[str, str]:
    """`query_params` for the Timeline or the Embedding. A model goes along if one was chosen."""
    return address.link({SECTOR: sector, TICK[axis]: tick, MODEL: MODEL.get()})


def scene_address(page: str, axis: Axis) -> dict[str, Any]:
    """For `openScene` in the browser, which adds the sector and the tick."""
    href = f"{gate.base_path() or '.'}/{page}?{urlencode(address.link({MODEL: MODEL.get()}))}"
    return {"href": href, "parameter": TICK[axis].name, "timed": axis.timed}
