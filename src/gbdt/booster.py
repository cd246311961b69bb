"""Boosting: each tree is fitted to what the trees before it still get wrong.

    F = start score + learning_rate × (tree 1 + tree 2 + ...)

>>> from gbdt.binning import bin_data
>>> from gbdt.objectives import SquaredError
>>> X = np.array([[1.0], [2.0], [3.0], [4.0]])
>>> y = np.array([1.0, 1.0, 3.0, 3.0])
>>> params = Params(min_data_in_leaf=1, min_data_in_bin=1, learning_rate=0.5)
>>> ensemble = Ensemble(Engine(bin_data(X, params)), y, SquaredError(), params)
>>> for _ in range(2):
...     _ = ensemble.boost()
...     print(ensemble.predict(X))
[1.5 1.5 2.5 2.5]
[1.25 1.25 2.75 2.75]

In place of `params` it takes `Rules`, with a gain, a leaf value or a priority of your own:

>>> timid = Rules(params, leaf_value=lambda G, H, params: -G / (2 * H))
>>> ensemble = Ensemble(Engine(bin_data(X, params)), y, SquaredError(), timid)
>>> ensemble.boost().trees[0].leaf_value
array([-0.5,  0.5])

Read `Ensemble.boost` first. It never asks which options are on: a *technique*, such as sampling rows,
replaces one of the objects that it calls, and `gbdt.train` chooses those. The ones here do the plain thing.
It calls two more methods of the engine:

    engine.gradients    `objective.gradients`, laid out like the scores
    engine.add_tree     scores += shrinkage × the value of each row's leaf

Scores are kept as (classes, rows), so that each tree has a row of its own to add to. Regression and
binary classification have one class in this sense. Objectives and users see them `by_row`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gbdt.arrays import Array, read_only
from gbdt.engine import Engine, Sample
from gbdt.fine_print.alone import agreed
from gbdt.grower import Features, Grower, Node, Rules, all_features, as_rules
from gbdt.objectives import Objective
from gbdt.params import DEFAULTS, Params
from gbdt.tree import Tree


def by_row(scores: Array) -> Array:
    """From (classes, rows) to (rows, classes), or to (rows,) if there is one class."""
    return scores[0] if len(scores) == 1 else scores.T


@dataclass(eq=False, repr=False)
class AdditiveModel:
    """The formula above. A round has one tree for each class, and its shrinkage is usually the learning rate."""

    start: Array
    rounds: list[list[Tree]]
    shrinkages: list[float]
    objective: Objective

    def predict(self, table: Array, raw_score: bool = False) -> Array:
        """Predictions for a table of (rows, features), or with `raw_score` the scores F before the link."""
        scores = self.start[:, None].repeat(len(table), axis=1)
        for trees, shrinkage in zip(self.rounds, self.shrinkages):
            for k, tree in enumerate(trees):
                scores[k] += shrinkage * tree.predict(table)
        return by_row(scores) if raw_score else self.objective.transform(by_row(scores))


class RowSampler:
    """Chooses the rows that a round learns from. This one takes all that are `present` (None: every row)."""

    def __init__(self, params: Params = DEFAULTS, present: Array | None = None) -> None:
        self.params = params
        self.present = present

    def __call__(self, round_index: int, gradients: Array, hessians: Array) -> Sample:
        return Sample(self.present)


def no_feature_sampling(round_index: int, class_index: int) -> Features:
    return all_features


@dataclass
class Slots:
    """The replaceable objects that decide how a tree is grown."""

    rules: Rules
    rows: RowSampler
    features: Callable[[int, int], Features] = no_feature_sampling


class Scheme:
    """How a round enters the model. Here it is shrunk by the learning rate, and earlier rounds stay as they are."""

    def begin(self, ensemble: Ensemble) -> float:
        """Prepare the scores that the new trees will see, and return those trees' shrinkage."""
        return ensemble.params.learning_rate

    def end(self, ensemble: Ensemble) -> dict[int, float]:
        """Rescale earlier rounds, and return by how much the shrinkage of each has changed."""
        return {}


class Round(NamedTuple):
    """What one round did."""

    gradients: Array
    hessians: Array
    growers: list[Grower]
    trees: list[Tree]
    rescaled: dict[int, float]


class Ensemble(AdditiveModel):
    """A model in training, with the `scores` that it gives the training rows.

    `assembled` is for `gbdt.train`, which has matched each parameter with an object. Leave it out.
    """

    def __init__(
        self,
        engine: Engine,
        label: Array,
        objective: Objective,
        rules: Rules | Params = DEFAULTS,
        *,
        weight: Array | None = None,
        start: Array | None = None,
        assembled: Slots | None = None,
    ) -> None:
        label = read_only(label)
        rules = as_rules(rules)
        if assembled is None:
            objective, rules = agreed(objective, rules, engine.data)  # on one set of parameters
        if start is None:
            start = start_score(objective, label, weight, rules.params.boost_from_average)
        super().__init__(start, rounds=[], shrinkages=[], objective=objective)
        self.engine = engine
        self.label = label
        self.weight = weight
        self.params = rules.params
        self.slots = assembled or Slots(rules, RowSampler(rules.params))
        self.scheme = Scheme()
        self.scores = start[:, None].repeat(len(label), axis=1)
        self.round_index = 0

    def boost(self) -> Round:
        """One round: gradients from the scores, and for each class a tree that is fitted to them and added."""
        shrinkage = self.scheme.begin(self)
        gradients, hessians = self.engine.gradients(self.objective, by_row(self.scores), self.label, self.weight)
        sample = self.slots.rows(self.round_index, gradients, hessians)
        growers = []
        trees = []
        for k, scores in enumerate(self.scores):  # k is the class, and these are its scores by row
            features = self.slots.features(self.round_index, k)
            grower = Grower(self.engine, gradients[k], hessians[k], self.slots.rules, sample, features).grow()
            tree = grower.tree(final_values(grower, self.objective, scores, self.label, self.weight))
            self.engine.add_tree(scores, tree, shrinkage, grower)
            growers.append(grower)
            trees.append(tree)
        rescaled = self.keep(trees, shrinkage)
        return Round(gradients, hessians, growers, trees, rescaled)

    def keep(self, trees: list[Tree], shrinkage: float) -> dict[int, float]:
        """End a round whose trees are already in the scores."""
        self.rounds.append(trees)
        self.shrinkages.append(shrinkage)
        self.round_index += 1
        return self.scheme.end(self)


def start_score(objective: Objective, label: Array, weight: Array | None, from_average: bool | Array) -> Array:
    """For each class: the best constant, or 0."""
    return np.where(from_average, np.atleast_1d(objective.start_score(label, weight)), 0.0)


def final_values(grower: Grower, objective: Objective, scores: Array, label: Array, weight: Array | None) -> Array:
    """The values of a grown tree's leaves, once the objective has had the last word on them."""
    if not grower.steps:
        return np.zeros(1)  # a tree that cannot split adds nothing

    def last_word(nodes: list[Node]) -> Array:
        values = np.array([node.value for node in nodes])
        rows = [node.rows for node in nodes]
        return objective.leaf_values(values, rows, read_only(scores), label, grower.sample.weigh(weight))

    return grower.rules.final_values(grower, last_word)
