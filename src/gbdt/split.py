"""Splits: what a leaf is worth, and where to cut it.

Giving a leaf the value w changes the loss by about G w + (H + λ2) w² / 2 + λ1 |w|.
That parabola has its lowest point at

    value = -T(G) / (H + λ2)          where T moves G towards 0 by λ1
    score =  T(G)² / (H + λ2)         twice the fall in loss at that value
    gain  = score(left) + score(right) - score(parent)

>>> leaf_value(2.0, 2.0), leaf_value(-2.0, 2.0)
(-1.0, 1.0)
>>> leaf_score(2.0, 2.0) + leaf_score(-2.0, 2.0) - leaf_score(0.0, 4.0)
4.0

A *scan* sweeps over one feature's bins. The running total is the *swept* side of a candidate split,
and what it leaves of the node's total is the *rest*. For the four rows:

>>> G, H = np.cumsum([1.0, 1.0, -1.0]), np.cumsum([1.0, 1.0, 1.0])
>>> leaf_score(G, H) + leaf_score(0 - G, 4 - H)
array([1.33333333, 4.        , 1.33333333])

`sweep` does just that, for all features in one go: a NumPy call costs more than a feature's bins do.
The first best candidate wins, so the order of the scans settles ties: the lowest feature, then
the downward scan (highest threshold, missing values left), then the upward one (lowest, right).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.binning import BinnedData, Bins
from gbdt.histogram import Histogram
from gbdt.params import DEFAULTS, Params


def soft_threshold(G: Numbers, lambda_l1: float) -> Numbers:
    if lambda_l1 == 0:
        return G
    return (G - lambda_l1) * (G > lambda_l1) + (G + lambda_l1) * (G < -lambda_l1)


def leaf_value(G: Numbers, H: Numbers, params: Params = DEFAULTS) -> Numbers:
    return -soft_threshold(G, params.lambda_l1) / (H + params.lambda_l2)


def leaf_score(G: Numbers, H: Numbers, params: Params = DEFAULTS) -> Numbers:
    shrunk = soft_threshold(G, params.lambda_l1)
    return shrunk * shrunk / (H + params.lambda_l2)


def is_legal(H: Numbers, count: Numbers, params: Params = DEFAULTS) -> Numbers:
    """May rows with these sums form a leaf? It needs a row, and H + λ2 > 0, whatever the parameters say."""
    least_H = params.min_sum_hessian_in_leaf
    least_H = least_H if least_H + params.lambda_l2 > 0 else 1e-300
    return (count >= max(params.min_data_in_leaf, 1)) & (H >= least_H)


class Sums(NamedTuple):
    G: Numbers
    H: Numbers
    count: Numbers


@dataclass(eq=False, slots=True, weakref_slot=True)
class Node:
    """Some rows of a growing tree. Ids follow creation: step k makes nodes 2k + 1 and 2k + 2."""

    rows: Array
    G: float
    H: float
    count: int
    id: int = 0
    leaf: int = 0  # LightGBM's leaf index: a left child keeps its parent's
    depth: int = 0
    parent: Node | None = None
    value: float = 0.0
    bounds: tuple[float, float] = (-np.inf, np.inf)  # on the value; monotone constraints narrow them
    features: Array | None = None  # a mask of the features on offer, or None for all
    histogram: Histogram | Any = None  # held only while the node waits to be split
    split: Split | Any = None  # its best split, if it has one

    def child(self, rows: Array, sums: Sums, id: int, leaf: int) -> Node:
        return Node(rows, sums.G, sums.H, len(rows), id, leaf, self.depth + 1, self)


@dataclass(eq=False, slots=True)
class Split:
    """Bins up to `bin` go left."""

    feature: int
    bins: Bins
    bin: int
    missing_left: bool
    gain: float
    left: Sums
    right: Sums
    criterion: Criterion

    @property
    def threshold(self) -> float:
        return self.bins.edges.item(self.bin) if self.bin < len(self.bins.edges) else np.inf

    @property
    def categories(self) -> Array | None:
        """The category codes that go left, if the feature is categorical."""
        return None

    @property
    def goes_left(self) -> Array:
        """One answer for each bin code, so that every kind of split sends rows by the same lookup."""
        table = np.zeros(self.bins.size + 1, np.bool_)
        table[: self.bin + 1] = True
        table[self.bins.missing] = self.missing_left
        return table


@dataclass
class Criterion:
    """Applies the formulas above to nodes. Constraints, or a gain of your own, replace it."""

    params: Params = DEFAULTS
    resolution: float = 0.0  # leaf values closer than this differ only by rounding in the scores

    def root_value(self, root: Node) -> float:
        return leaf_value(root.G, root.H, self.params) if root.H + self.params.lambda_l2 > 0 else 0.0

    def set_values(self, parent: Node, left: Node, right: Node) -> None:
        left.value = leaf_value(left.G, left.H, self.params)
        right.value = leaf_value(right.G, right.H, self.params)

    def parent_score(self, node: Node) -> float:
        return leaf_score(node.G, node.H, self.params)

    def children_score(self, node: Node, swept: Sums, rest: Sums, scans: Scans, at: Array) -> Array:
        return leaf_score(swept.G, swept.H, self.params) + leaf_score(rest.G, rest.H, self.params)

    def noise(self, node: Node, parent_score: float) -> float:
        """A gain is a difference of rounded scores, so this much can appear where the truth is 0."""
        return 2**-49 * abs(parent_score) + node.H * self.resolution * self.resolution

    def gain(self, node: Node, children_score: float) -> float:
        """The gain of the node's best candidate, or 0 if that is too little to split on."""
        parent_score = self.parent_score(node)
        gain = children_score - parent_score
        return gain if gain > self.params.min_gain_to_split and gain > self.noise(node, parent_score) else 0.0


@dataclass(frozen=True, eq=False)
class Scans:
    """All scans laid end to end. Each array has one entry, a *position*, for each bin that a scan visits.

    Take a feature with three bins, and another with two and a missing bin, which is never swept:

        position     0  1    2    3  4
        slot         2  1    4    3  4
        scan         0  0    1    2  2
        feature      0  0    1    1  1
        swept_left   no no   no   yes yes
    """

    slot: Array
    scan: Array
    feature: Array
    swept_left: Array  # is the running total the left side?

    @cached_property
    def is_first(self) -> Array:
        return self.scan != np.concatenate([[-1], self.scan[:-1]])


class Candidates(NamedTuple):
    """Possible splits of a node, each ending at the position `at` in the scans."""

    scans: Scans
    at: Array
    swept: Sums
    rest: Sums
    score: Array  # of the two children together
    legal: Array

    def best(self) -> tuple[float, int, float, float, int] | None:
        """The first legal candidate with the top score: that score, its position, and its swept sums."""
        if not len(self.at):
            return None
        scores, (G, H, count) = np.where(self.legal, self.score, -np.inf), self.swept
        i = scores.argmax()
        return scores.item(i), self.at.item(i), G.item(i), H.item(i), count.item(i)


def numeric_scans(data: BinnedData, features: Iterable[int]) -> Scans:
    """A downward scan for each feature, and an upward one if it has missing values."""
    slots, scans = [np.empty(0, np.intp)], list[tuple[int, int, bool]]()
    for feature in features:
        bins = data.bins[feature]
        downward, upward = np.arange(bins.size - 1, 0, -1), np.arange(bins.size - 1)
        for order, swept_left in [(downward, False), (upward, True)][: 1 + bins.has_missing]:
            slots.append(data.starts[feature] + order[order != bins.missing])  # missing is never swept
            scans.append((len(scans), feature, swept_left))
    scan, owner, side = np.array(scans, np.intp).reshape(-1, 3).T.repeat(list(map(len, slots[1:])), axis=1)
    return Scans(np.concatenate(slots), scan, owner, side.astype(np.bool_))


def running_totals(values: Array, starts: Array) -> Array:
    """Cumulative sums that begin afresh at each of `starts`. Overwrites `values`.

    >>> running_totals(np.array([1, 2, 3, 10, 20]), starts=np.array([0, 3]))
    array([ 1,  3,  6, 10, 30])
    """
    values[starts[1:]] -= np.add.reduceat(values, starts)[:-1]  # cancel the run before
    return values.cumsum()


def sweep(node: Node, scans: Scans, at: Array, criterion: Criterion) -> Candidates:
    """Run the scans over the node's histogram, visiting the positions `at`, which include each scan's first."""
    slots, starts = scans.slot.take(at), scans.is_first.take(at).nonzero()[0]
    sums = running_totals(node.histogram.sums.take(slots), starts)
    swept = Sums(sums.real.copy(), sums.imag.copy(), running_totals(node.histogram.count.take(slots), starts))
    rest = Sums(node.G - swept.G, node.H - swept.H, node.count - swept.count)
    legal = is_legal(np.minimum(swept.H, rest.H), np.minimum(swept.count, rest.count), criterion.params)
    with np.errstate(all="ignore"):  # an empty side divides by zero, but is not legal anyway
        score = criterion.children_score(node, swept, rest, scans, at)
    return Candidates(scans, at, swept, rest, score, legal)


class SplitFinder:
    """Finds a node's best split on the numeric features."""

    def __init__(self, data: BinnedData, criterion: Criterion, scans: Scans | None = None) -> None:
        self.data, self.criterion = data, criterion
        self.scans = numeric_scans(data, range(len(data.bins))) if scans is None else scans

    def candidates(self, node: Node) -> Candidates:
        visit = node.histogram.count.take(self.scans.slot) > 0  # an empty bin repeats the last candidate
        visit |= self.scans.is_first
        if node.features is not None:
            visit &= node.features.take(self.scans.feature)
        return sweep(node, self.scans, visit.nonzero()[0], self.criterion)

    def best_candidate(self, node: Node) -> tuple[float, int, float, float, int] | None:
        return self.candidates(node).best()

    def best_split(self, node: Node) -> Split | None:
        best = self.best_candidate(node)
        gain = self.criterion.gain(node, best[0]) if best else 0.0
        return self.split_at(node, gain, *best[1:]) if best and gain else None

    def split_at(self, node: Node, gain: float, at: int, G: float, H: float, count: int) -> Split:
        feature, slot = self.scans.feature.item(at), self.scans.slot.item(at)
        bins, start = self.data.bins[feature], self.data.starts.item(feature)
        swept, rest = Sums(G, H, count), Sums(node.G - G, node.H - H, node.count - count)
        if self.scans.swept_left[at]:
            return Split(feature, bins, slot - start, False, gain, swept, rest, self.criterion)
        # With no missing rows to learn from, a future NaN follows the larger child.
        learned = bins.has_missing and node.histogram.count.item(start + bins.missing) > 0
        missing_left = learned or rest.count >= count
        return Split(feature, bins, slot - start - 1, missing_left, gain, rest, swept, self.criterion)
