"""The ordered loss: interclass plus intracluster. docs/model.md gives the equations."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

MEANS_RATE = 100.0  # as in Proxy Anchor, whose training recipe the paper follows


class OrderedLoss(nn.Module):
    """Called as `loss(embeddings, labels)`, on a batch in order of time.

    Labels run from 0 to `classes - 1`. Each stretch of equal labels is a cluster, unless `clusters`
    numbers them, as it must where a batch joins several runs. The class means are parameters,
    random at first: give them to the optimiser, best at `MEANS_RATE` times the network's rate.

    With `reduction="sum"` this is the paper's loss. With `"mean"` it is an average over samples,
    and each sample's intracluster term is an average over its cluster.
    """

    def __init__(
        self,
        dimensions: int,
        classes: int = 5,
        *,
        alpha: float = 1.4,
        margin: float = 0.8,
        temperature: float = 20.0,
        reduction: Literal["sum", "mean"] = "sum",
    ) -> None:
        super().__init__()
        if not 0 <= margin < alpha:
            raise ValueError(f"margin must be in [0, alpha), not {margin} with alpha {alpha}")
        if classes < 2:
            raise ValueError(f"classes must be at least 2, not {classes}")
        if reduction not in ("sum", "mean"):
            raise ValueError(f"reduction must be 'sum' or 'mean', not {reduction!r}")
        self.alpha, self.margin, self.temperature = alpha, margin, temperature
        self.reduction = reduction
        # Far apart from the start. Means taken from the embeddings would begin at one point, as
        # those do, and hold them there.
        self.means = nn.Parameter(torch.randn(classes, dimensions) * (2 / classes) ** 0.5)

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
        distance = 1 - unit @ normalize(self.means, dim=1).T
        pull = ((distance - (self.alpha - self.margin)).relu() * own).sum(dim=1)
        hardness = self.temperature * (self.alpha - distance.detach())
        weights = hardness.masked_fill(own, -torch.inf).softmax(dim=1)
        losses = pull + (weights * (self.alpha - distance).relu()).sum(dim=1) / (classes - 1)
        return losses.sum() if self.reduction == "sum" else losses.mean()

    def intracluster(self, embeddings: Tensor, clusters: Tensor) -> Tensor:
        """Pulls the samples of each cluster together."""
        unit = normalize(embeddings.to(self.means.dtype), dim=1)
        mates = (clusters[:, None] == clusters[None, :]).fill_diagonal_(False)
        losses = ((1 - unit @ unit.T) * mates).sum(dim=1) / 2
        if self.reduction == "sum":
            return losses.sum()
        return (losses / mates.sum(dim=1).clamp(min=1)).mean()
