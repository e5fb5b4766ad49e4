"""What runs in the browser: scripts, styles and the sign-in form."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from odm.levels import LEVEL_COLOURS, LEVEL_INK, LEVELS
from odm.ui.drawing.theme import ATTENTION, wording

_LEVELS = {n: {"colour": LEVEL_COLOURS[n], "ink": LEVEL_INK[n]} for n in LEVELS}


@cache
def source(*files: str) -> str:
    return "\n".join((Path(__file__).parents[1] / file).read_text("utf-8") for file in files)


def component(name: str, *files: str) -> Any:
    """The JS class `name`, made once with its parent and told `show(data, send)` at every run."""
    files = ("drawing/dom.js", "drawing/shapes.js", "drawing/shapes.css", *files)
    js, css = (source(*(f for f in files if f.endswith(kind))) for kind in (".js", ".css"))
    module = f"""const LEVELS = {json.dumps(_LEVELS)}, ATTENTION = "{ATTENTION}";\n{js}
        export default ({{ data: {{ words, data }}, parentElement: parent, setTriggerValue }}) => {{
          for (const level in LEVELS) Object.assign(LEVELS[level], words[level]);
          return (parent.component ??= new {name}(parent)).show(data, setTriggerValue);
        }};"""
    mount, own = st.components.v2.component(name.lower(), js=module, css=css), wording()
    # The script is the same for all visitors, and the demo has another wording than the centre.
    words = {n: {"name": own.names[n], "description": own.descriptions[n]} for n in LEVELS}
    return lambda data, **options: mount(data={"words": words, "data": data}, **options)
