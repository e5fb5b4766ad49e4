import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.labels.queue import choose_scenes


def day(minutes=1000):
    """Two sectors, in which a tenth of the minutes are at level 5 and the rest at level 2."""
    minute = np.tile(np.arange(minutes), 2)
    level = np.where(minute // 20 % 10, 2, 5)
    return pd.DataFrame(
        {"sector": np.repeat(["A", "B"], minutes), "minute": minute, "level": level, "taken": False}
    )


def chosen(candidates, count, seed=0):
    return candidates.iloc[choose_scenes(candidates, count, np.random.default_rng(seed))]


def test_each_sector_and_level_gets_its_share():
    counts = chosen(day(), 100).groupby(["sector", "level"]).size()
    assert counts.tolist() == [45, 5, 45, 5]


def test_a_half_voted_campaign_is_balanced_too():
    assert 15 < (chosen(day(), 100)["sector"][:50] == "A").sum() < 35


def test_scenes_keep_apart_from_each_other_and_from_those_taken():
    candidates = day().assign(taken=lambda frame: frame["minute"] % 50 == 0)
    asked = pd.concat([chosen(candidates, 60), candidates[candidates["taken"]]])
    assert asked.sort_values("minute").groupby("sector")["minute"].diff().min() >= 5


def test_no_part_of_the_period_is_favoured():
    minutes = np.concatenate([chosen(day(), 50, seed)["minute"] for seed in range(40)])
    assert np.abs(np.bincount(minutes // 200) / len(minutes) - 0.2).max() < 0.03


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from("AB"), st.integers(0, 30), st.integers(0, 5), st.booleans())
    ),
    st.integers(0, 40),
)
def test_as_many_distinct_free_scenes_as_can_be_had(scenes, count):
    candidates = pd.DataFrame(scenes, columns=["sector", "minute", "level", "taken"])
    found = chosen(candidates, count)
    assert len(found) == min(count, sum(not taken for *_, taken in scenes))
    assert found.index.is_unique and not found["taken"].any()
