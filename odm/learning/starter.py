"""The shipped model: simulated traffic, levelled by formula. `python -m odm.learning.starter`."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from odm.airspace.indicators import formula_level, indicators
from odm.airspace.scenes import Scenes, build_scenes
from odm.airspace.simulator import SIMULATED_TIMES_S, random_airspace
from odm.airspace.states import states_at
from odm.assets import STARTER
from odm.axis import Axis
from odm.imaging.encoding import ENCODING, encode
from odm.learning.checkpoint import save
from odm.learning.evaluation import score
from odm.learning.examples import Examples
from odm.learning.model import Model
from odm.learning.settings import Settings

_READER_SEEDS = range(1000)
_READER_TIMES_S = SIMULATED_TIMES_S[::5]
_READER_STEPS = 40_000
_GALLERY_SEEDS = range(400)
_TEST_SEEDS = range(1000, 1100)
# Pairs of minutes, so that the intracluster loss has clusters to work on.
_GALLERY_TIMES_S = SIMULATED_TIMES_S[[10, 11, 40, 41, 70, 71, 100, 101]]


def starter_scene(sector: str, tick: int) -> Scenes:
    """An entry of the starter's gallery, simulated again from the seed in its sector's name."""
    return simulated_scenes(int(sector.removeprefix("SIM-")), [tick])


def simulated_scenes(seed: int, times_s: ArrayLike) -> Scenes:
    sector, reports = random_airspace(seed)
    return build_scenes(states_at(reports, times_s), sector, times_s)


def formula_examples(traffic: list[Scenes]) -> Examples:
    """These scenes, labelled with the formula's levels."""
    tables = [indicators(scenes) for scenes in traffic]
    levels = np.concatenate([formula_level(table) for table in tables])
    return Examples(
        images=np.concatenate([encode(scenes) for scenes in traffic]),
        encoding=ENCODING,
        indicators=np.concatenate(tables, dtype=np.float32),
        sectors=np.concatenate([[scenes.sector.name] * len(scenes) for scenes in traffic]),
        ticks=np.concatenate([scenes.times_s for scenes in traffic]),
        axis=Axis.TIME,
        levels=levels,
        soft=None,
        evaluable=np.ones(len(levels), dtype=bool),
        source="formula",
    )


def build_starter() -> Model:
    # Drawing a gallery scene must not wait for torch.
    from odm.learning.fitting.pretraining import pretrain
    from odm.learning.fitting.training import train_with_reader

    traffic = (simulated_scenes(seed, _READER_TIMES_S) for seed in _READER_SEEDS)
    reader = pretrain(traffic, _READER_STEPS, seed=0)
    gallery, test = (
        formula_examples([simulated_scenes(seed, _GALLERY_TIMES_S) for seed in seeds])
        for seeds in (_GALLERY_SEEDS, _TEST_SEEDS)
    )
    model = train_with_reader(gallery, Settings(holdout=0), reader, on_epoch=None)
    scores = score(test.levels, model.assess(test.images, ENCODING).levels)
    return replace(model, card=replace(model.card, fine_tuned=False, scores=scores))


if __name__ == "__main__":
    starter = build_starter()
    save(starter, STARTER)
    accuracy = starter.card.scores["accuracy"]
    print(f"Wrote {STARTER}. It matches the formula in {accuracy:.1%} of new simulated scenes.")
