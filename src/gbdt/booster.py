"""Boosting: each tree is fitted to what the trees before it still get wrong.

    F = start score + learning_rate × (tree 1 + tree 2 + ...)

>>> import numpy as np
>>> from gbdt.binning import bin_data
>>> from gbdt.objectives import SquaredError
>>> params = Params(min_data_in_leaf=1, min_data_in_bin=1, learning_rate=0.5)
>>> data = bin_data(np.array([[1.0], [2.0], [3.0], [4.0]]), params)
>>> ensemble = Ensemble(Engine(data), np.array([1.0, 1.0, 3.0, 3.0]), SquaredError(), params)
>>> for _ in range(2):
...     _ = ensemble.boost()
...     print(ensemble.scores[0])
[1.5 1.5 2.5 2.5]
[1.25 1.25 2.75 2.75]

The loop never asks which options are on. Sampling, DART, level-wise growth and the rest replace
one of the objects in `Slots`, the objective or the scheme; `gbdt.assembly` chooses them.
"""

from dataclasses import dataclass
from typing import NamedTuple

from gbdt.arrays import Array
from gbdt.engine import Engine, Sample
from gbdt.grower import Features, Grower, Priority, all_features, highest_gain
from gbdt.objectives import Objective
from gbdt.params import DEFAULTS, Params
from gbdt.split import Criterion, SplitFinder
from gbdt.tree import Tree


class RowSampler:
    """Chooses the rows that a round learns from. This one takes all that are `present` (None: every row)."""

    def __init__(self, params: Params = DEFAULTS, present: Array | None = None) -> None:
        self.params, self.present = params, present

    def __call__(self, round_index: int, gradients: Array, hessians: Array) -> Sample:
        return Sample(self.present)


class FeatureSampler:
    """Chooses the features that a tree may use. This one offers all."""

    def __call__(self, round_index: int, class_index: int) -> Features:
        return all_features


@dataclass
class Slots:
    """The parts that decide how a tree is grown."""

    finder: SplitFinder
    rows: RowSampler
    features: FeatureSampler
    priority: Priority = highest_gain


class Scheme:
    """Keeps each round's trees and their weight in the model. Here that is the learning rate, for good."""

    def __init__(self) -> None:
        self.trees: list[list[Tree]] = []
        self.weights: list[float] = []

    def begin(self, ensemble: Ensemble) -> float:
        """Prepare the scores that the new trees will see, and return those trees' weight."""
        return ensemble.params.learning_rate

    def end(self, ensemble: Ensemble, trees: list[Tree], weight: float) -> dict[int, float]:
        """Keep the new trees, and return the change in weight of each round that has changed."""
        self.trees.append(trees)
        self.weights.append(weight)
        return {len(self.trees) - 1: weight}

    def undo(self) -> None:
        """Forget the last round."""
        del self.trees[-1], self.weights[-1]


class Round(NamedTuple):
    """What one round did. Arrays are (classes, rows)."""

    gradients: Array
    hessians: Array
    growers: list[Grower]
    trees: list[Tree]
    changes: dict[int, float]


class Ensemble:
    """A model in training: its trees, and the scores, (classes, rows), that they give the training rows."""

    def __init__(
        self,
        engine: Engine,
        label: Array,
        objective: Objective,
        params: Params = DEFAULTS,
        *,
        weight: Array | None = None,
        scores: Array | None = None,
        slots: Slots | None = None,
        scheme: Scheme | None = None,
        round_index: int = 0,
    ) -> None:
        self.engine, self.label, self.weight = engine, label, weight
        self.objective, self.params, self.round_index = objective, params, round_index
        self.slots = slots or Slots(SplitFinder(engine.data, Criterion(params)), RowSampler(), FeatureSampler())
        self.scheme = scheme or Scheme()
        if scores is None:
            start = objective.start_score(label, weight) * params.boost_from_average
            scores = start[:, None].repeat(len(label), axis=1)
        self.scores: Array = scores

    def boost(self) -> Round:
        """One round: one new tree for each class."""
        shrinkage = self.scheme.begin(self)
        gradients, hessians = self.objective.gradients(self.scores, self.label, self.weight)
        sample = self.slots.rows(self.round_index, gradients, hessians)
        growers, trees = [], []
        for k, scores in enumerate(self.scores):
            grower = self.grower(k, gradients[k], hessians[k], sample).grow()
            values = self.objective.leaf_values(grower, scores, self.label, self.weight)
            tree = grower.tree(values if grower.steps else [0.0])  # a tree that cannot split adds nothing
            leaf_rows = [leaf.rows for leaf in grower.leaves] if sample.rows is None else None
            self.engine.add_tree(scores, tree, shrinkage, leaf_rows)
            growers.append(grower)
            trees.append(tree)
        changes = self.scheme.end(self, trees, shrinkage)
        self.round_index += 1
        return Round(gradients, hessians, growers, trees, changes)

    def grower(self, class_index: int, gradients: Array, hessians: Array, sample: Sample) -> Grower:
        slots, features = self.slots, self.slots.features(self.round_index, class_index)
        return Grower(
            self.engine, gradients, hessians, self.params,
            sample=sample, features=features, finder=slots.finder, priority=slots.priority,
        )  # fmt: skip
