from dataclasses import replace

import numpy as np
import pytest

from odm.axis import Axis
from odm.errors import Refusal
from odm.learning.examples import check_trainable, split_by_time


def two_sectors(plots, axis):
    ticks = np.r_[0:60, 40:100]
    return replace(plots, sectors=np.repeat(["A", "B"], 60), ticks=ticks, axis=axis)


def test_timed_scenes_share_one_cut(plots):
    earlier, latest = split_by_time(two_sectors(plots, Axis.TIME), 0.5)
    assert (earlier.ticks.max(), latest.ticks.min(), len(latest)) == (49, 50, 60)


def test_numbered_sequences_are_each_cut(plots):
    _, latest = split_by_time(two_sectors(plots, Axis.NUMBER), 0.1)
    assert list(latest.ticks) == [*range(54, 60), *range(94, 100)]
    assert (latest.images[0] == plots.images[54]).all()


def test_nothing_need_be_held_out_but_not_everything_can(plots):
    assert [len(part) for part in split_by_time(plots, 0)] == [120, 0]
    with pytest.raises(Refusal, match="below 1"):
        split_by_time(plots, 30)


def test_too_few_labels_and_missing_levels_are_both_named():
    with pytest.raises(Refusal, match=r"at least 20 .*it has 3.* 1 \(Low\), 5 \(High\)"):
        check_trainable([2, 3, 4], all_levels=True)
    with pytest.raises(Refusal, match="it has 0"):
        check_trainable([], all_levels=False)
