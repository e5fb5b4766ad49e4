"""The advice against every scheme that the rules allow, which is written out here anew."""

from itertools import groupby, product

import numpy as np
import pytest

from odm.analysis.schemes import Demand, Rules, best_scheme
from odm.errors import Refusal

# Of the sectors A, B, C, AB, BC and ABC.
PARTS = np.array([1, 1, 1, 2, 2, 3])
CONFIGURATIONS = np.array(
    [[0, 0, 0, 0, 0, 1], [0, 0, 1, 1, 0, 0], [1, 1, 1, 0, 0, 0], [1, 0, 0, 0, 1, 0]], bool
)


def demand(overloaded, seen=True, available=np.inf, first_min=0, members=CONFIGURATIONS, unseen=0):
    count = overloaded.shape[1]
    return Demand(
        60 * first_min,
        members,
        PARTS,
        np.broadcast_to(unseen, 6).astype(bool),
        overloaded.astype(float),
        np.broadcast_to(seen, count),
        np.broadcast_to(available, count),
    )


def random_case(seed):
    rng = np.random.default_rng(seed)
    mark = int(rng.choice([5, 10]))
    count = int(rng.integers(1, 6 * mark))
    rules = Rules(
        int(rng.choice([1, 2, 5, 30])), mark, int(rng.integers(1, 3 * mark)), rng.integers(3, 11)
    )
    busy = rng.random((6, 7)).repeat(10, axis=1)[:, :count] ** 3 * PARTS[:, None] / 2
    seen, start = np.ones(count, bool), rng.integers(count)
    seen[start : start + rng.choice([0, 0, 1, 15])] = False
    available = rng.choice([0, 1, 2, *[np.inf] * 6], 4).repeat(20)[:count]
    members = CONFIGURATIONS[rng.permutation(4)[: rng.integers(2, 5)]]
    unseen = np.array([1, 0, 0, 1, 0, 1]) * (rng.random() < 0.1)
    overloaded = rng.random((6, count)) < busy
    return demand(overloaded, seen, available, int(rng.integers(60)), members, unseen), rules


def allowed(case, rules):
    count, sizes = len(case.seen), case.members.sum(axis=1)
    block = (case.first_s // 60 + np.arange(count)) // rules.mark_min
    for choice in product(range(len(sizes)), repeat=np.ptp(block) + 1):
        scheme, start, before = np.array(choice)[block - block[0]], 0, sizes.max()
        for each, run in groupby(scheme.tolist()):
            length, window = len(list(run)), slice(start, start + rules.shortest_min)
            fitting = max([n for n in sizes if n <= case.available[window].min()], default=0)
            blind_merge = sizes[each] < min(before, fitting) and not case.seen[window].all()
            if length < min(rules.shortest_min, count) or blind_merge:
                break
            start, before = start + length, sizes[each]
        else:
            yield scheme


def figures(case, rules, scheme):
    """Lacking positions, swamped, position-minutes, overloaded, changes, blind positions."""
    opened, tens = case.members[scheme].T, (case.first_s // 60 + np.arange(len(scheme))) // 10
    positions, overloaded = opened.sum(axis=0), case.overloaded * case.seen
    swamped = (overloaded @ (tens[:, None] == tens) > rules.tolerated_min) | case.unseen[:, None]
    return (
        np.maximum(positions - case.available, 0).sum(),
        (opened * swamped).sum(axis=1) @ (PARTS - 1),
        positions[case.seen].sum(),
        overloaded[opened].sum(),
        np.count_nonzero(np.diff(scheme)),
        positions[~case.seen].sum(),
    )


@pytest.mark.parametrize("seeds", np.arange(160).reshape(4, -1))
def test_the_advice_equals_brute_force_and_nothing_beats_it_on_both_counts(seeds):
    for seed in seeds:
        case, rules = random_case(seed)

        def rank(numbers, weight=rules.weight):
            lacking, swamped, positions, overloaded, changes, blind = numbers
            return lacking, swamped, positions + weight * overloaded, overloaded, changes, -blind

        schemes, advice = list(allowed(case, rules)), best_scheme(case, rules)
        assert any(np.array_equal(advice, scheme) for scheme in schemes), seed
        own, others = figures(case, rules, advice), [figures(case, rules, s) for s in schemes]
        assert rank(own) == min(map(rank, others)), seed
        rivals = {other[2:4] for other in others if other[:2] == own[:2]} - {own[2:4]}
        assert not any(a <= own[2] and b <= own[3] for a, b in rivals), seed


def positions(case, **rules):
    """One figure for each ten minutes."""
    return "".join(map(str, case.members.sum(axis=1)[best_scheme(case, Rules(**rules))][::10]))


def tens(text, character):
    return np.repeat([each == character for each in text], 10)


@pytest.mark.parametrize(
    ("day", "expected"),
    [
        ("---###---", "111333111"),
        ("###...###", "333333333"),
        ("###......---", "333333333111"),
        ("---......###", "111333333333"),
        ("###-.....", "333333333"),
        ("...------", "333111111"),
        ("---......", "111111111"),
        ("......", "333333"),
        ("------#", "1111333"),
        ("#", "3"),
    ],
)
def test_a_minute_without_data_is_no_reason_to_merge(day, expected):
    """`#` overloads every combined sector, `-` none, and `.` has no data."""
    assert positions(demand(np.outer(PARTS > 1, tens(day, "#")), ~tens(day, "."))) == expected


def test_a_centre_is_not_merged_because_all_of_it_is_overloaded():
    peak = np.ones((6, 60))
    assert positions(demand(peak)) == "333333"
    assert positions(demand(peak, available=2)) == "222222"
    assert positions(demand(peak), tolerated_min=10) == "111111"


def test_with_too_few_positions_the_smallest_configuration_opens():
    available = np.where(tens("---000---", "0"), 0, np.inf)
    assert positions(demand(np.ones((6, 90)), available=available)) == "333111333"


@pytest.mark.parametrize("values", [{"weight": 0}, {"mark_min": 7}, {"shortest_min": 0}])
def test_senseless_rules_are_refused(values):
    with pytest.raises(Refusal):
        Rules(**values)
