"""The NumPy engine for packed data. It calls the core on one rectangle for each class of width.

Its histograms are flat, by slot, with one more slot at the end that stays empty and pads the rectangles.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gbdt.arrays import Array, blocks
from gbdt.data.packed import PackedData
from gbdt.engine import Block, Engine, Search, of_rows
from gbdt.fast import thresholds
from gbdt.fast.layout import Layout, joints_of
from gbdt.grower import Node
from gbdt.histogram import Sums, build_histogram


def width_classes(widths: Array) -> list[Array]:
    """Indexes, in groups of similar width. A new group begins once it would save enough padding."""
    if widths.max(initial=0) * len(widths) - widths.sum() < thresholds.RECTANGLE_BINS:
        return [np.arange(len(widths))] if len(widths) else []
    distinct = np.unique(widths)
    savings = (distinct[-1] - distinct) * np.sort(widths).searchsorted(distinct, "right")
    if savings.max() < thresholds.RECTANGLE_BINS:
        return [np.arange(len(widths))]
    is_narrow = widths <= distinct[savings.argmax()]
    halves = [is_narrow.nonzero()[0], (~is_narrow).nonzero()[0]]
    return [half[group] for half in halves for group in width_classes(widths[half])]


class Rectangle(NamedTuple):
    """Some features or columns, and the slot of each of their bins."""

    members: Array
    slots: Array


def rectangles(members: Array, starts: Array, widths: Array, empty_slot: int, spare: int) -> list[Rectangle]:
    result = []
    for group in width_classes(widths):
        bins = np.arange(widths[group].max() + spare)
        slots = np.where(bins < widths[group, None], starts[group, None] + bins, empty_slot)
        result.append(Rectangle(members[group], slots))
    return result


class Columns(NamedTuple):
    """The codes and the slots of each class of columns, and which features' slots each joint slot is part of."""

    classes: list[tuple[Array, Array]]
    n_slots: int
    joint_slots: Array
    own_slots: Array


class PackedEngine(Engine):
    data: PackedData
    from_seam = False

    def __init__(self, data: PackedData, search: Search) -> None:
        super().__init__(data, search)

    @cached_property
    def of_features(self) -> list[Rectangle]:
        """A spare column stands for NaN where a feature has no bin for it."""
        data = self.data
        usable = (data.sizes > 1).nonzero()[0]
        return rectangles(usable, data.starts[usable], data.sizes[usable], data.n_slots, spare=1)

    @cached_property
    def of_columns(self) -> Columns:
        joints = joints_of(self.data)
        saved = sum(map(len, joints)) - len(joints)
        layout = Layout(self.data, joints if saved >= thresholds.JOINT_COLUMNS else [])
        starts, ends = layout.spans[:-1].T
        found = rectangles(np.arange(len(starts)), starts, ends - starts, self.data.n_slots, spare=0)
        classes = [(layout.by_row.T[each.members], each.slots) for each in found]
        return Columns(classes, layout.n_slots, *layout.folds.T.copy())

    def histogram(self, node: Node, gradients: Array, hessians: Array) -> Sums:
        classes, n_slots, joint_slots, own_slots = self.of_columns
        size = self.data.n_slots + 1
        histogram = Sums(np.zeros(n_slots), np.zeros(n_slots), np.zeros(n_slots))
        g = of_rows(gradients, node.rows)
        h = of_rows(hessians, node.rows)
        for columns, slots in classes:
            built = build_histogram(of_rows(columns, node.rows).T, g, h, slots.shape[1])
            for flat, rectangle in zip(histogram, built):
                flat[slots] = rectangle
        if len(joint_slots):
            folded = Sums(*(np.bincount(own_slots, flat.take(joint_slots), size) for flat in histogram))
            histogram = histogram.at(slice(size)) + folded
        if self.data.listed:
            histogram = self.with_listed_cells(histogram, node.rows, gradients, hessians)
        if len(self.data.implied):
            starts, ends, defaults = self.data.implied.T
            for flat, total in zip(histogram, node.sums):
                flat[defaults] = 0
                flat[defaults] = total - np.add.reduceat(flat[: ends[-1]], starts)
        return histogram

    def with_listed_cells(self, histogram: Sums, rows: Array, gradients: Array, hessians: Array) -> Sums:
        """All listed cells are one long feature, whose codes are slots."""
        bounds, all_slots = self.data.listed_by_row
        size = len(histogram.G)
        for part in blocks(len(rows), max(2**16, size) * len(bounds) // (len(all_slots) + 1)):
            first = bounds.take(rows[part])
            lengths = bounds[1:].take(rows[part]) - first
            ends = lengths.cumsum()
            slots = all_slots.take(np.arange(ends[-1]) + (first - ends + lengths).repeat(lengths))
            g = gradients.take(rows[part]).repeat(lengths)
            h = hessians.take(rows[part]).repeat(lengths)
            histogram += build_histogram(slots[:, None], g, h, size).at(0)
        return histogram

    def blocks(self, histogram: Sums) -> list[Block]:
        return [
            Block(features, Sums(*(flat.take(slots) for flat in histogram)), self.data.missing_bins.take(features))
            for features, slots in self.of_features
        ]

    def look_up(self, rows: Array, feature: int, by_bin: Array) -> Array:
        table, column = self.data.lookup(feature, by_bin)
        return table.take(column.take(rows))
