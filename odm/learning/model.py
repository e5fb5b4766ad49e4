"""A trained model, and what it makes of images."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.airspace.scenes import Scenes
from odm.airspace.sectors import Sector
from odm.axis import Axis, Ticks
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, SIZE_PX, Cells, cells_of, encode, find_cells, shows
from odm.learning import neighbours
from odm.learning.calibration import Calibration, level_range
from odm.learning.card import Gallery, ModelCard
from odm.learning.examples import Examples
from odm.learning.networks import cell_network
from odm.learning.networks.reader import Weights
from odm.learning.networks.scale import probabilities_of
from odm.learning.networks.terms import CAUSES, LEAD_IN, earlier_rows
from odm.levels import LEVELS

if TYPE_CHECKING:
    from odm.learning.networks.backbones import Embedder

_IMAGES_AT_ONCE = 256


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
    loads: Floats  # what each of `CAUSES` adds to the scene. Only the cell network can tell
    by_formula: NDArray[np.bool_]  # the opinion is a formula's, so its confidence says nothing

    def take(self, index: Any) -> "Prediction":
        return Prediction(*(values[index] for values in vars(self).values()))

    @classmethod
    def joined(cls, parts: list["Prediction"]) -> "Prediction":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class Model:
    card: ModelCard
    gallery: Gallery
    weights: Weights
    calibration: Calibration
    voted_sectors: tuple[Sector, ...] = ()  # those that the cell network has a map of

    @property
    def reads_cells(self) -> bool:
        return self.card.backbone == "cells"

    @property
    def is_starter(self) -> bool:
        """Of any release: its training scenes are simulated ones."""
        return self.reads_cells and not self.card.fine_tuned

    @property
    def memory(self) -> int:
        """How many minutes, or numbered images, before a scene can weigh on it."""
        remembers = self.reads_cells and self.weights[cell_network.TAUGHT + "fade"][1:].any()
        return LEAD_IN if remembers else 0

    def with_scores(self, scores: dict[str, Any]) -> "Model":
        return replace(self, card=replace(self.card, scores=scores))

    def falls_back(self, sector: Sector) -> bool:
        """Whether the sector has no votes, and so gets the starter's opinion."""
        return cell_network.falls_back(sector, self.voted_sectors)

    def assess(
        self,
        images: NDArray[np.uint8],
        encoding: str,
        name: str = "",
        ticks: Ticks | None = None,
        axis: Axis = Axis.TIME,
    ) -> Prediction:
        """Assess N × 224 × 224 × 3 images of one sector, which is known by its outline or `name`.

        With their `ticks`, an image's result depends on the `memory` images before it.
        """
        if encoding != self.card.encoding:
            raise Refusal(
                f"This model reads images in the encoding '{self.card.encoding}', and these are "
                f"in '{encoding}'. Train one on them: label some, then use the Models page, "
                "or run `odm dataset build NAME` and `odm train NAME --name MODEL`."
            )
        if images.shape[1:] != (SIZE_PX, SIZE_PX, 3) or images.dtype != np.uint8:
            raise ValueError(f"images must be uint8, N × {SIZE_PX} × {SIZE_PX} × 3")
        if not self.reads_cells:
            return self._by_convolutions(images)
        return self._by_cells(find_cells(images), self._shown(images, name), ticks, axis)

    def assess_scenes(self, scenes: Scenes, *, in_sequence: bool) -> Prediction:
        """Unless they are `in_sequence`, each scene is taken as if its traffic had been steady."""
        if self.reads_cells:
            ticks = scenes.times_s if in_sequence else None
            return self._by_cells(cells_of(scenes), scenes.sector, ticks, Axis.TIME)
        batches = np.array_split(np.arange(len(scenes)), len(scenes) // _IMAGES_AT_ONCE + 1)
        return Prediction.joined([self.assess(encode(scenes.take(b)), ENCODING) for b in batches])

    def assess_examples(self, examples: Examples) -> Prediction:
        if not (self.reads_cells and examples.encoding == ENCODING and len(examples)):
            return self.assess(examples.images, examples.encoding)
        parts, rows = [], []
        for own in examples.sequences():
            sector = own.sector
            if not sector.volumes:
                sector = self._shown(examples.images[own.rows], sector.name)
            found = self._by_cells(own.cells, sector, own.ticks, examples.axis)
            parts.append(found.take(slice(len(own.rows))))
            rows.append(own.rows)
        return Prediction.joined(parts).take(np.argsort(np.concatenate(rows)))

    def _shown(self, images: NDArray[np.uint8], name: str) -> Sector:
        drawn = (own for own in self.voted_sectors if own.volumes and len(images))
        return next((own for own in drawn if shows(images, own)), Sector(name, ()))

    def _by_cells(
        self, cells: Cells, sector: Sector, ticks: Ticks | None, axis: Axis
    ) -> Prediction:
        earlier = earlier_rows(ticks, axis.step) if ticks is not None and self.memory else None
        found = cell_network.forward(self.weights, self.voted_sectors, cells, sector, earlier)
        embeddings = neighbours.unit_length(found.embeddings)
        levels, distances = neighbours.elect(
            embeddings, self.gallery.embeddings, self.gallery.levels
        )
        probabilities = probabilities_of(found.margins, self.calibration.blur)
        return self._prediction(
            embeddings,
            levels,
            probabilities,
            distances,
            found.extent,
            found.score,
            found.loads,
            found.fell_back,
        )

    def _by_convolutions(self, images: NDArray[np.uint8]) -> Prediction:
        from odm.learning.networks.backbones import embed

        outputs, gallery = embed(self._network, images), self.gallery
        embeddings = neighbours.unit_length(outputs)
        votes = neighbours.vote(embeddings, gallery.embeddings, gallery.levels)
        return self._prediction(
            embeddings,
            levels=votes.argmax(axis=1) + 1,
            probabilities=neighbours.blurred(votes, self.calibration.blur),
            distances=neighbours.nearest(embeddings, gallery.embeddings, 1)[1][:, 0],
            extent=np.linalg.norm(outputs, axis=1),
            score=votes @ np.array(LEVELS),
            loads=np.full((len(images), len(CAUSES)), np.nan),
            fell_back=False,
        )

    def _prediction(
        self,
        embeddings: NDArray[np.float32],
        levels: NDArray[np.int64],
        probabilities: Floats,
        distances: Floats,
        extent: Floats,
        score: Floats,
        loads: Floats,
        fell_back: bool,
    ) -> Prediction:
        limits = self.calibration
        low, high = level_range(probabilities, levels, limits.range_mass)
        return Prediction(
            embeddings,
            levels,
            probabilities,
            confidence=probabilities[np.arange(len(levels)), levels - 1],
            low=low,
            high=high,
            unfamiliar=(distances > limits.farthest) | (extent > limits.largest_extent),
            score=score,
            loads=loads,
            by_formula=np.full(len(levels), fell_back or self.card.source == "formula"),
        )

    @cached_property
    def _network(self) -> "Embedder":
        from odm.learning.networks.backbones import restore

        return restore(self.card.backbone, self.card.settings, self.weights)
