"""Puts a model back as it stood before any round, so that the real `Ensemble` can make that round again.

A model of ours records its parameters by round and a fingerprint of its data. One that LightGBM wrote has
only its last parameters, so it is replayed under `mimic_lightgbm`, each round from the model's own scores.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gbdt import assembly
from gbdt.arrays import Array
from gbdt.binning import BinnedData
from gbdt.booster import Ensemble
from gbdt.compat.model import Model, Stage
from gbdt.compat.parameters import OFF, canonical, parse_params
from gbdt.compat.tables import Matrix
from gbdt.params import Params
from gbdt.prepare import BINNING_PARAMS
from gbdt.split import Split
from gbdt.techniques.categorical import CategorySplit
from gbdt.techniques.dart import Dart
from gbdt.tree import Tree

type Prepare = Callable[[Params], tuple[assembly.TrainingData, int]]
NOT_THE_DATA = "this is not the data that the model was trained on"


class Setting(NamedTuple):
    """What a round was trained with. `unknown` is why its trees cannot be grown again, if they cannot."""

    params: Params
    train: assembly.TrainingData
    threads: int
    stage: Stage | None
    unknown: str = ""


class ScriptedDart(Dart):
    """Hides the rounds that training hid."""

    def __init__(self, drops: list[list[int]]) -> None:
        super().__init__()
        self.script = drops

    def choose(self, params: Params, round_index: int) -> list[int]:
        done = len(self.trees)
        return self.script[done] if done < len(self.script) else super().choose(params, round_index)


class Rederiver:
    def __init__(self, model: Model, prepare: Prepare, function: assembly.ObjectiveFunction | None) -> None:
        self.model, self.prepare, self.function = model, prepare, function
        self.is_lightgbm = not model.stages and model.schema.lightgbm_levels is not None
        self.cursor: tuple[Stage | None, Ensemble] | None = None  # the last round visited, to go on from
        self.verified: dict[int, str] = {}

    def binning_params(self) -> Params:
        """For questions that need the bins but no round."""
        if self.is_lightgbm:
            kept = (*BINNING_PARAMS, "min_data_in_leaf", "feature_pre_filter")
            given = {name: value for name, value in self.model.params.items() if name in kept}
            return parse_params(
                given | {"mimic_lightgbm": True, "objective": "custom", "num_class": self.model.num_class}
            )
        return (
            next((self.setting(s.first_round).params for s in self.model.stages if not self.fault(s)), None)
            or self.setting(0).params
        )

    def fault(self, stage: Stage) -> str:
        """Why the data does not match this stage's fingerprint; empty if it does."""
        if stage.first_round not in self.verified:
            recorded = stage.fingerprint.split("-")
            found = self.prepare(_running(stage.params))[0].fingerprint.split("-")
            faults = (
                f"it has {found[0]} rows, and the training data had {recorded[0]}",
                "its features differ (or are dense where they were sparse, or in another order of rows)",
                "its labels, weights or init_score differ",
            )
            self.verified[stage.first_round] = next((text for text, a, b in zip(faults, found, recorded) if a != b), "")
        return self.verified[stage.first_round]

    def setting(self, index: int) -> Setting:
        if self.is_lightgbm:
            params, unknown = self.lightgbm_params(index)
            return Setting(params, *self.prepare(params), None, unknown)
        if (stage := self.model.stage_of(index)) is None:
            raise ValueError(
                f"round {index} cannot be replayed: the model has no record of it. It came from an init_model "
                "that LightGBM wrote, or the model was saved with a start_iteration"
            )
        if fault := self.fault(stage):
            others = " Other rounds came from other data, through init_model." * (len(self.model.stages) > 1)
            raise ValueError(f"round {index} cannot be replayed: {NOT_THE_DATA}: {fault}.{others}")
        params = _running(stage.params_at(index))
        return Setting(params, *self.prepare(params), stage)

    def lightgbm_params(self, index: int) -> tuple[Params, str]:
        given = {name: value for name, value in self.model.params.items() if name not in ("metric", "num_threads")}
        if "num_leaves" not in given:
            raise ValueError("this LightGBM model cannot be replayed: its file has no parameters section")
        if given.get("boosting") in ("dart", "rf"):
            raise ValueError(
                f"this LightGBM model cannot be replayed: under boosting={given['boosting']!r} the scores that each "
                "round saw came from LightGBM's own random draws, which its file does not record"
            )
        unsupported = [f"{name}={given.pop(name)}" for name in list(given) if name in OFF]
        if not given.get("bagging_freq"):
            given.pop("bagging_fraction", None)  # LightGBM ignores it then
        try:
            params = parse_params(given | {"mimic_lightgbm": True})
        except ValueError as error:
            raise ValueError(f"this LightGBM model cannot be replayed: {error}") from None
        if 0 < index < self.model.n_rounds:  # a schedule leaves its mark only in the trees
            rates = [tree.shrinkage for tree in self.round_trees(index) if len(tree.feature)]
            params = replace(params, learning_rate=rates[0]) if rates and rates[0] > 0 else params
        sampled = [
            name
            for name in ("bagging_fraction", "feature_fraction", "feature_fraction_bynode")
            if getattr(params, name) < 1
        ]
        sampled += ["GOSS"] * (params.data_sample_strategy == "goss" and index >= int(1 / params.learning_rate))
        if sampled:
            return params, f"LightGBM drew a random sample for {sampled[0]}, and its file does not record the draw"
        return params, f"LightGBM used {unsupported[0]}, which is not supported here" if unsupported else ""

    def round_trees(self, index: int) -> list[Tree]:
        return self.model.trees[index * self.model.num_class : (index + 1) * self.model.num_class]

    def unscaled(self, stage: Stage, index: int) -> list[Tree]:
        """A DART round's trees as they were grown."""
        values = stage.unscaled[(index - stage.first_round) * self.model.num_class :][: self.model.num_class]
        return [replace(tree, leaf_value=np.array(own)) for tree, own in zip(self.round_trees(index), values)]

    def ensemble(self, index: int, setting: Setting) -> Ensemble:
        """Ready to boost round `index`. It is the caller's to change."""
        params, train, threads, stage, _ = setting
        if params.objective == "custom" and self.function is None:
            raise ValueError(
                "the model was trained with your own objective: pass it again, as replay(..., objective=f)"
            )
        objective = assembly.make_objective(params, train.targets, self.function)
        is_dart = stage is not None and params.boosting == "dart"
        if self.cursor is None or self.cursor[0] is not stage or not 0 < self.cursor[1].round_index <= index:
            first = stage.first_round if stage and is_dart else index
            start = assembly.start_score(train, params, objective, first)
            start = np.array(stage.start_score) if stage and is_dart and index > 0 else start
            scores = assembly.scores_of(
                self.model.trees[: first * params.num_class], start, train.matrix, train.targets, params
            )
            self.cursor = stage, assembly.make_ensemble(train, params, objective, scores, first, threads)
            if stage and is_dart:
                self.cursor[1].scheme = ScriptedDart(stage.drops)
        past, self.cursor = self.cursor[1], None  # an interruption must not leave it half advanced
        if stage and is_dart:
            while past.round_index < index:
                self.repeat_dart_round(past, stage)
        elif past.round_index < index:
            trees = self.model.trees[past.round_index * params.num_class : index * params.num_class]
            past.scores, past.round_index = self.added(trees, train.matrix(), past.scores), index
        self.cursor = stage, past
        ensemble = assembly.make_ensemble(train, params, objective, past.scores.copy(), index, threads)
        if stage and isinstance(past.scheme, Dart):
            ensemble.scheme = ScriptedDart(stage.drops)
            ensemble.scheme.trees, ensemble.scheme.weights = list(past.scheme.trees), list(past.scheme.weights)
        return ensemble

    def added(self, trees: list[Tree], matrix: Matrix, scores: Array) -> Array:
        return assembly.forest_type("auto", matrix.shape[0], len(trees))(trees, len(scores)).scores(matrix, scores)

    def repeat_dart_round(self, past: Ensemble, stage: Stage) -> None:
        """The same additions in the same order as in training, with the trees that it grew."""
        past.params = _running(stage.params_at(past.round_index))
        trees = [on_bins(tree, past.engine.data) for tree in self.unscaled(stage, past.round_index)]
        weight = past.scheme.begin(past)
        for scores, tree in zip(past.scores, trees):
            past.engine.add_tree(scores, tree, weight)
        past.scheme.end(past, trees, weight)
        past.round_index += 1


def _running(given: dict[str, Any]) -> Params:
    """The engine never changes a model, so a replay chooses its own."""
    return parse_params(
        {name: value for name, value in canonical(given).items() if (name, value) != ("engine", "numba")}
    )


def on_bins(tree: Tree, data: BinnedData) -> Tree:
    """The tree with the splits on bins that its thresholds came from."""
    nothing: Any = None  # routing needs no gain, sums or criterion
    splits, leaf_of = [], dict[int, int]()
    for k in reversed(range(len(tree.feature))):
        leaf_of[k] = ~tree.left.item(k) if tree.left[k] < 0 else leaf_of[tree.left[k]]
    for k, feature in enumerate(tree.feature.tolist()):
        bins: Any = data.bins[feature]
        if k in tree.categories:
            split: Split = CategorySplit(
                feature, bins, 0, False, nothing, nothing, nothing, nothing, bins.encode(tree.categories[k])
            )
        else:
            split = Split(
                feature,
                bins,
                int(bins.edges.searchsorted(tree.threshold[k])),
                tree.missing_left[k],
                nothing,
                nothing,
                nothing,
                nothing,
            )
        splits.append((leaf_of[k], split))
    return replace(tree, splits=splits)
