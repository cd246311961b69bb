"""`parts=`: the same arithmetic gives the same model, other arithmetic another, and a mistake a named error."""

import pickle

import numpy as np
import pytest
from helpers import EXACT, TECHNIQUES, mixed, same_trees
from numpy.testing import assert_allclose, assert_array_equal
from student import DIFFERENT, SAME

import gbdt
from gbdt import binning, grower, histogram, split
from gbdt.objectives import Logistic, Softmax, SquaredError

X, Y = mixed(300)
BASE = {"num_leaves": 6, "max_bin": 30, "lambda_l2": 1.0, "min_data_per_group": 10, "verbosity": -1}
STOCK = {
    "gradients": SquaredError().derivatives, "bin_edges": binning.bin_edges, "histogram": histogram.build_histogram,
    "gain": split.gain, "leaf_value": split.leaf_value, "priority": grower.priority,
}  # fmt: skip


def train(parts=None, table=X, label=Y, weight=None, categorical="auto", rounds=3, **params):
    data = gbdt.Dataset(table, label, weight=weight, categorical_feature=categorical)
    return gbdt.train(BASE | {"engine": "numpy"} | params, data, rounds, parts=parts)


@pytest.mark.parametrize("name", SAME)
def test_a_part_with_loops_trains_the_stock_model(name, engine):
    assert same_trees(train({name: SAME[name]}, engine=engine), train())


@pytest.mark.parametrize("technique", ["plain", "bagging", "goss", "columns", "dart", "zeros", "no_missing"])
def test_all_of_them_together_under_a_technique_with_weights_and_categories(technique, engine):
    given = {"weight": np.arange(300) % 4, "categorical": [5, 6], "rounds": 5, **TECHNIQUES[technique]}
    assert_array_equal(train(SAME, engine=engine, **given).predict(X), train(**given).predict(X))


def test_the_stock_functions_have_the_signatures_of_the_parts(engine):
    assert same_trees(train(STOCK, engine=engine), train())


@pytest.mark.parametrize("parts", [SAME, STOCK], ids=["loops", "stock"])
def test_on_a_sparse_table(parts, engine):
    sparse = pytest.importorskip("scipy.sparse")
    table = np.where(np.random.default_rng(0).random(X.shape) < 0.3, X, 0)
    assert same_trees(train(parts, sparse.csr_array(table), engine=engine), train(table=table))


@pytest.mark.parametrize("name", DIFFERENT)
def test_a_different_part_trains_a_different_model_and_the_same_one_on_every_engine(name, engine):
    parts = {name: DIFFERENT[name]}
    model = train(parts, engine=engine)
    assert not np.allclose(model.predict(X), train().predict(X))
    assert same_trees(model, train(parts))


@pytest.mark.parametrize("name", DIFFERENT)
def test_auto_keeps_a_part_when_it_moves_to_numba(name, monkeypatch):
    pytest.importorskip("numba")
    parts = {name: DIFFERENT[name]}
    expected = train(parts)
    rounds = []
    monkeypatch.setattr("gbdt.fast.seam.use_numba", lambda *_: bool(rounds))
    assert same_trees(gbdt.train(BASE, gbdt.Dataset(X, Y), 3, callbacks=[rounds.append], parts=parts), expected)


def test_each_part_by_hand():
    table, label = gbdt.datasets.four_rows()

    def predictions(**parts):
        return train(parts, table, label, rounds=1, **EXACT, lambda_l2=0, learning_rate=1, num_leaves=2).predict(table)

    assert predictions(gradients=lambda F, y: (F - y, 2.0)).tolist() == [1.5, 1.5, 2.5, 2.5]
    assert predictions(leaf_value=lambda G, H, params: -G).tolist() == [0, 0, 4, 4]
    assert_allclose(predictions(bin_edges=lambda values, params: [1.2]), [1, 7 / 3, 7 / 3, 7 / 3])
    assert_allclose(predictions(gain=lambda left, right, params: left.count), [5 / 3, 5 / 3, 5 / 3, 3])


@pytest.mark.parametrize("objective", [Logistic, Softmax])
def test_gradients_keep_the_objectives_start_link_and_class_weights(objective):
    _, label = mixed(300, objective=objective.name)
    given = {"num_class": 3} if objective is Softmax else {"scale_pos_weight": 3}
    own, stock = (
        train(parts, label=label, objective=objective.name, **given)
        for parts in ({"gradients": objective().derivatives}, None)
    )
    assert_allclose(own.predict(X), stock.predict(X), rtol=1e-12)


def test_gradients_get_labels_whatever_the_argument_is_called_and_cannot_spoil_them():
    def gradients(y, dataset):
        y -= dataset
        dataset[:] = 0
        return y, 1.0

    assert same_trees(train({"gradients": gradients}), train())


def test_bin_edges_are_asked_for_each_numeric_feature_without_its_nans_at_each_training():
    data = gbdt.Dataset(X, Y, categorical_feature=[5, 6])
    lengths = []

    def bin_edges(values, params):
        lengths.append(np.isfinite(values).sum() if np.isfinite(values).all() else None)
        return [len(lengths) / 100]

    first, second = (gbdt.train(BASE, data, 1, parts={"bin_edges": bin_edges}) for _ in range(2))
    assert lengths == 2 * np.isfinite(X[:, :5]).sum(axis=0).tolist()
    assert not same_trees(first, second)
    assert same_trees(gbdt.train(BASE, data, 3), train(categorical=[5, 6]))


@pytest.mark.parametrize(
    ("name", "function", "cause"),
    [
        ("gradient", SAME["gradients"], "did you mean 'gradients'"),
        ("gain", lambda left, right: 0, r"function of \(left, right, params\)"),
        ("priority", 3, r"function of \(leaf\)"),
        ("gradients", lambda F, y: F - y, "must return 2 arrays"),
        ("gradients", lambda F, y: (F[1:], 1.0), "shape"),
        ("gradients", lambda F, y: (F * np.nan, 1.0), "finite"),
        ("gradients", lambda F, y: (F - y, 0.0), "no Hessian above 0"),
        ("bin_edges", lambda values, params: [2, 1], "rising"),
        ("bin_edges", lambda values, params: [[1, 2]], "shape"),
        ("bin_edges", lambda values, params: [np.nan], "finite"),
        ("histogram", lambda *given: SAME["histogram"](*given)[:2], "must return 3 arrays"),
        ("histogram", lambda *given: [each.T for each in SAME["histogram"](*given)], "shape"),
        ("histogram", lambda *given: SAME["histogram"](*given)[::-1], "whole number"),
        ("histogram", lambda *given: np.array(SAME["histogram"](*given)) + np.inf, "finite"),
        ("gain", lambda left, right, params: 1.0, "shape"),
        ("gain", lambda left, right, params: left.G * np.nan, "finite"),
        ("gain", lambda left, right, params: left.G + np.inf, "finite"),
        ("leaf_value", lambda G, H, params: None, "must return numbers"),
        ("leaf_value", lambda G, H, params: [G, H], "a single number"),
        ("leaf_value", lambda G, H, params: np.inf, "finite"),
        ("priority", lambda leaf: (leaf.depth, leaf.split.gain), "a single number"),
        ("priority", lambda leaf: np.nan, "finite"),
    ],
)
def test_a_mistake_names_the_part(name, function, cause, engine):
    with pytest.raises((ValueError, TypeError), match=f"'{name}'.*{cause}"):
        train({name: function}, engine=engine)


def test_an_error_inside_a_part_is_its_own_and_says_where_it_came_from():
    with pytest.raises(ZeroDivisionError) as caught:
        train({"leaf_value": lambda G, H, params: G / 0})
    assert "'leaf_value'" in caught.value.__notes__[0]


@pytest.mark.parametrize("illegal", [np.nan, np.inf, 1e300])
def test_the_gain_of_an_illegal_candidate_is_ignored(illegal):
    def gain(left, right, params):
        return np.where(np.minimum(left.count, right.count) < 20, illegal, split.gain(left, right, params))

    assert same_trees(train({"gain": gain}), train())


@pytest.mark.parametrize(
    ("option", "value", "name"),
    [
        ("monotone_constraints", [1] * 7, "gain"),
        ("path_smooth", 2, "leaf_value"),
        ("max_delta_step", 1, "gain"),
        ("grow_policy", "levelwise", "priority"),
        ("objective", "quantile", "leaf_value"),
        ("mimic_lightgbm", True, "bin_edges"),
        ("mimic_lightgbm", True, "gain"),
    ],
)
def test_an_option_that_needs_the_stock_part_refuses_yours(option, value, name):
    with pytest.raises(ValueError, match=f"{option}.*'{name}'"):
        train({name: DIFFERENT[name]}, **{option: value})


@pytest.mark.parametrize("name", DIFFERENT)
def test_the_model_predicts_without_its_parts_and_asks_for_them_to_replay(name):
    parts = {name: DIFFERENT[name]}
    model = train(parts, categorical=[5, 6])
    for loaded in pickle.loads(pickle.dumps(model)), gbdt.Booster(model_str=model.model_to_string()):
        assert_array_equal(loaded.predict(X), model.predict(X))
        assert f"your own {name}" in str(loaded)
        with pytest.raises(ValueError, match=f"pass them again.*'{name}'"):
            gbdt.replay(loaded, (X, Y))
    run = gbdt.replay(loaded, (X, Y), parts=parts)
    assert all(run.tree(i).reproduced for i in range(3))
    tree = run.tree(2)
    for node in tree.nodes:
        assert (node.why().best.in_full, node.why().best.gain) == (node.split.in_full, node.split.gain)
    for step in tree.steps:
        assert step.heap[0].node is step.node
    for view in (
        run.diagnose(),
        run.round(1),
        tree.why_stopped(),
        tree.steps[1],
        tree.root.math(),
        tree.leaves[0].math(),
    ):
        assert view._repr_html_()


def test_a_replay_with_another_part_shows_where_it_would_differ():
    model = train()
    assert gbdt.replay(model, (X, Y), parts=SAME).tree(1).reproduced
    assert gbdt.replay(model, (X, Y), parts={"gain": DIFFERENT["gain"]}).tree(1).mismatch.step == 0


def test_each_stage_is_replayed_with_its_own_parts():
    data = gbdt.Dataset(X, Y)
    first = gbdt.train(BASE, data, 2, parts={"gain": DIFFERENT["gain"]})
    both = gbdt.train(BASE, data, 2, init_model=first, parts={"bin_edges": DIFFERENT["bin_edges"]})
    run = gbdt.replay(both, data, parts={name: DIFFERENT[name] for name in ("gain", "bin_edges")})
    assert [run.tree(i).reproduced for i in range(4)] == [True] * 4


@pytest.mark.parametrize("name", DIFFERENT)
def test_by_hand_grows_the_tree_that_train_does(name):
    parts = {name: DIFFERENT[name]}
    tree = gbdt.by_hand(BASE, (X, Y), parts=parts).grow()
    assert [leaf.output for leaf in tree.leaves] == train(parts).trees[0].leaf_value.tolist()


def test_by_hand_in_a_later_round_cannot_change_what_came_before_the_tree():
    run = gbdt.replay(train(), (X, Y))
    assert {leaf.value for leaf in run.by_hand(1, parts={"leaf_value": DIFFERENT["leaf_value"]}).grow().leaves} == {
        -1,
        1,
    }
    with pytest.raises(ValueError, match="gradients shaped"):
        run.by_hand(1, parts={"gradients": SAME["gradients"]})
    with pytest.raises(ValueError, match="choose one"):
        run.by_hand(1, gain=lambda left, right: left.G, parts={"gain": SAME["gain"]})


@pytest.mark.parametrize("name", DIFFERENT)
def test_cv(name):
    parts = {name: DIFFERENT[name]}
    folds = [(np.arange(200), np.arange(200, 300))]
    (loss,) = gbdt.cv(BASE, gbdt.Dataset(X, Y), 3, folds, parts=parts)["valid l2-mean"][-1:]
    assert loss == pytest.approx(np.mean((train(parts, X[:200], Y[:200]).predict(X[200:]) - Y[200:]) ** 2))


@pytest.mark.parametrize("name", DIFFERENT)
def test_an_estimator_clones_trains_and_replays_with_its_parts(name):
    base = pytest.importorskip("sklearn.base")
    parts = {name: DIFFERENT[name]}
    estimator = base.clone(gbdt.GBDTRegressor(n_estimators=3, parts=parts, **BASE)).fit(X, Y)
    assert_array_equal(estimator.predict(X), train(parts).predict(X))
    assert gbdt.replay(estimator, (X, Y)).tree(2).reproduced


def test_a_booster_keeps_its_parts_through_a_rollback_and_a_change_of_parameters():
    booster = gbdt.Booster(BASE, gbdt.Dataset(X, Y), parts=DIFFERENT)
    booster.update()
    booster.update()
    booster.rollback_one_iter()
    booster.reset_parameter({"num_leaves": 3})
    booster.update()
    schedule = gbdt.reset_parameter(num_leaves=[6, 3])
    assert same_trees(booster, gbdt.train(BASE, gbdt.Dataset(X, Y), 2, callbacks=[schedule], parts=DIFFERENT))


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_a_gain_in_other_units_is_not_taken_for_rounding_noise(scale):
    def share(left, right, params):
        return split.gain(left, right, params) / split.children_score(left, right, params)

    model = train({"gain": share}, label=Y * scale, rounds=1)
    assert model.trees[0].threshold.tolist() == train({"gain": share}, rounds=1).trees[0].threshold.tolist()
    tree = gbdt.replay(model, (X, Y * scale), parts={"gain": share}).tree(0)
    assert [node.why().best.verdict for node in tree.nodes] == ["chosen"] * 5


def test_a_loaded_model_asks_for_its_parts_to_train_on():
    parts = {"gain": DIFFERENT["gain"]}
    text = train(parts, rounds=2).model_to_string()
    with pytest.raises(ValueError, match="your own 'gain': pass that again"):
        gbdt.Booster(model_str=text).update(gbdt.Dataset(X, Y))
    booster = gbdt.Booster(model_str=text, parts=parts)
    booster.update(gbdt.Dataset(X, Y))
    assert_array_equal(booster.predict(X), train(parts).predict(X))


def lost_repeats(codes, gradients, hessians, n_bins):
    G, H, count = np.zeros((3, codes.shape[1], n_bins))
    for feature, column in enumerate(codes.T):
        G[feature, column] += gradients
        H[feature, column] += hessians
        count[feature, column] += 1
    return G, H, count


@pytest.mark.parametrize(
    ("name", "function", "evidence"),
    [
        ("histogram", lost_repeats, "add up to"),
        ("gain", lambda left, right, params: -abs(split.gain(left, right, params)), "the stock gain has one"),
        ("leaf_value", lambda G, H, params: G / H, "none lowers the loss"),
        ("leaf_value", lambda G, H, params: 0, "none lowers the loss"),
    ],
)
def test_diagnose_names_a_faulty_part_first(name, function, evidence):
    diagnosis = gbdt.replay(train({name: function}), (X, Y), parts={name: function}).diagnose()
    assert (diagnosis[0].kind, name in diagnosis[0].summary) == ("faulty_part", True)
    assert evidence in diagnosis[0].evidence
    assert "no feature tells" not in str(diagnosis)
    assert "faulty_part" not in [each.kind for each in gbdt.replay(train(SAME), (X, Y), parts=SAME).diagnose()]


def test_the_bins_say_whose_edges_they_are():
    parts = {"bin_edges": DIFFERENT["bin_edges"]}
    assert "your own bin_edges" in str(gbdt.replay(train(parts), (X, Y), parts=parts).bins(0))


def test_the_estimators_order_of_arguments_is_pointed_out():
    with pytest.warns(UserWarning, match="y_true gets the scores"):
        train({"gradients": lambda y_true, y_pred: (y_pred - y_true, 1.0)})
    with pytest.raises(ValueError, match="argument of its own"):
        gbdt.train({"parts": SAME}, gbdt.Dataset(X, Y))
