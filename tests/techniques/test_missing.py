import numpy as np
import pytest
from helpers import EXACT, fit, mixed, same_trees


def test_use_missing_false_reads_nan_as_zero():
    X, y = mixed()
    model = fit(X, y, use_missing=False)
    zeros = np.nan_to_num(X)
    assert np.array_equal(model.predict(X), fit(zeros, y).predict(zeros))


def test_zero_as_missing_sends_zero_and_nan_one_learned_way():
    x = np.array([-2, -1, 0, np.nan, 1, 2])[:, None]
    model = fit(x, [0, 0, 5, 5, 0, 5], 1, zero_as_missing=True, learning_rate=1, num_leaves=2, **EXACT)
    assert model.predict([[0], [np.nan], [2], [0.1], [-0.1]]) == pytest.approx([5, 5, 5, 0, 0])


def test_zero_as_missing_is_nan_in_place_of_zero():
    X, y = mixed()
    X = X.round(1)
    assert same_trees(fit(X, y, zero_as_missing=True), fit(np.where(X == 0, np.nan, X), y))


@pytest.mark.parametrize("params", [{"use_missing": False}, {"zero_as_missing": True}])
def test_a_column_of_only_zero_and_nan_changes_nothing(params, engine):
    X, y = mixed(300)
    blank = np.where(X[:, :1] > 0, np.nan, 0)
    padded = np.hstack([blank, X, blank])
    assert np.array_equal(fit(padded, y, engine=engine, **params).predict(padded), fit(X, y, **params).predict(X))
