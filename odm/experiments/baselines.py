"""Models of the indicators, which see no image."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from odm.levels import LEVELS

# Each takes a seed. The regressions' answers are rounded to a level.
BASELINES: dict[str, Callable[[int], Any]] = {
    "linear regression": lambda _: RidgeCV((0.3, 1, 3, 10, 30)),
    "gradient boosting": lambda seed: GradientBoostingRegressor(subsample=0.7, random_state=seed),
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


def classic_levels(
    name: str, known: Any, levels: NDArray[Any], new: Any, seed: int
) -> NDArray[np.int64]:
    """`known` and `new` have a row of features a scene."""
    model = make_pipeline(StandardScaler(), BASELINES[name](seed)).fit(known, levels)
    return np.rint(model.predict(new)).clip(LEVELS[0], LEVELS[-1]).astype(np.int64)
