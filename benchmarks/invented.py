"""Two more simulated panels, with opinions of kinds that no setting was chosen on."""

import numpy as np
import pandas as pd

from benchmarks.swiss import Panel

_SHARES_BELOW = (0.15, 0.4, 0.68, 0.89)  # of the learning part's scenes, below each cut
_BIAS, _NOISE, _LAPSE = np.array([[0, 0.3, -0.3, 0, 0], [0.35] * 5, [0, 0, 0, 0, 0.3]])


def speeds(scenes):
    """Slow aircraft are a nuisance, overtaking is work, and only the worst encounter counts."""
    aircraft, pairs = scenes.aircraft, scenes.pairs
    speed = aircraft["groundspeed"].to_numpy()
    load = scenes.total(aircraft["inside"] * (1 + 1.2 * (speed < 410)))
    overtaking = (
        (pairs["angle_deg"] < 30) & (pairs["distance_nm"] < 30) & (pairs["vertical_ft"] < 2200)
    )
    overtaking &= abs(speed[pairs["first"]] - speed[pairs["second"]]) > 15
    worst = (
        np.exp(-pairs["closest_nm"] / 8) * (pairs["vertical_ft"] < 1200) * (pairs["closing_kt"] > 0)
    )
    by_scene = pd.DataFrame({"overtaking": overtaking, "worst": worst}).groupby(pairs["scene"])
    extra = 0.5 * by_scene["overtaking"].sum() + 3 * by_scene["worst"].max()
    return load + extra.reindex(range(len(scenes)), fill_value=0).to_numpy()


def surges(scenes):
    """A rise in traffic is harder than a steady stream, and so are low northbound flights."""
    aircraft = scenes.aircraft
    count = pd.Series(scenes.total(aircraft["inside"]))
    rise = (count - count.rolling(6, min_periods=1).mean()).clip(lower=0)
    low = aircraft["altitude"] < scenes.sector.floor_ft + 3000
    northbound = np.cos(np.radians(aircraft["heading"])) > 0.3
    descending = aircraft["vertical_rate"] < -500
    extra = aircraft["inside"] * (1.0 * (low & northbound) + 1.5 * descending)
    return (count + 0.8 * rise).to_numpy() + scenes.total(extra)


OPINIONS = {"speeds": speeds, "surges": surges}


def invented_panel(day, kind):
    """Three votes a scene from five raters, of whom two are biased and one is careless."""
    rng = np.random.default_rng(list(OPINIONS).index(kind))
    load = np.sqrt(np.concatenate([OPINIONS[kind](scenes) for scenes in day.traffic]))
    cuts = np.quantile(load[day.early], _SHARES_BELOW)
    ends = [cuts[0] - 3 * (cuts[1] - cuts[0]), *cuts, cuts[3] + 3 * (cuts[3] - cuts[2])]
    truth = np.interp(load, ends, [-1.5, 1.5, 2.5, 3.5, 4.5, 7.5])
    seen = truth[:, None] + rng.normal(_BIAS, _NOISE, (len(truth), 5))
    votes = np.where(
        rng.random(seen.shape) < _LAPSE, rng.integers(1, 6, seen.shape), seen.round().clip(1, 5)
    )
    asked = rng.random(seen.shape).argsort(axis=1) < 3
    return Panel((votes * asked).astype(np.int8), truth.round().clip(1, 5).astype(int))
