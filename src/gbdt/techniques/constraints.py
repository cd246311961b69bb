"""Constraints on leaf values: `max_delta_step`, `path_smooth` and `monotone_constraints`.

Each moves a leaf's value w away from the bottom of its parabola, in this order:

    w = clip(w, ±max_delta_step)
    w = (k w + w_parent) / (k + 1),  with k = rows / path_smooth
    w = clip(w, lower, upper),  the bounds that monotone splits above the leaf have set

A leaf must then be scored at the value that it really gets:  score = -(2 T(G) w + (H + λ2) w²).

A split on a monotone feature must leave its children's values in the right order. Their mean then
becomes a bound for both, so that no later split below one child can overtake the other.
"""

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.params import Params
from gbdt.split import Criterion, Node, Scans, Sums, leaf_value, soft_threshold

type Side = tuple[Numbers, Numbers, Numbers]  # G, H and count
type Limits = tuple[float, float, float]  # the parent's value, and the lower and upper bound


def clip(value: Numbers, lower: float, upper: float) -> Numbers:
    return np.minimum(np.maximum(value, lower), upper)


def capped_value(G: Numbers, H: Numbers, params: Params) -> Numbers:
    value = leaf_value(G, H, params)
    return clip(value, -params.max_delta_step, params.max_delta_step) if params.max_delta_step > 0 else value


def smoothed_value(G: Numbers, H: Numbers, count: Numbers, parent_value: float, params: Params) -> Numbers:
    value = capped_value(G, H, params)
    if params.path_smooth > 0:
        k = count / params.path_smooth
        value = (k * value + parent_value) / (k + 1)
    return value


def constrained_value(side: Side, limits: Limits, params: Params) -> Numbers:
    return clip(smoothed_value(side[0], side[1], side[2], limits[0], params), limits[1], limits[2])


def score_at(G: Numbers, H: Numbers, value: Numbers, params: Params) -> Numbers:
    return -(2 * soft_threshold(G, params.lambda_l1) * value + (H + params.lambda_l2) * value * value)


def constrained_score(
    first: Side, second: Side, direction: Numbers, limits: Limits, params: Params
) -> tuple[Numbers, Numbers]:
    """Two children's score, and whether `second`'s value lies in the given direction from `first`'s."""
    one, other = constrained_value(first, limits, params), constrained_value(second, limits, params)
    score = score_at(first[0], first[1], one, params) + score_at(second[0], second[1], other, params)
    return score, direction * (other - one) >= 0


def direction_of(params: Params, feature: int) -> int:
    return params.monotone_constraints[feature] if params.monotone_constraints else 0


def scan_directions(params: Params, scans: Scans) -> Array:
    """For each position: 1 if the rest's value may not be below the swept side's, -1 if not above, or 0."""
    signs = np.array(params.monotone_constraints or [0], np.float64).take(scans.feature, mode="clip")
    return np.where(scans.swept_left, signs, -signs)


def child_bounds(
    bounds: tuple[float, float], left_value: float, right_value: float, direction: int
) -> tuple[tuple[float, float], tuple[float, float]]:
    if direction == 0:
        return bounds, bounds
    middle = (left_value + right_value) / 2
    low, high = (bounds[0], middle), (middle, bounds[1])
    return (low, high) if direction > 0 else (high, low)


class Constrained(Criterion):
    out_of_order = -np.inf  # the score of children whose values are the wrong way round

    def root_value(self, root: Node) -> float:
        return float(capped_value(root.G, root.H, self.params)) if super().root_value(root) else 0.0

    def set_values(self, parent: Node, left: Node, right: Node) -> None:
        split, limits = parent.split, (parent.value, *parent.bounds)
        left.value = float(constrained_value(split.left, limits, self.params))
        right.value = float(constrained_value(split.right, limits, self.params))
        direction = direction_of(self.params, split.feature)
        left.bounds, right.bounds = child_bounds(parent.bounds, left.value, right.value, direction)

    def parent_score(self, node: Node) -> float:
        value = smoothed_value(node.G, node.H, node.count, node.value, self.params)
        return float(score_at(node.G, node.H, value, self.params))

    def children_score(self, node: Node, swept: Sums, rest: Sums, scans: Scans, at: Array) -> Array:
        direction, limits = scan_directions(self.params, scans).take(at), (node.value, *node.bounds)
        score, in_order = constrained_score(swept, rest, direction, limits, self.params)
        return np.where(in_order, score, self.out_of_order)


class ConstrainedCategories(Constrained):
    """LightGBM smooths a parent's value once more before a numeric split, but not before a categorical one."""

    def parent_score(self, node: Node) -> float:
        if self.params.path_smooth > 0:
            return float(score_at(node.G, node.H, node.value, self.params))
        return super().parent_score(node)
