"""Binning: replace each value by the number of its bin, once, before any tree is grown.

A split can then fall only on a bin edge, so a feature offers at most `max_bin` - 1 thresholds
however many rows there are. Bins hold about equal numbers of rows, and NaN gets a bin of its own.

    code(x) = the number of edges below x

>>> x = np.array([1.0, 2.0, 3.0, 4.0])
>>> bins = find_bins(x, Params(min_data_in_bin=1))
>>> bins.edges, bins.encode(x)
(array([1.5, 2.5, 3.5]), array([0, 1, 2, 3]))
>>> find_bins(x).edges  # by default a bin stays open until it has three rows
array([3.5])
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from gbdt.arrays import Array, blocks
from gbdt.params import DEFAULTS, Params


@dataclass(frozen=True, eq=False)
class Bins:
    """One feature's bins. Bin i holds the values in (edges[i-1], edges[i]]; NaN comes last."""

    edges: Array
    has_missing: bool = False
    missing_type: ClassVar[str] = "NaN"

    @cached_property
    def missing(self) -> int:
        """The code of NaN. It exists even where training saw none, since new rows may bring one."""
        return len(self.edges) + 1

    @cached_property
    def size(self) -> int:
        """The number of bins in a histogram."""
        return self.missing + self.has_missing

    def encode(self, values: Array) -> Array:
        """Each value's code: `np.searchsorted(edges, values)`, but faster, as one binary search on all values."""
        levels = len(self.edges).bit_length()
        edges = np.full(2**levels, np.inf)
        edges[: len(self.edges)] = self.edges
        codes = np.zeros(len(values), np.intp)
        for level in reversed(range(levels)):
            codes += (edges[2**level - 1 :].take(codes) < values) * 2**level
        codes[np.isnan(values)] = self.missing
        return codes


def find_bins(values: Array, params: Params = DEFAULTS, has_missing: bool = False) -> Bins:
    """Choose a feature's bins. Pass `has_missing` if `values` is a sample that may have missed the NaNs."""
    distinct, counts = np.unique(np.asarray(values, np.float64), return_counts=True)
    return bins_from_counts(distinct, counts, params, has_missing)


def bins_from_counts(distinct: Array, counts: Array, params: Params, has_missing: bool = False) -> Bins:
    """As `find_bins`, from sorted distinct values and how often each occurs."""
    if len(distinct) and np.isnan(distinct[-1]):
        distinct, counts, has_missing = distinct[:-1], counts[:-1], True
    cuts = find_cuts(distinct, counts, params.max_bin - has_missing, params.min_data_in_bin)
    below, above, largest = distinct[cuts], distinct[cuts + 1], np.finfo(np.float64).max
    middle = np.clip(below, -largest, largest) / 2 + np.clip(above, -largest, largest) / 2
    middle[above == np.inf], middle[below == -np.inf] = largest, -largest  # only infinity is beyond these
    return Bins(np.where((below <= middle) & (middle < above), middle, below), has_missing)


def find_cuts(distinct: Array, counts: Array, max_bin: int, min_data_in_bin: int) -> Array:
    """Indexes of the values that end a bin.

    As in LightGBM, zero has a bin to itself, because sparse data is mostly zeros. The two signs share
    the others in proportion to their rows.
    """
    zero, positive = int(np.searchsorted(distinct, 0, "left")), int(np.searchsorted(distinct, 0, "right"))
    negative_rows, positive_rows = int(counts[:zero].sum()), int(counts[positive:].sum())
    cuts: list[int] = []
    if negative_rows and max_bin > 1:
        budget = max(1, int(negative_rows / (negative_rows + positive_rows) * (max_bin - 1)))
        cuts += [*_fill_bins(counts[:zero], budget, min_data_in_bin), zero - 1]
    budget = max_bin - 1 - len(cuts)
    if positive_rows and budget > 0:
        cuts += [positive + i for i in [-1, *_fill_bins(counts[positive:], budget, min_data_in_bin)]]
    return np.array(sorted(set(cuts) - {-1, len(distinct) - 1}), np.intp)


def _fill_bins(counts: Array, budget: int, min_data_in_bin: int) -> list[int]:
    """Walk up the values, and close each bin when it has its fair share of the rows that remain."""
    rows_before: Any = np.concatenate([[0], counts.cumsum()]).data  # a memoryview, which `bisect` reads fast
    crowded, cuts, start = len(counts) > budget, list[int](), 0
    big: list[int] = []  # values so common that each deserves a bin to itself
    if crowded:
        budget = max(1, min(budget, rows_before[-1] // min_data_in_bin))
        big = np.flatnonzero(counts >= rows_before[-1] / budget).tolist()
    rows_left, bins_left = rows_before[-1] - int(counts[big].sum()), budget - len(big)
    share = rows_left / bins_left if crowded and bins_left else math.inf if crowded else min_data_in_bin
    upcoming = iter(big)
    next_big = next(upcoming, len(counts))
    while len(cuts) < budget - 1:
        end = bisect_left(rows_before, rows_before[start] + share, start + 1) - 1
        if end >= next_big:  # close before the big value if the bin is half full, else after it
            end = next_big - (rows_before[next_big] - rows_before[start] >= max(1, share / 2))
        if end >= len(counts) - 1:
            break
        cuts.append(end)
        rows_left -= rows_before[min(end + 1, next_big)] - rows_before[start]
        if end == next_big:
            next_big = next(upcoming, len(counts))
        elif crowded:
            bins_left -= 1
            share = rows_left / bins_left if bins_left else math.inf
        start = end + 1
    return cuts


class BinnedData:
    """A table of bin codes, (features, rows).

    A histogram lays the bins of all features end to end. A position in it is a *slot*:
    bin b of feature f is slot `starts[f] + b`.
    """

    def __init__(self, bins: Sequence[Bins], codes: Array) -> None:
        self.bins, self.codes, self.n_rows = list(bins), codes, codes.shape[1]
        sizes = np.array([each.size for each in bins], np.intp)
        self.starts, self.n_slots = sizes.cumsum() - sizes, int(sizes.sum())
        self.column_starts = self.starts  # they differ once bundling stores several features in a column

    def slots(self, feature: int) -> slice:
        return slice(self.starts[feature], self.starts[feature] + self.bins[feature].size)

    def lookup(self, feature: int, by_bin: Array) -> tuple[Array, Array]:
        """(table, column), such that table[column] is `by_bin` of each row's bin."""
        return by_bin, self.codes[feature]

    @cached_property
    def by_row(self) -> Array:
        """The codes as (rows, features), so that a leaf fetches each of its rows in one read."""
        return np.ascontiguousarray(self.codes.T)


def bin_data(table: Array, params: Params = DEFAULTS, bins: Sequence[Bins] | None = None) -> BinnedData:
    """Bin a (rows, features) table, with the given bins or with bins found from the table."""
    bins = [find_bins(column, params) for column in table.T] if bins is None else bins
    codes = np.empty(table.shape[::-1], code_type(bins))
    for rows in blocks(len(table)):
        for feature, each in enumerate(bins):
            codes[feature, rows] = each.encode(table[rows, feature].astype(np.float64))
    return BinnedData(bins, codes)


def code_type(bins: Sequence[Bins]) -> type:
    return np.uint8 if all(max(each.missing, each.size - 1) < 256 for each in bins) else np.uint16
