"""Histograms: all that the search for a split needs to know about a leaf.

For each feature and each of its bins, add up the leaf's rows that fall in that bin:

    G = Σ g        H = Σ h        count = Σ 1

A row is in exactly one child, so `parent = left + right`, bin by bin. Only the smaller child is
built from rows; its sibling is a subtraction.

>>> codes = np.array([[0], [1], [2], [3]])
>>> g = np.array([1.0, 1.0, -1.0, -1.0])
>>> h = np.ones(4)
>>> parent = build_histogram(codes, g, h, n_bins=4)
>>> left = build_histogram(codes[:2], g[:2], h[:2], n_bins=4)
>>> parent - left
Sums(G=array([[ 0.,  0., -1., -1.]]), H=array([[0., 0., 1., 1.]]), count=array([[0, 0, 1, 1]]))

Floating-point sums normally depend on their order, and a subtraction leaves dust in empty bins.
Here neither happens, because g and h are first rounded to a grid on which every sum is exact.

>>> a, b, c = 0.1, 0.2, 0.3
>>> (a + b) + c == a + (b + c)
False
>>> a, b, c = make_exact(np.array([a, b, c])).tolist()
>>> (a + b) + c == a + (b + c)
True
"""

from typing import Any, NamedTuple

import numpy as np

from gbdt.arrays import Array, Numbers
from gbdt.fine_print.grid import grid_step, round_to_grid


class Sums(NamedTuple):
    """G, H and the count of some rows: a node, or one side of a split.

    With three arrays in place of three numbers, it is many sets of rows at once, as in a histogram.
    """

    G: Numbers
    H: Numbers
    count: Numbers

    def __add__(self, other: Sums) -> Sums:  # type: ignore[override]
        return Sums(self.G + other.G, self.H + other.H, self.count + other.count)

    def __sub__(self, other: Sums) -> Sums:
        return Sums(self.G - other.G, self.H - other.H, self.count - other.count)

    def cumsum(self) -> Sums:
        """For each feature and bin: the sums of all bins up to and including it."""
        return Sums(self.G.cumsum(axis=1), self.H.cumsum(axis=1), self.count.cumsum(axis=1))

    def at(self, index: Any) -> Sums:
        """The same part of each of the three arrays."""
        return Sums(self.G[index], self.H[index], self.count[index])

    def item(self, *index: Any) -> Sums:
        """One entry of each, as Python numbers."""
        return Sums(self.G.item(index), self.H.item(index), int(self.count.item(index)))


def build_histogram(codes: Array, gradients: Array, hessians: Array, n_bins: int) -> Sums:
    """From a leaf's rows, with `codes` of (rows, features), to three arrays of (features, n_bins)."""
    G = []
    H = []
    count = []
    for column in codes.T:
        bins = column.astype(np.intp)  # bincount would convert them each time
        G.append(np.bincount(bins, gradients, n_bins))
        H.append(np.bincount(bins, hessians, n_bins))
        count.append(np.bincount(bins, None, n_bins))
    return Sums(np.array(G), np.array(H), np.array(count))


def make_exact(values: Array) -> Array:
    """Round to multiples of a step so fine that only the last bit of the total would notice.

    Any sum of the results is a whole number of steps, and small enough for a float to hold exactly.
    """
    return round_to_grid(values, grid_step(values))
