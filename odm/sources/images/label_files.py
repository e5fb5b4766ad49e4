"""The labels file of an image sequence."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

import pandas as pd

from odm.errors import Refusal
from odm.sources.files import decode, quoted
from odm.sources.recording import ReadOptions
from odm.sources.tables.columns import field_of, find_columns, listed
from odm.sources.tables.containers import read_table
from odm.sources.tables.times import joined_times
from odm.sources.tables.values import as_flags, as_text, is_blank
from odm.sources.votes import (
    SCENE_NAMES,
    SOURCES,
    read_levels,
    read_names,
    read_ticks,
)

LABEL_COLUMNS = ["level", "sector", "tick", "evaluable"]

_NAMES = SCENE_NAMES | {
    "file": "file filename filepath image imagename imagefile imagepath img path name imageid id",
    "evaluable": "evaluable",
}
_HEADLESS = re.compile(rb"[^\n,;\t]*\.(png|jpe?g)[ ,;\t]+[\w-]+\s*(\n|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Labels:
    rows: pd.DataFrame  # indexed by image; LABEL_COLUMNS, each NaN where not given
    timed: bool
    source: str | None
    notes: list[str]


def read_labels(content: bytes, images: list[str], options: ReadOptions) -> Labels:
    if _HEADLESS.match(content):
        text, notes = decode(content, options.encoding)
        cells = _pairs(text)
    else:
        table = read_table(content, lambda header: field_of(header, _NAMES), options.encoding)
        cells, notes = table.cells, table.notes
    column = {field: cells[header] for field, header in find_columns(cells, _NAMES, {}).items()}
    if "file" not in column or not {"level", "time", "date", "index"} & set(column):
        raise Refusal(
            f"A labels file needs a column `file`, and `level` or `time`. {listed(list(cells))}"
        )
    if cells.empty:
        raise Refusal("The file holds no labels.")

    try:
        rows = pd.DataFrame({"image": _matched(as_text(column["file"]), images)})
    except Refusal as refusal:  # a name in another encoding matches no image
        raise Refusal(" ".join([str(refusal), *notes])) from refusal
    if "level" in column:
        rows["level"] = read_levels(column["level"].mask(is_blank(column["level"])))
    if "sector" in column:
        rows["sector"] = read_names(column["sector"])
    if "evaluable" in column:
        rows["evaluable"] = as_flags(column["evaluable"])
    timed = pd.Series(False, rows.index)
    when: list[str] = [
        f for f in ("time", "index") if f in column and not is_blank(column[f]).all()
    ]
    if "date" in column and as_text(column["date"]).str.contains(":").all():
        when.append("date")
    if when:
        times = joined_times(column[when[0]], column.get("date"))
        rows["tick"], timed, time_notes = read_ticks(times, options)
        notes += time_notes
        if timed.nunique() > 1:
            raise Refusal(f"Row {timed.idxmax()} has a time, but row {timed.idxmin()} a number.")

    rows = rows.drop_duplicates()
    if (again := rows["image"].duplicated()).any():
        row = again.idxmax()
        raise Refusal(f"Row {row} contradicts an earlier row on {quoted(rows['image'][row])}.")
    rows = rows.set_index("image").reindex(columns=LABEL_COLUMNS)
    return Labels(rows, bool(timed.any()), _source(column.get("source")), notes)


def _pairs(text: str) -> pd.DataFrame:
    """Lines of a file name and a label under no header, as image classifiers list them."""
    lines = pd.Series(text.splitlines(), dtype="str").str.strip()
    lines.index += 1
    lines = lines[lines != ""]
    pairs = lines.str.extract(r"^(?P<file>.*?)[ ,;\t]+(?P<level>[\w-]+)$")
    return pairs.fillna({"file": lines})


def _matched(files: pd.Series, images: list[str]) -> pd.Series:
    """The image that each row means, with or without its folders and its extension."""
    endings = defaultdict(set)
    for image in images:
        parts = _parts(image)
        for start in range(len(parts)):
            endings[parts[start:]].add(image)
            endings[(*parts[start:-1], PurePosixPath(parts[-1]).stem)].add(image)
        if (stem := PurePosixPath(image).stem).isdigit():  # a spreadsheet saves 007 as 7
            endings[(stem.lstrip("0") or "0",)].add(image)
    exact = set(images)

    matched = {}
    for row, file in files.items():
        parts = _parts(file)
        fits = (endings[parts[start:]] for start in range(len(parts)) if parts[start:] in endings)
        candidates = {file} if file in exact else next(fits, set())
        if not candidates:
            raise Refusal(f"Row {row}: there is no image {quoted(file)}.")
        if len(candidates) > 1:
            raise Refusal(f"Row {row}: several images are called {quoted(file)}. Add the folder.")
        matched[row] = next(iter(candidates))
    return pd.Series(matched)


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(unicodedata.normalize("NFC", path).casefold().replace("\\", "/")).parts


def _source(cells: pd.Series | None) -> str | None:
    sources = set() if cells is None else set(as_text(cells).str.lower()) - {""}
    if len(sources) > 1 and sources & set(SOURCES):
        mixed = " and ".join(map(quoted, sorted(sources)[:3]))
        raise Refusal(f"The labels come from {mixed}. Import each source by itself.")
    return next(iter(sources & set(SOURCES)), None)
