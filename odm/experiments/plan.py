"""Which networks the experiments train."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from odm.learning.settings import PRESETS, Settings

# Table 1 of the paper, in its order: each row's name, and the terms of its loss.
ABLATION = {
    "cross-entropy": ("cross-entropy",),
    "cross-entropy + intracluster": ("cross-entropy", "intracluster"),
    "interclass": ("interclass",),
    "ODM": ("interclass", "intracluster"),
}
SWEEPS: dict[str, tuple[Any, ...]] = {
    "alpha": (0.9, 1.1, 1.4, 1.8),
    "margin": (0.2, 0.5, 0.8, 1.2),
    "temperature": (0, 5, 20, 50),
}
PLAIN_CNN = "plain CNN"
_FOR_LARGE = ("cross-entropy", "ODM")  # they are too slow for every row


@dataclass(frozen=True)
class Trial:
    """One training run. Trials that differ only in their seed are averaged."""

    group: str  # small, googlenet, resnet18, plain or sweep
    name: str
    terms: tuple[str, ...]
    settings: Settings


def plan(
    epochs: int, googlenet_epochs: int, seeds: int, resnet_weights: str | None = None
) -> list[Trial]:
    """The quick trials come first. With no epochs for the large networks they are left out."""
    small = _shortened("small", epochs, PRESETS["default"].learning_rate)
    odm = ABLATION["ODM"]
    once = [*_ablation(small), Trial("plain", PLAIN_CNN, ABLATION["cross-entropy"], small)]
    trials = [
        replace(trial, settings=replace(trial.settings, seed=seed))
        for seed in range(seeds)
        for trial in once
    ]
    swept = (replace(small, **{name: value}) for name in SWEEPS for value in SWEEPS[name])
    trials += [
        Trial("sweep", f"alpha {s.alpha} m {s.margin} T {s.temperature:g}", odm, s)
        for s in dict.fromkeys(swept)
    ]
    if googlenet_epochs:
        large = [_shortened("googlenet", googlenet_epochs, 1e-3)]
        if resnet_weights:
            resnet = _shortened("resnet18", googlenet_epochs, PRESETS["paper"].learning_rate)
            large.insert(0, replace(resnet, pretrained=resnet_weights))
        trials += [t for settings in large for t in _ablation(settings) if t.name in _FOR_LARGE]
    return trials


def _ablation(settings: Settings) -> list[Trial]:
    return [Trial(settings.backbone, name, terms, settings) for name, terms in ABLATION.items()]


def _shortened(backbone: str, epochs: int, learning_rate: float) -> Settings:
    """The paper's recipe. With fewer epochs than its 80 it starts faster, and slows down sooner."""
    paper = replace(PRESETS["paper"], backbone=backbone)
    if epochs >= paper.epochs:
        return replace(paper, epochs=epochs)
    return replace(paper, epochs=epochs, learning_rate=learning_rate, halve_every=ceil(epochs / 3))
