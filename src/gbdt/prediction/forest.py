"""Scores and leaves for a table, by whichever method and engine is quickest for its size."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gbdt.arrays import Array, as_floats, blocks
from gbdt.prediction.masks import Masks, words_of
from gbdt.prediction.nodes import Nodes
from gbdt.tree import Tree

GROUP_WORDS = 128  # the trees that share one table of masks, which then stays in the cache
KEPT_GROUPS = 32  # a larger model's masks are built as they are needed, to bound their memory


class Forest:
    """Trees by round and class, ready to predict. This class uses NumPy; `gbdt.fast.forest` has its twin."""

    # Nanoseconds for: a step of a walk; a row's interval of one feature; one word ANDed; one word's value.
    costs = (14.0, 10.0, 0.15, 2.5)

    def __init__(self, trees: Sequence[Tree], num_class: int) -> None:
        self.trees, self.num_class = trees, num_class
        self.kept: dict[int, Masks] = {}
        self.rows_walked = 0

    @cached_property
    def nodes(self) -> Nodes:
        return Nodes(self.trees)

    def scores(self, matrix: Any, start: Array | None = None, threads: int = 0) -> Array:
        """`start` (by default 0) plus every tree, in order: (classes, rows)."""
        n_rows = matrix.shape[0]
        scores = np.zeros((self.num_class, n_rows)) if start is None else start.copy()
        if n_rows < 64 and isinstance(matrix, np.ndarray) and self.trees:
            self.add_walked(as_floats(matrix), scores, threads)
        elif self.trees:
            forest, pieces = self.dense_pieces(matrix)
            for rows, table in pieces:
                forest.add_scores(table, scores[:, rows], n_rows, threads)
        return scores

    def leaves(self, matrix: Any, threads: int = 0) -> Array:
        """The leaf that each row reaches in each tree: (rows, trees)."""
        leaves = np.empty((matrix.shape[0], len(self.trees)), np.int32)
        forest, pieces = self.dense_pieces(matrix)
        for rows, table in pieces if self.trees else ():
            forest.find_leaves(table, leaves[rows], threads)
        return leaves

    def dense_pieces(self, matrix: Any) -> tuple[Forest, Iterator[tuple[slice, Array]]]:
        """Sparse rows are spread out a few at a time, and only over the features that the trees use."""
        if isinstance(matrix, np.ndarray):
            size = 2**18 if matrix.dtype.kind == "f" else 2**21 // matrix.shape[1]
            return self, ((rows, as_floats(matrix[rows])) for rows in blocks(len(matrix), size))
        used, narrow = self.narrowed
        matrix = matrix[:, used].tocsr()
        return narrow, ((rows, matrix[rows].toarray()) for rows in blocks(matrix.shape[0], 2**20 // len(used)))

    @cached_property
    def narrowed(self) -> tuple[Array, Forest]:
        used = np.unique(self.nodes.feature) if self.trees else np.zeros(1, np.intp)
        trees = [replace(tree, feature=used.searchsorted(tree.feature)) for tree in self.trees]
        return used, type(self)(trees, self.num_class)

    def add_scores(self, table: Array, scores: Array, total_rows: int, threads: int) -> None:
        saving, building = self.mask_economy
        if len(self.groups) > KEPT_GROUPS:
            pays = saving * len(table) > building
        else:  # earlier batches count too: once built, the masks serve every later one
            pays = saving * (self.rows_walked + total_rows) > building
        if not pays:
            self.rows_walked += len(table)
            return self.add_walked(table, scores, threads)
        for index, group in enumerate(self.groups):
            masks = self.kept.get(index) or Masks([self.trees[t] for t in group], [t % self.num_class for t in group])
            if len(self.groups) <= KEPT_GROUPS:
                self.kept[index] = masks
            self.add_masked(masks, table, scores, threads)

    @cached_property
    def groups(self) -> list[list[int]]:
        words = np.cumsum([words_of(tree) for tree in self.trees])
        group = (words - 1) * -(-words[-1] // GROUP_WORDS) // words[-1]  # of equal size
        return [each.tolist() for each in np.split(np.arange(len(words)), np.diff(group).nonzero()[0] + 1)]

    @cached_property
    def mask_economy(self) -> tuple[float, float]:
        """The nanoseconds that masks save on a row, and that they take to build."""
        step, interval, word_and, word_value = self.costs
        if max(map(words_of, self.trees)) > 32:
            return 0.0, 1.0
        saving = building = 0.0
        for group in self.groups:
            trees = [self.trees[t] for t in group]
            sets = [codes for tree in trees for codes in tree.categories.values()]
            if sets and len(sets) * len(np.unique(np.concatenate(sets))) > 2**21:  # too many intervals
                return 0.0, 1.0
            used = len(np.unique(np.concatenate([tree.feature for tree in trees])))
            saving -= used * interval + sum(map(words_of, trees)) * (used * word_and + word_value)
            building += 80_000 * used + sum(2_000 * len(tree.feature) * words_of(tree) for tree in trees)
        for tree in self.trees:  # the counts give the mean depth
            saving += step * (tree.node_count.sum() / max(tree.node_count[0], 1) + 1 if len(tree.feature) else 1)
        return saving, building

    def add_masked(self, masks: Masks, table: Array, scores: Array, threads: int) -> None:
        for rows in blocks(len(table), 8192):
            masks.add_scores(table[rows], scores[:, rows])

    def add_walked(self, table: Array, scores: Array, threads: int) -> None:
        for rows in blocks(len(table), 2**15 // len(self.trees)):
            values = self.nodes.value.take(self.nodes.walk(table[rows])).reshape(-1, *scores[:, rows].shape)
            values[0] += scores[:, rows]
            scores[:, rows] = values.cumsum(axis=0)[-1]  # unlike `sum`, this adds strictly in order

    def find_leaves(self, table: Array, leaves: Array, threads: int) -> None:
        for rows in blocks(len(table), 2**15 // len(self.trees)):
            leaves[rows] = self.nodes.walk(table[rows]).T - self.nodes.first_leaf
