"""`Session`: the one owner of a model in training. Everyone else gets a snapshot of it, from `model`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.booster import Round, by_row
from gbdt.compat.links import objective_text, text_for
from gbdt.data.binned import BINNING_PARAMS
from gbdt.data.labels import Targets
from gbdt.data.tables import Matrix
from gbdt.engine import Engine
from gbdt.fast import seam
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.prediction.model import History, Model, Stage
from gbdt.training import assembly
from gbdt.training.data import TrainingData, encode_table, scores_of
from gbdt.tree import Tree

FIXED = (
    *BINNING_PARAMS, "boosting", "num_class", "sigmoid", "categorical_feature", "boost_from_average", "mimic_losses",
)  # fmt: skip


@dataclass
class Watched:
    """A validation set's running scores, so that a round costs it one tree for each class."""

    engine: Engine
    scores: Array


class Session:
    """One stage of training, on one training set. It continues `base`, which is left as it is."""

    def __init__(self, train: TrainingData, own: assembly.Own, job: seam.Training, base: Model | None) -> None:
        self.train = train
        self.own = own
        self.params = job.params
        self.first_round = base.n_rounds if base else 0
        self.history: History = {}
        self.best_score: dict[str, dict[str, float]] = {}
        self._base = base
        self._trees: list[Tree] = list(base.trees) if base else []  # as a saved model has them
        self._drops: list[list[int]] = []
        self._changes: list[tuple[int, dict[str, Any]]] = []
        self._first_params = self.params.changed()
        self._fingerprint = train.fingerprint
        self._watched: list[Watched] = []
        offsets = scores_of(self._trees, train.matrix, train.targets, self.params)
        self._ensemble = assembly.make_ensemble(train, own, job, offsets, self.first_round, self._drops)
        self.link_text = self._link_text()

    def _link_text(self) -> str:
        is_subclass = isinstance(self.own.objective, Objective)
        return text_for(self._ensemble.objective) if is_subclass else objective_text(self.params)

    def watch(self, matrix: Matrix, targets: Targets) -> None:
        scores = scores_of(self._trees, lambda: matrix, targets, self.params)
        start = np.zeros(self.params.num_class) if self._trees else self._ensemble.start
        job = seam.Training(self.params)
        engine = seam.faster(Engine(encode_table(matrix, self.train.binned.data.bins, job)), job)
        self._watched.append(Watched(engine, start[:, None] + scores))

    def predictions(self, watched: int | None = None) -> Array:
        """For the training rows, or for one of the watched sets."""
        scores = self._ensemble.scores if watched is None else self._watched[watched].scores
        return self._ensemble.objective.transform(by_row(scores))

    def change(self, params: Params, own: assembly.Own) -> None:
        """New parameters, from the next round on."""
        differing = {name: value for name, value in vars(params).items() if value != getattr(self.params, name)}
        fixed = [name for name in differing if name in FIXED]
        if fixed or ("objective" in differing and params.objective != "custom") or own.names != self.own.names:
            name = fixed[0] if fixed else "objective"
            raise ValueError(f"{name} cannot change during training: continue with init_model")
        ensemble = self._ensemble
        if differing.keys() <= {"learning_rate"}:  # the usual schedule, which leaves the search as it is
            ensemble.slots = replace(ensemble.slots, rows=assembly.make_row_sampler(self.train, params))
        else:
            ensemble.slots = assembly.make_slots(self.train, params, own)
            ensemble.engine = assembly.make_engine(self.train, own, seam.Training(params))
        ensemble.objective = assembly.make_objective(self.train, params, own)
        ensemble.params = params
        self.params = params
        self.own = own
        self.link_text = self._link_text()
        if differing:
            self._changes.append((ensemble.round_index, differing))

    def update(self) -> bool:
        """Train one round. Return True if none of its trees could split."""
        self._reconsider_engines()
        done = self._ensemble.boost()
        unsplit = [not len(tree.feature) for tree in done.trees]
        is_first = self._ensemble.round_index == 1
        if is_first and any(unsplit):
            self._restart_at(assembly.start_score(self.train, self._ensemble.objective, 0, np.array(unsplit)))
        self._score_watched(done)
        if is_first or not all(unsplit):
            self._publish(done)
        return all(unsplit)

    def _reconsider_engines(self) -> None:
        """`auto` moves to Numba if a run turns out long. The model cannot tell."""
        engine = seam.faster(self._ensemble.engine, seam.Training(self.params, rounds_done=1))
        if engine is not self._ensemble.engine:
            self._ensemble.engine = engine
            for watched in self._watched:
                watched.engine = seam.faster(watched.engine, seam.Training(self.params))

    def _restart_at(self, start: Array) -> None:
        move = (start - self._ensemble.start)[:, None]
        self._ensemble.start = start
        self._ensemble.scores += move
        for watched in self._watched:
            watched.scores += move

    def _score_watched(self, done: Round) -> None:
        ensemble = self._ensemble
        changes = {len(ensemble.rounds) - 1: ensemble.shrinkages[-1]} | done.rescaled
        for watched in self._watched:
            for i, change in changes.items():
                for scores, tree in zip(watched.scores, ensemble.rounds[i]):
                    watched.engine.add_tree(scores, tree, change)

    def _publish(self, done: Round) -> None:
        """A round without a split enters the model only once a later round has one. An interrupt sees all or none."""
        size = self.params.num_class
        published = len(self._trees) // size - self.first_round
        new = [tree for i in range(published, len(self._ensemble.rounds)) for tree in self._final(i)]
        if not done.rescaled:
            self._trees += new
            return
        trees = self._trees + new
        for i in done.rescaled:
            at = (self.first_round + i) * size
            trees[at : at + size] = self._final(i)
        self._trees = trees

    def _final(self, i: int) -> list[Tree]:
        ensemble = self._ensemble
        starts = ensemble.start.tolist() if i == 0 else [0.0] * self.params.num_class
        return [tree.scaled(ensemble.shrinkages[i], start) for tree, start in zip(ensemble.rounds[i], starts)]

    def model(self) -> Model:
        """The model as it now is. Later rounds do not change it."""
        base = self._base
        drops = self._drops[: len(self._trees) // self.params.num_class - self.first_round]
        grown = [tree for trees in self._ensemble.rounds[: len(drops)] for tree in trees]
        unscaled = [tree.leaf_value.tolist() for tree in grown]
        stage = Stage(
            self.first_round, self._first_params, self._fingerprint, self._ensemble.start.tolist(),
            list(self._changes), drops, unscaled, self.history, self.own.names, grown,
        )  # fmt: skip
        infos = self.train.binned.infos
        stages = [stage]
        if base:
            infos = [old if new == "none" else new for old, new in zip(base.feature_infos, infos)]
            stages = [*(each for each in base.stages if each.first_round < self.first_round), stage]
        params = dict(self._first_params)
        if self.params.objective == "custom":  # it may have become so on the way
            params["objective"] = "custom"
        return Model(
            list(self._trees), self.params.num_class, self.link_text, self.train.schema, infos, params, stages,
            best_score=self.best_score,
        )  # fmt: skip
