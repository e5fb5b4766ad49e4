"""How often each consensus rule finds the simulated panel's opinion on the Swiss day.

The default is chosen on the scenes before the protocol's cut, from their votes alone.
"""

import numpy as np
import pandas as pd

from benchmarks.data import CUT_S
from odm.labels.agreement import ordinal_alpha
from odm.labels.consensus import DEFAULT_METHOD, METHODS, consensus, tally
from tests.data import SWISS

SMALL_CAMPAIGNS = (30, 100, 300)
DRAWS = 50


def dawid_skene(votes: pd.DataFrame) -> pd.Series:
    """The usual baseline: a free confusion matrix for each rater, blind to the levels' order."""
    scene, scenes = pd.factorize(votes["scene"], sort=True)
    rater, vote = pd.factorize(votes["rater"])[0], votes["level"].to_numpy() - 1
    belief = tally(votes).astype(float)
    for _ in range(50):
        belief /= belief.sum(axis=1, keepdims=True)
        confusion = np.full((rater.max() + 1, 5, 5), 0.01)
        np.add.at(confusion, (rater, vote), belief[scene])
        confusion /= confusion.sum(axis=1, keepdims=True)
        belief = np.tile(belief.mean(axis=0), (len(scenes), 1))
        np.multiply.at(belief, scene, confusion[rater, vote])
    return pd.Series(belief.argmax(axis=1) + 1, index=scenes)


def accuracies(votes: pd.DataFrame, truth: pd.Series) -> dict[str, float]:
    labels = {method: consensus(votes, method).labels["level"] for method in METHODS}
    labels["Dawid-Skene"] = dawid_skene(votes)
    labels["median"] = votes.groupby("scene")["level"].median()
    labels["one vote"] = votes.set_index("scene")["level"]
    return {
        name: 100 * np.mean(level.to_numpy() == truth[level.index].to_numpy())
        for name, level in labels.items()
    }


def main() -> None:
    scenes = pd.read_csv(SWISS / "reference.csv").rename_axis("scene").reset_index()
    votes = pd.read_csv(SWISS / "votes.csv").merge(scenes[["sector", "time", "scene"]])
    truth = scenes["level"]
    is_early = pd.to_datetime(votes["time"]) < pd.Timestamp(CUT_S, unit="s", tz="UTC")
    early = votes[is_early]

    rows = {"before the cut": accuracies(early, truth)}
    rng = np.random.default_rng(0)
    for size in SMALL_CAMPAIGNS:
        draws = [rng.choice(early["scene"].unique(), size, replace=False) for _ in range(DRAWS)]
        results = [accuracies(early[early["scene"].isin(draw)], truth) for draw in draws]
        rows[f"{size} of those, mean of {DRAWS} draws"] = pd.DataFrame(results).mean().to_dict()
    rows["all scenes"] = accuracies(votes, truth)

    result = consensus(votes)
    print("Labels that equal the simulated panel's noise-free level, in percent")
    print(pd.DataFrame(rows).T.round(1).to_string())
    print(f"\nRaters under '{DEFAULT_METHOD}', all scenes\n{result.raters.round(2).to_string()}")
    print(f"\nOrdinal alpha {ordinal_alpha(votes):.3f}")
    print(f"Disputed scenes {result.labels['disputed'].mean():.1%}")


if __name__ == "__main__":
    main()
