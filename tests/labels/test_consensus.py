import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.errors import Refusal
from odm.labels.consensus import METHODS, consensus
from tests.data import SWISS

PROBABILITIES = ["p1", "p2", "p3", "p4", "p5"]


def table(rows):
    return pd.DataFrame(rows, columns=["scene", "rater", "level"])


def one_scene(*levels):
    return table([(7, f"r{i}", level) for i, level in enumerate(levels)])


@pytest.mark.parametrize(
    ("levels", "expected", "disputed"),
    [
        ((3,), 3, False),
        ((2, 2, 3), 2, False),
        ((1, 1, 5), 1, True),
        ((1, 2, 5), 2, True),
        ((2, 3), 3, True),
        ((1, 5), 5, True),
        ((1, 1, 2, 4, 4), 1, True),
        ((1, 2, 2, 3, 3), 2, True),
    ],
)
def test_majority_with_its_tie_rule(levels, expected, disputed):
    label = consensus(one_scene(*levels), "majority").labels.loc[7]
    assert (label["level"], label["disputed"], label["votes"]) == (expected, disputed, len(levels))


def test_strangers_who_disagree_meet_in_the_middle():
    assert consensus(one_scene(2, 4)).labels["level"].tolist() == [3]
    assert consensus(one_scene(1, 2, 3)).labels["level"].tolist() == [2]


ballots = st.dictionaries(
    st.tuples(st.integers(0, 12), st.sampled_from("abcd")), st.integers(1, 5), min_size=1
)


@pytest.mark.parametrize("method", METHODS)
@settings(derandomize=True, deadline=None, max_examples=25)
@given(ballots)
def test_any_votes_give_a_label_within_their_range_whatever_their_order(method, cast):
    votes = table([(*key, level) for key, level in cast.items()])
    result = consensus(votes, method)
    labels, by_scene = result.labels, votes.groupby("scene")["level"]
    assert labels["level"].between(by_scene.min(), by_scene.max()).all()
    chances = labels[PROBABILITIES].to_numpy()
    assert chances.sum(axis=1) == pytest.approx(1)
    assert (chances[np.arange(len(labels)), labels["level"] - 1] == chances.max(axis=1)).all()
    assert result.raters["weight"].mean() == pytest.approx(1)
    pd.testing.assert_frame_equal(consensus(votes[::-1], method).labels, labels)


@pytest.fixture(scope="module")
def panel():
    """Votes of raters with known habits, and the truth."""
    rng = np.random.default_rng(1)
    truth = rng.uniform(0.5, 5.5, 600)
    habits = {"fair": (0, 0), "high": (0.6, 0), "low": (-0.6, 0), "careless": (0, 0.6)}
    parts = []
    for rater, (bias, lapses) in habits.items():
        level = np.clip(np.round(rng.normal(truth + bias, 0.3)), 1, 5).astype(int)
        level = np.where(rng.random(600) < lapses, rng.integers(1, 6, 600), level)
        parts.append(pd.DataFrame({"scene": range(600), "rater": rater, "level": level}))
    return pd.concat(parts).sample(frac=0.75, random_state=0), truth.round()


def test_the_raters_habits_are_found(panel):
    raters = consensus(panel[0]).raters
    assert raters["bias"][["low", "fair", "high"]].tolist() == pytest.approx(
        [-0.6, 0, 0.6], abs=0.15
    )
    assert raters["weight"]["careless"] < raters["weight"].drop("careless").min() / 3
    assert raters["agreement"].idxmax() == "fair"


def test_knowing_the_raters_beats_the_majority(panel):
    votes, truth = panel
    levels = {method: consensus(votes, method).labels["level"] for method in METHODS}
    right = {method: (level == truth[level.index]).mean() for method, level in levels.items()}
    assert right["reliability"] > right["majority"] + 0.05


def test_even_a_biased_raters_lone_vote_keeps_its_level(panel):
    votes = pd.concat([panel[0], table([(1000, "high", 3), (1001, "careless", 5)])])
    assert consensus(votes).labels["level"][[1000, 1001]].tolist() == [3, 5]


@pytest.mark.parametrize("method", METHODS)
def test_somebody_who_votes_alone_is_not_judged(method):
    levels = [1, 1, 1, 1, 2, 5, 3]
    result = consensus(table([(i, "solo", level) for i, level in enumerate(levels)]), method)
    assert result.labels["level"].tolist() == levels
    assert not result.labels["disputed"].any()
    assert result.raters[["bias", "agreement"]].isna().all(axis=None)


@pytest.mark.parametrize("method", METHODS)
def test_no_votes_give_no_labels(method):
    result = consensus(table([]), method)
    assert result.labels.empty
    assert result.raters.empty
    assert list(result.labels) == ["level", *PROBABILITIES, "votes", "disputed"]


def test_an_unknown_method_or_level_is_refused():
    with pytest.raises(Refusal, match="reliability or majority"):
        consensus(one_scene(3), "mean")
    with pytest.raises(Refusal, match="1 to 5"):
        consensus(one_scene(0))


def test_the_simulated_swiss_panel():
    scenes = pd.read_csv(SWISS / "reference.csv").rename_axis("scene").reset_index()
    votes = pd.read_csv(SWISS / "votes.csv").merge(scenes[["sector", "time", "scene"]])
    result = consensus(votes)
    assert (result.labels["level"] == scenes["level"]).mean() >= 0.82
    errors = (votes["level"] - votes["scene"].map(scenes["level"])).abs()
    assert result.raters["weight"].idxmin() == errors.groupby(votes["rater"]).mean().idxmax()


def test_a_lone_vote_is_not_drawn_towards_the_commonest_level():
    votes = pd.DataFrame({"scene": range(21), "rater": "a", "level": [3] * 20 + [5]})
    assert consensus(votes).labels.loc[20, "p5"] == 1
