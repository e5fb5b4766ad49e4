import numpy as np
import pytest

from odm.levels import LEVEL_COLOURS, LEVEL_INK, LEVELS


def luminance(colour):
    """As WCAG 2 defines it."""
    rgb = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("level", LEVELS)
def test_a_level_is_legible_on_its_colour_and_only_high_ones_are_warm(level):
    darker, lighter = sorted(map(luminance, (LEVEL_COLOURS[level], LEVEL_INK[level])))
    assert (lighter + 0.05) / (darker + 0.05) >= 4.5
    red, green, blue = bytes.fromhex(LEVEL_COLOURS[level][1:])
    assert (red > green > blue) if level >= 4 else (red < green < blue)
