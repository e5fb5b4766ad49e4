"""The outlook against the level later assessed, beside three forecasts that need no projection.

python -m benchmarks outlook        the demo and the Swiss day
python -m benchmarks outlook fit    the weights in odm/analysis/outlook.py, from neither of them
"""

import sys
from dataclasses import astuple

import numpy as np
import pandas as pd
import shapely
from scipy.optimize import nnls

from benchmarks.workspaces import demo_caller, swiss_caller, whole_day
from odm.airspace.scenes import build_scenes
from odm.airspace.simulator import SIMULATED_TIMES_S, random_airspace
from odm.airspace.states import states_at
from odm.analysis.extrapolation import known_for_s
from odm.analysis.outlook import AHEAD_MIN, Evidence, gather, nearest_level
from odm.imaging.encoding import ENCODING, encode
from odm.sources.demo import DEMO_START_S, demo_reports, demo_sectors
from odm.workflows.base.models import starter
from odm.workflows.monitor.outlook import outlooks

SEEDS = range(900_000, 900_120)
REACH_NM = (300, 300, 80, 40, 20, 5)  # how far around its sector each recording sees
OTHER_DAYS = ((1, 300), (2, 300), (3, 30))  # of the demo's centre: a seed, and a reach


def cropped(reports, sector, reach_nm):
    frame = sector.frame
    where = frame.to_xy(reports["latitude"], reports["longitude"])
    return reports[shapely.contains_xy(frame.outline.buffer(reach_nm), *where)]


def cases(reports, sector, times_s, step):
    """The evidence at every `step`th minute, and the scores that followed."""
    model, states = starter().load(), states_at(reports, times_s)
    states["known_s"] = known_for_s(states)
    scores = model.assess(encode(build_scenes(states, sector, times_s)), ENCODING).score
    rows = np.arange(30, len(times_s) - max(AHEAD_MIN), step)
    evidence = gather(model, states, sector, pd.Series(scores, times_s), times_s[rows])
    return *astuple(evidence), scores[np.add.outer(rows, AHEAD_MIN)]


def simulated():
    """Random sectors are busy and approached in straight lines. A centre has nights and airways."""
    for seed in SEEDS:
        sector, reports = random_airspace(seed, approach_nm=170)
        reach_nm = REACH_NM[seed % len(REACH_NM)]
        yield cases(cropped(reports, sector, reach_nm), sector, SIMULATED_TIMES_S, 2)
    for seed, reach_nm in OTHER_DAYS:
        reports, minutes = demo_reports(seed), DEMO_START_S + 60 * np.arange(1440)
        for sector in demo_sectors():
            yield cases(cropped(reports, sector, reach_nm), sector, minutes, 3)


def fit():
    *known, later = map(np.concatenate, zip(*simulated(), strict=True))
    evidence = Evidence(*known)
    for i, ahead_min in enumerate(AHEAD_MIN):
        terms, unseen, truth = evidence.terms[:, i], evidence.unseen[:, i], later[:, i]
        # Least absolute errors, by reweighting. Those far beyond level 5 change no level.
        error = np.ones(len(truth))
        for _ in range(20):
            trust = 1 / np.sqrt(np.maximum(error, 0.05) * evidence.recent[:, i])
            weights = nnls(terms * trust[:, None], (truth - 1) * trust)[0].round(2)
            error = np.abs(truth - 1 - terms @ weights)
        score, level = 1 + terms @ weights, nearest_level(truth)
        basis = np.column_stack([np.ones_like(unseen), unseen])
        shape = nnls(basis, error / np.sqrt(score))[0]
        for spreads in np.outer(np.arange(0.5, 4, 0.02), shape):
            half = basis @ spreads * np.sqrt(score)
            held = (nearest_level(score - half) <= level) & (level <= nearest_level(score + half))
            if held.mean() >= 0.9:
                break
        print(f"{ahead_min} min: weights {weights.tolist()}, spreads {spreads.round(2).tolist()}")


def scenes_with_outlook(caller):
    day = whole_day(caller)
    forecasts = outlooks(caller, day, day[0].minutes)
    for each in day:
        level, rows = pd.Series(each["level"], each.minutes), forecasts[each.sector.name]
        target = rows["tick"] + 60 * rows["ahead_min"]
        # Both usual levels are taken from the very day, which no real forecast could do.
        of_hour = level.groupby(level.index // 3600).transform("median")
        yield rows.assign(
            later=level.reindex(target).to_numpy(),
            now=level[rows["tick"]].to_numpy(),
            usual=level.median(),
            of_hour=of_hour.reindex(target).to_numpy(),
        ).dropna(subset="later")


def report():
    print("| Day | Ahead | Scenes | Outlook | Same as now | Usual level | Usual at that hour | Range holds | Its width | In sight |")  # noqa: E501 # fmt: skip
    print("|---" * 10 + "|")
    for name, caller in (("Demo", demo_caller()), ("Swiss", swiss_caller())):
        for ahead_min, rows in pd.concat(scenes_with_outlook(caller)).groupby("ahead_min"):
            ours, *others = (
                (rows[guess] - rows["later"]).abs().mean()
                for guess in ("level", "now", "usual", "of_hour")
            )
            cells = [
                *(name, f"{ahead_min} min", f"{len(rows):,}", f"{ours:.3f}"),
                *(f"{other:.3f} ({ours / other - 1:+.0%})" for other in others),
                f"{rows['later'].between(rows['low'], rows['high']).mean():.0%}",
                f"{(rows['high'] - rows['low'] + 1).mean():.1f}",
                f"{rows['sight'].mean():.0%}",
            ]
            print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    fit() if sys.argv[1:] == ["fit"] else report()
