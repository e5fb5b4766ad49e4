"""A sector's levels: as rows of the cache, and as the tables that pages and exports read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from odm.airspace.entries import count_entries
from odm.airspace.indicators import INDICATORS, indicators
from odm.airspace.places import Places
from odm.airspace.scenes import scenes_together
from odm.airspace.sectors import Sector
from odm.axis import Ticks
from odm.learning.model import Model, Prediction
from odm.learning.networks.terms import CAUSES
from odm.levels import LEVELS

PROBABILITIES = [f"p{level}" for level in LEVELS]
LOADS = [f"load_{cause}" for cause in CAUSES]
NO_ROWS = pa.table({"tick": pa.array([], pa.int64())})

Stage = Callable[[Iterator[Any]], Iterator[Any]]  # `iter`, or `worked_ahead` to use another core

_COLUMNS = {
    "tick": "int64",
    **dict.fromkeys(["level", "low", "high"], "Int64"),
    **dict.fromkeys(["confidence", "score", *PROBABILITIES, *LOADS, *INDICATORS], "float64"),
    "aircraft": "Int64",
    "entered": "Int64",  # from the tracks. The indicator `entries` is what a scene alone shows
    **dict.fromkeys(["unfamiliar", "by_formula", "trained", "partial"], "bool"),
}


@dataclass(frozen=True)
class SectorDay:
    """One sector's day. Its tables are made when they are first read."""

    rows: pa.Table  # as in the cache, by rising tick
    ticks: Ticks  # every scene of the recording, also those without data
    coverage: str
    trained: Ticks  # the scenes that the model learnt from
    thinning: Ticks | None = None  # minutes that are partial whatever the coverage

    @cached_property
    def scenes(self) -> pd.DataFrame:
        """The scenes that have a level, by tick. Images have no indicators."""
        return timeline_of([(self, self.rows["tick"].to_numpy())])

    @cached_property
    def embeddings(self) -> NDArray[np.float32]:
        """A row for each of `scenes`."""
        if not self.rows.num_rows:
            return np.empty((0, 0), np.float32)
        flat = self.rows["embedding"].combine_chunks().flatten().to_numpy()
        return flat.reshape(self.rows.num_rows, -1)

    @property
    def timeline(self) -> pd.DataFrame:
        """`scenes`, with an empty row for every minute without data."""
        return timeline_of([(self, self.ticks)])

    def _column(self, name: str, kept: slice, ticks: Ticks) -> NDArray[Any]:
        if name == "trained":
            return np.isin(ticks, self.trained) if len(self.trained) else np.zeros(len(ticks))
        if name == "partial":
            thin = (
                np.zeros(len(ticks), bool)
                if self.thinning is None
                else np.isin(ticks, self.thinning)
            )
            return thin | (self.coverage == "partial")
        if self.rows.schema.get_field_index(name) < 0:
            return np.full(len(ticks), np.nan)
        return self.rows[name].to_numpy()[kept]


def timeline_of(
    days: Sequence[tuple[SectorDay, Ticks]], columns: Sequence[str] = tuple(_COLUMNS)
) -> pd.DataFrame:
    """A row for each of the rising ticks of each day in turn. Those without data are empty."""
    spans, rows, count = [], [], 0
    for day, ticks in days:
        stored = day.rows["tick"].to_numpy()
        first, end = stored.searchsorted(ticks), stored.searchsorted(ticks, "right")
        kept = slice(first[0], end[-1]) if len(ticks) else slice(0, 0)
        spans.append((day, kept, stored[kept]))
        rows.append(np.where(end > first, count + first - kept.start, -1))
        count += kept.stop - kept.start
    row = np.concatenate(rows)

    def column(name: str) -> Any:
        if name == "tick":
            return np.concatenate([ticks for _, ticks in days])
        parts = [day._column(name, kept, stored) for day, kept, stored in spans]
        values = np.concatenate([*parts, [np.nan]])[row]
        if _COLUMNS[name] == "Int64":
            return pd.arrays.IntegerArray(np.nan_to_num(values).astype(np.int64), np.isnan(values))
        return values == 1 if _COLUMNS[name] == "bool" else values

    return pd.DataFrame({name: column(name) for name in columns})


def traffic_rows(
    model: Model,
    reports: pd.DataFrame,
    states: pd.DataFrame,
    wanted: Sequence[tuple[Sector, Ticks, Ticks]],
    stage: Stage = iter,
) -> Iterator[pa.Table]:
    """For each airspace, its minutes with data and those of them that are due: the latter's rows.

    The other minutes only lead up to them.
    """
    places, asked = Places(reports), iter(wanted)
    needed = [(own, _leading_up(seen_s, due_s, model.memory)) for own, seen_s, due_s in wanted]
    for scenes in stage(scenes_together(states, needed)):
        own = [next(asked) for _ in scenes.sectors]
        edges = scenes.owners.searchsorted(np.arange(len(own)))
        due = np.concatenate(
            [
                first + times_s.searchsorted(due_s)
                for first, times_s, (*_, due_s) in zip(
                    edges, np.split(scenes.times_s, edges[1:]), own, strict=True
                )
            ]
        )
        entered = [count_entries(places, s, seen)[seen.searchsorted(new)] for s, seen, new in own]
        result = model.assess_scenes(scenes, in_sequence=True).take(due)
        rows = level_rows(scenes.times_s[due], result, indicators(scenes).to_numpy(np.float32)[due])
        rows = rows.add_column(1, "entered", pa.array(np.concatenate(entered).astype(np.int32)))
        counts = [len(each) for each in entered]
        yield from map(rows.slice, np.cumsum([0, *counts[:-1]]).tolist(), counts)


def _leading_up(watched_s: Ticks, due_s: Ticks, memory: int) -> Ticks:
    return watched_s[
        due_s.searchsorted(watched_s + 60 * memory, "right") > due_s.searchsorted(watched_s)
    ]


def level_rows(ticks: Ticks, result: Prediction, values: NDArray[np.float32] | None) -> pa.Table:
    """`values` are the scenes' indicators.

    Single precision drops the last digits, which depend on how many scenes were assessed at once.
    """
    embeddings = np.ascontiguousarray(result.embeddings, np.float32)
    return pa.table(
        {
            "tick": ticks,
            "level": result.levels.astype(np.int8),
            "low": result.low.astype(np.int8),
            "high": result.high.astype(np.int8),
            "confidence": result.confidence.astype(np.float32),
            "score": result.score.astype(np.float32),
            "unfamiliar": result.unfamiliar,
            "by_formula": result.by_formula,
            **dict(zip(LOADS, result.loads.T.astype(np.float32), strict=True)),
            **dict(zip(PROBABILITIES, result.probabilities.T.astype(np.float32), strict=True)),
            **({} if values is None else dict(zip(INDICATORS, values.T, strict=True))),
            "embedding": pa.FixedSizeListArray.from_arrays(embeddings.ravel(), embeddings.shape[1]),
        }
    )
