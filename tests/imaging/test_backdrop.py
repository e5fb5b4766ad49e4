import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from odm.imaging.backdrop import Backdrop, backdrops_of, fitting
from tests.screens import LIGHT, places, screen


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.sampled_from([7, 9, 21]), st.integers(0, 1000))
def test_the_backdrop_is_the_median(count, seed):
    pictures = np.random.default_rng(seed).integers(256, size=(count, 3, 401, 3), dtype=np.uint8)
    assert np.array_equal(Backdrop.of(list(pictures)).pixels, np.median(pictures, axis=0))


def test_each_theme_has_its_own_and_it_holds_no_traffic():
    dark = [screen(places(8, seed)) for seed in range(11)]
    light = [screen(places(8, seed), theme=LIGHT) for seed in range(9)]
    backdrops = backdrops_of([*light, *dark])
    assert np.array_equal(backdrops[0].pixels, screen([]))
    assert np.array_equal(fitting(backdrops, light[0]).pixels, screen([], theme=LIGHT))
