"""The experiments' tables and plots."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from odm.experiments.plan import PLAIN_CNN, SWEEPS
from odm.learning.settings import Settings

_LABELS = {
    "people": "people's votes",
    "simulated": "a simulated panel, so no figure here speaks of real controllers",
    "formula": "a formula, so no figure here speaks of real controllers",
    "file": "an imported file",
}


def write_report(
    results: list[dict[str, Any]], out: Path, source: str, learnt: int, scored: int
) -> Path:
    runs = pd.DataFrame(results)
    group = runs["group"]
    columns = ["group", "name", "epochs", "scenes", "accuracy", "mae", "f1"]
    runs[columns].to_csv(out / "runs.csv", index=False)
    _plot_epochs(runs).savefig(out / "epochs.png", dpi=80)
    _plot_sweeps(runs[group == "sweep"]).savefig(out / "sweeps.png", dpi=80)

    small_odm = (group == "small") & (runs["name"] == "ODM")
    comparison = runs[group.isin(["indicators", "plain", "default"]) | small_odm]
    no_tracks = "Without tracks there are no indicators, so their models are left out.\n\n"
    sections = {
        "Ablation, small network": _table(runs[group == "small"]),
        "Ablation, GoogLeNet from random weights": _table(runs[group == "googlenet"]),
        "Ablation, pretrained ResNet-18": _table(runs[group == "resnet18"]),
        "Comparison": ("" if (group == "indicators").any() else no_tracks) + _table(comparison),
        "Sweeps": "Scored on the last fifth of the learning part.\n\n![Sweeps](sweeps.png)",
        "By epoch": "Accuracy is on a sample of the scenes.\n\n![By epoch](epochs.png)",
    }
    lead = (
        f"# The paper's experiments\n\nLearnt from the first {learnt:,} scenes and scored on "
        f"{scored:,} later ones. The labels come from {_LABELS[source]}. Each figure is the mean "
        "over runs of the last epoch, never the best one; ± is the standard deviation over seeds.\n"
    )
    report = out / "report.md"
    body = "".join(f"\n## {title}\n\n{text}\n" for title, text in sections.items())
    report.write_text(lead + body, encoding="utf-8")
    return report


def _table(runs: pd.DataFrame) -> str:
    if runs.empty:
        return "Not run."
    lines = ["| Model | Runs | Epochs | Accuracy | MAE | F1 |", "|---|---|---|---|---|---|"]
    for name, same in runs.groupby("name", sort=False):
        accuracy, epochs = same["accuracy"], same["epochs"].max()
        spread = f" ± {100 * accuracy.std():.1f}" if len(same) > 1 else ""
        lines.append(
            f"| {name} | {len(same)} | {'' if np.isnan(epochs) else int(epochs)} "
            f"| {accuracy.mean():.1%}{spread} | {same['mae'].mean():.3f} "
            f"| {same['f1'].mean():.1%} |"
        )
    return "\n".join(lines)


def _plot_epochs(runs: pd.DataFrame) -> Figure:
    networks = {
        "Small network": ["small", "plain"],
        "GoogLeNet": ["googlenet"],
        "Pretrained ResNet-18": ["resnet18"],
    }
    shown = {title: runs[runs["group"].isin(groups)] for title, groups in networks.items()}
    shown = {title: part for title, part in shown.items() if len(part)}
    colours = {name: f"C{i}" for i, name in enumerate(pd.concat(shown.values())["name"].unique())}
    figure = Figure(figsize=(4.5 * len(shown), 6.5), layout="constrained")
    grid = figure.subplots(2, len(shown), squeeze=False, sharex="col", sharey="row")
    for (top, bottom), (title, part) in zip(grid.T, shown.items(), strict=True):
        for name, same in part.groupby("name", sort=False):
            style = {
                "label": name,
                "color": colours[name],
                "ls": "--" if name == PLAIN_CNN else "-",
            }
            for axes, column in ((top, "accuracy_by_epoch"), (bottom, "separation_by_epoch")):
                curve = np.mean(same[column].tolist(), axis=0)
                axes.plot(np.arange(1, len(curve) + 1), curve, marker=".", **style)
        top.set(title=title, ylabel="Accuracy")
        bottom.set(xlabel="Epoch", ylabel="Distance between class means")
        bottom.locator_params(axis="x", integer=True)
        top.legend(fontsize="small")
    return figure


def _plot_sweeps(runs: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    usual = runs[list(SWEEPS)] == [getattr(Settings, name) for name in SWEEPS]
    for axes, name in zip(figure.subplots(1, len(SWEEPS), sharey=True), SWEEPS, strict=True):
        line = runs[usual.drop(columns=name).all(axis=1)].sort_values(name)
        reach = line[["accuracy_low", "accuracy_high"]].sub(line["accuracy"], axis=0).abs()
        axes.errorbar(line[name], line["accuracy"], yerr=reach.T, marker="o", capsize=3)
        axes.set_xlabel(name)
    figure.supylabel("Accuracy, 95% interval", fontsize="medium")
    return figure
