"""The engine: the loops that move data, and decide nothing.

The grower and the booster hand these jobs to an engine. This one does them with NumPy;
`gbdt.fast` has a compiled twin of each, with the same results bit for bit.

>>> from gbdt.binning import bin_data
>>> engine = Engine(bin_data(np.array([[1.0], [2.0], [3.0], [4.0]])))
>>> engine.root(np.array([1.0, 1.0, -1.0, -1.0]), np.ones(4), Sample())[1].H
4.0
"""

from typing import NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import BinnedData
from gbdt.histogram import Histogram, build_histogram, exact_pairs
from gbdt.split import Node, Split
from gbdt.tree import Tree


class Sample(NamedTuple):
    """The rows that a tree learns from (None: all), and a multiplier for each one's g and h (None: 1)."""

    rows: Array | None = None
    weights: Array | None = None

    def pick(self, values: Array) -> Array:
        values = values if self.rows is None else values.take(self.rows)
        return values if self.weights is None else values * self.weights


class Engine:
    def __init__(self, data: BinnedData) -> None:
        self.data = data

    def all_rows(self) -> Array:
        return np.arange(self.data.n_rows)

    def root(self, gradients: Array, hessians: Array, sample: Sample) -> tuple[Array, Node]:
        """Exact g + ih by row number, and the node that holds the whole sample."""
        pairs = picked = exact_pairs(sample.pick(gradients), sample.pick(hessians))
        if sample.rows is not None:
            pairs = np.zeros(self.data.n_rows, np.complex128)
            pairs[sample.rows] = picked
        rows, total = self.all_rows() if sample.rows is None else sample.rows.copy(), complex(picked.sum())
        return pairs, Node(rows, total.real, total.imag, len(rows))

    def histogram(self, pairs: Array, node: Node) -> Histogram:
        return build_histogram(self.data, pairs, node.rows)

    def subtract(self, parent: Histogram, child: Histogram) -> Histogram:
        return parent - child

    def partition(self, rows: Array, split: Split) -> tuple[Array, Array]:
        """Reorder `rows` in place, left rows first, and return the two parts as views."""
        table, column = self.data.lookup(split.feature, split.goes_left)
        goes_left = table.take(column.take(rows))
        left, right = rows.compress(goes_left), rows.compress(~goes_left)
        rows[: len(left)], rows[len(left) :] = left, right
        return rows[: len(left)], rows[len(left) :]

    def add_tree(self, scores: Array, tree: Tree, weight: float, leaves: list[Array] | None = None) -> None:
        """Add weight × the tree to the scores. `leaves` are the rows of each leaf, if known."""
        if leaves is None:  # make the tree's splits again, in order
            leaves = [self.all_rows()]
            for leaf, split in tree.splits:
                leaves[leaf], right = self.partition(leaves[leaf], split)
                leaves.append(right)
        for rows, value in zip(leaves, (weight * tree.leaf_value).tolist()):
            self.add(scores, rows, value)

    def add(self, scores: Array, rows: Array, value: float) -> None:
        np.add.at(scores, rows, value)
