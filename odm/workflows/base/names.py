"""The names that users give to sectors, people, campaigns, sets and models."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from odm.errors import Refusal

MAX_NAME = 80


def checked_name(name: str, kind: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not name:
        raise Refusal(f"Give the {kind} a name.")
    if len(name) > MAX_NAME or not name.isprintable():
        raise Refusal(f"A {kind}'s name takes at most {MAX_NAME} printable characters.")
    return name


def is_name(text: str) -> bool:
    try:
        return bool(checked_name(text, "thing"))
    except Refusal:
        return False


def find_name(name: str, known: Iterable[str], kind: str) -> str:
    """The known name that was meant, whatever its letter case."""
    known = list(known)
    wanted = unicodedata.normalize("NFC", " ".join(name.split()))
    if wanted in known:
        return wanted
    matches = [k for k in known if k.casefold() == wanted.casefold()]
    if len(matches) == 1:
        return matches[0]
    hint = f"Choose from: {listing(known)}." if known else "The workspace has none yet."
    raise Refusal(f"There is no {kind} named '{name}'. {hint}")


def listing(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (", …" if len(names) > 12 else "")


def free_name(name: str, taken: Iterable[str], kind: str, own: str | None = None) -> str:
    """A checked name that nothing of this kind has in any letter case, but for the thing itself."""
    name = checked_name(name, kind)
    if name != own and name.casefold() in (each.casefold() for each in taken if each != own):
        raise Refusal(f"There is a {kind} named '{name}' already. Choose another name.")
    return name


def next_name(stem: str, taken: Iterable[str]) -> str:
    """Such as set-3, after the highest such number."""
    found = (re.fullmatch(rf"{stem}-([0-9]{{1,9}})", name, re.IGNORECASE) for name in taken)
    return f"{stem}-{1 + max((int(match[1]) for match in found if match), default=0)}"


def file_stem(name: str) -> str:
    """A name made harmless as part of a file name."""
    return re.sub(r"\W+", "-", name).strip("-")[:48] or "unnamed"
