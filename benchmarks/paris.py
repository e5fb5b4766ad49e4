"""Cleaning on the raw Paris recording, against a count that shares no code with the product.

The reference reads the JSON itself. At each minute it takes every aircraft's rows of the last ten
seconds, and counts the aircraft if the last row is not flagged as on the ground and lies in the
box, the position has moved, and the median altitude is under the ceiling.

Conflicts and levels are given for that box and for a sector around De Gaulle, each also without the
rules for airports: with 5 NM, with traffic on the runway, and with every pair flown straight on.
"""

import gzip
import json
import statistics
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from odm.airspace.cleaning import clean
from odm.airspace.scenes import build_scenes
from odm.airspace.states import states_at
from odm.assets import STARTER
from odm.imaging.encoding import ENCODING, encode
from odm.learning.checkpoint import load
from odm.sources.sectors.features import typed_sector
from odm.sources.tracks.formats import read_recording
from odm.workflows.ingest.samples import recording

SOUTH, NORTH, WEST, EAST, CEILING_FT = 48.4, 49.4, 1.8, 3.2, 19_500
WINDOW_S = 10
SECTORS = {
    "Box": (f"{SOUTH} {WEST}\n{NORTH} {EAST}", "GND", f"{CEILING_FT} ft"),
    "De Gaulle": ("48.8 2.1\n49.25 3.0", "GND", "FL115"),
}
WITHOUT_RULES = {
    "cleaning.rolling": lambda reports, _: np.zeros(len(reports), bool),
    "conflicts.foresight_s": lambda _, first, __: np.full(len(first), np.inf),
    "factors.foresight_s": lambda _, first, __: np.full(len(first), np.inf),
}

Row = dict[str, Any]


def rows_before_each_minute(path: Path) -> dict[int, dict[str, list[Row]]]:
    """For each whole minute, each aircraft's raw rows of the minute before it, in order."""
    minutes: dict[int, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in sorted(json.loads(gzip.decompress(path.read_bytes())), key=lambda r: r["timestamp"]):
        minutes[-(-row["timestamp"] // 60_000) * 60][row["icao24"]].append(row)
    last_s = row["timestamp"] // 1000
    return {minute_s: rows for minute_s, rows in minutes.items() if minute_s <= last_s}


def in_box(row: Row) -> bool:
    return SOUTH < row["latitude"] < NORTH and WEST < row["longitude"] < EAST


def is_flying_inside(rows: list[Row], minute_s: int) -> bool:
    recent = [row for row in rows if row["timestamp"] > (minute_s - WINDOW_S) * 1000]
    altitudes = [row["altitude"] for row in recent if row["altitude"] is not None]
    return (
        bool(altitudes)
        and not recent[-1]["onground"]
        and in_box(recent[-1])
        and len({(row["latitude"], row["longitude"]) for row in recent}) > 1
        and statistics.median(altitudes) < CEILING_FT
    )


def is_listed_inside(rows: list[Row], minute_s: int) -> bool:
    """The baseline: the row of that very second, with no cleaning."""
    last = rows[-1]
    return (
        last["timestamp"] == minute_s * 1000
        and in_box(last)
        and (last["altitude"] or 0) < CEILING_FT
    )


def figures(reports: pd.DataFrame, minutes_s: list[int], name: str, rules: bool) -> dict[str, Any]:
    sector, _ = typed_sector(name, *SECTORS[name], separation="" if rules else "5 NM")
    with ExitStack() as stack:
        for target, nothing in () if rules else WITHOUT_RULES.items():
            stack.enter_context(patch(f"odm.airspace.{target}", nothing))
        scenes = build_scenes(states_at(clean(reports)[0], minutes_s), sector, minutes_s)
        result, conflicts = load(STARTER).assess(encode(scenes), ENCODING), scenes.conflicts
    altitude = scenes.aircraft["altitude"].to_numpy()[conflicts[["first", "second"]].to_numpy()]
    return {
        "sector": name,
        "rules": rules,
        "aircraft": round(scenes.aircraft["inside"].sum() / len(scenes), 1),
        "conflicts": len(conflicts),
        "both below 5,000 ft": (altitude < 5000).all(axis=1).sum(),
        "minutes at levels 1 to 5": np.bincount(result.levels, minlength=6)[1:].tolist(),
        "unfamiliar": result.unfamiliar.sum(),
    }


def main() -> None:
    path = recording("quickstart")
    raw = rows_before_each_minute(path)
    minutes_s = sorted(raw)
    reference, uncleaned = (
        np.array([sum(rule(rows, t) for rows in raw[t].values()) for t in minutes_s])
        for rule in (is_flying_inside, is_listed_inside)
    )

    sector, _ = typed_sector("Box", *SECTORS["Box"])
    read = read_recording(path)
    reports, dropped = clean(read.reports)
    scenes = build_scenes(states_at(reports, minutes_s), sector, np.array(minutes_s))
    inside = scenes.aircraft[scenes.aircraft["inside"]]
    counts = np.bincount(inside["scene"], minlength=len(minutes_s))
    heard = (raw[t][address] for t, address in zip(inside["time_s"], inside["icao24"], strict=True))
    grounded = sum(bool(rows) and rows[-1]["onground"] for rows in heard)

    print(f"Rows read: {read.rows_read:,}")
    for reason, rows in (read.dropped | dropped).items():
        print(f"  dropped, {reason}: {rows:,}")
    print(f"Minutes: {len(minutes_s)}, with {reference.mean():.1f} aircraft on average")
    for name, counted in (("product", counts), ("no cleaning", uncleaned)):
        error = counted - reference
        print(
            f"  {name}: within one {np.mean(abs(error) <= 1):.1%}, "
            f"equal {np.mean(error == 0):.1%}, mean error {error.mean():+.2f}"
        )
    print(f"Counted although last heard on the ground: {grounded} of {len(inside):,}")
    table = [figures(read.reports, minutes_s, name, r) for name in SECTORS for r in (False, True)]
    print(pd.DataFrame(table).to_string(index=False))


if __name__ == "__main__":
    main()
