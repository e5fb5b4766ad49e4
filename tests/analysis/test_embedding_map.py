from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.manifold import trustworthiness

from odm.analysis import embedding_map
from odm.analysis.embedding_map import anchors_of, fit, read_map
from odm.assets import IMAGE_STARTER, SHIPPED_MAPS, STARTER_MAP
from odm.errors import Refusal
from odm.learning.card import Gallery


@pytest.fixture(scope="module")
def shipped(starter):
    found = read_map(STARTER_MAP, starter.gallery)
    assert found, "The starter's map is stale. Run `python -m odm.analysis.embedding_map`."
    return found


@pytest.fixture(scope="module")
def embeddings(starter, simulated):
    return starter.assess(simulated.images, simulated.encoding).embeddings


def first(gallery, count):
    parts = (gallery.embeddings, gallery.levels, gallery.sectors, gallery.ticks)
    return Gallery(*(part[:count] for part in parts), gallery.axis)


def test_the_shipped_map_is_the_starters(shipped, starter):
    assert np.array_equal(shipped.anchors, anchors_of(starter))


def test_new_scenes_keep_their_neighbours(shipped, embeddings):
    assert trustworthiness(embeddings, shipped.place(embeddings)[0], n_neighbors=15) > 0.93


@settings(derandomize=True, deadline=None, max_examples=20)
@given(rows=st.lists(st.integers(0, 599), min_size=1, max_size=30))
def test_a_scene_keeps_its_place_in_any_company(shipped, embeddings, rows):
    for among_all, among_few in zip(
        shipped.place(embeddings), shipped.place(embeddings[rows]), strict=True
    ):
        np.testing.assert_allclose(among_few, among_all[rows], atol=1e-4)


def test_a_training_scene_lies_where_umap_put_it(shipped):
    assert np.median(np.abs(shipped.place(shipped.anchors)[0] - shipped.places)) < 0.01


def test_each_mean_lies_among_its_level(shipped, starter):
    places = shipped.place(starter.gallery.embeddings)[0]
    for level, mean in shipped.level_means(starter.gallery).items():
        around = cdist([mean], places)[0].argsort()[:15]
        assert np.median(starter.gallery.levels[around]) == level


def test_a_stale_or_damaged_map_counts_as_none(starter, tmp_path, monkeypatch):
    assert read_map(STARTER_MAP, first(starter.gallery, 100)) is None
    (tmp_path / "map").write_bytes(STARTER_MAP.read_bytes()[:-9])
    assert read_map(tmp_path / "map", starter.gallery) is None
    monkeypatch.setattr(embedding_map, "VERSION", embedding_map.VERSION + 1)
    assert read_map(STARTER_MAP, starter.gallery) is None


def test_the_image_starters_map_is_not_stale(image_starter):
    assert read_map(SHIPPED_MAPS[IMAGE_STARTER], image_starter.gallery)


def test_simulated_scenes_fill_a_small_gallery(starter):
    assert len(anchors_of(replace(starter, gallery=first(starter.gallery, 40)))) > 2000


def test_a_collapsed_model_is_refused(plot_model):
    same = np.tile(plot_model.gallery.embeddings[:1], (75, 1))
    collapsed = replace(plot_model, gallery=replace(plot_model.gallery, embeddings=same))
    with pytest.raises(Refusal, match="too few scenes apart"):
        fit(collapsed, lambda *_: None)
