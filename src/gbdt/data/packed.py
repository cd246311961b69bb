"""Packed data: for tables that one rectangle of codes, or of histogram bins, would mostly fill with nothing.

A histogram lays the bins of all features end to end. A position in it is a *slot*: bin b of feature f is
slot `starts[f] + b`. And a sparse feature stores only the cells outside its *default* bin, the one that
most rows are in. That bin needs no rows at all:

    default bin = the leaf's totals - the feature's other bins

which is exact, like every sum here. Time and memory then follow the stored cells, not rows × features.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import BinnedData, Bins
from gbdt.fine_print.edges import code_type
from gbdt.limits import MAX_UNPACKED_CELLS, check_limit
from gbdt.techniques.bundling import find_bundles


class Cells(NamedTuple):
    """One feature: the rows outside its default bin, ascending, and their codes."""

    default: int
    rows: Array
    codes: Array

    @classmethod
    def of(cls, codes: Array, default: int) -> Cells:
        rows = (codes != default).nonzero()[0]
        return cls(default, rows.astype(np.uint32), codes.take(rows))


class PackedData(BinnedData):
    """Binned data in two parts: full `columns`, one for each dense feature or bundle, and lists for the rest.

    `features` has all of each feature's codes, or its `Cells`. Sparse features are bundled if `bundle` is true,
    and a bundle gets a column if it is set in at least the share `min_fill` of the rows.
    """

    def __init__(
        self,
        bins: Sequence[Bins],
        features: Sequence[Array | Cells] | Array,
        n_rows: int,
        bundle: bool,
        min_fill: float,
    ) -> None:
        self.params = None
        self.bins = list(bins)
        self.n_rows = n_rows
        self.missing_bins = np.array([each.missing for each in bins])
        self.sizes = np.array([each.size for each in bins])
        self.n_bins = int(self.sizes.max()) + 1
        self.dtype = code_type(bins)
        cells = {f: each for f, each in enumerate(features) if isinstance(each, Cells)}
        self.defaults = np.array([cells[f].default if f in cells else -1 for f in range(len(bins))], np.intp)
        self.widths = self.sizes.tolist()
        for f, each in cells.items():  # rows that took no part in binning may hold a first NaN
            self.widths[f] = max(self.widths[f], each.default + 1, int(each.codes.max(initial=0)) + 1)

        groups = [[f] for f in cells]
        if bundle and cells:
            rows_set = {f: each.rows for f, each in cells.items()}
            groups = find_bundles(rows_set, self.widths, n_rows, np.iinfo(self.dtype).max + 1)
        self.bundles = [group for group in groups if sum(len(cells[f].rows) for f in group) >= min_fill * n_rows]
        self.members = [[f] for f in range(len(bins)) if f not in cells] + self.bundles  # of each column
        self.column_of = {f: c for c, members in enumerate(self.members) for f in members}
        self.listed = {f: each for f, each in cells.items() if f not in self.column_of}
        self._number_slots()
        self.columns = features if isinstance(features, np.ndarray) else self._columns(features)

    def _number_slots(self) -> None:
        order = np.array([*self.column_of, *self.listed], np.intp)  # a bundle's slots are adjacent
        widths = np.array(self.widths, np.intp)
        self.starts = np.empty(len(widths), np.intp)
        self.starts[order] = widths[order].cumsum() - widths[order]
        self.n_slots = int(widths.sum())
        ends = self.starts + widths
        # For each column: its first slot and its end. For each sparse feature: those, and its default slot.
        self.spans = np.array([(self.starts[each[0]], ends[each[-1]]) for each in self.members], np.intp).reshape(-1, 2)
        sparse = order[self.defaults[order] >= 0]
        self.implied = np.column_stack([self.starts, ends, self.starts + self.defaults])[sparse]

    def _columns(self, features: Sequence[Array | Cells]) -> Array:
        columns: Array = np.empty((len(self.members), self.n_rows), self.dtype)
        for column, members in zip(columns, self.members):
            first = features[members[0]]
            # Rows with nothing set go to the first feature's default bin, which is worked out afresh anyway.
            column[:] = first.default if isinstance(first, Cells) else first
            for f in members:
                if isinstance(cells := features[f], Cells):
                    column[cells.rows] = cells.codes + self.offset(f)
        return columns

    def offset(self, feature: int) -> int:
        """Where the feature's codes begin in its column."""
        return int(self.starts[feature] - self.spans[self.column_of[feature], 0])

    def lookup(self, feature: int, by_bin: Array) -> tuple[Array, Array]:
        """(table, column), such that table[column] is `by_bin` of each row's bin."""
        if feature in self.listed:
            cells = self.listed[feature]
            column: Array = np.full(self.n_rows, cells.default, self.dtype)
            column[cells.rows] = cells.codes
            return by_bin, column
        table = by_bin
        if self.defaults[feature] >= 0:  # every other code in its bundle means "default"
            width = self.widths[feature]
            table = np.full(np.iinfo(self.dtype).max + 1, by_bin[self.defaults[feature]])
            table[self.offset(feature) :][:width] = by_bin[:width]
        return table, self.columns[self.column_of[feature]]

    @cached_property
    def codes(self) -> Array:  # type: ignore[override]
        """Unpacked, for an engine that needs the plain rectangle."""
        remedy = "A histogram of your own needs them all: give it a smaller table."
        check_limit(self.n_rows * len(self.bins), MAX_UNPACKED_CELLS, "rows × features", remedy)
        codes: Array = np.empty((self.n_rows, len(self.bins)), self.dtype, order="F")
        for feature, bins in enumerate(self.bins):
            table, column = self.lookup(feature, np.arange(bins.size + 1))
            codes[:, feature] = table.take(column)
        return codes

    @cached_property
    def listed_by_row(self) -> tuple[Array, Array]:
        """(bounds, slots): the listed cells of row r are slots[bounds[r]:bounds[r + 1]]."""
        bounds = np.zeros(self.n_rows + 1, np.int64)
        for cells in self.listed.values():
            bounds[1:][cells.rows] += 1
        bounds = bounds.cumsum()
        slots = np.empty(bounds[-1], np.uint32)
        free = bounds[:-1].copy()
        for f, cells in self.listed.items():
            slots[free[cells.rows]] = cells.codes + self.starts[f]
            free[cells.rows] += 1
        return bounds, slots

    @cached_property
    def n_cells(self) -> int:
        return self.columns.size + sum(len(cells.rows) for cells in self.listed.values())
