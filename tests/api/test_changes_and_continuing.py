"""Things that change after training has begun."""

import copy
import decimal

import numpy as np
import pytest
from helpers import fit, linear, same_trees
from numpy.testing import assert_array_equal

import gbdt

X, y = linear()


def squared_error(scores, data):
    return scores - data.get_label(), np.ones(len(scores))


def test_new_labels_and_weights_take_effect_from_the_next_round():
    booster = gbdt.Booster({}, data := gbdt.Dataset(X, y))
    booster.update()
    data.set_label(-y).set_weight(abs(y))
    booster.update()
    assert same_trees(booster, gbdt.train({}, gbdt.Dataset(X, -y, weight=abs(y)), 1, init_model=fit(X, y, 1)))


def test_a_metric_that_edits_the_labels_harms_nothing():
    def careless(predictions, data):
        data.get_label()[:] = 0
        return np.str_("zero"), decimal.Decimal(0), False

    label = y.copy()
    model = gbdt.train({}, data := gbdt.Dataset(X, label), 10, [data], [np.int64(2020)], careless)
    assert_array_equal(label, y)
    assert same_trees(copy.deepcopy(model), fit(X, y))


def test_your_own_objective_always_means_raw_scores_from_zero():
    booster = gbdt.Booster({"objective": "binary"}, data := gbdt.Dataset(X, y > 0))
    booster.update(fobj=squared_error)
    assert_array_equal(booster.predict(X), fit(X, y > 0, 1, objective=squared_error).predict(X))
    later = gbdt.Booster({"objective": "binary"}, data)
    later.update(), later.update(fobj=squared_error)
    continued = gbdt.train({"objective": squared_error}, data, 1, init_model=fit(X, y > 0, 1, objective="binary"))
    for model in later, continued:
        assert_array_equal(model.predict(X), continued.predict(X, raw_score=True))


def test_a_datasets_parameters_reach_eval_and_its_dependants():
    data = gbdt.Dataset(X, y > 0, params={"objective": "binary", "max_bin": 5})
    model = gbdt.train({}, gbdt.Dataset(X, y > 0, reference=data), 10)
    assert same_trees(model, fit(X, y > 0, objective="binary", max_bin=5))
    assert model.eval(data, "d")[0][1] == "binary_logloss"


def test_params_can_be_used_again_after_a_schedule():
    model = gbdt.train({"eta": 0.1}, gbdt.Dataset(X, y), 2, callbacks=[gbdt.reset_parameter(learning_rate=[0.3, 0.2])])
    assert same_trees(gbdt.train(model.params, gbdt.Dataset(X, y)), fit(X, y, 2, eta=0.2))


def test_folds_are_saved_together_and_may_not_be_empty(tmp_path):
    folds = gbdt.cv({}, gbdt.Dataset(X, y), 2, nfold=2, return_cvbooster=True)["cvbooster"].save_model(tmp_path / "cv")
    assert_array_equal(gbdt.CVBooster(model_file=tmp_path / "cv").predict(X), folds.predict(X))
    with pytest.raises(ValueError, match="one or more row numbers"):
        gbdt.cv({}, gbdt.Dataset(X, y), folds=[(np.arange(200), np.arange(0))])
