"""Gradient-boosted trees that you can read, question and debug, with LightGBM's API.

To read the algorithm, start at `gbdt.objectives`, and go on to `binning`, `histogram`, `split`,
`tree`, `grower` and `booster`. To question a model, call `gbdt.replay(model, train_set)`.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

# A lazy import runs when its name is first used, so `import gbdt` costs nothing.
lazy from gbdt import (  # noqa: F401
    binning,
    booster,
    callback,
    datasets,
    engine,
    grower,
    histogram,
    lessons,
    metrics,
    objectives,
    params,
    split,
    techniques,
    tree,
)  # fmt: skip
lazy from gbdt.api.booster import Booster
lazy from gbdt.api.crossval import CVBooster, cv
lazy from gbdt.api.dataset import Dataset
lazy from gbdt.api.plotting import plot_importance, plot_metric, plot_tree
lazy from gbdt.api.replay import by_hand, check_objective, compare, replay
lazy from gbdt.api.training import train
lazy from gbdt.callback import EarlyStopException, early_stopping, log_evaluation, record_evaluation, reset_parameter
lazy from gbdt.lessons.grader.grading import grade
lazy from gbdt.lessons.worksheets.topics import worksheet
lazy from gbdt.params import Params

__version__ = "0.2.0"
__all__ = [
    "Booster", "CVBooster", "Dataset", "EarlyStopException", "Params", "by_hand", "check_objective", "compare", "cv",
    "early_stopping", "grade", "log_evaluation", "plot_importance", "plot_metric", "plot_tree", "record_evaluation",
    "replay", "reset_parameter", "train", "worksheet",
]  # fmt: skip

# These need scikit-learn. They cannot be lazy imports, because `help(gbdt)` resolves those.
_ESTIMATORS = ("GBDTClassifier", "GBDTRegressor", "LGBMClassifier", "LGBMRegressor")


def __getattr__(name: str) -> Any:
    if name in _ESTIMATORS:
        return getattr(import_module("gbdt.api.estimators"), name)
    if name == "testing":  # and this needs Hypothesis
        return import_module("gbdt.testing")
    raise AttributeError(f"module 'gbdt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *(_ESTIMATORS if find_spec("sklearn") else ())]
