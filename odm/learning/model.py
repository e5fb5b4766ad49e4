"""A trained model, and what it makes of images."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, SIZE_PX, count_aircraft
from odm.learning import neighbours
from odm.learning.calibration import Calibration, level_range
from odm.learning.card import Gallery, ModelCard
from odm.learning.networks import cell_network, scale
from odm.learning.networks.cell_network import Floats, Weights
from odm.levels import LEVELS

if TYPE_CHECKING:
    from odm.learning.networks.backbones import Embedder

# Embeddings before normalising, extents, levels, probabilities and scores.
_Judgement = tuple[Floats, Floats, NDArray[np.int64], Floats, Floats]


@dataclass(frozen=True)
class Prediction:
    """One row an image."""

    embeddings: NDArray[np.float32]  # of unit length
    levels: NDArray[np.int64]
    probabilities: Floats  # N × 5
    confidence: Floats  # the probability of the level given
    low: NDArray[np.int64]  # `low` to `high` holds the label nine times in ten
    high: NDArray[np.int64]
    unfamiliar: NDArray[np.bool_]  # unlike anything in training
    score: Floats  # the level before rounding


@dataclass(frozen=True, eq=False)
class Model:
    card: ModelCard
    gallery: Gallery
    weights: Weights
    calibration: Calibration

    def with_scores(self, scores: dict[str, Any]) -> "Model":
        return replace(self, card=replace(self.card, scores=scores))

    def embed(self, images: NDArray[np.uint8]) -> Floats:
        """The network's output, before normalising."""
        if self.card.backbone == "cells":
            factors = cell_network.read_factors(self.weights, images)
            return cell_network.embed(self.weights, factors, self._scale.score(factors))
        from odm.learning.networks.backbones import embed

        return embed(self._network, images)

    def assess(self, images: NDArray[np.uint8], encoding: str) -> Prediction:
        """Assess N × 224 × 224 × 3 images. No image's result depends on the others."""
        if encoding != self.card.encoding:
            raise Refusal(
                f"This model reads images in the encoding '{self.card.encoding}', and these are "
                f"in '{encoding}'. Train one on them: label some, then use the Models page, "
                "or run `odm dataset build NAME` and `odm train NAME --name MODEL`."
            )
        if images.shape[1:] != (SIZE_PX, SIZE_PX, 3) or images.dtype != np.uint8:
            raise ValueError(f"images must be uint8, N × {SIZE_PX} × {SIZE_PX} × 3")
        judge = self._by_scale if self.card.backbone == "cells" else self._by_neighbours
        outputs, extent, levels, probabilities, score = judge(images)
        embeddings = neighbours.unit_length(outputs)
        distance = neighbours.nearest(embeddings, self.gallery.embeddings, 1)[1][:, 0]
        unfamiliar = distance > self.calibration.farthest
        unfamiliar |= extent > self.calibration.largest_extent

        if encoding == ENCODING:
            # An empty sector is level 1 by definition, whatever the labels happened to cover.
            empty = count_aircraft(images) == 0
            levels[empty], score[empty], unfamiliar[empty] = 1, 1, False
            probabilities[empty] = np.equal(LEVELS, 1)
        confidence = probabilities[np.arange(len(levels)), levels - 1]
        low, high = level_range(probabilities, levels, self.calibration.range_mass)
        return Prediction(
            embeddings, levels, probabilities, confidence, low, high, unfamiliar, score
        )

    def _by_scale(self, images: NDArray[np.uint8]) -> _Judgement:
        factors = cell_network.read_factors(self.weights, images)
        margins, score = self._scale.margins(factors), self._scale.score(factors)
        probabilities = scale.probabilities_of(margins, self.calibration.blur)
        outputs = cell_network.embed(self.weights, factors, score)
        return (
            outputs,
            cell_network.extent(self.weights, factors),
            scale.level_of(margins),
            probabilities,
            score,
        )

    def _by_neighbours(self, images: NDArray[np.uint8]) -> _Judgement:
        outputs, gallery = self.embed(images), self.gallery
        votes = neighbours.vote(neighbours.unit_length(outputs), gallery.embeddings, gallery.levels)
        probabilities = neighbours.blurred(votes, self.calibration.blur)
        extent = np.linalg.norm(outputs, axis=1)
        return outputs, extent, votes.argmax(axis=1) + 1, probabilities, votes @ np.array(LEVELS)

    @cached_property
    def _scale(self) -> scale.Scale:
        return scale.Scale.of(self.weights)

    @cached_property
    def _network(self) -> "Embedder":
        from odm.learning.networks.backbones import restore

        return restore(self.card.backbone, self.card.settings, self.weights)
