from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from odm.errors import Refusal
from odm.experiments import run_experiments, runner
from odm.experiments.baselines import classic_levels
from odm.experiments.plan import ABLATION, plan

BRIEF = {"epochs": 1, "googlenet_epochs": 0, "seeds": 1}


def test_the_plan_has_table_one_over_three_seeds_and_the_full_recipe_at_80_epochs():
    trials = plan(20, 80, 3)
    for name in ABLATION:
        assert [t.settings.seed for t in trials if (t.group, t.name) == ("small", name)] == [
            0,
            1,
            2,
        ]
    (odm,) = [t.settings for t in trials if (t.group, t.name) == ("googlenet", "ODM")]
    assert (odm.learning_rate, odm.halve_every) == (1e-4, 10)


def test_the_linear_baseline_follows_a_linear_formula(simulated):
    learning, new = simulated.take(np.arange(400)), simulated.take(np.arange(400, 600))
    levels = classic_levels(
        "linear regression", learning.indicators, learning.levels, new.indicators, 0
    )
    assert np.mean(levels == new.levels) > 0.75


@pytest.mark.slow
def test_an_interrupted_run_resumes_and_writes_tables_and_plots(
    simulated, starter, tmp_path, monkeypatch
):
    examples, real, done = simulated.take(np.arange(0, 600, 9)), runner.run_trial, []

    def interrupted_once(trial, learning, test):
        done.append(trial)
        if len(done) == 3:
            raise KeyboardInterrupt
        assert learning.ticks.max() < test.ticks.min()
        assert (test.ticks.max() < examples.ticks.max()) == (trial.group == "sweep")
        return real(trial, learning, test)

    monkeypatch.setattr(runner, "run_trial", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        run_experiments(examples, tmp_path, starter, **BRIEF)
    report = run_experiments(examples, tmp_path, starter, **BRIEF).read_text(encoding="utf-8")
    assert len(done) == len(plan(**BRIEF)) + 1
    assert all(f"| {name} |" in report for name in (*ABLATION, "plain CNN", "SVM", "default model"))
    assert "a formula" in report
    assert {path.name for path in tmp_path.glob("*.png")} == {"epochs.png", "sweeps.png"}
    assert pd.read_csv(tmp_path / "runs.csv")["accuracy"].between(0, 1).all()


def test_other_labels_never_reuse_stored_results(simulated, starter):
    changed = replace(simulated, levels=simulated.levels[::-1])
    assert runner._fingerprint(changed, starter) != runner._fingerprint(simulated, starter)


def test_a_set_without_scenes_to_score_on_is_refused(plots, starter, tmp_path):
    with pytest.raises(Refusal, match="drawn at random"):
        run_experiments(replace(plots, evaluable=plots.ticks < 50), tmp_path, starter, **BRIEF)
