"""One column in each kind of table, and each way that a table reaches a model."""

import numpy as np
import pytest

import gbdt

PARAMS = {"learning_rate": 1, "min_data_in_leaf": 2, "min_data_per_group": 2, "min_data_in_bin": 1, "verbosity": -1}


def _numpy(name, values):
    return np.array([(value,) for value in values], [(name, object)])


def _pandas(name, values):
    return pytest.importorskip("pandas").DataFrame({name: values})


def _polars(name, values):
    return pytest.importorskip("polars").DataFrame({name: values})


def _arrow(name, values):
    return pytest.importorskip("pyarrow").table({name: values})


CONTAINERS = {"numpy": _numpy, "pandas": _pandas, "polars": _polars, "arrow": _arrow}


# Each returns numbers that depend on how the table was read.


def _train(table, label):
    return gbdt.train(PARAMS, gbdt.Dataset(table, label), 3).predict(table)


def _saved(table, label):
    return gbdt.Booster(model_str=gbdt.train(PARAMS, gbdt.Dataset(table, label), 3).model_to_string()).predict(table)


def _validation(table, label):
    return gbdt.train(PARAMS, gbdt.Dataset(table, label), 3, [gbdt.Dataset(table, -label)]).best_score["valid_0"]["l2"]


def _continued(table, label):
    first = gbdt.train(PARAMS | {"num_leaves": 2}, gbdt.Dataset(table, label), 1)
    return gbdt.train(PARAMS, gbdt.Dataset(table, label), 2, init_model=first).predict(table)


def _cv(table, label):
    return gbdt.cv(PARAMS, gbdt.Dataset(table, label), 3, nfold=3)["valid l2-mean"]


def _estimator(table, label):
    pytest.importorskip("sklearn")
    return gbdt.GBDTRegressor(n_estimators=3, **PARAMS).fit(table, label).predict(table)


ENTRIES = {each.__name__[1:]: each for each in (_train, _saved, _validation, _continued, _cv, _estimator)}
