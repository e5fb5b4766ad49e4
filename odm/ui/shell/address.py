"""The address holds the view, so that a link, a reload and Back all show the same thing.

A page names each part of its view once, reads it at every run, and keeps no copy of it:

    COLOUR = Parameter("colour", "colouring", str)
    colour = address.select(COLOUR, "Colour by", options)  # a box, with the first as its default
    zoom = ZOOM.read()  # typed, or None. For views without a box
    st.button("Later", on_click=TIME.set, args=(tick + 60,))

- **Defaults are not written.** `set(value, default)` removes the parameter when the two are equal.
  Where a default would not be the same tomorrow or for a colleague, `pin` writes what is shown.
- **What does not exist is said**, at the top of the page, and stays in the address until the user
  chooses something else. `read`, `among` and `several` do that. For other rules call `refuse`.
- **One action is one step of Back**, however many parameters it sets and even if it changes the
  page. What a page writes by itself is no step. `history.js` sees to both.
- Link to another page with `query_params=address.link({SECTOR: name, TIME: tick})`.
  A component calls `openScene` (`scene_link.js`).

Streamlit's own `bind="query-params"` adds no step to the history and drops unknown values in
silence, so pages use neither it nor `st.query_params`.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from odm.errors import Refusal
from odm.ui.drawing.text import plain

Value = TypeVar("Value")

_NOTICES = "address_notices"
_QUOTED = 80  # characters of a value that a notice repeats


@dataclass(frozen=True)
class Parameter(Generic[Value]):
    name: str
    noun: str  # for notices: "the link's NOUN"
    parse: Callable[[str], Value]  # raises ValueError or Refusal
    write: Callable[[Value], str] = str

    @property
    def texts(self) -> list[str]:
        return st.query_params.get_all(self.name)

    def get(self) -> Value | None:
        """None if it is absent or unreadable. It says nothing, so it suits callbacks."""
        return self._parsed(self.texts[-1]) if self.texts else None

    def read(self) -> Value | None:
        """Like `get`, but an unreadable value is said."""
        _drop_old_notice(self)
        if (value := self.get()) is None and any(self.texts):
            self.refuse("cannot be read, so it is ignored")
        return value

    def among(self, options: Collection[Value], default: Value, shown: str = "") -> Value:
        """`shown` names the default in a notice, where its written form would not do."""
        if (value := self.read()) is None:
            return default
        if value not in options:
            self.refuse(f"is not available here. Showing {shown or self.write(default)} instead")
            return default
        return value

    def several(self, options: Collection[Value]) -> list[Value]:
        """Of a parameter that is repeated. One without a value stands for an empty choice."""
        _drop_old_notice(self)
        values = {text: self._parsed(text) for text in self.texts if text}
        found = [value for value in values.values() if value is not None and value in options]
        if unknown := [text for text, value in values.items() if value not in found]:
            self.refuse("is not available here, so it is left out", unknown)
        return list(dict.fromkeys(found))

    def set(self, value: Value | None, default: Value | None = None) -> None:
        self._store([] if value is None or value == default else [self.write(value)])

    def set_several(self, values: Sequence[Value], default: Sequence[Value] | None = ()) -> None:
        usual = default is not None and list(values) == list(default)
        self._store([] if usual else [*map(self.write, values)] or [""])

    def pin(self, *values: Value) -> None:
        """Write what is shown, unless the address names something already."""
        if not self.texts:
            self._store([*map(self.write, values)])

    def refuse(self, why: str, texts: Iterable[str] = ()) -> None:
        """Say "The link's NOUN 'VALUE' WHY." at the top, until the parameter changes."""
        place, said = st.session_state.get(_NOTICES, (st, {}))
        if self.name not in said:
            said[self.name] = self.texts
            quoted = ", ".join(f"'{text[:_QUOTED]}'" for text in texts or self.texts[-1:])
            place.warning(plain(f"The link's {self.noun} {quoted} {why}."))

    def _parsed(self, text: str) -> Value | None:
        with suppress(ValueError, OverflowError, Refusal):
            return self.parse(text) if text else None
        return None

    def _store(self, texts: list[str]) -> None:
        if texts and texts != self.texts:
            st.query_params[self.name] = texts
        elif not texts:
            st.query_params.pop(self.name, None)


DEMO = Parameter("demo", "demo", str)


def begin() -> None:
    """Keeps the top of the page for notices."""
    st.session_state[_NOTICES] = st.container(), {}


def _drop_old_notice(parameter: Parameter[Any]) -> None:
    """A fragment cannot take a notice off the page, so the whole page is redrawn."""
    _, said = st.session_state.get(_NOTICES, (st, {}))
    if said.get(parameter.name, parameter.texts) != parameter.texts:
        st.rerun()


def clear() -> None:
    st.query_params.clear()


def snapshot() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def restore(held: Mapping[str, list[str]]) -> None:
    """For a fragment that may be asked before the browser has heard of the last change."""
    if held != snapshot():
        st.query_params.from_dict(held)


def came_back() -> bool:
    """Whether the browser's Back or Forward caused this run, or `openScene`."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def link(values: Mapping[Parameter[Any], Any]) -> dict[str, str]:
    """`query_params` for `st.page_link` or `st.switch_page`. None is left out."""
    values = {**values, DEMO: "1" if st.session_state.get("in_demo") else None}
    return {p.name: p.write(value) for p, value in values.items() if value is not None}


def show(
    widget: Callable[..., object],
    label: str,
    value: Value,
    on_choice: Callable[[Value], object],
    **options: Any,
) -> None:
    """Any of Streamlit's input widgets, showing `value` wherever that came from."""
    key = f"choice_{label}"
    st.session_state[key] = value
    widget(label, key=key, on_change=lambda: on_choice(st.session_state[key]), **options)


def select(
    parameter: Parameter[Value],
    label: str,
    options: Sequence[Value],
    default: Value | None = None,
    *,
    resets: Iterable[Parameter[Any]] = (),
    widget: Callable[..., object] = st.selectbox,
    **style: Any,
) -> Value:
    """A choice of one, by default the first. Making it also removes the parameters in `resets`."""
    default = options[0] if default is None else default

    def choose(choice: Value) -> None:
        parameter.set(choice, default)
        for other in resets:
            other.set(None)

    value = parameter.among(options, default)
    style.setdefault("format_func", parameter.write)
    show(widget, label, value, choose, options=options, **style)
    return value


def multiselect(
    parameter: Parameter[Value],
    label: str,
    options: Sequence[Value],
    *,
    most: int | None = None,
    **style: Any,
) -> list[Value]:
    """It has no default: `pin` the first choice."""
    values = parameter.several(options)
    if most and len(values) > most:
        parameter.refuse(f"is left out: {most} fit at most", map(parameter.write, values[most:]))
        values = values[:most]
    style |= {"options": options, "max_selections": most, "format_func": parameter.write}
    show(st.multiselect, label, values, lambda new: parameter.set_several(new, None), **style)
    return values
