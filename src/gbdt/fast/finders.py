"""The split finders, with their search for the best candidate handed to the compiled scans."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import BinnedData
from gbdt.fast import scans as kernels
from gbdt.fast.compiler import Direct, Rule
from gbdt.fast.threads import TEAM
from gbdt.split import Criterion, Node, Scans, SplitFinder, Sums
from gbdt.techniques.categorical import CategoryFinder
from gbdt.techniques.constraints import Constrained, scan_directions
from gbdt.techniques.sparse import SparseData


class Search:
    """What both kinds of scan are told about a node."""

    def __init__(self, data: BinnedData, criterion: Criterion) -> None:
        self.constrained, self.everything = (isinstance(criterion, Constrained), np.ones(len(data.bins), np.bool_))
        self.longest = max(bins.size for bins in data.bins)

    def arguments(self, node: Any) -> tuple[Any, ...]:
        limits = (node.value, *node.bounds) if self.constrained else None
        offered = self.everything if node.features is None else node.features
        return node.histogram.lanes, (node.G, node.H, float(node.count)), limits, offered


def rule_values(criterion: Criterion) -> Array:
    return np.array([getattr(criterion.params, name) for name in Rule._fields], np.float64)


class FastSplitFinder(SplitFinder):
    def __init__(self, data: BinnedData, criterion: Criterion, scans: Scans, threads: int) -> None:
        super().__init__(data, criterion, scans)
        self.search, self.threads, self.nanoseconds = Search(data, criterion), threads, len(scans.slot)
        bounds = np.append(scans.is_first.nonzero()[0], len(scans.slot))
        feature = scans.feature[bounds[:-1]]
        fullest = data.starts + (data.defaults.clip(0) if isinstance(data, SparseData) else 0)
        self.fixed = (
            rule_values(criterion),
            scans.slot.astype(np.uint32),
            np.column_stack([bounds[:-1], bounds[1:], feature, fullest[feature]]),
            scan_directions(criterion.params, scans),
            np.zeros((threads, 8 + 5 * 16 * ((kernels.BATCH + self.search.longest) // 16 + 1))),
        )
        self.scan = Direct(kernels.scan)

    def best_candidate(self, node: Node) -> tuple[float, int, float, float, int] | None:
        parts = TEAM.parts(self.nanoseconds, self.threads)
        return self.scan.call(TEAM.board, parts, (*self.search.arguments(node), *self.fixed))


class FastCategoryFinder(CategoryFinder):
    def __init__(self, data: BinnedData, criterion: Criterion, features: Sequence[int]) -> None:
        super().__init__(data, criterion, features)
        self.search = Search(data, criterion)
        room = self.search.longest + 1
        self.lists = np.zeros((4, room), np.int64)
        self.fixed = (
            np.stack([rule_values(criterion), rule_values(self.sorted_criterion)]),
            np.array([(f, data.starts[f], data.starts[f] + data.bins[f].missing, self.is_sorted[f]) for f in features]),
            np.zeros((5, 4 * room + 8)),
            self.lists,
            np.empty(room, np.bool_),
        )
        self.scan = Direct(kernels.scan_categories)

    def best_candidate(self, node: Node) -> tuple[float, int, Array, Sums] | None:
        score, feature, n, G, H, count = self.scan.call(*self.search.arguments(node), *self.fixed)
        return score, feature, self.lists[0, :n], Sums(G, H, count)
