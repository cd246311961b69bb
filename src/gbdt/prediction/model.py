"""A trained model: what prediction needs, and the record from which any round can be grown again."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.data.schema import Schema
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
    # If rounds rescale earlier ones: which each round hid, counted from first_round, and each tree's own leaves.
    drops: list[list[int]] = field(default_factory=list)
    unscaled: list[list[float]] = field(default_factory=list)
    history: History = field(default_factory=dict)
    parts: list[str] = field(default_factory=list)  # the names of those that the user replaced
    grown: list[Tree] = field(default_factory=list)  # the trees of `unscaled`, whole; a file does not keep these

    def params_at(self, round_index: int) -> dict[str, Any]:
        params = dict(self.params)
        for start, change in self.changes:
            if start <= round_index:
                params |= change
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

    @property
    def rescales(self) -> bool:
        """Did the latest rounds rescale earlier ones? If so, its first rounds are not the model as it then was."""
        return bool(self.stages and self.stages[-1].drops)

    def rounds(self, start_iteration: int = 0, num_iteration: int | None = None) -> range:
        """The rounds that these arguments select. None means up to the best, and 0 or less means all."""
        if not isinstance(start_iteration, WHOLE) or not isinstance(num_iteration or 0, WHOLE):
            raise TypeError(f"start_iteration and num_iteration are whole numbers: {start_iteration}, {num_iteration}")
        start = max(start_iteration, 0)
        total = self.n_rounds
        count = num_iteration if num_iteration is not None else 0 if start else self.best_iteration
        return range(min(start, total), min(start + count, total) if count > 0 else total)

    def sliced(self, rounds: range) -> Model:
        """Those rounds alone. Without its beginning, a model can no longer be replayed."""
        has_best = not rounds.start and self.best_iteration <= rounds.stop
        return replace(
            self,
            trees=self.trees[rounds.start * self.num_class : rounds.stop * self.num_class],
            stages=[stage for stage in self.stages if not rounds.start and stage.first_round <= rounds.stop],
            best_iteration=self.best_iteration if has_best else 0,
        )

    def round_trees(self, index: int) -> list[Tree]:
        return self.trees[index * self.num_class : (index + 1) * self.num_class]

    def stage_of(self, index: int) -> Stage | None:
        return next((stage for stage in reversed(self.stages) if stage.first_round <= index), None)

    def averaged(self, scores: Array, n_rounds: int) -> Array:
        """What the link is applied to: a random forest takes the mean of its trees, not their sum."""
        return scores / max(n_rounds, 1) if self.average_output else scores
