"""Constraints on leaf values: `max_delta_step`, `path_smooth` and `monotone_constraints`.

Each moves a leaf's value w away from the bottom of its parabola, in this order:

    w = clip(w, ±max_delta_step)
    w = (k w + w_parent) / (k + 1),  with k = rows / path_smooth
    w = clip(w, lower, upper),  the bounds that monotone splits above the leaf have set

A leaf must then be scored at the value that it really gets:  score = -(2 T(G) w + (H + λ2) w²).

A split on a monotone feature must leave its children's values in the right order. Their mean then
becomes a bound for both, so that no later split below one child can overtake the other.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.grower import Grower, LastWord, Node, Rules, Step
from gbdt.histogram import Sums
from gbdt.params import Params
from gbdt.split import Gain, Split, has_value, leaf_value, soft_threshold
from gbdt.techniques.candidates import Candidates, scores

type Bounds = tuple[float, float]
type Limits = tuple[float, float, float]  # the parent's value, and the lower and upper bound


def clip(value: Numbers, lower: float, upper: float) -> Numbers:
    return np.minimum(np.maximum(value, lower), upper)


def capped_value(side: Sums, params: Params) -> Numbers:
    value = leaf_value(side.G, side.H, params)
    return clip(value, -params.max_delta_step, params.max_delta_step) if params.max_delta_step > 0 else value


def smoothed_value(side: Sums, parent_value: float, params: Params) -> Numbers:
    value = capped_value(side, params)
    if params.path_smooth > 0:
        k = side.count / params.path_smooth
        value = (k * value + parent_value) / (k + 1)
    return value


def constrained_value(side: Sums, limits: Limits, params: Params) -> Numbers:
    parent_value, lower, upper = limits
    return clip(smoothed_value(side, parent_value, params), lower, upper)


def score_at(side: Sums, value: Numbers, params: Params) -> Numbers:
    return -(2 * soft_threshold(side.G, params.lambda_l1) * value + (side.H + params.lambda_l2) * value * value)


def constrained_score(
    left: Sums, right: Sums, direction: Numbers, limits: Limits, params: Params
) -> tuple[Numbers, Numbers]:
    """Two children's score, and whether the right's value lies in the given direction from the left's."""
    left_value = constrained_value(left, limits, params)
    right_value = constrained_value(right, limits, params)
    score = score_at(left, left_value, params) + score_at(right, right_value, params)
    return score, direction * (right_value - left_value) >= 0


def child_bounds(bounds: Bounds, left_value: float, right_value: float, direction: int) -> tuple[Bounds, Bounds]:
    if direction == 0:
        return bounds, bounds
    middle = (left_value + right_value) / 2
    low = bounds[0], middle
    high = middle, bounds[1]
    return (low, high) if direction > 0 else (high, low)


def limits_of(node: Node) -> Limits:
    return node.value, *node.bounds


@dataclass(eq=False)
class Constrained(Rules):
    renews_leaves: bool = False  # does the objective work its leaf values out afresh?
    out_of_order = -np.inf  # the score of children whose values are the wrong way round

    @cached_property
    def monotone(self) -> Array:
        return np.array(self.params.monotone_constraints or [0])

    def direction(self, features: Numbers) -> Numbers:
        return self.monotone.take(features, mode="clip")

    def sides(self, split: Split) -> tuple[Sums, Sums]:
        return split.left, split.right

    def root_value(self, root: Node) -> float:
        return float(capped_value(root.sums, self.params)) if has_value(root.sums.H, self.params) else 0.0

    def set_values(self, step: Step) -> None:
        parent, left, right = step
        split = parent.split
        for child, side in zip((left, right), self.sides(split)):
            child.value = float(constrained_value(side, limits_of(parent), split.params))
        direction = self.direction(split.feature)
        left.bounds, right.bounds = child_bounds(parent.bounds, left.value, right.value, direction)

    def parent_score(self, node: Node, by_category: bool = False) -> float:
        """LightGBM smooths a parent's value once more before a numeric split, but not before a categorical one."""
        is_kept = by_category and self.params.path_smooth > 0
        value = node.value if is_kept else smoothed_value(node.sums, node.value, self.params)
        return float(score_at(node.sums, value, self.params))

    def children_score(self, node: Node, left: Sums, right: Sums, features: Array, params: Params) -> Array:
        score, in_order = constrained_score(left, right, self.direction(features), limits_of(node), params)
        return np.where(in_order, score, self.out_of_order)

    def gain_at(self, node: Node, features: Array) -> Gain:
        def gain(left: Sums, right: Sums, params: Params) -> Array:
            return self.children_score(node, left, right, features[:, None], params) - self.parent_score(node)

        return gain

    def final_values(self, grower: Grower, last_word: LastWord) -> Array:
        """The grower's bounds are on the scale of the gradients, so renewed values need bounds of their own."""
        if not (self.renews_leaves and self.monotone.any()):
            return last_word(grower.leaves)
        renewed = last_word([child for step in grower.steps for child in (step.left, step.right)]).reshape(-1, 2)
        values = {}
        bounds = {grower.root.id: (-np.inf, np.inf)}
        for (parent, left, right), pair in zip(grower.steps, renewed):
            values[left.id], values[right.id] = pair.clip(*bounds[parent.id]).tolist()
            bounds[left.id], bounds[right.id] = child_bounds(
                bounds[parent.id], values[left.id], values[right.id], self.direction(parent.split.feature)
            )
        return np.array([np.clip(values[leaf.id], *bounds[leaf.id]) for leaf in grower.leaves])


@scores.register
def _(rules: Constrained, node: Node, candidates: Candidates) -> tuple[Array, float]:
    children = rules.children_score(node, candidates.left, candidates.right, candidates.feature, candidates.params)
    return children, rules.parent_score(node, by_category=candidates.kind != "numeric")
