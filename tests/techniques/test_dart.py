import numpy as np
import pytest
from helpers import EXACT, fit, linear, mixed
from numpy.testing import assert_allclose, assert_array_equal

import gbdt

ALWAYS = {"boosting": "dart", "drop_rate": 1, "skip_drop": 0, "uniform_drop": True}


@pytest.mark.parametrize(("xgboost", "weights"), [(False, [0.25, 0.25]), (True, [1 / 3, 1 / 3])])
def test_two_rounds_by_hand(xgboost, weights):
    X, y = gbdt.datasets.four_rows()
    model = fit(X, y, 2, learning_rate=0.5, xgboost_dart_mode=xgboost, **ALWAYS, **EXACT)
    assert_allclose(model.trees[0].leaf_value, [2 - weights[0], 2 + weights[0]])
    assert_allclose(model.trees[1].leaf_value, [-weights[1], weights[1]])


def test_the_start_score_is_never_dropped():
    X, y = linear()
    assert_allclose(fit(X, y + 1000, 20, **ALWAYS).predict(X), fit(X, y, 20, **ALWAYS).predict(X) + 1000, atol=1e-8)


def test_max_drop_and_skip_drop():
    X, y = linear()
    assert max(map(len, fit(X, y, 20, max_drop=3, **ALWAYS)._model.stages[0].drops)) == 3
    assert_array_equal(fit(X, y, boosting="dart", skip_drop=1).predict(X), fit(X, y).predict(X))


@pytest.mark.parametrize("keep", [False, True])
def test_early_stopping_returns_the_model_as_it_stood(keep):
    X, y = mixed(300)
    valid = mixed(300, seed=1)
    history = {}
    params = {"boosting": "dart", "drop_rate": 0.3, "skip_drop": 0, "learning_rate": 0.7, "min_data_in_leaf": 3}
    callbacks = [gbdt.early_stopping(4, verbose=False), gbdt.record_evaluation(history)]
    model = gbdt.train(
        params, gbdt.Dataset(X, y), 60, [gbdt.Dataset(*valid)], callbacks=callbacks, keep_training_booster=keep
    )
    assert model.best_iteration == len(history["valid_0"]["l2"]) - 4
    assert_array_equal(model.predict(X), fit(X, y, model.best_iteration, **params).predict(X))
    assert np.mean((model.predict(valid[0]) - valid[1]) ** 2) == pytest.approx(min(history["valid_0"]["l2"]))
