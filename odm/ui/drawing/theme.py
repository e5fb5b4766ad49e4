"""Colours, and how a level is written."""

from html import escape

import streamlit as st

from odm.levels import LEVEL_COLOURS as LEVEL_COLOURS
from odm.levels import LEVEL_INK as LEVEL_INK
from odm.workflows.base.wording import STANDARD, Wording

NEUTRAL = "#8593a3"  # legible on the dark and on the light theme
FAINT = "rgba(133, 147, 163, 0.22)"
# For lines and areas. Text takes --odm-accent and --odm-attention of shell/page.css, which follow
# the theme.
ACCENT = "#4a9fd8"
ATTENTION = "#e8961e"

PLOT_CONFIG = {"displayModeBar": False}  # for `st.plotly_chart`


def use_wording(own: Wording) -> None:
    """For every level that this visitor's pages write from now on."""
    st.session_state["level_wording"] = own


def wording() -> Wording:
    return st.session_state.get("level_wording", STANDARD) if st.runtime.exists() else STANDARD


def level_label(level: int) -> str:
    return f"{level} {wording().names[level]}"


def level_badge(level: int) -> str:
    """HTML for a level: its number on its colour, and its name."""
    own = wording()
    return (
        f'<span style="background:{LEVEL_COLOURS[level]};color:{LEVEL_INK[level]};font-weight:700;'
        f'padding:.05em .5em;border-radius:5px" title="{escape(own.descriptions[level])}">{level}'
        f"</span> {escape(own.names[level])}"
    )
