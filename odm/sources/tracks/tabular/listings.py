"""JSON whose rows are a list inside each document: a snapshot's aircraft, or a flight's points."""

from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.errors import Refusal
from odm.sources.files import MAX_COLUMNS, check_shape
from odm.sources.recording import ReadOptions
from odm.sources.tables.columns import TRACK_NAMES, field_of, find_columns
from odm.sources.tables.containers import Table
from odm.sources.tables.json_shapes import flattened, is_list_of, json_table
from odm.sources.tables.values import as_text
from odm.sources.tracks.tabular.layouts import LAYOUTS

# What a document can say once for all of its rows.
_SHARED = {
    "time": f"{TRACK_NAMES['time']} now updatedat updatetimestamp snapshottime",
    **{field: TRACK_NAMES[field] for field in ("icao24", "callsign")},
}


def listing_table(documents: list[Any], options: ReadOptions, first_part: int = 1) -> Table | None:
    """One table of all the documents' rows. None if they hold no list of positions."""
    if not documents or not isinstance(documents[0], dict):
        return None
    first = flattened(documents[0])
    known = (x for x in LAYOUTS if x.aircraft and {x.aircraft, x.columns["time"]} <= set(first))
    layout = next(known, None)
    key = layout.aircraft if layout else options.held("list", lambda: _key_of_positions(documents))
    if key is None:
        return None
    outer = [flattened(document) if isinstance(document, dict) else {} for document in documents]
    lists = [document.get(key, "") for document in outer]
    for number, rows in enumerate(lists, start=first_part):
        if rows is not None and not is_list_of(dict, rows):
            raise Refusal(f"Part {number} of the JSON lacks the list `{key[:40]}` of the others.")
    records = list(chain.from_iterable(rows or [] for rows in lists))
    check_shape(len(records), 0)

    if layout:
        wanted = {name: [r.get(name) for r in records] for name in layout.headers.split()}
        cells = pd.DataFrame(wanted, range(1, len(records) + 1), dtype=object)
        shared = {"time": layout.columns["time"]}
    else:
        cells = json_table([records])
        owner = np.repeat(range(len(lists)), [len(rows or []) for rows in lists])
        lacking = _lacking(cells, owner)
        lacking = options.held("lacking", lambda: lacking) if records else lacking
        shared = {field: name for field, name in _shared_keys(first).items() if field in lacking}
    listed_at = None
    for field, name in shared.items():
        values = pd.Series([d.get(name) for d in outer], range(1, len(outer) + 1), object, name)
        cells[name] = np.repeat(values.to_numpy(), [len(rows or []) for rows in lists])
        listed_at = values if field == "time" else listed_at
    return Table("JSON", cells, listed_at=listed_at)


def _key_of_positions(documents: list[Any]) -> str | None:
    """The longest list of things with a position, in the first document that has one."""
    for document in documents:
        if not isinstance(document, dict):
            return None
        values = flattened(document)
        lists = {key: rows for key, rows in values.items() if rows and is_list_of(dict, rows)}
        if not any(isinstance(value, list) or value is None for value in values.values()):
            return None
        if document is documents[0] and len(documents) > 1 and _has_position([document]):
            return None  # it is a row itself, perhaps with its trail
        if placed := [key for key, rows in lists.items() if _has_position(rows)]:
            return max(placed, key=lambda key: len(lists[key]))
    return None


def _has_position(rows: list[dict[str, Any]]) -> bool:
    names = dict.fromkeys(name for row in rows[:50] for name in flattened(row))
    places = {field: TRACK_NAMES[field] for field in ("latitude", "position")}
    return any(field_of(name, places) for name in islice(names, MAX_COLUMNS))


def _lacking(cells: pd.DataFrame, document: NDArray[np.int64]) -> set[str]:
    """What the rows need from their documents. There, a time could also be that of the export."""
    own = find_columns(cells, TRACK_NAMES, {})
    timeless = set() if {"time", "date"} & set(own) else {"time"}
    if not (identity := own.get("icao24") or own.get("callsign")):
        return timeless | {"icao24", "callsign"}
    # A snapshot lists an aircraft once.
    again = pd.DataFrame({"in": document, "who": as_text(cells[identity])}).duplicated()
    return set() if again.mean() > 0.4 else timeless


def _shared_keys(document: dict[str, Any]) -> dict[str, str]:
    """By field, the key with the best known name."""
    plain = (key for key, value in document.items() if isinstance(value, str | int | float))
    found = [
        (match, key) for key in islice(plain, MAX_COLUMNS) if (match := field_of(key, _SHARED))
    ]
    return {field: key for (field, _), key in sorted(found, reverse=True)}
