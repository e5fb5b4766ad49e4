"""The default hotspots against the bare test "level 4 or more".

python -m benchmarks hotspots          the Swiss day
python -m benchmarks hotspots choose   other defaults, on the demo alone
"""

import sys
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.workspaces import demo_caller, swiss_caller, whole_day
from odm.analysis.hotspots import Thresholds, in_words, stretches


def hot_minutes(level, rule):
    hot = np.zeros(len(level), bool)
    for first, stop in stretches(level, rule):
        hot[first:stop] = True
    return hot


def switches(on):
    return int(np.abs(np.diff(on.astype(int), prepend=0, append=0)).sum())


def delays_min(level, hot):
    """From the first minute of each run of five or more at level 5 until a hotspot is on."""
    five = sliding_window_view(level == 5, 5).all(axis=1)
    starts = np.flatnonzero(np.diff(five.astype(int), prepend=0) == 1)
    return [np.append(hot[start:], True).argmax() for start in starts]


def compare(levels, rule):
    hot, bare = [hot_minutes(level, rule) for level in levels], [level >= 4 for level in levels]
    ours, theirs = (sum(map(switches, on)) for on in (hot, bare))
    delays = np.concatenate([delays_min(*pair) for pair in zip(levels, hot, strict=True)])
    return (
        f"switches {ours}/{theirs} = {ours / theirs:.0%}, "
        f"minutes {np.sum(hot)}/{np.sum(bare)} = {np.sum(hot) / np.sum(bare):.2f}, "
        f"{np.sum(np.logical_and(hot, bare)) / np.sum(bare):.0%} of the bare minutes covered, "
        f"longest delay {delays.max():.0f} min in {len(delays)} stretches at level 5"
    )


def choose():
    levels = [each["level"] for each in whole_day(demo_caller())]
    for peak_min, sustained_min, calm_min in product((1, 2), (2, 3, 4), (2, 3, 4)):
        rule = Thresholds(peak_min=peak_min, sustained_min=sustained_min, calm_min=calm_min)
        print(f"{peak_min} {sustained_min} {calm_min}: {compare(levels, rule)}")


def report():
    rule, levels = Thresholds(), [each["level"] for each in whole_day(swiss_caller())]
    print(f"{in_words(rule)}\n{compare(levels, rule)}")
    changed = sum(
        hot_minutes(level[: i + 1], rule)[-1] != on
        for level in levels
        for i, on in enumerate(hot_minutes(level, rule))
    )
    print(f"Minutes whose state differs when all later ones are withheld: {changed}")


if __name__ == "__main__":
    choose() if sys.argv[1:] == ["choose"] else report()
