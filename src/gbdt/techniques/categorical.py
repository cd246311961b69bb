"""Categorical features: a category's code is a name, not a size, so the bins have no order to scan.

With few categories, try each one against the rest. With more, give them an order in each leaf:

    sort the categories by  G / (H + cat_smooth)

which is nearly the order of the leaf values that they would get. Then scan from both ends with the
usual gain. Choosing an order is a good way to overfit, hence the extra rules: rare categories stay
out of the order, `cat_l2` is added to λ2, and candidates are `min_data_per_group` rows apart.

Missing, unseen and rare categories share one bin, which always goes right. The `bin` of a categorical
`Split` is the array of the bins that go left.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.binning import BinnedData, Bins
from gbdt.engine import Block, Search, best_of, best_threshold
from gbdt.grower import Node, Rules
from gbdt.histogram import Sums
from gbdt.params import MAX_BIN, Params
from gbdt.split import Split, is_legal_split
from gbdt.techniques.candidates import Candidates, best_candidate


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

    def threshold(self, bin: Any) -> float:
        return 0.0  # it has none

    def categories_in(self, bins: Array) -> Array:
        return np.sort(self.categories.take(bins))

    def goes_left(self, bin: Any, missing_left: bool) -> Array:
        answers = np.zeros(self.size + 1, np.bool_)
        answers[bin] = True
        return answers


def find_category_bins(distinct: Array, counts: Array, params: Params) -> CategoryBins:
    """Keep the common categories: all that fit in `max_bin`, and more if it takes more to cover 99% of rows."""
    valid = distinct >= 0
    order = np.argsort(-counts[valid], kind="stable")
    categories = distinct[valid][order].astype(np.intp)
    counts = counts[valid][order]
    rank = np.arange(len(order))
    uncovered = counts.cumsum() - counts < int(0.99 * counts.sum() + 0.5)
    n_values = len(order) if valid.all() else len(order) + 1  # missing values count as one
    has_room = rank + 1 < min(params.max_bin, n_values)
    kept = (uncovered | has_room) & ((rank < 2) | (counts >= params.min_data_in_bin))
    return CategoryBins(np.empty(0), True, categories=categories[kept][: MAX_BIN - 1])


def is_sorted(size: Numbers, params: Params) -> Numbers:
    """Does a feature with this many bins get an order, rather than one category against the rest?"""
    return size > params.max_cat_to_onehot


def is_common(count: Numbers, params: Params) -> Numbers:
    return count >= params.cat_smooth


def sort_key(G: Numbers, H: Numbers, params: Params) -> Numbers:
    return G / (H + params.cat_smooth + 1e-300)  # an empty category has key 0, even without smoothing


def run_length(n_common: int, params: Params) -> int:
    """From each end, the left side grows half way, or to `max_cat_threshold` categories."""
    return int(min(params.max_cat_threshold, (n_common + 1) // 2))


@lru_cache(16)
def sorted_params(params: Params) -> Params:
    return replace(params, lambda_l2=params.lambda_l2 + params.cat_l2)


class Runs(NamedTuple):
    """Room for the candidates of a sorted search: the bin that each adds, its left side, and whether it is legal."""

    bin: Any
    G: Any
    H: Any
    count: Any
    legal: Any


def run_from_both_ends(
    histogram: Sums, ascending: Any, descending: Any, total: Sums, params: Params, out: Runs, n: int
) -> int:
    """Write one feature's candidates to `out`, from entry n on, and return where they end. Both engines run this."""
    for order in (ascending, descending):
        G = 0.0
        H = 0.0
        count = 0.0
        last_count = 0.0  # at the last legal candidate
        for bin in order:
            G += histogram.G[bin]
            H += histogram.H[bin]
            count += histogram.count[bin]
            legal = min(count - last_count, total.count - count) >= params.min_data_per_group and is_legal_split(
                Sums(G, H, count), Sums(total.G - G, total.H - H, total.count - count), params
            )
            if legal:
                last_count = count
            out.bin[n] = bin
            out.G[n] = G
            out.H[n] = H
            out.count[n] = count
            out.legal[n] = legal
            n += 1
    return n


def category_orders(block: Block, params: Params) -> list[list[int]]:
    """For each feature: the bins of its common categories, by rising key."""
    histogram = block.histogram
    is_category = np.arange(histogram.G.shape[1]) < block.missing_bins[:, None]
    common = is_category & is_common(histogram.count, params)
    order = np.lexsort((sort_key(histogram.G, histogram.H, params), ~common))
    return [own[:n].tolist() for own, n in zip(order, common.sum(axis=1).tolist())]


def sorted_candidates(total: Sums, block: Block, params: Params) -> Candidates:
    params = sorted_params(params)
    orders = category_orders(block, params)
    lengths = [run_length(len(order), params) for order in orders]
    out = Runs(*([0] * 2 * sum(lengths) for _ in Runs._fields))
    n = 0
    for histogram, order, length in zip(zip(*(each.tolist() for each in block.histogram)), orders, lengths):
        n = run_from_both_ends(Sums(*histogram), order[:length], order[::-1][:length], total, params, out, n)
    run_lengths = np.array(lengths, np.intp).repeat(2)
    run = np.arange(len(run_lengths)).repeat(run_lengths)  # for each candidate; a feature has two runs
    left = Sums(np.array(out.G), np.array(out.H), np.array(out.count))
    return Candidates(
        "sorted", params, block.features[run // 2], np.array(out.bin, np.intp), run % 2 == 0,
        left, total - left, np.array(out.legal, np.bool_), first=run.searchsorted(run),
    )  # fmt: skip


def alone_candidates(total: Sums, block: Block, params: Params) -> Candidates:
    row, bin = np.nonzero(np.arange(block.histogram.G.shape[1]) < block.missing_bins[:, None])
    left = block.histogram.at((row, bin))
    right = total - left
    return Candidates(
        "alone", params, block.features[row], bin, np.ones(len(bin), np.bool_),
        left, right, is_legal_split(left, right, params), first=np.arange(len(bin)),
    )  # fmt: skip


class MixedSearch(Search):
    """The best of the thresholds on numeric features and the sets of categories on the others."""

    def __init__(self, data: BinnedData, params: Params) -> None:
        sizes = np.array([bins.size for bins in data.bins])
        self.is_numeric = np.array([not isinstance(bins, CategoryBins) for bins in data.bins])
        self.is_sorted = ~self.is_numeric & is_sorted(sizes, params)
        self.is_alone = ~self.is_numeric & ~self.is_sorted & (sizes > 1)

    def best_split(self, node: Node, blocks: list[Block], rules: Rules) -> Split | None:
        splits = []
        for block in blocks:
            block = block.only(node.features)
            splits.append(best_threshold(node, block.only(self.is_numeric), rules))
            splits += [
                best_candidate(rules, node, each) for each in self.category_candidates(node, block, rules.params)
            ]
        return best_of(splits)

    def category_candidates(self, node: Node, block: Block, params: Params, hopeless: bool = False) -> list[Candidates]:
        """`hopeless` asks for the sorted candidates even where the node is too small for any to be legal."""
        found = []
        if self.is_alone[block.features].any():
            found.append(alone_candidates(node.sums, _trimmed(block.only(self.is_alone)), params))
        if self.is_sorted[block.features].any() and (hopeless or node.sums.count >= 2 * params.min_data_per_group):
            found.append(sorted_candidates(node.sums, _trimmed(block.only(self.is_sorted)), params))
        return found


def _trimmed(block: Block) -> Block:
    """Without the columns that only wider features use."""
    return block._replace(histogram=block.histogram.at(np.s_[:, : block.missing_bins.max()]))
