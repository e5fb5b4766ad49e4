"""Saving and loading a model. Loading runs no code from the file, and trusts nothing in it."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from odm.errors import Refusal
from odm.imaging.encoding import ENCODING, SIZE_PX
from odm.learning import container
from odm.learning.calibration import Calibration
from odm.learning.card import card_from, gallery_from
from odm.learning.model import Model
from odm.learning.networks import cell_network

_NETWORK = "network."


def save(model: Model, path: Path) -> None:
    gallery = model.gallery
    names, sectors = np.unique(gallery.sectors, return_inverse=True)
    description = {
        "card": asdict(model.card),
        "calibration": asdict(model.calibration),
        "sectors": names.tolist(),
        "timed": gallery.axis.timed,
    }
    tensors: container.Tensors = {
        **{_NETWORK + name: array for name, array in model.weights.items()},
        "gallery.embeddings": gallery.embeddings,
        "gallery.levels": gallery.levels.astype(np.int8),
        "gallery.sectors": sectors.astype(np.int32),
        "gallery.ticks": gallery.ticks,
    }
    container.write(path, description, tensors)


def load(path: Path) -> Model:
    with container.opened(path) as (description, tensors):
        card = card_from(description)
        weights = {
            name.removeprefix(_NETWORK): array
            for name, array in tensors.items()
            if name.startswith(_NETWORK)
        }
        if card.backbone == "cells":
            if card.encoding != ENCODING:
                raise Refusal(
                    f"{path.name} was trained on the image encoding '{card.encoding}', and this "
                    f"version of ODM draws '{ENCODING}'. Build a training set from the same votes "
                    "and train again."
                )
            if {name: array.shape for name, array in weights.items()} != cell_network.SHAPES:
                raise ValueError("its weights are not those of the cell network")
        gallery = gallery_from(description, tensors)
        model = Model(card, gallery, weights, Calibration(**description["calibration"]))
        _try_out(model)
        return model


def _try_out(model: Model) -> None:
    """Find now what would otherwise fail in the middle of a timeline."""
    noise = np.random.default_rng(0).integers(256, size=(1, SIZE_PX, SIZE_PX, 3), dtype=np.uint8)
    noise[:, SIZE_PX // 8 :] = 0
    with np.errstate(all="ignore"):
        embeddings = model.embed(noise)
        if not np.isfinite(np.linalg.norm(embeddings)):
            raise ValueError("its network gives no numbers")
    if (model.card.trained_scenes, embeddings.shape[1]) != model.gallery.embeddings.shape:
        raise ValueError("its gallery does not fit its network")
