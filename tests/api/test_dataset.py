"""A Dataset's getters and setters, each seen through what training then does."""

import numpy as np
import pytest
from helpers import EXACT, mixed, same_trees
from numpy.testing import assert_array_equal

import gbdt

X, Y = mixed(300)
FIELDS = {"label": -Y, "weight": np.arange(300) % 3 + 1.0, "init_score": X[:, 0]}


def train(data):
    return gbdt.train({"verbosity": -1, "min_data_per_group": 1, "cat_smooth": 0, "cat_l2": 0}, data, 2)


def test_sizes():
    data = gbdt.Dataset(X, Y)
    subset = data.subset([5, 1, 9])
    assert (data.num_data(), data.num_feature()) == (300, 7)
    assert (subset.num_data(), subset.num_feature()) == (3, 7)


@pytest.mark.parametrize("name", FIELDS)
@pytest.mark.parametrize("by_name", [False, True])
def test_a_field_that_is_set_is_read_back_and_trained_on(name, by_name):
    data = gbdt.Dataset(X, Y)
    before = train(data)
    values = FIELDS[name]
    returned = data.set_field(name, values.tolist()) if by_name else getattr(data, f"set_{name}")(values.tolist())
    assert returned is data
    assert_array_equal(data.get_field(name), values)
    assert_array_equal(getattr(data, f"get_{name}")(), values)
    assert same_trees(train(data), train(gbdt.Dataset(X, **{"label": Y, name: values})))
    assert not same_trees(train(data), before)


def test_a_field_is_none_until_it_is_set_and_its_getter_gives_a_copy():
    data = gbdt.Dataset(X, Y)
    assert (data.get_weight(), data.get_init_score()) == (None, None)
    data.get_label()[:] = 0
    assert_array_equal(data.get_label(), Y)
    assert Y.any()


def test_an_unknown_field():
    data = gbdt.Dataset(X, Y)
    for call in lambda: data.get_field("labels"), lambda: data.set_field("data", X):
        with pytest.raises(ValueError, match="fields are label, weight, init_score"):
            call()


def test_feature_names():
    data = gbdt.Dataset(X[:, :2], Y)
    assert data.get_feature_name() == ["Column_0", "Column_1"]
    assert data.set_feature_name(["a", "b"]).get_feature_name() == ["a", "b"]
    assert train(data).feature_name() == ["a", "b"]


def test_set_categorical_feature():
    data = gbdt.Dataset(X, Y)
    before = train(data)
    after = train(data.set_categorical_feature([6]))
    assert same_trees(after, train(gbdt.Dataset(X, Y, categorical_feature=[6])))
    assert after.trees[0].categories
    assert not before.trees[0].categories


def test_set_reference_lends_names_categories_and_parameters():
    table, label = gbdt.datasets.four_rows()
    reference = gbdt.Dataset(table, label, feature_name=["x"], categorical_feature=[0], params=EXACT)
    model = train(gbdt.Dataset(table, label).set_reference(reference))
    assert model.feature_name() == ["x"]
    assert model.trees[0].categories


def test_get_params_is_a_copy():
    data = gbdt.Dataset(X, Y, params={"max_bin": 5})
    data.get_params()["max_bin"] = 9
    assert data.get_params() == {"max_bin": 5}
    assert data.feature_num_bin(0) <= 5
