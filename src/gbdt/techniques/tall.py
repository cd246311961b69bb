"""Shortcuts for the NumPy engine's histograms of many rows, where each `np.add.at` saved is worth some set-up.

- With all rows the counts are the same in every tree, so they are counted once.
- Two one-byte codes read as one two-byte code: one addition serves both columns, and each column's
  bins are then sums over a 256 × 256 table. Summing that table pays from about 100,000 rows.
"""

from functools import cached_property

import numpy as np

from gbdt.arrays import Array, blocks
from gbdt.engine import Engine
from gbdt.histogram import Histogram
from gbdt.split import Node

MIN_ROWS, PAIRED_ROWS = 5000, 100_000


class TallEngine(Engine):
    root_count: Array | None = None

    def histogram(self, pairs: Array, node: Node) -> Histogram:
        data, is_root = self.data, node.count == self.data.n_rows
        paired = node.count >= PAIRED_ROWS and data.codes.dtype == np.uint8
        if not (paired or (is_root and node.count >= MIN_ROWS)):
            return super().histogram(pairs, node)
        known = self.root_count if is_root else None
        sums, count = np.zeros(data.n_slots + 256, np.complex128), np.zeros(data.n_slots + 256, np.int64)
        values, starts = pairs if is_root else pairs.take(node.rows), data.column_starts.tolist()
        for c in range(0, len(starts), 1 + paired):
            own = starts[c : c + 1 + paired]
            column = self.paired_columns[c // 2] if paired else self.columns[c]
            into = [self.pair_sums, self.pair_count] if paired else [sums[own[0] :], count[own[0] :]]
            for rows in blocks(node.count):
                codes = (column[rows] if is_root else column.take(node.rows[rows])).astype(np.intp)
                np.add.at(into[0], codes, values[rows])
                if known is None:
                    np.add.at(into[1], codes, into[1].dtype.type(1))
            for table, out in zip(into, [sums, count] if known is None else [sums]) if paired else ():
                for axis, start in enumerate(own):
                    out[start : start + 256] += table.reshape(256, 256).sum(axis, table.dtype)
                table.fill(0)
        if is_root:
            self.root_count = count = count if known is None else known
        return Histogram(sums[: data.n_slots], count[: data.n_slots].copy())

    @cached_property
    def columns(self) -> Array:
        """The columns that histograms are built from. With joint codes those are not `codes`."""
        data = self.data
        return data.codes if len(data.codes) == len(data.column_starts) else np.ascontiguousarray(data.by_row.T)

    @cached_property
    def paired_columns(self) -> list[Array]:
        pairs = zip(self.columns[::2], [*self.columns[1::2], np.uint8(0)])
        return [low + high * np.uint16(256) for low, high in pairs]

    @cached_property
    def pair_sums(self) -> Array:
        return np.zeros(256 * 256, np.complex128)

    @cached_property
    def pair_count(self) -> Array:
        return np.zeros(256 * 256, np.int32)
