from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from odm.errors import Refusal
from odm.learning.evaluation import count_baseline, score

LEVEL = st.integers(1, 5)


def test_scores_by_hand():
    scores = score([1, 1, 2, 5], [1, 2, 2, 2])
    assert (scores["scenes"], scores["accuracy"], scores["mae"]) == (4, 0.5, 1.0)
    assert scores["f1"] == pytest.approx((2 / 3 + 1 / 2 + 0) / 3)
    assert scores["confusion"][4] == [0, 1, 0, 0, 0]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(LEVEL, LEVEL), min_size=1, max_size=40))
def test_f1_and_the_interval_match_scikit_learn_and_scipy(pairs):
    truth, predicted = np.array(pairs).T
    scores = score(truth, predicted)
    interval = binomtest(int((truth == predicted).sum()), len(pairs)).proportion_ci(method="wilson")
    assert scores["f1"] == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert (scores["accuracy_low"], scores["accuracy_high"]) == pytest.approx(interval, abs=1e-6)


def test_no_scenes_give_no_score():
    with pytest.raises(Refusal):
        score([], [])


def test_an_unseen_count_takes_the_nearest_seen_ones_level():
    assert list(count_baseline([2, 10, 20], [1, 3, 5], [0, 5, 7, 99])) == [1, 1, 3, 5]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), LEVEL), min_size=1, max_size=30))
def test_no_rising_staircase_beats_the_count_baseline(pairs):
    counts, levels = np.array(pairs).T
    staircases = np.array(list(combinations_with_replacement(range(1, 6), 4)))
    best = (staircases[:, counts] == levels).sum(axis=1).max()
    assert (count_baseline(counts, levels, counts) == levels).sum() == best
