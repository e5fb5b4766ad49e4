"""Labelled scenes, as training and evaluation take them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.airspace.scenes import Scenes
from odm.airspace.sectors import Sector
from odm.axis import Axis, Ticks
from odm.errors import Refusal
from odm.imaging.backdrop import Backdrop
from odm.imaging.encoding import ENCODING, Cells, cells_of, find_cells
from odm.imaging.images import Images
from odm.learning.networks.cell_reader import READER_SHAPES, read_cells
from odm.learning.networks.picture_reader import read_pictures
from odm.learning.networks.reading import Reading, Weights
from odm.learning.networks.terms import LEAD_IN
from odm.levels import LEVEL_NAMES, LEVELS

Source = Literal["people", "simulated", "formula", "file"]

FEWEST_SCENES = 20


@dataclass(frozen=True)
class Context:
    """A sector's unlabelled traffic: the minutes before its labelled scenes, and its flows."""

    sector: Sector
    ticks: Ticks
    cells: Cells  # an image for each of `ticks`
    states: pd.DataFrame  # of all aircraft near the sector, at any minutes

    @classmethod
    def of(cls, scenes: Scenes, states: pd.DataFrame) -> "Context":
        return cls(scenes.sector, scenes.times_s, cells_of(scenes), states)

    @classmethod
    def joined(cls, parts: list["Context"]) -> "Context":
        ticks, cells = (
            np.concatenate([p.ticks for p in parts]),
            Cells.joined([p.cells for p in parts]),
        )
        return cls(parts[0].sector, ticks, cells, pd.concat([p.states for p in parts]))


@dataclass(frozen=True)
class Sequence:
    """One sector's labelled scenes, followed by those of the context that can weigh on them."""

    sector: Sector  # without volumes, if only its images are known
    rows: NDArray[np.int64]  # among the examples
    ticks: Ticks
    reading: Reading
    backdrops: list[Backdrop]  # of pictures


@dataclass(frozen=True)
class Examples:
    """One row a scene, in any order."""

    images: Images
    encoding: str
    indicators: NDArray[np.float32] | None  # None without tracks
    sectors: NDArray[Any]
    ticks: Ticks
    axis: Axis
    levels: NDArray[Any]
    votes: NDArray[np.int8] | None  # a column a rater, 0 for no vote. None: `levels` are the votes
    evaluable: NDArray[np.bool_]  # drawn at random and voted blind
    source: Source
    contexts: Mapping[str, Context] = field(default_factory=dict)  # by sector

    def __len__(self) -> int:
        return len(self.levels)

    def take(self, index: NDArray[Any]) -> "Examples":
        """The rows at these positions, or under this mask."""
        return replace(
            self,
            images=self.images.take(index),
            indicators=None if self.indicators is None else self.indicators[index],
            sectors=self.sectors[index],
            ticks=self.ticks[index],
            levels=self.levels[index],
            votes=None if self.votes is None else self.votes[index],
            evaluable=self.evaluable[index],
        )

    def sequences(self, reader: Callable[[str, list[Backdrop]], Weights]) -> Iterator[Sequence]:
        """`reader` gives the weights that read a sector of this name, with these backdrops."""
        for name in np.unique(self.sectors).tolist():
            rows = np.flatnonzero(self.sectors == name)
            ticks, images, sector = self.ticks[rows], self.images.take(rows), Sector(name, ())
            backdrops = [] if self.encoding == ENCODING else images.backdrops()
            reading = read(reader(name, backdrops), images, backdrops)
            if context := self.contexts.get(name):
                wanted = np.setdiff1d(minutes_before(ticks), ticks)
                more = np.flatnonzero(np.isin(context.ticks, wanted))
                reading = Reading.joined(
                    [reading, read_cells(reader(name, []), context.cells.take(more))]
                )
                sector, ticks = context.sector, np.append(ticks, context.ticks[more])
            yield Sequence(sector, rows, ticks, reading, backdrops)


def read(reader: Weights, images: Images, backdrops: list[Backdrop]) -> Reading:
    """Of one sector, by whichever reader these weights are."""
    if not READER_SHAPES.keys() <= reader.keys():
        return read_pictures(reader, images, backdrops)
    cells = (find_cells(batch.squares()) for batch in images.batches())
    return Reading.joined([read_cells(reader, each) for each in cells])


def minutes_before(ticks: Ticks) -> Ticks:
    """The times of these scenes, and of those that can weigh on them."""
    return np.unique(np.subtract.outer(ticks, 60 * np.arange(LEAD_IN + 1)))


def split_by_time(examples: Examples, holdout: float) -> tuple[Examples, Examples]:
    """The earlier scenes, and the latest `holdout` share of them.

    There is one cut for all sectors, because neighbouring sectors share aircraft. Merely numbered
    sequences have no common clock, so each is cut on its own. One that is sorted by level is in no
    order of time, and is cut within each level.
    """
    if not 0 <= holdout < 1:
        raise Refusal(f"The share held out must be from 0 to below 1, not {holdout}.")
    clocks = examples.axis.clocks(examples.sectors)
    latest = np.zeros(len(examples), dtype=bool)
    for clock in np.unique(clocks):
        parts = [clocks == clock]
        in_order = examples.levels[parts[0]][np.argsort(examples.ticks[parts[0]])]
        if examples.axis is Axis.NUMBER and np.count_nonzero(np.diff(in_order)) < len(
            set(in_order)
        ):
            parts = [parts[0] & (examples.levels == level) for level in set(in_order)]
        for rows in parts:
            ticks = np.sort(examples.ticks[rows])
            if held := round(holdout * len(ticks)):
                latest |= rows & (examples.ticks >= ticks[-held])
    return examples.take(~latest), examples.take(latest)


def check_trainable(levels: ArrayLike, *, all_levels: bool) -> None:
    """Refuse too few labels, saying what is needed. Training from scratch needs `all_levels`."""
    labels = np.asarray(levels)
    needs = []
    if len(labels) < FEWEST_SCENES:
        needs.append(
            f"at least {FEWEST_SCENES} labelled scenes to learn from (it has {len(labels)})"
        )
    missing = [f"{level} ({LEVEL_NAMES[level]})" for level in LEVELS if level not in labels]
    if missing and all_levels:
        needs.append(f"a scene of every level (it has none of level {', '.join(missing)})")
    if needs:
        raise Refusal(f"Training needs {' and '.join(needs)}. Label more scenes, then try again.")
