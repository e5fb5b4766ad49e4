"""Which flights make a scene's level: the model is asked again without each of them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from odm.airspace.scenes import Scenes, without_each
from odm.airspace.sectors import Sector
from odm.imaging.backdrop import Backdrop, Pixels
from odm.learning.model import Model
from odm.learning.networks.picture_reader import find_marks, reading_of

_MOST_MARKS = 120  # each one costs a reading of all the others


def contributions(model: Model, scene: Scenes) -> pd.Series:
    """By row of `scene.aircraft`, how far the unrounded level falls without it. Largest first."""
    if scene.aircraft.empty:
        return pd.Series(dtype=float)
    lacking = without_each(scene)
    aircraft = pd.concat(
        [lacking.aircraft, scene.aircraft.assign(scene=len(lacking))], ignore_index=True
    )
    with_whole = replace(scene.take(np.zeros(len(lacking) + 1)), aircraft=aircraft)
    score = model.assess_scenes(with_whole, in_sequence=False).score
    return pd.Series(score[-1] - score[:-1]).sort_values(ascending=False, kind="stable")


def heat(
    model: Model, picture: Pixels, name: str, backdrops: Sequence[Backdrop]
) -> list[tuple[float, float, float]]:
    """For each mark on a picture: how far the unrounded level falls without it, after its place.

    Places are shares of the picture's width and height.
    """
    marks = find_marks(model.reader_for(name, backdrops), picture, backdrops)
    marks = marks.take(np.argsort(-(marks.own + marks.changing_level))[:_MOST_MARKS])
    rows = np.arange(len(marks.at))
    lacking = [marks.take(rows != row) for row in rows]
    score = model.judge(reading_of([*lacking, marks]), Sector(name, ()), backdrops).score
    height, width = np.divide(picture.shape[:2], max(picture.shape[:2]))
    x, y = 0.5 + marks.at.real / width, 0.5 + marks.at.imag / height
    return list(zip(x.tolist(), y.tolist(), (score[-1] - score[:-1]).tolist(), strict=True))
