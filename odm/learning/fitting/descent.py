"""Gradient descent over batches of runs."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from odm.errors import Refusal
from odm.imaging.encoding import CELL_PX, ENCODING
from odm.learning.examples import Examples
from odm.learning.fitting.sampler import balanced_batches, number_clusters
from odm.learning.loss import MEANS_RATE, OrderedLoss
from odm.learning.networks.backbones import device
from odm.learning.settings import Settings

_REFRESH = 8  # batches


def ordered_loss(dimensions: int, settings: Settings) -> OrderedLoss:
    return OrderedLoss(
        dimensions,
        alpha=settings.alpha,
        margin=settings.margin,
        temperature=settings.temperature,
        reduction="sum" if settings.summed else "mean",
    )


class Objective(nn.Module):
    """The ordered loss, plus a regression of the level so that 1 for 5 costs more than 1 for 2."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.ordered = ordered_loss(settings.dimensions, settings)
        self.ruler = nn.Linear(settings.dimensions, 1)
        self.weight = settings.ordinal_weight

    def forward(self, embeddings: Tensor, labels: Tensor, clusters: Tensor) -> Tensor:
        return self.ordered(embeddings, labels, clusters) + self.ordinal(embeddings, labels)

    def ordinal(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        return self.weight * nn.functional.smooth_l1_loss(
            self.ruler(embeddings)[:, 0], labels - 2.0, reduction=self.ordered.reduction
        )


def descend(
    network: nn.Module,
    objective: Objective,
    examples: Examples,
    rows: NDArray[Any],
    settings: Settings,
) -> Iterator[tuple[float, NDArray[np.float32]]]:
    """Train on these rows. After each epoch, yield its mean loss and the outputs seen for them."""
    where = device()
    network.to(where, memory_format=torch.channels_last)  # type: ignore[call-overload]
    objective.to(where)
    means = objective.ordered.means
    rest = [p for p in (*network.parameters(), *objective.parameters()) if p is not means]
    groups: list[dict[str, Any]] = [
        {"params": rest},
        {"params": [means], "lr": MEANS_RATE * settings.learning_rate},
    ]
    optimiser = torch.optim.AdamW(groups, lr=settings.learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.StepLR(optimiser, settings.halve_every, gamma=0.5)
    rng = np.random.default_rng(settings.seed)
    clusters = number_clusters(examples.sectors, examples.ticks, examples.levels)[rows]
    ticks, levels = examples.ticks[rows], examples.levels[rows]
    labels = torch.tensor(levels - 1, dtype=torch.long, device=where)

    norms = [layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)]
    for _ in range(settings.epochs):
        network.train()
        if settings.pretrained:  # a few scenes would spoil statistics gathered on a million images
            for layer in norms:
                layer.eval()
        losses = []
        seen: dict[int, NDArray[np.float32]] = {}
        for _ in range(max(1, ceil(settings.epoch_scenes / len(rows)))):
            for batch in balanced_batches(clusters, ticks, levels, settings.batch_size, rng):
                images = examples.images.take(rows[batch]).squares()
                images = _shifted(images, examples.encoding, settings, rng)
                with torch.autocast(where.type, torch.bfloat16, enabled=has_bfloat16(where)):
                    outputs = network(torch.from_numpy(images).to(where)).float()
                loss = objective(
                    outputs, labels[batch], torch.tensor(clusters[batch], device=where)
                )
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
                seen.update(zip(batch, outputs.detach().cpu().numpy(), strict=True))
        if not np.isfinite(losses).all():
            raise Refusal("Training diverged. Try again with a lower learning rate.")
        schedule.step()
        if norms and not settings.pretrained:
            sample = balanced_batches(clusters, ticks, levels, settings.batch_size, rng)
            _refresh_statistics(
                network, [examples.images.take(rows[b]).squares() for b in sample[:_REFRESH]]
            )
        yield float(np.mean(losses)), np.stack([seen[row] for row in range(len(rows))])


def _refresh_statistics(network: nn.Module, batches: list[NDArray[np.uint8]]) -> None:
    """Measure batch normalisation's statistics again, on the weights as they now stand.

    The running ones trail the weights, and were gathered in bfloat16. On images that are mostly
    background, that is enough to shift every level.
    """
    update_bn(map(torch.from_numpy, batches), network, device())


def has_bfloat16(where: torch.device) -> bool:
    # Where it is merely emulated, bfloat16 is slower than float32.
    if where.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _shifted(
    images: NDArray[np.uint8], encoding: str, settings: Settings, rng: np.random.Generator
) -> NDArray[np.uint8]:
    # In our own encoding a pixel's meaning depends on its place in the cell.
    step = CELL_PX if encoding == ENCODING else 1
    reach = settings.shift_px // step
    if not reach:
        return images
    return np.roll(images, tuple(step * rng.integers(-reach, reach + 1, size=2)), axis=(1, 2))
