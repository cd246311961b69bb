"""The scikit-learn estimators, with the arguments of LightGBM's."""

import copy
import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gbdt.api.booster import Booster, model_of
from gbdt.api.dataset import Dataset
from gbdt.api.estimator_base import TakesKeywords, stores_arguments
from gbdt.api.fit_arguments import class_labels, encoded, metric_for_datasets, objective_for_datasets
from gbdt.api.training import train
from gbdt.arrays import Array
from gbdt.callback import Callback
from gbdt.compat.parameters import NAMES, canonical
from gbdt.data.columns import library
from gbdt.data.labels import check_order
from gbdt.data.schema import is_numbered
from gbdt.data.tables import read_table
from gbdt.metrics import own_metric
from gbdt.objectives import Objective
from gbdt.optional import require
from gbdt.training.parts import Parts
from gbdt.training.settings import objective_name, parse_params

if not TYPE_CHECKING:
    require("sklearn", "an estimator")

from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

NOT_PARAMETERS = ("class_weight", "importance_type", "parts")


class GBDTModel(TakesKeywords):
    """Any other parameter may be given as a keyword. If it is an alias of a named argument, it beats the default."""

    parts: Parts | None = None  # a pickle from before this argument has none

    @stores_arguments
    def __init__(
        self,
        *,
        boosting_type: str = "gbdt",
        num_leaves: int = 31,
        max_depth: int = -1,
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        subsample_for_bin: int = 200_000,
        objective: str | Objective | Callable[..., Any] | None = None,
        class_weight: dict[Any, float] | str | None = None,
        min_split_gain: float = 0.0,
        min_child_weight: float = 1e-3,
        min_child_samples: int = 20,
        subsample: float = 1.0,
        subsample_freq: int = 0,
        colsample_bytree: float = 1.0,
        reg_alpha: float = 0.0,
        reg_lambda: float = 0.0,
        random_state: Any = None,
        n_jobs: int | None = None,
        importance_type: str = "split",
        parts: Parts | None = None,
        **kwargs: Any,
    ) -> None:
        pass

    _defaults = inspect.unwrap(__init__).__kwdefaults__

    def _changed_arguments(self) -> list[str]:
        return [name for name, default in self._defaults.items() if not np.array_equal(getattr(self, name), default)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _settings(self) -> dict[str, Any]:
        """The parameters that are not at their defaults, which are also `train`'s."""
        own = set(self._get_param_names()) - self._defaults.keys()  # a subclass's arguments, which need not be ours
        names = [*self._changed_arguments(), *sorted(own & NAMES.keys()), *(n for n in self._keywords if n not in own)]
        given = {name: getattr(self, name) for name in names if name not in NOT_PARAMETERS}
        state = given.get("random_state")
        if isinstance(state, np.random.RandomState | np.random.Generator):
            given["random_state"] = int(state.random() * 2**31)
        return canonical(given)

    def _learn_labels(self, y: Any, settings: dict[str, Any], init_model: Any) -> None:
        """Note what the labels mean, and complete the settings to suit them."""
        if objective_name(settings.get("objective")) == "custom":
            settings.setdefault("metric", ("l2",))

    def _dataset(self, X: Any, y: Any, weight: Any, class_weight: Any, **fields: Any) -> Dataset:
        if class_weight is not None:
            raise ValueError("class_weight is for classifiers")
        return Dataset(X, y, weight=weight, **fields)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        init_score: Any = None,
        eval_set: Any = None,
        eval_names: Sequence[str] | None = None,
        eval_sample_weight: Any = None,
        eval_class_weight: Any = None,
        eval_init_score: Any = None,
        eval_metric: Any = None,
        feature_name: Sequence[str] | str = "auto",
        categorical_feature: Sequence[int | str] | str = "auto",
        callbacks: Sequence[Callback] | None = None,
        init_model: Any = None,
    ) -> Any:
        """Train. `eval_set` is a list of (X, y); each other `eval_` list has one entry for each pair."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        settings = self._settings()
        labels = _one_column(y)
        init_model = copy.copy(self) if init_model is self else init_model
        self.__dict__.pop("_booster", None)  # if this fit fails, the old trees must not meet new classes
        self._learn_labels(labels, settings, init_model)
        wanted = list(eval_metric) if isinstance(eval_metric, list | tuple) else [eval_metric]
        if named := [self._metric(each) for each in wanted if isinstance(each, str)]:
            own = own_metric(objective_name(settings.get("objective", "regression")))
            settings["metric"] = [m for m in [*named, *settings.get("metric", [own])] if m != "none"]
        if callable(settings.get("objective")):
            settings["objective"] = objective_for_datasets(settings["objective"], parse_params(settings).mimic_losses)

        class_weight = getattr(self, "class_weight", None)
        fields = {"feature_name": feature_name, "categorical_feature": categorical_feature}
        train_set = self._dataset(X, labels, sample_weight, class_weight, init_score=init_score, **fields)
        valid_sets = []
        for i, (X_valid, y_valid) in enumerate([eval_set] if isinstance(eval_set, tuple) else eval_set or []):
            weight, by_class, init = (
                _entry(each, i) for each in (eval_sample_weight, eval_class_weight, eval_init_score)
            )
            pairs: Any = (weight, sample_weight), (by_class, class_weight), (init, init_score)
            agrees = all(given is None or np.array_equal(given, trained) for given, trained in pairs)
            same = X_valid is X and y_valid is y and agrees
            valid_sets.append(
                train_set if same else self._dataset(X_valid, _one_column(y_valid), weight, by_class, init_score=init)
            )
        feval = [metric_for_datasets(each) for each in wanted if callable(each)]
        self._booster = train(
            settings, train_set, valid_sets=valid_sets, valid_names=eval_names, feval=feval,
            init_model=init_model, callbacks=callbacks, parts=self.parts,
        )  # fmt: skip
        self.n_features_in_ = self._booster.num_feature()
        self.__dict__.pop("feature_names_in_", None)
        if columns := self._booster._model.schema.columns:
            self.feature_names_in_ = np.array(columns, object)
        return self

    def _metric(self, name: str) -> str:
        return name

    def predict(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        booster = self.booster_
        table = read_table(X)
        if table.shape[1] != self.n_features_in_ and is_numbered(table.names or []):
            raise ValueError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        running = {name: vars(self)[name] for name in ("engine", "n_jobs") if vars(self).get(name) is not None}
        kwargs = {n: v for n, v in running.items() if NAMES[n] not in map(NAMES.get, kwargs)} | kwargs
        return booster.predict(table, start_iteration, num_iteration, raw_score, pred_leaf, pred_contrib, **kwargs)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_booster")

    @property
    def booster_(self) -> Booster:
        check_is_fitted(self)
        return self._booster

    @property
    def feature_importances_(self) -> Array:
        return self.booster_.feature_importance(vars(self).get("importance_type", "split"))

    @property
    def evals_result_(self) -> dict[str, dict[str, list[float]]]:
        return self.booster_._model.stages[-1].history

    best_iteration_ = property(lambda self: self.booster_.best_iteration)
    best_score_ = property(lambda self: self.booster_.best_score)
    feature_name_ = property(lambda self: self.booster_.feature_name())
    n_features_ = property(lambda self: self.booster_.num_feature())
    n_estimators_ = n_iter_ = property(lambda self: self.booster_.current_iteration())
    objective_ = property(lambda self: vars(self).get("objective") or self.booster_._model.objective.split(" ")[0])


class GBDTRegressor(RegressorMixin, GBDTModel):
    """Gradient-boosted trees for regression."""


class GBDTClassifier(ClassifierMixin, GBDTModel):
    """Gradient-boosted trees for two or more classes, with labels of any type."""

    def _learn_labels(self, y: Any, settings: dict[str, Any], init_model: Any) -> None:
        labels = class_labels(y)
        self.classes_ = np.unique(labels)
        check_classification_targets(self.classes_.tolist() if labels.dtype == object else labels)
        if init_model is not None:  # its scores belong to its classes, whichever of them these rows have
            count = max(model_of(init_model).num_class, 2)
            own = self.classes_ if len(self.classes_) == count else np.arange(count)
            self.classes_ = getattr(init_model, "classes_", own)
        self.n_classes_ = n = len(self.classes_)
        objective = objective_name(settings.setdefault("objective", "multiclass" if n > 2 else "binary"))
        if objective not in ("custom", "multiclass") and (n > 2 or objective not in ("binary", "cross_entropy")):
            raise ValueError(f"objective {objective!r} cannot classify {n} classes")
        scores = max(n, 2) if n > 2 or objective == "multiclass" else 1
        if settings.setdefault("num_class", scores) != scores:
            raise ValueError(f"num_class={settings['num_class']} does not suit {n} classes: leave it out")
        self._one_score = scores == 1

    def _metric(self, name: str) -> str:
        """As in LightGBM, "logloss" and "error" and their two long forms follow the number of classes."""
        short = name.removeprefix("binary_").removeprefix("multi_")
        return f"{'binary' if self._one_score else 'multi'}_{short}" if short in ("logloss", "error") else name

    def _dataset(self, X: Any, y: Any, weight: Any, class_weight: Any, **fields: Any) -> Dataset:
        check_order(X, label=y, weight=weight, init_score=fields["init_score"])
        codes, weight = encoded(self.classes_, y, weight, class_weight)
        return Dataset(X, codes, weight=weight, **fields)

    def _has_probabilities(self) -> bool:
        if hasattr(self, "_booster"):
            return bool(self._booster._model.objective)
        given = (value for name, value in vars(self).items() if NAMES.get(name) == "objective")
        return not any(callable(value) and not isinstance(value, type) for value in given)

    @available_if(_has_probabilities)
    def predict_proba(
        self, X: Any, raw_score: bool = False, start_iteration: int = 0, num_iteration: int | None = None,
        pred_leaf: bool = False, pred_contrib: bool = False, validate_features: bool = False, **kwargs: Any,
    ) -> Any:  # fmt: skip
        """Probabilities, (rows, classes). A classifier with your own objective does not have this method."""
        result = super().predict(X, raw_score, start_iteration, num_iteration, pred_leaf, pred_contrib, **kwargs)
        if raw_score or pred_leaf or pred_contrib:
            return result
        return (np.column_stack([1 - result, result]) if result.ndim == 1 else result)[:, : self.n_classes_]

    def predict(
        self, X: Any, raw_score: bool = False, start_iteration: int = 0, num_iteration: int | None = None,
        pred_leaf: bool = False, pred_contrib: bool = False, validate_features: bool = False, **kwargs: Any,
    ) -> Any:  # fmt: skip
        """The class with the highest score."""
        scores = super().predict(X, True, start_iteration, num_iteration, pred_leaf, pred_contrib, **kwargs)
        if raw_score or pred_leaf or pred_contrib:
            return scores
        return self.classes_.take(
            np.where(scores > 0, 1, 0) if scores.ndim == 1 else scores.argmax(axis=1), mode="clip"
        )

    def decision_function(self, X: Any) -> Array:
        """Raw scores: (rows,) for two classes, where above 0 means the second, and otherwise (rows, classes)."""
        scores = self.predict(X, raw_score=True)
        return scores[:, 1] - scores[:, 0] if scores.shape[1:] == (2,) else scores


LGBMRegressor = GBDTRegressor
LGBMClassifier = GBDTClassifier


def _one_column(y: Any) -> Any:
    """scikit-learn expects a warning for a column vector."""
    if library(y) or np.ma.isMaskedArray(y):
        return y
    y = np.asarray(y)
    return column_or_1d(y, warn=True) if y.ndim == 2 else y


def _entry(collection: Any, index: int) -> Any:
    if isinstance(collection, dict):
        return collection.get(index)
    return collection[index] if collection is not None and index < len(collection) else None
