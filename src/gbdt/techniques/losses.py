"""Further objectives. With d = F - y, each class gives its loss, and g and h.

g is the loss's slope. h is its second derivative, unless `stand_in` says what takes the place of that.

To add one, write a class like these and list it in `OBJECTIVES` at the end. Its `name` then works in
`params["objective"]` and in model files, and its `loss`, if it has one, is a metric of the same name.
"""

from dataclasses import replace

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.histogram import make_exact
from gbdt.objectives import TINY, Logistic, LogScale, Objective, Softmax, SquaredError, weighted
from gbdt.params import DEFAULTS, Params


def safe_log(values: Array) -> Array:
    return np.log(np.maximum(values, TINY))


class Quantile(Objective):
    """loss = max(-alpha d, (1 - alpha) d).

    Its gradient says which way to move but not how far, and its true Hessian is 0. So the gradients
    choose only the splits, and each leaf is then *renewed*: set to the quantile of its residuals.
    """

    name = "quantile"
    stand_in = "The second derivative is 0, so h = 1 stands in for it, and the leaves are set from the residuals."

    @property
    def level(self) -> float:
        return self.params.alpha

    def loss(self, predictions: Array, label: Array) -> Array:
        return (predictions - label) * self.derivatives(predictions, label)[0]

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return np.where(scores >= label, 1 - self.level, -self.level), 1.0

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        return np.array([quantile(label.copy(), weight, self.level)])

    def leaf_from(self, residuals: Array, weight: Array | None) -> float:
        return quantile(residuals, weight, self.level)

    def leaf_values(
        self, values: Array, leaves: list[Array], scores: Array, label: Array, weight: Array | None
    ) -> Array:
        residuals = label - scores
        renewed = np.zeros(len(leaves))
        for i, rows in enumerate(leaves):
            if len(rows):
                renewed[i] = self.leaf_from(residuals.take(rows), None if weight is None else weight.take(rows))
        return renewed


class AbsoluteError(Quantile):
    """loss = |d|, whose best constant is the median."""

    name = "regression_l1"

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

    name = "huber"
    stand_in = "The second derivative is 0 past alpha, so h = 1 stands in for it, and leaves are set from residuals."

    def loss(self, predictions: Array, label: Array) -> Array:
        distance = abs(predictions - label)
        inner = np.minimum(distance, self.params.alpha)
        return inner * (distance - inner / 2)

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        return np.clip(scores - label, -self.params.alpha, self.params.alpha), 1.0

    def leaf_from(self, residuals: Array, weight: Array | None) -> float:
        median = super().leaf_from(residuals.copy(), weight)
        clipped = np.clip(median - residuals, -self.params.alpha, self.params.alpha)
        G = make_exact(weighted(clipped, weight)).sum()
        H = len(residuals) if weight is None else make_exact(weight).sum()
        return float(median - G / H)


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

    label_range = (0, np.inf)

    def start_score(self, label: Array, weight: Array | None = None) -> Array:
        mean = super().start_score(label, weight)
        return np.log(np.where(mean > 0, mean, TINY))

    def transform(self, scores: Array) -> Array:
        return np.exp(scores)


class Poisson(LogLink):
    """loss = e^F - y F. The Hessian is inflated to keep the first steps from overshooting."""

    name = "poisson"
    stand_in = "h is not the second derivative, e^F, but that times e^poisson_max_delta_step, which shortens the steps."

    def loss(self, predictions: Array, label: Array) -> Array:
        return predictions - label * safe_log(predictions)

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        mean = np.exp(scores)
        return mean - label, mean * np.exp(self.params.poisson_max_delta_step)


class Gamma(LogLink):
    """loss = y e^-F + F."""

    name = "gamma"

    def loss(self, predictions: Array, label: Array) -> Array:
        return label / predictions + np.log(predictions)

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        ratio = label * np.exp(-scores)
        return 1 - ratio, ratio


class Tweedie(LogLink):
    """loss = B / (2 - r) - A / (1 - r), with A = y e^((1-r) F) and B = e^((2-r) F)."""

    name = "tweedie"

    def loss(self, predictions: Array, label: Array) -> Array:
        r = self.params.tweedie_variance_power
        if r == 1:
            return Poisson().loss(predictions, label)
        return predictions ** (2 - r) / (2 - r) - label * np.maximum(predictions, TINY) ** (1 - r) / (1 - r)

    def derivatives(self, scores: Array, label: Array) -> tuple[Numbers, Numbers]:
        r = self.params.tweedie_variance_power
        A = label * np.exp((1 - r) * scores)
        B = np.exp((2 - r) * scores)
        return B - A, (2 - r) * B - (1 - r) * A


class CrossEntropy(Logistic):
    """The logistic loss, for labels that are probabilities. It has no `sigmoid`."""

    name = "cross_entropy"
    label_range = (0, 1)

    def __init__(self, params: Params = DEFAULTS) -> None:
        super().__init__(replace(params, sigmoid=1.0))

    def loss(self, predictions: Array, label: Array) -> Array:
        return -label * safe_log(predictions) - (1 - label) * safe_log(1 - predictions)


OBJECTIVES: dict[str, type[Objective]] = {
    kind.name: kind
    for kind in (SquaredError, AbsoluteError, Huber, Quantile, Poisson, Gamma, Tweedie, Logistic, CrossEntropy, Softmax)
}
