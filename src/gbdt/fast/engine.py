"""`gbdt.engine.Engine`, with each loop handed to its compiled twin.

It reuses its buffers, so an engine grows one tree at a time: starting the next ends the last.
"""

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from gbdt.arrays import Array, as_floats, blocks
from gbdt.binning import BinnedData, Bins
from gbdt.engine import Engine, Sample
from gbdt.fast import histograms, routing
from gbdt.fast.compiler import Direct
from gbdt.fast.threads import TEAM
from gbdt.histogram import Histogram, grid_step
from gbdt.split import Node, Split
from gbdt.techniques.sparse import SparseData
from gbdt.tree import Tree


def aligned(length: int) -> Array:
    """Float64s that begin on a cache line, so that no bin straddles two."""
    memory = np.zeros(length + 8)
    return memory[-memory.ctypes.data % 64 // 8 :][:length]


class LaneHistogram(Histogram):
    def __init__(self, n_slots: int) -> None:
        self.lanes = aligned(4 * n_slots)
        super().__init__(self.lanes.view(np.complex128)[::2], self.lanes[2::4])


class FastEngine(Engine):
    def __init__(self, data: BinnedData, threads: int = 1) -> None:
        super().__init__(data)
        self.threads = threads
        self.pool: list[LaneHistogram] = []
        self.in_use = 0
        self.spare_rows, self.lefts = np.empty(data.n_rows, np.uint32), np.empty(8 * threads, np.int64)
        self.routes: WeakKeyDictionary[Tree, tuple[Array, Array]] = WeakKeyDictionary()
        self.leaves = np.empty((self.threads, routing.ROUTE_ROWS), np.uint8)
        self.sparse = data if isinstance(data, SparseData) else None
        self.accumulate, self.combine = Direct(histograms.accumulate), Direct(histograms.combine)
        self.complete, self.separate = Direct(histograms.complete), Direct(routing.partition)

    @cached_property
    def pairs(self) -> Array:
        return aligned(2 * self.data.n_rows)

    @cached_property
    def spare(self) -> Array:
        return aligned(4 * self.data.n_slots * (self.threads - 1))

    @cached_property
    def layout(self) -> tuple[Array, ...]:
        """The arguments of `accumulate` that are the same for every node."""
        data, sparse = self.data, self.sparse
        starts = data.column_starts
        spans = sparse.spans if sparse else np.column_stack([[*starts, 0], [*starts[1:], data.n_slots, 0]])
        listed = sparse.listed_by_row if sparse else (np.zeros(1, np.int64), np.zeros(0, np.uint32))
        return self.spare, np.empty((self.threads, len(starts) + 16), np.int64), data.by_row, spans, *listed

    @cached_property
    def cells_per_row(self) -> float:
        return len(self.data.column_starts) + len(self.layout[-1]) / self.data.n_rows + 2  # and the row itself

    def all_rows(self) -> Array:
        return np.arange(self.data.n_rows, dtype=np.uint32)

    def root(self, gradients: Array, hessians: Array, sample: Sample) -> tuple[Array, Node]:
        self.in_use = 0
        g, h = (np.ascontiguousarray(sample.pick(values), np.float64) for values in (gradients, hessians))
        rows = np.empty(len(g), np.uint32) if sample.rows is None else sample.rows.astype(np.uint32)
        parts = TEAM.parts(len(g) / 4, self.threads)
        totals = np.empty(parts, np.complex128)
        histograms.magnitudes(TEAM.board, parts, (g, h, totals))
        total = sum(totals.tolist())
        steps = grid_step(total.real, g.copy), grid_step(total.imag, h.copy)
        histograms.round_pairs(TEAM.board, parts, (g, h, *steps, rows, self.pairs, totals))
        total = sum(totals.tolist())
        return self.pairs, Node(rows, total.real, total.imag, len(rows))

    def histogram(self, pairs: Array, node: Node) -> Histogram:
        if self.in_use == len(self.pool):
            self.pool.append(LaneHistogram(self.data.n_slots))
        out, n_slots = self.pool[self.in_use], self.data.n_slots
        self.in_use += 1
        cells = node.count * self.cells_per_row
        parts = TEAM.parts(cells + n_slots, self.threads)
        by_rows = parts > 1 and cells > 16 * n_slots * parts  # enough work to pay for adding up the parts
        self.accumulate.call(TEAM.board, parts, (out.lanes, by_rows, pairs, node.rows, *self.layout))
        if by_rows:
            self.combine.call(TEAM.board, parts, (out.lanes, self.spare[: 4 * n_slots * (parts - 1)], 1.0))
        if self.sparse:
            totals, parts = (node.G, node.H, float(node.count)), parts if len(self.sparse.implied) > 500 else 1
            self.complete.call(TEAM.board, parts, (out.lanes, *totals, self.sparse.folds, self.sparse.implied))
        return out

    def subtract(self, parent: LaneHistogram, child: LaneHistogram) -> Histogram:  # type: ignore[override]
        self.combine.call(TEAM.board, TEAM.parts(self.data.n_slots, self.threads), (parent.lanes, child.lanes, -1.0))
        return parent

    def partition(self, rows: Array, split: Split) -> tuple[Array, Array]:
        table, column = self.data.lookup(split.feature, split.goes_left)
        parts = TEAM.parts(len(rows), self.threads)
        n_left = self.separate.call(TEAM.board, parts, (rows, table, column, self.spare_rows, self.lefts))
        return rows[:n_left], rows[n_left:]

    add = staticmethod(routing.add)

    def add_tree(self, scores: Array, tree: Tree, weight: float, leaves: list[Array] | None = None) -> None:
        n_splits, n_rows = len(tree.splits), len(scores)
        if leaves is None:
            in_columns = 0 < n_splits < 256
        else:  # even then, one pass in row order beats scattered writes, unless the tree is slow to route
            in_columns = 0 < n_splits < 64 and n_rows > 50_000 and not tree.categories
        if not in_columns or (self.sparse and not self.sparse.listed.keys().isdisjoint(tree.feature.tolist())):
            return super().add_tree(scores, tree, weight, leaves)
        if tree not in self.routes:
            self.routes[tree] = self.route(tree)
        parts = TEAM.parts(n_rows, self.threads)
        routing.route(
            TEAM.board, parts, (scores, weight * tree.leaf_value, self.data.codes, *self.routes[tree], self.leaves)
        )

    def route(self, tree: Tree) -> tuple[Array, Array]:
        tables = [self.data.lookup(split.feature, split.goes_left)[0] for _, split in tree.splits]
        splits = np.zeros((len(tables), 8), np.int64)
        splits[:, 0] = [leaf for leaf, _ in tree.splits]
        splits[:, 1] = [self.sparse.column_of[f] for f in tree.feature.tolist()] if self.sparse else tree.feature
        splits[1:, 2] = np.cumsum([len(table) for table in tables[:-1]])
        return splits, np.concatenate(tables)


class Encoder:
    """`Bins.encode` for some columns of a table: codes[targets[j]] = bins[j].encode(table[:, features[j]])."""

    def __init__(self, bins: Sequence[Bins], features: Sequence[int], targets: Sequence[int]) -> None:
        depths = [-(-len(each.edges).bit_length() // 4) for each in bins]
        self.features, levels, size = np.full((len(bins), 3 + max(depths, default=0)), -1, np.int64), [np.empty(0)], 0
        for row, each, feature, target, depth in zip(self.features, bins, features, targets, depths):
            row[:3] = feature, target, each.missing
            for level, stride in enumerate(16**k for k in reversed(range(depth))):
                own = each.edges[stride - 1 :: stride]
                levels += [own, np.full(16 - len(own) % 16, np.inf)]
                row[3 + level], size = size, size + len(own) + len(levels[-1])
        self.edges = np.concatenate(levels)

    def __call__(self, table: Array, codes: Array, threads: int) -> None:
        parts = TEAM.parts(2 * len(table) * len(self.features), threads)
        found = np.empty((parts, routing.ENCODE_ROWS), np.int64)
        if table.dtype.kind == "f":
            routing.encode(TEAM.board, parts, (table, codes, self.edges, self.features, found))
            return
        for rows in blocks(len(table), 2**20 // table.shape[1]):
            piece = codes[:, rows].copy()  # contiguous, which is what the kernel is compiled for
            routing.encode(TEAM.board, parts, (as_floats(table[rows]), piece, self.edges, self.features, found))
            codes[:, rows] = piece
