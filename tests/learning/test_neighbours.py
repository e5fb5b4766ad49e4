import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from odm.learning.neighbours import nearest, unit_length, vote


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
    assert vote(gallery[:1], gallery[[0] * 4], levels)[0] == pytest.approx([0.25] * 3 + [0, 0.25])
