"""Every way of predicting against the plainest: follow one row through one tree at a time."""

import numpy as np
import pytest
from helpers import EXACT, fit, linear, mixed
from numpy.testing import assert_allclose, assert_array_equal

from gbdt.training.data import forest_for

MODELS = {
    "categories": {"categorical": [5, 6], "min_data_per_group": 5},
    "zeros": {"zero_as_missing": True},
    "nan_is_zero": {"use_missing": False},
    "several_words": {"num_leaves": 100, **EXACT},
    "classes": {"objective": "multiclass", "num_class": 3, "num_leaves": 4, "rounds": 50},
    "constant": {"min_gain_to_split": 1e9},
}


@pytest.mark.parametrize("method", ["walk", "masks"])
@pytest.mark.parametrize("name", MODELS)
def test_against_single_paths(name, method, engine):
    X, y = mixed(600, objective=MODELS[name].get("objective", "regression"))
    model = fit(X, y, **{"rounds": 5} | MODELS[name])
    thresholds = np.concatenate([tree.threshold for tree in model.trees])
    awkward = [
        np.nan,
        0,
        -0.0,
        np.inf,
        -np.inf,
        -1,
        -0.5,
        2.5,
        1e300,
        5e-324,
        *thresholds[:20],
        *np.nextafter(thresholds[:20], 9),
    ]
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((200, 7)) < 0.3, rng.choice(awkward, (200, 7)), X[:200])
    leaves = np.array([[~tree.path(row)[-1] for tree in model.trees] for row in rows])
    size = model.num_model_per_iteration()
    values = np.array([tree.leaf_value[own] for tree, own in zip(model.trees, leaves.T)]).reshape(-1, size, 200)

    forest = forest_for(model.trees, size, rows, engine)
    forest.plain_walks_left = 0
    forest.mask_economy = (1.0, 0.0) if method == "masks" else (0.0, 1.0)
    for batch in slice(200), slice(1), slice(9):
        assert_array_equal(forest.scores(rows[batch]), values.cumsum(axis=0)[-1][:, batch])
        assert_array_equal(forest.leaves(rows[batch]), leaves[batch])
    assert bool(forest.kept) == (method == "masks")


def test_a_large_batch_equals_its_rows_one_by_one(engine):
    X, y = mixed(objective="multiclass")
    model = fit(X, y, 30, objective="multiclass", num_class=3)
    many = np.tile(X, (30, 1))
    assert_array_equal(
        model.predict(many, engine=engine)[-20:], [model.predict(row[None], engine=engine)[0] for row in many[-20:]]
    )


def test_ranges_of_rounds_add_up():
    X, y = linear()
    model = fit(X, y, 10)
    assert_array_equal(model.predict(X, num_iteration=4), fit(X, y, 4).predict(X))
    assert_allclose(model.predict(X, num_iteration=4) + model.predict(X, start_iteration=4), model.predict(X))
    assert model.predict(X, 2, 3, pred_leaf=True).shape == (400, 3)
    assert model.predict(X, start_iteration=99).tolist() == [0] * 400
    assert_array_equal(model.predict(X, num_iteration=99), model.predict(X, num_iteration=-1))


def test_no_rows(engine):
    X, y = linear()
    model = fit(X, y, engine=engine)
    shapes = [model.predict(X[:0], **kind).shape for kind in ({}, {"pred_leaf": True}, {"pred_contrib": True})]
    assert shapes == [(0,), (0, 10), (0, 4)]
