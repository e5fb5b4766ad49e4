"""The default model's taught weights as one vector, with its prior, and the score that it gives."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from odm.airspace.factors import FACTORS
from odm.airspace.frame import Floats
from odm.airspace.states import Integers
from odm.learning.fitting.design import Design
from odm.learning.networks import terms
from odm.learning.networks.head import FALLBACK, scale_of
from odm.learning.networks.reading import Weights
from odm.learning.networks.scale import Scale
from odm.levels import LEVELS

# Before any vote: the count matters most, then the formula, hand-overs, level changes and the
# roots of the pairs' factors, and all else a little. Each may be some times more or less.
_FAVOURED = {"aircraft": 0.5, "dynamic_density": 0.12, "handovers": 0.08, "changing_level": 0.08}
_SHARES = np.array([*(_FAVOURED.get(name, 0.004) for name in FACTORS), *[0.03] * len(terms.ROOTED)])
_STARTER_SCENES = 6  # the starter's own weights count as much as this many voted scenes
_STAND_INS = 3
_POWER = 0.7  # one more aircraft weighs less in a busy sector than in a quiet one
_WIDTH = 0.34  # of a middle level, as a share of the load in the middle of level 3
_NOISE = 0.2  # of the consensus, in levels. Calibration corrects it
_GROUP_SPREAD = 0.025  # at first, in loads an aircraft. The votes then set each group's own

# The mean and the spread of each of the logarithms that shape the score.
_SHAPE = {
    "last minute": (-2.0, 1.5),
    "fading": (0.5, 1.0),
    "middle": (0.0, 0.4),
    "power": (0.0, 0.25),
    "widths": (0.0, 0.3),
    "width 2": (0.0, 0.12),
    "width 3": (0.0, 0.12),
    "width 4": (0.0, 0.12),
}


class Opinion:
    """How a vector of parameters scores a design's examples in a fit on scenes of these levels."""

    def __init__(self, design: Design, starter: Weights, levels: Integers) -> None:
        self.design = design
        self._starter = starter[FALLBACK + "factors"]
        cut_loads = scale_of(starter, FALLBACK).cut_loads
        self._middle_load = cut_loads[1:3].mean()
        self._taught_share = len(levels) / (len(levels) + _STARTER_SCENES)
        # Where a level has no scene, the starter's cuts around it stand in as scenes of their own.
        lacking = ~np.isin(LEVELS, levels)
        cuts = np.flatnonzero(lacking[:-1] | lacking[1:]).repeat(_STAND_INS)
        self._stand_in_loads, self.stand_in_scores = cut_loads[cuts], cuts.astype(float) + 1.5
        self._usual = design.factor_terms.mean(axis=0) + 1e-6
        groups = {name: group.columns for name, group in design.groups.items()}
        self._terms = np.hstack([design.factor_terms, *groups.values()])

        shape = np.array(list(_SHAPE.values()))
        priors = {
            "factors": (np.log(_SHARES), 1.1),
            **{name: (np.zeros(own.shape[1]), _GROUP_SPREAD) for name, own in groups.items()},
            "sectors": (np.zeros(len(design.sectors)), 0.2),
            "shape": (shape[:, 0], shape[:, 1]),
        }
        self.mean = np.concatenate([mean for mean, _ in priors.values()])
        self.spread = np.concatenate([spread + 0 * mean for mean, spread in priors.values()])
        ends = np.cumsum([len(mean) for mean, _ in priors.values()])
        self.part = {
            name: slice(end - len(priors[name][0]), end)
            for name, end in zip(priors, ends, strict=True)
        }
        # The parts whose prior spread the votes decide, so that those without support fade out.
        self.optional = [self.part[name] for name in (*groups, "sectors")]

    def factor_weights(self, point: Floats) -> Floats:
        """None is negative, and on average they give the starter's load."""
        return self._taught(point) + (1 - self._taught_share) * self._starter

    def difficulty(self, point: Floats) -> Floats:
        logs = point[self.part["sectors"]]
        return np.exp(logs - logs.mean())

    def fade(self, point: Floats) -> Floats:
        last_minute, fading = point[self.part["shape"]][:2]
        return np.append(1, np.exp(last_minute) * expit(fading) ** np.arange(terms.LEAD_IN))

    def scale(self, point: Floats) -> Scale:
        middle, power, common, *own = np.exp(point[self.part["shape"]][2:].clip(-1.4, 1.4))
        power *= _POWER
        widths = _WIDTH * power * common * np.array(own)
        first = np.exp(-1.25 * (widths[0] + widths[1] / 2))  # which leaves level 3 around 1
        unit = (middle * self._middle_load) ** power
        return Scale(power, unit * np.cumsum([first, *widths]), unit * _NOISE * widths.mean())

    def load(self, point: Floats, rows: Integers) -> Floats:
        return self._remembered(point, rows, self.loads_alone(point))

    def loads_alone(self, point: Floats) -> Floats:
        """Of every row of the design, without the minutes before it."""
        free = point[self.part["factors"].stop : self.part["sectors"].start]
        loads = self._terms @ np.append(self.factor_weights(point), free)
        return loads * self.difficulty(point)[self.design.sector_of]

    def score(self, point: Floats, rows: Integers) -> Floats:
        return self.scale(point).score(self.load(point, rows), open_below=True)

    def fitted_score(self, point: Floats, rows: Integers, alone: Floats | None = None) -> Floats:
        """Of these examples, and then of the stand-ins."""
        load = self._remembered(point, rows, self.loads_alone(point) if alone is None else alone)
        return self.scale(point).score(np.append(load, self._stand_in_loads), open_below=True)

    def slopes(self, point: Floats, rows: Integers) -> tuple[Floats, Floats]:
        """The `fitted_score`, and its derivative by each parameter."""
        alone, step = self.loads_alone(point), 1e-5
        score, earlier = self.fitted_score(point, rows, alone), self.design.earlier[rows]
        by_load = (self.fitted_score(point, rows, alone + step) - score)[: len(rows)] / step
        sector = self.design.sector_of[earlier[:, 0]]
        fade = terms.fade_weights(self.fade(point), earlier)
        fade *= (by_load * self.difficulty(point)[sector])[:, None]
        starts = np.arange(len(rows) + 1) * fade.shape[1]
        mixing = csr_array(
            (fade.ravel(), earlier.clip(min=0).ravel(), starts), (len(rows), len(alone))
        )
        by_term, taught = mixing @ self._terms, self._taught(point)
        by_factor = by_term[:, self.part["factors"]] * taught
        portions = taught * self._usual / (taught @ self._usual)
        by_term[:, self.part["factors"]] = by_factor - np.outer(by_factor.sum(axis=1), portions)
        own = np.eye(len(self.design.sectors))[sector] - 1 / len(self.design.sectors)
        by_sector = own * (by_load * self._remembered(point, rows, alone))[:, None]
        nudges = step * np.eye(len(point))[self.part["shape"]]
        by_shape = (
            np.column_stack(
                [self.fitted_score(point + nudge, rows, alone) - score for nudge in nudges]
            )
            / step
        )
        by_weight = np.pad(
            np.hstack([by_term, by_sector]), [(0, len(self._stand_in_loads)), (0, 0)]
        )
        return score, np.hstack([by_weight, by_shape])

    def _taught(self, point: Floats) -> Floats:
        shares = np.exp(point[self.part["factors"]].clip(max=20))
        return shares * self._taught_share * (self._starter @ self._usual) / (shares @ self._usual)

    def _remembered(self, point: Floats, rows: Integers, alone: Floats) -> Floats:
        earlier = self.design.earlier[rows]
        return (terms.fade_weights(self.fade(point), earlier) * alone[earlier]).sum(axis=1)
