"""Which model is in use for each kind of input, and the way back to the one before."""

from functools import partial

import streamlit as st

from odm.imaging.encoding import ENCODING
from odm.ui.drawing.text import plain
from odm.ui.shell.confirmation import confirm
from odm.workflows.base.caller import Caller
from odm.workflows.base.models import StoredModel, roll_back
from odm.workflows.base.sectors import list_sectors


def models_in_use(caller: Caller, promoted: dict[str, list[StoredModel]]) -> None:
    for encoding, (*earlier, active) in promoted.items():
        names = ", ".join(s.name for s in list_sectors(caller) if s.encoding == encoding)
        kind = "tracks" if encoding == ENCODING else names or "other images"
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            where = f" for {plain(kind)}" if len(promoted) > 1 else ""
            state = " (damaged)" if active.damage else ""
            st.markdown(f"In use{where}: **{plain(active.name)}**{state}", width="content")
            if not earlier:
                continue
            label = f"Roll back to {earlier[-1].name}"
            if st.button(plain(label), key=f"back_{encoding}_{len(earlier)}"):
                question = f"Stop using {active.name} for {kind}?"
                confirm(question, label, partial(_roll_back, caller, active.name))


def _roll_back(caller: Caller, name: str) -> str:
    return f"{roll_back(caller, name)} is in use again."
