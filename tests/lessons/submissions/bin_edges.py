"""Right and wrong solutions for cutting a feature into bins."""

import itertools

import numpy as np


def inner_levels(n_bins):
    return np.linspace(0, 1, n_bins + 1)[1:-1]


def interpolated_quantiles(values, params):
    return np.unique(np.quantile(values, inner_levels(params.max_bin)))


def sorted_positions(values, params):
    ordered = sorted(values)
    edges = []
    for k in range(1, params.max_bin):
        edge = ordered[k * len(ordered) // params.max_bin]
        if edge < ordered[-1] and edge not in edges:
            edges.append(edge)
    return edges


def greedy_midpoints(values, params):
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= params.max_bin:
        return (distinct[:-1] + distinct[1:]) / 2
    edges = []
    remaining = len(values)
    filled = 0
    for index in range(len(distinct) - 1):
        filled += counts[index]
        bins_left = params.max_bin - len(edges)
        if bins_left > 1 and filled + counts[index + 1] / 2 >= remaining / bins_left:
            edges.append((distinct[index] + distinct[index + 1]) / 2)
            remaining -= filled
            filled = 0
    return np.array(edges)


def equal_chunks(values, params):
    chunks = np.array_split(np.sort(values), min(params.max_bin, len(values)))
    return tuple(sorted({(low[-1] + high[0]) / 2 for low, high in itertools.pairwise(chunks)}))


def nearest_cumulative_count(values, params):
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= params.max_bin:
        return distinct[:-1]
    below = np.cumsum(counts)[:-1]
    chosen = [np.argmin(np.abs(below - level * len(values))) for level in inner_levels(params.max_bin)]
    return distinct[np.unique(chosen)]


def equal_widths(values, params):
    """Makes the bins equally wide, not equally full."""
    return np.unique(np.linspace(values.min(), values.max(), params.max_bin + 1)[1:-1])


def includes_the_ends(values, params):
    """Returns the minimum and maximum as edges too."""
    return np.unique(np.quantile(values, np.linspace(0, 1, params.max_bin + 1)))


def one_edge_too_many(values, params):
    """Returns max_bin edges, which make max_bin + 1 bins."""
    return np.unique(np.quantile(values, inner_levels(params.max_bin + 1)))


def balances_distinct_values(values, params):
    """Puts equally many distinct values in each bin, not equally many rows."""
    return np.unique(np.quantile(np.unique(values), inner_levels(params.max_bin)))


def forgets_to_sort(values, params):
    """Picks evenly spaced positions from the unsorted values."""
    return np.unique([values[k * len(values) // params.max_bin] for k in range(1, params.max_bin)])


def sorts_in_place(values, params):
    """Sorts the caller's array."""
    values.sort()
    return sorted_positions(values, params)


def percentiles_of_fractions(values, params):
    """Gives np.percentile levels from 0 to 1, where it expects 0 to 100."""
    return np.unique(np.percentile(values, inner_levels(params.max_bin)))


def unordered_set(values, params):
    """Removes repeated edges with a set, and loses their order."""
    return list(set(np.quantile(values, inner_levels(params.max_bin))))


def edges_on_the_right(values, params):
    """Gives few values a bin each as if a value on an edge went right, so the lowest two share one."""
    distinct = np.unique(values)
    if len(distinct) <= params.max_bin:
        return distinct[1:]
    return interpolated_quantiles(values, params)


RIGHT = [interpolated_quantiles, sorted_positions, greedy_midpoints, equal_chunks, nearest_cumulative_count]
WRONG = [
    equal_widths,
    includes_the_ends,
    one_edge_too_many,
    balances_distinct_values,
    forgets_to_sort,
    sorts_in_place,
    percentiles_of_fractions,
    unordered_set,
    edges_on_the_right,
]
