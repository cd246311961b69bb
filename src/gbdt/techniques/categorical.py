"""Categorical features: a category's code is a name, not a size, so the bins have no order to scan.

With few categories, try each one against the rest. With more, give them an order in each leaf:

    sort the categories by  G / (H + cat_smooth)

which is nearly the order of the leaf values that they would get. Then scan from both ends with the
usual gain. Choosing an order is a good way to overfit, hence the extra rules: rare categories stay
out of the order, `cat_l2` is added to λ2, and candidates are `min_data_per_group` rows apart.

Missing, negative, unseen and rare categories share one bin, which always goes right.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.binning import BinnedData, Bins
from gbdt.params import MAX_BIN, Params
from gbdt.split import Candidates, Criterion, Node, Scans, Split, SplitFinder, Sums, sweep


@dataclass(frozen=True, eq=False)
class CategoryBins(Bins):
    """One bin for each of `categories`, most common first, then one for everything else."""

    categories: Array = field(kw_only=True)

    @cached_property
    def missing(self) -> int:
        return len(self.categories)

    @cached_property
    def lookup(self) -> Array:
        table = np.full(int(self.categories.max(initial=0)) + 2, self.missing, np.uint16)
        table[self.categories] = np.arange(self.missing)
        return table

    def encode(self, values: Array) -> Array:
        unseen = len(self.lookup) - 1
        return self.lookup.take(np.where((values >= 0) & (values < unseen), values, unseen).astype(np.intp))


def find_category_bins(distinct: Array, counts: Array, params: Params) -> CategoryBins:
    """Keep the common categories: all that fit in `max_bin`, and more if it takes more to cover 99% of rows."""
    valid = distinct >= 0
    order = np.argsort(-counts[valid], kind="stable")
    categories, counts, rank = (distinct[valid][order].astype(np.intp), counts[valid][order], np.arange(len(order)))
    uncovered = counts.cumsum() - counts < int(0.99 * counts.sum() + 0.5)
    has_room = rank + 1 < min(params.max_bin, len(order) + (not valid.all()))
    kept = (uncovered | has_room) & ((rank < 2) | (counts >= params.min_data_in_bin))
    return CategoryBins(np.empty(0), True, categories=categories[kept][: MAX_BIN - 1])


@dataclass(eq=False, slots=True)
class CategorySplit(Split):
    """The bins in `left_bins` go left."""

    bins: CategoryBins
    left_bins: Array

    @property
    def threshold(self) -> float:
        return 0.0  # it has none

    @property
    def categories(self) -> Array:
        return np.sort(self.bins.categories.take(self.left_bins))

    @property
    def goes_left(self) -> Array:
        table = np.zeros(self.bins.size + 1, np.bool_)
        table[self.left_bins] = True
        return table


def is_common(count: Numbers, params: Params) -> Numbers:
    return count >= params.cat_smooth


def sort_key(G: Numbers, H: Numbers, params: Params) -> Numbers:
    return G / (H + params.cat_smooth + 1e-300)  # an empty category has key 0, even without smoothing


def scan_length(n_common: Numbers, params: Params) -> Numbers:
    """Each of the two scans stops half way, or at `max_cat_threshold` categories."""
    return np.minimum(params.max_cat_threshold, (n_common + 1) // 2)


def space_out(legal: Any, scan: Any, swept_count: Any, total: float, params: Params) -> None:
    """Clear `legal` where a side, or the gap since the scan's last candidate, is under `min_data_per_group`."""
    last = 0.0
    for i in range(len(legal)):
        if i > 0 and scan[i] != scan[i - 1]:
            last = 0.0
        if legal[i] and min(swept_count[i] - last, total - swept_count[i]) >= params.min_data_per_group:
            last = swept_count[i]
        else:
            legal[i] = False


class CategoryFinder:
    """Finds a node's best split on the categorical features."""

    def __init__(self, data: BinnedData, criterion: Criterion, features: Sequence[int]) -> None:
        params = criterion.params
        self.data, self.criterion, self.params = data, criterion, params
        self.sorted_criterion = replace(criterion, params=replace(params, lambda_l2=params.lambda_l2 + params.cat_l2))
        self.is_sorted = np.array([bins.size > params.max_cat_to_onehot for bins in data.bins])
        self.alone = SplitFinder(data, criterion, self.visits([f for f in features if not self.is_sorted[f]]))
        self.unsorted = self.visits([f for f in features if self.is_sorted[f]])

    def visits(self, features: list[int]) -> Scans:
        """Every category of the features as a scan of its own, which is one against the rest."""
        pairs = [(self.data.starts[f] + b, f) for f in features for b in range(self.data.bins[f].missing)]
        slot, feature = np.array(pairs, np.intp).reshape(-1, 2).T.copy()
        return Scans(slot, np.arange(len(slot)), feature, np.ones(len(slot), np.bool_))

    def order(self, node: Node) -> tuple[Array, Array]:
        """The slots of the node's common categories, sorted within each feature, and their features."""
        slot, feature = self.unsorted.slot, self.unsorted.feature
        common = is_common(node.histogram.count[slot], self.params)
        if node.features is not None:
            common &= node.features[feature]
        slot, feature = slot[common], feature[common]
        sums = node.histogram.sums[slot]
        return slot[np.lexsort((sort_key(sums.real, sums.imag, self.params), feature))], feature

    def sorted_candidates(self, node: Node) -> Candidates:
        slot, feature = self.order(node)
        first, end = feature.searchsorted(feature, "left"), feature.searchsorted(feature, "right")
        up = (np.arange(len(slot)) - first < scan_length(end - first, self.params)).nonzero()[0]
        down = (first + end - 1)[up] - up  # the mirror image of `up` within each feature
        scan = np.concatenate([2 * feature[up], 2 * feature[up] + 1])
        by_scan = scan.argsort(kind="stable")
        slot, scan = slot[np.concatenate([up, down])[by_scan]], scan[by_scan]
        scans = Scans(slot, scan, scan // 2, np.ones(len(slot), np.bool_))
        found = sweep(node, scans, np.arange(len(slot)), self.sorted_criterion)
        at = found.legal.nonzero()[0]
        spaced = [True] * len(at)
        space_out(spaced, scan[at].tolist(), found.swept.count[at].tolist(), node.count, self.params)
        found.legal[at] = spaced
        return found

    def candidates(self, node: Node) -> list[Candidates]:
        found = [self.alone.candidates(node)] if len(self.alone.scans.slot) else []
        if len(self.unsorted.slot) and node.count >= 2 * self.params.min_data_per_group:
            found.append(self.sorted_candidates(node))
        return found

    def best_candidate(self, node: Node) -> tuple[float, int, Array, Sums] | None:
        """The top score, on the lowest feature that has it, with the slots and sums of its left side."""
        best = []
        for found in self.candidates(node):
            if top := found.best():
                score, at, *sums = top
                best.append((score, found.scans.feature.item(at), swept_slots(found.scans, at), Sums(*sums)))
        return max(best, key=lambda each: (each[0], -each[1]), default=None)

    def split_at(self, node: Node, gain: float, feature: int, slots: Array, left: Sums) -> CategorySplit:
        right = Sums(node.G - left.G, node.H - left.H, node.count - left.count)
        criterion = self.sorted_criterion if self.is_sorted[feature] else self.criterion
        bins: Any = self.data.bins[feature]
        return CategorySplit(feature, bins, 0, False, gain, left, right, criterion, slots - self.data.starts[feature])


def swept_slots(scans: Scans, at: int) -> Array:
    """The slots that a scan has visited on reaching the position `at`."""
    return scans.slot[scans.scan.searchsorted(scans.scan[at]) : at + 1]


class MixedFinder(SplitFinder):
    """The better of the best numeric and the best categorical split; the lower feature on a tie."""

    def __init__(self, numeric: SplitFinder, categorical: CategoryFinder) -> None:
        super().__init__(numeric.data, numeric.criterion, numeric.scans)
        self.numeric, self.categorical = numeric, categorical

    def best_split(self, node: Node) -> Split | None:
        numeric, categorical = self.numeric.best_candidate(node), self.categorical.best_candidate(node)
        gain = self.criterion.gain(node, numeric[0]) if numeric else 0.0
        rival = self.categorical.criterion.gain(node, categorical[0]) if categorical else 0.0
        if categorical and rival and (rival > gain or (rival == gain and categorical[1] < self.feature_of(numeric))):
            return self.categorical.split_at(node, rival, *categorical[1:])
        return self.numeric.split_at(node, gain, *numeric[1:]) if numeric and gain else None

    def feature_of(self, candidate: Any) -> int:
        return self.scans.feature[candidate[1]]
