"""Held-out loss against LightGBM's, where the trees are not expected to be the same."""

import lightgbm
import numpy as np
import pytest
from real_tables import RARE_CLASSES, load
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

import gbdt


def loss_ratios(names, extra, seeds):
    ratios = []
    for name in names:
        X, y, params = load(name, 6000)
        losses = np.zeros(2)
        for seed in seeds:
            X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=seed)
            for i, library in enumerate([gbdt, lightgbm]):
                model = library.train(
                    params | extra | {"seed": seed, "num_threads": 1}, library.Dataset(X_train, y_train), 50
                )
                q = model.predict(X_test)
                losses[i] += np.mean((q - y_test) ** 2) if params["objective"] == "regression" else log_loss(y_test, q)
        ratios.append(losses[0] / losses[1])
    print(extra, dict(zip(names, np.round(ratios, 4).tolist())), f"mean {np.mean(ratios):.4f}")
    return np.mean(ratios)


@pytest.mark.parametrize("names", [["credit", "churn", "lending", "breast_cancer"], ["hpc", "penguins", "digits"]])
def test_classification_is_within_one_percent(names):
    assert loss_ratios(names, {}, range(3)) < 1.01


@pytest.mark.parametrize(
    "extra", [{"data_sample_strategy": "goss"}, {"bagging_fraction": 0.7, "bagging_freq": 1}, {"boosting": "dart"}]
)
def test_sampling_and_dart_are_within_two_percent(extra):
    assert loss_ratios(["credit", "churn", "lending", "hpc", "diamonds", "weather"], extra, range(4)) < 1.02


@pytest.mark.parametrize("rate", [0.1, 0.3])
@pytest.mark.parametrize("name", RARE_CLASSES)
def test_rare_classes_do_not_run_away(name, rate):
    X, y, params = load(name, 6000)
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    params = params | {"learning_rate": rate, "num_threads": 1}
    ours, theirs = (library.train(params, library.Dataset(X_train, y_train), 100) for library in (gbdt, lightgbm))
    largest = [np.abs(model.predict(X, raw_score=True)).max() for model in (ours, theirs)]
    losses = [log_loss(y_test, model.predict(X_test), labels=range(params["num_class"])) for model in (ours, theirs)]
    print(name, rate, "largest raw scores", np.round(largest, 1), "held-out log-loss", np.round(losses, 3))
    assert largest[0] < 100
    assert losses[0] < 1.05 * losses[1]


def test_the_tutorials_aggressive_and_regularised_runs():
    X, y = make_classification(1000, 20, n_informative=5, n_redundant=5, random_state=42)
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=42)
    regularised = {"max_depth": 6, "min_gain_to_split": 0.01, "lambda_l1": 0.1, "lambda_l2": 0.1, "learning_rate": 0.05}
    for params, accuracy, loss in (
        ({"num_leaves": 127, "min_data_in_leaf": 1}, 0.88, 0.7583),
        (regularised, 0.9433, 0.1864),
    ):
        model = gbdt.train({"objective": "binary", **params}, gbdt.Dataset(X_train, y_train), 200)
        assert np.mean((model.predict(X_train) > 0.5) == y_train) == 1
        assert np.mean((model.predict(X_test) > 0.5) == y_test) == pytest.approx(accuracy, abs=0.03)
        assert log_loss(y_test, model.predict(X_test)) == pytest.approx(loss, rel=0.2)
