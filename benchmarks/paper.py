"""The paper's experiments on the Swiss day. It takes an hour or so, and resumes if stopped."""

from dataclasses import replace

import numpy as np

from benchmarks.data import OUT
from benchmarks.swiss import swiss_day
from odm.assets import STARTER
from odm.experiments import run_experiments
from odm.learning.checkpoint import load


def main():
    day = swiss_day()
    # The first 70% take the votes' consensus, and the rest keep the reference to be scored on.
    voted, levels = day.voted(day.early), day.reference.copy()
    soft = np.zeros((len(levels), 5), dtype=np.float32)
    levels[day.early], soft[day.early] = voted.levels, voted.soft
    examples = replace(day.scenes, levels=levels, soft=soft, source="simulated")
    report = run_experiments(examples, OUT / "paper", load(STARTER), epochs=15, googlenet_epochs=6)
    print(report.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
