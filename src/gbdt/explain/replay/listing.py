"""All of a node's candidates, and its histogram of one feature, laid out flat from what the real search computes."""

from typing import NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.compat.mimic.search import MimicSearch
from gbdt.engine import Block
from gbdt.explain.replay.context import Context
from gbdt.grower import Node
from gbdt.histogram import Sums
from gbdt.params import Params
from gbdt.split import Split, candidate_at, is_legal_split, left_sides, place_unseen_missing
from gbdt.techniques.candidates import Candidates
from gbdt.techniques.categorical import MixedSearch


class Listing(NamedTuple):
    """One search's candidates, with what the true histogram says of each."""

    found: Candidates
    left_count: Array
    n_missing: Array
    is_new: Array  # does it divide the rows, and in another way than the candidate before it?

    def split(self, context: Context, node: Node, i: int, gain: float) -> Split:
        split = self.found.split(i, gain)
        split.left = split.left._replace(count=self.left_count.item(i))
        split.right = split.right._replace(count=node.sums.count - split.left.count)
        if self.found.kind == "numeric" and context.dialect.follows_larger_child:
            return place_unseen_missing(split, self.n_missing.item(i))
        return split


def true_blocks(context: Context, node: Node) -> list[Block]:
    return context.engine.blocks(context.full(node).histogram)


def as_seen(context: Context, node: Node) -> tuple[Node, list[Block]]:
    """The node and its histogram as the search sees them. Its `features` are those that it has not given up on."""
    search = context.engine.search
    blocks = true_blocks(context, node)
    return search.as_seen(node, blocks) if isinstance(search, MimicSearch) else (node, blocks)


def block_of(blocks: list[Block], feature: int) -> Block | None:
    """A block for that feature alone. An engine may leave out a feature that has one bin."""
    for block in blocks:
        if feature in block.features:
            own = block.features == feature
            return Block(block.features[own], block.histogram.at(own), block.missing_bins[own])
    return None


def feature_histogram(context: Context, node: Node, blocks: list[Block], feature: int) -> Sums:
    if block := block_of(blocks, feature):
        return block.histogram.at(np.s_[0, : context.bins(feature).size])
    return Sums(*(np.array([total]) for total in node.sums))


def mixed_search(context: Context) -> MixedSearch:
    search = context.engine.search
    return search if isinstance(search, MixedSearch) else MixedSearch(context.train.binned.data, context.params)


def listings(context: Context, node: Node) -> tuple[Node, list[Listing]]:
    """The node as the search sees it, and its candidates on all features, offered or not."""
    search = mixed_search(context)
    thresholds = search.thresholds if isinstance(search, MimicSearch) else _thresholds
    seen, blocks = as_seen(context, node)
    result = []
    for block, true in zip(blocks, true_blocks(context, node)):
        numeric = thresholds(seen.sums, block.only(search.is_numeric), context.params)
        for found in [numeric, *search.category_candidates(seen, block, context.params, hopeless=True)]:
            result.append(_with_true_counts(found, true, node.sums.count))
    return seen, result


def _thresholds(total: Sums, block: Block, params: Params) -> Candidates:
    """The core's rectangle, without its padding, and with NaN on the right only where there is a NaN."""
    n_features, n_bins = block.histogram.G.shape
    missing = block.histogram.at((np.arange(n_features), block.missing_bins))
    sides = left_sides(block.histogram, missing)
    bins, missing_left = map(np.array, zip(*(candidate_at(index, n_bins) for index in range(sides.G.shape[1]))))
    is_tried = (bins < block.missing_bins[:, None]) & (missing_left | (missing.count[:, None] > 0))
    row, column = is_tried.nonzero()
    left = sides.at((row, column))
    right = total - left
    legal = is_legal_split(left, right, params)
    return Candidates("numeric", params, block.features[row], bins[column], ~missing_left[column], left, right, legal)


def _with_true_counts(found: Candidates, true: Block, n_rows: int) -> Listing:
    counts = true.histogram.count.astype(np.int64)
    row = true.features.searchsorted(found.feature)
    n_missing = counts[row, true.missing_bins[row]]
    counts[np.arange(len(counts)), true.missing_bins] = 0
    if found.first is None:
        joining = counts[row, np.where(found.upward, found.bin, found.bin + 1)]
        left = counts.cumsum(axis=1)[row, found.bin] + np.where(found.upward, 0, n_missing)
    else:
        joining = counts[row, found.bin]
        running = joining.cumsum()
        left = running - (running - joining)[found.first]
    is_new = (left > 0) & (left < n_rows) & ((joining > 0) | (found.kind == "sorted"))
    return Listing(found, left, n_missing, is_new)
