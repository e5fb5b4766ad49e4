"""The paper's experiments on the Swiss day, with the small network. It resumes."""

from dataclasses import replace

from benchmarks.data import OUT
from benchmarks.swiss import swiss_day
from odm.assets import STARTER
from odm.experiments import run_experiments
from odm.learning.checkpoint import load


def labelled_day():
    """The first 70% take the votes' consensus, and the rest keep the reference to be scored on."""
    day = swiss_day()
    panel = day.panel()
    levels = panel.reference.copy()
    levels[day.early] = day.voted(panel, day.early).levels
    return replace(day.scenes, levels=levels, votes=panel.votes, source="simulated")


def main():
    report = run_experiments(
        labelled_day(), OUT / "paper", load(STARTER), epochs=15, googlenet_epochs=0
    )
    print(report.read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
