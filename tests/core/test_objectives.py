import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gbdt.objectives import Logistic, Softmax, SquaredError
from gbdt.params import Params
from gbdt.techniques.losses import OBJECTIVES

# Each loss written out from its definition, with what the Hessian is deliberately multiplied by.
LOSSES = {
    "regression": (lambda F, y: (F - y) ** 2 / 2, 1),
    "binary": (lambda F, y: np.logaddexp(0, 1.5 * F) - y * 1.5 * F, 1),
    "poisson": (lambda F, y: np.exp(F) - y * F, np.exp(0.7)),
    "gamma": (lambda F, y: y * np.exp(-F) + F, 1),
    "tweedie": (lambda F, y: 2 * np.exp(F / 2) + 2 * y * np.exp(-F / 2), 1),
    "regression_l1": (lambda F, y: abs(F - y), None),
    "quantile": (lambda F, y: np.maximum(0.9 * (y - F), 0.1 * (F - y)), None),
    "huber": (lambda F, y: np.where(abs(F - y) < 0.9, (F - y) ** 2 / 2, 0.9 * (abs(F - y) - 0.45)), None),
}


@pytest.mark.parametrize("name", LOSSES)
@given(seed=st.integers(0, 10**6))
def test_derivatives_match_finite_differences(name, seed):
    rng = np.random.default_rng(seed)
    loss, inflation = LOSSES[name]
    step = 1e-4
    F = rng.normal(size=9)
    y = rng.random(9)
    weight = rng.random(9)
    F = np.where(np.minimum(abs(F - y), abs(abs(F - y) - 0.9)) < 0.01, F + 0.1, F)  # away from the kinks
    g, h = OBJECTIVES[name](Params(sigmoid=1.5)).gradients(F, y, weight)
    assert_allclose(g, weight * (loss(F + step, y) - loss(F - step, y)) / (2 * step), rtol=1e-6, atol=1e-7)
    curvature = (loss(F + step, y) - 2 * loss(F, y) + loss(F - step, y)) / step**2
    assert_allclose(h, weight * (inflation * curvature if inflation else 1), rtol=1e-4, atol=1e-5)


@given(seed=st.integers(0, 10**6), classes=st.integers(2, 5))
def test_softmax_matches_finite_differences(seed, classes):
    rng = np.random.default_rng(seed)
    F = rng.normal(size=(6, classes))
    y = rng.integers(0, classes, 6)
    g, h = Softmax(Params(num_class=classes)).gradients(F, y)

    def loss(k, move):
        moved = F + move * (np.arange(classes) == k)
        return np.log(np.exp(moved).sum(axis=1)) - moved[np.arange(6), y]

    for k in range(classes):
        assert_allclose(g[:, k], (loss(k, 1e-4) - loss(k, -1e-4)) / 2e-4, atol=1e-7)
        assert_allclose(
            h[:, k] * (classes - 1) / classes, (loss(k, 1e-4) - 2 * loss(k, 0) + loss(k, -1e-4)) / 1e-8, atol=1e-5
        )


@pytest.mark.parametrize("name", ["regression", "binary", "poisson", "gamma", "tweedie", "regression_l1", "quantile"])
def test_no_constant_beats_the_start_score(name):
    rng = np.random.default_rng(0)
    y = rng.random(51)
    weight = rng.random(51)
    (start,) = OBJECTIVES[name](Params(sigmoid=1.5)).start_score(y, weight)
    losses = [weight @ LOSSES[name][0](start + move, y) for move in np.linspace(-1, 1, 2001)]
    assert np.argmin(losses) == 1000


def test_start_scores_by_hand():
    y = np.array([0.0, 1, 1, 2])
    weight = np.array([5.0, 1, 1, 3])
    assert SquaredError().start_score(y, weight) == [0.8]
    assert_allclose(np.exp(Softmax(Params(num_class=4)).start_score(y, weight)), [0.5, 0.2, 0.3, 1e-15])


def test_extreme_scores_do_not_overflow():
    assert Logistic().transform(np.array([-1e6, 1e6])) == pytest.approx([0, 1], abs=1e-300)
    assert Softmax().transform(np.array([[-1e6, 1e6]])).ravel().tolist() == [0, 1]


@pytest.mark.parametrize(("label", "sign"), [(0.0, -1), (1.0, 1)])
def test_labels_of_one_class_start_at_finite_log_odds(label, sign):
    assert Logistic().start_score(np.full(3, label)) == pytest.approx([sign * np.log(1e15)], rel=1e-3)
