"""Accuracy and speed on other people's images of the Swiss day, against a simulated panel.

    python -m benchmarks pictures [STYLE or FOLDER ...]

A style is one of `benchmarks/screens.py`, by default all. A folder has SECTOR/TIME.png for every
scene, with times as 2018-08-01T05-00-00Z. Models learn from votes before 16:54 and are scored from
then on, as the mean of three draws.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from benchmarks.data import OUT
from benchmarks.model_speed import googlenet_epoch_s, googlenet_image_s
from benchmarks.screens import STYLES, draw_day
from benchmarks.swiss import swiss_day, swiss_states
from odm.assets import IMAGE_STARTER
from odm.imaging.framing import UNFRAMED
from odm.imaging.images import Images
from odm.imaging.pictures import framed
from odm.imaging.png import FOREIGN
from odm.learning.checkpoint import load
from odm.learning.evaluation import baseline_levels
from odm.learning.fitting.training import train
from odm.learning.settings import Settings
from odm.times import utc

DRAWS = {300: 3, 2142: 1}  # all 2,142 scenes are no draw


def drawn(style, day):
    if not (folder := OUT / "screens" / style).exists():
        times_s, partial = day.traffic[0].times_s, folder.with_suffix(".part")
        states = swiss_states(np.arange(times_s[0] - 80, times_s[-1] + 1, 20))
        shutil.rmtree(partial, ignore_errors=True)
        for scenes in day.traffic:
            draw_day(style, scenes, states, partial / scenes.sector.name)
        partial.rename(folder)
    return folder


def with_images(day, folder):
    found = {(file.parent.name, file.stem): file for file in folder.glob("*/*")}
    scenes = zip(day.scenes.sectors, day.scenes.ticks.tolist(), strict=True)
    files = [found[sector, f"{utc(tick):%Y-%m-%dT%H-%M-%SZ}"] for sector, tick in scenes]
    images = Images.lazy(
        lambda row: np.asarray(framed(files[row].read_bytes(), UNFRAMED)), len(files)
    )
    return replace(day, scenes=replace(day.scenes, images=images, encoding=FOREIGN, contexts={}))


def figures(day, starter):
    panel, test = day.panel("picture"), day.scenes.take(day.late)
    truth, start = panel.reference[day.late], perf_counter()
    provisional = starter.assess_examples(day.scenes).levels
    found = {
        "assessing, ms an image": 1000 * (perf_counter() - start) / len(day.scenes),
        "provisional, Spearman": spearmanr(provisional, day.scenes.indicators[:, 0])[0],
        "provisional, accuracy": np.mean(provisional[day.late] == truth),
    }
    for count, draws in DRAWS.items():
        runs = []
        for seed in range(draws):
            rows = np.sort(np.random.default_rng(seed).choice(day.early, count, replace=False))
            learning, start = day.voted(panel, rows), perf_counter()
            model = train(learning, Settings(seed=seed), starter, learning_curve=True).model
            runs.append(
                {
                    "training, s": perf_counter() - start,
                    "accuracy": np.mean(model.assess_examples(test).levels == truth),
                    "the true count": np.mean(baseline_levels(learning, test)[1] == truth),
                }
            )
        found |= {f"{count}: {name}": value for name, value in pd.DataFrame(runs).mean().items()}
    return found


def main():
    day, starter = swiss_day(), load(IMAGE_STARTER)
    table = pd.DataFrame(
        {
            Path(name).name: figures(
                with_images(day, drawn(name, day) if name in STYLES else Path(name)), starter
            )
            for name in sys.argv[1:] or STYLES
        }
    )
    image_s, epoch_s = (
        googlenet_image_s(day.scenes.images),
        googlenet_epoch_s(day.scenes.take(day.early)),
    )
    table.loc["times as fast as GoogLeNet"] = 1000 * image_s / table.loc["assessing, ms an image"]
    table.loc["300: in GoogLeNet epochs"] = table.loc["300: training, s"] / epoch_s
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
