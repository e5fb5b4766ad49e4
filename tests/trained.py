"""Fixtures: labelled scenes, and models that have learnt from them."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from odm.airspace.simulator import SIMULATED_TIMES_S
from odm.assets import IMAGE_STARTER, STARTER
from odm.axis import Axis
from odm.imaging.images import Images
from odm.learning.checkpoint import load
from odm.learning.examples import Examples
from odm.learning.fitting.training import train
from odm.learning.settings import Settings
from odm.learning.starter import formula_examples, simulated_scenes
from tests.screens import screen_examples


@pytest.fixture(scope="session")
def starter():
    return load(STARTER)


@pytest.fixture(scope="session")
def traffic():
    """600 scenes from seeds that the starter has not seen."""
    return [simulated_scenes(seed, SIMULATED_TIMES_S[::6]) for seed in range(5000, 5030)]


@pytest.fixture(scope="session")
def simulated(traffic):
    return formula_examples(traffic)


@pytest.fixture(scope="session")
def plots():
    """Somebody else's images: dark dots on white, six for each level, in runs of three."""
    rng = np.random.default_rng(0)
    levels = np.tile(np.repeat([1, 2, 3, 4, 5], 3), 8)
    images = []
    for level in levels:
        image = Image.new("RGB", (224, 224), "white")
        for x, y in rng.integers(10, 210, (6 * level, 2)).tolist():
            ImageDraw.Draw(image).ellipse([x, y, x + 6, y + 6], fill="navy")
        images.append(np.asarray(image))
    count = len(levels)
    sectors, ticks, evaluable = np.full(count, "A"), np.arange(count), np.ones(count, bool)
    return Examples(
        Images.of(images),
        "foreign",
        None,
        sectors,
        ticks,
        Axis.NUMBER,
        levels,
        None,
        evaluable,
        "file",
    )


@pytest.fixture(scope="session")
def plot_model(plots, starter):
    return train(plots.take(np.arange(75)), Settings("small", epochs=8), starter).model


@pytest.fixture(scope="session")
def image_starter():
    return load(IMAGE_STARTER)


@pytest.fixture(scope="session")
def screens():
    return screen_examples(160)


@pytest.fixture(scope="session")
def screen_model(screens, image_starter):
    return train(screens.take(np.arange(110)), Settings(epochs=3), image_starter).model
