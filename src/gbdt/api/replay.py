"""The ways into the glass box: `replay`, `by_hand`, `compare` and `check_objective`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gbdt.api.booster import model_of
from gbdt.api.dataset import Dataset
from gbdt.api.fit_arguments import as_fitted
from gbdt.api.training import train
from gbdt.compat.parameters import canonical
from gbdt.explain import objective_check
from gbdt.explain.by_hand import HandTree
from gbdt.explain.comparison import Comparison, compare_runs, compare_trees
from gbdt.explain.context import GainFunction
from gbdt.explain.rederive import Rederiver
from gbdt.explain.run import Run
from gbdt.explain.trees import TreeView
from gbdt.explain.words import Words


def replay(model: Any, train_set: Any, objective: Callable[..., Any] | None = None) -> Run:
    """Open a model for questions, given the data that it was trained on.

    `model` is a Booster, a fitted estimator or a model file, ours or LightGBM's. `train_set` is a
    Dataset or a pair (X, y). A model trained with your own `objective` needs that function again.
    """
    source, model = model, model_of(model)
    model = model.sliced(range(model.n_rounds))  # a snapshot, in case the Booster trains on
    dataset = _as_dataset(train_set)
    dataset._notice_changes()
    history = model.stages[-1].history if model.stages else getattr(source, "evals_result_", {})
    if hasattr(type(source), "booster_"):
        dataset, objective = as_fitted(source, model, dataset, objective)
    bound = None if objective is None else lambda scores: objective(scores, dataset)
    rederiver = Rederiver(model, lambda params: dataset._prepare(params, model.schema, 1), bound)
    words = Words(model.schema, model.feature_infos, model.schema.levels_in(dataset._named_table()))
    run = Run(model, rederiver, words, history)
    run._verify()
    return run


def _as_dataset(data: Any) -> Dataset:
    if isinstance(data, Dataset):
        return data
    if isinstance(data, tuple) and len(data) == 2:
        return Dataset(*data)
    if type(data).__module__.startswith("lightgbm"):
        if data.data is None:
            raise ValueError("LightGBM has freed this Dataset's raw data: pass gbdt.Dataset(X, y) instead")
        return Dataset(data.data, data.label, weight=data.weight, init_score=data.init_score)
    raise TypeError(f"train_set must be a gbdt.Dataset or a pair (X, y), not {type(data).__name__}")


def by_hand(params: dict[str, Any], train_set: Any, gain: GainFunction | None = None) -> HandTree:
    """The first tree for these parameters and data, not yet grown: `step` it, `force` a split, or `grow` it.

    `params` may hold your own objective. `gain(left, right)` replaces the gain; each side has arrays
    `.G`, `.H` and `.count`, with one entry for each candidate.
    """
    settings, dataset = canonical(params) | {"num_iterations": 1, "early_stopping_round": 0}, _as_dataset(train_set)
    objective: Any = settings["objective"] if callable(settings.get("objective")) else None
    return replay(train(settings, dataset), dataset, objective).by_hand(gain=gain)


def compare(a: Run | TreeView, b: Run | TreeView) -> Comparison:
    """Two runs, or two trees, side by side, and the first decision at which they part."""
    if isinstance(a, Run) and isinstance(b, Run):
        return compare_runs(a, b)
    if isinstance(a, TreeView) and isinstance(b, TreeView):
        return compare_trees(a, b)
    raise TypeError("compare takes two runs, from gbdt.replay, or two of their trees")


def check_objective(
    objective: Callable[..., Any], loss: Callable[..., Any] | None = None, label: Any = None, scores: Any = None
) -> objective_check.ObjectiveCheck:
    """Test `objective(scores, dataset) -> (g, h)` against finite differences. The result is true if it passes.

    h is checked against the slope of g. With `loss(scores, dataset)`, for each row or in total, g is checked
    against its slope too; the objective may instead return that loss as a third item. A function with an
    argument called `y`, `y_true` or `label` gets the labels there. Labels default to 0 and 1.
    """
    return objective_check.check_objective(objective, loss, label, scores, lambda y: Dataset(np.zeros((len(y), 1)), y))
