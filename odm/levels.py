"""The five levels of complexity."""

import re

from odm.errors import Refusal

LEVELS = (1, 2, 3, 4, 5)
LEVEL_NAMES = {1: "Low", 2: "Lower", 3: "Medium", 4: "Higher", 5: "High"}
# The scale rises in lightness, so it reads in order without colour vision.
LEVEL_COLOURS = {1: "#7655ab", 2: "#3f78bd", 3: "#1fa3ab", 4: "#52c77e", 5: "#b4dc3c"}
LEVEL_INK = {1: "#ffffff", 2: "#ffffff", 3: "#07131a", 4: "#07131a", 5: "#07131a"}  # text on them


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
