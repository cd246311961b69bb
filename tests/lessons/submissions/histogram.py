"""Right and wrong solutions for building a leaf's histogram."""

import math

import numpy as np


def zeros(codes, n_bins, dtype=float):
    return np.zeros((codes.shape[1], n_bins), dtype=dtype)


def with_bincount(codes, gradients, hessians, n_bins):
    G = np.array([np.bincount(column, gradients, n_bins) for column in codes.T])
    H = np.array([np.bincount(column, hessians, n_bins) for column in codes.T])
    count = np.array([np.bincount(column, minlength=n_bins) for column in codes.T])
    return G, H, count


def nested_lists(codes, gradients, hessians, n_bins):
    G = [[0.0] * n_bins for _ in range(codes.shape[1])]
    H = [[0.0] * n_bins for _ in range(codes.shape[1])]
    count = [[0] * n_bins for _ in range(codes.shape[1])]
    for row, g, h in zip(codes, gradients, hessians):
        for feature, code in enumerate(row):
            G[feature][code] += g
            H[feature][code] += h
            count[feature][code] += 1
    return G, H, count


def one_hot(codes, gradients, hessians, n_bins):
    member = codes.T[:, None, :] == np.arange(n_bins)[None, :, None]
    return [member @ gradients, member @ hessians, member.sum(axis=2)]


def with_add_at(codes, gradients, hessians, n_bins):
    G = zeros(codes, n_bins)
    H = zeros(codes, n_bins)
    count = zeros(codes, n_bins)
    for feature, column in enumerate(codes.T):
        np.add.at(G[feature], column, gradients)
        np.add.at(H[feature], column, hessians)
        np.add.at(count[feature], column, 1)
    return G, H, count


def mask_for_each_bin(codes, gradients, hessians, n_bins):
    G = zeros(codes, n_bins)
    H = zeros(codes, n_bins)
    count = zeros(codes, n_bins, int)
    for feature, code in np.ndindex(G.shape):
        mask = codes[:, feature] == code
        G[feature, code] = math.fsum(gradients[mask])
        H[feature, code] = math.fsum(hessians[mask])
        count[feature, code] = mask.sum()
    return G, H, count


def fancy_index_add(codes, gradients, hessians, n_bins):
    """Uses += with repeated indices, which adds only one row to each bin."""
    G = zeros(codes, n_bins)
    H = zeros(codes, n_bins)
    count = zeros(codes, n_bins, int)
    for feature, column in enumerate(codes.T):
        G[feature, column] += gradients
        H[feature, column] += hessians
        count[feature, column] += 1
    return G, H, count


def no_minlength(codes, gradients, hessians, n_bins):
    """Leaves out minlength, so empty bins at the end go missing."""
    G = [np.bincount(column, gradients) for column in codes.T]
    H = [np.bincount(column, hessians) for column in codes.T]
    count = [np.bincount(column) for column in codes.T]
    return G, H, count


def transposed(codes, gradients, hessians, n_bins):
    """Returns arrays of (bins, features)."""
    G, H, count = with_bincount(codes, gradients, hessians, n_bins)
    return G.T, H.T, count.T


def counts_for_hessians(codes, gradients, hessians, n_bins):
    """Assumes that every h is 1."""
    return with_bincount(codes, gradients, np.ones(len(codes)), n_bins)


def means_for_sums(codes, gradients, hessians, n_bins):
    """Averages the rows of each bin."""
    G, H, count = with_bincount(codes, gradients, hessians, n_bins)
    return G / np.maximum(count, 1), H / np.maximum(count, 1), count


def accumulate(G, H, count, codes, gradients, hessians):
    for (row, feature), code in np.ndenumerate(codes):
        G[feature][code] += gradients[row]
        H[feature][code] += hessians[row]
        count[feature][code] += 1
    return G, H, count


def integer_sums(codes, gradients, hessians, n_bins):
    """Adds into integer arrays, which drop the fractions."""
    G = zeros(codes, n_bins, int)
    H = zeros(codes, n_bins, int)
    count = zeros(codes, n_bins, int)
    return accumulate(G, H, count, codes, gradients, hessians)


def one_array_for_all(codes, gradients, hessians, n_bins):
    """Gives one array three names, so all three sums land in it."""
    G = H = count = zeros(codes, n_bins)
    return accumulate(G, H, count, codes, gradients, hessians)


def shared_rows(codes, gradients, hessians, n_bins):
    """Repeats one inner list with *, so all the features share their bins."""
    G = [[0.0] * n_bins] * codes.shape[1]
    H = [[0.0] * n_bins] * codes.shape[1]
    count = [[0] * n_bins] * codes.shape[1]
    return accumulate(G, H, count, codes, gradients, hessians)


def skips_the_last_bin(codes, gradients, hessians, n_bins):
    """Loops over range(n_bins - 1), so the last bin stays empty."""
    G = zeros(codes, n_bins)
    H = zeros(codes, n_bins)
    count = zeros(codes, n_bins, int)
    for code in range(n_bins - 1):
        member = codes == code
        G[:, code] = gradients @ member
        H[:, code] = hessians @ member
        count[:, code] = member.sum(axis=0)
    return G, H, count


RIGHT = [with_bincount, nested_lists, one_hot, with_add_at, mask_for_each_bin]
WRONG = [
    fancy_index_add,
    no_minlength,
    transposed,
    counts_for_hessians,
    means_for_sums,
    integer_sums,
    one_array_for_all,
    shared_rows,
    skips_the_last_bin,
]
