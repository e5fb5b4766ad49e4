"""A download that is made after its form was sent.

Streamlit's own button holds the file of the last run, so it misses what was typed just before.
"""

import uuid

from odm.ui.drawing.components import component


def download(text: str, name: str, kind: str) -> None:
    """The browser saves the file at once."""
    data = {"text": text, "name": name, "kind": kind, "once": uuid.uuid4().hex}
    component("Download", "drawing/download.js")(data=data, key="download", height=0)
