"""The paper's experiments, on any training set."""

from odm.experiments.runner import run_experiments

__all__ = ["run_experiments"]
