"""The engine with each loop handed to its compiled twin.

It reuses its buffers, so it grows one tree at a time: starting the next ends the last.

The methods that run at every split have no guard against Numba's failing. Instead, `root` tries their kernels first.
"""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gbdt.arrays import Array
from gbdt.data.packed import PackedData
from gbdt.engine import ALL_ROWS, Root, Sample, Search
from gbdt.fast import thresholds
from gbdt.fast.kernels import gradients as derivatives
from gbdt.fast.kernels import histograms, routing
from gbdt.fast.lanes import Histograms
from gbdt.fast.packed import PackedEngine
from gbdt.fast.runtime.choice import note_failure, or_numpy
from gbdt.fast.runtime.threads import TEAM
from gbdt.fast.search import compiled_search
from gbdt.fine_print.grid import grid_step
from gbdt.grower import Grower, Node, Rules
from gbdt.histogram import Sums
from gbdt.objectives import Logistic, Objective, SquaredError
from gbdt.split import Split
from gbdt.tree import Tree

NO_WEIGHTS = np.empty(0)


class FastEngine(PackedEngine):
    def __init__(self, data: PackedData, search: Search, threads: int, may_fall_back: bool) -> None:
        super().__init__(data, search)
        self.threads = threads
        self.may_fall_back = may_fall_back
        self.histograms: Histograms | Any = None  # made for the first tree, since a validation set needs none
        self.derivatives = np.empty((2, data.n_rows))
        self.spare_rows = np.empty(data.n_rows, np.uint32)
        self.lefts = np.empty(8 * threads, np.int64)
        self.leaves = np.empty((threads, routing.ROUTE_ROWS), np.uint8)
        self.routes: WeakKeyDictionary[Tree, tuple[Array, Array]] = WeakKeyDictionary()
        self.rules: Rules | None = None  # the last that were asked about, and their twin if they have one
        self.twin: Callable[[Node], Split | None] | None = None

    def gradients(self, objective: Objective, scores: Array, label: Array, weight: Array | None) -> tuple[Array, Array]:
        if type(objective) in (SquaredError, Logistic) and vars(objective).keys() == {"params"}:
            return self.stock_gradients(objective, scores, label, weight)
        return super().gradients(objective, scores, label, weight)

    @or_numpy(PackedEngine, "gradients")
    def stock_gradients(self, objective: Objective, scores: Array, label: Array, weight: Array | None) -> Any:
        """They are good until the next call, which writes over them."""
        out = self.derivatives
        parts = TEAM.parts(len(label), self.threads)
        steepness = 0.0
        if isinstance(objective, Logistic):
            steepness = float(objective.params.sigmoid)
            with_exp = derivatives.has_numpys_exp()
            derivatives.exponents(TEAM.board, parts, (scores, steepness, with_exp, out[1]))
            scores = out[1] if with_exp else np.exp(out[1], out=out[1])
        derivatives.derive(TEAM.board, parts, (scores, label, NO_WEIGHTS if weight is None else weight, steepness, out))
        return out[:1], out[1:]

    def all_rows(self) -> Array:
        return np.arange(self.data.n_rows, dtype=np.uint32)

    @or_numpy(PackedEngine)
    def root(self, gradients: Array, hessians: Array, sample: Sample = ALL_ROWS) -> Root:
        if self.histograms is None:
            self.histograms = Histograms(self.data, self.threads)
            self.try_kernels()
        self.histograms.in_use = 0
        pairs = self.histograms.pairs
        g = np.ascontiguousarray(sample.pick(gradients), np.float64)
        h = np.ascontiguousarray(sample.pick(hessians), np.float64)
        rows = np.empty(len(g), np.uint32) if sample.rows is None else sample.rows.astype(np.uint32)
        parts = TEAM.parts(len(g) / 4, self.threads)
        totals = np.empty((2, parts))
        histograms.magnitudes(TEAM.board, parts, (g, h, totals))
        g_total, h_total = map(sum, totals.tolist())
        steps = grid_step(g, g_total), grid_step(h, h_total)
        histograms.round_pairs(TEAM.board, parts, (g, h, *steps, rows, pairs, totals))
        G, H = map(sum, totals.tolist())
        return Root(rows, Sums(G, H, len(rows)), pairs[::2], pairs[1::2])

    def try_kernels(self) -> None:
        """Split a node that has no rows."""
        empty = Node(np.empty(0, np.uint32), Sums(0.0, 0.0, 0))
        histogram = self.histograms.build(empty)
        histogram -= histogram
        self.histograms.fill(histogram, empty)
        histogram -= histogram  # now by bins, not by rows
        self.separate(empty.rows, 0, self.data.bins[0].goes_left(0, False))

    def histogram(self, node: Node, gradients: Array, hessians: Array) -> Any:
        return self.histograms.build(node)

    def best_split(self, node: Node, rules: Rules) -> Split | None:
        histogram: Any = node.histogram
        if histogram.unbuilt:
            self.histograms.fill(histogram, node)
        if rules is not self.rules:
            self.twin = self.tried_twin(node, rules)
            self.rules = rules
        return self.twin(node) if self.twin else super().best_split(node, rules)

    def tried_twin(self, node: Node, rules: Rules) -> Callable[[Node], Split | None] | None:
        twin = compiled_search(self.data, self.search, rules, self.threads)
        try:
            if twin:
                twin(node)
        except Exception as error:
            if not (self.may_fall_back and note_failure(error)):
                raise
            return None
        return twin

    def separate(self, rows: Array, feature: int, goes_left: Array) -> tuple[Array, Array]:
        table, column = self.data.lookup(feature, goes_left)
        parts = TEAM.parts(len(rows), self.threads)
        n_left = routing.partition(TEAM.board, parts, rows, table, column, self.spare_rows, self.lefts)
        return rows[:n_left], rows[n_left:]

    def add(self, scores: Array, leaves: list[Array], values: Array) -> None:
        routing.add(scores, np.concatenate(leaves), np.array([len(rows) for rows in leaves]), values)

    @or_numpy(PackedEngine)
    def add_tree(self, scores: Array, tree: Tree, shrinkage: float, grower: Grower | None = None) -> None:
        n_splits = len(tree.feature)
        in_order = 0 < n_splits < 256  # the kernel numbers leaves with a byte
        if grower and grower.sample.rows is None:
            in_order &= n_splits < thresholds.ROUTED_SPLITS and len(scores) > thresholds.ROUTED_ROWS
            in_order &= not tree.categories
        if in_order and self.data.listed.keys().isdisjoint(tree.feature.tolist()):
            self.add_in_order(scores, tree, shrinkage)
        else:
            super().add_tree(scores, tree, shrinkage, grower)

    def add_in_order(self, scores: Array, tree: Tree, shrinkage: float) -> None:
        if tree not in self.routes:
            self.routes[tree] = self.route(tree)
        arguments = scores, shrinkage * tree.leaf_value, self.data.columns, *self.routes[tree], self.leaves
        routing.route(TEAM.board, TEAM.parts(len(scores), self.threads), arguments)

    def route(self, tree: Tree) -> tuple[Array, Array]:
        tables = [self.data.lookup(feature, goes_left)[0] for feature, goes_left in self.questions(tree)]
        leaf_of = {0: 0}  # the leaf that each node was, before it was split
        for k, (left, right) in enumerate(zip(tree.left.tolist(), tree.right.tolist())):
            leaf_of[left] = leaf_of[k]
            leaf_of[right] = k + 1
        splits = np.zeros((len(tables), 8), np.int64)
        splits[:, 0] = [leaf_of[k] for k in range(len(tables))]
        splits[:, 1] = [self.data.column_of[f] for f in tree.feature.tolist()]
        splits[1:, 2] = np.cumsum([len(table) for table in tables[:-1]])
        return splits, np.concatenate(tables)
