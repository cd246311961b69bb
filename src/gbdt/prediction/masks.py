"""Prediction for many rows without walking: leaf bitmasks, after QuickScorer (Lucchese et al., 2015).

A node's answer rules out every leaf on its other side. The thresholds that the trees use cut each
feature into intervals, and within an interval all answers are the same. So keep, for each interval,
a mask of the leaves that its answers leave possible. AND one mask per feature, and one bit remains.

A tree takes one 32-bit *word* for each 32 leaves. In all of its words but one, no bit remains.
"""

from collections.abc import Sequence

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import Bins
from gbdt.prediction.nodes import Nodes
from gbdt.tree import Tree

FULL = np.uint32(2**32 - 1)


def words_of(tree: Tree) -> int:
    return len(tree.feature) // 32 + 1


class Masks:
    def __init__(self, trees: Sequence[Tree], classes: Sequence[int]) -> None:
        nodes = Nodes(trees)
        words = np.array([words_of(tree) for tree in trees])
        self.classes = np.repeat(classes, words).astype(np.int64)
        self.values = np.zeros((words.sum(), 33))  # by word and bit; entry 32, for "no bit", adds nothing
        leaves = np.zeros((words.sum(), 32), np.bool_)
        sides = []
        for first, tree in zip(words.cumsum() - words, trees):
            word, bit = np.divmod(np.arange(len(tree.leaf_value)), 32)
            self.values[first + word, bit] = tree.leaf_value
            leaves[first + word, bit] = True
            sides.append(_leaves_below(tree))
        self.start = np.packbits(leaves, axis=1, bitorder="little").view("<u4")[:, 0].astype(np.uint32)

        # One entry for each node and each word of its tree, sorted by feature and then by word.
        tree_of = np.arange(len(trees)).repeat([len(tree.feature) for tree in trees])
        node = np.arange(nodes.n_nodes).repeat(words[tree_of])
        word = (words.cumsum() - words)[tree_of[node]] + np.arange(len(node)) - node.searchsorted(node)
        order = np.lexsort((word, nodes.feature[node]))
        node = node[order]
        word = word[order]
        on_left, on_right = np.concatenate(sides, axis=1)[:, order]

        self.features, starts = np.unique(nodes.feature[node], return_index=True)
        self.bins = [_intervals(nodes, own) for own in np.split(node, starts)[1:]]
        self.offsets = np.cumsum([0, *(bins.size for bins in self.bins)], dtype=np.int64)
        self.table = np.full((self.offsets[-1], len(self.start)), FULL)
        for bins, offset, own in zip(self.bins, self.offsets, np.split(np.arange(len(node)), starts)[1:]):
            left = nodes.goes_left(np.append(bins.edges, [np.inf, np.nan]), node[own, None])  # (entries, intervals)
            possible = ~(on_left[own, None] ^ left * (on_left[own] ^ on_right[own])[:, None])
            used, firsts = np.unique(word[own], return_index=True)
            self.table[offset : offset + bins.size, used] = np.bitwise_and.reduceat(possible, firsts).T

    def add_scores(self, table: Array, scores: Array) -> None:
        """scores[class, row] += each tree's value, in order."""
        codes = [_encode(bins, table[:, f].astype(np.float64)) for f, bins in zip(self.features, self.bins)]
        bits = np.empty((len(self.start), len(table)), np.uint8)
        for start in range(0, len(table), 512):  # so that the masks stay in the cache
            rows = slice(start, start + 512)
            possible = np.tile(self.start, (len(table[rows]), 1))
            for offset, column in zip(self.offsets.tolist(), codes):
                possible &= self.table[offset:].take(column[rows], axis=0)
            bits[:, rows] = np.bitwise_count(possible - np.uint32(1)).T
        for k, values, bit in zip(self.classes.tolist(), self.values, bits):
            scores[k] += values.take(bit)


def _encode(bins: Bins, values: Array) -> Array:
    """`bins.encode`, three times as fast: one binary search on all values at once."""
    levels = len(bins.edges).bit_length()
    edges = np.full(2**levels, np.inf)
    edges[: len(bins.edges)] = bins.edges
    codes = np.zeros(len(values), np.intp)
    for level in reversed(range(levels)):
        is_above = edges[2**level - 1 :].take(codes) < values
        codes += is_above * 2**level  # a product, since a choice would be slower
    codes[np.isnan(values)] = bins.missing
    return codes


def _leaves_below(tree: Tree) -> Array:
    """The leaves on the left and on the right of each node: (2, nodes × words)."""
    n = len(tree.feature)
    children = (tree.left.tolist(), tree.right.tolist())
    below = [0] * n + [1 << leaf for leaf in range(n, -1, -1)]  # index ~leaf counts from the end
    for k in reversed(range(n)):
        below[k] = below[children[0][k]] | below[children[1][k]]
    size = 4 * words_of(tree)
    packed = b"".join([below[child].to_bytes(size, "little") for side in children for child in side])
    return np.frombuffer(packed, "<u4").reshape(2, -1)


def _intervals(nodes: Nodes, own: Array) -> Bins:
    """Edges between which none of these nodes changes its answer. A category c is the interval [c, c + 1)."""
    edges = [nodes.threshold[own[nodes.n_codes[own] == 0]]]
    if nodes.zero_is_missing[own].any():
        edges.append(np.array([np.nextafter(0, -1), 0]))
    if sets := [nodes.categories[k] for k in own[nodes.n_codes[own] > 0].tolist()]:
        codes = np.unique(np.concatenate(sets)).astype(np.float64)
        edges += [np.array([-1.0]), np.nextafter(codes, -1), np.nextafter(codes + 1, -1)]
    return Bins(np.unique(np.concatenate(edges)), has_missing=True)
