"""Files and pickles that commit 9c54449 wrote. `version_1_cases.py` has how."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from version_1_cases import CASES, ESTIMATORS, FOLDER, SMALL, X

import gbdt

pytestmark = pytest.mark.filterwarnings("ignore:.*differ only in case")
PICKLED = ["negative_codes.pickle", "long_steps.pickle"]


def expected(name):
    with np.load(FOLDER / "predictions.npz") as stored:
        return stored[f"{name} 0"], stored[f"{name} 1"]


def unpickled(file):
    return pickle.loads((FOLDER / file).read_bytes())


@pytest.fixture(params=[f"{name}.txt" for name in CASES] + PICKLED)
def case(request):
    name, suffix = request.param.split(".")
    if name == "enum":
        pytest.importorskip("polars")
    model = unpickled(request.param) if suffix == "pickle" else gbdt.Booster(model_file=FOLDER / request.param)
    table, label, params = CASES[name]
    function = params["objective"] if callable(params.get("objective")) else None
    return model, gbdt.Dataset(table(), label), function, expected(name)


def all_reproduced(model, train_set, function=None):
    run = gbdt.replay(model, train_set, function)
    return run.n_trees > 0 and all(run.tree(i).reproduced for i in range(run.n_trees))


def test_it_predicts_the_same_bits_and_replays_also_once_saved_again(case):
    model, train_set, function, (predictions, _) = case
    assert model.params["max_step"] == 0
    text = model.model_to_string()
    assert 'gbdt={"version":2,' in text
    for each in model, gbdt.Booster(model_str=text):
        assert_array_equal(each.predict(train_set.data, raw_score=True), predictions)
        assert all_reproduced(each, train_set, function)


def test_it_goes_on_under_its_own_rules(case):
    model, train_set, function, (_, predictions) = case
    own = model.params | {"num_iterations": 2} | ({"objective": function} if function else {})
    continued = gbdt.train(own, train_set, init_model=model)
    model.update(train_set, function)
    model.update()
    for each in model, continued:
        assert_allclose(each.predict(train_set.data, raw_score=True), predictions, rtol=1e-12)
        assert all_reproduced(each, train_set, function)


@pytest.mark.parametrize("name", ["huber", "long_steps", "padded", "negative_codes", "dates_as_text"])
def test_it_goes_on_under_todays_rules_and_each_stage_replays_under_its_own(name):
    table, label, params = CASES[name]
    train_set = gbdt.Dataset(table(), label)
    model = gbdt.train(SMALL | params, train_set, 2, init_model=FOLDER / f"{name}.txt")
    assert model.num_trees() == 4
    assert_array_equal(model.predict(table(), num_iteration=2, raw_score=True), expected(name)[0])
    assert all_reproduced(gbdt.Booster(model_str=model.model_to_string()), train_set)


@pytest.mark.parametrize("name", ["huber", "long_steps", "padded", "negative_codes", "dates_as_text", "enum"])
def test_todays_rules_would_give_another_model(name):
    if name == "enum":
        pytest.importorskip("polars")
    table, label, params = CASES[name]
    model = gbdt.train(SMALL | params, gbdt.Dataset(table(), label), 2)
    assert not np.allclose(model.predict(table(), raw_score=True), expected(name)[0])


@pytest.mark.parametrize("name", ESTIMATORS)
def test_a_pickled_estimator(name):
    base = pytest.importorskip("sklearn.base")
    _, case, label, params = ESTIMATORS[name]
    table = CASES[case][0]()
    estimator = unpickled(f"{name}.pickle")
    scores, predictions = expected(name)
    assert_array_equal(estimator.predict(table, raw_score=True), scores)
    assert_array_equal(estimator.predict(table), predictions)
    assert all_reproduced(estimator, (table, label))
    twin = base.clone(estimator)
    assert twin.get_params().items() >= (SMALL | params).items()
    assert twin.fit(table, label, init_model=estimator).n_estimators_ == 4
    assert all_reproduced(twin, (table, label))


def test_the_pickled_folds_of_a_cross_validation():
    assert_array_equal(unpickled("folds.pickle").predict(X), expected("folds"))


def test_a_dart_model_with_changing_parameters_and_a_best_round():
    model = gbdt.Booster(model_file=FOLDER / "dart.txt")
    stored = json.loads((FOLDER / "dart.json").read_text())
    table, label, _ = gbdt.datasets.penguins("body_mass_g")
    assert model.predict(table[::20]).tolist() == stored["predictions"]
    assert model.feature_name() == list(table.dtype.names)
    assert (model.best_iteration, model.best_score) == (stored["best_iteration"], stored["best_score"])
    assert all_reproduced(model, (table, label))
    run = gbdt.replay(model, (table, label))
    assert [run.round(i).dropped for i in range(run.n_rounds)] == stored["dropped"]
