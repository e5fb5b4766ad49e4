"""From labelled scenes to a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from odm.airspace.frame import Floats
from odm.imaging.encoding import ENCODING
from odm.learning import neighbours
from odm.learning.calibration import Calibration, calibrate
from odm.learning.card import READERS, Gallery, ModelCard
from odm.learning.examples import Examples, check_trainable
from odm.learning.fitting.adaptation import adapted
from odm.learning.fitting.descent import Objective, descend
from odm.learning.fitting.finetuning import FineTuning, one_thread
from odm.learning.fitting.sampler import stretches
from odm.learning.model import Model
from odm.learning.networks import backbones, sparse
from odm.learning.networks.head import FALLBACK
from odm.learning.networks.reading import Weights
from odm.learning.settings import Settings
from odm.levels import LEVELS

Progress = Callable[[dict[str, Any]], None]


@dataclass(frozen=True)
class Training:
    model: Model
    # The default model's cross-validated levels, by the number of voted scenes. The last is all.
    unseen_levels: dict[int, NDArray[np.int64]]


def train(
    examples: Examples,
    settings: Settings,
    starter: Model,
    on_epoch: Progress | None = None,
    *,
    learning_curve: bool = False,
    on_practice: Callable[[float], None] = lambda _: None,
) -> Training:
    """Learn from all of `examples`: fine-tune the `starter` that reads them, or start afresh.

    `on_epoch` gets `epoch`, `epochs`, `loss`, and the `accuracy` of the nearest class mean on the
    scenes being learnt. Before that, `on_practice` gets how far the picture reader has come.
    """
    check_trainable(examples.levels, all_levels=not settings.fine_tunes)
    if not settings.fine_tunes:
        fitted = _from_scratch(examples, settings, on_epoch)
        return Training(_assembled(examples, settings, settings.backbone, *fitted), {})
    with one_thread():
        start = starter.weights
        if starter.reads_pictures:
            kept = {FALLBACK + name: start[name] for name in sparse.SHAPES}
            start = {**adapted(start, examples, settings, on_practice), **kept}
        tuning = FineTuning(examples, settings, start)
        unseen_levels = tuning.smaller_sets() if learning_curve else {}
        unseen_levels[len(examples)] = tuning.unseen.levels
        return Training(tuned_model(tuning, on_epoch), unseen_levels)


def tuned_model(tuning: FineTuning, on_epoch: Progress | None) -> Model:
    examples, settings = tuning.examples, tuning.settings
    fitted = tuning.finish(_reporter(examples.levels, settings, on_epoch))
    reader = "cells" if examples.encoding == ENCODING else "pictures"
    return replace(
        _assembled(examples, settings, reader, *fitted), voted_sectors=tuning.design.sectors
    )


def _assembled(
    examples: Examples,
    settings: Settings,
    backbone: str,
    weights: Weights,
    outputs: Floats,
    calibration: Calibration,
) -> Model:
    if settings.pretrained not in (None, "torchvision"):
        settings = replace(settings, pretrained="file")  # a path may name a person or a machine
    card = ModelCard(
        examples.encoding, examples.source, backbone, settings, len(examples), backbone in READERS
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
    examples: Examples, settings: Settings, on_epoch: Progress | None
) -> tuple[Weights, Floats, Calibration]:
    network = new_network(settings.backbone, settings, examples)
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
