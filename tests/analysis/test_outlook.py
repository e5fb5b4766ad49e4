import numpy as np

from odm.analysis.outlook import AHEAD_MIN, TODAY_MIN, Basis, from_scores


def test_plans_must_beat_the_earlier_days_and_not_merely_match_them():
    minutes = np.arange(TODAY_MIN + 300)
    swing, other = np.sin(minutes / 15), np.cos(minutes / 15)
    earlier = np.full((2, len(minutes)), 3.0)

    def basis(planned, earlier=earlier):
        return from_scores(np.array([TODAY_MIN]), 3 + swing, earlier, planned).basis[0].tolist()

    assert basis(3 + swing + 0.3 * other) == [Basis.PLANS] * len(AHEAD_MIN)
    assert basis(3 + 0.1 * other) == [Basis.EARLIER_DAYS] * len(AHEAD_MIN)
    assert basis(3 + 0.1 * other, earlier[:0]) == [Basis.PLANS] * len(AHEAD_MIN)
