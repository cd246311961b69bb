"""The search for a split, as LightGBM makes it.

- A bin's row count is estimated from its Hessian, and sums of Hessians are padded by 1e-15.
- A feature that cannot split a leaf is never tried again below it, nor one that cannot split the whole table.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import BinnedData
from gbdt.compat.mimic.bins import NanBins, passes_pre_filter
from gbdt.engine import Block, best_of
from gbdt.grower import Node, Rules
from gbdt.histogram import Sums
from gbdt.params import Params
from gbdt.split import Split, is_legal, left_is_smaller
from gbdt.techniques.candidates import Candidates, best_candidate, scores
from gbdt.techniques.categorical import MixedSearch
from gbdt.techniques.constraints import Constrained

EPS = float(np.float32(1e-15))


class Memory(NamedTuple):
    """What LightGBM carries from a leaf to one of its children."""

    alive: Array  # the features that could still split the leaf
    H: float  # the child's, a rounding or two from the truth
    drift: float  # the same kind of error, in its histogram's base bins


@dataclass(eq=False, slots=True)
class MimicSplit(Split):
    """Its sides hold the true sums. The two pairs are for the left and the right child."""

    estimated_counts: tuple[int, int]
    memories: tuple[Memory, Memory]


def estimated_sides(split: Split) -> tuple[Sums, Sums]:
    """A split's sides, with the counts that its search saw."""
    if not isinstance(split, MimicSplit):
        return split.left, split.right
    left_count, right_count = split.estimated_counts
    return split.left._replace(count=left_count), split.right._replace(count=right_count)


class MimicConstrained(Constrained):
    """Children in the wrong order score 0. Under `path_smooth` that can beat the parent, and break monotonicity."""

    out_of_order = 0.0

    def sides(self, split: Split) -> tuple[Sums, Sums]:
        return estimated_sides(split)


class OnLightGBMsBins(MixedSearch):
    """Our own search, to ask what it would find on these bins, whose missing bin may be in the middle."""

    def best_split(self, node: Node, blocks: list[Block], rules: Rules) -> Split | None:
        numeric = [_with_missing_last(block.only(self.is_numeric)) for block in blocks]
        categorical = [block.only(~self.is_numeric) for block in blocks]
        return super().best_split(node, numeric + categorical, rules)


def _with_missing_last(block: Block) -> Block:
    """The same histogram, with each missing bin emptied into one more column."""
    rows = np.arange(len(block.features))
    moved = []
    for values in block.histogram:
        wider = np.column_stack([values, values[rows, block.missing_bins]])
        wider[rows, block.missing_bins] = 0
        moved.append(wider)
    return Block(block.features, Sums(*moved), np.full(len(rows), block.histogram.G.shape[1]))


class MimicSearch(MixedSearch):
    def __init__(self, data: BinnedData, params: Params) -> None:
        super().__init__(data, params)
        self.bins = data.bins
        self.sizes = np.array([bins.size for bins in data.bins])
        self.has_missing = np.array([bins.has_missing for bins in data.bins])
        self.bases = np.array([getattr(bins, "base", 0) for bins in data.bins])
        self.implies_first_bin = np.array([type(bins) is NanBins and bins.base == 0 for bins in data.bins])
        self.usable = np.array([passes_pre_filter(bins, params, data.n_rows) for bins in data.bins])

    def memory(self, node: Node) -> Memory:
        if node.parent is None or not isinstance(node.parent.split, MimicSplit):
            return Memory(self.usable, node.sums.H, 0.0)
        left, right = node.parent.split.memories
        return left if node.leaf_index == node.parent.leaf_index else right

    def as_seen(self, node: Node, blocks: list[Block]) -> tuple[Node, list[Block]]:
        """With estimated counts. The node offers only the features that no ancestor gave up on."""
        alive, H, drift = self.memory(node)
        total = node.sums._replace(H=H + 2 * EPS)
        seen = []
        for block in blocks:
            bases = self.bases[block.features]
            hessians = block.histogram.H.copy()
            hessians[bases.nonzero()[0], bases[bases > 0]] += drift
            counts = np.floor(hessians * (total.count / total.H) + 0.5).astype(np.int64)
            implied = self.implies_first_bin[block.features]
            counts[implied, 0] += total.count - counts[implied].sum(axis=1)
            seen.append(block._replace(histogram=Sums(block.histogram.G, hessians, counts)))
        return replace(node, sums=total, features=alive), seen

    def thresholds(self, total: Sums, block: Block, params: Params) -> Candidates:
        """LightGBM adds up the right side from the highest bin down, and then the left from the lowest up.

        Each running H starts at EPS, which decides ties and exact limits.
        """
        features = block.features
        width = block.histogram.G.shape[1]
        bins = np.arange(width)
        is_swept = (bins < self.sizes[features, None]) & (bins != block.missing_bins[:, None])
        swept = Sums(*(np.where(is_swept, values, 0) for values in block.histogram))

        downward = swept.at(np.s_[:, ::-1])._replace(H=swept.H[:, ::-1].copy())
        downward.H[:, 0] += EPS
        right = downward.cumsum()
        remainder = (total.H - EPS) - block.histogram.H.sum(axis=1)
        swept.H[:, 0] += np.where(self.implies_first_bin[features], remainder, EPS)
        left = swept.cumsum()

        goes_up = is_swept & self.has_missing[features, None] & (bins < self.sizes[features, None] - 1)
        row, column = np.hstack([(is_swept & (bins > 0))[:, ::-1], goes_up]).nonzero()
        upward = column >= width
        both_left = Sums(*(np.hstack(pair)[row, column] for pair in zip(total - right, left)))
        both_right = Sums(*(np.hstack(pair)[row, column] for pair in zip(right, total - left)))
        last_bin = np.where(upward, column - width, width - 2 - column)
        legal = _is_legal(both_left, params) & _is_legal(both_right, params)
        return Candidates("numeric", params, features[row], last_bin, upward, both_left, both_right, legal)

    def category_candidates(self, node: Node, block: Block, params: Params, hopeless: bool = False) -> list[Candidates]:
        found = super().category_candidates(node, block, params, hopeless)
        for each in found:
            if each.kind == "alone":
                each.left = each.left._replace(H=each.left.H + EPS)
                each.right = node.sums - each.left
                each.legal = _is_legal(each.left, params) & _is_legal(each.right, params)
        return found

    def best_split(self, node: Node, blocks: list[Block], rules: Rules) -> Split | None:
        seen, seen_blocks = self.as_seen(node, blocks)
        alive = np.zeros(len(self.bins), np.bool_)
        splits = []
        for block in seen_blocks:
            block = block.only(seen.features)
            numeric = self.thresholds(seen.sums, block.only(self.is_numeric), rules.params)
            for each in [numeric, *self.category_candidates(seen, block, rules.params)]:
                with np.errstate(all="ignore"):
                    children, parent = scores(rules, seen, each)
                alive[each.feature[each.legal & (children > parent + rules.params.min_gain_to_split)]] = True
                each.legal &= (alive if node.features is None else alive & node.features)[each.feature]
                splits.append(best_candidate(rules, seen, each))
        split = best_of(splits)
        return split and self.remembering(split, node, seen, blocks, alive)

    def remembering(self, split: Split, node: Node, seen: Node, blocks: list[Block], alive: Array) -> MimicSplit:
        """The split with true sums, and with what its children inherit."""
        left = true_left(split, blocks, self.bins[split.feature])
        true = replace(split, left=left, right=node.sums - left)
        rounded = split.left.H - EPS, seen.sums.H - split.left.H - EPS
        left_error = rounded[0] - true.left.H
        right_error = rounded[1] - true.right.H
        drift = self.memory(node).drift  # the larger child's histogram comes by subtraction, and inherits it
        drifts = (left_error, drift - left_error) if left_is_smaller(true) else (drift - right_error, right_error)
        memories: Any = tuple(Memory(alive, H, own) for H, own in zip(rounded, drifts))
        estimates = split.left.count, split.right.count
        return MimicSplit(
            split.feature, split.bin, split.missing_left, split.gain, true.left, true.right, split.params,
            estimates, memories,
        )  # fmt: skip


def true_left(split: Split, blocks: list[Block], bins: Any) -> Sums:
    block = next(block for block in blocks if split.feature in block.features)
    goes_left = bins.goes_left(split.bin, split.missing_left)[: bins.size].nonzero()[0]
    G, H, count = block.histogram.at((block.features.searchsorted(split.feature), goes_left))
    return Sums(float(G.sum()), float(H.sum()), int(count.sum()))


def _is_legal(side: Sums, params: Params) -> Array:
    if params.min_data_in_leaf == 0:  # then an estimate of 0 rows is enough
        side = side._replace(count=side.count + 1)
    return is_legal(side, params) & (side.H > 100 * EPS)
