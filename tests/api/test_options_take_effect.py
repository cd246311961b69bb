"""An option takes effect or is refused, and a refusal gives true advice."""

import inspect
import pickle

import numpy as np
import pytest
from helpers import EXACT, fit, linear, r2, same_trees
from numpy.testing import assert_allclose, assert_array_equal

import gbdt

X, y = linear()
CLASS = 1 * (y + 3 * np.random.default_rng(1).normal(size=400) > 0)
WEIGHT = np.random.default_rng(2).uniform(0.1, 5, 400)


@pytest.fixture
def base():
    return pytest.importorskip("sklearn.base")


def logistic(y_true, raw):
    p = 1 / (1 + np.exp(-raw))
    return p - y_true, p * (1 - p)


def with_weights(y_true, raw, weight):
    return [weight * each for each in logistic(y_true, raw)]


def with_an_option_first(y_true, raw, gamma=2.0, sample_weight=None):
    assert gamma == 2
    return with_weights(y_true, raw, sample_weight)


def with_an_option(y_true, raw, gamma=2.0):
    assert gamma == 2
    return logistic(y_true, raw)


@pytest.mark.parametrize("objective", [logistic, with_weights, with_an_option_first, with_an_option])
def test_weights_count_once_whether_or_not_the_objective_asks_for_them(objective, base):
    make = {"n_estimators": 5, "class_weight": {0: 1, 1: 4}, "boost_from_average": False, "verbosity": -1}
    own, stock = (gbdt.GBDTClassifier(objective=each, **make).fit(X, CLASS, WEIGHT) for each in (objective, "binary"))
    assert_allclose(own.decision_function(X), stock.decision_function(X), atol=1e-9)
    assert gbdt.replay(own, gbdt.Dataset(X, CLASS, weight=WEIGHT)).tree(4).reproduced


def test_a_metric_with_an_option_of_its_own(base):
    def metric(y_true, y_pred, power=3):
        return "power", power, False

    model = gbdt.GBDTRegressor(n_estimators=1).fit(X, y, eval_set=[(X[:9], y[:9])], eval_metric=metric)
    assert model.best_score_["valid_0"]["power"] == 3


def test_a_metric_gets_the_weights_of_its_set_even_on_the_training_rows(base):
    def metric(y_true, y_pred, sw=None):
        return "total", sw.sum(), False

    model = gbdt.GBDTRegressor(n_estimators=1)
    model.fit(X, y, eval_set=[(X, y)], eval_sample_weight=[WEIGHT], eval_metric=metric)
    error = np.average((model.predict(X) - y) ** 2, weights=WEIGHT)
    assert model.best_score_["valid_0"] == pytest.approx({"l2": error, "total": WEIGHT.sum()})


def test_predict_proba_is_absent_with_your_own_objective(base):
    model = gbdt.GBDTClassifier(objective=logistic, n_estimators=3)
    assert not hasattr(model, "predict_proba")
    assert not hasattr(model.fit(X, CLASS), "predict_proba")
    assert hasattr(model.set_params(objective=None).fit(X, CLASS), "predict_proba")
    scores = pytest.importorskip("sklearn.model_selection").cross_val_score(
        gbdt.GBDTClassifier(objective=logistic, n_estimators=3), X, CLASS, scoring="roc_auc", cv=2
    )
    assert scores.min() > 0.7


def test_class_weight_keys(base):
    names = np.array(["no", "yes"])[CLASS]
    lacking = gbdt.GBDTClassifier(class_weight={"no": 1, "yes": 3, "maybe": 9}, n_estimators=3).fit(X, names)
    with pytest.warns(UserWarning, match="key 'Yes' is not among the training classes"):
        gbdt.GBDTClassifier(class_weight={"Yes": 3}, n_estimators=1).fit(X, names)
    with pytest.raises(ValueError, match="key 1 is not among the training classes"):
        gbdt.GBDTClassifier(class_weight={1: 3}).fit(X, names)
    assert same_trees(lacking.booster_, fit(X, CLASS, 3, 1 + 2 * CLASS, objective="binary"))


def test_the_arguments_of_subclasses_survive_clone_and_set_params(base):
    class Extra(gbdt.GBDTRegressor):
        def __init__(self, note="", lambda_l2=7.0, **kwargs):
            super().__init__(**kwargs)
            self.note = note
            self.lambda_l2 = lambda_l2

    class Preset(gbdt.GBDTRegressor):
        def __init__(self, **kwargs):
            super().__init__(num_leaves=3, lambda_l2=7.0, learning_rate=0.1, **kwargs)

    class Closed(gbdt.GBDTRegressor):
        def __init__(self, n_estimators=4):
            self.n_estimators = n_estimators
            super().__init__(num_leaves=3, lambda_l2=7.0)

    expected = fit(X, y, 2, num_leaves=3, lambda_l2=7)
    for model in Extra("mine", num_leaves=3, n_estimators=9), Preset(n_estimators=9), Closed():
        assert same_trees(base.clone(model).set_params(n_estimators=2).fit(X, y).booster_, expected)
        assert base.clone(model.set_params(num_leaves=4, max_bin=9)).fit(X, y).booster_.params["max_bin"] == 9
        assert base.clone(base.clone(model)).num_leaves == 4
    assert base.clone(Extra("mine", max_depth=2)).get_params().items() >= {"note": "mine", "max_depth": 2}.items()


def test_a_search_reaches_what_a_subclass_works_out_from_its_own_argument(base):
    class ByDepth(gbdt.GBDTRegressor):
        def __init__(self, depth=-1, **kwargs):
            super().__init__(max_depth=depth, **kwargs)
            self.depth = depth

    model = base.clone(ByDepth(n_estimators=2)).set_params(depth=1)
    assert same_trees(model.fit(X, y).booster_, fit(X, y, 2, max_depth=1))


def test_help_shows_an_estimators_arguments_and_a_pickle_keeps_them(base):
    assert "num_leaves" in inspect.signature(gbdt.GBDTClassifier).parameters
    model = gbdt.GBDTClassifier(num_leaves=3, max_bin=9)
    assert base.clone(pickle.loads(pickle.dumps(model))).get_params() == model.get_params()


@pytest.mark.parametrize("option", [{"is_unbalance": True}, {"scale_pos_weight": 3}, {"unbalanced_sets": "true"}])
@pytest.mark.parametrize(
    "params", [{"objective": "multiclass", "num_class": 2}, {"objective": "cross_entropy"}, {"objective": logistic}]
)
def test_balancing_is_for_binary_alone(option, params):
    with pytest.raises(ValueError, match="is_unbalance and scale_pos_weight are for binary.*class_weight"):
        fit(X, CLASS, **params | option)


@pytest.mark.parametrize("hessian", [0.0, -1.0])
def test_hessians_that_give_no_step(hessian):
    with pytest.raises(ValueError, match="no Hessian above 0"):
        fit(X, y, objective=lambda scores, _: (scores - y, np.full(400, hessian)))


def test_huber_by_hand():
    """The median is 25. On the left, the residuals -25, -24 and -5 have the median -24, and distances -1, 0 and 19."""
    label = [0, 1, 20, 30, 30, 30]
    model = fit(np.arange(6)[:, None] // 3, label, 1, objective="huber", alpha=4, learning_rate=1, **EXACT)
    assert_allclose(model.trees[0].leaf_value, [25 - 24 + (-1 + 0 + 4) / 3, 30])


@pytest.mark.parametrize("params", [{}, {"bagging_fraction": 0.7}, {"monotone_constraints": [1, 0, 0]}])
def test_huber_learns_prices_despite_outliers(params, engine):
    price = 200_000 + 20_000 * y
    label = np.where(np.arange(400) % 40, price, 1e9)
    assert r2(fit(X, label, 60, WEIGHT, objective="huber", engine=engine, **params).predict(X), price) > 0.9


def test_gamma_refuses_a_zero_in_validation_too():
    with pytest.raises(ValueError, match="validation set 'valid_0'.*above 0 for gamma"):
        gbdt.train({"objective": "gamma"}, gbdt.Dataset(X, np.exp(y)), 1, gbdt.Dataset(X, CLASS))


@pytest.mark.parametrize(("metric", "label"), [("auc", 0), ("auc", 1), ("average_precision", 0)])
def test_a_ranking_of_one_class_is_nan(metric, label):
    params = {"objective": "binary", "metric": metric}
    valid_set = gbdt.Dataset(X, np.full(400, label))
    with pytest.warns(UserWarning, match=f"{metric} is NaN"):
        model = gbdt.train(params, gbdt.Dataset(X, CLASS), 2, valid_set)
    assert np.isnan(model.best_score["valid_0"][metric])


def test_early_stopping_on_the_training_set_alone_warns_and_trains_on(base):
    with pytest.warns(UserWarning, match="early stopping has nothing to watch"):
        model = gbdt.GBDTRegressor(n_estimators=7, early_stopping_round=2).fit(X, y, eval_set=[(X, y)])
    assert model.n_estimators_ == 7


@pytest.mark.parametrize(
    "params",
    [
        {"bagging_freq": -1, "bagging_fraction": 0.5},
        {"subsample_freq": "-5"},
        {"top_rate": 0, "other_rate": 0},
        {"early_stopping_round": -1},
        {"snapshot_freq": 0},
        {"max_delta_step": -1},
        {"max_drop": -1},
        {"feature_contri": [1, 1, 1], "cegb_penalty_feature_lazy": "0,0,0"},
    ],
    ids=str,
)
def test_lightgbms_ways_to_say_off(params):
    assert_array_equal(fit(X, y, **params).predict(X), fit(X, y).predict(X))


@pytest.mark.parametrize(
    ("params", "advice"),
    [
        ({"gamma": 1}, "min_gain_to_split"),
        ({"silent": True}, "verbosity=-1"),
        ({"class_weight": "balanced"}, "weight for each row"),
        ({"colsample_bylevel": 0.5}, "feature_fraction_bynode"),
        ({"metric": "f1"}, "feval"),
        ({"metric": "recall_macro"}, "feval"),
        ({"metric": "roc_auc_score"}, "'auc'"),
        ({"max_samples": 0.5}, "bagging_fraction"),
        ({"metric": ["auc", "mlogloss"]}, "'multi_logloss'"),
        ({"objective": "reg:squarederror"}, "'regression'"),
        ({"boosting": "gbtree"}, "'gbdt'"),
    ],
)
def test_another_librarys_name_gets_its_true_equivalent(params, advice):
    with pytest.raises(ValueError, match=f"is XGBoost's or scikit-learn's: .*{advice}"):
        fit(X, y, **params)


@pytest.mark.parametrize("params", [{}, {"boosting": "dart", "drop_rate": 0.6, "skip_drop": 0}])
def test_rolling_back_between_evaluations(params):
    model = gbdt.Booster({"verbosity": -1, **params}, gbdt.Dataset(X, y + 50)).add_valid(gbdt.Dataset(X, y), "valid")
    for _ in range(6):
        model.update()
    for rounds in 5, 4, 3:
        expected = fit(X, y + 50, rounds, **params).predict(X)
        assert_allclose(model.rollback_one_iter().predict(X), expected)
        assert model.eval_valid()[0][2] == pytest.approx(np.mean((expected - y) ** 2))
