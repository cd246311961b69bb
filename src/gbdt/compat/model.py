"""A trained model: what prediction needs, and the record from which any round can be grown again."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.parameters import parse_params
from gbdt.compat.schema import Schema
from gbdt.objectives import Logistic, Softmax
from gbdt.params import Params
from gbdt.techniques.dart import divisor
from gbdt.tree import Tree

WHOLE = (int, np.integer)
type History = dict[str, dict[str, list[float]]]  # dataset, then metric, then one value for each round


@dataclass
class Stage:
    """A run of rounds on one training set. Continued training starts a new stage."""

    first_round: int
    params: dict[str, Any]
    fingerprint: str
    start_score: list[float]  # for each class; zeros unless the stage began the model
    changes: list[tuple[int, dict[str, Any]]] = field(default_factory=list)  # from this round, these params
    drops: list[list[int]] = field(default_factory=list)  # DART: what each round hid, counted from first_round
    unscaled: list[list[float]] = field(default_factory=list)  # DART: each tree's leaves before any weight
    history: History = field(default_factory=dict)

    def params_at(self, round_index: int) -> dict[str, Any]:
        params = dict(self.params)
        for start, change in self.changes:
            params |= change if start <= round_index else {}
        return params


@dataclass
class Model:
    trees: list[Tree]  # by round, then class. Their values are final: shrunk, and with the start score.
    num_class: int
    objective: str  # as a model file has it, such as "binary sigmoid:1"; empty for a user's objective
    schema: Schema
    feature_infos: list[str]  # for each feature "[min:max]", its categories, or "none"
    params: dict[str, Any]
    stages: list[Stage] = field(default_factory=list)
    best_iteration: int = 0
    best_score: dict[str, dict[str, float]] = field(default_factory=dict)
    average_output: bool = False  # a random forest that LightGBM wrote

    @property
    def n_rounds(self) -> int:
        return len(self.trees) // self.num_class

    def rounds(self, start_iteration: int = 0, num_iteration: int | None = None) -> range:
        """The rounds that these arguments select. None means up to the best, and 0 or less means all."""
        if not isinstance(start_iteration, WHOLE) or not isinstance(num_iteration or 0, WHOLE):
            raise TypeError(f"start_iteration and num_iteration are whole numbers: {start_iteration}, {num_iteration}")
        start, total = max(start_iteration, 0), self.n_rounds
        count = num_iteration if num_iteration is not None else 0 if start else self.best_iteration
        return range(min(start, total), min(start + count, total) if count > 0 else total)

    def sliced(self, rounds: range) -> Model:
        """Those rounds alone. Without its beginning, a model can no longer be replayed."""
        return replace(
            self,
            trees=self.trees[rounds.start * self.num_class : rounds.stop * self.num_class],
            stages=[stage for stage in self.stages if not rounds.start and stage.first_round <= rounds.stop],
            best_iteration=self.best_iteration * (not rounds.start and self.best_iteration <= rounds.stop),
        )

    def rewind(self, n_rounds: int) -> None:
        """Remove the later rounds. Under DART, the rounds that they hid get their weight back."""
        for index in reversed(range(n_rounds, self.n_rounds)):
            removed = self.trees[index * self.num_class :]
            del self.trees[index * self.num_class :]
            stage = self.stage_of(index)
            if stage and stage.drops and any(len(tree.feature) for tree in removed):
                self._restore_hidden(stage, index)

    def _restore_hidden(self, stage: Stage, index: int) -> None:
        hidden = stage.drops[index - stage.first_round]
        params = parse_params(stage.params_at(index))
        for i in hidden:
            factor = divisor(len(hidden), params) / len(hidden)
            for k, start in enumerate(stage.start_score if i == 0 else [0.0] * self.num_class):
                at = (stage.first_round + i) * self.num_class + k
                tree = self.trees[at].scaled(factor, start * (1 - factor))  # the start score was never scaled
                self.trees[at] = replace(tree, shrinkage=1.0 if start else factor * self.trees[at].shrinkage)

    def stage_of(self, index: int) -> Stage | None:
        return next((stage for stage in reversed(self.stages) if stage.first_round <= index), None)

    def averaged(self, scores: Array, n_rounds: int) -> Array:
        """What the link is applied to: a random forest takes the mean of its trees, not their sum."""
        return scores / max(n_rounds, 1) if self.average_output else scores


def objective_text(params: Params) -> str:
    options = {
        "binary": f" sigmoid:{params.sigmoid!r}".removesuffix(".0"),
        "multiclass": f" num_class:{params.num_class}",
    }
    return "" if params.objective == "custom" else params.objective + options.get(params.objective, "")


def link(objective: str) -> Callable[[Array], Array]:
    """From raw scores to predictions, also for the objectives that only LightGBM can train."""
    name, *options = objective.split() or ["custom"]
    if name in ("binary", "multiclassova", "cross_entropy"):
        sigmoid = next((float(each[8:]) for each in options if each.startswith("sigmoid:")), 1.0)
        return Logistic(Params(sigmoid=sigmoid)).transform
    if name == "multiclass":
        return Softmax().transform
    if name in ("poisson", "gamma", "tweedie"):
        return np.exp
    if name == "cross_entropy_lambda":
        return lambda scores: np.logaddexp(0, scores)
    if name in (
        "regression",
        "regression_l1",
        "huber",
        "fair",
        "quantile",
        "mape",
        "lambdarank",
        "rank_xendcg",
        "custom",
    ):
        if "sqrt" in options:
            return lambda scores: scores * np.abs(scores)
        return np.asarray
    raise ValueError(f"the objective {name!r} is not supported")
