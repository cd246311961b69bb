"""Twins of the stock searches: the scans are compiled, and the core makes a `Split` of what they find."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.data.packed import PackedData
from gbdt.engine import Search, best_of
from gbdt.fast.kernels import scans
from gbdt.fast.kernels.rules import KernelParams
from gbdt.fast.runtime.threads import TEAM
from gbdt.grower import Node, Rules
from gbdt.histogram import Sums
from gbdt.params import Params
from gbdt.split import Split, candidate_at, gain, place_unseen_missing
from gbdt.techniques.categorical import MixedSearch, sorted_params
from gbdt.techniques.constraints import Constrained, limits_of


def compiled_search(data: PackedData, search: Search, rules: Rules, threads: int) -> Callable[[Node], Any] | None:
    """None unless the search, the rules and their gain are all stock."""
    if type(rules) not in (Rules, Constrained) or rules.gain is not gain or type(search) not in (Search, MixedSearch):
        return None
    if not isinstance(search, MixedSearch):
        return Thresholds(data, data.sizes > 1, rules, threads).best_split
    thresholds = Thresholds(data, search.is_numeric & (data.sizes > 1), rules, threads)
    categories = Categories(data, search, rules)
    return lambda node: categories.better_split(node, thresholds.best_split(node))


def kernel_values(params: Params) -> Array:
    return np.array([getattr(params, name) for name in KernelParams._fields], np.float64)


class Twin:
    def __init__(self, data: PackedData, rules: Rules) -> None:
        self.data = data
        self.rules = rules
        self.is_constrained = isinstance(rules, Constrained)
        self.everything = np.ones(len(data.bins), np.bool_)

    def about(self, node: Any) -> tuple[Any, ...]:
        """What both kinds of scan are told about a node."""
        G, H, count = node.sums
        limits = limits_of(node) if self.is_constrained else None
        offered = self.everything if node.features is None else node.features
        return node.histogram.lanes, G, H, float(count), limits, offered


@lru_cache(1024)
def sweeps(n_numbers: int, has_missing: bool) -> list[tuple[Array, bool]]:
    """The core's candidates for a feature with this many bins of numbers, in its order: (bins, missing_left)."""
    found = [candidate_at(index, n_numbers) for index in range(2 * n_numbers if has_missing else n_numbers)]
    found.remove((n_numbers - 1, True))  # it leaves nothing on the right
    sides = dict.fromkeys(missing_left for _, missing_left in found)
    return [(np.array([bin for bin, own in found if own == side], np.uint32), side) for side in sides]


class Thresholds(Twin):
    """Each candidate has a *position*. A sweep adds up the side without NaN, one slot at each position."""

    def __init__(self, data: PackedData, is_scanned: Array, rules: Rules, threads: int) -> None:
        super().__init__(data, rules)
        self.threads = threads
        found = [
            (f, *sweep)
            for f in is_scanned.nonzero()[0].tolist()
            for sweep in sweeps(data.bins[f].missing, data.bins[f].has_missing)
        ]
        features = np.array([f for f, _, _ in found], np.intp)
        lengths = np.array([len(bins) for _, bins, _ in found], np.intp)
        self.feature = features.repeat(lengths)
        self.bin = np.concatenate([np.empty(0, np.uint32), *(bins for _, bins, _ in found)])
        self.missing_left = np.array([side for _, _, side in found], np.bool_).repeat(lengths)
        slots = data.starts[self.feature] + np.where(self.missing_left, self.bin + 1, self.bin)
        fullest = data.starts + data.defaults.clip(0)
        directions = rules.direction(self.feature) if isinstance(rules, Constrained) else np.zeros(0)
        if len(directions):  # from the swept side to the other
            directions = np.where(self.missing_left, -directions, directions)
        self.fixed = (
            kernel_values(rules.params),
            slots.astype(np.uint32),
            np.column_stack([lengths.cumsum() - lengths, lengths.cumsum(), features, fullest[features]]),
            directions.astype(np.float64),
            np.zeros((threads, 8 + 5 * 16 * ((scans.BATCH + data.n_bins) // 16 + 1))),
        )

    def best_split(self, node: Node) -> Split | None:
        rules = self.rules
        parts = TEAM.parts(len(self.bin), self.threads)
        parent = rules.parent_score(node) if self.is_constrained else 0.0  # or else the kernel works it out
        best_gain, position, G, H, count = scans.scan(TEAM.board, parts, parent, *self.about(node), *self.fixed)
        if not best_gain > rules.params.min_gain_to_split:
            return None
        feature = self.feature.item(position)
        missing_left = self.missing_left.item(position)
        swept = Sums(G, H, count)
        rest = node.sums - swept
        left, right = (rest, swept) if missing_left else (swept, rest)
        split = Split(feature, self.bin.item(position), missing_left, best_gain, left, right, rules.params)
        bins = self.data.bins[feature]
        n_missing = node.histogram.count.item(self.data.starts.item(feature) + bins.missing) if bins.has_missing else 0
        return place_unseen_missing(split, n_missing)


class Categories(Twin):
    def __init__(self, data: PackedData, search: MixedSearch, rules: Rules) -> None:
        super().__init__(data, rules)
        self.is_sorted = search.is_sorted
        self.params = rules.params, sorted_params(rules.params)
        features = (search.is_sorted | search.is_alone).nonzero()[0]
        room = data.n_bins + 2
        self.lists = np.zeros((5, room), np.int64)
        self.fixed = (
            np.stack([kernel_values(each) for each in self.params]),
            np.column_stack([features, data.starts[features], data.missing_bins[features], self.is_sorted[features]]),
            np.zeros((4, room)),
            self.lists,
            np.empty(room, np.bool_),
        )

    def better_split(self, node: Node, rival: Split | None) -> Split | None:
        """The best categorical split, or its rival."""
        score, feature, n_bins, G, H, count = scans.scan_categories(*self.about(node), *self.fixed)
        best_gain = score - self.rules.parent_score(node, by_category=True)
        if not best_gain > self.rules.params.min_gain_to_split or (rival and rival.gain > best_gain):
            return rival
        left = Sums(G, H, count)
        params = self.params[1] if self.is_sorted[feature] else self.params[0]
        split = Split(feature, self.lists[0, :n_bins].copy(), False, best_gain, left, node.sums - left, params)
        return best_of([rival, split]) if rival and rival.gain == best_gain else split
