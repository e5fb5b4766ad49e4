"""Which scenes to ask about, so that few votes teach much and still give a fair test."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from odm.axis import Axis
from odm.labels.reliability import Floats, Integers

Flags = NDArray[np.bool_]

LATEST_SHARE = 0.2  # as much as training holds out: drawn at random from the end of the period
RANDOM_SHARE = 0.1  # drawn at random from the earlier part

_SPACINGS = (5, 2, 0)  # minutes or images between two scenes of a sector: the widest that is left
_SHORTLIST = 4_000
_AXES = 16
_RIDGE = 3.0


def choose_scenes(
    sectors: ArrayLike,
    ticks: ArrayLike,
    axis: Axis,
    embeddings: ArrayLike,
    probabilities: ArrayLike,
    count: int,
    *,
    seed: int,
    taken: ArrayLike | None = None,
) -> pd.DataFrame:
    """Up to `count` of the candidates, in the order in which to ask about them.

    The result has each scene's `position` among the candidates, and whether it was drawn at
    `random`, without regard to the model. `taken` scenes are already voted on or queued: neither
    they nor, while others are left, their neighbours are chosen.
    """
    rng = np.random.default_rng(seed)
    ticks = np.asarray(ticks, dtype=np.int64)
    taken = np.zeros(len(ticks), dtype=bool) if taken is None else np.asarray(taken, dtype=bool)
    sequence = pd.factorize(np.asarray(sectors))[0]
    count = min(count, int((~taken).sum()))
    if count <= 0:
        return pd.DataFrame({"position": np.zeros(0, np.int64), "random": np.zeros(0, bool)})

    spacing = _Spacing(sequence, ticks / axis.step, taken)
    latest = _latest(axis.clocks(sequence), ticks, ~taken)
    wanted_latest = max(round(LATEST_SHARE * count), count - int((~latest & ~taken).sum()))
    drawn = _draw(rng, spacing, latest, wanted_latest)
    drawn += _draw(rng, spacing, ~latest, min(round(RANDOM_SHARE * count), count - len(drawn)))
    picked = _pick_instructive(
        rng, spacing, ~latest, np.asarray(embeddings), np.asarray(probabilities), count - len(drawn)
    )
    chosen = pd.DataFrame({"position": drawn + picked})
    chosen["random"] = chosen.index < len(drawn)
    # Shuffled, so that a campaign that is only half voted is as balanced as a finished one.
    return chosen.take(rng.permutation(len(chosen))).reset_index(drop=True)


def draw_apart(
    ticks: Integers, axis: Axis, taken: Flags, count: int, rng: np.random.Generator
) -> list[int]:
    """Positions in one sequence, at random, apart from each other and from those `taken`."""
    if taken.all():
        return []
    return _draw(rng, _Spacing(np.zeros_like(ticks), ticks / axis.step, taken), ~taken, count)


class _Spacing:
    """How far each candidate is from the nearest chosen scene of its sector."""

    def __init__(self, sequence: Integers, minute: Floats, taken: Flags) -> None:
        self._place = minute - minute.min() + sequence * (np.ptp(minute) + 2 * _SPACINGS[0])
        self._order = np.argsort(self._place)
        self._sorted = self._place[self._order]
        self._gap = np.full(len(minute), np.inf)
        self.free = np.ones(len(minute), dtype=bool)
        for position in np.flatnonzero(taken).tolist():
            self.take(position)

    def take(self, position: int) -> None:
        here = self._place[position]
        low, high = np.searchsorted(self._sorted, [here - _SPACINGS[0], here + _SPACINGS[0]])
        around = self._order[low:high]
        self._gap[around] = np.minimum(self._gap[around], np.abs(self._place[around] - here))
        self.free[position] = False

    def roomiest(self, positions: Integers, spacings: tuple[int, ...]) -> Flags:
        """Which of these are free and keep the widest spacing that any of them keeps."""
        gap = np.where(self.free[positions], self._gap[positions].round(3), -1)
        return gap >= next((width for width in spacings if (gap >= width).any()), 0)

    def spacings_for(self, positions: Integers, count: int) -> tuple[int, ...]:
        """Wide spacing wastes room, so it is tried only where there is plenty."""
        wide = (self._gap[positions] >= _SPACINGS[0]).sum() >= count * _SPACINGS[0]
        return _SPACINGS if wide else _SPACINGS[1:]

    def shortlist(self, rng: np.random.Generator, positions: Integers, size: int) -> Integers:
        """A random sample, in which the neighbours of chosen scenes come last."""
        shuffled = rng.permutation(positions[self.free[positions]])
        crowded = self._gap[shuffled] < _SPACINGS[1]
        return shuffled[np.argsort(crowded, kind="stable")[:size]]


def _latest(clock: Integers, ticks: Integers, free: Flags) -> Flags:
    """The end of the period. All timed scenes share a clock; numbered images have their own."""
    rank = pd.Series(ticks).where(free).groupby(clock).rank(method="max", pct=True)
    return rank.to_numpy() > 1 - LATEST_SHARE


def _draw(rng: np.random.Generator, spacing: _Spacing, among: Flags, count: int) -> list[int]:
    pool = spacing.shortlist(rng, np.flatnonzero(among), 10 * count)
    spacings = spacing.spacings_for(pool, count)
    drawn = []
    for _ in range(min(count, len(pool))):
        drawn.append(int(pool[spacing.roomiest(pool, spacings).argmax()]))
        spacing.take(drawn[-1])
    return drawn


def _pick_instructive(
    rng: np.random.Generator,
    spacing: _Spacing,
    among: Flags,
    embeddings: Floats,
    probabilities: Floats,
    count: int,
) -> list[int]:
    """Level by level, take the scene whose vote would leave the least doubt about all the others.

    The doubt is that of a ridge regression on the embeddings. It does not depend on how the votes
    turn out, so a whole campaign can be planned at once.
    """
    if count == 0:
        return []
    predicted = probabilities.argmax(axis=1)
    size = max(_SHORTLIST // probabilities.shape[1], 4 * count)
    by_level = [np.flatnonzero(among & (predicted == k)) for k in range(probabilities.shape[1])]
    pool = np.concatenate([spacing.shortlist(rng, positions, size) for positions in by_level])
    spacings = spacing.spacings_for(pool, count)
    level = predicted[pool]
    # Rare levels get more than their share, but not so much that the model takes them for usual.
    quota = np.sqrt([len(positions) for positions in by_level])
    # A vote tells more where the model hesitates between levels.
    worth = np.sqrt(3 - 2 * (probabilities[pool] ** 2).sum(axis=1).clip(max=1))

    known = rng.permutation(np.flatnonzero(~spacing.free))[:_SHORTLIST]
    points, voted = np.split(_main_axes(embeddings[np.concatenate([pool, known])]), [len(pool)])
    spread = np.square(points).mean(axis=0)
    points = points * worth[:, None]
    pull = points @ np.linalg.inv(_RIDGE * np.eye(points.shape[1]) + voted.T @ voted)
    filled = np.zeros(len(quota))
    picked = []
    for _ in range(count):
        allowed = np.flatnonzero(spacing.roomiest(pool, spacings))
        arrears = (filled[level[allowed]] + 0.5) / quota[level[allowed]]
        allowed = allowed[arrears == arrears.min()]
        variance = 1 + (pull[allowed] * points[allowed]).sum(axis=1)
        best = np.argmax(np.square(pull[allowed]) @ spread / variance)
        chosen = allowed[best]
        pull -= np.outer(pull @ points[chosen], pull[chosen] / variance[best])  # Sherman-Morrison
        picked.append(int(pool[chosen]))
        spacing.take(picked[-1])
        filled[level[chosen]] += 1
    return picked


def _main_axes(embeddings: Floats) -> Floats:
    """Uncorrelated coordinates along the directions of most spread, with a mean variance of 1."""
    centred = embeddings - embeddings.mean(axis=0, dtype=float)
    points = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -_AXES:]
    return points / max(points.std(), 1e-6)
