"""Parts of a chosen scene's panel on the Embedding page, whose cautions the Timeline shares."""

import pandas as pd
import streamlit as st

from odm.axis import Axis
from odm.ui.shell.choices import TICK

_CAUTIONS = {
    "unfamiliar": "This scene is unlike anything the model was trained on. Doubt its level.",
    "trained": "The model was trained on this scene, so its level here is no test of it.",
}


def stepper(timeline: pd.DataFrame, position: int, axis: Axis) -> None:
    ticks = timeline["tick"].tolist()
    for step, label, key in ((-1, "Earlier", "Left"), (1, "Later", "Right")):
        target = min(max(position + step, 0), len(ticks) - 1)
        st.button(
            label,
            shortcut=key,
            disabled=target == position,
            on_click=TICK[axis].set,
            args=(ticks[target],),
        )


def cautions_of(scene: pd.Series) -> list[str]:
    return [text for flag, text in _CAUTIONS.items() if scene[flag]]


def cautions(scene: pd.Series) -> None:
    for text in cautions_of(scene):
        (st.warning if text == _CAUTIONS["unfamiliar"] else st.caption)(text)
