"""The engine with each loop handed to its compiled twin.

It reuses its buffers, so it grows one tree at a time: starting the next ends the last.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from gbdt.arrays import Array
from gbdt.data.packed import PackedData
from gbdt.engine import ALL_ROWS, Root, Sample, Search
from gbdt.fast import thresholds
from gbdt.fast.kernels import gradients as derivatives
from gbdt.fast.kernels import histograms, routing
from gbdt.fast.layout import Layout, layout_of
from gbdt.fast.packed import PackedEngine
from gbdt.fast.runtime.choice import or_numpy
from gbdt.fast.runtime.threads import TEAM
from gbdt.fast.search import compiled_search
from gbdt.fine_print.grid import grid_step
from gbdt.grower import Grower, Node, Rules
from gbdt.histogram import Sums
from gbdt.objectives import Logistic, Objective, SquaredError
from gbdt.split import Split
from gbdt.tree import Tree

NO_WEIGHTS = np.empty(0)


def aligned(length: int) -> Array:
    """Float64s that begin on a cache line, so that no bin straddles two."""
    memory = np.zeros(length + 8)
    return memory[-memory.ctypes.data % 64 // 8 :][:length]


class LaneHistogram(Sums):
    """A flat histogram whose three arrays are interleaved in `lanes`, so that one vector addition updates a bin."""

    lanes: Array
    threads: int
    may_fall_back: bool

    @or_numpy
    def __sub__(self, other: Any) -> Sums:
        """In place: the parent is never needed again."""
        histograms.combine(TEAM.board, TEAM.parts(len(self.G), self.threads), (self.lanes, other.lanes, -1.0))
        return self


class FastEngine(PackedEngine):
    def __init__(self, data: PackedData, search: Search, threads: int, may_fall_back: bool) -> None:
        super().__init__(data, search)
        self.threads = threads
        self.may_fall_back = may_fall_back
        self.pool: list[LaneHistogram] = []
        self.in_use = 0
        self.spare_rows = np.empty(data.n_rows, np.uint32)
        self.lefts = np.empty(8 * threads, np.int64)
        self.leaves = np.empty((threads, routing.ROUTE_ROWS), np.uint8)
        self.routes: WeakKeyDictionary[Tree, tuple[Array, Array]] = WeakKeyDictionary()
        self.rules: Rules | None = None  # the last that were asked about, and their twin if they have one
        self.twin: Callable[[Node], Split | None] | None = None

    @cached_property
    def derivatives(self) -> Array:
        return np.empty((2, self.data.n_rows))

    @cached_property
    def pairs(self) -> Array:
        """The current tree's exact g and h, interleaved."""
        return aligned(2 * self.data.n_rows)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.data)

    @cached_property
    def spare(self) -> Array:
        return aligned(4 * self.layout.n_slots * (self.threads - 1))

    @cached_property
    def fixed(self) -> tuple[Array, ...]:
        """The arguments of `accumulate` that are the same for every node."""
        addresses = np.empty((self.threads, len(self.layout.spans) + 16), np.int64)
        listed = self.data.listed_by_row if self.data.listed else (np.zeros(1, np.int64), np.zeros(0, np.uint32))
        return self.spare, addresses, self.layout.by_row, self.layout.spans, *listed

    @cached_property
    def cells_per_row(self) -> float:
        return self.layout.by_row.shape[1] + len(self.fixed[-1]) / self.data.n_rows + 2  # and the row itself

    def gradients(self, objective: Objective, scores: Array, label: Array, weight: Array | None) -> tuple[Array, Array]:
        if type(objective) in (SquaredError, Logistic) and vars(objective).keys() == {"params"}:
            return self.stock_gradients(objective, scores, label, weight)
        return super().gradients(objective, scores, label, weight)

    @or_numpy(name="gradients")
    def stock_gradients(self, objective: Objective, scores: Array, label: Array, weight: Array | None) -> Any:
        """They are good until the next call, which writes over them."""
        out = self.derivatives
        parts = TEAM.parts(len(label), self.threads)
        steepness = 0.0
        if isinstance(objective, Logistic):
            steepness = float(objective.params.sigmoid)
            derivatives.exponents(TEAM.board, parts, (scores, steepness, out[1]))
            scores = np.exp(out[1], out=out[1])  # NumPy's, since Numba's may differ in the last bit
        derivatives.derive(TEAM.board, parts, (scores, label, NO_WEIGHTS if weight is None else weight, steepness, out))
        return out[:1], out[1:]

    def all_rows(self) -> Array:
        return np.arange(self.data.n_rows, dtype=np.uint32)

    @or_numpy
    def root(self, gradients: Array, hessians: Array, sample: Sample = ALL_ROWS) -> Root:
        self.in_use = 0
        g = np.ascontiguousarray(sample.pick(gradients), np.float64)
        h = np.ascontiguousarray(sample.pick(hessians), np.float64)
        rows = np.empty(len(g), np.uint32) if sample.rows is None else sample.rows.astype(np.uint32)
        parts = TEAM.parts(len(g) / 4, self.threads)
        totals = np.empty((2, parts))
        histograms.magnitudes(TEAM.board, parts, (g, h, totals))
        g_total, h_total = map(sum, totals.tolist())
        steps = grid_step(g, g_total), grid_step(h, h_total)
        histograms.round_pairs(TEAM.board, parts, (g, h, *steps, rows, self.pairs, totals))
        G, H = map(sum, totals.tolist())
        return Root(rows, Sums(G, H, len(rows)), self.pairs[::2], self.pairs[1::2])

    def new_histogram(self) -> LaneHistogram:
        lanes = aligned(4 * self.layout.n_slots)
        histogram = LaneHistogram(*lanes.reshape(-1, 4).T[:3, : self.data.n_slots + 1])
        vars(histogram).update(lanes=lanes, threads=self.threads, may_fall_back=self.may_fall_back)
        return histogram

    @or_numpy
    def histogram(self, node: Node, gradients: Array, hessians: Array) -> Sums:
        if self.in_use == len(self.pool):
            self.pool.append(self.new_histogram())
        out = self.pool[self.in_use]
        self.in_use += 1
        n_slots = self.layout.n_slots
        cells = len(node.rows) * self.cells_per_row
        parts = TEAM.parts(cells + n_slots, self.threads)
        by_rows = parts > 1 and cells > thresholds.CELLS_PER_SLOT * n_slots * parts
        histograms.accumulate(TEAM.board, parts, (out.lanes, by_rows, self.pairs, node.rows, *self.fixed))
        if by_rows:
            histograms.combine(TEAM.board, parts, (out.lanes, self.spare[: 4 * n_slots * (parts - 1)], 1.0))
        implied = self.data.implied
        if len(implied) or self.layout.joints:
            G, H, count = node.sums
            parts = parts if len(implied) > thresholds.IMPLIED_BINS else 1
            histograms.complete(TEAM.board, parts, (out.lanes, G, H, float(count), self.layout.folds, implied))
        return out

    def best_split(self, node: Node, rules: Rules) -> Split | None:
        if rules is not self.rules:
            self.twin = compiled_search(self.data, self.search, rules, self.threads)
            self.rules = rules
        return self.twin_split(node, rules) if self.twin else super().best_split(node, rules)

    @or_numpy(name="best_split")
    def twin_split(self, node: Node, rules: Rules) -> Split | None:
        return self.twin(node)  # type: ignore[misc]

    @or_numpy
    def separate(self, rows: Array, feature: int, goes_left: Array) -> tuple[Array, Array]:
        table, column = self.data.lookup(feature, goes_left)
        parts = TEAM.parts(len(rows), self.threads)
        n_left = routing.partition(TEAM.board, parts, (rows, table, column, self.spare_rows, self.lefts))
        return rows[:n_left], rows[n_left:]

    @or_numpy
    def add(self, scores: Array, rows: Array, value: float) -> None:
        routing.add(scores, rows, value)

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

    @or_numpy(name="add_tree")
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
