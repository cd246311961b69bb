import numpy as np
import pytest
from helpers import OBJECTIVES, TECHNIQUES, fit, linear, mixed, objective_params, same_trees
from numpy.testing import assert_array_equal

import gbdt

X, y = linear()


def with_value(array, value):
    return np.where(np.arange(400) == 7, value, array)


@pytest.mark.parametrize(
    "label",
    [with_value(y, np.nan), with_value(y, np.inf), np.ma.masked_equal(with_value(y, 9), 9), [*y[:7], None, *y[8:]]],
)
def test_missing_and_infinite_labels_are_refused(label):
    with pytest.raises(ValueError, match="label must be finite.*row 7"):
        fit(X, label)
    with pytest.raises(ValueError, match="valid_0.*label must be finite"):
        gbdt.train({}, gbdt.Dataset(X, y), valid_sets=gbdt.Dataset(X, label))


@pytest.mark.parametrize(
    ("label", "params", "cause"),
    [
        (None, {}, "no label"),
        (np.column_stack([y, y]), {}, "label has shape"),
        (np.where(y > 0, "yes", "no"), {"objective": "binary"}, "text such as.*GBDTClassifier"),
        (np.where(y > 0, 2, 1), {"objective": "binary"}, "these are 1, 2"),
        (np.where(y > 0, 0.9, 0.1), {"objective": "binary"}, "0.1, 0.9.*cross_entropy"),
        (np.sign(y.round()), {"objective": "binary"}, "-1, -?0, 1.*multiclass"),
        (np.arange(400) % 3 + 1, {"objective": "multiclass", "num_class": 3}, "from 0 to 2.*not: 3"),
        (np.arange(400) % 3 / 2, {"objective": "multiclass", "num_class": 3}, "0.5"),
        (y, {"objective": "poisson"}, "0 or more"),
        (abs(y), {"objective": "cross_entropy"}, "between 0 and 1"),
        (np.arange(400).astype("M8[D]"), {}, "not dates"),
    ],
)
def test_labels_that_do_not_suit_the_objective(label, params, cause):
    with pytest.raises(ValueError, match=cause):
        fit(X, label, **params)


@pytest.mark.parametrize("label", [y > 0, np.where(y > 0, 1, -1), (y > 0)[:, None].astype(np.uint8)])
def test_the_forms_of_a_binary_label(label):
    assert same_trees(fit(X, label, objective="binary"), fit(X, (y > 0) * 1.0, objective="binary"))


def test_one_class_only():
    assert fit(X, np.ones(400), objective="binary").predict(X[:1]) == pytest.approx(1)


@pytest.mark.parametrize(
    "weight", [with_value(1, -1), with_value(1, np.nan), with_value(1, np.inf), np.zeros(400), np.ones(399)]
)
def test_bad_weights(weight):
    with pytest.raises(ValueError, match="weight"):
        fit(X, y, weight=weight)


@pytest.mark.parametrize("init_score", [np.zeros(399), np.zeros((400, 2)), with_value(0, np.nan)])
def test_bad_init_scores(init_score):
    with pytest.raises(ValueError, match="init_score"):
        gbdt.train({}, gbdt.Dataset(X, y, init_score=init_score))


@pytest.mark.parametrize(("objective", "technique"), list(zip(OBJECTIVES * 2, sorted(TECHNIQUES.keys() - {"mimic"}))))
def test_rows_of_weight_zero_are_as_good_as_absent(objective, technique, engine):
    table, label = mixed(900, objective=objective)
    weight = np.random.default_rng(0).integers(0, 3, 900).astype(float)
    spoilt = np.where(weight[:, None] == 0, [np.nan, 50, 50, 50, 50, 9, 77], table)
    params = (
        objective_params(objective) | TECHNIQUES[technique] | {"categorical": [5, 6], "bin_construct_sample_cnt": 500}
    )
    model = fit(spoilt, np.where(weight == 0, np.nan, label), 6, weight, engine=engine, **params)
    kept = weight > 0
    assert_array_equal(model.predict(table), fit(table[kept], label[kept], 6, weight[kept], **params).predict(table))
