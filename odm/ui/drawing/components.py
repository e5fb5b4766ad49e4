"""What runs in the browser: scripts, styles and the sign-in form."""

from functools import cache
from pathlib import Path


@cache
def source(*files: str) -> str:
    return "\n".join((Path(__file__).parents[1] / file).read_text("utf-8") for file in files)
