"""Where exactly the bin edges fall. The rules are LightGBM's, so that the two put the same rows in the same bins."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.params import Params

LARGEST = np.finfo(np.float64).max


def rows_to_bin_on(n_rows: int, params: Params) -> Array | slice:
    """All rows, or a random `bin_construct_sample_cnt` of them."""
    size = params.bin_construct_sample_cnt
    if n_rows <= size:
        return slice(None)
    return np.sort(params.random(params.data_random_seed).choice(n_rows, size, replace=False, shuffle=False))


def code_type(all_bins: Sequence[Any]) -> type:
    """The smallest integer type that holds every code."""
    fits_a_byte = all(max(bins.missing, bins.size - 1) < 256 for bins in all_bins)
    return np.uint8 if fits_a_byte else np.uint16


def equal_count_edges(distinct: Array, counts: Array, max_bin: int, min_data_in_bin: int) -> Array:
    """From sorted distinct values, and how often each occurs."""
    distinct = distinct.astype(np.float64, copy=False)
    cuts = find_cuts(distinct, counts, max_bin, min_data_in_bin)
    below = distinct[cuts]
    above = distinct[cuts + 1]
    middle = below.clip(-LARGEST, LARGEST) / 2 + above.clip(-LARGEST, LARGEST) / 2
    middle[above == np.inf] = LARGEST  # only infinity is beyond these two
    middle[below == -np.inf] = -LARGEST
    return np.where((below <= middle) & (middle < above), middle, below)  # neighbouring floats have no middle


def find_cuts(distinct: Array, counts: Array, max_bin: int, min_data_in_bin: int) -> Array:
    """Indexes of the values that end a bin.

    Zero has a bin to itself, because sparse data is mostly zeros. The two signs share the others in
    proportion to their rows.
    """
    zero = int(distinct.searchsorted(0, "left"))
    positive = int(distinct.searchsorted(0, "right"))
    negative_rows = int(counts[:zero].sum())
    positive_rows = int(counts[positive:].sum())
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
    crowded = len(counts) > budget
    big: list[int] = []  # values so common that each deserves a bin to itself
    if crowded:
        budget = max(1, min(budget, rows_before[-1] // min_data_in_bin))
        big = np.flatnonzero(counts >= rows_before[-1] / budget).tolist()
    rows_left = rows_before[-1] - int(counts[big].sum())
    bins_left = budget - len(big)
    share: float = min_data_in_bin
    if crowded:
        share = rows_left / bins_left if bins_left else math.inf
    upcoming = iter(big)
    next_big = next(upcoming, len(counts))
    cuts: list[int] = []
    start = 0
    while len(cuts) < budget - 1:
        end = bisect_left(rows_before, rows_before[start] + share, start + 1) - 1
        if end >= next_big:
            is_half_full = rows_before[next_big] - rows_before[start] >= max(1, share / 2)
            end = next_big - 1 if is_half_full else next_big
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
