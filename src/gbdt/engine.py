"""The engine: it holds the binned table, moves its rows about, and decides nothing.

The grower and the booster touch rows only through an engine. This one calls the core's functions, on NumPy.
`gbdt.fast` has others, with the same results bit for bit.

>>> from gbdt.binning import bin_data
>>> engine = Engine(bin_data(np.array([[1.0], [2.0], [3.0], [4.0]])))
>>> engine.root(np.array([1.0, 1.0, -1.0, -1.0]), np.ones(4)).total
Sums(G=0.0, H=4.0, count=4)
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gbdt.arrays import Array, read_only
from gbdt.binning import BinnedData
from gbdt.histogram import Sums, build_histogram, make_exact
from gbdt.objectives import Objective
from gbdt.split import Split, best_split, rank
from gbdt.tree import Tree

if TYPE_CHECKING:  # the grower calls the engine, and hands it these
    from gbdt.grower import Grower, Node, Rules

type BuildHistogram = Callable[[Array, Array, Array, int], Sums]


class Sample(NamedTuple):
    """The rows that a tree learns from (None: all), and a multiplier for each one's g and h (None: 1)."""

    rows: Array | None = None
    weights: Array | None = None

    def pick(self, values: Array) -> Array:
        """The sampled rows' values, times their multipliers."""
        if self.rows is not None:
            values = values.take(self.rows)
        return values if self.weights is None else values * self.weights

    def spread(self, picked: Array, n_rows: int) -> Array:
        """Picked values by row number again, with 0 for the other rows."""
        if self.rows is None:
            return picked
        values = np.zeros(n_rows)
        values[self.rows] = picked
        return values

    def weigh(self, weight: Array | None) -> Array | None:
        """The weight of each sampled row, by row number, with its multiplier in it."""
        if self.rows is None or self.weights is None:
            return weight
        picked = self.weights if weight is None else self.pick(weight)
        return self.spread(picked, self.rows.max() + 1)


ALL_ROWS = Sample()


class Root(NamedTuple):
    """What a tree starts from. The gradients and Hessians are exact, and by row number."""

    rows: Array
    total: Sums
    gradients: Array
    hessians: Array


class Block(NamedTuple):
    """The histogram of some features, as a rectangle. On a plain table, one block holds them all."""

    features: Array
    histogram: Sums
    missing_bins: Array

    def only(self, mask: Array | None) -> Block:
        """The part for some of the table's features (None: for all)."""
        if mask is None:
            return self
        kept = mask[self.features]
        return Block(self.features[kept], self.histogram.at(kept), self.missing_bins[kept])


class Search:
    """Finds a node's best split by thresholds. Categories, and LightGBM's quirks, subclass it."""

    def best_split(self, node: Node, blocks: list[Block], rules: Rules) -> Split | None:
        return best_of(best_threshold(node, block.only(node.features), rules) for block in blocks)


def best_threshold(node: Node, block: Block, rules: Rules) -> Split | None:
    if not len(block.features):
        return None
    gain = rules.gain_at(node, block.features)
    split = best_split(block.histogram, node.sums, rules.params, block.missing_bins, gain)
    if split:
        split.feature = block.features.item(split.feature)  # from the block's numbering to the table's
    return split


def best_of(splits: Iterable[Split | None]) -> Split | None:
    return min(filter(None, splits), key=rank, default=None)


def of_rows(values: Array, rows: Array) -> Array:
    """values[..., rows], to be added up. If that is all of them there is no copy, since their order cannot matter."""
    return values if len(rows) == values.shape[-1] else values.take(rows, axis=-1, mode="wrap")  # the quickest mode


class Engine:
    def __init__(
        self, data: BinnedData, search: Search | None = None, build_histogram: BuildHistogram = build_histogram
    ) -> None:
        self.data = data
        self.search = search or Search()
        self.build_histogram = build_histogram

    def gradients(self, objective: Objective, scores: Array, label: Array, weight: Array | None) -> tuple[Array, Array]:
        """The objective's gradients and Hessians, as (classes, rows)."""
        gradients, hessians = objective.gradients(read_only(scores), label, weight)
        return np.atleast_2d(gradients.T), np.atleast_2d(hessians.T)

    def all_rows(self) -> Array:
        return np.arange(self.data.n_rows)

    def root(self, gradients: Array, hessians: Array, sample: Sample = ALL_ROWS) -> Root:
        rows = self.all_rows() if sample.rows is None else sample.rows.copy()
        g = make_exact(sample.pick(gradients))
        h = make_exact(sample.pick(hessians))
        total = Sums(float(g.sum()), float(h.sum()), len(rows))
        return Root(rows, total, sample.spread(g, self.data.n_rows), sample.spread(h, self.data.n_rows))

    def histogram(self, node: Node, gradients: Array, hessians: Array) -> Sums:
        columns, g, h = (of_rows(each, node.rows) for each in (self.data.codes.T, gradients, hessians))
        return self.build_histogram(columns.T, g, h, self.data.n_bins)

    def blocks(self, histogram: Sums) -> list[Block]:
        return [Block(np.arange(len(self.data.bins)), histogram, self.data.missing_bins)]

    def best_split(self, node: Node, rules: Rules) -> Split | None:
        return self.search.best_split(node, self.blocks(node.histogram), rules)

    def partition(self, rows: Array, split: Split) -> tuple[Array, Array]:
        """Reorder `rows` in place, left rows first, and return the two parts as views."""
        goes_left = self.data.bins[split.feature].goes_left(split.bin, split.missing_left)
        return self.separate(rows, split.feature, goes_left)

    def separate(self, rows: Array, feature: int, goes_left: Array) -> tuple[Array, Array]:
        is_left = self.look_up(rows, feature, goes_left)
        left = rows.compress(is_left)
        right = rows.compress(~is_left)
        rows[: len(left)] = left
        rows[len(left) :] = right
        return rows[: len(left)], rows[len(left) :]

    def look_up(self, rows: Array, feature: int, by_bin: Array) -> Array:
        """For each of the rows, the entry of `by_bin` for its bin of the feature."""
        return by_bin.take(self.data.codes[:, feature].take(rows))

    def add_tree(self, scores: Array, tree: Tree, shrinkage: float, grower: Grower | None = None) -> None:
        """scores += shrinkage × the tree. The grower that made it from all rows knows each leaf's rows already."""
        if grower and grower.sample.rows is None:
            leaves = [leaf.rows for leaf in grower.leaves]
        else:
            leaves = self.leaves_of(tree)
        self.add(scores, leaves, shrinkage * tree.leaf_value)

    def add(self, scores: Array, leaves: list[Array], values: Array) -> None:
        for rows, value in zip(leaves, values.tolist()):
            scores[rows] += value

    def leaves_of(self, tree: Tree) -> list[Array]:
        """The rows of each leaf, by making the tree's splits again."""
        rows = {0 if len(tree.feature) else ~0: self.all_rows()}
        for k, (feature, goes_left) in enumerate(self.questions(tree)):
            rows[tree.left.item(k)], rows[tree.right.item(k)] = self.separate(rows[k], feature, goes_left)
        return [rows[~leaf] for leaf in range(len(tree.leaf_value))]

    def questions(self, tree: Tree) -> Iterator[tuple[int, Array]]:
        """Each node's feature, and which of its codes go left."""
        nodes = zip(tree.feature.tolist(), tree.threshold.tolist(), tree.missing_left.tolist())
        for k, (feature, threshold, missing_left) in enumerate(nodes):
            bins = self.data.bins[feature]
            bin: Any = bins.encode(tree.categories[k]) if k in tree.categories else bins.edges.searchsorted(threshold)
            yield feature, bins.goes_left(bin, missing_left)
