"""From labelled scenes to a model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from odm.learning import neighbours
from odm.learning.calibration import Calibration, calibrate
from odm.learning.card import Gallery, ModelCard
from odm.learning.examples import Examples, check_trainable
from odm.learning.fitting.descent import Objective, descend
from odm.learning.fitting.finetuning import fine_tune
from odm.learning.fitting.sampler import stretches
from odm.learning.model import Model
from odm.learning.networks import backbones
from odm.learning.networks.cell_network import Floats, Weights
from odm.learning.settings import Settings
from odm.levels import LEVELS

Progress = Callable[[dict[str, Any]], None]


def train(
    examples: Examples,
    settings: Settings,
    base: Model | None = None,
    on_epoch: Progress | None = None,
) -> Model:
    """Learn from all of `examples`: fine-tune `base` where that is possible, else start afresh.

    Only the cell network's reader is taken from `base`, and no label ever changes that. So a
    model has seen no scenes but those of its own gallery.

    `on_epoch` gets `epoch`, `epochs`, `loss`, and the `accuracy` of the nearest class mean on the
    scenes being learnt.
    """
    check_trainable(examples.levels)
    fits = base and base.card.backbone == "cells" and base.card.encoding == examples.encoding
    reader = base.weights if base and fits and settings.backbone == "auto" else None
    return train_with_reader(examples, settings, reader, on_epoch)


def train_with_reader(
    examples: Examples, settings: Settings, reader: Weights | None, on_epoch: Progress | None
) -> Model:
    """Train the cell network around this reader or, without one, a convolutional network."""
    if reader is not None:
        backbone = "cells"
        report = _reporter(examples.levels, settings, on_epoch)
        weights, outputs, calibration = fine_tune(examples, settings, reader, report)
    else:
        backbone = "small" if settings.backbone == "auto" else settings.backbone
        weights, outputs, calibration = _from_scratch(examples, backbone, settings, on_epoch)
    if settings.pretrained not in (None, "torchvision"):
        settings = replace(settings, pretrained="file")  # a path may name a person or a machine
    card = ModelCard(
        examples.encoding, examples.source, backbone, settings, len(examples), reader is not None
    )
    embeddings, levels = neighbours.unit_length(outputs), examples.levels.astype(np.int64)
    gallery = Gallery(embeddings, levels, examples.sectors, examples.ticks, examples.axis)
    return Model(card, gallery, weights, calibration)


def new_network(backbone: str, settings: Settings, examples: Examples) -> backbones.Embedder:
    torch.manual_seed(settings.seed)
    network = backbones.build(backbone, settings)
    if settings.pretrained:
        backbones.load_pretrained(network, backbone, settings.pretrained)
    else:
        network.standardise_on(examples.images)
    return network


def _from_scratch(
    examples: Examples, backbone: str, settings: Settings, on_epoch: Progress | None
) -> tuple[Weights, Floats, Calibration]:
    network = new_network(backbone, settings, examples)
    held = _held_out(examples, settings.calibration_share or 0.2)
    # The paper's recipe keeps nothing from the network, so its confidence comes out too high.
    learnt = np.flatnonzero(~held) if settings.calibration_share else np.arange(len(examples))
    report = _reporter(examples.levels[learnt], settings, on_epoch)
    for loss, seen in descend(network, Objective(settings), examples, learnt, settings):
        report(loss, seen)

    outputs = backbones.embed(network, examples.images)
    embeddings = neighbours.unit_length(outputs)
    votes = neighbours.vote(embeddings[held], embeddings[~held], examples.levels[~held])
    calibration = calibrate(
        partial(neighbours.blurred, votes),
        given=votes.argmax(axis=1) + 1,
        truth=examples.levels[held],
        distances=neighbours.nearest(embeddings[held], embeddings[~held], 1)[1][:, 0],
        extents=np.linalg.norm(outputs, axis=1),
    )
    return backbones.weights_of(network), outputs, calibration


def _held_out(examples: Examples, share: float) -> NDArray[np.bool_]:
    """Evenly spaced stretches, but never the only one in which a level occurs."""
    stretch = stretches(examples.sectors, examples.ticks, examples.axis)
    held = stretch % min(round(1 / share), stretch.max()) == 1
    rare = ~np.isin(examples.levels, examples.levels[~held])
    return held & ~rare if (held & ~rare).any() else held


def _reporter(
    levels: NDArray[Any], settings: Settings, on_epoch: Progress | None
) -> Callable[[float, Any], None]:
    epochs = count(1)

    def report(loss: float, outputs: NDArray[Any]) -> None:
        embeddings = neighbours.unit_length(outputs)
        means = neighbours.unit_length(np.equal.outer(LEVELS, levels) @ embeddings)
        accuracy = float(np.mean((embeddings @ means.T).argmax(axis=1) + 1 == levels))
        if on_epoch:
            epoch = next(epochs)
            on_epoch(
                {"epoch": epoch, "epochs": settings.epochs, "loss": loss, "accuracy": accuracy}
            )

    return report
