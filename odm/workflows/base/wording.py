"""What a centre calls its five levels, and what each means there."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from odm.errors import Refusal
from odm.levels import LEVEL_NAMES, LEVELS
from odm.store.workspace import read_setting, write_setting
from odm.workflows.base.caller import Caller, record

MAX_LEVEL_NAME, MAX_DESCRIPTION = 16, 120
DESCRIPTIONS = (
    "Little or no traffic, nothing to resolve",
    "Light traffic, routine monitoring",
    "Steady work, a few things to plan",
    "Busy, several problems at once",
    "At the limit, no spare capacity",
)
# Names go into labels, legends and tooltips. None of these reads mere words as markup.
_WORDS = re.compile(r"[^\W_]+(?:[ '’/-][^\W_]+)*")


@dataclass(frozen=True)
class Wording:
    names: dict[int, str]  # by level
    descriptions: dict[int, str]


STANDARD = Wording(LEVEL_NAMES, dict(zip(LEVELS, DESCRIPTIONS, strict=True)))


def level_wording(caller: Caller) -> Wording:
    caller.user()
    with caller.workspace.read() as db:
        names = read_setting(db, "level_names", LEVEL_NAMES.values())
        descriptions = read_setting(db, "level_descriptions", DESCRIPTIONS)
    return Wording(*(dict(zip(LEVELS, texts, strict=True)) for texts in (names, descriptions)))


def word_levels(caller: Caller, names: Sequence[str], descriptions: Sequence[str]) -> None:
    user = caller.supervisor()
    names, descriptions = (
        [unicodedata.normalize("NFC", " ".join(text.split())) for text in texts]
        for texts in (names, descriptions)
    )
    for name in names:
        if len(name) > MAX_LEVEL_NAME or not _WORDS.fullmatch(name):
            raise Refusal(
                f"'{name}' cannot name a level. Use words only, up to {MAX_LEVEL_NAME} characters."
            )
    if not len(names) == len({name.casefold() for name in names}) == len(LEVELS):
        raise Refusal("Give each of the five levels a name of its own.")
    if [0 < len(text) <= MAX_DESCRIPTION for text in descriptions] != [True] * len(LEVELS):
        raise Refusal(f"Describe each of the five levels in 1 to {MAX_DESCRIPTION} characters.")
    with caller.workspace.write() as db:
        write_setting(db, "level_names", names)
        write_setting(db, "level_descriptions", descriptions)
        record(db, user, "Reworded the levels")
