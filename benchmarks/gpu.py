"""Whether a GPU gives the levels that the CPU gives, and how much faster.

Each network learns two epochs of the paper's recipe, twice, and assesses the later Swiss scenes.
"""

import sys
import time
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.paper_preset import parts
from odm.learning.fitting.training import train
from odm.learning.settings import PRESETS


def assessed(model, examples):
    model.assess_examples(examples.take(np.arange(1)))  # builds the network and its kernels
    start = time.perf_counter()
    return model.assess_examples(examples), time.perf_counter() - start


def main():
    learning, test = parts()
    print(f"{torch.cuda.get_device_name()} against {torch.get_num_threads()} threads\n")
    print("| Network | Trained twice | Other levels | Embeddings differ by | Times as fast |")
    print("|---" * 5 + "|")
    for backbone in ("small", "resnet18", "googlenet"):
        settings = replace(PRESETS["paper"], backbone=backbone, epochs=2)
        model, again = (train(learning, settings, None).model for _ in range(2))
        same = all(np.array_equal(own, again.weights[name]) for name, own in model.weights.items())
        on_gpu, gpu_s = assessed(model, test)
        with patch("torch.cuda.is_available", return_value=False):
            on_cpu, cpu_s = assessed(model, test)
        print(
            f"| {backbone} | {'Same' if same else 'Other'} weights "
            f"| {np.count_nonzero(on_gpu.levels != on_cpu.levels)} of {len(test)} "
            f"| {np.abs(on_gpu.embeddings - on_cpu.embeddings).max():.0e} | {cpu_s / gpu_s:.1f} |"
        )


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a GPU.")
    main()
