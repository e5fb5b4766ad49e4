"""The ways to colour the map. Each sorts the scenes into groups that can be isolated."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from odm.levels import LEVELS
from odm.times import DAY_S
from odm.ui.drawing.theme import ACCENT, ATTENTION, LEVEL_COLOURS, NEUTRAL, level_label
from odm.workflows.explain.mapped_scenes import MappedScenes
from odm.workflows.explain.usual import WORDS, shared_traits

NONE = -1
CLUSTER, TRAINING = "Cluster", "Training or new"
LISTED_CLUSTERS = 200

# Without red and amber, which mean attention, and legible on both themes.
DISTINCT = (
    *("#4a9fd8", "#d978c4", "#5fbf6a", "#9b7be8", "#b5b032", "#1fb5ad"),
    *("#a87d5f", "#4a63d9", "#b2478f", "#2e8b57", "#86b8c9", "#c9a0dc"),
)
_AROUND_THE_CLOCK = (
    *("#5b4bb5", "#3f78d0", "#22a7c4", "#35b888"),
    *("#a3c23a", "#c99c86", "#d66bb0", "#9654c9"),
)
_RISING = ("#c0469c", "#9d6fd6", "#6f8fe0", "#4fb0c6", "#7f9c96")


@dataclass(frozen=True)
class Colouring:
    groups: NDArray[np.int64]  # of each scene, or `NONE`
    names: dict[int, str]  # of the groups on offer
    colours: Sequence[str]  # by group, repeating
    rest: str = ""  # what the scenes without a group are


def colourings(mapped: MappedScenes) -> dict[str, Callable[[MappedScenes], Colouring]]:
    return {
        "Predicted level": _predicted,
        "Voted level": _voted,
        "Model against votes": _disagreement,
        CLUSTER: _clusters,
        "Traffic pattern": _patterns,
        "Sector": _sectors,
        "Time of day" if mapped.axis.timed else "Place in the sequence": _time,
        **({} if mapped.scenes["by_formula"].all() else {"Confidence": _confidence}),
        TRAINING: _training,
    }


def cluster_names(mapped: MappedScenes, clusters: Iterable[int]) -> dict[int, str]:
    numbers, ticks, levels = (mapped.scenes[n].to_numpy() for n in ("cluster", "tick", "level"))
    codes, dated = mapped.codes.to_numpy(), np.ptp(ticks // DAY_S) > 0
    names = {}
    for cluster in clusters:
        first, end = np.searchsorted(numbers, [cluster, cluster + 1])
        sector = mapped.sectors[codes[first]].name
        stretch = mapped.axis.span(ticks[first], ticks[end - 1], dated=dated)
        names[cluster] = f"{sector} {stretch}, level {levels[first]}"
    return names


def _named(
    groups: NDArray[np.int64], names: Sequence[str], colours: Sequence[str], rest: str = ""
) -> Colouring:
    present = np.unique(groups[groups != NONE]).tolist()
    return Colouring(groups, {group: names[group] for group in present}, colours, rest)


def _by_level(levels: pd.Series, rest: str = "") -> Colouring:
    names = [level_label(level) for level in LEVELS]
    return _named(levels.to_numpy() - 1, names, list(LEVEL_COLOURS.values()), rest)


def _predicted(mapped: MappedScenes) -> Colouring:
    return _by_level(mapped.scenes["level"])


def _voted(mapped: MappedScenes) -> Colouring:
    return _by_level(mapped.scenes["voted"], "No label")


def _disagreement(mapped: MappedScenes) -> Colouring:
    voted = mapped.scenes["voted"].to_numpy()
    difference = mapped.scenes["level"].to_numpy() - voted
    groups = np.select([voted == 0, abs(difference) > 1], [NONE, 3], difference % 3)
    names = ["They agree", "Model one higher", "Model one lower", "Two or more apart"]
    return _named(groups, names, ["#7f9c96", DISTINCT[1], ACCENT, ATTENTION], "No label")


def _clusters(mapped: MappedScenes) -> Colouring:
    groups = mapped.scenes["cluster"].to_numpy()
    longest = np.argsort(-np.bincount(groups), kind="stable")[:LISTED_CLUSTERS]
    return Colouring(groups, cluster_names(mapped, sorted(longest.tolist())), DISTINCT)


def _patterns(mapped: MappedScenes) -> Colouring:
    """Each is named by its commonest level, and by what sets it apart within that level."""
    scenes = mapped.scenes[["pattern", "level", *WORDS]]
    of_level = dict(list(scenes.groupby("level")))
    names = {}
    for pattern, own in scenes[scenes["pattern"] != NONE].groupby("pattern"):
        level = np.bincount(own["level"]).argmax()
        names[pattern] = f"P{pattern + 1}: level {level}"
        traits = shared_traits(own, of_level[level])
        for trait in traits[traits["notable"]].head(1).itertuples():
            amount = "more" if trait.mean > trait.usual else "fewer"
            names[pattern] += f", {amount} {WORDS[trait.Index][1]}"
    return Colouring(scenes["pattern"].to_numpy(), names, DISTINCT, "Between patterns")


def _sectors(mapped: MappedScenes) -> Colouring:
    names = [sector.name for sector in mapped.sectors]
    return _named(mapped.codes.to_numpy(np.int64), names, DISTINCT)


def _time(mapped: MappedScenes) -> Colouring:
    ticks, parts = mapped.scenes["tick"].to_numpy(), len(_AROUND_THE_CLOCK)
    if mapped.axis.timed:
        names = [f"{hour:02}–{hour + 3:02} UTC" for hour in range(0, 24, 3)]
        return _named(ticks % DAY_S * parts // DAY_S, names, _AROUND_THE_CLOCK)
    first, step = ticks.min(), np.ptp(ticks) // parts + 1
    names = [f"From image {first + part * step}" for part in range(parts)]
    return _named((ticks - first) // step, names, _AROUND_THE_CLOCK)


def _confidence(mapped: MappedScenes) -> Colouring:
    names = ["Under 50%", "50–70%", "70–85%", "85–95%", "95% or more"]
    groups = np.digitize(mapped.scenes["confidence"], [0.5, 0.7, 0.85, 0.95])
    return _named(
        np.where(mapped.scenes["by_formula"], NONE, groups), names, _RISING, "No votes here"
    )


def _training(mapped: MappedScenes) -> Colouring:
    groups = np.where(mapped.scenes["trained"], 1, 2 * mapped.scenes["unfamiliar"])
    names = ["New", "Trained on", "Unlike anything in training"]
    return _named(groups, names, [ACCENT, DISTINCT[1], ATTENTION], "Other training scenes")


def palette(colouring: Colouring) -> tuple[list[str], NDArray[np.int64]]:
    """The colours, of which the first is for no group, and each scene's."""
    groups, count = colouring.groups, len(colouring.colours)
    return [NEUTRAL, *colouring.colours], np.where(groups == NONE, 0, groups % count + 1)
