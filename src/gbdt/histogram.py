"""Histograms: all that the split search needs to know about a leaf.

For each bin, add up the leaf's rows that fall in it:

    G = Σ g        H = Σ h        count = Σ 1

A row is in exactly one child, so `parent = left + right`, bin by bin. Only the smaller child is
built from rows; its sibling is a subtraction.

>>> from gbdt.binning import BinnedData, Bins
>>> data = BinnedData([Bins(np.array([1.5, 2.5, 3.5]))], codes=np.array([[0, 1, 2, 3]]))
>>> pairs = exact_pairs(np.array([1.0, 1.0, -1.0, -1.0]), np.ones(4))
>>> parent = build_histogram(data, pairs, np.array([0, 1, 2, 3]))
>>> left = build_histogram(data, pairs, np.array([0, 1]))
>>> parent.G, (parent - left).H
(array([ 1.,  1., -1., -1.]), array([0., 0., 1., 1.]))

Floating-point sums normally depend on their order, and a subtraction leaves dust in empty bins.
Here neither happens, because g and h are first rounded to a grid on which every sum is exact.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gbdt.arrays import Array, Numbers, blocks
from gbdt.binning import BinnedData


@dataclass(eq=False)
class Histogram:
    """G, H and a row count for each slot. `sums` is G + iH: one complex addition updates both."""

    sums: Array
    count: Array

    @property
    def G(self) -> Array:
        return self.sums.real

    @property
    def H(self) -> Array:
        return self.sums.imag

    def __getitem__(self, slots: slice | Array) -> Histogram:
        return Histogram(self.sums[slots], self.count[slots])

    def __sub__(self, other: Histogram) -> Histogram:
        return Histogram(self.sums - other.sums, self.count - other.count)


def build_histogram(data: BinnedData, pairs: Array, rows: Array) -> Histogram:
    """Add each row's g + ih to its bin of every feature.

    For one feature this is `G = np.bincount(codes[rows], g[rows])`, and likewise for H and the count.
    The blocks and the two branches are only for speed.
    """
    sums, count = np.zeros(data.n_slots, np.complex128), np.zeros(data.n_slots, np.int64)
    for block in blocks(len(rows), 2**21 // (len(data.column_starts) + 64)):
        codes, values = data.by_row.take(rows[block], axis=0), pairs.take(rows[block])
        if len(values) < 2048:  # calls cost more than rows here, so treat all features in one call
            slots = (codes + data.column_starts).ravel()
            np.add.at(sums, slots, values.repeat(codes.shape[1]))
            np.add.at(count, slots, 1)
        else:
            for start, column in zip(data.column_starts.tolist(), codes.T):
                column = column.astype(np.intp)
                np.add.at(sums[start:], column, values)
                np.add.at(count[start:], column, 1)
    return Histogram(sums, count)


def exact_pairs(gradients: Array, hessians: Array) -> Array:
    """g + ih for each row, rounded so that any sum of rows, in any order, is exact."""
    pairs = np.empty(len(gradients), np.complex128)
    for values, rounded in (gradients, pairs.real), (hessians, pairs.imag):
        step = grid_step(float(np.abs(values).sum()), values.copy)
        for rows in blocks(len(values)):
            rounded[rows] = round_to_grid(values[rows], step)
    return pairs


def grid_step(total: float, values: Callable[[], Array]) -> float:
    """The power of two near 2^-52 of `total` = Σ |values|. Float64 holds 2^53 such steps exactly.

    The rest is fine print, which can wait.
    """
    if not total < 1e153:  # a gain squares this total
        raise ValueError(
            "gradients and Hessians must be finite, and must sum to less than 1e153: "
            "check the objective, the learning rate and the scale of the labels and weights"
        )
    # The last bits of `total` depend on the order of addition, so they must not pick the exponent.
    # The factor moves round totals off the boundary, and fsum settles the rare one that lands on it.
    mantissa, exponent = math.frexp(total * 1.0137)
    if total and not 0.500001 < mantissa < 0.999999:
        _, exponent = math.frexp(math.fsum(np.abs(values())) * 1.0137)
    return math.ldexp(1.0, max(exponent - 52, -1022))


def round_to_grid(values: Numbers, step: float) -> Numbers:
    return np.rint(values * (1 / step)) * step
