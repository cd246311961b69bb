"""Splits: what a leaf is worth, and where to cut it.

Adding w to the score of each row in a leaf changes the loss by about G w + H w² / 2. Two penalties,
λ2 w² / 2 and λ1 |w|, discourage a large w. The sum of all three is lowest at

    value = -T(G) / (H + λ2)          where T moves G towards 0 by λ1
    score =  T(G)² / (H + λ2)         twice the fall in that sum: a leaf's merit, not a row's raw score
    gain  = score(left) + score(right) - score(parent)

>>> leaf_value(2.0, 2.0), leaf_value(-2.0, 2.0)
(-1.0, 1.0)
>>> gain(Sums(G=2.0, H=2.0, count=2), Sums(G=-2.0, H=2.0, count=2))
4.0

A split sends the bins up to some bin to the left. So a running total over a histogram is the left side
of every candidate, and the right side is what that leaves of the total. For the four rows, with the
empty bin of NaN last:

>>> G = np.array([[1.0, 1.0, -1.0, -1.0, 0.0]])
>>> count = np.array([[1, 1, 1, 1, 0]])
>>> split = best_split(Sums(G, 1.0 * count, count), Sums(0.0, 4.0, 4), Params(min_data_in_leaf=1))
>>> split.feature, split.bin, split.gain, split.left
(0, 1, 4.0, Sums(G=2.0, H=2.0, count=2))
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gbdt.arrays import Array, Numbers, positive_part
from gbdt.histogram import Sums
from gbdt.params import DEFAULTS, Params

# The search calls a gain once for all candidates, so the sums are arrays. Its result counts only for legal ones.
type Gain = Callable[[Sums, Sums, Params], Numbers]


def soft_threshold(G: Numbers, lambda_l1: float) -> Numbers:
    """T(G): what G exceeds λ1 by, in either direction."""
    if lambda_l1 == 0:
        return G
    return positive_part(G - lambda_l1) - positive_part(-G - lambda_l1)


def leaf_value(G: Numbers, H: Numbers, params: Params = DEFAULTS) -> Numbers:
    return -soft_threshold(G, params.lambda_l1) / (H + params.lambda_l2)


def leaf_score(G: Numbers, H: Numbers, params: Params = DEFAULTS) -> Numbers:
    T = soft_threshold(G, params.lambda_l1)
    return T * T / (H + params.lambda_l2)


def children_score(left: Sums, right: Sums, params: Params = DEFAULTS) -> Numbers:
    return leaf_score(left.G, left.H, params) + leaf_score(right.G, right.H, params)


def gain(left: Sums, right: Sums, params: Params = DEFAULTS) -> Numbers:
    """As LightGBM reports it. Textbooks halve it, which makes it the fall in the loss."""
    parent_score = leaf_score(left.G + right.G, left.H + right.H, params)
    return children_score(left, right, params) - parent_score


def has_value(H: Numbers, params: Params = DEFAULTS) -> Numbers:
    """The parabola has a lowest point only if it opens upwards: H + λ2 > 0."""
    return H > -params.lambda_l2


def is_legal(side: Sums, params: Params = DEFAULTS) -> Numbers:
    """May these rows form a leaf?"""
    enough_rows = side.count >= max(params.min_data_in_leaf, 1)
    enough_hessian = side.H >= params.min_sum_hessian_in_leaf
    return enough_rows & enough_hessian & has_value(side.H, params)


def is_legal_split(left: Sums, right: Sums, params: Params = DEFAULTS) -> Numbers:
    return is_legal(left, params) & is_legal(right, params)


@dataclass(eq=False, slots=True)
class Split:
    """The rows whose code for `feature` is at most `bin` go left."""

    feature: int
    bin: Any
    missing_left: bool  # where the rows with NaN go
    gain: float
    left: Sums
    right: Sums
    params: Params  # under which the two sides were scored, and will get their values


def best_split(
    histogram: Sums, total: Sums, params: Params = DEFAULTS, missing_bins: Array | int = -1, gain: Gain = gain
) -> Split | None:
    """The legal split with the highest gain, or None if none gains enough.

    `missing_bins` says which bin of each feature holds NaN: by default, the last.
    """
    n_features, n_bins = histogram.G.shape
    missing = histogram.at((np.arange(n_features), missing_bins))  # (features,)
    left = left_sides(histogram, missing)  # (features, candidates)
    right = total - left
    with np.errstate(all="ignore"):  # an empty side divides by zero, but is not legal anyway
        gains = np.where(is_legal_split(left, right, params), gain(left, right, params), -np.inf)
    feature, candidate = divmod(int(gains.argmax()), gains.shape[1])  # on a tie, the first
    best_gain = gains.item(feature, candidate)
    if not best_gain > params.min_gain_to_split:
        return None
    bin, missing_left = candidate_at(candidate, n_bins)
    best_left = left.item(feature, candidate)
    split = Split(feature, bin, missing_left, best_gain, best_left, total - best_left, params)
    return place_unseen_missing(split, missing.count[feature])


def left_sides(histogram: Sums, missing: Sums) -> Sums:
    """The left side of every candidate. For a feature with the bins 0, 1 and NaN, these are:

        column         0     1     2  |      3      4      5
        last bin     NaN     1     0  |      0      1    NaN
        NaN goes    left  left  left  |  right  right  right

    The order is LightGBM's, and settles ties. Columns 0, 1 and 5 leave no row on the right, so they are never legal.
    """
    nan_right = histogram.cumsum()
    backwards = nan_right.at(np.s_[:, ::-1])  # np.s_ makes an index of what is in its brackets
    nan_left = backwards + missing.at(np.s_[:, None])
    if not missing.count.any():  # the second half would only repeat the first
        return nan_left
    G = np.hstack([nan_left.G, nan_right.G])
    H = np.hstack([nan_left.H, nan_right.H])
    return Sums(G, H, np.hstack([nan_left.count, nan_right.count]))


def candidate_at(index: int, n_bins: int) -> tuple[int, bool]:
    """For a column of `left_sides`: the last bin that goes left, and whether NaN does."""
    if index < n_bins:
        return n_bins - 1 - index, True
    return index - n_bins, False


def place_unseen_missing(split: Split, n_missing: int) -> Split:
    """With no NaN here to learn from, one in a future row follows the larger child."""
    if n_missing == 0:
        split.missing_left = not left_is_smaller(split)
    return split


def left_is_smaller(split: Split) -> bool:
    return split.left.count < split.right.count


def rank(split: Split) -> tuple[float, int]:
    """Sorts the best split first: by the highest gain, and then by the lowest feature."""
    return -split.gain, split.feature
