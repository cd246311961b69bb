"""Prediction on NumPy, by whichever method is quickest for the job: the core's own walk, flat arrays, or masks."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gbdt.arrays import Array, as_floats, blocks
from gbdt.fast import thresholds
from gbdt.prediction.forest import Forest
from gbdt.prediction.masks import Masks, words_of
from gbdt.tree import Tree


class TunedForest(Forest):
    costs = thresholds.NUMPY_COSTS
    from_seam = False

    def __init__(self, trees: Sequence[Tree], num_class: int) -> None:
        super().__init__(trees, num_class)
        self.kept: dict[int, Masks] = {}
        self.rows_walked = 0
        self.plain_walks_left = thresholds.PLAIN_WALKS + 2 * len(trees)

    def scores(self, matrix: Any, start: Array | None = None, threads: int = 0) -> Array:
        n_rows = matrix.shape[0]
        is_dense = isinstance(matrix, np.ndarray)
        if is_dense and start is None and n_rows * len(self.trees) <= self.plain_walks_left:
            self.plain_walks_left -= n_rows * len(self.trees)
            return super().scores(matrix)
        scores = np.zeros((self.num_class, n_rows)) if start is None else start.copy()
        if n_rows < thresholds.FEW_ROWS and is_dense and self.trees:
            self.add_walked(as_floats(matrix), scores, threads)
        elif self.trees:
            forest, pieces = self.dense_pieces(matrix)
            for rows, table in pieces:
                forest.add_scores(table, scores[:, rows], n_rows, threads)
        return scores

    def add_scores(self, table: Array, scores: Array, total_rows: int, threads: int) -> None:
        saving, building = self.mask_economy
        if len(self.groups) > thresholds.KEPT_GROUPS:
            pays = saving * len(table) > building
        else:  # earlier batches count too: once built, the masks serve every later one
            pays = saving * (self.rows_walked + total_rows) > building
        if not pays:
            self.rows_walked += len(table)
            return self.add_walked(table, scores, threads)
        for index, group in enumerate(self.groups):
            masks = self.kept.get(index) or Masks([self.trees[t] for t in group], [t % self.num_class for t in group])
            if len(self.groups) <= thresholds.KEPT_GROUPS:
                self.kept[index] = masks
            self.add_masked(masks, table, scores, threads)

    @cached_property
    def groups(self) -> list[list[int]]:
        words = np.cumsum([words_of(tree) for tree in self.trees])
        group = (words - 1) * -(-words[-1] // thresholds.GROUP_WORDS) // words[-1]  # of equal size
        return [each.tolist() for each in np.split(np.arange(len(words)), np.diff(group).nonzero()[0] + 1)]

    @cached_property
    def mask_economy(self) -> tuple[float, float]:
        """The nanoseconds that masks save on a row, and that they take to build."""
        step, interval, word_and, word_value = self.costs
        per_feature, per_word = thresholds.BUILDING_COSTS
        if max(map(words_of, self.trees)) > thresholds.MASK_WORDS:
            return 0.0, 1.0
        saving = building = 0.0
        for group in self.groups:
            trees = [self.trees[t] for t in group]
            sets = [codes for tree in trees for codes in tree.categories.values()]
            if sets and len(sets) * len(np.unique(np.concatenate(sets))) > thresholds.MASK_INTERVALS:
                return 0.0, 1.0
            used = len(np.unique(np.concatenate([tree.feature for tree in trees])))
            saving -= used * interval + sum(map(words_of, trees)) * (used * word_and + word_value)
            building += per_feature * used + per_word * sum(len(tree.feature) * words_of(tree) for tree in trees)
        for tree in self.trees:  # the counts give the mean depth
            saving += step * (tree.node_count.sum() / max(tree.node_count[0], 1) + 1 if len(tree.feature) else 1)
        return saving, building

    def add_masked(self, masks: Masks, table: Array, scores: Array, threads: int) -> None:
        for rows in blocks(len(table), 8192):
            masks.add_scores(table[rows], scores[:, rows])

    def add_walked(self, table: Array, scores: Array, threads: int) -> None:
        for rows in blocks(len(table), 2**15 // len(self.trees)):
            values = self.nodes.value.take(self.reached(table[rows])).reshape(-1, *scores[:, rows].shape)
            values[0] += scores[:, rows]
            scores[:, rows] = values.cumsum(axis=0)[-1]  # unlike `sum`, this adds strictly in order

    def reached(self, table: Array) -> Array:
        if len(table) == 1 and self.nodes.n_nodes < thresholds.ASK_ALL_NODES:
            return self.nodes.ask_all(table[0])[:, None]
        return self.nodes.walk(table)
