"""Without `train`, the layers honour each parameter that they are given, or refuse it."""

from dataclasses import fields

import numpy as np
import pytest
from helpers import OBJECTIVES, fit, mixed, objective_params
from numpy.testing import assert_array_equal
from student import DIFFERENT

import gbdt
from gbdt.binning import bin_data
from gbdt.booster import Ensemble
from gbdt.engine import Engine
from gbdt.grower import Grower, Rules
from gbdt.objectives import Logistic, Objective, SquaredError
from gbdt.params import Params
from gbdt.techniques import losses

X, Y = mixed(500, objective="binary")
HONOURED = {
    "learning_rate": 0.3, "num_leaves": 4, "max_depth": 2, "min_data_in_leaf": 60, "min_sum_hessian_in_leaf": 20.0,
    "min_gain_to_split": 3.0, "lambda_l1": 2.0, "lambda_l2": 9.0, "max_bin": 7, "min_data_in_bin": 40,
    "bin_construct_sample_cnt": 100, "sigmoid": 2.0, "boost_from_average": False, "max_step": 0.05,
}  # fmt: skip
REFUSED = {
    "bagging_fraction": 0.5, "data_sample_strategy": "goss", "feature_fraction": 0.5, "feature_fraction_bynode": 0.5,
    "boosting": "dart", "grow_policy": "levelwise", "max_delta_step": 0.1, "path_smooth": 3.0,
    "monotone_constraints": (1,) * 7, "is_unbalance": True, "scale_pos_weight": 3.0, "early_stopping_round": 3,
    "mimic_losses": True, "mimic_lightgbm": True, "zero_as_missing": True, "use_missing": False,
    "categorical_feature": (5,), "max_bin_by_feature": (3,) * 7, "bin_edges": {0: (0.0,)}, "num_class": 3,
    "objective": "poisson",
}  # fmt: skip
# These tune a technique that is off, or concern the loop of rounds, the metrics or the speed.
WITHOUT_EFFECT = """
    alpha poisson_max_delta_step tweedie_variance_power bagging_freq bagging_seed top_rate other_rate
    feature_fraction_seed drop_rate max_drop skip_drop uniform_drop xgboost_dart_mode drop_seed cat_smooth cat_l2
    max_cat_threshold max_cat_to_onehot min_data_per_group enable_bundle feature_pre_filter data_random_seed seed
    num_iterations early_stopping_min_delta first_metric_only metric multi_error_top_k engine num_threads verbosity
"""


def boosted(objective, params, label=Y, table=X):
    ensemble = Ensemble(Engine(bin_data(table, params)), label, objective, params)
    for _ in range(3):
        ensemble.boost()
    return ensemble


def test_every_parameter_is_accounted_for():
    assert sorted([*HONOURED, *REFUSED, *WITHOUT_EFFECT.split()]) == sorted(each.name for each in fields(Params))


@pytest.mark.parametrize("name", HONOURED)
def test_honoured(name):
    given = {name: HONOURED[name]}
    scores = boosted(Logistic(), Params(**given)).predict(X, raw_score=True)
    assert_array_equal(scores, fit(X, Y, 3, objective="binary", **given).predict(X, raw_score=True))
    assert not np.array_equal(scores, boosted(Logistic(), Params()).predict(X, raw_score=True))


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    params = Params(**{name: REFUSED[name]})
    with pytest.raises(ValueError, match=name):
        Ensemble(Engine(bin_data(X)), Y, Logistic(), params)


def test_binning_and_growing_refuse_too():
    with pytest.raises(ValueError, match="zero_as_missing"):
        bin_data(X, Params(zero_as_missing=True))
    with pytest.raises(ValueError, match="feature_fraction"):
        Grower(Engine(bin_data(X)), Y, np.ones(len(Y)), Params(feature_fraction=0.5))


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_bare_ensemble_predicts_new_rows_as_train_does(objective):
    table, label = mixed(400, objective=objective)
    new_rows, _ = mixed(50, seed=1)
    given = objective_params(objective)
    ensemble = boosted(losses.OBJECTIVES[objective](), Params(**given), label, table)
    model = fit(table, label, 3, **given)
    assert_array_equal(ensemble.predict(new_rows), model.predict(new_rows))
    assert_array_equal(ensemble.predict(new_rows, raw_score=True), model.predict(new_rows, raw_score=True))


def test_an_objectives_own_parameters_count_unless_they_conflict():
    steep = Params(sigmoid=2.0)
    assert_array_equal(boosted(Logistic(steep), Params()).predict(X), boosted(Logistic(), steep).predict(X))
    with pytest.raises(ValueError, match="sigmoid is 3.0 in the parameters, but 2.0 in the objective"):
        boosted(Logistic(steep), Params(sigmoid=3.0))


def test_an_objective_without_derivatives_says_so():
    with pytest.raises(TypeError, match="needs a method derivatives"):
        boosted(Objective(), Params())


def test_weights():
    weight = np.random.default_rng(0).random(len(Y)) + 0.1
    ensemble = Ensemble(Engine(bin_data(X)), Y, SquaredError(), weight=weight)
    ensemble.boost()
    assert_array_equal(ensemble.predict(X), fit(X, Y, 1, weight).predict(X))


@pytest.mark.parametrize("name", ["gain", "leaf_value", "priority"])
def test_rules_of_your_own_train_what_the_part_does_and_keep_their_parameters(name):
    given = {"num_leaves": 5, "learning_rate": 0.5, "max_step": 0.3}
    ensemble = Ensemble(Engine(bin_data(X)), Y, Logistic(), Rules(Params(**given), **{name: DIFFERENT[name]}))
    ensemble.boost()
    model = gbdt.train({"objective": "binary", **given}, gbdt.Dataset(X, Y), 1, parts={name: DIFFERENT[name]})
    assert_array_equal(ensemble.predict(X), model.predict(X))


def test_rules_are_checked_like_parameters():
    class Deepest(Rules):
        def priority(self, leaf):
            return leaf.depth

    engine = Engine(bin_data(X))
    for rules, cause in (Rules(Params(bagging_fraction=0.5)), "bagging_fraction"), (Deepest(), "override priority"):
        with pytest.raises((ValueError, TypeError), match=cause):
            Ensemble(engine, Y, Logistic(), rules)
        with pytest.raises((ValueError, TypeError), match=cause):
            Grower(engine, Y, np.ones(len(Y)), rules)


def test_a_start_score_may_be_one_number():
    class FromOne(SquaredError):
        def start_score(self, label, weight=None):
            return 1.0

    assert Ensemble(Engine(bin_data(X)), Y, FromOne()).predict(X[:2]).tolist() == [1, 1]


def test_parameters_of_binning_must_have_been_given_to_the_binning():
    with pytest.raises(ValueError, match="max_bin=4 comes too late"):
        Ensemble(Engine(bin_data(X)), Y, Logistic(), Params(max_bin=4))


def test_derivatives_may_be_lists_but_may_not_write_to_the_scores():
    class Listed(SquaredError):
        def derivatives(self, scores, label):
            return list(scores - label), [1] * len(label)

    class InPlace(SquaredError):
        def derivatives(self, scores, label):
            scores -= label
            return scores, 1.0

    assert_array_equal(boosted(Listed(), Params()).predict(X), boosted(SquaredError(), Params()).predict(X))
    with pytest.raises(ValueError, match="read-only"):
        boosted(InPlace(), Params())
