"""Fitting the ordinal scale to a few noisy labels."""

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from odm.airspace.factors import FACTORS
from odm.learning.networks.cell_network import Floats
from odm.learning.networks.scale import IDLE, STRAY, Scale

# Before any vote: the count matters most, then the starter's formula, and all else a little.
_FAVOURED = {"aircraft": 0.3, "dynamic_density": 0.1}
_REST = (1 - sum(_FAVOURED.values())) / (len(FACTORS) - len(_FAVOURED))
_PRIOR_SHARES = np.array([_FAVOURED.get(name, _REST) for name in FACTORS])
_PRIOR_STRENGTH = 10.0
_PRIOR_POWER = 0.7  # one more aircraft weighs less in a busy sector than in a quiet one
_POWER_SPREAD = 0.25  # of its logarithm
_PRIOR_NOISE = 0.06  # without it, a few labels that happen to fit would look free of noise
_NOISE_SPREAD = 0.4  # of its logarithm
_WIDTH_SPREAD = 0.3  # of the logarithms of the three middle levels' widths


def fit_scale(factors: Floats, targets: Floats) -> Scale:
    """The likeliest scale, given each scene's five label probabilities and the prior."""
    usual_load = max(float((factors @ _PRIOR_SHARES).mean()), IDLE)
    inputs, wanted = torch.tensor(factors / usual_load), torch.tensor(targets, dtype=torch.double)

    def cost_and_slope(point: Floats) -> tuple[float, Floats]:
        logs = torch.tensor(point, requires_grad=True)
        cost = _cost(logs, inputs, wanted)
        return cost.item(), torch.autograd.grad(cost, logs)[0].numpy()

    # Everything is fitted as its logarithm, which keeps it positive.
    start = np.log([*_PRIOR_SHARES, _PRIOR_POWER, 0.6, 0.25, 0.25, 0.25, _PRIOR_NOISE])
    bounds = [(-20, 3)] * len(FACTORS) + [(-2, 0.6)] + [(-7, 3)] * 5
    best = minimize(
        cost_and_slope, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}
    )
    shares, power, widths, noise = (part.numpy() for part in _unpack(torch.tensor(best.x)))
    return Scale(shares / usual_load, power, widths.cumsum(), noise)


def _unpack(logs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    shares, power, widths, noise = logs.exp().split([len(FACTORS), 1, 4, 1])
    return shares / shares.sum(), power[0], widths, noise[0]


def _cost(logs: Tensor, factors: Tensor, targets: Tensor) -> Tensor:
    shares, power, widths, noise = _unpack(logs)
    workload = (factors @ shares + IDLE) ** power
    below = torch.sigmoid((widths.cumsum(0) - workload[:, None]) / noise)
    zeros = below.new_zeros(len(below), 1)
    probabilities = (1 - STRAY) * below.diff(prepend=zeros, append=zeros + 1) + STRAY / 5
    middle = widths[1:].log()
    return (
        -(targets * probabilities.log()).sum()
        # A Dirichlet prior: it lets votes push a weight close to zero, or far above the rest.
        - _PRIOR_STRENGTH * torch.tensor(_PRIOR_SHARES) @ shares.log()
        + ((power / _PRIOR_POWER).log() / _POWER_SPREAD).square() / 2
        + ((noise / _PRIOR_NOISE).log() / _NOISE_SPREAD).square() / 2
        + ((middle - middle.mean()) / _WIDTH_SPREAD).square().sum() / 2
    )
