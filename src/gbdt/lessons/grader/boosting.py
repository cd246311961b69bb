"""Grading `booster`: a whole model, by its predictions for the training rows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import bin_data
from gbdt.booster import Ensemble
from gbdt.engine import Engine
from gbdt.grower import Rules
from gbdt.histogram import Sums
from gbdt.lessons.grader.formulas import GAIN_MISTAKES, L1_HINT, L2_HINT, NO_L1, NO_L2
from gbdt.lessons.grader.task import Arguments, Entries, Function, Task, Trial, entries, numbers, seeded
from gbdt.objectives import SquaredError
from gbdt.params import Params
from gbdt.split import gain, leaf_value
from gbdt.techniques.levelwise import shallowest_first

# Every distinct value gets a bin, so a booster without bins grows the same trees.
STUMP: dict[str, Any] = {"num_leaves": 2, "learning_rate": 1.0, "min_data_in_leaf": 1, "min_data_in_bin": 1}
READ = (*STUMP, "lambda_l1", "lambda_l2", "max_depth", "min_gain_to_split", "min_sum_hessian_in_leaf", "max_bin")


def case(X: Any, y: Any, rounds: int = 1, **params: Any) -> Arguments:
    table = np.array(X, np.float64).reshape(len(y), -1)
    return {"X": table, "y": np.array(y, np.float64), "params": Params(**STUMP | params), "rounds": rounds}


def drawn(n_features: int, rounds: int, levels: int = 0, **params: Any) -> list[Arguments]:
    """Labels have three decimals, so that no two different splits tie."""
    cases = []
    for n_rows in 8, 14:
        random = seeded(n_rows)
        columns = [random.permutation(n_rows) % (levels or n_rows) + 1 for _ in range(n_features)]
        cases.append(case(np.transpose(columns), random.uniform(0, 9, n_rows).round(3), rounds, **params))
    return cases


def boosted(X: Array, y: Array, params: Params, rounds: int, start: Array | None = None, **rules: Any) -> Array:
    ensemble = Ensemble(Engine(bin_data(X, params)), y, SquaredError(), Rules(params, **rules), start=start)
    for _ in range(rounds):
        ensemble.boost()
    return ensemble.scores[0]


class Booster(Task):
    signature = "(X, y, params, rounds)"
    returns = "one prediction for each row"

    def trials(self) -> list[Trial]:
        x = [1, 2, 3, 4]
        y = [1, 1, 3, 3]
        uneven = [1, 2, 4, 9]
        half: dict[str, Any] = {"learning_rate": 0.5}
        deep: dict[str, Any] = {"num_leaves": 4, **half}
        return [
            Trial(
                "one split",
                "Start from the mean, take the split with the highest gain, and add -G / H on each side.",
                [case(x, y), case(x, uneven), *drawn(1, 1)],
            ),
            Trial(
                "the learning rate",
                "Each leaf's value is multiplied by it, but the start score is not.",
                [case(x, y, **half), case(x, uneven, learning_rate=0.25)],
            ),
            Trial(
                "several rounds",
                "Each round works out its gradients afresh, from the scores so far.",
                [case(x, y, 2, **half), *drawn(1, 3, **half)],
            ),
            Trial("several features", "The best split may be on any feature.", drawn(3, 2, **half)),
            Trial(
                "leaf-wise growth",
                "Split the leaf that gains most, wherever it is, until there are num_leaves.",
                [case(x, uneven, num_leaves=3), *drawn(2, 2, **deep), *drawn(1, 1, num_leaves=5)],
            ),
            Trial(
                "min_data_in_leaf",
                "Each side of a split needs at least that many rows.",
                [case(x, uneven, min_data_in_leaf=2), *drawn(2, 2, min_data_in_leaf=3, **deep)],
            ),
            Trial(
                "max_depth",
                "The root has depth 0, and a leaf at max_depth may not split.",
                [case(x, uneven, num_leaves=4, max_depth=1), *drawn(2, 1, num_leaves=8, max_depth=2)],
            ),
            Trial(
                "L2",
                L2_HINT,
                [
                    case(x, y, lambda_l2=1.0),
                    case(x, y, lambda_l2=1.0, num_leaves=4),
                    case(x, [7, 9, 3, 5], lambda_l2=1.0, num_leaves=3),
                    *drawn(2, 2, lambda_l2=2.0, **deep),
                    *drawn(2, 2, lambda_l2=10.0, **deep),
                ],
            ),
            Trial("L1", L1_HINT, [case(x, y, lambda_l1=1.0), *drawn(2, 2, lambda_l1=1.0, **deep)]),
            Trial(
                "ties in a feature",
                "Rows with equal values cannot be parted: cut only between distinct values.",
                [case([1, 1, 1, 2], [0, 8, 7, 6]), *drawn(2, 2, levels=3, **deep)],
            ),
            Trial(
                "nothing to split",
                "If no split is legal and gains, every row keeps the mean.",
                [case(x, [5, 5, 5, 5], 2), case([1, 1, 1, 1], y), case([1], [7])],
            ),
        ]

    def call(self, function: Function, arguments: Arguments, trial: Trial) -> Any:
        """No booster of a student's is ever a part, so it may as well read its parameters from a dictionary."""
        try:
            return function(*arguments.values())
        except (TypeError, AttributeError) as error:
            if "Params" not in str(error):
                raise
        X, y, params, rounds = arguments.values()
        return function(X, y, {name: getattr(params, name) for name in READ}, rounds)

    def solution(self, X: Array, y: Array, params: Params, rounds: int) -> Array:
        return boosted(X, y, params, rounds)

    def read(self, result: Any, arguments: Arguments) -> Entries:
        return entries("prediction", numbers(result, "the predictions", arguments["y"].shape))

    def mistakes(self) -> Mapping[str, Function]:
        def under(change: Function) -> Function:
            return lambda X, y, params, rounds: boosted(X, y, replace(params, **change(params)), rounds)

        def stale(X: Array, y: Array, params: Params, rounds: int) -> Array:
            return y.mean() + rounds * (boosted(X, y, params, 1) - y.mean())

        def too_shallow(X: Array, y: Array, params: Params, rounds: int) -> Array:
            shallower = replace(params, max_depth=max(params.max_depth - 1, 0))
            return boosted(X, y, shallower, 0 if params.max_depth == 1 else rounds)

        def at_any_gain(left: Sums, right: Sums, params: Params) -> Array:
            return gain(left, right, params) + 1000

        def ignoring(name: str) -> Function:
            return lambda G, H, params: leaf_value(G, H, replace(params, **{name: 0.0}))

        return {
            "The sign is wrong. With g = F - y, a leaf's value is -G / H.":
                partial(boosted, leaf_value=lambda G, H, params: -leaf_value(G, H, params)),
            "The start score is missing from the predictions. They are the mean plus the trees.":
                lambda X, y, params, rounds: boosted(X, y, params, rounds) - y.mean(),
            "The scores start from 0. They should start from the mean of y.": partial(boosted, start=np.zeros(1)),
            "The scores start from the median. They should start from the mean of y.":
                lambda X, y, params, rounds: boosted(X, y, params, rounds, np.median(y, keepdims=True)),
            "The learning rate is left out.": under(lambda p: {"learning_rate": 1.0}),
            "The learning rate is applied twice.": under(lambda p: {"learning_rate": p.learning_rate ** 2}),
            "There is one round too few.": lambda X, y, params, rounds: boosted(X, y, params, rounds - 1),
            "There is one round too many.": lambda X, y, params, rounds: boosted(X, y, params, rounds + 1),
            "Every round grows the same tree. Work out the gradients again in each, from the scores so far.": stale,
            "It looks only at the first feature.": lambda X, y, params, rounds: boosted(X[:, :1], y, params, rounds),
            "The trees have one leaf too many. num_leaves leaves take num_leaves - 1 splits.":
                under(lambda p: {"num_leaves": p.num_leaves + 1}),
            "The trees grow level by level. Split the leaf that gains most, however deep it is.":
                partial(boosted, priority=shallowest_first),
            "The leaves are split in the order in which they were made, level by level. Split the one that gains "
            "most.":
                partial(boosted, priority=lambda leaf: -leaf.id),
            "min_data_in_leaf is left out.": under(lambda p: {"min_data_in_leaf": 1}),
            "A side with exactly min_data_in_leaf rows is legal: use >=, not >.":
                under(lambda p: {"min_data_in_leaf": p.min_data_in_leaf + 1}),
            "max_depth is left out.": under(lambda p: {"max_depth": -1}),
            "The trees go one level below max_depth. The root has depth 0, and a leaf at max_depth may not split.":
                under(lambda p: {"max_depth": p.max_depth + 1}),
            "The trees stop one level above max_depth. The root has depth 0, not 1.": too_shallow,
            NO_L2: under(lambda p: {"lambda_l2": 0.0}),
            NO_L1: under(lambda p: {"lambda_l1": 0.0}),
            "The leaf values lack lambda_l2.": partial(boosted, leaf_value=ignoring("lambda_l2")),
            "The leaf values lack lambda_l1.": partial(boosted, leaf_value=ignoring("lambda_l1")),
            "It splits even when the best gain is not above 0, as happens under lambda_l2.":
                partial(boosted, gain=at_any_gain),
            **{f"In the gain: {advice}": partial(boosted, gain=mistake) for advice, mistake in GAIN_MISTAKES.items()},
        }  # fmt: skip
