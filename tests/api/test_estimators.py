import pickle

import numpy as np
import pytest
from helpers import fit, linear, same_trees
from numpy.testing import assert_allclose, assert_array_equal

import gbdt

pytest.importorskip("sklearn")
pd = pytest.importorskip("pandas")

from sklearn.base import clone  # noqa: E402
from sklearn.inspection import PartialDependenceDisplay  # noqa: E402
from sklearn.model_selection import GridSearchCV  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402
from sklearn.utils.estimator_checks import parametrize_with_checks  # noqa: E402

X, y = linear()
CLASSES = np.digitize(y, [-1, 2])


@parametrize_with_checks([gbdt.GBDTRegressor(n_estimators=30), gbdt.GBDTClassifier(n_estimators=30)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_arguments_are_trains_parameters_and_an_alias_beats_a_default():
    model = gbdt.LGBMRegressor(n_estimators=7, eta=0.3, min_data_in_leaf=3, reg_lambda=2, random_state=1, subsample=0.5)
    assert same_trees(
        clone(model).fit(X, y).booster_, fit(X, y, 7, eta=0.3, min_data=3, lambda_l2=2, seed=1, subsample=0.5)
    )
    assert gbdt.LGBMRegressor(num_iterations=3).fit(X, y).n_estimators_ == 3
    with pytest.raises(ValueError, match="conflict"):
        gbdt.LGBMRegressor(learning_rate=0.5, eta=0.3).fit(X, y)
    with pytest.raises(ValueError, match="num_leafs"):
        gbdt.LGBMRegressor().set_params(num_leafs=3).fit(X, y)


@pytest.mark.parametrize(
    "names", [["a", "b", "c"], [-1, 5, 9], [False, True, True], ["no", "yes", "yes"], [1.0, 2.0, 2.0]]
)
@pytest.mark.parametrize("wrap", [np.array, list, pd.Series, pd.Categorical])
def test_any_class_labels(names, wrap):
    labels = np.array(names)[CLASSES]
    model = pickle.loads(pickle.dumps(gbdt.LGBMClassifier(n_estimators=10, eta=0.5).fit(X, wrap(labels.tolist()))))
    assert np.mean(model.predict(X) == labels) > 0.95
    assert_array_equal(model.classes_[model.predict_proba(X).argmax(axis=1)], model.predict(X))


def test_class_weight_is_keyed_by_label():
    labels = np.array([7, 3])[(y > 2) * 1]
    counts = np.bincount(y > 2)
    for class_weight, weights in ({3: 4}, [1, 4]), ("balanced", 200 / counts):
        model = gbdt.GBDTClassifier(n_estimators=5, class_weight=class_weight).fit(X, labels)
        assert same_trees(model.booster_, fit(X, labels == 7, 5, np.array(weights)[(y > 2) * 1], objective="binary"))
    with pytest.raises(ValueError, match="class_weight key '3'"):
        gbdt.GBDTClassifier(class_weight={"3": 4}).fit(X, labels)


def test_eval_set_metrics_and_early_stopping():
    labels = np.array(["a", "b", "c"])[CLASSES]
    model = gbdt.GBDTClassifier(learning_rate=0.8).fit(
        X[:200], labels[:200], eval_set=[(X[200:], labels[200:])], callbacks=[gbdt.early_stopping(3, True, False)],
        eval_metric=["logloss", "error", lambda y_true, p: ("right", np.mean(p.argmax(axis=1) == y_true), True)],
    )  # fmt: skip
    history = model.evals_result_["valid_0"]
    best = model.best_iteration_ - 1
    assert list(history) == ["multi_logloss", "multi_error", "right"]
    assert best == np.argmin(history["multi_logloss"])
    assert (
        model.score(X[200:], labels[200:]) == history["right"][best] == pytest.approx(1 - history["multi_error"][best])
    )
    with pytest.raises(ValueError, match="label 'z' is not among"):
        model.fit(X, labels, eval_set=[(X[:1], ["z"])])


def test_your_own_objective_takes_labels_first():
    model = gbdt.GBDTRegressor(
        n_estimators=5, objective=lambda y_true, y_pred: (y_pred - y_true, np.ones(len(y_true)))
    ).fit(X, y)
    assert_allclose(model.predict(X), fit(X, y, 5, boost_from_average=False).predict(X))
    assert gbdt.replay(model, (X, y)).tree(4).reproduced


def test_frames_pipelines_and_partial_dependence():
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(kind=np.array(["u", "v"])[CLASSES % 2])
    model = gbdt.GBDTRegressor(n_estimators=30, importance_type="gain").fit(frame, y)
    assert (model.feature_names_in_.tolist(), model.feature_importances_.argmax()) == (["a", "b", "c", "kind"], 0)
    assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(frame))
    display = PartialDependenceDisplay.from_estimator(
        model, frame, ["a", "kind"], categorical_features=["kind"], grid_resolution=9
    )
    assert (np.diff(display.pd_results[0].average[0]) > 0).all()
    search = GridSearchCV(
        make_pipeline(StandardScaler(), gbdt.GBDTRegressor(n_estimators=5)), {"gbdtregressor__max_bin": [2, 63]}, cv=2
    )
    assert search.fit(X, y).best_params_ == {"gbdtregressor__max_bin": 63}


def test_replay_of_a_classifier_with_names_and_weights():
    labels = np.array(["a", "b", "c"])[CLASSES]
    model = gbdt.GBDTClassifier(n_estimators=3, class_weight="balanced").fit(X, labels)
    for given in labels, CLASSES:
        assert gbdt.replay(model, gbdt.Dataset(X, given)).tree(8).reproduced


@pytest.mark.filterwarnings("ignore")
def test_a_search_on_a_local_dask_cluster():
    import joblib

    distributed = pytest.importorskip("distributed")
    search = GridSearchCV(gbdt.GBDTRegressor(n_estimators=5), {"num_leaves": [2, 8]}, cv=2, n_jobs=-1)
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        scores = search.fit(X, y).cv_results_["mean_test_score"]
        assert any(client.run(lambda: "gbdt.grower" in __import__("sys").modules).values())
    assert_array_equal(scores, clone(search).set_params(n_jobs=None).fit(X, y).cv_results_["mean_test_score"])


def test_a_continued_classifier_keeps_its_classes():
    labels = np.where(y > 0, "yes", "no")
    model = gbdt.GBDTClassifier(n_estimators=5).fit(X, labels)
    before = model.predict_proba(X[y > 0])
    model.fit(X[y > 0], labels[y > 0], init_model=model)
    assert model.classes_.tolist() == ["no", "yes"]
    assert (model.predict_proba(X[y > 0]) >= before)[:, 1].all()
    with pytest.raises(ValueError, match="'yes' is not among"):
        model.fit(X[y > 0], labels[y > 0], init_model=model.booster_)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)


def test_a_regressor_with_your_own_objective_is_watched_by_l2():
    model = gbdt.GBDTRegressor(n_estimators=2, objective=lambda y_true, F: (F - y_true, np.ones(len(F))))
    assert list(model.fit(X, y, eval_set=(X[:9], y[:9])).evals_result_["valid_0"]) == ["l2"]
