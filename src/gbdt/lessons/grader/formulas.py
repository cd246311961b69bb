"""Grading `leaf_value` and `gain`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.histogram import Sums
from gbdt.lessons.grader.task import Arguments, Entries, Function, Task, Trial, entries, numbers, seeded
from gbdt.params import Params
from gbdt.split import children_score, gain, leaf_score, leaf_value, soft_threshold

NO_L2 = "lambda_l2 is left out. It is added to H."
NO_L1 = "lambda_l1 is left out. It moves G towards 0 first."
OVERSHOOT = "lambda_l1 moves G past 0. If |G| is less than lambda_l1, T(G) is exactly 0."
ONE_WAY = "lambda_l1 is always subtracted. It must move G towards 0, so a negative G goes up."
L2_HINT = "lambda_l2 is added to H, in the divisor."
L1_HINT = "Use T(G) = sign(G) max(|G| - lambda_l1, 0) in the place of G."


def without(function: Function, name: str) -> Function:
    """The function, whose last argument is the parameters, as if that one were 0."""
    return lambda *arguments: function(*arguments[:-1], replace(arguments[-1], **{name: 0.0}))


def overshot(G: Numbers, params: Params) -> Numbers:
    return G - np.sign(G) * params.lambda_l1


class LeafValue(Task):
    signature = "(G, H, params)"
    returns = "one number"

    def trials(self) -> list[Trial]:
        def cases(*pairs: tuple[float, float], **params: Any) -> list[Arguments]:
            return [{"G": float(G), "H": float(H), "params": Params(**params)} for G, H in pairs]

        hint = "The value is -G / H: a step against the gradient."
        return [
            Trial("no regularisation", hint, cases((2, 2), (-2, 2), (3, 2), (-7, 4))),
            Trial("Hessians other than 1", hint, cases((-0.5, 0.25), (0.75, 0.125), (-9, 0.5))),
            Trial("a leaf with nothing to fix", hint, cases((0, 4))),
            Trial("L2", L2_HINT, cases((2, 2), (-3, 0.5), lambda_l2=1.0) + cases((5, 4), lambda_l2=2.5)),
            Trial("L1", L1_HINT, cases((2, 2), (-3, 4), (0.5, 2), (-0.25, 1), (-1, 2), lambda_l1=1.0)),
            Trial("L1 and L2", L1_HINT, cases((-6, 2), (5, 0.5), (1, 2), lambda_l1=2.0, lambda_l2=3.0)),
        ]

    def solution(self, G: float, H: float, params: Params) -> Numbers:
        return leaf_value(G, H, params)

    def read(self, result: Any, arguments: Arguments) -> Entries:
        return entries("value", numbers(result, "the value", ()))

    def mistakes(self) -> Mapping[str, Function]:
        return {
            "The sign is wrong. G points uphill, so the leaf steps against it.": lambda G, H, p: -leaf_value(G, H, p),
            "It is multiplied by the learning rate. The booster does that, later.":
                lambda G, H, p: p.learning_rate * leaf_value(G, H, p),
            "It is half its size. The 1/2 in H w^2 / 2 cancels when you differentiate.":
                lambda G, H, p: leaf_value(G, H, p) / 2,
            "That is the leaf's score, which squares G. Its value does not.": leaf_score,
            "That is minus the leaf's score, which squares G. Its value does not.": lambda *given: -leaf_score(*given),
            "That is the sum of the residuals. Divide by H.": lambda G, H, p: -G,
            "It is rounded down: divide with /, not //.": lambda G, H, p: np.floor(leaf_value(G, H, p)),
            "The sign of G is lost. It says which way to step.": lambda G, H, p: -abs(leaf_value(G, H, p)),
            NO_L2: without(leaf_value, "lambda_l2"),
            "lambda_l2 is outside the division. It needs brackets: H + lambda_l2 is the divisor.":
                lambda G, H, p: without(leaf_value, "lambda_l2")(G, H, p) + p.lambda_l2,
            NO_L1: without(leaf_value, "lambda_l1"),
            OVERSHOOT: lambda G, H, p: -overshot(G, p) / (H + p.lambda_l2),
            ONE_WAY: lambda G, H, p: -(G - p.lambda_l1) / (H + p.lambda_l2),
            "lambda_l1 and lambda_l2 are swapped.":
                lambda G, H, p: leaf_value(G, H, replace(p, lambda_l1=p.lambda_l2, lambda_l2=p.lambda_l1)),
        }  # fmt: skip


def gain_by(score: Function) -> Function:
    """The gain, from another `score(side, params)`."""
    return lambda left, right, params: score(left, params) + score(right, params) - score(left + right, params)


def parent_score(left: Sums, right: Sums, params: Params) -> Numbers:
    return leaf_score(left.G + right.G, left.H + right.H, params)


def parent_without(name: str) -> Function:
    return lambda *given: children_score(*given) - without(parent_score, name)(*given)


def l2_twice(left: Sums, right: Sums, params: Params) -> Numbers:
    doubled = replace(params, lambda_l2=2 * params.lambda_l2)
    return children_score(left, right, params) - parent_score(left, right, doubled)


def l1_twice(left: Sums, right: Sums, params: Params) -> Numbers:
    T = soft_threshold(left.G, params.lambda_l1) + soft_threshold(right.G, params.lambda_l1)
    return children_score(left, right, params) - T * T / (left.H + right.H + params.lambda_l2)


def squares_added(left: Sums, right: Sums, params: Params) -> Numbers:
    return children_score(left, right, params) - (left.G**2 + right.G**2) / (left.H + right.H + params.lambda_l2)


# Each takes (left, right, params). The search and the booster can make them too.
GAIN_MISTAKES: dict[str, Function] = {
    "That is half the gain, as in the textbook. LightGBM's gain has no factor of 1/2.": lambda *given: gain(*given) / 2,
    "There is no parent term. Subtract the parent's score, which is 0 only if its G is.": children_score,
    "The sign is wrong. The gain is the children's scores minus the parent's.": lambda *given: -gain(*given),
    "The parent's score is added. Its sign must be minus.":
        lambda *given: children_score(*given) + parent_score(*given),
    "It divides by counts of rows, where it should divide by sums of Hessians. The two agree only if every h is 1.":
        gain_by(lambda side, p: leaf_score(side.G, side.count, p)),
    NO_L2: without(gain, "lambda_l2"),
    "The parent gets lambda_l2 twice. It is one leaf, and gets it once.": l2_twice,
    "The parent's score lacks lambda_l2. All three scores have it.": parent_without("lambda_l2"),
    NO_L1: without(gain, "lambda_l1"),
    "The parent's score lacks lambda_l1. All three scores have it.": parent_without("lambda_l1"),
    "The parent's T(G) is the sum of its children's. Add their G first, and apply lambda_l1 to that.": l1_twice,
    OVERSHOOT: gain_by(lambda side, p: overshot(side.G, p) ** 2 / (side.H + p.lambda_l2)),
    ONE_WAY: gain_by(lambda side, p: (side.G - p.lambda_l1) ** 2 / (side.H + p.lambda_l2)),
}  # fmt: skip


def candidates(gradients: Any, hessians: Any, **params: Any) -> Arguments:
    """Every cut of these rows."""
    rows = Sums(np.array([gradients], np.float64), np.array([hessians], np.float64), np.ones((1, len(gradients)), int))
    left = rows.cumsum().at(np.s_[0, :-1])
    return {"left": left, "right": rows.cumsum().item(0, -1) - left, "params": Params(min_data_in_leaf=1, **params)}


class Gain(Task):
    signature = "(left, right, params)"
    returns = "an array with one gain for each candidate"
    on_arrays = "many candidates at once"

    def trials(self) -> list[Trial]:
        def cases(g: Any, h: Any, **params: Any) -> list[Arguments]:
            random = seeded(0)
            more = random.randint(-8, 9, 9) / 2, random.choice(h, 9)
            return [candidates(g, h, **params), candidates(*more, **params)]

        hint = "The gain is score(left) + score(right) - score(parent), where a score is G^2 / H."
        ones = [1, 1, 1, 1]
        uneven = [0.25, 0.5, 2, 1]
        both = {"lambda_l1": 1.5, "lambda_l2": 2.0}
        return [
            Trial("four rows", hint, [candidates([1, 1, -1, -1], ones), candidates([3, 0, -1, -2], ones)]),
            Trial("a parent whose G is not 0", hint, cases([3, 2, -1, 1], ones)),
            Trial("Hessians other than 1", hint, cases([3, 2, -1, 1], uneven)),
            Trial(
                "a split that gains nothing",
                hint,
                [candidates([2, 2, 2, 2], ones), candidates([2, 2, 2, 2], ones, min_gain_to_split=1.0)],
            ),
            Trial(
                "L2",
                L2_HINT,
                [*cases([3, 2, -1, 1], ones, lambda_l2=1.0), candidates([2, 2, 2, 2], ones, lambda_l2=3.0)],
            ),
            Trial(
                "L1",
                L1_HINT,
                [*cases([0.5, 3, -1, -4], ones, lambda_l1=1.0), candidates([2, 2, 1, 3], ones, lambda_l1=1.0)],
            ),
            Trial("L1 and L2", L1_HINT, cases([0.5, 3, -1, -5], uneven, **both)),
            Trial(self.on_arrays, hint, [*cases([0.5, 3, -1, -5], uneven, **both), candidates([1, -1], [1, 1])]),
        ]

    def call(self, function: Function, arguments: Arguments, trial: Trial) -> Any:
        """A formula that works only on scalars gets its credit, and fails the one check that is about arrays."""
        left, right, params = arguments.values()
        try:
            return function(left, right, params)
        except TypeError, ValueError:
            if trial.name == self.on_arrays:
                raise
        return [function(left.item(i), right.item(i), params) for i in range(len(left.G))]

    def solution(self, left: Sums, right: Sums, params: Params) -> Array:
        return gain(left, right, params)

    def read(self, result: Any, arguments: Arguments) -> Entries:
        return entries("gain", numbers(result, "the gains", arguments["left"].G.shape))

    def mistakes(self) -> Mapping[str, Function]:
        return {
            **GAIN_MISTAKES,
            "A negative gain has lost its sign. Return it as it is: the search rejects it.":
                lambda *given: abs(gain(*given)),
            "min_gain_to_split is subtracted. In LightGBM it is only compared with the gain, by the search.":
                lambda left, right, p: gain(left, right, p) - p.min_gain_to_split,
            "G is not squared. That is a leaf's value, not its score.":
                gain_by(lambda side, p: -leaf_value(side.G, side.H, p)),
            "A negative gain is cut off at 0. Return it as it is: the search rejects it.":
                lambda *given: gain(*given).clip(0),
            "The parent's G^2 is the sum of its children's. Add their G first, and square that.": squares_added,
        }  # fmt: skip
