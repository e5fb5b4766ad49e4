from dataclasses import asdict

import numpy as np
import pytest

from odm.airspace.indicators import INDICATORS
from odm.airspace.scenes import without_each
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, encode
from odm.learning.fitting.training import train
from odm.learning.settings import Settings
from tests.traffic import flight, scene_at_noon


@pytest.fixture(params=["cells", "small"])
def pair(request, starter, simulated, plot_model, plots):
    return (starter, simulated) if request.param == "cells" else (plot_model, plots)


def test_a_result_does_not_depend_on_the_batch(pair):
    model, examples = pair
    together = asdict(model.assess(examples.images[:100], examples.encoding))
    for row in (0, 37, 99):
        alone = asdict(model.assess(examples.images[row : row + 1], examples.encoding))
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
    given = model.assess(examples.images[:0], examples.encoding)
    assert given.embeddings.shape == (0, model.gallery.embeddings.shape[1])


def test_another_encoding_is_refused_with_the_way_out(starter, plots):
    with pytest.raises(Refusal, match=r"'foreign'.*odm train"):
        starter.assess(plots.images, "foreign")


def test_an_empty_sector_is_level_one_even_with_traffic_on_its_way(starter):
    inbound = [flight(-65, y, altitude=35_000) for y in range(-50, 50, 4)]
    given = starter.assess(encode(scene_at_noon(*inbound)), ENCODING)
    assert (given.levels[0], given.confidence[0], given.high[0]) == (1, 1, 1)


def test_the_flights_in_conflict_raise_the_score_most(starter):
    scene = scene_at_noon(flight(-10), flight(10, heading=270), flight(0, 40), flight(0, -40))
    whole = starter.assess(encode(scene), ENCODING).score
    drops = whole - starter.assess(encode(without_each(scene)), ENCODING).score
    assert drops[:2].min() > 2 * drops[2:].max() > 0


def test_one_factor_beyond_the_training_scenes_is_unfamiliar(simulated, starter):
    steady = simulated.take(simulated.indicators[:, INDICATORS.index("climbing")] <= 1)
    model = train(steady, Settings(epochs=2), starter)
    for rate, unfamiliar in ((0, False), (1500, True)):
        scene = scene_at_noon(*(flight(0, y, rate=rate) for y in range(-45, 46, 30)))
        assert model.assess(encode(scene), ENCODING).unfamiliar[0] == unfamiliar


def test_traffic_far_beyond_the_training_scenes_is_unfamiliar(simulated, starter):
    calm = simulated.take(np.flatnonzero(simulated.indicators[:, -1] < 22)[::3])
    swarm = [flight(x, y, heading=x * y) for x in range(-40, 41, 12) for y in range(-40, 41, 12)]
    model = train(calm, Settings(epochs=2), starter)
    given = model.assess(encode(scene_at_noon(*swarm)), ENCODING)
    assert (given.levels[0], given.unfamiliar[0]) == (5, True)


def test_a_photograph_is_unfamiliar_to_a_model_of_plots(plot_model):
    noise = np.random.default_rng(0).integers(256, size=(1, 224, 224, 3), dtype=np.uint8)
    assert plot_model.assess(noise, "foreign").unfamiliar[0]
