"""`max_step` bounds how far one tree moves a score on a log scale."""

import numpy as np
import pytest
from helpers import EXACT, OBJECTIVES, fit, mixed, objective_params, same_trees
from numpy.testing import assert_allclose, assert_array_equal

import gbdt

LOG_SCALE = ["poisson", "gamma", "tweedie", "binary", "cross_entropy", "multiclass"]
# One positive in ten: p = 0.1, so alone in its leaf it has G = -0.9 and H = 0.09, and -G/H = 10.
X = np.arange(10.0)[:, None]
RARE = np.arange(10) == 9
STUMP = {"objective": "binary", "num_leaves": 2, "learning_rate": 0.5, **EXACT}


@pytest.mark.parametrize(
    ("params", "step"),
    [({}, 2), ({"max_step": 3}, 3), ({"max_step": 0}, 5), ({"max_step": 9}, 5), ({"mimic_lightgbm": True}, 5)],
)
def test_by_hand(params, step, engine):
    model = fit(X, RARE, 1, engine=engine, **STUMP | params)
    moved = model.predict(X[8:], raw_score=True) - np.log(1 / 9)
    assert_allclose(moved, [-0.5 / 0.9, step], rtol=1e-6)
    assert_allclose(model.trees[0].gain, [0.9**2 / 0.09 + 0.9**2 / 0.81], rtol=1e-6)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_only_leaves_on_a_log_scale_are_clipped(objective, engine):
    table, label = mixed(600, objective=objective)
    params = objective_params(objective) | {"boost_from_average": False, "learning_rate": 0.5, "engine": engine}
    bounded, free = (fit(table, label, 1, max_step=limit, **params) for limit in (0.05, 0))
    limit = 0.05 if objective in LOG_SCALE else np.inf
    for ours, unbounded in zip(bounded.trees, free.trees):
        assert np.abs(unbounded.leaf_value).max() > 0.05
        assert_allclose(ours.leaf_value, unbounded.leaf_value.clip(-limit, limit))
        assert_array_equal(ours.gain, unbounded.gain)


def test_the_bound_follows_a_changing_learning_rate():
    schedule = gbdt.reset_parameter(learning_rate=[0.5, 0.9, 0.2])
    model = gbdt.train(STUMP | {"max_step": 0.1, "verbosity": -1}, gbdt.Dataset(X, RARE), 3, callbacks=[schedule])
    assert_allclose([tree.leaf_value.max() for tree in model.trees[1:]], 0.1)


def test_the_four_row_logistic_step_is_within_it():
    params = STUMP | {"learning_rate": 1}
    model = fit(X[:4], [0, 0, 1, 1], 1, **params)
    assert model.trees[0].leaf_value.tolist() == [-2, 2]
    assert same_trees(model, fit(X[:4], [0, 0, 1, 1], 1, max_step=0, **params))


def test_the_replay_says_which_leaf_was_clipped():
    tree = gbdt.replay(fit(X, RARE, 1, **STUMP), (X, RARE)).tree(0)
    assert tree.reproduced
    assert [leaf.clipped for leaf in tree.leaves] == [False, True]
    assert not tree.root.clipped
    assert "max_step=2 clipped 1 leaf" in str(tree)
    assert "max_step clipped its value from 10 to 4" in str(tree.leaves[1])
    assert "clip(10, +-2 / 0.5)" in str(tree.leaves[1].math())
    assert "clip" not in str(tree.leaves[0]) + str(tree.leaves[0].math())
