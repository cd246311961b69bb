"""Puts a model back as it stood before any round, so that the real `Ensemble` can make that round again.

A model of ours records its parameters by round, the parts that were replaced, and a fingerprint of its data.
One that LightGBM wrote is replayed with LightGBM's quirks, each round from the model's own scores.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.booster import Ensemble
from gbdt.compat.parameters import canonical
from gbdt.data.tables import Matrix
from gbdt.explain.replay import foreign
from gbdt.fast.seam import Training
from gbdt.objectives import Objective
from gbdt.params import Params
from gbdt.prediction.model import Model, Stage
from gbdt.training import assembly
from gbdt.training.assembly import Own
from gbdt.training.data import TrainingData, forest_for, scores_of
from gbdt.training.history import grown_trees
from gbdt.training.parts import Parts
from gbdt.training.settings import parse_params
from gbdt.tree import Tree

type Prepare = Callable[[Params, Parts], TrainingData]
NOT_THE_DATA = "this is not the data that the model was trained on"


class Setting(NamedTuple):
    """What a round was trained with. `unknown` is why its trees cannot be grown again, if they cannot."""

    params: Params
    train: TrainingData
    own: Own
    stage: Stage | None = None
    unknown: str = ""

    @property
    def drops(self) -> list[list[int]]:
        return self.stage.drops if self.stage else []


class Rederiver:
    def __init__(self, model: Model, prepare: Prepare, own: Own) -> None:
        self.model = model
        self.is_lightgbm = foreign.is_lightgbms(model)
        self._prepare = prepare
        self._own = own
        self._replaced = {name for stage in model.stages for name in stage.parts}
        self._cursor: tuple[Stage | None, Ensemble] | None = None  # the last round visited, to go on from
        self._faults: dict[int, str] = {}  # by the first round of each stage
        self._grown: dict[int, list[Tree]] = {}  # likewise
        self._own_bins: dict[str, TrainingData] = {}  # a Dataset does not keep those that a part made
        _ask_for(self._replaced - set(own.names))

    def own(self, stage: Stage | None, params: Params) -> Own:
        """A part goes to the stages that had it. If none did, it goes to all, to be compared with the stock one."""
        unused = self._replaced - set(stage.parts if stage else ())
        parts = {name: each for name, each in self._own.parts.items() if name not in unused}
        is_subclass = isinstance(self._own.objective, Objective) and "objective" not in unused
        is_function = params.objective == "custom" and "gradients" not in parts
        return Own(parts, self._own.objective if (is_subclass and "gradients" not in parts) or is_function else None)

    def prepared(self, params: Params, stage: Stage | None = None, unknown: str = "") -> Setting:
        own = self.own(stage, params)
        if "bin_edges" not in own.parts:
            return Setting(params, self._prepare(params, own.parts), own, stage, unknown)
        first = _running(stage.params) if stage else params  # the bins were made once, for the whole stage
        if (key := repr(first)) not in self._own_bins:
            self._own_bins[key] = self._prepare(first, own.parts)
        return Setting(params, self._own_bins[key], own, stage, unknown)

    @cached_property
    def binning(self) -> Setting:
        """For questions that need the bins but no round."""
        if self.is_lightgbm:
            return self.prepared(foreign.binning_params(self.model))
        return self.setting(next((stage.first_round for stage in self.model.stages if not self.fault(stage)), 0))

    def fault(self, stage: Stage) -> str:
        """Why the data does not match this stage's fingerprint; empty if it does."""
        if stage.first_round not in self._faults:
            setting = self.prepared(_running(stage.params), stage)
            recorded = stage.fingerprint.split("-")
            found = setting.train.fingerprint.split("-")
            by_part = ", or the part 'bin_edges' gives other edges" if "bin_edges" in setting.own.parts else ""
            faults = (
                f"it has {found[0]} rows, and the training data had {recorded[0]}",
                f"its features differ (or are dense where they were sparse, or in another order of rows{by_part})",
                "its labels, weights or init_score differ",
            )
            self._faults[stage.first_round] = next((text for text, a, b in zip(faults, found, recorded) if a != b), "")
        return self._faults[stage.first_round]

    def setting(self, index: int) -> Setting:
        if self.is_lightgbm:
            params, unknown = foreign.round_params(self.model, index)
            return self.prepared(params, None, unknown)
        if (stage := self.model.stage_of(index)) is None:
            raise ValueError(
                f"round {index} cannot be replayed: the model has no record of it. It came from an init_model "
                "that LightGBM wrote, or the model was saved with a start_iteration"
            )
        if fault := self.fault(stage):
            others = " Other rounds came from other data, through init_model." if len(self.model.stages) > 1 else ""
            raise ValueError(f"round {index} cannot be replayed: {NOT_THE_DATA}: {fault}.{others}")
        return self.prepared(_running(stage.params_at(index)), stage)

    def starts(self, index: int) -> Array:
        """The start score of each class, which the trees of round 0 carry."""
        stage = self.model.stage_of(0)
        zeros = np.zeros(self.model.num_class)
        if index > 0 or not (stage or self.is_lightgbm):
            return zeros
        if stage:
            return np.array(stage.start_score)
        if "sqrt" in self.model.objective:
            raise ValueError("LightGBM took the square root of the labels")
        params, train, *_ = self.setting(0)
        if params.objective == "custom":
            return zeros
        unsplit = np.array([not len(tree.feature) for tree in self.model.round_trees(0)])
        return assembly.start_score(train, assembly.make_objective(train, params), 0, unsplit)

    def as_grown(self, stage: Stage, index: int) -> list[Tree]:
        """A round's trees before any shrinkage, in a stage that has drops."""
        if stage.first_round not in self._grown:
            self._grown[stage.first_round] = grown_trees(self.model, stage)
        size = self.model.num_class
        at = (index - stage.first_round) * size
        return self._grown[stage.first_round][at : at + size]

    def ensemble(self, index: int, setting: Setting, drops: list[list[int]]) -> Ensemble:
        """Ready to boost round `index`. It is the caller's to change, and so is `drops`, a copy of the stage's."""
        params, train, own, stage, _ = setting
        if params.objective == "custom" and own.objective is None and "gradients" not in own.parts:
            raise ValueError(
                "the model was trained with your own objective: pass it again, as replay(..., objective=f)"
            )
        past = self._earlier(index, setting)
        self._cursor = None  # an interruption must not leave it half advanced
        if stage and stage.drops:
            while past.round_index < index:
                self._repeat_round(past, stage)
        elif past.round_index < index:
            trees = self.model.trees[past.round_index * params.num_class : index * params.num_class]
            past.scores = added(trees, train.matrix(), past.scores)
            past.round_index = index
        self._cursor = stage, past
        job = Training(params, rounds_done=1)
        ensemble = assembly.make_ensemble(train, own, job, past.scores, index, drops, np.zeros(params.num_class))
        ensemble.rounds = list(past.rounds)
        ensemble.shrinkages = list(past.shrinkages)
        return ensemble

    def _earlier(self, index: int, setting: Setting) -> Ensemble:
        """An ensemble that stands at this round or before it. Drops can be followed only from their stage's start."""
        params, train, own, stage, _ = setting
        if self._cursor and self._cursor[0] is stage and 0 < self._cursor[1].round_index <= index:
            return self._cursor[1]
        first = stage.first_round if stage and stage.drops else index
        start = np.array(stage.start_score) if stage and first < index else None
        offsets = scores_of(self.model.trees[: first * params.num_class], train.matrix, train.targets, params)
        return assembly.make_ensemble(train, own, Training(params), offsets, first, list(setting.drops), start)

    def _repeat_round(self, past: Ensemble, stage: Stage) -> None:
        """The same additions in the same order as in training, with the trees that it grew."""
        past.params = _running(stage.params_at(past.round_index))
        trees = self.as_grown(stage, past.round_index)
        shrinkage = past.scheme.begin(past)
        for scores, tree in zip(past.scores, trees):
            past.engine.add_tree(scores, tree, shrinkage)
        past.keep(trees, shrinkage)


def added(trees: list[Tree], matrix: Matrix, scores: Array) -> Array:
    return forest_for(trees, len(scores), matrix).scores(matrix, scores)


def reached(tree: Tree, matrix: Matrix) -> Array:
    """Each row's leaf."""
    return forest_for([tree], 1, matrix).leaves(matrix)[:, 0]


def _ask_for(missing: set[str]) -> None:
    if "objective" in missing:
        raise ValueError("the model was trained with your own Objective: pass it again, as replay(..., objective=)")
    if missing:
        example = ", ".join(f"{name!r}: ..." for name in sorted(missing))
        raise ValueError(f"the model was trained with your own parts: pass them again, as parts={{{example}}}")


def _running(given: dict[str, Any]) -> Params:
    """The engine never changes a model, so a replay chooses its own."""
    return parse_params(
        {name: value for name, value in canonical(given).items() if (name, value) != ("engine", "numba")}
    )
