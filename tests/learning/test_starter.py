import subprocess
import sys

import numpy as np
import pytest

from odm.airspace.factors import FACTORS, factors
from odm.airspace.indicators import formula_level, indicators
from odm.assets import STARTER
from odm.imaging.encoding import ENCODING, Cells, cells_of, encode
from odm.learning.fitting.pretraining import pretrain
from odm.learning.networks.cell_reader import read_factors
from odm.learning.starter import starter_scene


def fit_by_factor(weights, traffic):
    read = read_factors(weights, Cells.joined([cells_of(scenes) for scenes in traffic]))
    exact = np.concatenate([factors(scenes) for scenes in traffic])
    return {name: np.corrcoef(read[:, i], exact[:, i])[0, 1] for i, name in enumerate(FACTORS)}


def test_the_starter_is_small_and_says_where_its_labels_came_from(starter):
    assert STARTER.stat().st_size < 10e6
    assert starter.card.source == "formula"


def test_the_starter_follows_its_formula_on_new_airspace(starter, simulated):
    assert np.mean(starter.assess(simulated.images, ENCODING).levels == simulated.levels) > 0.97


def test_the_starter_reads_every_factor(starter, traffic):
    """Fails when a factor or a pixel changes its meaning and the starter is not rebuilt."""
    assert [name for name, r in fit_by_factor(starter.weights, traffic).items() if r < 0.99] == []


@pytest.mark.parametrize("row", [0, 1234, -1])
def test_a_gallery_scene_comes_back_from_its_seed(starter, row):
    gallery = starter.gallery
    scene = starter_scene(gallery.sectors[row], gallery.ticks[row])
    assert formula_level(indicators(scene))[0] == gallery.levels[row]
    embedding = starter.assess(encode(scene), ENCODING).embeddings[0]
    assert embedding == pytest.approx(gallery.embeddings[row], abs=0.01)


def test_pretraining_learns_what_no_single_pixel_shows(traffic):
    untrained, trained = (
        fit_by_factor(pretrain(traffic[:20], steps, seed=0), traffic[20:]) for steps in (1, 600)
    )
    assert untrained["near_boundary"] < 0.9 < trained["near_boundary"]


def test_assessing_with_the_starter_loads_no_heavy_library():
    script = """
import sys, numpy
from odm.assets import STARTER
from odm.learning.checkpoint import load
model = load(STARTER)
model.assess(numpy.zeros((1, 224, 224, 3), "uint8"), model.card.encoding)
print({"torch", "scipy", "sklearn"} & set(sys.modules))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60).strip()
        == "set()"
    )
