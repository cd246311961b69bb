"""Scores and leaves for a table, the plain way. `gbdt.fast` has quicker forests with the same results."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import batched
from typing import Any, Self

import numpy as np

from gbdt.arrays import Array, as_floats, blocks
from gbdt.booster import AdditiveModel
from gbdt.objectives import Objective
from gbdt.prediction.nodes import Nodes
from gbdt.tree import Tree


class Forest:
    """Trees by round and class, with their final values: shrunk, and with the start score."""

    is_compiled = False
    may_fall_back = True  # to NumPy, if it is compiled and Numba fails

    def __init__(self, trees: Sequence[Tree], num_class: int) -> None:
        self.trees = trees
        self.num_class = num_class

    @cached_property
    def nodes(self) -> Nodes:
        return Nodes(self.trees)

    def scores(self, matrix: Any, start: Array | None = None, threads: int = 0) -> Array:
        """`start` (by default 0) plus every tree, in order: (classes, rows)."""
        rounds = [list(trees) for trees in batched(self.trees, self.num_class, strict=True)]
        model = AdditiveModel(np.zeros(self.num_class), rounds, [1.0] * len(rounds), Objective())
        scores = np.atleast_2d(model.predict(matrix).T)
        return scores if start is None else start + scores

    def leaves(self, matrix: Any, threads: int = 0) -> Array:
        """The leaf that each row reaches in each tree: (rows, trees)."""
        leaves = np.empty((matrix.shape[0], len(self.trees)), np.int32)
        forest, pieces = self.dense_pieces(matrix)
        for rows, table in pieces if self.trees else ():
            forest.find_leaves(table, leaves[rows], threads)
        return leaves

    def dense_pieces(self, matrix: Any) -> tuple[Self, Iterator[tuple[slice, Array]]]:
        """Sparse rows are spread out a few at a time, and only over the features that the trees use."""
        if isinstance(matrix, np.ndarray):
            size = 2**18 if matrix.dtype.kind == "f" else 2**21 // matrix.shape[1]
            return self, ((rows, as_floats(matrix[rows])) for rows in blocks(len(matrix), size))
        used, narrow = self.narrowed
        matrix = matrix[:, used].tocsr()
        return narrow, ((rows, matrix[rows].toarray()) for rows in blocks(matrix.shape[0], 2**20 // len(used)))

    @cached_property
    def narrowed(self) -> tuple[Array, Self]:
        used = np.unique(self.nodes.feature) if self.trees else np.zeros(1, np.intp)
        trees = [replace(tree, feature=used.searchsorted(tree.feature)) for tree in self.trees]
        narrow = type(self)(trees, self.num_class)
        narrow.may_fall_back = self.may_fall_back
        return used, narrow

    def reached(self, table: Array) -> Array:
        return self.nodes.walk(table)

    def find_leaves(self, table: Array, leaves: Array, threads: int) -> None:
        for rows in blocks(len(table), 2**15 // len(self.trees)):
            leaves[rows] = self.reached(table[rows]).T - self.nodes.first_leaf
