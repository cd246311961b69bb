"""Against LightGBM 4.7.0, on the training rows."""

from collections import Counter

import lightgbm
import numpy as np
import pytest
from helpers import OBJECTIVES, mixed, objective_params
from numpy.testing import assert_allclose
from real_tables import load

import gbdt

REFERENCE = {"num_threads": 1, "force_row_wise": True, "verbosity": -1}


def both(params, X, y, rounds, mimic, **fields):
    theirs = lightgbm.train(params | REFERENCE, lightgbm.Dataset(X, y, **fields), rounds, keep_training_booster=True)
    return gbdt.train(params | {"mimic_lightgbm": mimic, "verbosity": -1}, gbdt.Dataset(X, y, **fields), rounds), theirs


def test_the_reference_is_the_pinned_version():
    assert lightgbm.__version__ == "4.7.0"


@pytest.mark.parametrize("name", ["diabetes", "diamonds", "flights", "ames", "weather"])
def test_default_regression_equals_lightgbm(name):
    X, y, params = load(name, 200_000)
    # As numbers: under a categorical split, LightGBM's dropping of features shows even in regression.
    X = X.apply(lambda column: column.cat.codes if column.dtype == "category" else column).to_numpy(float)
    y = y / 1000 if name in ("diamonds", "ames") else y  # prices in thousands, since LightGBM's gradients are float32
    ours, theirs = both(params, X, y, 20, mimic=False)
    print(name, X.shape, abs(ours.predict(X) - theirs.predict(X)).max())
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", ["flights", "ames", "visits", "credit", "churn", "lending", "hpc", "breast_cancer"])
def test_mimic_equals_lightgbm_on_real_tables(name):
    X, y, params = load(name)
    ours, theirs = both(params, X, y, 20, mimic=True)
    assert_allclose(ours.predict(X), theirs.predict(X), rtol=0, atol=1e-5)


@pytest.mark.parametrize(("size", "seed"), [(500, {}), (500, {"seed": 7}), (40, {"data_random_seed": 3})])
def test_mimic_bins_on_the_rows_that_lightgbm_samples(size, seed):
    X, y = mixed(3000)
    ours, theirs = both({"bin_construct_sample_cnt": size, **seed}, X[:, :4], y, 5, mimic=True)
    assert_allclose(ours.predict(X[:, :4]), theirs.predict(X[:, :4]), atol=1e-9)


def configuration(seed):
    rng = np.random.default_rng(seed)
    objective = OBJECTIVES[seed % len(OBJECTIVES)]
    X, y = mixed(int(rng.integers(300, 1500)), seed, objective)
    renewed = objective in ("regression_l1", "quantile")
    choices = {
        "num_leaves": [4, 15], "max_depth": [3, 5], "min_data_in_leaf": [0, 5, 50], "learning_rate": [0.05, 0.3],
        "min_sum_hessian_in_leaf": [0.5, 5], "lambda_l1": [0.1, 3], "lambda_l2": [1, 10], "min_gain_to_split": [0.1, 3],
        "max_delta_step": [0.5, 2], "path_smooth": [1, 20], "max_bin": [15, 63, 400], "min_data_in_bin": [1, 10],
        "cat_smooth": [1, 30], "cat_l2": [0, 2], "min_data_per_group": [5, 30], "max_cat_to_onehot": [1, 30],
        "max_cat_threshold": [2, 4], "boost_from_average": [False], "zero_as_missing": [True], "use_missing": [False],
        **({} if renewed else {"monotone_constraints": [[1, 0, 1, 0, 0, 0, 0], [0, -1, 0, 1, -1, 0, 0]]}),
        **({"alpha": [0.3, 0.7]} if objective in ("huber", "quantile") else {}),
        **({"sigmoid": [0.7], "scale_pos_weight": [2.5]} if objective == "binary" else {}),
    }  # fmt: skip
    params = {name: values[rng.integers(len(values))] for name, values in choices.items() if rng.random() < 0.25}
    fields = {"categorical_feature": [5, 6]} if rng.random() < 0.6 else {}
    if not renewed and rng.random() < 0.5:
        fields["weight"] = rng.gamma(3, 0.4, len(y))
    return X, y, objective_params(objective) | params, fields


def first_difference(ours, theirs, X):
    """The two gains at the first split that divides the rows differently; 0 for a split that one side lacks."""
    ours_leaves = ours.predict(X, pred_leaf=True)
    their_leaves = theirs.predict(X, pred_leaf=True)
    their_trees = gbdt.Booster(model_str=theirs.model_to_string()).trees
    their_gains = [{} for _ in their_trees]
    for row in theirs.trees_to_dataframe().dropna(subset="split_gain").itertuples():  # the file has only 6 digits
        their_gains[row.tree_index][int(row.node_index.split("S")[1])] = row.split_gain
    for t in range(max(ours.num_trees(), len(their_trees))):
        mine = splits(ours.trees[t], ours_leaves[:, t], ours.trees[t].gain) if t < ours.num_trees() else {}
        other = splits(their_trees[t], their_leaves[:, t], their_gains[t]) if t < len(their_trees) else {}
        if mine.keys() != other.keys():
            return [
                next((gain for key, gain in a.items() if key not in b), 0.0) for a, b in [(mine, other), (other, mine)]
            ]
    return None


def splits(tree, leaves, gains):
    """{the two sets of rows: gain}, in growth order."""
    rows = {~leaf: frozenset(np.flatnonzero(leaves == leaf)) for leaf in range(len(tree.leaf_value))}
    for k in reversed(range(len(tree.feature))):
        rows[k] = rows[tree.left[k]] | rows[tree.right[k]]
    return {frozenset([rows[tree.left[k]], rows[tree.right[k]]]): gains[k] for k in range(len(tree.feature))}


def test_mimic_in_200_random_configurations():
    equal = Counter()
    misses = []
    for seed in range(200):
        X, y, params, fields = configuration(seed)
        ours, theirs = both(params, X, y, 20, mimic=True, **fields)
        if np.allclose(ours.predict(X), theirs.predict(X), rtol=0, atol=1e-5):
            equal[params["objective"]] += 1
            continue
        gains = first_difference(ours, theirs, X)
        if not gains or not (max(gains) < 1e-9 or gains[0] == pytest.approx(gains[1], rel=1e-6)):
            misses.append((seed, gains, params, list(fields)))
    print("equal, of 20 for each objective:", dict(equal))
    assert not misses
    assert equal.total() > 140
