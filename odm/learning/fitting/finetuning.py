"""Teaching the cell network an opinion. Its reader stays as simulated traffic made it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from torch.nn.functional import normalize

from odm.learning import neighbours
from odm.learning.calibration import Calibration, calibrate
from odm.learning.examples import Examples
from odm.learning.fitting.descent import ordered_loss
from odm.learning.fitting.sampler import batches_of_runs, number_clusters, stretches
from odm.learning.fitting.scale_fit import fit_scale
from odm.learning.networks import cell_network
from odm.learning.networks.cell_network import Floats, Weights
from odm.learning.networks.scale import level_of, probabilities_of
from odm.learning.settings import Settings

_FOLDS = 5
_PATTERN_RADIUS = 0.3  # beside the arc's 1: the level decides first who is a neighbour
_BATCH = 128
_LEARNING_RATE = 0.003
_STEPS_AN_EPOCH = 8  # at least


@contextmanager
def _one_thread() -> Iterator[None]:
    """The matrices are tiny. On a busy machine, threads would only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)


@_one_thread()
def fine_tune(
    examples: Examples, settings: Settings, base: Weights, report: Callable[[float, Any], None]
) -> tuple[Weights, Floats, Calibration]:
    """The new weights, the examples' embeddings before normalising, and the calibration."""
    factors = cell_network.read_factors(base, examples.images)
    targets = examples.targets
    scale = fit_scale(factors, targets)
    score = scale.score(factors)
    weights = {name: base[name] for name in cell_network.READER_SHAPES}
    weights |= scale.tensors() | _fit_patterns(factors, score) | {"largest": factors.max(axis=0)}
    patterns = cell_network.patterns(weights, factors, score)
    weights["embedding.arc"] = _fit_arc(examples, settings, score, patterns, report)
    outputs = cell_network.embed(weights, factors, score)

    embeddings = neighbours.unit_length(outputs)
    margins, distances = np.empty((len(examples), 4)), np.empty(len(examples))
    fold = stretches(examples.sectors, examples.ticks, examples.axis) % _FOLDS
    for unseen in np.equal.outer(np.unique(fold), fold):
        others = fit_scale(factors[~unseen], targets[~unseen])
        margins[unseen] = others.margins(factors[unseen])
        distances[unseen] = neighbours.nearest(embeddings[unseen], embeddings[~unseen], 1)[1][:, 0]
    extents = cell_network.extent(weights, factors)
    probabilities_at = partial(probabilities_of, margins)
    calibration = calibrate(
        probabilities_at, level_of(margins), examples.levels, distances, extents
    )
    return weights, outputs, calibration


def _fit_patterns(factors: Floats, score: Floats) -> dict[str, NDArray[Any]]:
    """The main directions in which scenes of one score differ."""
    blend, roots = cell_network.between_knots(score), np.sqrt(factors)
    # The penalty on steps carries the nearest knot's values to knots that no scene reaches.
    steps = np.diff(np.eye(len(cell_network.KNOTS)), axis=0)
    usual = np.linalg.solve(blend.T @ blend + 0.1 * steps.T @ steps, blend.T @ roots)
    unusual = roots - blend @ usual
    directions = np.linalg.svd(unusual, full_matrices=False)[2][: cell_network.PATTERN_DIMENSIONS].T
    radius = max(np.sqrt(np.square(unusual @ directions).sum(axis=1).mean()), 1e-3)
    return {"embedding.usual": usual, "embedding.patterns": directions * _PATTERN_RADIUS / radius}


def _fit_arc(
    examples: Examples,
    settings: Settings,
    score: Floats,
    patterns: Floats,
    report: Callable[[float, Any], None],
) -> NDArray[Any]:
    """Bend the arc with the ordered loss, until the five levels lie apart."""
    # It starts as a path that passes one axis a level, the last of them at the last knot.
    start = np.exp(-np.square(cell_network.KNOTS[:, None] - [1, 2, 3, 4, 5.5]))
    arc = torch.tensor(start - start.mean(axis=0), dtype=torch.float32, requires_grad=True)
    blend = torch.tensor(cell_network.between_knots(score), dtype=torch.float32)
    rest = torch.tensor(patterns, dtype=torch.float32)
    labels = torch.tensor(examples.levels - 1)
    clusters = number_clusters(examples.sectors, examples.ticks, examples.levels)
    loss_of = ordered_loss(arc.shape[1] + rest.shape[1], settings)
    optimiser = torch.optim.AdamW([arc], lr=_LEARNING_RATE)
    rng = np.random.default_rng(settings.seed)

    def embed(rows: Any) -> torch.Tensor:
        return torch.cat([normalize(blend[rows] @ arc), rest[rows]], dim=1)

    for _ in range(settings.epochs):
        losses = []
        for _ in range(ceil(_STEPS_AN_EPOCH * _BATCH / max(len(examples), _BATCH))):
            for batch in batches_of_runs(clusters, examples.ticks, _BATCH, rng):
                loss = loss_of(embed(batch), labels[batch], torch.tensor(clusters[batch]))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
        report(float(np.mean(losses)), embed(slice(None)).detach().numpy())
    return arc.detach().numpy()
