"""`Booster`: a model that predicts, is saved and loaded, and can go on training."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gbdt.api.attached import Attached, ask_for_parts
from gbdt.api.dataset import Dataset
from gbdt.api.evaluation import Evaluator, Feval, check_offsets
from gbdt.arrays import Array
from gbdt.booster import by_row
from gbdt.callback import Result
from gbdt.compat import dump
from gbdt.compat.links import link
from gbdt.compat.parameters import NAMES, canonical
from gbdt.fast.seam import Prediction, faster
from gbdt.optional import require
from gbdt.prediction.forest import Forest
from gbdt.prediction.model import Model
from gbdt.training.data import scores_of
from gbdt.training.history import as_it_stood
from gbdt.training.parts import Parts, checked_parts
from gbdt.training.settings import parse_params
from gbdt.tree import Tree
lazy from gbdt.compat.reader import model_from_text, read_model
lazy from gbdt.compat.writer import model_to_text, write_atomically
lazy from gbdt.explain.views.summaries import ModelSummary
lazy from gbdt.prediction.shap import contributions

type Path = str | os.PathLike[str]
FOR_METRICS = (
    "objective", "num_class", "metric", "alpha", "tweedie_variance_power", "multi_error_top_k", "engine",
    "mimic_losses",
)  # fmt: skip


class Predictor(NamedTuple):
    """Kept between calls of `predict`."""

    rounds: range
    forest: Forest
    link: Callable[[Array], Array]


class Booster:
    """Give `train_set` to train round by round with `update`, or `model_file` or `model_str` to load a model.

    `parts` is as in `train`.
    """

    _has_offsets = False  # did its training set have an `init_score`? A model file does not say

    def __init__(
        self,
        params: dict[str, Any] | None = None,
        train_set: Dataset | None = None,
        model_file: Path | None = None,
        model_str: str | None = None,
        parts: Parts | None = None,
    ) -> None:
        if sum(source is not None for source in (train_set, model_file, model_str)) != 1:
            raise TypeError("a Booster needs exactly one of train_set, model_file and model_str")
        self._reset(params, parts)
        if train_set is not None:
            self._begin(train_set, None, 0)
        else:
            self._adopt(model_from_text(model_str) if model_file is None else read_model(model_file))  # type: ignore[arg-type]

    def _reset(self, params: dict[str, Any] | None, parts: Parts | None) -> None:
        self._settings = canonical(params)
        self._parts = checked_parts(parts)
        self._parts_needed: list[str] = []  # to go on with a loaded model
        self.params = dict(params or {})
        self.train_data_name = "training"
        self.train_set: Dataset | None = None
        self._valid_sets: list[tuple[Dataset, str]] = []
        self._attached: Attached | None = None  # while training, its session owns the model
        self._hold(None)

    def _hold(self, model: Model | None) -> None:
        """None means that the session has moved on."""
        self._snapshot = model
        self._predictor: Predictor | None = None

    @property
    def _model(self) -> Model:
        if self._snapshot is None:
            assert self._attached is not None
            self._snapshot = self._attached.session.model()
        return self._snapshot

    def _begin(self, train_set: Dataset, base: Model | None, planned_rounds: int) -> Attached:
        ask_for_parts(self._parts_needed, self._parts, self._settings.get("objective"))
        attached = Attached(self._settings, self._parts, train_set, base, planned_rounds)
        for dataset, name in self._valid_sets:
            attached.watch(dataset, name)
        self._attached = attached
        self._hold(None)
        self.train_set = train_set
        self._has_offsets = train_set.init_score is not None
        self._settings = attached.settings
        self._edits_seen = self._edits()
        return attached

    def _edits(self) -> int:
        return sum(each._edits for each in [self.train_set, *(pair[0] for pair in self._valid_sets)] if each)

    def _adopt(self, model: Model) -> None:
        """Take over a loaded model. How its training ran (engine, threads) does not bind its new machine."""
        saved = {name: value for name, value in model.params.items() if name not in ("engine", "num_threads")}
        self._hold(model)
        self._parts_needed = model.stages[-1].parts if model.stages else []
        self._settings = saved | self._settings
        self.params = saved | self.params

    def _training(self) -> Attached:
        if self.train_set is None:
            raise ValueError("this Booster has no training set: pass one to update(), or keep_training_booster=True")
        if self._attached and self._edits_seen == self._edits():
            return self._attached
        return self._begin(self.train_set, self._model if self._model.trees else None, 0)

    def _detach(self, n_rounds: int | None = None) -> None:
        """End the session, and keep its model, as it stood after `n_rounds` if that is given."""
        self._hold(self._model if n_rounds is None else as_it_stood(self._model, n_rounds))
        self._attached = None

    # Training.

    def update(self, train_set: Dataset | None = None, fobj: Any = None) -> bool:
        """Train one round, with the objective `fobj` if given. Return True if no tree could split."""
        if fobj is not None and fobj is not self._settings.get("objective"):
            self.reset_parameter({"objective": fobj})
        if train_set is not None and train_set is not self.train_set:
            self._begin(train_set, self._model, 0)
        session = self._training().session
        try:
            self._hold(None)
            return session.update()
        except BaseException:  # a half-done round has spoilt the running scores, but not the finished trees
            self._hold(None)
            self._detach()
            raise
        finally:
            self._hold(None if self._attached else self._snapshot)  # an objective may have looked at the model

    def rollback_one_iter(self) -> Booster:
        """Remove the last round."""
        self._detach(max(self._model.n_rounds - 1, 0))
        return self

    def reset_parameter(self, params: dict[str, Any]) -> Booster:
        changes = canonical(params)
        if "objective" in changes and not self._model.trees:
            self._detach()  # the start score was the old objective's
        if self._attached:
            best = self._snapshot.best_iteration if self._snapshot else 0
            self._attached.change(changes)
            self._hold(None)
            if best:
                self.best_iteration = best
        others = {name: value for name, value in self.params.items() if NAMES.get(name) not in changes}
        self._settings = self._settings | changes
        self.params = others | params
        return self

    def add_valid(self, data: Dataset, name: str) -> Booster:
        self._training().watch(data, name)
        self._valid_sets.append((data, name))
        self._edits_seen = self._edits()
        return self

    def set_train_data_name(self, name: str) -> Booster:
        self.train_data_name = name
        return self

    def eval_train(self, feval: Feval = None) -> list[Result]:
        """`(dataset, metric, value, is higher better)` for each metric."""
        return self._training().evaluate_training(self.train_data_name, feval)

    def eval_valid(self, feval: Feval = None) -> list[Result]:
        return self._training().evaluate_watched(feval)

    def eval(self, data: Dataset, name: str, feval: Feval = None) -> list[Result]:
        model = self._model
        params = parse_params({name: value for name, value in self._settings.items() if name in FOR_METRICS})
        data._notice_changes()
        check_offsets(self._has_offsets, data)
        targets = data._targets(params)
        scores = scores_of(model.trees, lambda: data._matrix(model.schema), targets, params)
        predictions = link(model.objective)(by_row(model.averaged(scores, model.n_rounds)))
        return Evaluator(name, data, targets, params)(predictions, feval)

    def free_dataset(self) -> Booster:
        """Let go of the data, and keep the model."""
        self._detach()
        self.train_set = None
        self._valid_sets = []
        return self

    # Prediction.

    def predict(
        self,
        data: Any,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        raw_score: bool = False,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        data_has_header: bool = False,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Predictions, (rows,) or (rows, classes), from the rounds up to `best_iteration` if there is one.

        `raw_score` skips the link function, `pred_leaf` gives each tree's leaf index, and `pred_contrib`
        gives SHAP values. `kwargs` are parameters, such as `engine` and `num_threads`. Columns are always
        validated.
        """
        model = self._model
        settings = self._settings | canonical(kwargs) if kwargs else self._settings
        matrix = model.schema.convert(data)
        rounds = model.rounds(start_iteration, num_iteration)
        predictor = self._predictor  # read once: another thread may replace it
        if predictor is None or predictor.rounds != rounds:
            predictor = Predictor(rounds, Forest(model.sliced(rounds).trees, model.num_class), link(model.objective))
        engine = "numpy" if pred_contrib else settings.get("engine", "auto")
        forest = faster(predictor.forest, Prediction(engine, matrix.shape[0]))
        if forest is not predictor.forest:
            self._predictor = predictor._replace(forest=forest)
        threads = settings.get("num_threads", 0)
        if pred_leaf or pred_contrib:
            if pred_leaf and pred_contrib:
                raise ValueError("ask for pred_leaf or pred_contrib, not both")
            if pred_leaf:
                return forest.leaves(matrix, threads)
            return contributions(forest, matrix, settings.get("verbosity", 1) > 0)
        scores = forest.scores(matrix, None, threads)
        result = by_row(scores) if raw_score else predictor.link(by_row(model.averaged(scores, len(rounds))))
        return np.ascontiguousarray(result)

    # The model.

    @property
    def trees(self) -> list[Tree]:
        """By round, then class, with final leaf values: a raw score is the sum of one leaf from each."""
        return list(self._model.trees)

    @property
    def best_iteration(self) -> int:
        """The round, from 1, that early stopping chose; otherwise 0."""
        return self._model.best_iteration

    @best_iteration.setter
    def best_iteration(self, value: int) -> None:
        self._model.best_iteration = int(value)

    @property
    def best_score(self) -> dict[str, dict[str, float]]:
        """`{dataset: {metric: value}}` at the best round, or else at the last."""
        return self._model.best_score

    @property
    def pandas_categorical(self) -> list[list[Any]] | None:
        return self._model.schema.frame_levels

    def current_iteration(self) -> int:
        return self._model.n_rounds

    def num_trees(self) -> int:
        return len(self._model.trees)

    def num_model_per_iteration(self) -> int:
        return self._model.num_class

    def num_feature(self) -> int:
        return len(self._model.schema.names)

    def feature_name(self) -> list[str]:
        return list(self._model.schema.names)

    def get_leaf_output(self, tree_id: int, leaf_id: int) -> float:
        return self._model.trees[tree_id].leaf_value.item(leaf_id)

    def _selected(self, num_iteration: int | None, start_iteration: int = 0) -> Model:
        count = self.best_iteration if num_iteration is None else num_iteration
        return self._model.sliced(self._model.rounds(start_iteration, count))

    def feature_importance(self, importance_type: str = "split", iteration: int | None = None) -> Array:
        """For each feature, how many splits use it ("split") or what they gain ("gain")."""
        return dump.importance(self._selected(iteration), importance_type)

    def dump_model(
        self,
        num_iteration: int | None = None,
        start_iteration: int = 0,
        importance_type: str = "split",
        object_hook: dump.Hook | None = None,
    ) -> dict[str, Any]:
        """The model as nested dictionaries."""
        return dump.dump(self._selected(num_iteration, start_iteration), importance_type, object_hook or dict)

    def trees_to_dataframe(self) -> Any:
        """A pandas frame with one row for each node and leaf."""
        return require("pandas", "trees_to_dataframe").DataFrame(list(dump.node_rows(self._selected(None))))

    # Saving and loading.

    def model_to_string(
        self, num_iteration: int | None = None, start_iteration: int = 0, importance_type: str = "split"
    ) -> str:
        """The model up to its best round, in a text format that LightGBM reads too."""
        return model_to_text(self._selected(num_iteration, start_iteration), importance_type)

    def save_model(
        self, filename: Path, num_iteration: int | None = None, start_iteration: int = 0, importance_type: str = "split"
    ) -> Booster:
        """Write `model_to_string` to a file, atomically, or through to a pipe or device."""
        write_atomically(filename, self.model_to_string(num_iteration, start_iteration, importance_type))
        return self

    def model_from_string(self, model_str: str) -> Booster:
        vars(self).update(vars(Booster(model_str=model_str)))
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy holds the model file, with every round, and no data."""
        running = {name: self._settings[name] for name in ("engine", "num_threads") if name in self._settings}
        extras = {name: value for name, value in vars(self).items() if name not in OWN_ATTRIBUTES}
        return type(self), (running, None, None, self.model_to_string(-1)), extras

    def _summary(self) -> Any:
        return ModelSummary(self._model)

    def __repr__(self) -> str:
        return str(self._summary())

    def _repr_html_(self) -> str:
        return self._summary()._repr_html_()


OWN_ATTRIBUTES = (
    "_settings", "_parts", "_parts_needed", "params", "train_set", "_valid_sets", "_attached", "_predictor",
    "_snapshot", "_edits_seen",
)  # fmt: skip


def model_of(source: Any) -> Model:
    """The model in a Booster, a fitted estimator, a file, or a LightGBM Booster or estimator."""
    if isinstance(source, str | os.PathLike):
        is_text = isinstance(source, str) and "\n" in source
        return Booster(**{"model_str" if is_text else "model_file": source})._model  # type: ignore[arg-type]
    if hasattr(type(source), "booster_"):
        source = source.booster_
    if isinstance(source, Booster):
        return source._model
    if hasattr(source, "model_to_string"):
        model = Booster(model_str=source.model_to_string(num_iteration=-1))._model
        model.best_iteration = max(source.best_iteration, 0)  # its text does not have this
        return model
    raise TypeError(f"expected a Booster, a fitted estimator or a model file, not {type(source).__name__}")
