"""Binning: replace each value by the number of its bin, its *code*, once, before any tree is grown.

A split can then fall only on a bin edge, so a feature offers at most `max_bin` - 1 thresholds
however many rows there are. Bins hold about equal numbers of rows, and NaN gets a bin of its own.

    code(x) = the number of edges below x

>>> x = np.array([1.0, 2.0, 3.0, 4.0])
>>> bins = find_bins(x, Params(min_data_in_bin=1))
>>> bins.edges, bins.encode(x)
(array([1.5, 2.5, 3.5]), array([0, 1, 2, 3]))
>>> find_bins(x).edges  # by default a bin closes at three rows, and the last gets what is left
array([3.5])
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from gbdt.arrays import Array
from gbdt.fine_print.alone import refuse_binning_techniques
from gbdt.fine_print.edges import code_type, equal_count_edges, rows_to_bin_on
from gbdt.params import DEFAULTS, Params

type BinEdges = Callable[[Array, Params], Array]


@dataclass(frozen=True, eq=False)
class Bins:
    """One feature's bins. Bin i holds the values in (edges[i-1], edges[i]], and NaN's bin comes after those."""

    edges: Array
    has_missing: bool = False  # did the training rows have a NaN?
    missing_type: ClassVar[str] = "NaN"  # what counts as missing

    @cached_property
    def missing(self) -> int:
        """The code of NaN. It exists even where training saw none, since new rows may bring one."""
        return len(self.edges) + 1

    @cached_property
    def size(self) -> int:
        """The number of bins that the training rows use."""
        return self.missing + 1 if self.has_missing else self.missing

    def encode(self, values: Array) -> Array:
        codes = np.searchsorted(self.edges, values)
        codes[np.isnan(values)] = self.missing
        return codes

    def threshold(self, bin: Any) -> float:
        """The upper edge of a bin."""
        return self.edges.item(bin) if bin < len(self.edges) else np.inf

    def goes_left(self, bin: Any, missing_left: bool) -> Array:
        """For each code: does it go left, at a split that sends the bins up to `bin` left?"""
        answers = np.zeros(self.size + 1, np.bool_)  # with room for NaN's code
        answers[: bin + 1] = True
        answers[self.missing] = missing_left
        return answers


def bin_edges(values: Array, params: Params = DEFAULTS) -> Array:
    """Edges midway between neighbouring values, with about equally many rows in each of at most `max_bin` bins."""
    distinct, counts = np.unique(values, return_counts=True)
    return equal_count_edges(distinct, counts, params.max_bin, params.min_data_in_bin)


def find_bins(
    values: Array, params: Params = DEFAULTS, has_missing: bool = False, bin_edges: BinEdges = bin_edges
) -> Bins:
    """Choose a feature's bins. Pass `has_missing` if `values` is a sample that may have missed the NaNs."""
    is_missing = np.isnan(values)
    if not has_missing and not is_missing.any():
        return Bins(bin_edges(values, params))
    bins_for_numbers = params.max_bin - 1  # NaN takes one
    if bins_for_numbers == 1:
        return Bins(np.empty(0), has_missing=True)
    edges = bin_edges(values.compress(~is_missing), replace(params, max_bin=bins_for_numbers))
    return Bins(edges, has_missing=True)


class BinnedData:
    """A table as `codes`, (rows, features), with each feature's `bins`."""

    def __init__(self, bins: Sequence[Bins], codes: Array, params: Params | None = None) -> None:
        self.params = params  # those that chose the bins, if any did
        self.bins = list(bins)
        self.codes = codes
        self.n_rows = len(codes)
        self.missing_bins = np.array([each.missing for each in bins])
        self.n_bins = max(each.size for each in bins) + 1  # enough for every feature's codes


def bin_data(table: Array, params: Params = DEFAULTS, bins: Sequence[Bins] | None = None) -> BinnedData:
    """Bin a table, (rows, features), with the given bins or with bins found from the table."""
    chosen_by = params if bins is None else None
    if bins is None:
        refuse_binning_techniques(params)
        rows = rows_to_bin_on(len(table), params)  # all of them, unless the table is very long
        bins = [find_bins(column[rows], params, np.isnan(column).any()) for column in table.T]
    codes: Array = np.empty(table.shape, code_type(bins), order="F")  # stored column by column
    for feature, column in enumerate(table.T):
        codes[:, feature] = bins[feature].encode(column.astype(np.float64))
    return BinnedData(bins, codes, chosen_by)
