import numpy as np
import pytest
from helpers import EXACT, fit, problems
from hypothesis import given
from hypothesis import strategies as st

from gbdt.binning import bin_data
from gbdt.engine import Engine
from gbdt.grower import Grower, Rules
from gbdt.params import Params


@given(problems())
def test_each_step_takes_the_best_leaf(problem):
    X, g, h = problem
    params = Params(**EXACT, num_leaves=100)
    grower = Grower(Engine(bin_data(X, params)), g, h, params)
    while gains := [leaf.split.gain for leaf in grower.leaves if leaf.split]:
        assert grower.step().parent.split.gain == max(gains)
    assert grower.step() is None


@given(problems(), st.integers(2, 9), st.integers(-1, 3), st.integers(0, 5), st.floats(0, 2), st.floats(0, 1))
def test_limits_hold(problem, num_leaves, max_depth, min_data, min_hessian, min_gain):
    X, g, h = problem
    params = Params(
        num_leaves=num_leaves, max_depth=max_depth, min_data_in_leaf=min_data, min_data_in_bin=1,
        min_sum_hessian_in_leaf=min_hessian, min_gain_to_split=min_gain,
    )  # fmt: skip
    grower = Grower(Engine(bin_data(X, params)), g, h, params).grow()
    assert len(grower.leaves) <= num_leaves
    assert sorted(np.concatenate([leaf.rows for leaf in grower.leaves])) == list(range(len(g)))
    for parent, *children in grower.steps:
        assert parent.split.gain > min_gain
        for child in children:
            assert len(child.rows) >= max(min_data, 1)
            assert min_hessian <= child.sums.H
            assert max_depth <= 0 or child.depth <= max_depth


@given(problems())
def test_raw_values_reach_the_leaf_that_their_bins_did(problem):
    X, g, h = problem
    params = Params(**EXACT | {"max_bin": 5})
    grower = Grower(Engine(bin_data(X, params)), g, h, params).grow()
    tree = grower.tree()
    for leaf in grower.leaves:
        assert {~tree.path(X[row])[-1] for row in leaf.rows} == {leaf.leaf_index}


def test_the_tutorial_eight_leaf_tree():
    random = np.random.RandomState(42)
    X = random.randn(1000, 5)
    y = (X[:, 0] > 0) + 0.5 * (X[:, 1] > 0.5) + 0.1 * random.randn(1000)
    tree = fit(X, y, 1, num_leaves=8, boost_from_average=False, lambda_l2=1, max_bin=3000, **EXACT).trees[0]
    assert tree.gain / 2 == pytest.approx([123.9306, 13.3172, 12.9945, 0.0400, 0.0333, 0.0313, 0.0419], abs=5e-5)
    assert sorted({tree.path(row)[-1]: len(tree.path(row)) - 1 for row in X}.values()) == [2, 2, 2, 3, 4, 5, 6, 6]


def test_a_left_child_keeps_its_parents_leaf_index():
    tree = fit(np.arange(4.0)[:, None], [0, 1, 10, 13], 1, **EXACT).trees[0]
    assert (tree.left.tolist(), tree.right.tolist()) == ([2, ~1, ~0], [1, ~2, ~3])


@pytest.mark.parametrize(("max_depth", "depth"), [(-1, 5), (0, 5), (1, 1), (3, 3)])
def test_a_chain_grows_to_max_depth_with_nodes_numbered_in_order(max_depth, depth):
    params = Params(**EXACT, max_depth=max_depth)
    grower = Grower(Engine(bin_data(np.arange(6.0)[:, None], params)), 10.0 ** np.arange(6), np.ones(6), params).grow()
    children = [child for step in grower.steps for child in (step.left, step.right)]
    assert [child.depth for child in children] == np.arange(1, depth + 1).repeat(2).tolist()
    assert [child.id for child in children] == list(range(1, 2 * depth + 1))
    assert {child.bounds for child in children} == {(-np.inf, np.inf)}


def test_the_last_split_that_is_allowed_builds_no_histogram():
    params = Params(**EXACT, num_leaves=2)
    grower = Grower(Engine(bin_data(np.arange(6.0)[:, None], params)), np.arange(6.0), np.ones(6), params).grow()
    assert [leaf.split for leaf in grower.leaves] == [None, None]


def test_a_gain_no_larger_than_the_noise_is_no_split():
    params = Params(**EXACT)
    engine = Engine(bin_data(np.arange(2.0)[:, None], params))
    splits = [Grower(engine, np.array([1.0, -1]), np.ones(2), Rules(params, resolution=r)).step() for r in (0.99, 1)]
    assert [step is not None for step in splits] == [True, False]  # the gain is 2, and the noise 2 r²


def test_a_saved_trees_nodes_are_shrunk_and_start_like_its_leaves():
    tree = fit(np.arange(4.0)[:, None], [0, 1, 10, 13], 1, learning_rate=0.5, **EXACT).trees[0]
    assert tree.node_value.tolist() == [6, (6 + 11.5) / 2, (6 + 0.5) / 2]
