"""The five levels of complexity."""

import re

from odm.errors import Refusal

LEVELS = (1, 2, 3, 4, 5)
LEVEL_NAMES = {1: "Low", 2: "Lower", 3: "Medium", 4: "Higher", 5: "High"}
# Grey and blues recede, amber and red stand out, and no two differ only in red against green.
LEVEL_COLOURS = {1: "#68717c", 2: "#3a6fae", 3: "#62a3d3", 4: "#f0a72e", 5: "#d5322e"}
LEVEL_INK = {1: "#ffffff", 2: "#ffffff", 3: "#07131a", 4: "#07131a", 5: "#ffffff"}  # text on them


def parse_level(text: str) -> int:
    """Read `3`, `L-3` or `Medium`, in any letter case."""
    word = text.strip().casefold()
    if number := re.fullmatch(r"(?:(?:l|level)[-_ ]?)?([1-5])(?:[.,]0+)?", word):
        return int(number[1])
    for level, name in LEVEL_NAMES.items():
        if word == name.casefold():
            return level
    names = ", ".join(LEVEL_NAMES.values())
    raise Refusal(f"'{text}' is not a level. Write 1 to 5, L-1 to L-5, or one of {names}.")
