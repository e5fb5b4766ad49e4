"""Whether the map and the explanations can be believed, on the Swiss day.

python -m benchmarks.explaining
"""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from benchmarks.swiss import swiss_day
from odm.airspace.indicators import shares
from odm.airspace.states import steady_rate_fpm
from odm.analysis.attribution import contributions
from odm.analysis.embedding_map import fit, read_map
from odm.analysis.precedents import doubtful_labels
from odm.assets import STARTER, STARTER_MAP
from odm.learning.card import Gallery
from odm.learning.checkpoint import load
from odm.learning.fitting.training import train
from odm.learning.settings import Settings

FEW = 300


def placement(name, model, embedding_map, embeddings, levels):
    """Beside a linear map, and one that knows each scene's level and nothing else."""
    noise = np.random.default_rng(0).random((len(levels), 2))
    maps = (
        embedding_map.place(embeddings)[0],
        PCA(2).fit(model.gallery.embeddings).transform(embeddings),
        10 * levels[:, None] + noise,
    )
    scores = (f"{trustworthiness(embeddings, places, n_neighbors=15):.3f}" for places in maps)
    print(f"| {name} | {len(levels):,} | {' | '.join(scores)} |")


def flights(name, model, day, levels):
    """The other flights are those inside the sector: one about to enter is no fair comparison."""
    top, others = [], []
    for scenes, own in zip(day.traffic, np.split(levels, len(day.traffic)), strict=True):
        for index in np.flatnonzero(own >= 4):
            scene = scenes.take([index])
            changing = steady_rate_fpm(scene.aircraft["vertical_rate"]) != 0
            busy = changing | (shares(scene)["conflicts"].to_numpy() > 0)
            ranked = contributions(model, scene).index.to_numpy()
            top += busy[ranked[:3]].tolist()
            others += busy[ranked[3:]][scene.aircraft["inside"].to_numpy()[ranked[3:]]].tolist()
    top_share, other_share = np.mean(top), np.mean(others)
    print(
        f"| {name} | {(levels >= 4).sum()} | {top_share:.1%} | {other_share:.1%} "
        f"| {top_share / other_share:.1f} |"
    )


def doubts(name, day, embeddings):
    voted = day.voted(day.panel(), np.arange(len(day.scenes)))
    rows, _ = doubtful_labels(
        Gallery(embeddings, voted.levels, voted.sectors, voted.ticks, voted.axis)
    )
    wrong = voted.levels != day.panel().reference
    print(f"| {name} | {len(rows)} | {wrong[rows].mean():.0%} | {wrong.mean():.0%} |")


def main():
    day, starter = swiss_day(), load(STARTER)
    few = np.sort(np.random.default_rng(0).choice(day.early, FEW, replace=False))
    models = {"Starter": starter} | {
        f"Fine-tuned on {len(rows):,}": train(
            day.voted(day.panel(), rows), Settings(), starter
        ).model
        for rows in (few, day.early)
    }
    found = {n: model.assess_examples(day.scenes) for n, model in models.items()}
    print("| Model | New scenes | Trustworthiness | PCA | Level alone |\n|---|---|---|---|---|")
    for name, model in models.items():
        if model is starter:
            new, embedding_map = slice(None), read_map(STARTER_MAP, starter.gallery)
        else:
            new, embedding_map = day.late, fit(model, lambda *_: None)
        placement(name, model, embedding_map, found[name].embeddings[new], found[name].levels[new])
    print("\n| Model | Scenes | Top three | Other flights | Ratio |\n|---|---|---|---|---|")
    for name, model in models.items():
        flights(name, model, day, found[name].levels)
    print("\n| Model | Labels listed | Wrong among them | Wrong among all |\n|---|---|---|---|")
    for name in models:
        doubts(name, day, found[name].embeddings)


if __name__ == "__main__":
    main()
