"""Colours. The levels' scale rises in lightness, so it reads in order without colour vision."""

from odm.levels import LEVEL_NAMES

LEVEL_COLOURS = {1: "#7655ab", 2: "#3f78bd", 3: "#1fa3ab", 4: "#52c77e", 5: "#b4dc3c"}
LEVEL_INK = {1: "#ffffff", 2: "#ffffff", 3: "#07131a", 4: "#07131a", 5: "#07131a"}  # text on them
NEUTRAL = "#8593a3"  # legible on the dark and on the light theme
FAINT = "rgba(133, 147, 163, 0.22)"
ACCENT = "#4a9fd8"
ATTENTION = "#e8961e"

# For `st.plotly_chart`. Plotly's logo would link to the internet.
PLOT_CONFIG = {"displaylogo": False, "modeBarButtonsToRemove": ["autoScale2d", "toImage"]}


def level_label(level: int) -> str:
    return f"{level} {LEVEL_NAMES[level]}"


def level_badge(level: int) -> str:
    """HTML for a level: its number on its colour, and its name."""
    return (
        f'<span style="background:{LEVEL_COLOURS[level]};color:{LEVEL_INK[level]};font-weight:700;'
        f'padding:.05em .5em;border-radius:5px">{level}</span> {LEVEL_NAMES[level]}'
    )
