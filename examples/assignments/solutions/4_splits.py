from collections import namedtuple

import numpy as np

Side = namedtuple("Side", "G H count")


def T(G, params):
    return np.sign(G) * np.maximum(abs(G) - params.lambda_l1, 0)


def leaf_value(G, H, params):
    return -T(G, params) / (H + params.lambda_l2)


def gain(left, right, params):
    def score(G, H):
        return T(G, params) ** 2 / (H + params.lambda_l2)

    return score(left.G, left.H) + score(right.G, right.H) - score(left.G + right.G, left.H + right.H)


def is_legal(side, params):
    return side.count >= max(params.min_data_in_leaf, 1) and side.H >= params.min_sum_hessian_in_leaf


def best_split(histogram, total, params):
    best = None
    to_beat = params.min_gain_to_split
    for feature, bin in np.ndindex(histogram.G.shape):
        left = Side(*(sums[feature, : bin + 1].sum() for sums in histogram))
        right = Side(total.G - left.G, total.H - left.H, total.count - left.count)
        if is_legal(left, params) and is_legal(right, params) and gain(left, right, params) > to_beat:
            to_beat = gain(left, right, params)
            best = feature, bin, to_beat
    return best
