"""Users' text on its way to the screen, where it must stay text."""

import html
import re


def plain(text: object) -> str:
    """For whatever Streamlit renders as Markdown: alerts, captions, labels, buttons, radios."""
    # Links, icons and emoji are picked out after escapes are resolved. A word joiner stops that.
    joined = re.sub(
        r"(:(?=[A-Za-z/+_-]|\d+:(?!\d))|@|www(?=\.))", "\\1\u2060", str(text), flags=re.I
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)


def without_options(message: str) -> str:
    """Messages name the command's options in brackets. On a page, its boxes stand for those."""
    return re.sub(r" \(--[a-z](?:[^()\n]|\([^()\n]*\))*\)", "", message)


def plotted(text: object) -> str:
    """For Plotly's titles, ticks, legends and hover text, which take a subset of HTML."""
    return html.escape(str(text), quote=False).replace("%{", "%\u2060{")
