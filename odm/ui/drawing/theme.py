"""Colours, and how a level is written."""

from odm.levels import LEVEL_COLOURS as LEVEL_COLOURS
from odm.levels import LEVEL_INK as LEVEL_INK
from odm.levels import LEVEL_NAMES

NEUTRAL = "#8593a3"  # legible on the dark and on the light theme
FAINT = "rgba(133, 147, 163, 0.22)"
# For lines and areas. Text takes --odm-accent and --odm-attention of shell/page.css, which follow
# the theme.
ACCENT = "#4a9fd8"
ATTENTION = "#e8961e"

PLOT_CONFIG = {"displayModeBar": False}  # for `st.plotly_chart`


def level_label(level: int) -> str:
    return f"{level} {LEVEL_NAMES[level]}"


def level_badge(level: int) -> str:
    """HTML for a level: its number on its colour, and its name."""
    return (
        f'<span style="background:{LEVEL_COLOURS[level]};color:{LEVEL_INK[level]};font-weight:700;'
        f'padding:.05em .5em;border-radius:5px">{level}</span> {LEVEL_NAMES[level]}'
    )
