"""Labelled scenes, as training and evaluation take them."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from odm.axis import Axis
from odm.errors import Refusal
from odm.learning.settings import DEFAULT_HOLDOUT
from odm.levels import LEVEL_NAMES, LEVELS

__all__ = ["DEFAULT_HOLDOUT", "Examples", "Source", "check_trainable", "split_by_time"]

Source = Literal["people", "simulated", "formula", "file"]
FEWEST_SCENES = 20


@dataclass(frozen=True)
class Examples:
    """One row a scene, in any order."""

    images: NDArray[np.uint8]  # N × 224 × 224 × 3
    encoding: str
    indicators: NDArray[np.float32] | None  # None without tracks
    sectors: NDArray[Any]
    ticks: NDArray[np.int64]
    axis: Axis
    levels: NDArray[Any]
    soft: NDArray[np.float32] | None  # the consensus's five probabilities
    evaluable: NDArray[np.bool_]  # drawn at random and voted blind
    source: Source

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def targets(self) -> NDArray[np.float64]:
        """Each scene's five label probabilities: `soft`, or else certainty of its level."""
        hard = np.equal.outer(self.levels, LEVELS)
        return (hard if self.soft is None else self.soft).astype(np.float64)

    def take(self, index: NDArray[Any]) -> "Examples":
        """The rows at these positions, or under this mask."""
        return replace(
            self,
            images=self.images[index],
            indicators=None if self.indicators is None else self.indicators[index],
            sectors=self.sectors[index],
            ticks=self.ticks[index],
            levels=self.levels[index],
            soft=None if self.soft is None else self.soft[index],
            evaluable=self.evaluable[index],
        )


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


def check_trainable(levels: ArrayLike) -> None:
    """Refuse labels that cannot teach all five levels, saying what is needed."""
    labels = np.asarray(levels)
    needs = []
    if len(labels) < FEWEST_SCENES:
        needs.append(
            f"at least {FEWEST_SCENES} labelled scenes to learn from (it has {len(labels)})"
        )
    if missing := [f"{level} ({LEVEL_NAMES[level]})" for level in LEVELS if level not in labels]:
        needs.append(f"a scene of every level (it has none of level {', '.join(missing)})")
    if needs:
        raise Refusal(f"Training needs {' and '.join(needs)}. Label more scenes, then try again.")
