"""Bins as LightGBM finds them."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import Bins
from gbdt.data.binner import Binner, Values
from gbdt.fine_print.edges import find_cuts
from gbdt.params import Params
from gbdt.techniques.categorical import CategoryBins
from gbdt.techniques.missing import MissingIsZero

ZERO = float(np.float32(1e-35))


@dataclass(frozen=True, eq=False)
class NanBins(Bins):
    base: int = field(kw_only=True)  # the bin that LightGBM does not add up, but takes as the remainder
    balance: int = field(kw_only=True)  # the most rows of the binning sample that a cut leaves on both sides


class PlainBins(NanBins, MissingIsZero):
    pass


class ZeroBins(PlainBins):
    """`zero_as_missing`: the zero bin, in its place among the others, is the missing bin."""

    missing_type = "Zero"

    @cached_property
    def missing(self) -> int:
        return int(self.edges.searchsorted(0.0))

    @cached_property
    def size(self) -> int:
        return len(self.edges) + 1


class MimicBinner(Binner):
    def sample(self, n_rows: int) -> Array | slice:
        if n_rows <= self.params.bin_construct_sample_cnt:
            return slice(None)
        return lightgbm_sample(n_rows, self.params.bin_construct_sample_cnt, self.params)

    def numeric(self, values: Values, params: Params, has_missing: bool) -> Bins:
        return lightgbm_bins(*values.counted(), params)

    def categorical(self, values: Values, params: Params) -> CategoryBins:
        if params.zero_as_missing or not params.use_missing:
            values = values._replace(stored=MissingIsZero.read(values.stored))
        return super().categorical(values, params)


def lightgbm_bins(distinct: Array, counts: Array, params: Params) -> Bins:
    has_nan = params.use_missing and not params.zero_as_missing and bool(np.isnan(distinct[-1]))
    sampled = int(counts.sum())
    max_bin = params.max_bin
    nan_bin = []
    if has_nan:
        nan_bin = [counts[-1]]
        distinct = distinct[:-1]
        counts = counts[:-1]
        max_bin -= 1
    values, counts = _merged(distinct, counts)
    edges = _edges(values, counts, max_bin, params.min_data_in_bin)

    in_bin = np.append(np.bincount(edges.searchsorted(values), counts, len(edges) + 1), nan_bin)
    left = in_bin.cumsum()[:-1]
    balance = int(np.minimum(left, sampled - left).max(initial=-1))
    base = int(in_bin.argmax() if in_bin.max() / sampled >= 0.7 else edges.searchsorted(0.0))
    has_zero_bin = params.use_missing and params.zero_as_missing and len(edges) > 1
    kind = NanBins if has_nan else ZeroBins if has_zero_bin else PlainBins
    return kind(edges, has_nan or has_zero_bin, base=base, balance=balance)


def _merged(distinct: Array, counts: Array) -> tuple[Array, Array]:
    """All that is near zero counts as zero, and values one float apart count as one."""
    values, inverse = np.unique(np.where(np.abs(distinct) > ZERO, distinct, 0.0), return_inverse=True)
    last_of_run = np.ones(len(values), np.bool_)
    last_of_run[:-1] = np.nextafter(values[:-1], np.inf) < values[1:]
    running = np.bincount(inverse, counts, len(values)).cumsum()[last_of_run].astype(np.int64)
    return values[last_of_run], np.diff(running, prepend=0)


def _edges(values: Array, counts: Array, max_bin: int, min_data_in_bin: int) -> Array:
    cuts = find_cuts(values, counts, max_bin, min_data_in_bin)
    cuts = cuts[np.sign(values[cuts]) == np.sign(values[cuts + 1])]
    with np.errstate(over="ignore"):
        edges = np.nextafter((values[cuts] + values[cuts + 1]) / 2, np.inf).tolist()
    if (values < 0).any() and max_bin > 1:
        edges.append(-ZERO)
    if (values > 0).any() and max_bin - 1 > len([edge for edge in edges if edge < 0]):
        edges.append(ZERO)
    return np.sort(np.array(edges, np.float64))


def passes_pre_filter(bins: Bins, params: Params, n_rows: int) -> bool:
    least = int(params.min_data_in_leaf * min(params.bin_construct_sample_cnt, n_rows) / n_rows)
    return not params.feature_pre_filter or getattr(bins, "balance", least) >= least


def lightgbm_sample(n_rows: int, size: int, params: Params) -> Array:
    """The rows that LightGBM bins on, from its linear congruential generator."""
    state = params.data_random_seed if params.seed is None else params.seed

    def draw() -> int:
        nonlocal state
        state = (214013 * state + 2531011) % 2**32
        return state

    if params.seed is not None:
        state = (draw() >> 16 & 32767) % 32767
    rows: set[int] = set()
    if size > 1 and size > n_rows / math.log2(size):
        for row in range(n_rows):
            if (draw() >> 16 & 32767) / 32768 < (size - len(rows)) / (n_rows - row):
                rows.add(row)
    else:
        for last in range(n_rows - size, n_rows):
            row = draw() % 2**31 % (last + 1)
            rows.add(last if row in rows else row)
    return np.array(sorted(rows), np.intp)
