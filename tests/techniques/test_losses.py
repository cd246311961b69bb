import numpy as np
import pytest
from helpers import EXACT, fit, mixed
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import gbdt
from gbdt.techniques.losses import quantile


@given(st.integers(0, 10**6), st.integers(2, 12), st.floats(0.01, 0.99))
def test_quantiles(seed, n, level):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 9, n).astype(float)
    weights = rng.random(n) * 10.0 ** rng.integers(-5, 5)

    def loss(at):
        return weights @ np.maximum(level * (values - at), (1 - level) * (at - values))

    assert loss(quantile(values.copy(), weights, level)) <= min(map(loss, values)) * (1 + 1e-9)
    assert quantile(values.copy(), np.full(n, 2.0), level) == pytest.approx(np.quantile(values, level))


def test_leaves_are_renewed_to_the_median():
    x = np.array([0, 0, 0, 1, 1, 1])[:, None]
    y = [1, 2, 9, 20, 30, 100]
    assert fit(x, y, 1, objective="l1", learning_rate=1, **EXACT).predict([[0], [1]]).tolist() == [2, 30]


@pytest.mark.parametrize("extra", [{}, {"boosting": "goss"}])
def test_a_quantile_model_covers_its_level(extra):
    X, y = mixed(4000)
    X_new, y_new = mixed(4000, seed=1)
    model = fit(X, y, 40, objective="quantile", alpha=0.8, num_leaves=6, learning_rate=0.2, **extra)
    assert np.mean(y_new <= model.predict(X_new)) == pytest.approx(0.8, abs=0.04)


def test_class_weights_are_row_weights():
    X, y = mixed(objective="binary")
    ratio = (y == 0).sum() / y.sum()
    params = {"objective": "binary", "boost_from_average": False}
    expected = fit(X, y, 3, np.where(y, ratio, 1), **params).predict(X)
    assert_allclose(fit(X, y, 3, scale_pos_weight=ratio, **params).predict(X), expected)
    assert_allclose(fit(X, y, 3, is_unbalance=True, **params).predict(X), expected)


def test_init_score_is_an_offset_that_predict_leaves_out():
    X, y = mixed()
    offset = X[:, 0] * 2
    model = gbdt.train({}, gbdt.Dataset(X, y, init_score=offset), 5)
    assert_allclose(model.predict(X), fit(X, y - offset, 5, boost_from_average=False).predict(X), atol=1e-9)


def test_your_own_objective_equals_the_built_in_one():
    X, y = mixed(objective="multiclass")

    def softmax(scores, data):
        p = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        return p - np.eye(3)[data.get_label().astype(int)], 1.5 * p * (1 - p)

    built_in = fit(X, y, 3, objective="multiclass", num_class=3, boost_from_average=False)
    assert_allclose(
        fit(X, y, 3, objective=softmax, num_class=3).predict(X), built_in.predict(X, raw_score=True), atol=1e-9
    )


def test_an_objective_may_change_the_scores_that_it_is_given():
    def in_place(scores, data):
        scores -= data.get_label()
        return scores, np.ones(len(scores))

    X, y = mixed()
    assert_array_equal(fit(X, y, objective=in_place).predict(X), fit(X, y, boost_from_average=False).predict(X))


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (lambda s: (s * np.nan, s + 1), "finite"),
        (lambda s: (s[1:], s[1:]), "shape"),
        (lambda s: s, "two arrays"),
        (lambda s: (s, s + np.inf), "finite"),
    ],
)
def test_a_broken_objective_is_refused(result, cause, engine):
    with pytest.raises(ValueError, match=cause):
        fit(*mixed(), objective=lambda scores, data: result(scores), engine=engine)
