import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from odm.learning.neighbours import elect, jury, nearest, unit_length, vote
from odm.learning.networks.embedding import PATTERNS, bounded, embed


@pytest.mark.parametrize("count", [1, 7])
def test_nearest_matches_scikit_learn(count):
    new, gallery = np.split(unit_length(np.random.default_rng(0).normal(size=(400, 6))), [300])
    distances, rows = NearestNeighbors(metric="cosine").fit(gallery).kneighbors(new, count)
    found, apart = nearest(new, gallery, count)
    assert (found == rows).all()
    assert apart == pytest.approx(distances, abs=1e-6)


def test_nearer_neighbours_count_more_and_identical_ones_alike():
    # Distances of 0, 1, 1 and 2 leave weights of 2, 1, 1 and 0.
    gallery, levels = np.array([[1, 0], [0, 1], [0, -1], [-1, 0]]), np.array([1, 2, 3, 5])
    assert vote(gallery[:1], gallery, levels)[0] == pytest.approx([0.5, 0.25, 0.25, 0, 0], abs=1e-6)
    assert vote(gallery[:1], gallery[[0] * 4], levels)[0] == pytest.approx([1 / 3] * 3 + [0, 0])


def at(*scores):
    return unit_length(embed(np.array(scores, float), np.zeros((len(scores), PATTERNS))))


def test_a_rare_level_is_not_outvoted_from_afar():
    gallery, levels = at(*[4] * 30, 5, 5), np.array([4] * 30 + [5, 5])
    assert elect(at(4.4, 4.6), gallery, levels)[0].tolist() == [4, 5]


def test_the_neighbours_outvote_the_score():
    looks = np.zeros((61, PATTERNS))
    looks[40:, 0] = 0.3
    scenes = unit_length(embed(np.full(61, 3.0), looks))
    assert elect(scenes[[0, 60]], scenes[:60], np.repeat([3, 4], [40, 20]))[0].tolist() == [3, 4]


def test_the_scale_stands_in_for_a_level_without_scenes():
    assert elect(at(1, 2, 5), at(2, 2, 3), np.array([2, 2, 3]))[0].tolist() == [1, 2, 5]


@pytest.mark.parametrize("known", [10, 16, 60, 1000])
def test_a_jury_is_the_nearest_of_the_whole_gallery_whatever_their_corner(known):
    rng = np.random.default_rng(known)
    score = rng.uniform(1, 5, 1500 + known)
    score[::3] = score[::3].astype(int) + rng.normal(0.5, 0.03, len(score[::3]))  # between corners
    scenes = unit_length(embed(score, bounded(rng.normal(size=(len(score), PATTERNS)))))
    new, gallery = scenes[:1500], scenes[1500:]
    rows, expected = jury(new, gallery, equal=True)[0], nearest(new, gallery, 15)[0]
    np.testing.assert_array_equal(rows, expected)

    # More scenes look the same than a jury holds, so it matters which of them are taken.
    new[::50] = gallery[::20] = at(1)
    rows, expected = jury(new, gallery, equal=True)[0], nearest(new, gallery, 15)[0]
    np.testing.assert_array_equal(np.sort(rows), np.sort(expected))
