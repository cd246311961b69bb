"""Model files in both directions, and the same dumps, metrics and early stopping as LightGBM's."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from helpers import OBJECTIVES, mixed, objective_params
from numpy.testing import assert_allclose, assert_array_equal
from real_tables import load
from scipy import sparse

import gbdt

QUIET = {"verbosity": -1, "num_threads": 1}


def assert_same_answers(ours, theirs, X):
    assert_array_equal(ours.predict(X, pred_leaf=True), theirs.predict(X, pred_leaf=True))
    assert_array_equal(ours.predict(X, raw_score=True), theirs.predict(X, raw_score=True))
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-12, atol=1e-15)
    assert_allclose(ours.predict(X, 1, 2), theirs.predict(X, 1, 2), rtol=1e-12, atol=1e-15)
    assert_allclose(ours.predict(X[:200], pred_contrib=True), theirs.predict(X[:200], pred_contrib=True), atol=1e-10)


@pytest.mark.parametrize(
    "extra", [{}, {"boosting": "dart", "skip_drop": 0}, {"zero_as_missing": True}, {"use_missing": False}]
)
@pytest.mark.parametrize("objective", ["regression", "binary", "multiclass", "tweedie"])
def test_arrays_both_ways(objective, extra):
    X, y = mixed(objective=objective)
    params = objective_params(objective) | QUIET | extra
    rng = np.random.default_rng(0)
    new = np.where(rng.random(X.shape) < 0.2, rng.choice([np.nan, 0, -1, 99, np.inf, -np.inf], X.shape), X)
    new[:, 5:] = np.where(np.isinf(new[:, 5:]), 7, new[:, 5:])
    ours = gbdt.train(params, gbdt.Dataset(X, y, categorical_feature=[5, 6]), 8)
    theirs = lightgbm.train(params, lightgbm.Dataset(X, y, categorical_feature=[5, 6]), 8)
    assert_same_answers(ours, lightgbm.Booster(model_str=ours.model_to_string()), new)
    assert_same_answers(gbdt.Booster(model_str=theirs.model_to_string()), theirs, new)


def test_infinite_training_values_survive_the_trip():
    X = np.tile([-np.inf, 1, 2, np.inf, np.nan], 80)[:, None]
    y = np.tile([5.0, 0, 1, 9, -4], 80)
    ours = gbdt.train({}, gbdt.Dataset(X, y), 5)
    theirs = lightgbm.train(QUIET, lightgbm.Dataset(X, y), 5)
    assert_same_answers(ours, lightgbm.Booster(model_str=ours.model_to_string()), X)
    assert_same_answers(gbdt.Booster(model_str=theirs.model_to_string()), theirs, X)


@pytest.mark.parametrize("name", ["credit", "hpc"])
def test_frames_both_ways(name, tmp_path):
    X, y, params = load(name)
    X = X.assign(size=pd.cut(np.arange(len(y)), 3, labels=["S", "M", "L"])).rename(columns=lambda name: f"the {name}")
    ours = gbdt.train(params, gbdt.Dataset(X, y), 8)
    theirs = lightgbm.train(params, lightgbm.Dataset(X, y), 8)
    ours.save_model(tmp_path / "ours"), theirs.save_model(tmp_path / "theirs")
    new = X.apply(lambda c: c.cat.reorder_categories(c.cat.categories[::-1]) if c.dtype == "category" else c)
    loaded = gbdt.Booster(model_file=tmp_path / "theirs")
    assert_same_answers(ours, lightgbm.Booster(model_file=tmp_path / "ours"), new)
    assert_same_answers(loaded, theirs, new)
    assert_same_answers(
        gbdt.Booster(model_str=loaded.model_to_string()), lightgbm.Booster(model_str=loaded.model_to_string()), new
    )
    codes = X.apply(lambda c: c.cat.codes.replace(-1, np.nan) if c.dtype == "category" else c).to_numpy(float)
    text = X.astype(dict.fromkeys(X.select_dtypes("category"), object))
    for table in codes, text, X[X.columns[::-1]]:
        assert_array_equal(loaded.predict(table), loaded.predict(X))


@pytest.mark.parametrize(
    "params",
    [
        {"objective": "multiclassova", "num_class": 3, "sigmoid": 0.5},
        {"objective": "regression", "reg_sqrt": True},
        {"objective": "xentlambda"},
        {"objective": "mape", "extra_trees": True},
        {"objective": "lambdarank"},
        {"objective": "binary", "boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.5},
    ],
    ids=lambda params: params["objective"],
)
def test_models_that_only_lightgbm_can_train(params):
    X, y = mixed(objective="multiclass" if "num_class" in params else "binary")
    theirs = lightgbm.train(params | QUIET, lightgbm.Dataset(X, y, group=[15] * 100), 5)
    assert_same_answers(gbdt.Booster(model_str=theirs.model_to_string()), theirs, X)


def test_linear_leaves_are_refused():
    theirs = lightgbm.train(QUIET | {"linear_tree": True}, lightgbm.Dataset(*mixed()), 3)
    with pytest.raises(ValueError, match="linear_tree"):
        gbdt.Booster(model_str=theirs.model_to_string())


def test_sparse_shap_values():
    X, y = mixed()
    X = sparse.csr_matrix(np.nan_to_num(X))
    ours = gbdt.train({}, gbdt.Dataset(X, y), 5)
    expected = lightgbm.Booster(model_str=ours.model_to_string()).predict(X, pred_contrib=True)
    assert_allclose(ours.predict(X, pred_contrib=True).toarray(), expected.toarray(), atol=1e-12)


def test_lightgbms_model_can_be_continued():
    X, y = mixed()
    first = lightgbm.train(QUIET, lightgbm.Dataset(X, y), 3)
    expected = lightgbm.train(QUIET, lightgbm.Dataset(X, y), 6)
    assert_allclose(gbdt.train({}, gbdt.Dataset(X, y), 3, init_model=first).predict(X), expected.predict(X), atol=1e-6)


def test_dumps_have_lightgbms_shape_and_numbers():
    X, y = mixed()
    theirs = lightgbm.train(QUIET, lightgbm.Dataset(X, y, categorical_feature=[5, 6]), 3)
    ours = gbdt.Booster(model_str=theirs.model_to_string())

    def compare(one, other):
        if isinstance(other, dict | list):
            assert len(one) == len(other)
            for key in other if isinstance(other, dict) else range(len(other)):
                compare(one[key], other[key])
        else:
            assert one == (pytest.approx(other, rel=1e-6) if isinstance(other, float) else other)

    compare(ours.dump_model(), theirs.dump_model())
    pd.testing.assert_frame_equal(ours.trees_to_dataframe(), theirs.trees_to_dataframe(), check_dtype=False, rtol=1e-6)
    for kind in "split", "gain":
        assert_allclose(ours.feature_importance(kind), theirs.feature_importance(kind), rtol=1e-6)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_metrics_equal_lightgbms(objective):
    X, y = mixed(objective=objective)
    weight = np.random.default_rng(0).integers(1, 4, 1500)
    extra = {"binary": ["auc", "binary_error", "average_precision"], "multiclass": ["multi_error"]}.get(
        objective, ["rmse", "mape", "l1"]
    )
    params = objective_params(objective) | QUIET | {"metric": [objective, *extra]}
    theirs = lightgbm.train(params, data := lightgbm.Dataset(X, y), 3, [data.create_valid(X, y, weight)], ["v"])
    results = gbdt.Booster(model_str=theirs.model_to_string()).eval(gbdt.Dataset(X, y, weight=weight), "v")
    assert {metric: value for _, metric, value, _ in results} == pytest.approx(dict(theirs.best_score["v"]), rel=1e-6)


@pytest.mark.parametrize("options", [{}, {"first_metric_only": True}, {"min_delta": 0.002}, {"stopping_rounds": 500}])
def test_one_script_with_either_import(options, capsys):
    def script(lgb):
        X, y = mixed(600)
        valid = mixed(600, seed=1)
        history = {}
        train_set = lgb.Dataset(X, y)
        callbacks = [
            lgb.early_stopping(**{"stopping_rounds": 4} | options),
            lgb.record_evaluation(history),
            lgb.reset_parameter(learning_rate=lambda i: 0.5 * 0.99**i),
        ]
        model = lgb.train(
            QUIET | {"metric": ["l1", "l2"], "num_leaves": 4},
            train_set,
            60,
            [train_set, lgb.Dataset(*valid, reference=train_set)],
            feval=lambda q, data: ("bias", -abs(np.median(q - data.get_label())).round(1), True) if options else [],
            callbacks=callbacks,
        )
        return (
            model.best_iteration,
            model.num_trees(),
            {(n, m): len(v) for n in history for m, v in history[n].items()},
            history["training"]["l2"],
        )

    ours = script(gbdt)
    theirs = script(lightgbm)
    assert ours[:3] == theirs[:3]
    assert_allclose(ours[3], theirs[3], rtol=1e-6)


def test_lightgbm_refits_our_model_under_its_objective(tmp_path):
    X, y = mixed(objective="binary")
    ours = gbdt.train({"objective": "binary", "verbosity": -1, "grow_policy": "levelwise"}, gbdt.Dataset(X, y), 3)
    ours.save_model(tmp_path / "model")
    refitted = lightgbm.Booster(model_file=tmp_path / "model").refit(X, y)
    assert_allclose(refitted.predict(X), ours.predict(X), atol=0.06)  # probabilities, not raw scores


def test_continuing_lightgbms_model_learns_new_categories():
    code = np.arange(400) % 4
    frame = pd.DataFrame({"the kind": pd.Categorical(np.array(list("abcd"))[code])})
    y = np.array([0.0, 10, 3, 7])[code]
    old = frame[code < 2].apply(lambda column: column.cat.remove_unused_categories())
    first = lightgbm.train(QUIET, lightgbm.Dataset(old, y[code < 2]), 5)
    model = gbdt.train({"eta": 0.5}, gbdt.Dataset(frame, y, categorical_feature=["the kind"]), 30, init_model=first)
    assert_allclose(model.predict(frame), y, atol=0.01)
    assert_allclose(lightgbm.Booster(model_str=model.model_to_string()).predict(frame), y, atol=0.01)


@pytest.mark.parametrize("ending", ["", "\nfeature importances:\nColumn_0=9\n", "\npandas_categorical:null\n"])
def test_older_files_without_end_of_trees(ending):
    X, y = mixed(objective="binary")
    theirs = lightgbm.train(QUIET | {"objective": "binary"}, lightgbm.Dataset(X, y), 3)
    trees = theirs.model_to_string().partition("end of trees")[0]
    assert_same_answers(gbdt.Booster(model_str=trees + ending), theirs, X)
    for cut in trees[:-20], trees[: trees.index("Tree=2")], trees.replace("tree_sizes", "unknown"):
        with pytest.raises(ValueError, match="truncated"):
            gbdt.Booster(model_str=cut + ending)


@pytest.mark.parametrize("params", [{"reg_sqrt": True}, {"boosting": "rf", "bagging_fraction": 0.7, "bagging_freq": 1}])
def test_options_of_a_loaded_model_count_in_eval_and_bar_continuing(params):
    X, y = mixed(objective="gamma")
    theirs = lightgbm.train(QUIET | params, lightgbm.Dataset(X, y), 5)
    ours = gbdt.Booster(model_str=theirs.model_to_string())
    assert ours.eval(gbdt.Dataset(X, y), "all")[0][2] == pytest.approx(np.mean((theirs.predict(X) - y) ** 2))
    with pytest.raises(ValueError, match="(reg_sqrt|average_output).* cannot be continued"):
        gbdt.train({}, gbdt.Dataset(X, y), 1, init_model=ours)
    with pytest.raises(ValueError, match="reg_sqrt|average_output|boosting"):
        ours.update(gbdt.Dataset(X, y))


def test_lightgbm_reads_negative_codes_and_padded_categories_from_a_frame():
    frame = pd.DataFrame({"answer": [-9, -1, 0, 2] * 60, "tree": ["ash ", "oak ", " yew"] * 80}).astype("category")
    y = frame.answer.cat.codes % 3 + 5.0 * frame.tree.cat.codes
    given = frame.astype({"answer": int})
    ours = gbdt.train(QUIET, gbdt.Dataset(given, y, categorical_feature=["answer", "tree"]), 5)
    assert_array_equal(lightgbm.Booster(model_str=ours.model_to_string()).predict(frame), ours.predict(given))
