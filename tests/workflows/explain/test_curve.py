import numpy as np
import pandas as pd

from odm.axis import Axis
from odm.workflows.explain.curve import BANDS, curve_of


def curve(scores, by_formula=False):
    levels = np.clip(np.round(scores), 1, 5)
    columns = {"score": scores, "low": levels, "high": levels, "aircraft": levels}
    ticks = 60 * np.arange(len(scores))
    return curve_of(pd.DataFrame({"tick": ticks, "by_formula": by_formula, **columns}), Axis.TIME)


def test_any_score_is_drawn_in_order_inside_the_band_of_its_level():
    scores = np.sort(1 + np.random.default_rng(0).exponential(4, 300))
    heights = np.array([-float(point.split(",")[1]) for point in curve(scores).level.split()])
    low, high = np.transpose([BANDS[level] for level in np.clip(np.round(scores), 1, 5)])
    assert (np.diff(heights) >= 0).all() and ((low <= heights) & (heights <= high + 1e-9)).all()


def test_nothing_bridges_a_gap_and_a_formula_has_no_range():
    drawn = curve([1, 2, np.nan, np.nan, 3])
    assert drawn.level == "M0,-1 1,-2M3.7,-3 4.3,-3" and drawn.gaps == [[90, 210]]
    assert drawn.area.count("M") == drawn.range.count("M") == 2
    assert curve([1, 2], by_formula=True).range == ""
