"""The grid on which sums are exact, and the rounding that is left."""

import math

import numpy as np

from gbdt.arrays import Array, Numbers


def grid_step(values: Array, total: float | None = None) -> float:
    """The power of two near 2^-52 of `total` = Σ |values|. Float64 holds 2^53 such steps exactly."""
    if total is None:
        total = float(np.abs(values).sum())
    if not total < 1e153:  # a gain squares this total
        raise ValueError(
            "gradients and Hessians must be finite, and must sum to less than 1e153: "
            "check the objective, the learning rate and the scale of the labels and weights"
        )
    # The last bits of `total` depend on the order of addition, so they must not pick the exponent.
    # The factor moves round totals off the boundary, and fsum settles the rare one that lands on it.
    mantissa, exponent = math.frexp(total * 1.0137)
    if total and not 0.500001 < mantissa < 0.999999:
        _, exponent = math.frexp(math.fsum(np.abs(values)) * 1.0137)
    return math.ldexp(1.0, max(exponent - 52, -1022))


def round_to_grid(values: Numbers, step: float) -> Numbers:
    return np.rint(values * (1 / step)) * step


def rounding_noise(parent_score: float, H: float, resolution: float) -> float:
    """A few last bits of the scores, plus the gain from leaf values that differ by `resolution`."""
    return 2**-49 * abs(parent_score) + H * resolution * resolution


def score_resolution(label: Array, weight: Array | None) -> float:
    """How closely a model can fit its labels at all, given float64 scores and the grid of the first round."""
    spread = np.average(np.abs(label - np.average(label, weights=weight)), weights=weight)
    return float(2.0**-52 * (len(label) * spread + 2 * np.average(np.abs(label), weights=weight)))
