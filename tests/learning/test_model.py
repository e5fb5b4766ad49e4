from dataclasses import asdict

import numpy as np
import pytest

from odm.airspace.scenes import without_each
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, encode
from odm.learning.fitting.training import train
from odm.learning.settings import Settings
from odm.learning.starter import formula_examples
from tests.traffic import flight, scene_at_noon


@pytest.fixture(params=[("starter", "simulated"), ("plot_model", "plots")], ids=["cells", "small"])
def pair(request):
    return map(request.getfixturevalue, request.param)


def test_a_result_does_not_depend_on_the_batch(pair):
    model, examples = pair
    together = asdict(model.assess(examples.images.take(slice(100)), examples.encoding))
    for row in (0, 37, 99):
        alone = asdict(model.assess(examples.images.take([row]), examples.encoding))
        for name, values in alone.items():
            np.testing.assert_allclose(values[0], together[name][row], atol=1e-9, err_msg=name)


def test_an_assessment_hangs_together(pair):
    model, examples = pair
    given = model.assess(examples.images, examples.encoding)
    assert np.linalg.norm(given.embeddings, axis=1) == pytest.approx(1, abs=1e-5)
    assert given.probabilities.sum(axis=1) == pytest.approx(1)
    assert ((given.low <= given.levels) & (given.levels <= given.high)).all()
    assert np.abs(given.score.clip(max=5) - given.levels).max() < 1
    assert given.unfamiliar.mean() < 0.05


def test_no_images_give_an_empty_assessment(pair):
    model, examples = pair
    given = model.assess(examples.images.take(slice(0)), examples.encoding)
    assert given.embeddings.shape == (0, model.gallery.embeddings.shape[1])


def test_another_encoding_is_refused_with_the_way_out(starter, plots):
    with pytest.raises(Refusal, match=r"from elsewhere.*train a model"):
        starter.assess(plots.images, "foreign")


def test_traffic_about_to_enter_an_empty_sector_raises_its_level(starter):
    inbound = [flight(-65, y, altitude=35_000) for y in range(-50, 50, 4)]
    assert starter.assess(encode(scene_at_noon(*inbound)), ENCODING).levels[0] > 1
    assert starter.assess(encode(scene_at_noon(flight(500, 500))), ENCODING).levels[0] == 1


def test_the_flights_in_conflict_raise_the_score_most(starter):
    scene = scene_at_noon(flight(-10), flight(10, heading=270), flight(0, 40), flight(0, -40))
    whole = starter.assess(encode(scene), ENCODING).score
    drops = whole - starter.assess(encode(without_each(scene)), ENCODING).score
    assert drops[:2].min() > 2 * drops[2:].max() > 0


@pytest.fixture(scope="module")
def upper(traffic, starter):
    """A model of four upper sectors."""
    high = [scenes for scenes in traffic if scenes.sector.floor_ft > 30_000][:4]
    return train(formula_examples(high), Settings(epochs=2), starter).model


def test_one_factor_beyond_the_training_scenes_is_unfamiliar(upper):
    swarm = [flight(x, y, heading=x * y) for x in range(-40, 41, 12) for y in range(-40, 41, 12)]
    given = upper.assess(encode(scene_at_noon(*swarm)), ENCODING)
    assert (given.levels[0], given.unfamiliar[0]) == (5, True)


def test_nine_in_ten_scenes_of_another_kind_of_airspace_are_unfamiliar(upper, traffic):
    low = formula_examples([scenes for scenes in traffic if scenes.sector.ceiling_ft < 25_000])
    assert upper.assess_examples(low).unfamiliar[low.indicators[:, 0] > 0].mean() > 0.9


def test_a_photograph_is_unfamiliar_to_a_model_of_plots(plot_model):
    noise = np.random.default_rng(0).integers(256, size=(1, 224, 224, 3), dtype=np.uint8)
    assert plot_model.assess(noise, "foreign").unfamiliar[0]
