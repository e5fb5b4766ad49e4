from functools import partial

import numpy as np
import pytest

from odm.learning.calibration import calibrate, level_range
from odm.learning.networks.scale import probabilities_of


def level_of(margins):
    return 1 + (margins <= 0).sum(axis=1)


def test_a_range_grows_towards_the_likelier_side_and_stops_at_the_ends():
    probabilities = np.array(
        [[0, 0.1, 0.6, 0.3, 0], [0.95, 0.05, 0, 0, 0], [0, 0.1, 0.2, 0.3, 0.4]]
    )
    low, high = level_range(probabilities, np.array([3, 1, 5]), 0.85)
    assert list(zip(low, high, strict=True)) == [(3, 4), (1, 1), (3, 5)]


@pytest.mark.parametrize("noise", [1, 2.5])
def test_calibration_finds_the_noise_and_covers_nine_in_ten_new_scenes(noise):
    rng = np.random.default_rng(0)
    margins = np.array([4, 8, 12, 16]) - rng.uniform(0, 20, (6000, 1))
    truth = level_of(margins + rng.logistic(0, noise, (6000, 1)))
    given, unused = level_of(margins), np.ones(1)
    at = partial(probabilities_of, margins[:3000])
    found = calibrate(at, given[:3000], truth[:3000], unused, unused)
    assert found.blur == pytest.approx(noise, rel=0.1)
    low, high = level_range(probabilities_of(margins, found.blur), given, found.range_mass)
    assert np.mean(((low <= truth) & (truth <= high))[3000:]) == pytest.approx(0.9, abs=0.02)
