"""The outlook against the level later assessed, beside the forecasts that need no flights.

python -m benchmarks outlook        a simulated centre and the Swiss day
python -m benchmarks outlook fit    assets/outlook.json, from other simulated days alone
"""

import json
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from scipy.optimize import least_squares, nnls

from benchmarks.workspaces import as_plans, swiss_caller
from odm.airspace.sectors import combine
from odm.airspace.trajectories import thinned
from odm.analysis.outlook import AHEAD_MIN, Basis, Evidence, level_range, nearest_level
from odm.assets import OUTLOOK_WEIGHTS
from odm.sources.demo import demo_reports, demo_sectors
from odm.store.workspace import Workspace
from odm.times import DAY_S
from odm.workflows.assess.periods import levels_between, timed_days
from odm.workflows.base.caller import Caller
from odm.workflows.base.sectors import list_sectors, save_sectors
from odm.workflows.ingest.demo import simulated
from odm.workflows.ingest.imports import add_recordings, list_imports
from odm.workflows.ingest.plan_imports import add_plans
from odm.workflows.ingest.removal import remove_import
from odm.workflows.monitor.outlook import gather, outlooks

# The first seed, how many NM the recording sees around the centre, and the plans' error in minutes.
TUNING = ((100, 300, 10), (200, 60, 7), (300, 20, 5))
REPORTED = (950, 60, 5)
WEEKS = 3
STEADY_PER_HOUR = 85
STEP_S = 600
SHOWN_MIN = (5, 10, 15, 30, 60, 180)


@contextmanager
def centre(first_seed, reach_nm, *, steady=False):
    """The demo's centre on one weekday of several weeks, each with 75% to 100% of its demand.

    A `steady` centre has one day's daylight hours, with its waves levelled off.
    """
    frame = combine("centre", demo_sectors()).frame
    with tempfile.TemporaryDirectory() as folder:
        caller = Caller.at_terminal(Workspace(Path(folder)))
        save_sectors(caller, demo_sectors())
        for week in range(1 if steady else WEEKS):
            reports, rng = demo_reports(first_seed + week), np.random.default_rng(first_seed + week)
            flight = pd.factorize(reports["icao24"])[0]
            hour = reports["time_ms"].to_numpy() // 3_600_000 % 24
            began = pd.Series(hour).groupby(flight).first().to_numpy()
            share = STEADY_PER_HOUR / np.bincount(began)[began] if steady else rng.uniform(0.75, 1)
            flies = (rng.random(len(began)) < share)[flight]
            flies &= ((hour >= 6) & (hour < 20)) | (not steady)
            where = frame.to_xy(reports["latitude"], reports["longitude"])
            reports = reports[flies & shapely.contains_xy(frame.outline.buffer(reach_nm), *where)]
            reports = reports.assign(time_ms=reports["time_ms"] + 7000 * DAY_S * week)
            add_recordings(caller, [(f"week {week}", simulated(reports))])
        yield caller


@contextmanager
def planned(caller, plans):
    add_plans(caller, [("plans", plans)])
    try:
        yield
    finally:
        remove_import(caller, max(list_imports(caller)))


def day_of(caller, day, column):
    """A column a sector, by minute."""
    period = levels_between(caller, list_sectors(caller), day * DAY_S, (day + 1) * DAY_S - 1)
    return pd.DataFrame({each.sector.name: each[column] for each in period}, period[0].minutes)


def cases(caller, day, group):
    """For each sector: the evidence, the scores that followed, and a number for the day."""
    scores = day_of(caller, day, "score")
    known = gather(caller, list_sectors(caller), scores.index[:: STEP_S // 60])
    for name, (times_s, evidence) in known.items():
        later = np.add.outer(times_s, 60 * np.array(AHEAD_MIN))
        truth = scores[name].reindex(later.ravel()).to_numpy().reshape(later.shape)
        yield *astuple(evidence), truth, np.full(later.shape, group)


def tuning_cases():
    for seed, reach_nm, error_min in TUNING:
        with centre(seed, reach_nm) as caller:
            for week, day in enumerate(timed_days(caller)):
                yield from cases(caller, day, seed + week)
            for week in (0, WEEKS - 1):
                with planned(caller, as_plans(caller, error_min, seed + week, week)):
                    yield from cases(caller, timed_days(caller)[week], seed + week)
        for other, near_nm in ((seed + 10, reach_nm), (seed + 11, 5)):
            with centre(other, near_nm, steady=True) as caller:
                yield from cases(caller, timed_days(caller)[0], other)


def fitted(evidence, truth, group):
    """The weights of least absolute error, shrunk until no day is worse than its usual level."""
    level = nearest_level(truth)
    weights = least_squares(
        # Scores far beyond level 5 change no level. The last terms keep an idle weight at zero.
        lambda w: np.r_[evidence.score(w).clip(max=5) - truth.clip(max=5), 0.1 * w],
        np.full(4, 0.3),
        bounds=(0, 1.2),
        loss="soft_l1",
        f_scale=0.2,
    ).x
    # A day counts once it has a few hours: plans may have taken the place of all the rest.
    counts = np.bincount(group)[group] >= 100
    usual_error = abs(nearest_level(evidence.usual) - level)
    for shrunk in np.outer(np.linspace(1, 0, 11), weights).round(2):
        score = evidence.score(shrunk)
        if (
            np.bincount(group, counts * (abs(nearest_level(score) - level) - usual_error)) <= 0
        ).all():
            break
    terms = np.column_stack([np.ones_like(score), 1 - evidence.seen])
    shape = nnls(terms, abs(truth - score) / np.sqrt(score))[0]
    busy = level > 1  # or the certain nights would make the range too narrow by day
    for spreads in np.outer(np.arange(0.5, 6, 0.02), shape).round(2):
        low, high = level_range(score, evidence.seen, spreads)
        if ((low <= level) & (level <= high))[busy | (score >= 1.5)].mean() >= 0.9:
            break
    return [*shrunk.tolist(), *spreads.tolist()]


def fit():
    *known, truth, group = map(np.concatenate, zip(*tuning_cases(), strict=True))
    lines = []
    for basis in Basis:
        for i, ahead_min in enumerate(AHEAD_MIN):
            rows = (known[0][:, i] == basis) & ~np.isnan(truth[:, i])
            evidence = Evidence(*(values[rows, i] for values in known))
            found = fitted(evidence, truth[rows, i], group[rows, i])
            lines.append(f'  "{basis.name} {ahead_min}": {json.dumps(found)}')
    OUTLOOK_WEIGHTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(OUTLOOK_WEIGHTS.read_text("utf-8"))


def scenes_with_outlook(caller, day, step_min):
    """The baselines are worked out here from the levels alone, and know no later minute."""
    levels = day_of(caller, day, "level")
    earlier = [day_of(caller, d, "level").to_numpy() for d in timed_days(caller) if d < day]
    for name, rows in outlooks(caller, list_sectors(caller), levels.index[::step_min]).items():
        level, target = levels[name], rows["tick"] + 60 * rows["ahead_min"]
        rows["later"], rows["now"] = (
            level.reindex(target).to_numpy(),
            level[rows["tick"]].to_numpy(),
        )
        rows = rows.dropna(subset="later")
        if earlier:
            own = np.array(earlier)[:, :, list(levels).index(name)]
            around = [np.nanmedian(own[:, max(m - 30, 0) : m + 31]) for m in range(1440)]
            usual = np.array(around)[target[rows.index] % DAY_S // 60]
        else:
            usual = level.expanding().median()[rows["tick"]].to_numpy()
        last_hour = level.rolling(60, min_periods=1).median()[rows["tick"]].to_numpy()
        yield rows.assign(usual=usual, last_hour=last_hour)


def report_day(name, caller, day, step_min):
    found = pd.concat(scenes_with_outlook(caller, day, step_min))
    for ahead_min, rows in found[found["ahead_min"].isin(SHOWN_MIN)].groupby("ahead_min"):
        ours, *others = (
            (rows[guess] - rows["later"]).abs().mean()
            for guess in ("level", "usual", "last_hour", "now")
        )
        cells = [
            *(name, f"{ahead_min} min", f"{len(rows):,}", f"{ours:.3f}"),
            *(f"{other:.3f} ({ours / other - 1:+.0%})" for other in others),
            f"{rows['later'].between(rows['low'], rows['high']).mean():.0%}",
            f"{(rows['high'] - rows['low'] + 1).mean():.1f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def minute_cost_s(caller, day):
    """Of one more minute, once the days that it leans on have been assessed."""
    spent_s = []
    for minute in range(6):
        began = time.process_time()
        outlooks(caller, list_sectors(caller), [day * DAY_S + 11 * 3600 + 60 * minute])
        spent_s.append(time.process_time() - began)
    return np.median(spent_s[1:])


def report():
    print("| Day | Ahead | Scenes | Outlook | Usual level | Last hour's | Same as now | Range holds | Levels in it |")  # noqa: E501 # fmt: skip
    print("|---" * 9 + "|")
    seed, reach_nm, error_min = REPORTED
    with centre(seed, reach_nm) as caller:
        first, *_, last = timed_days(caller)
        report_day("Simulated, first day", caller, first, 2)
        report_day("With earlier weeks", caller, last, 2)
        costs_s = [minute_cost_s(caller, last)]
        with planned(caller, as_plans(caller, error_min, seed, -1)):
            report_day("And plans", caller, last, 10)
            costs_s.append(minute_cost_s(caller, last))
        wrong = thinned(demo_reports(seed + WEEKS), 120)
        wrong["time_ms"] += 1000 * DAY_S * (last - first)
        with planned(caller, simulated(wrong)):
            report_day("And another day's plans", caller, last, 10)
    caller = swiss_caller()
    [day] = timed_days(caller)
    report_day("Swiss", caller, day, 1)
    with planned(caller, as_plans(caller, error_min, seed)):
        report_day("Swiss, with plans", caller, day, 5)
    print(
        "\nA minute of {} sectors: {:.2f} s, and {:.2f} s with plans.".format(
            len(demo_sectors()), *costs_s
        )
    )


if __name__ == "__main__":
    fit() if sys.argv[1:] == ["fit"] else report()
