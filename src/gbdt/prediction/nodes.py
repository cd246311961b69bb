"""Many trees as one set of flat arrays, and the walk from their roots to their leaves."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.fine_print.routing import MISSING_TYPES, ZERO, as_read, category_of
from gbdt.tree import Tree, goes_left


def in_categories(value: Numbers, first_bit: Numbers, n_codes: Numbers, bits: Array) -> Numbers:
    """A categorical node's set, as bits. NaN and codes out of range land on the clear bit at either end."""
    at = first_bit + category_of(value, n_codes)
    return (bits[at >> 3] >> (at & 7)) & 1 == 1


def special_sides(threshold: Array, missing_left: Array, missing_type: Array) -> tuple[Array, Array]:
    """Do NaN and 0 go left at each node? They are the only values that a missing type reads in its own way."""
    nan, zero = (np.array([as_read(value, kind) for kind in range(len(MISSING_TYPES))]) for value in (np.nan, 0.0))
    return goes_left(nan[missing_type], threshold, missing_left), goes_left(zero[missing_type], threshold, missing_left)


class Nodes:
    """All nodes of all trees, then all leaves. A leaf is its own child, so a finished walk stays put."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        sizes = np.array([len(tree.feature) for tree in trees], np.intp)
        self.n_nodes = int(sizes.sum())
        n_leaves = int(sizes.sum()) + len(trees)
        self.first_node = sizes.cumsum() - sizes
        self.first_leaf = self.n_nodes + self.first_node + np.arange(len(trees))
        self.roots = np.where(sizes > 0, self.first_node, self.first_leaf)

        def joined(name: str, kind: type) -> Array:
            return np.concatenate([*(getattr(tree, name) for tree in trees), np.zeros(n_leaves, kind)], dtype=kind)

        self.feature = joined("feature", np.intp)
        self.threshold = joined("threshold", np.float64)
        missing_type = joined("missing_type", np.intp)
        self.nan_left, self.zero_left = special_sides(self.threshold, joined("missing_left", np.bool_), missing_type)
        self.zero_is_missing = missing_type == ZERO
        self.has_missing_zeros = bool(self.zero_is_missing.any())
        self.value = np.concatenate([np.zeros(self.n_nodes), *(tree.leaf_value for tree in trees)])
        self.children = np.arange(len(self.value)).repeat(2)  # children[2k] is right, children[2k + 1] left
        for side, name in enumerate(("right", "left")):
            child = joined(name, np.intp)[: self.n_nodes]
            as_node = self.first_node.repeat(sizes) + child
            as_leaf = self.first_leaf.repeat(sizes) + ~child
            self.children[side : 2 * self.n_nodes : 2] = np.where(child >= 0, as_node, as_leaf)

        self.categories = {
            first + k: codes
            for first, tree in zip(self.first_node.tolist(), trees)
            for k, codes in tree.categories.items()
        }
        self.n_codes = np.zeros(len(self.value), np.int64)  # 0 marks a numeric node
        self.n_codes[list(self.categories)] = [codes.max(initial=0) + 1 for codes in self.categories.values()]
        ends = np.where(self.n_codes > 0, self.n_codes + 1, 0).cumsum() + 2
        self.first_bit = np.where(self.n_codes > 0, ends - self.n_codes - 1, 1)
        self.bits = np.zeros(ends.max(initial=0) // 8 + 1, np.uint8)
        if self.categories:
            at = np.concatenate([self.first_bit[k] + codes for k, codes in self.categories.items()])
            np.bitwise_or.at(self.bits, at >> 3, (1 << (at & 7)).astype(np.uint8))

    def goes_left(self, values: Array, at: Array | slice) -> Array:
        """The answers of the nodes `at` for these values."""
        left = goes_left(values, self.threshold[at], self.nan_left[at])
        if self.has_missing_zeros:
            left = np.where(values == 0, self.zero_left[at], left)
        if self.categories:
            n_codes = self.n_codes[at]
            left = np.where(n_codes > 0, in_categories(values, self.first_bit[at], n_codes, self.bits), left)
        return left

    @cached_property
    def depth(self) -> int:
        level = self.roots
        depth = 0
        while len(level := level[level < self.n_nodes]):
            level = self.children.reshape(-1, 2)[level].ravel()
            depth = depth + 1
        return depth

    def walk(self, table: Array) -> Array:
        """The leaf, as an index into these arrays, that each row reaches in each tree: (trees, rows)."""
        cells = np.ascontiguousarray(table).ravel()
        at = reached = self.roots.repeat(len(table))
        row_starts = np.tile(np.arange(len(table)) * table.shape[1], len(self.roots))
        walking = np.arange(len(at))
        while len(at):
            for _ in range(3):  # setting finished walks aside costs as much as a step
                at = self.children.take(2 * at + self.goes_left(cells.take(row_starts + self.feature.take(at)), at))
            reached[walking] = at
            unfinished = (at < self.n_nodes).nonzero()[0]
            at = at.take(unfinished)
            row_starts = row_starts.take(unfinished)
            walking = walking.take(unfinished)
        return reached.reshape(len(self.roots), len(table))

    def ask_all(self, row: Array) -> Array:
        """The same for one row: ask every node at once, and then follow the answers."""
        nodes = slice(self.n_nodes)
        left = self.goes_left(row.take(self.feature[nodes]), nodes)
        right_child, step = self.sides
        following = right_child.copy()
        following[nodes] += left * step
        at = self.roots
        for _ in range(self.depth):
            at = following.take(at)
        return at

    @cached_property
    def sides(self) -> tuple[Array, Array]:
        return self.children[::2].copy(), (self.children[1::2] - self.children[::2])[: self.n_nodes]
