"""The shipped model: simulated traffic, levelled by formula. `python -m odm.learning.starter`."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from odm.airspace.frame import Floats
from odm.airspace.indicators import INDICATORS, LEVEL_THRESHOLDS, formula_level, indicators
from odm.airspace.scenes import Scenes, build_scenes
from odm.airspace.simulator import SIMULATED_TIMES_S, random_airspace, with_airports
from odm.airspace.states import states_at
from odm.assets import STARTER
from odm.axis import Axis
from odm.imaging.encoding import ENCODING, Cells, cells_of
from odm.imaging.images import Images
from odm.learning.calibration import calibrate
from odm.learning.card import Gallery, ModelCard
from odm.learning.checkpoint import save
from odm.learning.evaluation import score
from odm.learning.examples import Context, Examples
from odm.learning.model import Model
from odm.learning.neighbours import elect, unit_length
from odm.learning.networks import embedding
from odm.learning.networks.cell_reader import read_factors
from odm.learning.networks.head import extent_of, plain_network
from odm.learning.networks.reading import Weights
from odm.learning.networks.scale import Scale, probabilities_of
from odm.learning.networks.terms import factor_terms
from odm.learning.settings import Settings

_READER_SEEDS = with_airports(range(1000))
_READER_TIMES_S = SIMULATED_TIMES_S[::5]
_READER_STEPS = 40_000
_GALLERY_SEEDS = with_airports(range(400))
_TEST_SEEDS = with_airports(range(1000, 1100))
_GALLERY_TIMES_S = SIMULATED_TIMES_S[7::15]
_UNIT_LOAD = 10.0  # in dynamic density, so that a busy scene's load is about 1
_NOISE = 0.005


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
        images=Images.joined([Images.drawn(scenes) for scenes in traffic]),
        encoding=ENCODING,
        indicators=np.concatenate(tables, dtype=np.float32),
        sectors=np.concatenate([[scenes.sector.name] * len(scenes) for scenes in traffic]),
        ticks=np.concatenate([scenes.times_s for scenes in traffic]),
        axis=Axis.TIME,
        levels=levels,
        votes=None,
        evaluable=np.ones(len(levels), dtype=bool),
        source="formula",
        contexts={s.sector.name: Context.of(s, s.aircraft) for s in traffic},
    )


def gallery_scenes() -> list[Scenes]:
    return [simulated_scenes(seed, _GALLERY_TIMES_S) for seed in _GALLERY_SEEDS]


def starter_around(reader: Weights) -> Model:
    """The network that reads the dynamic density off the image, and cuts it as the formula does."""
    from scipy.optimize import nnls

    traffic = gallery_scenes()
    gallery = formula_examples(traffic)
    assert gallery.indicators is not None
    factors = read_factors(reader, Cells.joined([cells_of(scenes) for scenes in traffic]))
    density = gallery.indicators[:, INDICATORS.index("dynamic_density")].astype(float)
    model = formula_model("cells", reader, gallery, factors, nnls(factors, density)[0])
    test = formula_examples([simulated_scenes(seed, _GALLERY_TIMES_S) for seed in _TEST_SEEDS])
    return model.with_scores(score(test.levels, model.assess_examples(test).levels))


def formula_model(
    backbone: str, reader: Weights, gallery: Examples, factors: Floats, density: Floats
) -> Model:
    """`density` are the weights that turn the gallery's `factors` into the dynamic density."""
    factor_weights = density / _UNIT_LOAD
    scale = Scale(1.0, np.array(LEVEL_THRESHOLDS) / _UNIT_LOAD, _NOISE)
    weights = plain_network(backbone, factor_weights, scale) | embedding.fit_patterns(factors)
    weights |= {name: values for name, values in reader.items() if name.startswith("reader.")}
    weights |= {
        "seen.largest": factors.max(axis=0),
        "seen.spread": factor_terms(factors).std(axis=0),
    }

    outputs = embedding.embed(
        scale.score(factors @ factor_weights), embedding.patterns(weights, factors)
    )
    embeddings, known = unit_length(outputs), np.arange(len(gallery)) < len(gallery) // 2
    levels, distances = elect(embeddings[~known], embeddings[known], gallery.levels[known])
    chances = partial(probabilities_of, scale.margins(factors[~known] @ factor_weights))
    return Model(
        ModelCard(
            gallery.encoding, "formula", backbone, Settings(), len(gallery), fine_tuned=False
        ),
        Gallery(embeddings, gallery.levels, gallery.sectors, gallery.ticks, gallery.axis),
        weights,
        calibrate(chances, levels, gallery.levels[~known], distances, extent_of(weights, factors)),
    )


def build_starter() -> Model:
    from odm.learning.fitting.pretraining import pretrain  # drawing a scene must not wait for torch

    traffic = (simulated_scenes(seed, _READER_TIMES_S) for seed in _READER_SEEDS)
    return starter_around(pretrain(traffic, _READER_STEPS, seed=0))


if __name__ == "__main__":
    starter = build_starter()
    save(starter, STARTER)
    accuracy = starter.card.scores["accuracy"]
    print(f"Wrote {STARTER}. It matches the formula in {accuracy:.1%} of new simulated scenes.")
