"""One stage of training: drives the core's `Ensemble`, and keeps a `Model` and the validation sets in step with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from gbdt import assembly
from gbdt.api.dataset import Dataset
from gbdt.api.evaluation import Evaluator, Feval, check_offsets
from gbdt.arrays import Array
from gbdt.booster import Ensemble, Round
from gbdt.callback import Result
from gbdt.compat.labels import Targets
from gbdt.compat.learning import extended, warn_of_case
from gbdt.compat.model import Model, Stage, link, objective_text
from gbdt.compat.parameters import parse_params
from gbdt.compat.schema import Schema
from gbdt.compat.tables import Matrix
from gbdt.engine import Engine
from gbdt.fast.choice import has_failed, note_failure, with_fallback
from gbdt.params import Params
from gbdt.prepare import BINNING_PARAMS, encode_table
from gbdt.techniques.dart import Dart

FIXED = (
    *BINNING_PARAMS,
    "boosting",
    "num_class",
    "sigmoid",
    "categorical_feature",
    "boost_from_average",
    "mimic_losses",
)


@dataclass
class Watched:
    """A validation set."""

    evaluator: Evaluator
    engine: Engine
    scores: Array


class Session:
    @with_fallback
    def __init__(self, settings: dict[str, Any], train_set: Dataset, base: Model | None, planned_rounds: int) -> None:
        """`settings` are canonical parameters. Training continues `base`, which is left as it is."""
        if not isinstance(train_set, Dataset):
            raise TypeError(f"train_set must be a gbdt.Dataset, not {type(train_set).__name__}")
        train_set._notice_changes()
        self.train_set, self.settings = train_set, train_set._settings() | settings
        self.params = params = parse_params(self.settings)
        schema = None if base is None else _continued_schema(base, train_set, params)
        self.train, self.threads = train_set._prepare(params, schema, planned_rounds)
        warn_of_case(self.train.schema)
        self.first_round = first = base.n_rounds if base else 0

        objective, trees = self.objective(), list(base.trees) if base else []
        self.start = assembly.start_score(self.train, params, objective, first)
        scores = assembly.scores_of(trees, self.start, self.train.matrix, self.train.targets, params)
        self.ensemble = assembly.make_ensemble(self.train, params, objective, scores, first, self.threads)
        self.watched: list[Watched] = []
        self.evaluator: Evaluator | None = None

        self.stage = Stage(first, params.changed(), self.train.fingerprint, self.start.tolist())
        infos = self.train.binned.infos
        self.model = Model(
            trees,
            params.num_class,
            objective_text(params),
            self.train.schema,
            [old if new == "none" else new for old, new in zip(base.feature_infos, infos)] if base else infos,
            params.changed(),
            [*(stage for stage in (base.stages if base else []) if stage.first_round < first), self.stage],
        )

    @property
    def scored(self) -> list[Ensemble | Watched]:
        """All that have an engine and running scores."""
        return [self.ensemble, *self.watched]

    def objective(self) -> Any:
        function = self.settings.get("objective")
        bound = (lambda scores: function(scores, self.train_set)) if callable(function) else None
        return assembly.make_objective(self.params, self.train.targets, bound, self.threads)

    @with_fallback
    def watch(self, dataset: Dataset, name: str) -> None:
        if not isinstance(dataset, Dataset):
            raise TypeError(f"a validation set must be a gbdt.Dataset, not {type(dataset).__name__}")
        try:
            dataset._notice_changes()
            check_offsets(self.train_set.init_score is not None, dataset)
            targets, matrix = dataset._targets(self.params), dataset._matrix(self.train.schema)
        except ValueError as error:
            raise ValueError(f"validation set {name!r}: {error}") from None
        if has_failed():
            self.reconsider_engine()
        scores = self.scores_of(lambda: matrix, targets)
        engine = assembly.make_engine(encode_table(matrix, self.train.binned.data.bins, self.threads), self.threads)
        self.watched.append(Watched(Evaluator(name, dataset, targets, self.params), engine, scores))

    def scores_of(self, matrix: Callable[[], Matrix], targets: Targets) -> Array:
        start = np.zeros(self.params.num_class) if self.model.trees else self.start
        return assembly.scores_of(self.model.trees, start, matrix, targets, self.params)

    def change(self, changes: dict[str, Any]) -> None:
        """New parameters, from the next round on."""
        settings = self.settings | changes
        params, old = parse_params(settings), self.params
        differing = {name: value for name, value in vars(params).items() if value != getattr(old, name)}
        fixed = [name for name in differing if name in FIXED]
        if fixed or ("objective" in differing and params.objective != "custom"):
            raise ValueError(f"{[*fixed, 'objective'][0]} cannot change during training: continue with init_model")
        self.settings, self.params, self.ensemble.params = settings, params, params
        self.model.objective = objective_text(params)
        self.model.params = self.model.params | ({"objective": "custom"} if "objective" in differing else {})
        if differing.keys() <= {"learning_rate"} and "objective" not in changes:  # the usual schedule
            self.ensemble.slots.rows.params = params
        else:
            self.ensemble.objective = self.objective()
            self.ensemble.slots = assembly.make_slots(self.train, params, self.threads)
        if differing:
            self.stage.changes.append((self.ensemble.round_index, differing))

    def update(self) -> bool:
        """Train one round. Return True if none of its trees could split."""
        ensemble, done = self.ensemble, self.boost()
        if not isinstance(ensemble.scheme, Dart):  # nothing will route by bins again; spare the garbage collector
            for tree in done.trees:
                tree.splits.clear()
        grew = [len(tree.feature) > 0 for tree in done.trees]
        if ensemble.round_index == 1 and not all(grew):
            self.fall_back_to_average(np.logical_not(grew))
        if any(grew) or ensemble.round_index == 1:
            self.publish([i for i in done.changes if self.first_round + i < self.model.n_rounds])
        return not any(grew)

    @with_fallback
    def boost(self) -> Round:
        """One round for the training and validation scores. Under `auto`, a round that fails leaves no trace."""
        ensemble = self.ensemble
        if self.params.engine != "numpy" and (not self.threads or has_failed()):
            self.reconsider_engine()
        index = ensemble.round_index
        may_fall_back = self.threads and self.params.engine == "auto"
        # Other scores can be added up again, but the last bits of DART's depend on each reweighting.
        saved = [user.scores.copy() for user in self.scored if may_fall_back and isinstance(ensemble.scheme, Dart)]
        try:
            done = ensemble.boost()
            for watched in self.watched:
                for i, change in done.changes.items():
                    for scores, tree in zip(watched.scores, ensemble.scheme.trees[i]):
                        watched.engine.add_tree(scores, tree, change)
            return done
        except Exception as error:
            if may_fall_back and note_failure(error):
                self.restore(index, saved)
            raise

    def restore(self, round_index: int, saved: list[Array]) -> None:
        """Undo a round that failed part of the way through."""
        if self.ensemble.round_index > round_index:
            self.ensemble.scheme.undo()
            self.ensemble.round_index = round_index
        sets = [(self.train.matrix, self.train.targets)]
        for watched in self.watched:
            sets.append((partial(watched.evaluator.dataset._matrix, self.train.schema), watched.evaluator.targets))
        for user, scores in zip(self.scored, saved or [self.scores_of(*each) for each in sets]):
            user.scores = scores

    def reconsider_engine(self) -> None:
        """`auto` moves to Numba if a run turns out long, and back if Numba fails. The model cannot tell."""
        data = self.train.binned.data
        threads = assembly.training_threads(self.params, data.n_rows, self.train_set._cells(), rounds_done=1)
        if threads != self.threads:
            self.threads = threads
            self.ensemble.slots = assembly.make_slots(self.train, self.params, threads)
            self.ensemble.objective = self.objective()
            for user in self.scored:
                user.engine = assembly.make_engine(user.engine.data, threads)

    def fall_back_to_average(self, unsplit: Array) -> None:
        """As in LightGBM, a first tree that cannot split holds the best constant, even without boost_from_average."""
        if not self.params.boost_from_average and self.train.targets.init_score is None:
            self.start = self.ensemble.objective.start_score(*self.train.targets.counted()) * unsplit
            self.stage.start_score = self.start.tolist()
            for user in self.scored:
                user.scores += self.start[:, None]

    def publish(self, reweighted: list[int]) -> None:
        """Bring the model up to date. A round without a split enters it only once a later round has one."""
        scheme, trees, size = self.ensemble.scheme, self.model.trees, self.params.num_class
        for i in [*reweighted, *range(self.model.n_rounds - self.first_round, len(scheme.trees))]:
            at, start = (self.first_round + i) * size, self.start * (i == 0)
            trees[at : at + size] = [tree.scaled(scheme.weights[i], s) for tree, s in zip(scheme.trees[i], start)]
            if isinstance(scheme, Dart) and i == len(self.stage.drops):
                self.stage.drops.append(list(scheme.dropped[i]))
                self.stage.unscaled += [tree.leaf_value.tolist() for tree in scheme.trees[i]]

    def rewind(self, n_rounds: int) -> None:
        """Put the model back as it stood with this many rounds. That ends the session: its scores have moved on."""
        scheme, size = self.ensemble.scheme, self.params.num_class
        kept = min(n_rounds, self.model.n_rounds) - self.first_round
        while len(scheme.trees) > kept:
            scheme.undo()
        del self.model.trees[(self.first_round + kept) * size :]
        del self.stage.drops[kept:], self.stage.unscaled[kept * size :]
        self.publish(list(range(kept)) if isinstance(scheme, Dart) else [])

    def evaluate_training(self, name: str, feval: Feval) -> list[Result]:
        if self.evaluator is None or self.evaluator.name != name:
            self.evaluator = Evaluator(name, self.train_set, self.train.targets, self.params)
        return self.evaluator(self.ensemble.objective.transform(self.ensemble.scores), feval)

    def evaluate(self, watched: Watched, feval: Feval) -> list[Result]:
        return watched.evaluator(self.ensemble.objective.transform(watched.scores), feval)


def _continued_schema(base: Model, train_set: Dataset, params: Params) -> Schema:
    """The earlier model's reading of the columns, after checking that it can be continued with these parameters."""
    if base.average_output:
        raise ValueError("a random forest (average_output) cannot be continued by boosting")
    if "sqrt" in base.objective.split():
        raise ValueError("a model trained with reg_sqrt cannot be continued, since reg_sqrt is not supported")
    probe = np.linspace(-1, 1, 2 * base.num_class).reshape(-1, 2)
    new = objective_text(params)
    if base.num_class != params.num_class or (
        base.objective and new and not np.array_equal(link(base.objective)(probe), link(new)(probe))
    ):
        raise ValueError(
            f"init_model has objective {base.objective!r} and {base.num_class} score(s) a row, which objective "
            f"{params.objective!r} with num_class={params.num_class} would misread: pass the same ones in params"
        )
    declared = {base.schema.index(f, "categorical_feature") for f in train_set._categorical(params) or ()}
    if not declared <= set(base.schema.categorical):
        raise ValueError("categorical_feature names a feature that is numeric in init_model")
    return extended(base.schema, train_set._named_table())
