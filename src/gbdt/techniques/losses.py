"""Further objectives. With d = F - y, each class gives its loss and the derivatives that follow."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.grower import Grower
from gbdt.histogram import exact_pairs
from gbdt.objectives import TINY, Logistic, LogScale, Objective
from gbdt.params import Params
from gbdt.techniques.constraints import child_bounds, direction_of


class Quantile(Objective):
    """loss = max(-alpha d, (1 - alpha) d).

    Its gradient says which way to move but not how far, and its true Hessian is 0. So the gradients
    choose only the splits, and each leaf is then *renewed*: set to the quantile of its residuals.
    """

    @property
    def level(self) -> float:
        return self.params.alpha

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return (scores >= label) - self.level, 1.0

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        return np.array([quantile(label.copy(), weight, self.level)])

    def leaf_from(self, residuals: Array, weight: Array | None) -> float:
        return quantile(residuals, weight, self.level)

    def leaf_values(self, grower: Grower, scores: Array, label: Array, weight: Array | None) -> list[float]:
        residuals, sample = label - scores, grower.sample
        if sample.weights is not None:  # a row drawn by GOSS stands for several
            picked, weight = sample.weights if weight is None else sample.pick(weight), np.zeros(len(label))
            weight[sample.rows] = picked

        def renewed(rows: Array) -> float:
            return self.leaf_from(residuals.take(rows), None if weight is None else weight.take(rows))

        if not any(self.params.monotone_constraints):
            return [renewed(leaf.rows) if leaf.count else 0.0 for leaf in grower.leaves]
        # The grower's bounds are on the scale of the gradients, so set them again from renewed values.
        values, bounds = {0: 0.0}, {0: (-np.inf, np.inf)}
        for parent, left, right in grower.steps:
            pair = np.clip([renewed(left.rows), renewed(right.rows)], *bounds[parent.id]).tolist()
            direction = direction_of(self.params, parent.split.feature)
            bounds[left.id], bounds[right.id] = child_bounds(bounds[parent.id], pair[0], pair[1], direction)
            values[left.id], values[right.id] = pair
        return [float(np.clip(values[leaf.id], *bounds[leaf.id])) for leaf in grower.leaves]


class AbsoluteError(Quantile):
    """loss = |d|, whose best constant is the median."""

    @property
    def level(self) -> float:
        return 0.5

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return np.sign(scores - label), 1.0


class Huber(AbsoluteError):
    """Squared error up to |d| = alpha, and absolute error beyond it.

    Its gradient is at most alpha, however far away the label is, so its leaves are renewed too:
    the median of the residuals, plus the mean of their clipped distances from it (Friedman, 2001).
    """

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return np.clip(scores - label, -self.params.alpha, self.params.alpha), 1.0

    def leaf_from(self, residuals: Array, weight: Array | None) -> float:
        median = super().leaf_from(residuals.copy(), weight)
        total = exact_pairs(*self.gradients(np.full(len(residuals), median), residuals, weight)).sum()
        return float(median - total.real / total.imag)


def quantile(values: Array, weights: Array | None, level: float) -> float:
    """With equal weights, `np.quantile`'s value. Otherwise the value with the least weighted loss.

    May reorder `values`.
    """
    if weights is None or weights.min() == weights.max():
        below, fraction = divmod((len(values) - 1) * level, 1)
        values.partition(int(below))
        low = values.item(int(below))
        return low + fraction * (values[int(below) + 1 :].min().item() - low) if fraction else low
    order = values.argsort()
    totals = weights.take(order).cumsum()
    # Where the weight splits evenly at the level, any value between the two rows is best: take the middle.
    low, high = totals[:-1].searchsorted(level * totals[-1] * np.array([1 - 1e-12, 1 + 1e-12]))
    return (values.item(order[low]) + values.item(order[high])) / 2


class LogLink(LogScale):
    """Predicts e^F, which cannot be negative."""

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        mean = super().start_score(label, weight)
        return np.log(np.where(mean > 0, mean, TINY))

    def transform(self, scores: Array) -> Array:
        return np.exp(scores)


class Poisson(LogLink):
    """loss = e^F - y F. The Hessian is inflated to keep the first steps from overshooting."""

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        mean = np.exp(scores)
        return mean - label, mean * np.exp(self.params.poisson_max_delta_step)


class Gamma(LogLink):
    """loss = y e^-F + F."""

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        ratio = label * np.exp(-scores)
        return 1 - ratio, ratio


class Tweedie(LogLink):
    """loss = B / (2 - r) - A / (1 - r), with A = y e^((1-r) F) and B = e^((2-r) F)."""

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        r = self.params.tweedie_variance_power
        A, B = label * np.exp((1 - r) * scores), np.exp((2 - r) * scores)
        return B - A, (2 - r) * B - (1 - r) * A


class WeightedLogistic(Logistic):
    """Log-loss with a weight for each class. As in LightGBM, the start score ignores these weights."""

    def __init__(self, params: Params, negative: float, positive: float) -> None:
        super().__init__(params)
        self.negative, self.positive = negative, positive

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        g, h = super().derivatives(scores, label)
        weight = self.class_weights(label)
        return g * weight, h * weight

    def class_weights(self, label: Array) -> Array:
        return label * self.positive + (1 - label) * self.negative


class Custom(Objective):
    """A user's function from scores, (rows,) or (rows, classes), to g and h. It applies any weights itself."""

    def __init__(self, params: Params, function: Callable[[Array], Any]) -> None:
        super().__init__(params)
        self.function = function

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        return np.zeros(self.params.num_class)

    def gradients(self, scores: Array, label: Array, weight: Array | None = None) -> tuple[Array, Array]:
        given = scores[0].copy() if len(scores) == 1 else scores.T.copy()
        gradients, hessians = read_derivatives(self.function(given), given.shape)
        is_solved = scores.any() and not gradients.any()  # a hinge is flat once every row is past it
        if (hessians <= 0).all() and not is_solved and not self.params.mimic_losses:
            raise ValueError(
                "the objective function returned no Hessian above 0, so no leaf has a value -G / H. "
                "If the loss has no curvature, return Hessians of 1"
            )
        return gradients, hessians


def read_derivatives(result: Any, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """What a user's objective returned for scores of this shape, as two new arrays of (classes, rows)."""
    if not hasattr(result, "__len__") or len(result) != 2:
        raise ValueError("the objective function must return two arrays: gradients and Hessians")
    n_rows, size = shape[0], math.prod(shape)
    arrays = []
    for each in result:
        values = np.asarray(each, np.float64)
        if values.shape not in ((n_rows, size // n_rows), (size,)):  # flat means class by class
            raise ValueError(
                f"the objective function returned gradients or Hessians of shape {values.shape}, "
                f"but the scores have shape {shape}"
            )
        arrays.append(np.array(values.T.reshape(-1, n_rows), order="C"))
    return arrays[0], arrays[1]
