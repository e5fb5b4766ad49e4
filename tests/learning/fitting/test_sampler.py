import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.axis import Axis
from odm.learning.fitting.sampler import (
    balanced_batches,
    batches_of_runs,
    number_clusters,
    stretches,
)


def test_a_cluster_ends_at_a_change_of_level_or_sector_or_at_a_gap():
    sectors = np.array(list("AAAAAABB"))
    ticks = 60 * np.array([0, 1, 2, 3, 5, 6, 7, 8])
    levels = np.array([1, 1, 2, 2, 2, 2, 2, 2])
    expected = np.array([0, 0, 1, 1, 2, 2, 3, 3])
    order = np.random.default_rng(0).permutation(8)
    assert list(number_clusters(sectors[order], ticks[order], levels[order])) == list(
        expected[order]
    )


def test_slightly_irregular_times_are_no_gaps():
    ticks = np.array([0, 290, 610, 900, 9000])
    assert list(number_clusters(np.full(5, "A"), ticks, np.ones(5))) == [0, 0, 0, 0, 1]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 9), min_size=2, max_size=200), st.integers(4, 64))
def test_a_pass_has_every_scene_once_and_no_batch_of_one(clusters, size):
    ticks = np.arange(len(clusters))
    batches = batches_of_runs(np.array(clusters), ticks, size, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(ticks)
    assert min(map(len, batches)) >= 2


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 5), min_size=2, max_size=200), st.integers(4, 64))
def test_balanced_batches_share_every_level_evenly(levels, size):
    levels, ticks = np.array(levels), np.arange(len(levels))
    clusters = number_clusters(np.zeros(len(levels)), ticks, levels)
    batches = balanced_batches(clusters, ticks, levels, size, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(ticks)
    counts = np.array([np.bincount(levels[batch], minlength=6) for batch in batches])
    assert np.ptp(counts, axis=0).max() <= 1
    assert counts.sum(axis=1).min() >= 2


def test_batches_keep_neighbours_together_yet_mix_clusters():
    ticks = np.arange(640)
    for batch in batches_of_runs(ticks // 64, ticks, 32, np.random.default_rng(0)):
        assert np.mean(np.diff(batch) == 1) > 0.6
        assert len(set(batch // 64)) >= 3


def test_stretches_span_all_sectors_only_where_there_is_a_clock():
    sectors, ticks = np.repeat(["A", "B"], 200), np.tile(np.arange(200), 2)
    timed, numbered = (stretches(sectors, ticks, axis) for axis in Axis)
    assert list(timed[:200]) == list(timed[200:]) == list(np.arange(200) // 5)
    assert list(numbered) == list(np.arange(400) // 10)
