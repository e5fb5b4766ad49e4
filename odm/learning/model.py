"""A trained model, and what it makes of images."""

from collections.abc import Sequence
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
from odm.imaging.backdrop import Backdrop, Pixels
from odm.imaging.encoding import ENCODING, SIZE_PX, cells_of, origin_words
from odm.imaging.images import Images
from odm.learning import neighbours
from odm.learning.calibration import Calibration, level_range
from odm.learning.card import READERS, Gallery, ModelCard
from odm.learning.examples import Examples, read
from odm.learning.networks import displays, head, sparse
from odm.learning.networks.cell_reader import read_cells
from odm.learning.networks.reading import Reading, Weights
from odm.learning.networks.scale import probabilities_of
from odm.learning.networks.sector_maps import map_of, sources_of
from odm.learning.networks.terms import CAUSES, LEAD_IN, earlier_rows
from odm.levels import LEVELS

if TYPE_CHECKING:
    from odm.learning.networks.backbones import Embedder

_APART_S = 2**40  # added to each further sector's times, so that none leads up to another's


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
    loads: Floats  # what each of `CAUSES` adds to the scene. Only the default model can tell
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
    voted_sectors: tuple[Sector, ...] = ()  # those that the default model has a map of

    @property
    def has_head(self) -> bool:
        """It is the default model, with either reader, and not one of the paper's kind."""
        return self.card.backbone in READERS

    @property
    def reads_pictures(self) -> bool:
        return self.card.backbone == "pictures"

    @property
    def is_starter(self) -> bool:
        """Of any release: its training scenes are simulated ones."""
        return self.has_head and not self.card.fine_tuned

    @property
    def memory(self) -> int:
        """How many minutes, or numbered images, before a scene can weigh on it."""
        remembers = self.has_head and self.weights[head.TAUGHT + "fade"][1:].any()
        return LEAD_IN if remembers else 0

    def with_scores(self, scores: dict[str, Any]) -> "Model":
        return replace(self, card=replace(self.card, scores=scores))

    def falls_back(self, sector: Sector) -> bool:
        """Whether the sector has no votes, and so gets the starter's opinion."""
        return self._sources(sector, []) is None

    def assess(
        self,
        images: Images | Sequence[Pixels] | Pixels,
        encoding: str,
        name: str = "",
        ticks: Ticks | None = None,
        axis: Axis = Axis.TIME,
        backdrops: list[Backdrop] | None = None,
    ) -> Prediction:
        """Assess RGB images of one sector, which is known by its looks or its `name`.

        With their `ticks`, an image's result depends on the `memory` images before it. What is
        not traffic on other people's images is in the `backdrops`, or is told from these images.
        """
        self._require(encoding)
        if isinstance(images, np.ndarray):
            shape = (SIZE_PX, SIZE_PX, 3) if encoding == ENCODING else (*images.shape[1:3], 3)
            if images.shape[1:] != shape or images.dtype != np.uint8:
                raise ValueError(f"images must be uint8, N × {' × '.join(map(str, shape))}")
        images = Images.of(images)
        if not self.has_head:
            return self._by_convolutions(images)
        if not (backdrops := backdrops or []) and self.reads_pictures:
            backdrops = images.backdrops()
        reading = read(self.reader_for(name, backdrops), images, backdrops)
        return self.judge(reading, self._shown(images, name), backdrops, ticks, axis)

    def assess_scenes(self, scenes: Scenes, *, in_sequence: bool) -> Prediction:
        """Unless they are `in_sequence`, each scene is taken as if its traffic had been steady."""
        self._require(ENCODING)
        if not self.has_head:
            return self._by_convolutions(Images.drawn(scenes))
        reading = read_cells(self.weights, cells_of(scenes))
        ticks = scenes.times_s + _APART_S * scenes.owners
        # The sectors that have no map of their own are all judged alike, and so at once.
        mapped = np.array([bool(self._sources(sector, [])) for sector in scenes.sectors])
        alike = np.where(mapped, np.arange(len(mapped)), mapped.argmin())
        groups = [(first, np.flatnonzero(alike[scenes.owners] == first)) for first in set(alike)]
        parts = [
            self.judge(
                reading.take(rows), scenes.sectors[first], [], ticks[rows] if in_sequence else None
            )
            for first, rows in groups
        ]
        return Prediction.joined(parts).take(np.argsort(np.concatenate([r for _, r in groups])))

    def assess_examples(self, examples: Examples) -> Prediction:
        self._require(examples.encoding)
        if not (self.has_head and len(examples)):
            return self.assess(examples.images, examples.encoding)
        parts, rows = [], []
        for own in examples.sequences(self.reader_for):
            sector = own.sector
            if not sector.volumes:
                sector = self._shown(examples.images.take(own.rows), sector.name)
            found = self.judge(own.reading, sector, own.backdrops, own.ticks, examples.axis)
            parts.append(found.take(slice(len(own.rows))))
            rows.append(own.rows)
        return Prediction.joined(parts).take(np.argsort(np.concatenate(rows)))

    def reader_for(self, name: str, backdrops: Sequence[Backdrop]) -> Weights:
        """A reader that has practised on one display is worse on others than it was before."""
        if backdrops and self._sources(Sector(name, ()), backdrops) is None:
            return {each: self.weights[head.FALLBACK + each] for each in sparse.SHAPES}
        return self.weights

    def judge(
        self,
        reading: Reading,
        sector: Sector,
        backdrops: Sequence[Backdrop],
        ticks: Ticks | None = None,
        axis: Axis = Axis.TIME,
    ) -> Prediction:
        """What the head and the neighbours make of a reader's findings."""
        earlier = earlier_rows(ticks, axis.step) if ticks is not None and self.memory else None
        sources = self._sources(sector, backdrops)
        own = map_of(self.weights, sector, self.voted_sectors, sources) if sources else None
        kind = head.FALLBACK if sources is None else head.TAUGHT
        found = head.forward(self.weights, reading, kind, own, earlier)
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
            sources is None,
        )

    def _require(self, encoding: str) -> None:
        if not self.card.reads(encoding):
            raise Refusal(
                f"This model reads images {origin_words(self.card.encoding)}, and these are "
                f"{origin_words(encoding)}. Label some of them, and train a model on those."
            )

    def _shown(self, images: Images, name: str) -> Sector:
        return images.sector_among(self.voted_sectors) or Sector(name, ())

    def _sources(self, sector: Sector, backdrops: Sequence[Backdrop]) -> list[int] | None:
        """The voted sectors whose maps hold in this one. None if no vote does.

        The starters, and a model of format 1, have no voted sectors and hold for all.
        """
        if not self.voted_sectors:
            return []
        if backdrops:
            return displays.sources_of(self.weights, self.voted_sectors, sector.name, backdrops)
        return sources_of(sector, self.voted_sectors) or None

    def _by_convolutions(self, images: Images) -> Prediction:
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
