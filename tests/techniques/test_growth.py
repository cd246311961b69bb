"""Level-wise growth and the constraints on leaf values."""

import numpy as np
import pytest
from helpers import EXACT, fit, mixed, same_trees
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gbdt


def squared_error(y, **params):
    x = np.arange(1.0, len(y) + 1)[:, None]
    return ((fit(x, y, 1, learning_rate=1, **EXACT, **params).predict(x) - y) ** 2).sum()


def test_level_wise_can_beat_leaf_wise():
    y = [0, 7, 1, 30, 35, 41]
    assert squared_error(y, num_leaves=5) == pytest.approx(18)
    assert squared_error(y, num_leaves=5, grow_policy="levelwise") == pytest.approx(12.5)
    y = [1, 6, 2, 0, 3, 22, 22, 24, 20, 23]
    assert (squared_error(y, num_leaves=8), squared_error(y, num_leaves=8, max_depth=3)) == pytest.approx((8 / 3, 2))


def test_only_the_policy_makes_growth_level_wise():
    X, y = mixed()

    def depths(**params):
        return [node.depth for node in gbdt.replay(fit(X, y, 1, num_leaves=12, **params), (X, y)).tree(0).nodes]

    assert depths(grow_policy="levelwise") == depths(grow_policy="depthwise") == [0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3]
    x = np.arange(6.0)[:, None]
    limited = fit(x, [0, 7, 1, 30, 35, 41], 1, max_depth=3, **EXACT)
    assert limited.trees[0].gain == pytest.approx([1600.67, 48.17, 12.5, 10.67, 18], abs=0.01)  # deep before shallow
    assert same_trees(fit(X, y, grow_policy="lossguide"), fit(X, y))


def test_max_delta_step_and_path_smooth_by_hand():
    X, y = gbdt.datasets.four_rows()
    capped = fit(X, y, 1, learning_rate=1, max_delta_step=0.5, **EXACT)
    assert (capped.predict(X).tolist(), capped.trees[0].gain[0]) == ([1.5, 1.5, 2.5, 2.5], 3)
    assert_allclose(fit(X, y, 1, learning_rate=1, path_smooth=6, **EXACT).predict(X), [1.75, 1.75, 2.25, 2.25])


@given(
    st.integers(0, 10**6),
    st.sampled_from(["regression", "binary", "quantile", "regression_l1", "poisson"]),
    st.sampled_from(
        [{}, {"path_smooth": 9, "lambda_l1": 1}, {"boosting": "dart"}, {"boosting": "goss"}, {"max_delta_step": 0.2}]
    ),
)
def test_predictions_are_monotone(seed, objective, extra):
    X, y = mixed(300, seed, objective)
    signs = [*np.random.default_rng(seed).choice([-1, 1], 5), 0, 0]
    model = fit(
        X,
        y,
        4,
        None,
        [5, 6],
        objective=objective,
        monotone_constraints=signs,
        min_data_in_leaf=3,
        learning_rate=0.5,
        **extra,
    )
    for feature, sign in enumerate(signs[:5]):
        grid = X[:12].repeat(40, axis=0)
        grid[:, feature] = np.tile(np.linspace(-4, 6, 40), 12)
        assert (sign * np.diff(model.predict(grid).reshape(12, 40))).min() >= -1e-12


def test_a_monotone_quantile_model_still_learns_on_a_large_scale():
    x = np.linspace(0, 10, 500)[:, None]
    model = fit(x, 1000 * x[:, 0], 10, objective="quantile", alpha=0.5, monotone_constraints=[1], learning_rate=0.5)
    assert np.abs(model.predict(x) - 1000 * x[:, 0]).mean() < 500  # a constant is off by 2500


def test_bad_constraints_are_refused():
    X, y = mixed()
    with pytest.raises(ValueError, match="monotone_constraints has 2 entries.*7 features"):
        fit(X, y, monotone_constraints=[1, 0])
    with pytest.raises(ValueError, match="Column_6.*no order"):
        fit(X, y, categorical=[6], monotone_constraints=[0] * 6 + [1])
