"""Sparse data: store, and add up, only the cells that are outside their feature's default bin.

The default bin is the one that most rows are in, usually zero's. It needs no rows at all:

    default bin = the leaf's totals - the feature's other bins

which is exact, like every sum here. Time and memory then follow the stored cells, not rows × features.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array, blocks
from gbdt.binning import BinnedData, Bins, code_type
from gbdt.histogram import Histogram
from gbdt.split import Node
from gbdt.techniques.bundling import find_bundles
from gbdt.techniques.joint import find_joints, join_codes, split_codes
from gbdt.techniques.tuned import TunedEngine

MIN_FILL = 0.15  # a bundle set in fewer rows than this is cheaper as lists than as a full column


class Cells(NamedTuple):
    """One feature: the rows outside its default bin, ascending, and their codes."""

    default: int
    rows: Array
    codes: Array

    @classmethod
    def of(cls, codes: Array, default: int) -> Cells:
        rows = (codes != default).nonzero()[0]
        return cls(default, rows.astype(np.uint32), codes.take(rows))


class SparseData(BinnedData):
    """Binned data in two parts: full columns in `codes`, one for each bundle, and lists for the rest.

    A feature is given either as all of its codes, or as `Cells`.
    """

    def __init__(self, bins: Sequence[Bins], features: Sequence[Array | Cells], n_rows: int, bundle: bool) -> None:
        self.bins, self.n_rows, dtype = list(bins), n_rows, code_type(bins)
        cells = {f: each for f, each in enumerate(features) if isinstance(each, Cells)}
        self.defaults = np.array([cells[f].default if f in cells else -1 for f in range(len(bins))], np.intp)
        self.widths = [each.size for each in bins]
        for f, each in cells.items():  # rows that took no part in binning may hold a first NaN
            self.widths[f] = max(self.widths[f], each.default + 1, int(each.codes.max(initial=0)) + 1)

        groups = [[f] for f in cells]
        if bundle:
            rows_set = {f: each.rows for f, each in cells.items()}
            groups = find_bundles(rows_set, self.widths, n_rows, np.iinfo(dtype).max + 1)
        self.bundles = [g for g in groups if sum(len(cells[f].rows) for f in g) >= MIN_FILL * n_rows]
        columns = [[f] for f in range(len(bins)) if f not in cells] + self.bundles
        self.column_of = {f: c for c, column in enumerate(columns) for f in column}
        self.listed = {f: each for f, each in cells.items() if f not in self.column_of}

        self.slot_order = np.array([*self.column_of, *self.listed], np.intp)  # a bundle's slots are adjacent
        widths = np.array(self.widths, np.intp)[self.slot_order]
        self.starts, self.n_slots = np.empty(len(bins), np.intp), int(widths.sum())
        self.starts[self.slot_order] = widths.cumsum() - widths
        self.first_slots = self.starts[[column[0] for column in columns]]

        self.codes = np.empty((len(columns), n_rows), dtype)
        for codes, column in zip(self.codes, columns):
            # Rows with nothing set go to the first feature's default bin, which is recomputed anyway.
            codes[:] = cells[column[0]].default if column[0] in cells else features[column[0]]
            for f in filter(cells.__contains__, column):
                codes[cells[f].rows] = cells[f].codes + self.offset(f)

        # For histograms, features with few bins may share a column too. Its slots follow all the others.
        sizes = {f: self.widths[f] for f in range(len(bins)) if f not in cells}
        self.joints = find_joints(sizes, n_rows)
        joined = {f for joint in self.joints for f in joint}
        self.single = [c for c, column in enumerate(columns) if column[0] not in joined]
        ends = self.starts + self.widths
        spans: list[tuple[Any, Any]] = [(self.starts[columns[c][0]], ends[columns[c][-1]]) for c in self.single]
        listed_span, folds = (ends[columns[-1][-1]] if columns else 0, self.n_slots), [np.empty((0, 2), np.intp)]
        for joint in self.joints:
            by_feature = split_codes([sizes[f] for f in joint])
            spans.append((self.n_slots, self.n_slots + by_feature.shape[1]))
            folds += [
                np.column_stack([np.arange(*spans[-1]), self.starts[f] + own]) for f, own in zip(joint, by_feature)
            ]
            self.n_slots = spans[-1][1]
        self.spans, self.folds = np.array([*spans, listed_span], np.intp), np.concatenate(folds)
        self.column_starts = self.spans[:-1, 0].copy()
        implied = self.slot_order[self.defaults[self.slot_order] >= 0]
        self.implied = np.column_stack([self.starts, ends, self.starts + self.defaults])[implied]

    @cached_property
    def by_row(self) -> Array:
        table = np.empty((self.n_rows, len(self.column_starts)), self.codes.dtype)
        for rows in blocks(self.n_rows):
            codes = self.codes[:, rows]
            joint = [
                join_codes([codes[self.column_of[f]] for f in each], [self.widths[f] for f in each])
                for each in self.joints
            ]
            table[rows] = np.vstack([codes[self.single], *joint]).T
        return table

    def offset(self, feature: int) -> int:
        """Where the feature's codes begin in its column."""
        return int(self.starts[feature] - self.first_slots[self.column_of[feature]])

    def lookup(self, feature: int, by_bin: Array) -> tuple[Array, Array]:
        if feature in self.listed:
            cells = self.listed[feature]
            column = np.full(self.n_rows, cells.default, self.codes.dtype)
            column[cells.rows] = cells.codes
            return by_bin, column
        if self.defaults[feature] >= 0:  # every other code in its bundle means "default"
            own, width = by_bin, self.widths[feature]
            by_bin = np.full(np.iinfo(self.codes.dtype).max + 1, own[self.defaults[feature]])
            by_bin[self.offset(feature) :][:width] = own[:width]
        return by_bin, self.codes[self.column_of[feature]]

    @cached_property
    def listed_by_row(self) -> tuple[Array, Array]:
        """(bounds, slots): the listed cells of row r are slots[bounds[r]:bounds[r + 1]]."""
        bounds = np.zeros(self.n_rows + 1, np.int64)
        for cells in self.listed.values():
            bounds[1:][cells.rows] += 1
        bounds = bounds.cumsum()
        slots, free = np.empty(bounds[-1], np.uint32), bounds[:-1].copy()
        for f, cells in self.listed.items():
            slots[free[cells.rows]] = cells.codes + self.starts[f]
            free[cells.rows] += 1
        return bounds, slots


class SparseEngine(TunedEngine):
    data: SparseData

    def histogram(self, pairs: Array, node: Node) -> Histogram:
        histogram = super().histogram(pairs, node)
        bounds, all_slots = self.data.listed_by_row
        for block in blocks(node.count if len(all_slots) else 0, 2**16 * len(bounds) // (len(all_slots) + 1)):
            rows = node.rows[block]
            first = bounds.take(rows)
            lengths = bounds[1:].take(rows) - first
            ends = lengths.cumsum()
            slots = all_slots.take(np.arange(ends[-1]) + (first - ends + lengths).repeat(lengths)).astype(np.intp)
            np.add.at(histogram.sums, slots, pairs.take(rows).repeat(lengths))
            np.add.at(histogram.count, slots, 1)
        (source, target), (starts, ends, defaults) = self.data.folds.T, self.data.implied.T
        for values, total in (histogram.sums, complex(node.G, node.H)), (histogram.count, node.count):
            np.add.at(values, target, values.take(source))
            if len(defaults):
                values[defaults] = 0
                values[defaults] = total - np.add.reduceat(values[: ends[-1]], starts)
        return histogram
