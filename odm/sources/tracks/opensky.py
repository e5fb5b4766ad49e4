"""Replies of OpenSky's REST API, whose state vectors are arrays without names."""

from typing import Any

import pandas as pd

from odm.airspace.tracks import FEET_PER, FT_MIN_PER, KNOTS_PER
from odm.errors import Refusal
from odm.sources.recording import Rows
from odm.sources.tables.json_shapes import is_list_of
from odm.sources.tables.times import from_epoch
from odm.sources.tables.values import as_flags, as_numbers, as_text
from odm.sources.tracks import omissions
from odm.sources.tracks.tabular.layouts import STALE_MS

# Each number's place in a state vector, and the factor to our unit.
_NUMBERS = {
    "position_ms": (3, 1000),
    "contact_ms": (4, 1000),
    "longitude": (5, 1),
    "latitude": (6, 1),
    "altitude": (7, FEET_PER["m"]),
    "groundspeed": (9, KNOTS_PER["m/s"]),
    "track": (10, 1),
    "vertical_rate": (11, FT_MIN_PER["m/s"]),
    "geometric_altitude": (13, FEET_PER["m"]),
    "category": (17, 1),
}
_SHORTEST, _LONGEST = 12, 18
_VEHICLES = range(16, 21)  # with obstacles


def is_reply(document: Any) -> bool:
    return isinstance(document, dict) and {"time", "states"} <= set(document)


def reply_rows(replies: list[Any], first: int = 1) -> Rows:
    """A reply of an empty sky has `null` for its states, and shows that the service worked."""
    lists = []
    for number, reply in enumerate(replies, start=first):
        states: Any = reply["states"] or [] if is_reply(reply) else None
        if not is_list_of(list, states) or any(len(state) < _SHORTEST for state in states):
            raise Refusal(f"Reply {number} does not hold OpenSky state vectors.")
        lists.append(states)
    now_ms = from_epoch(as_numbers(pd.Series([reply["time"] for reply in replies], dtype=object)))
    cells = pd.DataFrame([state[:_LONGEST] for states in lists for state in states], dtype=object)
    cells = cells.reindex(columns=range(_LONGEST))
    rows = pd.DataFrame(
        {name: as_numbers(cells[place]) * factor for name, (place, factor) in _NUMBERS.items()}
    ).assign(
        icao24=as_text(cells[0]),
        callsign=as_text(cells[1]),
        listed_ms=now_ms.to_numpy().repeat(list(map(len, lists))),
    )
    rows["on_ground"] = as_flags(cells[8]) | rows["category"].isin(_VEHICLES)
    age_ms, silent_ms = (rows["listed_ms"] - rows[name] for name in ("position_ms", "contact_ms"))
    rows["time_ms"] = rows["position_ms"].where(age_ms.abs() <= STALE_MS, rows["listed_ms"])
    rows["omitted"] = omissions.of_listing(rows, age_ms / 1000, silent_ms / 1000, STALE_MS / 1000)
    return Rows("OpenSky REST reply", rows, heartbeats_ms=now_ms.dropna())
