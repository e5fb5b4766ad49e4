"""Screenshots of a made-up display, with the truth about each."""

import numpy as np
from PIL import Image, ImageDraw

from odm.axis import Axis
from odm.imaging.images import Images
from odm.learning.examples import Examples

SIZE = (520, 340)
DARK = {"ground": (16, 24, 32), "map": (60, 80, 100), "ink": (220, 230, 220), "odd": (255, 90, 200)}
LIGHT = {"ground": (240, 240, 230), "map": (170, 170, 190), "ink": (0, 20, 60), "odd": (150, 0, 0)}


def screen(places, odd=0, theme=DARK, outline=((60, 40), (470, 70), (430, 300), (90, 280))):
    """The first `odd` flights have another colour, which means nothing to an untaught reader."""
    picture = Image.new("RGB", SIZE, theme["ground"])
    pen = ImageDraw.Draw(picture)
    pen.polygon(outline, outline=theme["map"], width=2)
    for number, (x, y) in enumerate(places):
        ink, ahead = theme["odd" if number < odd else "ink"], np.exp(1j * (x + y))
        pen.rectangle([x - 3, y - 3, x + 3, y + 3], outline=ink)
        pen.line([x, y, x + 20 * ahead.real, y + 20 * ahead.imag], ink)
        pen.text((x + 10, y - 26), f"TST{x}\n{300 + y % 10 * 10}", ink, spacing=0)
    return np.asarray(picture)


def places(count, seed):
    """No two are nearer than their labels are wide."""
    rng = np.random.default_rng(seed)
    slots = rng.permutation(np.mgrid[30:480:70, 45:320:55].reshape(2, -1).T)[:count]
    return (slots + rng.integers(-12, 13, slots.shape)).tolist()


def screen_examples(count, name="SCREEN"):
    """Rated by a rule that no formula holds: a flight in the other colour counts as four."""
    rng = np.random.default_rng(1)
    flights, odd = rng.integers(3, 14, count), rng.integers(0, 4, count)
    levels = np.digitize(flights + 3 * odd, [7.5, 10.5, 13.5, 16.5]) + 1
    images = Images.lazy(lambda row: screen(places(flights[row], row), odd[row]), count)
    sectors, ticks, evaluable = np.full(count, name), np.arange(count), np.ones(count, bool)
    return Examples(
        images, "foreign", None, sectors, ticks, Axis.NUMBER, levels, None, evaluable, "file"
    )
