"""Histograms for the Numba engine. G, H and the count are interleaved, so that one vector addition updates a bin."""

from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.data.packed import PackedData
from gbdt.fast import thresholds
from gbdt.fast.kernels.histograms import accumulate, combine, complete, remove
from gbdt.fast.layout import layout_of
from gbdt.fast.runtime.threads import TEAM
from gbdt.grower import Node


def aligned(length: int) -> Array:
    """Float64s that begin on a cache line, so that no bin straddles two."""
    memory = np.zeros(length + 8)
    return memory[-memory.ctypes.data % 64 // 8 :][:length]


class LaneHistogram:
    """A flat histogram, by slot. Iterating gives its G, H and count, as with `Sums`."""

    def __init__(self, n_slots: int, threads: int) -> None:
        self.lanes = aligned(4 * n_slots)
        self.G, self.H, self.count, _ = self.lanes.reshape(-1, 4).T
        self.n_slots = n_slots
        self.threads = threads
        self.unbuilt: tuple[Array, ...] = ()  # if it has not been added up yet: what `remove` needs in its place

    def __iter__(self) -> Any:
        return iter((self.G, self.H, self.count))

    def __sub__(self, other: LaneHistogram) -> LaneHistogram:
        """In place: the parent is never needed again."""
        if other.unbuilt:
            remove(self.lanes, *other.unbuilt)
        else:
            combine(TEAM.board, TEAM.parts(self.n_slots, self.threads), self.lanes, other.lanes, -1.0)
        return self


class Histograms:
    """Builds them from `pairs`, the current tree's exact g and h. Each tree uses the same memory again."""

    def __init__(self, data: PackedData, threads: int) -> None:
        layout = layout_of(data)
        listed = data.listed_by_row if data.listed else (np.zeros(1, np.int64), np.zeros(0, np.uint32))
        addresses = np.empty((threads, len(layout.spans) + 16), np.int64)
        self.threads = threads
        self.n_slots = layout.n_slots
        self.pairs = aligned(2 * data.n_rows)
        self.spare = aligned(4 * layout.n_slots * (threads - 1))
        self.fixed = self.spare, addresses, layout.by_row, layout.spans, *listed
        self.cells_per_row = layout.by_row.shape[1] + len(listed[1]) / data.n_rows + 2  # and the row itself
        self.folds = layout.folds
        self.implied = data.implied
        self.has_derived_bins = len(self.folds) + len(self.implied) > 0
        self.by_row = layout.by_row
        self.spans = layout.spans
        self.few_rows = 0 if self.has_derived_bins else self.n_slots / self.cells_per_row / thresholds.SLOTS_PER_CELL
        self.pool: list[LaneHistogram] = []
        self.in_use = 0

    def build(self, node: Node) -> LaneHistogram:
        """A few rows are quicker to subtract one by one, and may never be searched. So they wait for `fill`."""
        if self.in_use == len(self.pool):
            self.pool.append(LaneHistogram(self.n_slots, self.threads))
        out = self.pool[self.in_use]
        self.in_use += 1
        if len(node.rows) < self.few_rows:
            out.unbuilt = self.pairs, node.rows, self.by_row, self.spans
        else:
            self.fill(out, node)
        return out

    def fill(self, out: LaneHistogram, node: Node) -> None:
        out.unbuilt = ()
        n_slots = self.n_slots
        cells = len(node.rows) * self.cells_per_row
        parts = TEAM.parts(cells + n_slots, self.threads)
        by_rows = parts > 1 and cells > thresholds.CELLS_PER_SLOT * n_slots * parts
        accumulate(TEAM.board, parts, out.lanes, by_rows, self.pairs, node.rows, *self.fixed)
        if by_rows:
            combine(TEAM.board, parts, out.lanes, self.spare[: 4 * n_slots * (parts - 1)], 1.0)
        if self.has_derived_bins:
            G, H, count = node.sums
            parts = parts if len(self.implied) > thresholds.IMPLIED_BINS else 1
            complete(TEAM.board, parts, (out.lanes, G, H, float(count), self.folds, self.implied))
