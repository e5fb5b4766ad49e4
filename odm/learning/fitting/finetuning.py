"""Teaching the default model an opinion. Its reader stays as simulated traffic made it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, count, islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import nnls
from threadpoolctl import threadpool_limits

from odm.airspace.frame import Floats
from odm.airspace.states import Integers
from odm.learning import neighbours
from odm.learning.calibration import Calibration, calibrate
from odm.learning.examples import FEWEST_SCENES, Examples
from odm.learning.fitting.descent import ordered_loss
from odm.learning.fitting.design import Design
from odm.learning.fitting.opinion import Opinion
from odm.learning.fitting.posterior import Posterior, evidence_of, fit_posterior
from odm.learning.fitting.sampler import batches_of_runs, folds, number_clusters
from odm.learning.loss import MEANS_RATE
from odm.learning.networks import embedding, head, terms
from odm.learning.networks.head import TAUGHT
from odm.learning.networks.reading import Weights
from odm.learning.networks.scale import probabilities_of
from odm.learning.settings import Settings

Report = Callable[[float, Any], None]  # an epoch's loss, and the embeddings after it

_BATCH = 128
_STEPS_AN_EPOCH = 4
_LEARNING_RATE = 0.005  # in units of the posterior's spread
_CURVE_STEP = 3  # each point of the learning curve has a third of the next one's scenes


@dataclass(frozen=True)
class Unseen:
    """What cross-validation gave each scene, from a fit that had not seen its stretch of time."""

    levels: Integers
    margins: Floats
    distances: Floats


@contextmanager
def one_thread() -> Iterator[None]:
    """The matrices are small. On a busy machine, threads would only wait for each other."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)


class FineTuning:
    """Fits of the default model to a training set, or to parts of it."""

    def __init__(self, examples: Examples, settings: Settings, starter: Weights) -> None:
        self.examples, self.settings, self.starter = examples, settings, starter
        self.design = Design(examples, starter)
        self._factors = self.design.factors[self.design.earlier[:, 0]]
        self._patterns = embedding.fit_patterns(self._factors)
        self._looks = embedding.patterns(self._patterns, self._factors)
        votes = examples.levels[:, None] if examples.votes is None else examples.votes
        self._votes, self._evidence = votes, evidence_of(votes)
        self._clusters = number_clusters(examples.sectors, examples.ticks, examples.levels)
        self._folds = folds(examples.sectors, examples.ticks, examples.axis)

    @cached_property
    def unseen(self) -> Unseen:
        return self._cross_validate(1)

    @cached_property
    def _whole(self) -> tuple[Opinion, Posterior]:
        return self._fit(np.arange(len(self.examples)))

    def _cross_validate(self, share: float) -> Unseen:
        """Learning from this share of the other folds' scenes.

        The folds do without the descent, which would double their time and moves few levels.
        """
        size, rng = len(self.examples), np.random.default_rng(self.settings.seed)
        found = Unseen(np.empty(size, np.int64), np.empty((size, 4)), np.empty(size))
        for held in self._folds:
            others, new = np.flatnonzero(~held), np.flatnonzero(held)
            rows = np.sort(rng.choice(others, max(round(share * len(others)), 1), replace=False))
            opinion, posterior = self._fit(rows)
            point = posterior.point
            found.levels[new], found.distances[new] = neighbours.elect(
                self._embed(opinion, point, new),
                self._embed(opinion, point, rows),
                self.examples.levels[rows],
            )
            found.margins[new] = opinion.scale(point).margins(opinion.load(point, new))
        return found

    def smaller_sets(self) -> dict[int, Integers]:
        """For the learning curve: the cross-validated levels, by the number of voted scenes."""
        shares = (_CURVE_STEP**-step for step in (3, 2, 1))
        sizes = {round(share * len(self.examples)): share for share in shares}
        return {n: self._cross_validate(sizes[n]).levels for n in sizes if n >= FEWEST_SCENES}

    def finish(self, report: Report) -> tuple[Weights, Floats, Calibration]:
        """From all the scenes: the weights, the gallery's embeddings, and the calibration."""
        design, rows = self.design, np.arange(len(self.examples))
        unseen, (opinion, posterior) = self.unseen, self._whole
        point = self._descend(opinion, posterior, report)
        kinds = np.bincount(design.flights.kind, minlength=terms.FLIGHT_KINDS)
        loads, counts = opinion.loads_alone(point), np.column_stack([design.count, design.count**2])
        learnt = {name: point[opinion.part[name]] for name in design.groups}
        extra = {name: group.columns @ learnt[name] for name, group in design.groups.items()}
        unusual = extra.pop("unusual")
        own_rows = np.equal.outer(range(len(design.sectors)), design.sector_of)
        weights = {
            **self.starter,
            **self._patterns,
            **design.tensors(learnt),
            **{TAUGHT + name: np.asarray(v) for name, v in vars(opinion.scale(point)).items()},
            TAUGHT + "factors": opinion.factor_weights(point),
            TAUGHT + "fade": opinion.fade(point),
            "sectors.difficulty": opinion.difficulty(point),
            "sectors.load_curve": np.array([nnls(counts[own], loads[own])[0] for own in own_rows]),
            "seen.largest": self._factors.max(axis=0),
            "seen.kinds": (kinds > 0).astype(np.int8),
            "seen.spread": design.factor_terms.std(axis=0),
            "seen.map_spread": np.array(
                [np.sum(list(extra.values()), axis=0).std(), unusual.std()]
            ),
        }
        calibration = calibrate(
            partial(probabilities_of, unseen.margins),
            unseen.levels,
            self.examples.levels,
            unseen.distances,
            head.extent_of(weights, self._factors),
        )
        return weights, self._embed(opinion, point, rows), calibration

    def _embed(self, opinion: Opinion, point: Floats, rows: Integers) -> NDArray[Any]:
        return neighbours.unit_length(
            embedding.embed(opinion.score(point, rows), self._looks[rows])
        )

    def _fit(self, rows: Integers) -> tuple[Opinion, Posterior]:
        opinion = Opinion(self.design, self.starter, self.examples.levels[rows])
        return opinion, fit_posterior(opinion, rows, self._votes[rows], self._evidence[rows])

    def _descend(self, opinion: Opinion, posterior: Posterior, report: Report) -> Floats:
        """Move every taught weight by the ordered loss, as far as the votes and the prior allow.

        In coordinates whitened by the posterior, those two cost half the square of the move.
        """
        settings, rng = self.settings, np.random.default_rng(self.settings.seed)
        rows = np.arange(len(self.examples))
        score, slopes = (values[rows] for values in opinion.slopes(posterior.point, rows))
        start, by_move, looks = (
            torch.tensor(values).float() for values in (score, slopes @ posterior.root, self._looks)
        )
        labels, clusters = torch.tensor(self.examples.levels - 1), self._clusters
        move = torch.zeros(len(posterior.point), requires_grad=True)
        with torch.random.fork_rng(devices=[]):  # `odm.train` runs in its caller's process
            torch.default_generator.manual_seed(settings.seed)
            loss_of = ordered_loss(embedding.DIMENSIONS, settings)
        groups: list[dict[str, Any]] = [
            {"params": [move]},
            {"params": [loss_of.means], "lr": MEANS_RATE * _LEARNING_RATE},
        ]
        optimiser = torch.optim.Adam(groups, lr=_LEARNING_RATE, fused=True)
        ticks = self.examples.ticks
        batches = chain.from_iterable(
            batches_of_runs(clusters, ticks, _BATCH, rng) for _ in count()
        )

        def embed(batch: Any) -> torch.Tensor:
            corners = embedding.corners(start[batch] + by_move[batch] @ move)
            return torch.column_stack([*corners, looks[batch]])

        for _ in range(settings.epochs):
            losses = []
            for batch in islice(batches, _STEPS_AN_EPOCH):
                loss = loss_of(embed(batch), labels[batch], torch.tensor(clusters[batch]))
                optimiser.zero_grad()
                (settings.ordered_weight * len(labels) * loss + move.square().sum() / 2).backward()
                optimiser.step()
                losses.append(loss.item())
            report(float(np.mean(losses)), embed(slice(None)).detach().numpy())
        return posterior.point + posterior.root @ move.detach().numpy()
