"""Training one network of the experiments, and scoring it after every epoch."""

from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from odm.experiments.plan import Trial
from odm.learning import neighbours
from odm.learning.evaluation import score
from odm.learning.examples import Examples
from odm.learning.fitting.descent import Objective, descend
from odm.learning.fitting.training import new_network
from odm.learning.networks.backbones import Embedder, embed
from odm.levels import LEVELS

_SAMPLE = 256  # of the learning and of the test scenes for the curves; all would double the time


class _Terms(Objective):
    """The sum of a trial's terms."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.settings)
        self.terms = trial.terms
        self.classifier = nn.Linear(trial.settings.dimensions, len(LEVELS))

    def forward(self, embeddings: Tensor, labels: Tensor, clusters: Tensor) -> Tensor:
        terms = {
            "cross-entropy": nn.functional.cross_entropy(
                self.classifier(embeddings), labels, reduction=self.ordered.reduction
            ),
            "interclass": self.ordered.interclass(embeddings, labels),
            "intracluster": self.ordered.intracluster(embeddings, clusters),
        }
        return torch.stack([terms[name] for name in self.terms]).sum()


def run_trial(trial: Trial, learning: Examples, test: Examples) -> dict[str, Any]:
    """The last epoch's scores, and for each epoch the accuracy and the class means' distance."""
    settings = trial.settings
    if trial.group == "plain":
        torch.manual_seed(settings.seed)
        network = Embedder(_plain_cnn(), 128, settings)
        network.standardise_on(learning.images)
    else:
        network = new_network(settings.backbone, settings, learning)
    objective = _Terms(trial)

    def scores(known: Examples, new: Examples) -> dict[str, Any]:
        outputs = embed(network, new.images)
        if "cross-entropy" in trial.terms:
            weight, bias = (p.detach().cpu().numpy() for p in objective.classifier.parameters())
            merit = outputs @ weight.T + bias
        else:
            gallery = neighbours.unit_length(embed(network, known.images))
            merit = neighbours.vote(neighbours.unit_length(outputs), gallery, known.levels)
        return score(new.levels, merit.argmax(axis=1) + 1)

    samples = [
        part.take(np.arange(0, len(part), ceil(len(part) / _SAMPLE))) for part in (learning, test)
    ]
    accuracies, distances = [], []
    for _, seen in descend(network, objective, learning, np.arange(len(learning)), settings):
        accuracies.append(scores(*samples)["accuracy"])
        distances.append(_distance_between_means(seen, learning.levels))
    curves = {"accuracy_by_epoch": accuracies, "separation_by_epoch": distances}
    return scores(learning, test) | curves


def _distance_between_means(outputs: NDArray[Any], levels: NDArray[Any]) -> float:
    """Near 0 when the embedding has collapsed, and 1.25 at most."""
    means = neighbours.unit_length(np.equal.outer(LEVELS, levels) @ neighbours.unit_length(outputs))
    return float((1 - means @ means.T)[np.triu_indices(len(LEVELS), 1)].mean())


def _plain_cnn() -> nn.Module:
    """In the manner of ATCNN, whose layers the paper does not give: convolve, pool, classify."""
    layers: list[nn.Module] = [nn.Conv2d(3, 16, 4, stride=2, padding=1), nn.MaxPool2d(2), nn.ReLU()]
    for narrow, wide in pairwise((16, 16, 32, 32)):
        layers += [nn.Conv2d(narrow, wide, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]
    return nn.Sequential(*layers, nn.Flatten(), nn.Dropout(), nn.Linear(32 * 7 * 7, 128), nn.ReLU())
