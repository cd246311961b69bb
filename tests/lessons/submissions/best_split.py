"""Right and wrong solutions for finding the best split of a histogram."""

import numpy as np


def score(G, H, params):
    return np.maximum(np.abs(G) - params.lambda_l1, 0) ** 2 / (H + params.lambda_l2)


def is_legal(H, count, params):
    return (count >= max(1, params.min_data_in_leaf)) & (H >= params.min_sum_hessian_in_leaf)


def running_sums(histogram, total, params):
    best = None
    highest = params.min_gain_to_split
    for feature in range(len(histogram.G)):
        G = 0.0
        H = 0.0
        count = 0
        for code in range(len(histogram.G[feature]) - 1):
            G += histogram.G[feature, code]
            H += histogram.H[feature, code]
            count += histogram.count[feature, code]
            if not is_legal(H, count, params) or not is_legal(total.H - H, total.count - count, params):
                continue
            gain = score(G, H, params) + score(total.G - G, total.H - H, params) - score(total.G, total.H, params)
            if gain > highest:
                highest = gain
                best = (feature, code, gain)
    return best


def vectorised(histogram, total, params):
    G = histogram.G.cumsum(axis=1)
    H = histogram.H.cumsum(axis=1)
    count = histogram.count.cumsum(axis=1)
    legal = is_legal(H, count, params) & is_legal(total.H - H, total.count - count, params)
    with np.errstate(divide="ignore", invalid="ignore"):
        gains = score(G, H, params) + score(total.G - G, total.H - H, params) - score(total.G, total.H, params)
    gains = np.where(legal, gains, -np.inf)
    feature, code = np.unravel_index(gains.argmax(), gains.shape)
    if gains[feature, code] > params.min_gain_to_split:
        return feature, code, gains[feature, code]
    return None


def slices_and_last_tie(histogram, total, params):
    candidates = []
    for feature, code in np.ndindex(histogram.G.shape):
        sides = [np.s_[feature, : code + 1], np.s_[feature, code + 1 :]]
        if all(is_legal(histogram.H[side].sum(), histogram.count[side].sum(), params) for side in sides):
            children = sum(score(histogram.G[side].sum(), histogram.H[side].sum(), params) for side in sides)
            candidates.append((float(children - score(total.G, total.H, params)), feature, code))
    if not candidates:
        return None
    gain, feature, code = max(candidates)
    return [feature, code, gain] if gain > params.min_gain_to_split else None


def from_the_right(histogram, total, params):
    candidates = []
    for feature in reversed(range(len(histogram.G))):
        G = np.cumsum(histogram.G[feature, :0:-1])[::-1]
        H = np.cumsum(histogram.H[feature, :0:-1])[::-1]
        count = np.cumsum(histogram.count[feature, :0:-1])[::-1]
        for code in np.flatnonzero(is_legal(H, count, params) & is_legal(total.H - H, total.count - count, params)):
            gain = score(G[code], H[code], params) - score(total.G, total.H, params)
            gain += score(total.G - G[code], total.H - H[code], params)
            if gain > params.min_gain_to_split:
                candidates.append((feature, int(code), gain))
    return max(candidates, key=lambda candidate: candidate[2], default=None)


def search(histogram, total, params, mistake):
    """Finds the best split, but for the one mistake that is named."""
    n_features, n_bins = histogram.G.shape
    min_rows = max(1, params.min_data_in_leaf + (mistake == "strict rows"))
    min_hessian = 0 if mistake == "no min hessian" else params.min_sum_hessian_in_leaf
    parent = 0 if mistake == "no parent" else score(total.G, total.H, params)
    highest = 0 if mistake == "no min gain" else params.min_gain_to_split
    best = None
    for feature in range(n_features):
        for code in range(n_bins - 2 - (mistake == "stops early")):
            start = code if mistake == "one bin" else 0
            stop = code if mistake == "exclusive" else code + 1
            G = histogram.G[feature, start:stop].sum()
            H = histogram.H[feature, start:stop].sum()
            count = histogram.count[feature, start:stop].sum()
            if count < min_rows or H < min_hessian or count == total.count:
                continue
            if mistake != "left only" and (total.count - count < min_rows or total.H - H < min_hessian):
                continue
            gain = score(G, H, params) + score(total.G - G, total.H - H, params) - parent
            if gain > highest:
                best = (feature, code, gain)
                if mistake != "stale best":
                    highest = gain
        if mistake == "first feature":
            return best
    return best


def excludes_the_bin(histogram, total, params):
    """Sends only the bins before `bin` left."""
    return search(histogram, total, params, "exclusive")


def no_running_sum(histogram, total, params):
    """Sends the one bin left, without those before it."""
    return search(histogram, total, params, "one bin")


def checks_only_the_left(histogram, total, params):
    """Applies the minimum rows and H to the left side alone."""
    return search(histogram, total, params, "left only")


def strict_min_data(histogram, total, params):
    """Demands more than min_data_in_leaf rows, where as many is enough."""
    return search(histogram, total, params, "strict rows")


def ignores_min_hessian(histogram, total, params):
    """Leaves out min_sum_hessian_in_leaf."""
    return search(histogram, total, params, "no min hessian")


def ignores_min_gain(histogram, total, params):
    """Compares the gain with 0, not with min_gain_to_split."""
    return search(histogram, total, params, "no min gain")


def forgets_the_parent(histogram, total, params):
    """Does not subtract the parent's score."""
    return search(histogram, total, params, "no parent")


def skips_the_last_candidate(histogram, total, params):
    """Never tries the split between the last two bins that hold values."""
    return search(histogram, total, params, "stops early")


def returns_inside_the_loop(histogram, total, params):
    """Returns after the first feature."""
    return search(histogram, total, params, "first feature")


def never_raises_the_bar(histogram, total, params):
    """Does not update the highest gain, so the last acceptable candidate wins."""
    return search(histogram, total, params, "stale best")


def tuple_for_none(histogram, total, params):
    """Returns its starting placeholders, not None, when no split will do."""
    return running_sums(histogram, total, params) or (None, None, -np.inf)


RIGHT = [running_sums, vectorised, slices_and_last_tie, from_the_right]
WRONG = [
    excludes_the_bin,
    no_running_sum,
    checks_only_the_left,
    strict_min_data,
    ignores_min_hessian,
    ignores_min_gain,
    forgets_the_parent,
    skips_the_last_candidate,
    returns_inside_the_loop,
    never_raises_the_bar,
    tuple_for_none,
]
