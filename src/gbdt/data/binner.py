"""One feature's bins, of the kind that the parameters and the column call for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import BinEdges, Bins, bin_edges, find_bins
from gbdt.fine_print.edges import equal_count_edges, rows_to_bin_on
from gbdt.params import MAX_BIN, Params
from gbdt.techniques.categorical import CategoryBins, find_category_bins
from gbdt.techniques.missing import MissingIsZero, ZeroIsMissing


class Values(NamedTuple):
    """A feature in the rows that choose the bins: the values that are stored, and a sparse column's other zeros."""

    stored: Array
    n_zeros: int = 0

    def counted(self) -> tuple[Array, Array]:
        """The distinct values, sorted, with NaN last, and how often each occurs.

        This takes a third of `np.unique`'s time on the short columns of a sparse table.
        """
        values = np.append(self.stored, 0) if self.n_zeros else self.stored.copy()
        values.sort()
        is_first = np.ones(len(values) + 1, np.bool_)
        is_first[1:-1] = values[1:] != values[:-1]
        is_first[values.searchsorted(values.dtype.type("nan")) + 1 : -1] = False
        starts = is_first.nonzero()[0]
        distinct = values.take(starts[:-1]).astype(np.float64, copy=False)
        counts = starts[1:] - starts[:-1]
        if self.n_zeros:
            counts[distinct.searchsorted(0)] += self.n_zeros - 1
        return distinct, counts

    def span(self) -> tuple[float, float]:
        """The lowest and the highest value that is not NaN, or NaN."""
        zero = 0.0 if self.n_zeros else np.nan
        return float(np.fmin.reduce(self.stored, initial=zero)), float(np.fmax.reduce(self.stored, initial=zero))


class Binner:
    def __init__(self, params: Params, bin_edges: BinEdges = bin_edges) -> None:
        self.params = params
        self.bin_edges = bin_edges

    def sample(self, n_rows: int) -> Array | slice:
        return rows_to_bin_on(n_rows, self.params)

    def categorical(self, values: Values, params: Params) -> CategoryBins:
        return find_category_bins(*values.counted(), params)

    def numeric(self, values: Values, params: Params, has_missing: bool) -> Bins:
        kind, values, has_missing = _as_read(values, params, has_missing)
        if kind is ZeroIsMissing and params.max_bin < MAX_BIN:  # the missing bin is zero's, which is set aside anyway
            params = replace(params, max_bin=params.max_bin + 1)
        bins = find_bins(values.stored, params, has_missing, self.with_zeros(values.n_zeros))
        return bins if kind is Bins else kind(bins.edges, bins.has_missing)

    def given(self, values: Values, edges: Sequence[float], has_missing: bool) -> Bins:
        if len(edges) >= MAX_BIN - 1 or not np.isfinite(edges).all() or (np.diff(edges) <= 0).any():
            raise ValueError(f"bin_edges must be finite, rising and fewer than {MAX_BIN - 1}, not {edges[:10]}")
        kind, values, has_missing = _as_read(values, self.params, has_missing)
        return kind(np.array(edges, np.float64), has_missing or bool(np.isnan(values.stored).any()))

    def with_zeros(self, n_zeros: int) -> BinEdges:
        """`bin_edges` for a column with this many zeros beside its stored values."""
        if not n_zeros:
            return self.bin_edges
        if self.bin_edges is not bin_edges:
            return lambda stored, params: self.bin_edges(np.append(stored, np.zeros(n_zeros)), params)
        return lambda stored, params: equal_count_edges(
            *Values(stored, n_zeros).counted(), params.max_bin, params.min_data_in_bin
        )


def _as_read(values: Values, params: Params, has_missing: bool) -> tuple[type[Bins], Values, bool]:
    """The kind of bins, the values as that kind reads them, and whether it must have a missing bin."""
    if not params.use_missing:
        return MissingIsZero, Values(MissingIsZero.read(values.stored), values.n_zeros), False
    if params.zero_as_missing:
        return ZeroIsMissing, Values(ZeroIsMissing.read(values.stored)), True
    return Bins, values, has_missing
