"""The paper's experiments on the Swiss day. It takes two hours of a core, and resumes."""

from dataclasses import replace

from huggingface_hub import hf_hub_download

from benchmarks.data import OUT
from benchmarks.swiss import swiss_day
from odm.assets import STARTER
from odm.experiments import run_experiments
from odm.learning.checkpoint import load


def main():
    day = swiss_day()
    # The first 70% take the votes' consensus, and the rest keep the reference to be scored on.
    panel = day.panel()
    levels = panel.reference.copy()
    levels[day.early] = day.voted(panel, day.early).levels
    examples = replace(day.scenes, levels=levels, votes=panel.votes, source="simulated")
    resnet = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    report = run_experiments(
        examples, OUT / "paper", load(STARTER), epochs=15, googlenet_epochs=2, resnet_weights=resnet
    )
    print(report.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
