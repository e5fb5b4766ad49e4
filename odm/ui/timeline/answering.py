"""Answers the Timeline's component: moves the address, and sends the scenes that it lacks."""

from typing import Any

import streamlit as st

from odm.errors import Refusal
from odm.ui.drawing.components import component
from odm.ui.shell import address
from odm.ui.shell.choices import MODEL, TICK
from odm.ui.timeline import dialogs, position, scenes
from odm.ui.timeline.day import Day
from odm.workflows.assess.assessment import StoredDay
from odm.workflows.base.models import model_for
from odm.workflows.base.sectors import list_sectors

_REQUEST, _RECEIPT = "timeline_request", "timeline_receipt"


@st.fragment
def answer(day: Day, held: dict[str, list[str]]) -> None:
    """Reruns by itself, so that a step does not send the day again.

    `held` is the address as the last run left it. The one that comes with a request may be older,
    if a key was pressed right after a choice in a box.
    """
    state = st.session_state
    address.restore(held)
    if _outdated(day):
        st.rerun()
    if "courier_scene" not in state:  # the page has just been opened
        dialogs.close()
    if request := state.pop(_REQUEST, {}):
        state[_RECEIPT] = {"token": request.get("token"), "said": ""}
        try:
            position.move(day, request)
        except Refusal as refusal:
            state[_RECEIPT]["said"] = str(refusal)
        held.clear()
        held.update(address.snapshot())
        if "action" in request:
            dialogs.begin(day, request)
        if position.is_elsewhere(day):
            st.rerun()
        TICK[day.axis].read()  # takes the notice of a wrong link away
    row, flight = position.chosen_row(day), position.FLIGHT.get() or ""
    has = request.get("has", []) if request.get("basis") == day.basis else []
    lacks = day.ticks[row] not in has
    view: dict[str, Any] = {"tick": int(day.ticks[row]), "zoom": position.chosen_zoom(day)}
    view |= {"scope": position.chosen_scope(), "following": position.is_following(day)}
    view |= {"flight": flight, **state.get(_RECEIPT, {})}
    scene = scenes.picture(day, row, weighed=day.prefetches) if lacks else None
    _send(day, "scene", state=view, scene=scene)
    if _RECEIPT in state:
        state[_RECEIPT]["said"] = ""
    dialogs.show()
    if day.sector.airspace and flight and ("flight" in request or not has):
        _send(day, "flight", found=scenes.search(day, day.sector.airspace, flight))
    if lacks:
        late = {} if day.prefetches else scenes.picture(day, row)
        _send(day, "reasons", scene=late | scenes.reasons(day, row))
    for step in ((1, 2) if request.get("playing") else (1, -1)) * day.prefetches:
        if 0 <= (near := row + step) < len(day.ticks) and day.ticks[near] not in has:
            _send(day, f"near{step}", scene=scenes.picture(day, near) | scenes.reasons(day, near))


def _outdated(day: Day) -> bool:
    """Somebody may have imported, redrawn or promoted something since the day was drawn."""
    if day.in_use and not MODEL.get() and model_for(day.caller, day.sector.encoding) != day.model:
        return True
    stored = StoredDay.of(day.caller, day.stored.day)
    return stored != day.stored or day.sector not in list_sectors(day.caller)


def _send(day: Day, slot: str, **content: Any) -> None:
    def asked() -> None:
        st.session_state[_REQUEST] = st.session_state[key].request or {}

    key, letter = f"courier_{slot}", {"slot": slot, "basis": day.basis, **content}
    courier = component("Courier", "timeline/script/courier.js")
    courier(data=letter, key=key, height=0, on_request_change=asked)
