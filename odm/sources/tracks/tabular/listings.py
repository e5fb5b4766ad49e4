"""JSON whose rows are a list inside each document: a snapshot's aircraft, or a flight's points."""

from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.errors import Refusal
from odm.sources.files import MAX_COLUMNS, check_shape
from odm.sources.recording import ReadOptions
from odm.sources.survey import Evidence, Survey
from odm.sources.tables.columns import TRACK_NAMES, choose_columns, column_evidence, field_of
from odm.sources.tables.containers import Table
from odm.sources.tables.json_shapes import flattened, is_list_of, record_table
from odm.sources.tables.values import as_text
from odm.sources.tracks.tabular.layouts import LAYOUTS

# What a document can say once for all of its rows.
_SHARED = {
    "time": f"{TRACK_NAMES['time']} now updatedat updatetimestamp snapshottime",
    **{field: TRACK_NAMES[field] for field in ("icao24", "callsign")},
}


def listing_table(
    documents: list[Any], options: ReadOptions, first_part: int, *, alone: bool
) -> Table | None:
    """One table of all the documents' rows. None if they hold no list of positions.

    `alone` says that the file has no other document than the one given.
    """
    survey = options.survey
    first = survey.carried("first document", lambda: _outline(documents[0] if documents else 0))
    known = (x for x in LAYOUTS if x.aircraft and {x.aircraft, x.columns["time"]} <= set(first))
    key: str | None
    if layout := next(known, None):
        key = layout.aircraft
    else:
        is_row = not alone and _has_position([first])
        shown = {"key": None} if is_row else _key_of_positions(documents, alone=alone)
        key = survey.settled(
            "list", Evidence(examples=shown), lambda seen: seen.examples.get("key")
        )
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
        cells = record_table(records)
        owner = np.repeat(range(len(lists)), [len(rows or []) for rows in lists])
        lacking = _lacking(cells, owner, survey)
        shared = {field: name for field, name in _shared_keys(first).items() if field in lacking}
    listed_at = None
    for field, name in shared.items():
        values = pd.Series([d.get(name) for d in outer], range(1, len(outer) + 1), object, name)
        cells[name] = np.repeat(values.to_numpy(), [len(rows or []) for rows in lists])
        listed_at = values if field == "time" else listed_at
    return Table("JSON", cells, listed_at=listed_at)


def _outline(document: Any) -> dict[str, Any]:
    """Its keys and plain values."""
    values = flattened(document) if isinstance(document, dict) else {}
    return {key: None if isinstance(value, list) else value for key, value in values.items()}


def _key_of_positions(documents: list[Any], *, alone: bool) -> dict[str, str | None]:
    """As `key`, the longest list of things with a position, in the first document that has one.

    It is None if a document shows that there is no such list, and absent if none shows either.
    """
    for document in documents:
        values = flattened(document) if isinstance(document, dict) else {}
        if not any(isinstance(value, list) or value is None for value in values.values()):
            return {"key": None}
        lists = {key: rows for key, rows in values.items() if rows and is_list_of(dict, rows)}
        if placed := [key for key, rows in lists.items() if _has_position(rows)]:
            is_row = not alone and _has_position([document])  # with its trail
            return {"key": None if is_row else max(placed, key=lambda key: len(lists[key]))}
    return {}


def _has_position(rows: list[dict[str, Any]]) -> bool:
    names = dict.fromkeys(name for row in rows[:50] for name in flattened(row))
    places = {field: TRACK_NAMES[field] for field in ("latitude", "position")}
    return any(field_of(name, places) for name in islice(names, MAX_COLUMNS))


def _lacking(cells: pd.DataFrame, document: NDArray[np.int64], survey: Survey) -> set[str]:
    """What the rows need from their documents. There, a time could also be that of the export."""
    timed, identity = survey.settled("own columns", column_evidence(cells, TRACK_NAMES), _own)
    timeless = set() if timed else {"time"}
    if not identity:
        return timeless | {"icao24", "callsign"}
    # A snapshot lists an aircraft once.
    who = as_text(cells.get(identity, pd.Series(np.nan, cells.index)))
    again = pd.DataFrame({"in": document, "who": who}).duplicated() & (who != "")
    often = survey.settled(
        "listed again",
        Evidence({"again": again.sum(), "rows": len(again)}),
        lambda seen: seen.counts["again"] > 0.4 * seen.counts["rows"],
    )
    return set() if often else timeless


def _own(seen: Evidence) -> tuple[bool, str | None]:
    """Whether the rows have times, and the header of their identity."""
    own = choose_columns(seen, TRACK_NAMES, {})
    return bool({"time", "date"} & set(own)), own.get("icao24") or own.get("callsign")


def _shared_keys(document: dict[str, Any]) -> dict[str, str]:
    """By field, the key with the best known name."""
    plain = (key for key, value in document.items() if isinstance(value, str | int | float))
    found = [
        (match, key) for key in islice(plain, MAX_COLUMNS) if (match := field_of(key, _SHARED))
    ]
    return {field: key for (field, _), key in sorted(found, reverse=True)}
