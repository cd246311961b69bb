import numpy as np


def value_and_score(g, params):
    """Of a leaf with these gradients. Each h is 1, so H is their number."""
    T = np.sign(g.sum()) * max(abs(g.sum()) - params.lambda_l1, 0)
    value = -T / (len(g) + params.lambda_l2)
    return value, -T * value


def candidates(X, g, rows, params):
    """(gain, left rows, right rows) for each legal split."""
    parent_score = value_and_score(g[rows], params)[1]
    for column in X[rows].T:
        for threshold in np.unique(column)[:-1]:
            sides = rows[column <= threshold], rows[column > threshold]
            if min(map(len, sides)) >= params.min_data_in_leaf:
                yield sum(value_and_score(g[side], params)[1] for side in sides) - parent_score, *sides


def grow(X, g, params):
    """The rows of each leaf."""
    leaves = [(np.arange(len(g)), 0)]  # with its depth
    while len(leaves) < params.num_leaves:
        options = [
            (*candidate, index)
            for index, (rows, depth) in enumerate(leaves)
            if not 0 < params.max_depth <= depth
            for candidate in candidates(X, g, rows, params)
            if candidate[0] > 0
        ]
        if not options:
            break
        _, left, right, index = max(options, key=lambda option: option[0])
        _, depth = leaves.pop(index)
        leaves += [(left, depth + 1), (right, depth + 1)]
    return [rows for rows, _ in leaves]


def booster(X, y, params, rounds):
    scores = np.full(len(y), np.mean(y))
    for _ in range(rounds):
        g = scores - y
        for rows in grow(X, g, params):
            scores[rows] += params.learning_rate * value_and_score(g[rows], params)[0]
    return scores
