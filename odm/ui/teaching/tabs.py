"""The Teach page's tabs. The address holds the open one, and only that one is worked out."""

from collections.abc import Callable, Mapping

import streamlit as st

from odm.ui.shell.address import Parameter
from odm.workflows.teach.path import Step

TAB = Parameter("tab", "tab", str)
CAMPAIGNS, AGREEMENT, SETS, MODELS, LEVELS = "campaigns", "agreement", "sets", "models", "levels"
_TITLES = {
    CAMPAIGNS: "Campaigns",
    AGREEMENT: "Agreement",
    SETS: "Training sets",
    MODELS: "Models",
    LEVELS: "Levels and examples",
}
_WITH_A_MODEL = Step.AWAIT_TRAINING, Step.PROMOTE, Step.DONE
_KEY = "teach_tab"


def show(step: Step, contents: Mapping[str, Callable[[], None]]) -> None:
    """It stays on its tab when the step changes.

    It never opens on Agreement by itself, since a supervisor may still want to vote blind.
    """
    TAB.pin(first := MODELS if step in _WITH_A_MODEL else CAMPAIGNS)
    chosen, names = TAB.among(_TITLES, first), {title: name for name, title in _TITLES.items()}
    st.session_state[_KEY] = _TITLES[chosen]
    tabs = st.tabs(list(names), key=_KEY, on_change=lambda: TAB.set(names[st.session_state[_KEY]]))
    with tabs[list(_TITLES).index(chosen)]:
        contents[chosen]()
