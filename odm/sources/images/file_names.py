"""What the paths of images say about their order, times and levels."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

import pandas as pd

from odm.errors import Refusal
from odm.levels import parse_level
from odm.sources.files import quoted
from odm.sources.recording import ReadOptions
from odm.sources.tables.times import parse_times

_DATE = (
    r"(?P<year>(?:19|20)\d\d)[-_./]?(?P<month>[01]\d)[-_./]?(?P<day>[0-3]\d)"
    r"|(?P<first>\d\d?)[-_.](?P<second>\d\d?)[-_.](?P<late_year>(?:19|20)\d\d)"
)
# Seconds are separated as the minutes are, so the 12 in 0500_12 is a counter.
_STAMP = re.compile(
    rf"(?<!\d)(?:{_DATE})(?:[T_ ./-]{{0,3}}| at )(?P<hour>\d\d|(?<= )\d)"
    r"(?:(?P<mark>[-_.:]?)|h)(?P<minute>\d\d)"
    r"(?:(?:(?P=mark)|m)(?P<seconds>\d\d)(?:\.?\d{3})?)?(?!\d)(?: ?(?P<half>[AP]M)\b)?"
    r"(?P<zone>[_ ]?(?:Z|UTC)(?![a-z])|\+\d\d[-_:]?\d\d|(?<=T\d{6})-\d{4}$|-\d\d:\d\d)?",
    re.IGNORECASE,
)
_EPOCH = re.compile(r"(?<!\d)(1[1-9]\d{8})(?:\d{3})?(?!\d)")

IN_NAME_ORDER = "No number tells the images apart, so they are in the order of their names."


def folder_levels(names: list[str]) -> dict[str, int]:
    """The level of each image that lies in a folder such as `L-3` or `Medium`."""
    folders = {name: _level_folder(name) for name in names}
    # Folders called 1 and 2 among others up to 31 are days.
    numbers_are_levels = all(folders.values())
    return {
        name: parse_level(folder)
        for name, folder in folders.items()
        if folder and (numbers_are_levels or not folder.isdigit())
    }


def _level_folder(name: str) -> str | None:
    for folder in reversed(PurePosixPath(name).parent.parts):
        try:
            parse_level(folder)
        except Refusal:
            continue
        if not folder.isdigit() or folder == PurePosixPath(name).parent.name:
            return folder
    return None


def times_in_names(names: list[str], options: ReadOptions) -> tuple[list[int] | None, list[str]]:
    """Epoch seconds if the names hold times, and notes."""
    stamps = pd.Series([_stamp(name) for name in names], map(quoted, names), "str")
    if (stamps != "").mean() <= 0.5:
        return None, []
    if (stamps == "").any():
        raise Refusal(
            f"Most images have a time in their name, but {stamps.eq('').idxmax()} has none. "
            "Rename or remove it."
        )
    try:
        # Numbers that are no times need no zone, so that is asked for only once all prove to be.
        texts = stamps.reset_index(drop=True)
        time_ms, notes = parse_times(texts, replace(options, timezone="UTC"))
        if time_ms.notna().all():
            time_ms, notes = parse_times(texts, options)
    except Refusal as refusal:
        # The times of a table have rows. These have file names.
        message = re.sub(r"\b[Rr]ow (\d+)", lambda m: stamps.index[int(m[1])], str(refusal))
        raise Refusal(message) from refusal
    if time_ms.isna().any():
        odd = stamps.index[time_ms.isna().argmax()]
        return None, [f"The numbers in the names are not read as times, because {odd} is none."]
    return [int(ms // 1000) for ms in time_ms], ["Times come from the file names.", *notes]


def _stamp(name: str) -> str:
    path = _without_level(name)
    # The name itself goes before a folder, which may carry the time of an export.
    for text in (PurePosixPath(path).name, "/".join(PurePosixPath(path).parts[-4:])):
        if (m := _STAMP.search(text)) and "/" not in text[m.end() :]:
            numbers = (m["year"], m["month"], m["day"], m["first"], m["second"], m["late_year"])
            zone = re.sub(r"^[_ ]|(?<=\d)[-_](?=\d)", "", m["zone"] or "")
            clock = f"{m['hour']}:{m['minute']}:{m['seconds'] or '00'} {m['half'] or ''}"
            return f"{'-'.join(filter(None, numbers))} {clock}{zone}"
    epoch = _EPOCH.search(PurePosixPath(path).name)
    return epoch[1] if epoch else ""


def numbers_in_names(names: list[str]) -> tuple[list[int], list[str]]:
    """The number that tells the names apart or, without one, each name's place in natural order."""
    stems = [PurePosixPath(name).stem for name in names]
    numbers = [[int(digits) for digits in re.findall("[0-9]{1,18}", stem)] for stem in stems]
    for place in range(-1, -1 - min(map(len, numbers)), -1):
        ticks = [found[place] for found in numbers]
        if len(set(ticks)) == len(ticks) and max(ticks) < 100_000_000:
            return ticks, []
    # Names that start again in each level's folder say nothing about the order across folders.
    across = len(set(map(_without_level, names))) == len(names)
    order = sorted(names, key=lambda name: natural(_without_level(name) if across else name))
    places = {name: place for place, name in enumerate(order)}
    return [places[name] for name in names], [IN_NAME_ORDER]


def _without_level(name: str) -> str:
    path, level = PurePosixPath(name), _level_folder(name)
    folders = [part for part in path.parent.parts if part != level or part.isdigit()]
    return "/".join([*folders, path.stem])


def natural(name: str) -> list[tuple[str, int]]:
    """Sorts 10 after 9."""
    pieces = re.findall("([^0-9]*)([0-9]{0,18})", name.casefold())
    return [(text, int(digits or -1)) for text, digits in pieces]
