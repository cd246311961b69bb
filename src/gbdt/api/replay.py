"""The ways into the glass box: `replay`, `by_hand`, `compare` and `check_objective`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gbdt.api.attached import own_code
from gbdt.api.booster import model_of
from gbdt.api.dataset import Dataset
from gbdt.api.fit_arguments import as_fitted
from gbdt.api.training import train
from gbdt.compat.parameters import canonical
from gbdt.explain.by_hand import HandTree
from gbdt.explain.comparison import Comparison, compare_runs, compare_trees
from gbdt.explain.questions import objective_check
from gbdt.explain.replay.rederive import Rederiver
from gbdt.explain.run import GainOfSides, Run
from gbdt.explain.trees import TreeView
from gbdt.explain.words import Words
from gbdt.fast.seam import Training
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.training.data import TrainingData
from gbdt.training.parts import Parts, checked_parts


def replay(
    model: Any, train_set: Any, objective: Callable[..., Any] | Objective | None = None, parts: Parts | None = None
) -> Run:
    """Open a model for questions, given the data that it was trained on.

    `model` is a Booster, a fitted estimator or a model file, ours or LightGBM's. `train_set` is a Dataset
    or a pair (X, y). A model that was trained with your own `objective` or `parts` needs them again.
    """
    source = model
    model = model_of(source)
    model = model.sliced(range(model.n_rounds))  # a snapshot, in case the Booster trains on
    dataset = _as_dataset(train_set)
    dataset._notice_changes()
    history = model.stages[-1].history if model.stages else getattr(source, "evals_result_", {})
    if hasattr(type(source), "booster_"):
        dataset, objective = as_fitted(source, model, dataset, objective)
        parts = getattr(source, "parts", None) if parts is None else parts

    objective = _as_instance(objective)

    def prepare(params: Params, parts: Parts) -> TrainingData:
        return dataset._prepare(Training(params, rounds_ahead=1), model.schema, parts)

    rederiver = Rederiver(model, prepare, own_code(objective, checked_parts(parts), dataset))
    words = Words(model.schema, model.feature_infos, model.schema.levels_in(dataset._named_table()))
    return Run(rederiver, words, history)


def _as_instance(objective: Any) -> Any:
    """As in the parameters, a subclass of `Objective` stands for one made with no arguments."""
    return canonical({"objective": objective})["objective"] if isinstance(objective, type) else objective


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


def by_hand(
    params: dict[str, Any], train_set: Any, gain: GainOfSides | None = None, parts: Parts | None = None
) -> HandTree:
    """The first tree for these parameters and data, not yet grown: `step` it, `force` a split, or `grow` it.

    `params` and `parts` are as in `train`. `gain(left, right)` is the part "gain" without its `params`: each
    side has arrays `.G`, `.H` and `.count`, with one entry for each candidate.
    """
    settings: dict[str, Any] = canonical(params) | {"num_iterations": 1, "early_stopping_round": 0}
    dataset = _as_dataset(train_set)
    parts = checked_parts(parts)
    before: Parts = {name: parts.pop(name) for name in ("gradients", "bin_edges") if name in parts}
    model = train(settings, dataset, parts=before)
    return replay(model, dataset, settings.get("objective"), before).by_hand(gain=gain, parts=parts)


def compare(a: Run | TreeView, b: Run | TreeView) -> Comparison:
    """Two runs, or two trees, side by side, and the first decision at which they part."""
    if isinstance(a, Run) and isinstance(b, Run):
        return compare_runs(a, b)
    if isinstance(a, TreeView) and isinstance(b, TreeView):
        return compare_trees(a, b)
    raise TypeError("compare takes two runs, from gbdt.replay, or two of their trees")


def check_objective(
    objective: Callable[..., Any] | Objective,
    loss: Callable[..., Any] | None = None,
    label: Any = None,
    scores: Any = None,
) -> objective_check.ObjectiveCheck:
    """Test `objective(scores, label) -> (g, h)`, or an `Objective`, by finite differences. It is true if it passes.

    h is checked against the slope of g. With `loss(scores, label)`, for each row or in total, g is checked
    against its slope too; the objective may instead return that loss as a third item. Labels default to 0 and 1.

    LightGBM's `(scores, dataset)` works too, and so does the estimators' order, if the first argument is
    called `y`, `y_true`, `label` or `labels`.
    """
    objective = _as_instance(objective)
    if isinstance(objective, Objective) and scores is None and (n_classes := objective.params.num_class) > 1:
        label = np.arange(40) % n_classes if label is None else label
        scores = np.random.default_rng(0).uniform(-2, 2, (len(label), n_classes))
    function = objective.gradients if isinstance(objective, Objective) else objective
    return objective_check.check_objective(function, loss, label, scores, lambda y: Dataset(np.zeros((len(y), 1)), y))
