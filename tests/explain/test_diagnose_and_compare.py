import numpy as np
import pytest
from helpers import EXACT, fit, mixed

import gbdt

X, y = mixed(800)


def kinds(model, data=(X, y)):
    return {finding.kind: finding for finding in gbdt.replay(model, data).diagnose()}


def test_a_healthy_model_has_no_findings():
    assert kinds(gbdt.train({}, gbdt.Dataset(X, y), 20, gbdt.Dataset(*mixed(800, 1)))) == {}


def test_unreachable_and_tiny_leaves():
    assert kinds(fit(X, y, max_depth=3))["unreachable_leaves"].remedy == {"num_leaves": 8}
    assert "unreachable_leaves" not in kinds(fit(X, y, max_depth=5, num_leaves=32))
    assert list(kinds(fit(X, y, num_leaves=100, min_data_in_leaf=1))) == ["tiny_leaves"]


def test_overfitting_names_the_best_round_unless_the_model_was_cut_there():
    params = {"learning_rate": 0.7, "verbosity": -1}
    sets = (gbdt.Dataset(X, y), 30, gbdt.Dataset(*mixed(800, 1)))
    stopped = gbdt.train(params | {"early_stopping_round": 30}, *sets)
    assert kinds(gbdt.train(params, *sets))["overfitting"].remedy == {"num_iterations": stopped.best_iteration}
    assert "overfitting" not in kinds(stopped)


@pytest.mark.parametrize("params", [{"max_bin": 15}, {"max_bin": 15, "bin_construct_sample_cnt": 500}])
def test_a_cut_lost_to_binning_and_its_cure(params):
    x = np.arange(3000.0)[:, None]
    label = 1.0 * (x[:, 0] > 2960)
    finding = kinds(fit(x, label, **params), (x, label))["lost_cut"]
    assert "2960.5" in finding.summary
    assert fit(x, label, 1, **params | finding.remedy).trees[0].threshold.tolist() == [2960.5]


def test_leaf_wise_against_level_wise():
    data = np.arange(1.0, 7)[:, None], [0, 7, 1, 30, 35, 41]
    a, b = (
        gbdt.replay(fit(*data, 1, num_leaves=5, grow_policy=policy, **EXACT), data)
        for policy in ("leafwise", "levelwise")
    )
    for found in gbdt.compare(a, b), gbdt.compare(a.tree(0), b.tree(0)):
        assert (found.same, found.step, found.params) == (False, 2, {"grow_policy": ("leafwise", "levelwise")})
        assert all(words in found.reason for words in ("highest gain", "12.5", "shallowest", "10.667"))


@pytest.mark.parametrize(
    ("params", "tree_index", "step", "words"),
    [
        ({"max_bin": 255}, None, None, "All 3 trees"),
        ({"learning_rate": 0.2}, 0, None, "same splits"),
        ({"num_leaves": 3}, 0, 2, "B stops.*blocked by num_leaves"),
        ({"max_bin": 3}, 0, 0, "Both split the same rows"),
        ({"subsample": 0.5}, 0, 0, "different samples"),
        ({"rounds": 2}, 2, None, "first 2 trees are the same"),
    ],
)
def test_where_two_runs_part(params, tree_index, step, words):
    import re

    found = gbdt.compare(gbdt.replay(fit(X, y, 3), (X, y)), gbdt.replay(fit(X, y, **{"rounds": 3} | params), (X, y)))
    assert (found.same, found.tree_index, found.step) == (tree_index is None, tree_index, step)
    assert re.search(words, found.reason)
    assert found.svg() and str(found)
