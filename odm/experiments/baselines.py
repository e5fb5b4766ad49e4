"""Models of the indicators, which see no image."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from odm.learning.evaluation import count_baseline
from odm.learning.examples import Examples
from odm.learning.fitting.sampler import stretches
from odm.learning.networks.cell_network import Floats

_PENALTIES = (0.3, 1, 3, 10, 30)
_CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "AdaBoost": lambda seed: AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=3), n_estimators=100, random_state=seed
    ),
    "KNN": lambda _: KNeighborsClassifier(15),
    "MLP": lambda seed: MLPClassifier((64,), alpha=1, max_iter=2000, random_state=seed),
    "SVM": lambda _: SVC(),
    "random forest": lambda seed: RandomForestClassifier(
        200, min_samples_leaf=2, random_state=seed
    ),
}
BASELINES = ("aircraft count", "linear ordinal", *_CLASSIFIERS)


def baseline_levels(name: str, learning: Examples, test: Examples, seed: int) -> NDArray[np.int64]:
    known, new = np.asarray(learning.indicators, float), np.asarray(test.indicators, float)
    if name == "aircraft count":
        return count_baseline(known[:, 0], learning.levels, new[:, 0])
    if name == "linear ordinal":
        return linear_ordinal(learning, known, new)
    classifier = make_pipeline(StandardScaler(), _CLASSIFIERS[name](seed))
    return classifier.fit(known, learning.levels).predict(new)


def linear_ordinal(learning: Examples, known: Floats, new: Floats) -> NDArray[np.int64]:
    """Ordinal logistic regression from `known` features, with its ridge penalty cross-validated."""
    scaler = StandardScaler().fit(known)
    known, targets = scaler.transform(known), learning.targets
    fold = stretches(learning.sectors, learning.ticks, learning.axis) % 5

    def held_out_cost(penalty: float) -> float:
        return sum(
            _cost(_fit(known[~out], targets[~out], penalty), known[out], targets[out], 0)[0]
            for out in np.equal.outer(np.unique(fold), fold)
        )

    with threadpool_limits(1):  # far faster for matrices this small
        fitted = _fit(known, targets, min(_PENALTIES, key=held_out_cost))
    return 1 + np.searchsorted(fitted[:4].cumsum(), scaler.transform(new) @ fitted[4:])


def _fit(features: Floats, targets: Floats, penalty: float) -> Floats:
    """The first cut, the three steps to the other cuts, and then the weights."""
    start = np.array([-1.5, 1, 1, 1, *np.zeros(features.shape[1])])
    bounds = [(1e-3 if 1 <= index <= 3 else None, None) for index in range(len(start))]
    return minimize(_cost, start, (features, targets, penalty), jac=True, bounds=bounds).x


def _cost(point: Floats, features: Floats, targets: Floats, penalty: float) -> tuple[float, Floats]:
    weights = point[4:]
    below = expit(point[:4].cumsum() - (features @ weights)[:, None])
    probabilities = np.diff(below, prepend=0, append=1, axis=1) + 1e-9
    cost = penalty * weights @ weights / 2 - (targets * np.log(probabilities)).sum()
    slope = np.diff(targets / probabilities, axis=1) * below * (1 - below)
    by_step = slope.sum(axis=0)[::-1].cumsum()[::-1]
    return float(cost), np.concatenate([by_step, penalty * weights - slope.sum(axis=1) @ features])
