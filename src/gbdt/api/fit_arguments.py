"""From scikit-learn's conventions to `train`'s: class labels, class weights, and functions that take labels first."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from gbdt.alerts import warn
from gbdt.api.dataset import Dataset
from gbdt.arrays import Array
from gbdt.compat.parameters import canonical
from gbdt.data.labels import check_order, read_numbers
from gbdt.objectives import weighted
from gbdt.prediction.model import Model
from gbdt.training.own_objectives import read_derivatives

type ForDatasets = Callable[[Array, Dataset], Any]
WEIGHT_NAMES = ("weight", "weights", "sample_weight", "sample_weights", "w")


def as_fitted(estimator: Any, model: Model, dataset: Dataset, objective: Any) -> tuple[Dataset, Any]:
    """The Dataset and the objective function that this estimator, ours or LightGBM's, trained with."""
    function = objective or estimator.objective
    function = None if isinstance(function, str | None) else canonical({"objective": function})["objective"]
    if hasattr(estimator, "classes_") and dataset.label is not None:
        check_order(dataset.data, label=dataset.label, weight=dataset.weight)
        given = np.unique(class_labels(dataset.label))
        numbered = not set(given.tolist()) <= set(estimator.classes_.tolist()) and given.dtype.kind in "iuf"
        labels = estimator.classes_.take(np.asarray(dataset.label, np.intp), mode="clip") if numbered else dataset.label
        dataset = copy.copy(dataset)
        dataset.label, dataset.weight = encoded(estimator.classes_, labels, dataset.weight, estimator.class_weight)
    as_lightgbm = not model.stages or model.params.get("mimic_losses", False)
    return dataset, objective_for_datasets(function, as_lightgbm) if callable(function) else function


def class_labels(y: Any) -> Array:
    labels = np.asarray(y)
    labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if labels.ndim != 1:
        raise ValueError(f"y should be a 1d array, got an array of shape {labels.shape} instead.")
    if np.ma.is_masked(y) or (labels.dtype.kind in "fO" and any(map(_is_missing, set(labels.tolist())))):
        raise ValueError("a label is missing or infinite: y contains NaN")
    if labels.dtype == object and len(labels) and not isinstance(labels[0], str):
        return np.array(labels.tolist())
    return labels


def _is_missing(label: Any) -> bool:
    return label is None or type(label).__name__ == "NAType" or label != label or label in (np.inf, -np.inf)


def encoded(classes: Array, y: Any, weight: Any, class_weight: Any) -> tuple[Array, Any]:
    """Class numbers, and the weights with `class_weight` in them."""
    distinct, inverse = np.unique(class_labels(y), return_inverse=True)
    index = {label: code for code, label in enumerate(classes.tolist())}
    if strangers := [label for label in distinct.tolist() if label not in index]:
        raise ValueError(f"the label {strangers[0]!r} is not among the training classes {list(index)[:10]}")
    codes = np.array([index[label] for label in distinct.tolist()], np.intp)[inverse]
    if class_weight is None:
        return codes, weight
    weight = np.ones(len(codes)) if weight is None else read_numbers(weight, "weight")
    if weight.shape != codes.shape:
        raise ValueError(f"weight has shape {weight.shape}, but there are {len(codes)} labels")
    if isinstance(class_weight, dict):
        _check_keys(class_weight, list(index))
        by_class = np.array([class_weight.get(label, 1.0) for label in index], np.float64)
    elif class_weight == "balanced":
        counts = np.bincount(codes, weight > 0, len(index))
        by_class = counts.sum() / (np.count_nonzero(counts) * counts.clip(1))
    else:
        raise ValueError(f"class_weight must be a dictionary, 'balanced' or None, not {class_weight!r}")
    return codes, weight * by_class[codes]


def _check_keys(class_weight: dict[Any, float], classes: list[Any]) -> None:
    """A fold may lack a class. But a key of another type is a mistake, and one beside an unweighted class may be."""
    for key in class_weight.keys() - set(classes):
        fault = f"the class_weight key {key!r} is not among the training classes {classes[:10]}"
        if isinstance(key, str) != isinstance(classes[0], str):
            raise ValueError(fault)
        if not class_weight.keys() >= set(classes):
            warn(f"{fault}, so it has no effect")


def metric_for_datasets(function: Callable[..., Any]) -> ForDatasets:
    """Nothing else could weigh a metric, so a third argument that defaults to None gets the weights, by any name."""
    third = list(inspect.signature(function).parameters.values())[2:3]
    n_required, keyword = _weight_arguments(function)
    if n_required == 2 and not keyword and third and (third[0].default is None or third[0].name in WEIGHT_NAMES):
        keyword = third[0].name
    return _for_datasets(function, n_required, keyword)


def _for_datasets(function: Callable[..., Any], n_required: int, keyword: str | None) -> ForDatasets:
    """From `f(y_true, y_pred[, weight[, group]])` to the form that `train` calls."""

    def adapted(scores: Array, data: Dataset) -> Any:
        arguments = [data.get_label(), scores, data.get_weight(), None][:n_required]
        return function(*arguments, **({keyword: data.get_weight()} if keyword else {}))

    return adapted


def objective_for_datasets(function: Callable[..., Any], as_lightgbm: bool) -> ForDatasets:
    """If the objective does not ask for the weights, they multiply its results. LightGBM drops them."""
    n_required, keyword = _weight_arguments(function)
    adapted = _for_datasets(function, n_required, keyword)
    if as_lightgbm or n_required > 2 or keyword:
        return adapted

    def with_weights(scores: Array, data: Dataset) -> Any:
        weight = data.get_weight()
        shape = scores.shape
        result = adapted(scores, data)
        if weight is None:
            return result
        gradients, hessians = read_derivatives(result, shape)
        return weighted(gradients, weight), weighted(hessians, weight)

    return with_weights


def _weight_arguments(function: Callable[..., Any]) -> tuple[int, str | None]:
    """How many arguments the function needs by position, and the name of a further one that is for weights.

    Any other argument with a default is an option of the function's own.
    """
    arguments = list(inspect.signature(function).parameters.values())
    required = [each for each in arguments if each.kind < each.VAR_POSITIONAL and each.default is each.empty]
    if len(required) > 2:
        return len(required), None
    unset = (each.name for each in arguments[2:] if each.default is None or each.default is each.empty)
    return 2, next((name for name in unset if name in WEIGHT_NAMES), None)
