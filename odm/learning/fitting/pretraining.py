"""Teaching the cell reader to read every factor off an image, on simulated traffic."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from odm.airspace.factors import FACTORS, factor_shares, factors
from odm.airspace.frame import Floats
from odm.airspace.scenes import Scenes
from odm.imaging.encoding import draw_cells
from odm.learning.networks.cell_reader import READER_SHAPES, hidden_layer
from odm.learning.networks.reading import Weights

_BATCH = 512
_LEARNING_RATE = 0.01
# Real reports are noisier than simulated ones, and the reader must see both sides of every limit.
_JITTER = {"vertical_rate": 250.0, "turn_deg": 4.0, "speed_change_kt": 5.0}


def pretrain(traffic: Iterable[Scenes], steps: int, seed: int) -> Weights:
    """The reader's weights. It learns from each aircraft's share, of which a factor is the sum."""
    rng = np.random.default_rng(seed)
    drawn, shares, totals = [], [], []
    for scenes in traffic:
        totals.append(factors(scenes).to_numpy())
        shaken = _shaken(scenes, rng)
        parts = factor_shares(shaken)
        drawn.append(draw_cells(shaken))
        shares.append(np.column_stack([parts[name] for name in FACTORS]))
    cells = np.concatenate(drawn).astype(np.float64)
    targets = np.concatenate(shares) / np.concatenate(totals).std(axis=0).clip(min=1e-6)

    # Much can be read off linearly. The hidden layers learn only what is left.
    mean, spread = cells.mean(axis=0), cells.std(axis=0).clip(min=16)
    left = targets - _with_ones(cells) @ _least_squares(cells, targets)
    hidden = _fit_hidden(
        (cells - mean) / spread, left / targets.std(axis=0).clip(min=1e-6), steps, seed
    )
    hidden["reader.first"] /= spread[:, None]
    hidden["reader.first_bias"] -= mean @ hidden["reader.first"]

    solved = _least_squares(np.hstack([cells, hidden_layer(hidden, cells)]), targets)
    shortcut, last, bias = np.split(solved, [cells.shape[1], -1])
    weights = hidden | {
        "reader.shortcut": shortcut,
        "reader.last": last,
        "reader.last_bias": bias[0],
    }
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _shaken(scenes: Scenes, rng: np.random.Generator) -> Scenes:
    aircraft = scenes.aircraft
    noisy = rng.random(len(aircraft)) < 0.5
    changed = {
        name: aircraft[name] + noisy * rng.laplace(0, scale, len(aircraft))
        for name, scale in _JITTER.items()
    }
    return replace(scenes, aircraft=aircraft.assign(**changed))


def _with_ones(inputs: Floats) -> Floats:
    return np.column_stack([inputs, np.ones(len(inputs))])


def _least_squares(inputs: Floats, targets: Floats) -> NDArray[Any]:
    inputs = _with_ones(inputs)
    return np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ targets)


def _fit_hidden(cells: Floats, targets: Floats, steps: int, seed: int) -> dict[str, NDArray[Any]]:
    generator = torch.Generator().manual_seed(seed)
    inputs, wanted = torch.tensor(cells).float(), torch.tensor(targets).float()
    weights: dict[str, Tensor] = {
        name: (torch.randn(shape, generator=generator) / shape[0] ** 0.5).requires_grad_()
        for name, shape in READER_SHAPES.items()
    }
    optimiser = torch.optim.AdamW(weights.values(), _LEARNING_RATE, weight_decay=0.001, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=steps)
    for _ in range(steps):
        batch = torch.randint(len(inputs), (_BATCH,), generator=generator)
        read = hidden_layer(weights, inputs[batch]) @ weights["reader.last"]
        read = read + inputs[batch] @ weights["reader.shortcut"] + weights["reader.last_bias"]
        loss = (read - wanted[batch]).square().sum(dim=1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return {name: tensor.detach().double().numpy() for name, tensor in weights.items()}
