"""Metrics, under LightGBM's names. Each takes predictions, (rows,) or (classes, rows), not raw scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gbdt.alerts import warn
from gbdt.arrays import Array
from gbdt.params import Params
from gbdt.techniques.losses import OBJECTIVES, safe_log

type RowLoss = Callable[[Array, Array, Params], Array]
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


def _of_label(p: Array, y: Array) -> Array:
    return p[y.astype(np.intp), np.arange(len(y))]


def _loss_of(objective: Any) -> RowLoss:
    return lambda q, y, params: objective(params).loss(q, y)


# The metric is the weighted mean of these, with q the prediction and y the label.
ROW_LOSSES: dict[str, RowLoss] = {
    "l2": lambda q, y, _: (q - y) ** 2,
    "l1": lambda q, y, _: abs(q - y),
    "mape": lambda q, y, _: abs(q - y) / np.maximum(1, abs(y)),
    **{name: _loss_of(objective) for name, objective in OBJECTIVES.items() if "loss" in vars(objective)},
    "binary_logloss": lambda q, y, _: -safe_log(np.where(y > 0, q, 1 - q)),
    "binary_error": lambda q, y, _: (q > 0.5) != (y > 0),
    "multi_logloss": lambda q, y, _: -safe_log(_of_label(q, y)),
    "multi_error": lambda q, y, params: (q >= _of_label(q, y)).sum(axis=0) > params.multi_error_top_k,
}


def _ranked(q: Array, y: Array, weight: Array | None) -> tuple[Array, Array]:
    """The weight of the positive and of the negative rows at each distinct prediction, highest first."""
    order = q.argsort()[::-1]
    q = q.take(order)
    weights = np.ones(len(y)) if weight is None else weight.take(order)
    positive = np.where(y.take(order) > 0, weights, 0.0)
    starts = np.append(True, q[1:] != q[:-1]).nonzero()[0]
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
    """The metric that is the objective's own loss; "none" if that is not known."""
    name = CANONICAL.get(objective, objective)
    return name if name in NAMES else "none"


def evaluate(name: str, predictions: Array, label: Array, weight: Array | None, params: Params) -> float:
    if name in RANKINGS:
        return float(RANKINGS[name](predictions, label, weight))
    if name == "rmse":
        return evaluate("l2", predictions, label, weight, params) ** 0.5
    return float(np.average(ROW_LOSSES[name](predictions, label, params), weights=weight))
