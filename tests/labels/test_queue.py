import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.axis import Axis
from odm.labels.queue import choose_scenes


def day(minutes=1500, sectors=("A", "B"), seed=0):
    rng, size = np.random.default_rng(seed), minutes * len(sectors)
    return {
        "sectors": np.repeat(sectors, minutes),
        "ticks": np.tile(1_780_000_020 + 60 * np.arange(minutes), len(sectors)),
        "axis": Axis.TIME,
        "embeddings": rng.normal(size=(size, 4)),
        "probabilities": rng.dirichlet(np.ones(5), size),
    }


def closest_minutes(candidates, positions):
    ticks = pd.Series(candidates["ticks"][positions], candidates["sectors"][positions])
    return ticks.sort_values().groupby(level=0).diff().min() / 60


def instructive(candidates, count=100):
    chosen = choose_scenes(**candidates, count=count, seed=0)
    return chosen.loc[~chosen["random"], "position"].to_numpy()


def test_the_latest_fifth_of_a_campaign_is_random_and_the_order_shuffled():
    candidates = day()
    chosen = choose_scenes(**candidates, count=200, seed=0)
    in_time = chosen.iloc[np.argsort(candidates["ticks"][chosen["position"]])]
    assert in_time["random"].iloc[-40:].all()
    assert in_time["random"].iloc[:-40].sum() == 20
    assert 0.15 < chosen["random"][:100].mean() < 0.45


def test_the_random_scenes_owe_nothing_to_the_model():
    one, other = (choose_scenes(**day(seed=model), count=100, seed=5) for model in (0, 1))
    assert set(one["position"][one["random"]]) == set(other["position"][other["random"]])
    assert set(one["position"]) != set(other["position"])


def test_the_seed_decides():
    first, again, other = (choose_scenes(**day(), count=50, seed=seed) for seed in (1, 1, 2))
    assert first.equals(again)
    assert not first.equals(other)


@pytest.mark.parametrize(("count", "apart"), [(100, 5), (1000, 2), (2500, 1)])
def test_scenes_stay_as_far_apart_as_there_is_room_for(count, apart):
    candidates = day()
    chosen = choose_scenes(**candidates, count=count, seed=0)
    assert closest_minutes(candidates, chosen["position"]) == apart


def test_taken_scenes_and_their_neighbours_are_left_alone():
    candidates = day()
    taken = np.arange(3000) % 20 == 0
    chosen = choose_scenes(**candidates, count=100, seed=0, taken=taken)
    assert closest_minutes(candidates, [*chosen["position"], *np.flatnonzero(taken)]) >= 2


def test_uncertain_scenes_are_preferred():
    candidates = day()
    unsure = np.arange(3000) % 4 == 0
    candidates["probabilities"] = np.where(unsure[:, None], [0.55, 0.45, 0, 0, 0], np.eye(5)[0])
    assert unsure[instructive(candidates)].mean() > 0.6


def test_a_rare_level_gets_more_than_its_share():
    candidates = day()
    rare = np.arange(3000) % 50 == 0
    candidates["probabilities"] = np.eye(5)[np.where(rare, 4, 1)]
    assert 0.08 < rare[instructive(candidates)].mean() < 0.5


def test_unusual_scenes_are_preferred_to_many_alike():
    candidates = day()
    unusual = np.arange(3000) % 10 == 0
    candidates["embeddings"][~unusual] *= 0.01
    assert unusual[instructive(candidates)].mean() > 0.5


def test_numbered_sequences_each_have_their_own_end():
    candidates = day(500) | {"ticks": np.r_[0:500, 9000:9500], "axis": Axis.NUMBER}
    chosen = choose_scenes(**candidates, count=100, seed=0)
    late = chosen[chosen["position"] % 500 >= 400]
    assert len(late) == 20
    assert late["random"].all()
    assert set(late["position"] // 500) == {0, 1}


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 40), st.booleans()), max_size=40),
    st.integers(0, 50),
    st.booleans(),
)
def test_as_many_distinct_free_scenes_as_can_be_had_even_without_a_model(scenes, count, timed):
    sectors, minutes, taken = (np.array([scene[i] for scene in scenes]) for i in range(3))
    size = len(scenes)
    blank = np.zeros((size, 1)), np.full((size, 5), 0.2)
    chosen = choose_scenes(
        sectors, 60 * minutes, Axis.of(timed=timed), *blank, count, seed=0, taken=taken
    )
    assert len(chosen) == chosen["position"].nunique() == min(count, size - taken.sum())
    assert not taken[chosen["position"]].any()
