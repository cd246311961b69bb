"""Shortcuts for the NumPy engine on large tables. The core's plainer loops give the same results.

For histograms of many rows, each `np.add.at` saved is worth some set-up:

- With all rows, the counts are the same in every tree. With equal Hessians, they are H / h.
- Two one-byte codes read as one two-byte code: one addition serves both columns, and each column's
  bins are then sums over a 256 × 256 table. Summing that table pays from about 100,000 rows.

For many features, the scans run a few at a time, so that their temporary arrays stay in the cache.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from gbdt.arrays import Array, blocks
from gbdt.binning import BinnedData
from gbdt.engine import Engine, Sample
from gbdt.histogram import Histogram
from gbdt.split import Criterion, Node, Scans, SplitFinder

MIN_ROWS, PAIRED_ROWS = 3000, 100_000
SCAN_POSITIONS = 16_384


class TunedEngine(Engine):
    root_count: Array | None = None
    common_h = 0.0  # the Hessian of every row in this tree, or 0 if they differ

    def root(self, gradients: Array, hessians: Array, sample: Sample) -> tuple[Array, Node]:
        pairs, root = super().root(gradients, hessians, sample)
        self.common_h = pairs.imag.item(root.rows[0]) if root.count >= MIN_ROWS else 0.0
        if root.H != root.count * self.common_h or (sample.pick(hessians) != sample.pick(hessians)[:1]).any():
            self.common_h = 0.0
        return pairs, root

    def subtract(self, parent: Histogram, child: Histogram) -> Histogram:
        parent.sums -= child.sums
        parent.count -= child.count
        return parent

    def histogram(self, pairs: Array, node: Node) -> Histogram:
        is_root = node.count == self.data.n_rows
        paired = node.count >= PAIRED_ROWS and self.data.codes.dtype == np.uint8
        if node.count < MIN_ROWS or not (paired or is_root or self.common_h):
            return super().histogram(pairs, node)
        rows = None if is_root else node.rows
        known = self.root_count if is_root else None
        counting = known is None and not self.common_h
        sums, count = (self.by_pairs if paired else self.by_columns)(Sample(rows).pick(pairs), rows, counting)
        if not counting:
            count = (sums.imag / self.common_h).astype(np.int64) if known is None else known.copy()
        if is_root:
            self.root_count = count.copy()
        return Histogram(sums, count)

    def by_columns(self, values: Array, rows: Array | None, counting: bool) -> tuple[Array, Array]:
        sums, count = np.zeros(self.data.n_slots, np.complex128), np.zeros(self.data.n_slots, np.int64)
        for start, column in zip(self.data.column_starts.tolist(), self.columns):
            _add(sums[start:], count[start:] if counting else None, column, values, rows)
        return sums, count

    def by_pairs(self, values: Array, rows: Array | None, counting: bool) -> tuple[Array, Array]:
        n_slots, starts = self.data.n_slots, self.data.column_starts.tolist()
        totals = np.zeros(n_slots + 256, np.complex128), np.zeros(n_slots + 256, np.int64)
        tables = np.zeros(256 * 256, np.complex128), np.zeros(256 * 256, np.int32)
        for i, column in enumerate(self.paired_columns):
            _add(tables[0], tables[1] if counting else None, column, values, rows)
            for table, total in zip(tables[: 1 + counting], totals):
                for axis, start in enumerate(starts[2 * i : 2 * i + 2]):
                    total[start : start + 256] += table.reshape(256, 256).sum(axis, table.dtype)
                table.fill(0)
        return totals[0][:n_slots], totals[1][:n_slots]

    @cached_property
    def columns(self) -> Array:
        """The columns that histograms are built from. With joint codes those are not `codes`."""
        data = self.data
        return data.codes if len(data.codes) == len(data.column_starts) else np.ascontiguousarray(data.by_row.T)

    @cached_property
    def paired_columns(self) -> list[Array]:
        pairs = zip(self.columns[::2], [*self.columns[1::2], np.uint8(0)])
        return [low + high * np.uint16(256) for low, high in pairs]


def _add(sums: Array, count: Array | None, column: Array, values: Array, rows: Array | None) -> None:
    for block in blocks(len(values)):
        codes = (column[block] if rows is None else column.take(rows[block])).astype(np.intp)
        np.add.at(sums, codes, values[block])
        if count is not None:
            np.add.at(count, codes, count.dtype.type(1))


class WideFinder(SplitFinder):
    def __init__(self, data: BinnedData, criterion: Criterion, scans: Scans) -> None:
        super().__init__(data, criterion, scans)
        firsts = scans.is_first.nonzero()[0]
        bounds = [*firsts[np.unique(firsts // SCAN_POSITIONS, return_index=True)[1]].tolist(), len(scans.slot)]
        arrays = scans.slot, scans.scan, scans.feature, scans.swept_left
        self.parts = [(a, Scans(*(each[a:b] for each in arrays))) for a, b in pairwise(bounds)]

    def best_candidate(self, node: Node) -> tuple[float, int, float, float, int] | None:
        found = (
            (start, SplitFinder(self.data, self.criterion, part).best_candidate(node)) for start, part in self.parts
        )
        return max(((b[0], start + b[1], *b[2:]) for start, b in found if b), key=lambda b: b[0], default=None)
