"""The paper's whole recipe on the Swiss day: 80 epochs for each row of its ablation.

python -m benchmarks paper_preset [SEEDS [WORKERS [RESNET_WEIGHTS]]]. It needs a GPU, or days, and
resumes. One run leaves a large GPU mostly idle, so several workers can share it.
"""

import json
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from multiprocessing import get_context

import pandas as pd
from huggingface_hub import hf_hub_download

from benchmarks.data import OUT
from benchmarks.paper import labelled_day
from odm.experiments.networks import run_trial
from odm.experiments.plan import ABLATION, Trial
from odm.files import write_atomically
from odm.learning.examples import split_by_time
from odm.learning.settings import PAPER_HOLDOUT, PRESETS

FOLDER = OUT / "paper_preset"


def trials(seeds, resnet_weights):
    googlenet = PRESETS["paper"]
    resnet = replace(googlenet, backbone="resnet18", pretrained=resnet_weights)
    rows = [(googlenet, name) for name in ABLATION] + [(resnet, "cross-entropy"), (resnet, "ODM")]
    return [
        Trial(settings.backbone, name, ABLATION[name], replace(settings, seed=seed))
        for seed in range(seeds)
        for settings, name in rows
    ]


@cache
def parts():
    return split_by_time(labelled_day(), PAPER_HOLDOUT)


def result_of(trial):
    path = FOLDER / f"{trial.group} {trial.name} {trial.settings.seed}.json"
    if not path.exists():
        write_atomically(path, json.dumps(run_trial(trial, *parts())).encode())
    return json.loads(path.read_text()) | {"network": trial.group, "loss": trial.name}


def main(seeds=2, workers=1, resnet_weights=None):
    resnet_weights = resnet_weights or hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    FOLDER.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(int(workers), get_context("spawn")) as pool:
        runs = pd.DataFrame(pool.map(result_of, trials(int(seeds), resnet_weights)))
    print("| Network | Loss | Accuracy | MAE | F1 | Apart |\n" + "|---" * 6 + "|")
    for (network, loss), same in runs.groupby(["network", "loss"], sort=False):
        print(
            f"| {network} | {loss} | {same['accuracy'].mean():.1%} ± "
            f"{100 * same['accuracy'].std():.1f} | {same['mae'].mean():.3f} | "
            f"{same['f1'].mean():.1%} | {same['separation_by_epoch'].str[-1].mean():.3f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
