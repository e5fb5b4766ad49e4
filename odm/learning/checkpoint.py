"""Saving and loading a model. Loading runs no code from the file, and trusts nothing in it."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from odm.airspace.sectors import Sector
from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, SIZE_PX, origin_words
from odm.learning import container
from odm.learning.calibration import Calibration
from odm.learning.card import READERS, card_from, gallery_from
from odm.learning.migration import NETWORK, migrated
from odm.learning.model import Model
from odm.learning.networks import head
from odm.learning.networks.embedding import DIMENSIONS


def save(model: Model, path: Path) -> None:
    gallery = model.gallery
    names, sectors = np.unique(gallery.sectors, return_inverse=True)
    description = {
        "card": asdict(model.card),
        "calibration": asdict(model.calibration),
        "voted_sectors": [[sector.name, sector.volumes_json()] for sector in model.voted_sectors],
        "sectors": names.tolist(),
        "timed": gallery.axis.timed,
    }
    tensors: container.Tensors = {
        **{NETWORK + name: array for name, array in model.weights.items()},
        "gallery.embeddings": gallery.embeddings,
        "gallery.levels": gallery.levels.astype(np.int8),
        "gallery.sectors": sectors.astype(np.int32),
        "gallery.ticks": gallery.ticks,
    }
    container.write(path, description, tensors)


def load(path: Path) -> Model:
    with container.opened(path) as stored:
        description, tensors = migrated(*stored)
        voted = tuple(
            Sector.from_json(str(name), text) for name, text in description["voted_sectors"]
        )
        card = card_from(description)
        weights = {
            name.removeprefix(NETWORK): array
            for name, array in tensors.items()
            if name.startswith(NETWORK)
        }
        if card.backbone in READERS:
            if card.backbone == "cells" and card.encoding != ENCODING:
                raise Refusal(
                    f"{path.name} was trained on images {origin_words(card.encoding)}. "
                    "Build a training set from the same votes and train again."
                )
            if {name: array.shape for name, array in weights.items()} != head.shapes(
                card.backbone, len(voted)
            ):
                raise ValueError("its weights are not those of the default model")
            positive = [weights["sectors.difficulty"], weights[head.TAUGHT + "fade"][:1]]
            if not (np.concatenate(positive) > 0).all():
                raise ValueError("its weights are out of range")
            head.scale_of(weights)
        gallery = gallery_from(description, tensors)
        model = Model(card, gallery, weights, Calibration(**description["calibration"]), voted)
        _try_out(model)
        return model


def _try_out(model: Model) -> None:
    """Find now what would otherwise fail in the middle of a timeline."""
    noise = np.random.default_rng(0).integers(256, size=(1, SIZE_PX, SIZE_PX, 3), dtype=np.uint8)
    noise[:, SIZE_PX // 8 :] = 0
    dimensions = DIMENSIONS if model.has_head else model.card.settings.dimensions
    if model.gallery.embeddings.shape != (model.card.trained_scenes, dimensions):
        raise ValueError("its gallery does not fit its network")
    with np.errstate(all="ignore"):
        for name in ("", *(sector.name for sector in model.voted_sectors[:1])):
            found = model.assess(noise, model.card.encoding, name, np.zeros(1, np.int64))
            if not (np.isfinite(found.score).all() and np.linalg.norm(found.embeddings) > 0.5):
                raise ValueError("its network gives no numbers")
