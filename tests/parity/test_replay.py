"""Replaying models that LightGBM trained."""

import lightgbm
import numpy as np
import pytest
from helpers import mixed
from numpy.testing import assert_allclose
from real_tables import load

import gbdt

QUIET = {"verbosity": -1, "num_threads": 1}
X, y = mixed(objective="binary")


def trained(rounds=3, callbacks=None, **params):
    return lightgbm.train(
        QUIET | {"objective": "binary"} | params,
        lightgbm.Dataset(X, y, categorical_feature=[5, 6]),
        rounds,
        callbacks=callbacks,
    )


def test_at_least_95_percent_of_default_trees_on_real_tables():
    shares = {}
    for name in "credit", "churn", "visits", "hpc", "diamonds", "weather", "penguins", "breast_cancer":
        table, label, params = load(name, 5000)
        run = gbdt.replay(lightgbm.train(params, lightgbm.Dataset(table, label), 100), gbdt.Dataset(table, label))
        shares[name] = np.mean([run.tree(i).reproduced for i in range(run.n_trees)])
    print("share reproduced:", {name: round(float(share), 3) for name, share in shares.items()})
    assert np.mean(list(shares.values())) >= 0.95


def test_a_file_an_estimator_and_the_names_of_categories(tmp_path):
    table, label, _ = load("credit")
    estimator = lightgbm.LGBMClassifier(n_estimators=3, class_weight="balanced", **QUIET).fit(
        table, names := np.array(["bad", "good"])[label.astype(int)]
    )
    tree = gbdt.replay(estimator, (table, names)).tree(2)
    assert tree.reproduced
    assert "Records in {" in str(tree)
    assert set(tree.root.candidates("Records")[0].categories) <= {"no", "yes"}
    trained().save_model(tmp_path / "model.txt")
    assert gbdt.replay(tmp_path / "model.txt", (X, y)).tree(2).reproduced


def test_true_counts_beside_estimated_ones():
    run = gbdt.replay(trained(30), (X, y))
    leaves = {leaf: tree for tree in map(run.tree, range(20, 30)) for leaf in tree.leaves}
    leaf = min(leaves, key=lambda leaf: leaf.count)
    assert leaf.count < 20 <= leaf.estimated_count
    assert f"{leaf.count} rows (est. {leaf.estimated_count})" in str(leaves[leaf])
    assert "LightGBM's estimate" in str(leaf.histogram(0))


def test_schedules_and_rates_with_many_digits():
    for model in (
        trained(4, [lightgbm.reset_parameter(learning_rate=lambda i: 0.5 / (i + 1))]),
        trained(4, learning_rate=1.0123454321),
    ):
        run = gbdt.replay(model, (X, y))
        assert [run.tree(i).reproduced for i in range(4)] == [True] * 4


def test_a_mismatch_is_shown_and_does_not_spoil_later_trees():
    run = gbdt.replay(trained(4, [lightgbm.reset_parameter(lambda_l2=[0, 300, 0, 0])]), (X, y))
    assert [run.tree(i).reproduced for i in range(4)] == [True, False, True, True]
    assert f"at step {run.tree(1).mismatch.step}, the model has" in " ".join(str(run.tree(1)).split())


@pytest.mark.parametrize(
    "params",
    [
        {"bagging_fraction": 0.5, "bagging_freq": 1},
        {"feature_fraction": 0.5},
        {"boosting": "goss", "learning_rate": 1},
        {"extra_trees": True},
    ],
)
def test_what_cannot_be_known_is_said(params):
    model = trained(**params)
    run = gbdt.replay(model, (X, y))
    with pytest.raises(ValueError, match="random sample|extra_trees"):
        run.tree(2)
    assert run.round(2).sample_rows is None
    assert "cannot be replayed" in str(run.round(2))
    assert_allclose(run.round(2).gradients, model.predict(X, num_iteration=2) - y, atol=1e-7)
    assert run.prediction(3).prediction == pytest.approx(model.predict(X[[3]])[0])
    assert "Not checked: splits" in str(run.diagnose())


def test_bagging_without_a_frequency_was_no_bagging():
    assert gbdt.replay(trained(bagging_fraction=0.5), (X, y)).tree(2).reproduced


def test_dart_gives_bins_and_predictions_but_no_rounds():
    model = trained(9, boosting="dart", skip_drop=0)
    run = gbdt.replay(model, (X, y))
    with pytest.raises(ValueError, match="dart"):
        run.round(1)
    assert run.prediction(0).prediction == pytest.approx(model.predict(X[:1])[0])
    assert run.bins(0).counts.sum() == len(y)


@pytest.mark.parametrize("data", [(X[1:], y[1:]), mixed(seed=1, objective="binary"), (X, y[::-1]), (X * 2, y)])
def test_other_data_is_refused(data):
    with pytest.raises(ValueError, match="not the data"):
        gbdt.replay(trained(), data)


def regression(table, label, rounds=2, **params):
    return lightgbm.train(QUIET | params, lightgbm.Dataset(table, label), rounds)


def test_a_constant_model_on_few_rows_is_blamed_on_min_data_in_leaf():
    table = X[:30, :4]
    label = X[:30, 0]
    run = gbdt.replay(regression(table, label), (table, label))
    assert list(run.diagnose().remedy) == ["min_data_in_leaf"]
    assert run.tree(0).root.why_not(0, 0).verdict == "min_data_in_leaf"
    assert regression(table, label, **run.diagnose().remedy).num_trees() == 2


def test_predictions_stop_at_the_best_round_of_a_kept_booster():
    model = trained(9)
    model.best_iteration = 4
    assert gbdt.replay(model, (X, y)).prediction(0).prediction == pytest.approx(model.predict(X[:1])[0])


def test_the_same_regression_in_both_libraries_compares_as_the_same():
    table = X[:, [0, 2, 3]]
    label = X[:, 0] ** 2 + X[:, 2]
    ours = gbdt.replay(gbdt.train({}, gbdt.Dataset(table, label), 2), (table, label))
    assert gbdt.compare(ours, gbdt.replay(regression(table, label), (table, label))).same


def test_no_start_score_is_invented():
    with pytest.raises(ValueError, match="not the data.*off by 5"):
        gbdt.replay(regression(X, X[:, 0]), (X, X[:, 0] + 5))
    rooted = gbdt.replay(regression(X, abs(X[:, 0]), reg_sqrt=True), (X, abs(X[:, 0])))
    assert "start score cannot be known" in str(rooted.prediction(0))


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"objective": "regression", "learning_rate": 2.5}, "learning_rate=2.5"),
        ({"objective": "multiclass", "num_class": 10, "learning_rate": 0.3}, "Hessians"),
        ({"objective": "multiclass", "num_class": 10, "learning_rate": 0.3, "feature_fraction": 0.8}, "Hessians"),
    ],
)
def test_a_run_that_diverged_and_its_cure(params, cause):
    table, label, _ = load("sale_types")
    model = lightgbm.train(QUIET | params, lightgbm.Dataset(table, label), 30)
    finding = gbdt.replay(model, (table, label)).diagnose()[0]
    assert finding.kind == "diverged"
    assert cause in finding.summary
    cured = lightgbm.train(QUIET | params | finding.remedy, lightgbm.Dataset(table, label), 30)
    assert "diverged" not in [each.kind for each in gbdt.replay(cured, (table, label)).diagnose()]


@pytest.mark.parametrize("objective", ["regression_l1", "quantile"])
def test_a_weighted_percentile_model_knows_its_data(objective):
    table, label = mixed()
    weight = np.random.default_rng(0).uniform(0.2, 3, len(label))
    model = lightgbm.train(QUIET | {"objective": objective}, lightgbm.Dataset(table, label, weight=weight), 3)
    assert gbdt.replay(model, gbdt.Dataset(table, label, weight=weight)).tree(1).steps
    with pytest.raises(ValueError, match="not the data"):
        gbdt.replay(model, gbdt.Dataset(table, label[::-1], weight=weight))
