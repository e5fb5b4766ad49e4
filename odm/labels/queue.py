"""Which scenes to ask about: a random draw that gives each sector and level its share."""

import numpy as np
import pandas as pd

_SPACINGS = np.array([1, 2, 5])  # minutes or images between two scenes of a sector


def choose_scenes(candidates: pd.DataFrame, count: int, rng: np.random.Generator) -> list[int]:
    """The positions of up to `count` candidates, in the order in which to ask about them.

    The columns are `sector`, `minute` (or the image's number), `level` as far as a model can tell,
    and `taken`, for those already voted on or queued. Neighbouring minutes teach little more than
    one of them, so scenes keep apart from each other and from those taken for as long as they can.
    """
    sector, minute = pd.factorize(candidates["sector"])[0], candidates["minute"].to_numpy(float)
    taken, level = candidates["taken"].to_numpy(bool), candidates["level"].to_numpy()
    free = rng.permutation(np.flatnonzero(~taken))
    if (count := min(count, len(free))) <= 0:
        return []
    # At even steps through the scenes in order of level and sector, each has the same chance.
    stratum = level * (sector.max() + 1) + sector
    steps = (np.arange(count) + rng.random()) * len(free) / count
    wanted = rng.permutation(np.sort(stratum[free])[steps.astype(int)])
    pools = {each: free[stratum[free] == each] for each in np.unique(wanted)}

    place = minute - minute.min() + sector * (np.ptp(minute) + 2 * _SPACINGS[-1])
    order, room = np.argsort(place), np.full(len(place), len(_SPACINGS))
    in_order = place[order]

    def take(position: int) -> int:
        low, high = np.searchsorted(in_order, place[position] + _SPACINGS[-1] * np.array([-1, 1]))
        around = order[low:high]
        kept = np.searchsorted(_SPACINGS, np.abs(place[around] - place[position]).round(3), "right")
        room[around], room[position] = np.minimum(room[around], kept), -1
        return position

    for position in np.flatnonzero(taken).tolist():
        take(position)
    return [take(int(pools[each][room[pools[each]].argmax()])) for each in wanted]
