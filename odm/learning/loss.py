"""The ordered loss: interclass plus intracluster. docs/model.md gives the equations."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot


class OrderedLoss(nn.Module):
    """Called as `loss(embeddings, labels)`, on a batch in order of time.

    Labels run from 0 to `classes - 1`. Each stretch of equal labels is a cluster, unless `clusters`
    numbers them, as it must where a batch joins several runs. The class means are running means,
    updated by each call in training mode; no gradient flows through them.

    With `reduction="sum"` this is the paper's loss. With `"mean"` it is an average over samples,
    and each sample's intracluster term is an average over its cluster.
    """

    means: Tensor

    def __init__(
        self,
        dimensions: int,
        classes: int = 5,
        *,
        alpha: float = 1.4,
        margin: float = 0.8,
        temperature: float = 20.0,
        momentum: float = 0.9,
        reduction: Literal["sum", "mean"] = "sum",
    ) -> None:
        super().__init__()
        if not 0 <= margin < alpha:
            raise ValueError(f"margin must be in [0, alpha), not {margin} with alpha {alpha}")
        if reduction not in ("sum", "mean"):
            raise ValueError(f"reduction must be 'sum' or 'mean', not {reduction!r}")
        self.alpha, self.margin, self.temperature = alpha, margin, temperature
        self.momentum, self.reduction = momentum, reduction
        self.register_buffer("means", torch.zeros(classes, dimensions))  # zero: not seen yet

    def forward(self, embeddings: Tensor, labels: Tensor, clusters: Tensor | None = None) -> Tensor:
        if clusters is None:
            clusters = torch.unique_consecutive(labels, return_inverse=True)[1]
        return self.interclass(embeddings, labels) + self.intracluster(embeddings, clusters)

    def interclass(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        """Pulls each sample to within α - m of its class mean, and pushes it α from the others."""
        classes = len(self.means)
        if labels.min() < 0 or labels.max() >= classes:
            raise ValueError(f"labels must run from 0 to {classes - 1}")
        unit = normalize(embeddings.to(self.means.dtype), dim=1)
        own = one_hot(labels.long(), classes).bool()
        if self.training:
            self._update_means(unit.detach(), own)
        seen = self.means.any(dim=1)
        distance = 1 - unit @ self.means.T
        pull = ((distance - (self.alpha - self.margin)).relu() * (own & seen)).sum(dim=1)

        others = ~own & seen
        hardness = self.temperature * (self.alpha - distance.detach())
        # A finite floor, so that a sample with no other class yet gets zeros and not NaN.
        weights = hardness.masked_fill(~others, torch.finfo(hardness.dtype).min).softmax(dim=1)
        push = (weights * others * (self.alpha - distance).relu()).sum(dim=1)
        losses = pull + push / others.sum(dim=1).clamp(min=1)
        return losses.sum() if self.reduction == "sum" else losses.mean()

    def intracluster(self, embeddings: Tensor, clusters: Tensor) -> Tensor:
        """Pulls the samples of each cluster together."""
        unit = normalize(embeddings.to(self.means.dtype), dim=1)
        mates = (clusters[:, None] == clusters[None, :]).fill_diagonal_(False)
        losses = ((1 - unit @ unit.T) * mates).sum(dim=1) / 2
        if self.reduction == "sum":
            return losses.sum()
        return (losses / mates.sum(dim=1).clamp(min=1)).mean()

    def _update_means(self, unit: Tensor, own: Tensor) -> None:
        batch_means = normalize(own.to(unit.dtype).T @ unit, dim=1)
        blended = self.momentum * self.means + (1 - self.momentum) * batch_means
        self.means = normalize(torch.where(own.any(dim=0)[:, None], blended, self.means), dim=1)
