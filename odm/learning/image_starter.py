"""The shipped model for other people's images. `python -m odm.learning.image_starter`.

Its reader finds the aircraft, and its provisional level is as much of the formula as they show.
"""

from dataclasses import replace

import numpy as np

from odm.airspace.factors import FACTORS
from odm.airspace.indicators import LEVEL_THRESHOLDS
from odm.airspace.scenes import Scenes
from odm.airspace.states import steady_rate_fpm
from odm.assets import IMAGE_STARTER
from odm.imaging.encoding import extent_nm
from odm.imaging.png import FOREIGN
from odm.learning.checkpoint import save
from odm.learning.model import Model
from odm.learning.networks.picture_reader import DENSITY_UNIT, LOOKS, Marks, reading_of
from odm.learning.networks.reading import Weights
from odm.learning.starter import formula_examples, formula_model, gallery_scenes

_DISPLAYS = 20  # for each airspace
# The airspaces' seeds, whether it is the drill on signs, the steps and the learning rate.
_STAGES = ((range(900), False, 30_000, 2e-3), (range(900, 1600), True, 16_000, 1.2e-3))


def image_starter_around(reader: Weights) -> Model:
    traffic = gallery_scenes()
    factors = np.concatenate([reading_of(true_marks(scenes)).factors for scenes in traffic])
    density = DENSITY_UNIT * np.equal(FACTORS, "dynamic_density").astype(float)
    levels = np.searchsorted(LEVEL_THRESHOLDS, factors @ density, "right") + 1
    gallery = replace(formula_examples(traffic), encoding=FOREIGN, levels=levels)
    return formula_model("pictures", reader, gallery, factors, density)


def true_marks(scenes: Scenes) -> list[Marks]:
    """What a faultless reader would find on pictures of these scenes."""
    aircraft, (x_nm, y_nm, side_nm) = scenes.aircraft, extent_nm(scenes.sector)
    inside = aircraft["inside"].to_numpy(float)
    marks = Marks(
        ((aircraft["x_nm"] - x_nm) - 1j * (aircraft["y_nm"] - y_nm)).to_numpy() / side_nm,
        np.ones(len(inside)),
        inside,
        inside * (steady_rate_fpm(aircraft["vertical_rate"]) != 0),
        np.radians(aircraft["heading"].to_numpy(float)),
        np.zeros((len(inside), sum(LOOKS.values()))),
    )
    return [marks.take(aircraft["scene"].to_numpy() == scene) for scene in range(len(scenes))]


if __name__ == "__main__":
    from odm.learning.fitting.picture_pretraining import lessons, pretrain, untrained

    reader = untrained(seed=0)
    for seeds, drill, steps, rate in _STAGES:
        reader = pretrain(reader, list(lessons(seeds, _DISPLAYS, drill=drill)), steps, rate)
    save(image_starter_around(reader), IMAGE_STARTER)
    print(f"Wrote {IMAGE_STARTER}.")
