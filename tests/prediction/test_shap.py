from itertools import combinations
from math import comb

import numpy as np
from helpers import EXACT, fit, mixed
from numpy.testing import assert_allclose


def expectation(tree, row, known):
    """The tree's mean output when only some features are known, with counts as the weights."""
    count = {~i: n for i, n in enumerate(tree.leaf_count)} | dict(enumerate(tree.node_count))

    def below(k):
        if k < 0:
            return tree.leaf_value[~k]
        left = tree.left[k]
        right = tree.right[k]
        value = row[tree.feature[k]]
        if tree.feature[k] not in known:
            return (count[left] * below(left) + count[right] * below(right)) / count[k]
        if k in tree.categories:
            return below(left if value in tree.categories[k] else right)
        return below(left if (tree.missing_left[k] if np.isnan(value) else value <= tree.threshold[k]) else right)

    return below(0)


def test_against_the_definition_of_shapley_values():
    X, y = mixed(500)
    X = X[:, [0, 1, 2, 4, 6]]
    model = fit(X, y, 2, None, [4], num_leaves=20, min_data_in_leaf=3, min_data_per_group=5)
    for row, shares in zip(X[:8], model.predict(X[:8], pred_contrib=True)):
        worth = {
            s: sum(expectation(t, row, s) for t in model.trees) for n in range(6) for s in combinations(range(5), n)
        }
        expected = [
            sum((worth[tuple(sorted((*s, f)))] - worth[s]) / (5 * comb(4, len(s))) for s in worth if f not in s)
            for f in range(5)
        ]
        assert_allclose(shares, [*expected, worth[()]], atol=1e-12)


def test_shares_sum_to_the_score_in_a_tree_as_deep_as_its_features():
    X = np.eye(120)
    model = fit(X, 1.2 ** np.arange(120), 1, num_leaves=120, **EXACT)
    assert max(len(model.trees[0].path(row)) for row in X) > 40
    assert_allclose(model.predict(X, pred_contrib=True).sum(axis=1), model.predict(X), rtol=1e-9)


def test_a_constant_model_has_only_its_expected_value():
    X, y = mixed(30)
    assert_allclose(fit(X, y).predict(X[:1], pred_contrib=True), [[0] * 7 + [y.mean()]])
