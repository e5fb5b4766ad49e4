"""Replies of OpenSky's REST API, whose state vectors are arrays without names."""

from typing import Any

import pandas as pd

from odm.errors import Refusal
from odm.sources.tables.containers import Table
from odm.sources.tables.json_shapes import is_list_of

_STATE = [
    *("icao24", "callsign", "origin_country", "time_position", "last_contact", "longitude"),
    *("latitude", "baro_altitude", "on_ground", "velocity", "true_track", "vertical_rate"),
]


def is_reply(document: Any) -> bool:
    return isinstance(document, dict) and {"time", "states"} <= set(document)


def reply_table(replies: list[Any]) -> Table:
    """The replies as the table that OpenSky's own exports are."""
    rows = []
    for number, reply in enumerate(replies, start=1):
        states: Any = reply["states"] or [] if is_reply(reply) else None  # null if it sees nothing
        if not is_list_of(list, states) or any(len(state) < len(_STATE) for state in states):
            raise Refusal(f"Reply {number} does not hold OpenSky state vectors.")
        rows += [[reply["time"], *state[: len(_STATE)]] for state in states]
    cells = pd.DataFrame(rows, range(1, len(rows) + 1), ["time", *_STATE], dtype=object)
    return Table("REST reply", cells)
