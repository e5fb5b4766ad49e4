import numpy as np
import pandas as pd
import pytest

from odm.labels.agreement import one_against_the_rest, ordinal_alpha


def table(*raters):
    """One string a rater, one character a scene, and a dot where there is no vote."""
    rows = [
        (scene, str(rater), int(level))
        for rater, levels in enumerate(raters)
        for scene, level in enumerate(levels)
        if level != "."
    ]
    return pd.DataFrame(rows, columns=["scene", "rater", "level"])


def test_krippendorffs_own_example():
    # Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability" (2011).
    votes = table("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert ordinal_alpha(votes) == pytest.approx(0.815, abs=0.0005)


def test_on_two_levels_it_is_the_nominal_alpha():
    # 4 of 10 scenes disagree, with 14 and 6 votes for the levels: 1 - 19 * 4 / (14 * 6).
    assert ordinal_alpha(table("1211111121", "2221121111")) == pytest.approx(1 - 76 / 84)


def test_full_agreement_is_1_and_a_near_miss_costs_less_than_a_far_one():
    assert ordinal_alpha(table("12345", "12345")) == 1
    assert ordinal_alpha(table("123451", "123452")) > ordinal_alpha(table("123451", "123455"))


@pytest.mark.parametrize("raters", [(), ("12345",), ("12..", "..34"), ("3331", "333.")])
def test_it_is_undefined_without_differing_votes_to_compare(raters):
    assert ordinal_alpha(table(*raters)) is None


def test_one_rater_against_the_rest_by_hand():
    # 3 and 3 each stand halfway from the others' 3.5, 4 misses, and the lone 1 does not count.
    votes = np.array([[3, 3, 4], [2, 0, 2], [1, 0, 0]], np.int8)
    assert one_against_the_rest(votes) == (0.5 + 0.5 + 0 + 1 + 1) / 5
    assert one_against_the_rest(votes[2:]) is None
