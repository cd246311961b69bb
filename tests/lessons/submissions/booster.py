"""Right and wrong solutions for a whole booster with squared error."""

import heapq
import itertools
import math

import numpy as np


def threshold(G, params):
    return np.sign(G) * np.maximum(np.abs(G) - params.lambda_l1, 0)


def value(G, H, params):
    return -threshold(G, params) / (H + params.lambda_l2)


def score(G, H, params):
    return threshold(G, params) ** 2 / (H + params.lambda_l2)


def may_split(depth, params):
    return params.max_depth <= 0 or depth < params.max_depth


def sorted_split(X, g, rows, params, mistake=None):
    """Returns (gain, left rows, right rows) for a leaf's best split, or None."""
    best = None
    highest = -math.inf if mistake == "any gain" else 0
    min_rows = 1 if mistake == "no min rows" else params.min_data_in_leaf + (mistake == "strict rows")
    sizes = np.arange(1, len(rows))
    total = g[rows].sum()
    parent = 0 if mistake == "no parent" else score(total, len(rows), params)
    for column in X.T:
        order = rows[np.argsort(column[rows], kind="stable")]
        G = np.cumsum(g[order])[:-1]
        legal = np.minimum(sizes, len(rows) - sizes) >= min_rows
        if mistake != "splits repeats":
            legal &= np.diff(column[order]) > 0
        if not legal.any():
            continue
        gains = score(G, sizes, params) + score(total - G, len(rows) - sizes, params) - parent
        index = np.argmax(np.where(legal, gains, -np.inf))
        if gains[index] > highest:
            highest = gains[index]
            best = (highest, order[: index + 1], order[index + 1 :])
    return best


def with_a_heap(X, y, params, rounds):
    F = np.full(len(y), np.mean(y))
    tickets = itertools.count()
    for _ in range(rounds):
        g = F - y
        steps = np.zeros(len(y))
        heap = []
        fresh = [np.arange(len(y))]
        depth = 0
        for n_leaves in itertools.count(1):
            for rows in fresh:
                steps[rows] = value(g[rows].sum(), len(rows), params)
                split = sorted_split(X, g, rows, params) if may_split(depth, params) else None
                if split:
                    heapq.heappush(heap, (-split[0], next(tickets), depth + 1, split[1:]))
            if not heap or n_leaves >= params.num_leaves:
                break
            _, _, depth, fresh = heapq.heappop(heap)
        F = F + params.learning_rate * steps
    return F


def brute_force_masks(X, y, params, rounds):
    F = np.zeros(len(y)) + y.mean()
    for _ in range(rounds):
        g = F - y
        leaves = [(np.ones(len(y), dtype=bool), 0)]
        while len(leaves) < params.num_leaves:
            best = None
            highest = 0
            for index, (mask, depth) in enumerate(leaves):
                if not may_split(depth, params):
                    continue
                parent = score(g[mask].sum(), mask.sum(), params)
                for column in X.T:
                    for low, high in itertools.pairwise(np.unique(column[mask])):
                        left = mask & (column <= (low + high) / 2)
                        right = mask & ~left
                        if min(left.sum(), right.sum()) < params.min_data_in_leaf:
                            continue
                        gain = sum(score(g[side].sum(), side.sum(), params) for side in (left, right)) - parent
                        if gain > highest:
                            highest = gain
                            best = (index, [(left, depth + 1), (right, depth + 1)])
            if best is None:
                break
            index, children = best
            leaves[index : index + 1] = children
        for mask, _ in leaves:
            F[mask] += params.learning_rate * value(g[mask].sum(), mask.sum(), params)
    return F


def plain_lists(X, y, params, rounds):
    columns = X.T.tolist()
    F = [math.fsum(y) / len(y)] * len(y)

    def quality(G, H):
        return max(abs(G) - params.lambda_l1, 0) ** 2 / (H + params.lambda_l2)

    def new_leaf(rows, depth, g):
        total = math.fsum(g[row] for row in rows)
        leaf = {"rows": rows, "depth": depth, "G": total, "gain": 0, "sides": None}
        if not may_split(depth, params):
            return leaf
        for column in columns:
            order = sorted(rows, key=column.__getitem__)
            G = 0
            for size in range(1, len(rows)):
                G += g[order[size - 1]]
                rest = len(rows) - size
                if column[order[size - 1]] == column[order[size]] or min(size, rest) < params.min_data_in_leaf:
                    continue
                gain = quality(G, size) + quality(total - G, rest) - quality(total, len(rows))
                if gain > 0 and gain >= leaf["gain"]:
                    leaf["gain"] = gain
                    leaf["sides"] = (order[:size], order[size:])
        return leaf

    for _ in range(rounds):
        g = [prediction - label for prediction, label in zip(F, y.tolist())]
        leaves = [new_leaf(list(range(len(y))), 0, g)]
        while len(leaves) < params.num_leaves:
            leaves.sort(key=lambda leaf: leaf["gain"])
            if leaves[-1]["sides"] is None:
                break
            parent = leaves.pop()
            leaves += [new_leaf(side, parent["depth"] + 1, g) for side in parent["sides"]]
        for leaf in leaves:
            step = params.learning_rate * float(value(leaf["G"], len(leaf["rows"]), params))
            for row in leaf["rows"]:
                F[row] += step
    return F


def leaf_numbers_and_residuals(X, y, params, rounds):
    features = [np.unique(column, return_inverse=True)[1] for column in X.T]
    residuals = y - np.mean(y)
    for _ in range(rounds):
        leaf_of = np.zeros(len(y), dtype=int)
        depths = [0]
        while len(depths) < params.num_leaves:
            candidates = []
            for leaf, feature in itertools.product(range(len(depths)), range(len(features))):
                codes = features[feature][leaf_of == leaf]
                R = np.bincount(codes, residuals[leaf_of == leaf]).cumsum()
                n = np.bincount(codes).cumsum()
                cuts = np.flatnonzero(np.minimum(n, n[-1] - n) >= max(1, params.min_data_in_leaf))
                if len(cuts) and may_split(depths[leaf], params):
                    scores = score(R[cuts], n[cuts], params) + score(R[-1] - R[cuts], n[-1] - n[cuts], params)
                    gain = scores.max() - score(R[-1], n[-1], params)
                    candidates.append((gain, leaf, feature, cuts[scores.argmax()]))
            if not candidates or max(candidates)[0] <= 0:
                break
            _, leaf, feature, cut = max(candidates)
            leaf_of[(leaf_of == leaf) & (features[feature] > cut)] = len(depths)
            depths[leaf] += 1
            depths.append(depths[leaf])
        steps = -value(np.bincount(leaf_of, residuals), np.bincount(leaf_of), params)
        residuals -= params.learning_rate * steps[leaf_of]
    return y - residuals


def grow(X, g, params, mistake):
    """Returns the rows of each leaf of one tree, grown with the mistake that is named."""
    leaves = [(np.arange(len(g)), 1 if mistake == "root depth" else 0)]
    while len(leaves) < params.num_leaves + (mistake == "extra leaf"):
        candidates = []
        for index, (rows, depth) in enumerate(leaves):
            if mistake == "no max depth" or may_split(depth, params):
                split = sorted_split(X, g, rows, params, mistake)
                if split:
                    candidates.append((index, split))
        if not candidates:
            break
        index, split = candidates[0] if mistake == "level-wise" else max(candidates, key=lambda pair: pair[1][0])
        _, depth = leaves.pop(index)
        leaves += [(side, depth + 1) for side in split[1:]]
    return [rows for rows, _ in leaves]


def boost(X, y, params, rounds, mistake):
    """Boosts correctly, but for the one mistake that is named."""
    F = np.full(len(y), 0.0 if mistake == "zero start" else np.mean(y))
    rate = 1 if mistake == "no rate" else params.learning_rate
    g = F - y
    for _ in range(rounds):
        if mistake != "stale gradients":
            g = y - F if mistake == "residuals" else F - y
        for rows in grow(X, g, params, mistake):
            step = -g[rows].mean() if mistake == "plain mean" else value(g[rows].sum(), len(rows), params)
            F[rows] += rate * step
    return F


def starts_at_zero(X, y, params, rounds):
    """Starts the scores at 0, not at the mean of y."""
    return boost(X, y, params, rounds, "zero start")


def ignores_learning_rate(X, y, params, rounds):
    """Adds each leaf's whole value."""
    return boost(X, y, params, rounds, "no rate")


def stale_gradients(X, y, params, rounds):
    """Works out the gradients once, before the first round."""
    return boost(X, y, params, rounds, "stale gradients")


def climbs_the_loss(X, y, params, rounds):
    """Takes g = y - F but keeps the minus in the leaf's value."""
    return boost(X, y, params, rounds, "residuals")


def grows_level_wise(X, y, params, rounds):
    """Splits the leaves in the order they were made, not by gain."""
    return boost(X, y, params, rounds, "level-wise")


def one_leaf_too_many(X, y, params, rounds):
    """Makes num_leaves splits, and so num_leaves + 1 leaves."""
    return boost(X, y, params, rounds, "extra leaf")


def root_at_depth_one(X, y, params, rounds):
    """Gives the root a depth of 1."""
    return boost(X, y, params, rounds, "root depth")


def ignores_max_depth(X, y, params, rounds):
    """Leaves out max_depth."""
    return boost(X, y, params, rounds, "no max depth")


def ignores_min_data(X, y, params, rounds):
    """Leaves out min_data_in_leaf."""
    return boost(X, y, params, rounds, "no min rows")


def strict_min_data(X, y, params, rounds):
    """Demands more than min_data_in_leaf rows, where as many is enough."""
    return boost(X, y, params, rounds, "strict rows")


def splits_equal_values(X, y, params, rounds):
    """Cuts the sorted rows anywhere, even between equal values."""
    return boost(X, y, params, rounds, "splits repeats")


def unregularised_values(X, y, params, rounds):
    """Uses the lambdas in the gains but not in the leaves' values."""
    return boost(X, y, params, rounds, "plain mean")


def forgets_the_parent(X, y, params, rounds):
    """Does not subtract the parent's score from the gain."""
    return boost(X, y, params, rounds, "no parent")


def accepts_any_gain(X, y, params, rounds):
    """Goes on splitting when the best gain is not above 0."""
    return boost(X, y, params, rounds, "any gain")


RIGHT = [with_a_heap, brute_force_masks, plain_lists, leaf_numbers_and_residuals]
WRONG = [
    starts_at_zero,
    ignores_learning_rate,
    stale_gradients,
    climbs_the_loss,
    grows_level_wise,
    one_leaf_too_many,
    root_at_depth_one,
    ignores_max_depth,
    ignores_min_data,
    strict_min_data,
    splits_equal_values,
    unregularised_values,
    forgets_the_parent,
    accepts_any_gain,
]
