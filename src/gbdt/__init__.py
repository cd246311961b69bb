"""Gradient-boosted trees that you can read, question and debug, with LightGBM's API.

To read the algorithm, start at `gbdt.objectives`, and go on to `binning`, `histogram`, `split`,
`grower`, `tree` and `booster`. To question a model, call `gbdt.replay(model, train_set)`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Each name's module is imported when the name is first used, so that `import gbdt` costs nothing.
_HOMES = {
    "api.dataset": ["Dataset"],
    "api.booster": ["Booster"],
    "api.training": ["train"],
    "api.crossval": ["cv", "CVBooster"],
    "api.estimators": ["GBDTRegressor", "GBDTClassifier", "LGBMRegressor", "LGBMClassifier"],
    "api.replay": ["replay", "by_hand", "compare", "check_objective"],
    "api.plotting": ["plot_tree", "plot_importance", "plot_metric"],
    "callback": ["early_stopping", "log_evaluation", "record_evaluation", "reset_parameter", "EarlyStopException"],
    "params": ["Params"],
}
_MODULES = (
    "binning booster callback datasets engine grower histogram lessons metrics objectives params split techniques tree"
)

if TYPE_CHECKING:
    from gbdt import datasets as datasets
    from gbdt.api.booster import Booster as Booster
    from gbdt.api.crossval import CVBooster as CVBooster
    from gbdt.api.crossval import cv as cv
    from gbdt.api.dataset import Dataset as Dataset
    from gbdt.api.estimators import GBDTClassifier as GBDTClassifier
    from gbdt.api.estimators import GBDTRegressor as GBDTRegressor
    from gbdt.api.replay import compare as compare
    from gbdt.api.replay import replay as replay
    from gbdt.api.training import train as train
    from gbdt.params import Params as Params

__all__ = [name for home, names in _HOMES.items() if home != "api.estimators" for name in names]


def __getattr__(name: str) -> Any:
    if name in _MODULES.split():
        return import_module(f"gbdt.{name}")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f"gbdt.{home}"), name)
            return value
    raise AttributeError(f"module 'gbdt' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*(name for names in _HOMES.values() for name in names), *_MODULES.split()])
