"""Metrics, under LightGBM's names. Each takes predictions, (rows,) or (classes, rows), not raw scores."""

from collections.abc import Callable

import numpy as np

from gbdt.alerts import warn
from gbdt.arrays import Array
from gbdt.objectives import TINY
from gbdt.params import Params

ALIASES = {
    "l2": "mean_squared_error mse regression_l2 regression",
    "l1": "mean_absolute_error mae regression_l1",
    "rmse": "root_mean_squared_error l2_root",
    "mape": "mean_absolute_percentage_error",
    "binary_logloss": "binary",
    "cross_entropy": "xentropy",
    "multi_logloss": "multiclass softmax",
    "none": "na null custom",
}
CANONICAL = {alias: name for name, aliases in ALIASES.items() for alias in aliases.split()}


def _log(values: Array) -> Array:
    return np.log(np.maximum(values, TINY))


def _of_label(p: Array, y: Array) -> Array:
    return p[y.astype(np.intp), np.arange(len(y))]


def _huber(q: Array, y: Array, params: Params) -> Array:
    inner = np.minimum(abs(q - y), params.alpha)
    return inner * (abs(q - y) - inner / 2)


def _tweedie(q: Array, y: Array, params: Params) -> Array:
    r = params.tweedie_variance_power
    return q - y * _log(q) if r == 1 else q ** (2 - r) / (2 - r) - y * np.maximum(q, TINY) ** (1 - r) / (1 - r)


# The metric is the weighted mean of these, with q the prediction and y the label.
ROW_LOSSES: dict[str, Callable[[Array, Array, Params], Array]] = {
    "l2": lambda q, y, _: (q - y) ** 2,
    "l1": lambda q, y, _: abs(q - y),
    "mape": lambda q, y, _: abs(q - y) / np.maximum(1, abs(y)),
    "huber": _huber,
    "quantile": lambda q, y, params: (q - y) * ((q >= y) - params.alpha),
    "poisson": lambda q, y, _: q - y * _log(q),
    "gamma": lambda q, y, _: y / q + np.log(q),
    "tweedie": _tweedie,
    "cross_entropy": lambda q, y, _: -y * _log(q) - (1 - y) * _log(1 - q),
    "binary_logloss": lambda q, y, _: -_log(abs(q - (y <= 0))),
    "binary_error": lambda q, y, _: (q > 0.5) != (y > 0),
    "multi_logloss": lambda q, y, _: -_log(_of_label(q, y)),
    "multi_error": lambda q, y, params: (q >= _of_label(q, y)).sum(axis=0) > params.multi_error_top_k,
}


def _ranked(q: Array, y: Array, weight: Array | None) -> tuple[Array, Array]:
    """The weight of the positive and of the negative rows at each distinct prediction, highest first."""
    order = q.argsort()[::-1]
    q, weights = q.take(order), np.ones(len(y)) if weight is None else weight.take(order)
    positive, starts = weights * (y.take(order) > 0), np.append(True, q[1:] != q[:-1]).nonzero()[0]
    if len(starts) == len(q):
        return positive, weights - positive
    return np.add.reduceat(positive, starts), np.add.reduceat(weights - positive, starts)


def auc(q: Array, y: Array, weight: Array | None) -> float:
    """The chance that a positive row outranks a negative one; ties count half."""
    positive, negative = _ranked(q, y, weight)
    pairs = positive.sum() * negative.sum()
    if not pairs:
        warn("auc is NaN, because the labels have only one class, so it cannot guide early stopping either")
        return np.nan
    return (negative * (positive.cumsum() - positive / 2)).sum() / pairs


def average_precision(q: Array, y: Array, weight: Array | None) -> float:
    positive, negative = _ranked(q, y, weight)
    if not positive.any():
        warn("average_precision is NaN, because no label is of the positive class")
        return np.nan
    precision = positive.cumsum() / (positive + negative).cumsum()
    return np.average(precision, weights=positive)


RANKINGS = {"auc": auc, "average_precision": average_precision}  # higher is better
NAMES = (*ROW_LOSSES, "rmse", *RANKINGS, "none")
FOR_TWO_CLASSES = ("binary_logloss", "binary_error", *RANKINGS)


def own_metric(objective: str) -> str:
    """The metric that is the objective's own loss; "none" for a user's objective."""
    return CANONICAL.get(objective, objective)


def evaluate(name: str, predictions: Array, label: Array, weight: Array | None, params: Params) -> float:
    if name in RANKINGS:
        return float(RANKINGS[name](predictions, label, weight))
    if name == "rmse":
        return evaluate("l2", predictions, label, weight, params) ** 0.5
    return float(np.average(ROW_LOSSES[name](predictions, label, params), weights=weight))
