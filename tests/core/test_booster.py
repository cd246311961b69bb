import numpy as np
import pytest
from helpers import EXACT, OBJECTIVES, fit, linear, mixed, objective_params
from numpy.testing import assert_allclose, assert_array_equal

import gbdt
from gbdt.binning import bin_data
from gbdt.booster import Ensemble
from gbdt.engine import Engine
from gbdt.objectives import Logistic


def test_each_round_closes_the_learning_rates_share_of_the_gap():
    X, y = gbdt.datasets.four_rows()
    for rounds in 1, 2, 7:
        assert_allclose(fit(X, y, rounds, learning_rate=0.3, **EXACT).predict(X), y - (y - 2) * 0.7**rounds)


def test_without_boost_from_average_the_start_is_zero():
    X, y = gbdt.datasets.four_rows()
    assert_allclose(fit(X, y, 1, boost_from_average=False, **EXACT).predict(X), 0.1 * y)


@pytest.mark.parametrize("boost_from_average", [True, False])
def test_a_model_that_cannot_split_is_one_leaf_with_the_mean(boost_from_average):
    X, y = gbdt.datasets.four_rows()
    model = fit(X, y, boost_from_average=boost_from_average)
    assert (model.num_trees(), model.predict(X).tolist()) == (1, [2, 2, 2, 2])


def test_the_layers_alone_give_what_train_gives():
    X, y = mixed(objective="binary")
    ensemble = Ensemble(Engine(bin_data(X)), y, Logistic())
    for _ in range(5):
        ensemble.boost()
    assert_array_equal(ensemble.scores[0], fit(X, y, 5, objective="binary").predict(X, raw_score=True))


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_training_scores_equal_predictions_bit_for_bit(objective):
    X, y = mixed(objective=objective)
    params = objective_params(objective) | {"bagging_fraction": 0.7}
    model = gbdt.train(params, gbdt.Dataset(X, y, categorical_feature=[5, 6]), 4, keep_training_booster=True)
    assert_array_equal(model._attached.session._ensemble.scores.T.squeeze(), model.predict(X, raw_score=True))


@pytest.mark.parametrize("objective", ["regression", "binary", "multiclass", "poisson"])
def test_a_weight_of_two_is_a_repeated_row(objective):
    X, y = mixed(300, objective=objective)
    X = X.round(1)
    weight = np.random.default_rng(0).integers(1, 3, 300)
    params = objective_params(objective) | EXACT | {"num_leaves": 5}
    repeated = fit(X.repeat(weight, axis=0), y.repeat(weight), 3, **params)
    assert_allclose(fit(X, y, 3, weight, **params).predict(X), repeated.predict(X), atol=1e-9)


def test_row_order_does_not_matter():
    X, y = linear(3000)
    order = np.random.default_rng(3).permutation(len(y))
    assert_allclose(fit(X[order], y[order], 5).predict(X), fit(X, y, 5).predict(X), atol=1e-9)


def test_min_data_in_leaf_is_a_real_minimum():
    X, y = mixed(400, objective="binary")
    leaves = fit(X, y, 30, objective="binary", learning_rate=0.5).predict(X, pred_leaf=True)
    assert min(np.bincount(tree).min() for tree in leaves.T) == 20
