"""What the views say must be true as it is printed."""

import numpy as np
import pytest
from helpers import EXACT, fit, linear

import gbdt

X, y = linear(200)


def replay(table, label, **params):
    return gbdt.replay(fit(table, label, 2, **params), (table, label))


def said(view):
    return " ".join(str(view).split())


def test_a_threshold_has_the_digits_that_decide_it():
    run = replay(np.c_[[0, 1_700_000_001, 1_700_000_002, 1_700_000_003]], [0, 0, 9, 9], **EXACT)
    assert run.prediction(2).paths[0] == ["Column_0 <= 1700000001.5? no (1700000002)"]
    assert "Column_0 < inf" in said(replay(np.c_[[1, 2, np.inf]], [0, 0, 9], **EXACT).tree(0))


def test_an_unfinished_tree_is_waiting_and_not_blocked():
    tree = gbdt.by_hand(EXACT, gbdt.datasets.four_rows())
    assert tree.root.blocked_by is None
    assert "waiting in the heap" in said(tree.why_stopped())
    assert "no_gain" not in said(tree.why_stopped())


def test_a_forced_split_of_missing_from_present():
    tree = gbdt.by_hand(EXACT, (np.c_[[1, 2, 3, 4, np.nan, np.nan]], [1, 1, 3, 3, 3, 3]))
    assert tree.force(0, 0, missing_left=True).split.question == tree.root.split.question == "Column_0 is not missing"
    assert tree.root.right.rows.tolist() == [4, 5]


def test_forcing_what_cannot_be_names_the_rule():
    with pytest.raises(ValueError, match="monotone_constraints"):
        gbdt.by_hand(EXACT | {"monotone_constraints": [-1]}, gbdt.datasets.four_rows()).force(0, 2.5)
    tree = gbdt.by_hand(EXACT, ([["a"], ["b"], ["c"]], [1, 2, 4]))
    with pytest.raises(ValueError, match="always go right"):
        tree.force(0, ["a"], missing_left=True)
    assert tree.force(0, ["a", "a"]).split.categories == tree.root.split.categories == ["a"]


def test_formulas_and_labels_follow_the_parameters():
    assert "1 / (1 + e^-(2 * F))" in said(replay(X, y > 0, objective="binary", sigmoid=2).prediction(0))
    assert "or NaN or 0" in said(replay(X, y, zero_as_missing=True).tree(0))
    assert "row's weight" in said(gbdt.replay(fit(X, y, 1, abs(y)), gbdt.Dataset(X, y, weight=abs(y))).round(0))


def test_a_sum_that_is_zero_but_for_the_grid_is_shown_as_zero():
    root = replay(X, y).tree(0).root
    assert 0 < abs(root.G) < 1e-10
    assert "G = 0 and" in said(root.math())


def test_diagnosis_looks_past_an_empty_class():
    run = replay(X, np.digitize(y, [-1, 1]) + 1, objective="multiclass", num_class=4, min_data_in_leaf=150)
    assert list(run.diagnose()[0].remedy) == ["min_data_in_leaf"]


def test_rows_in_another_order_are_not_compared():
    with pytest.raises(ValueError, match="another order"):
        gbdt.compare(replay(X, y), replay(X[::-1], y[::-1]))
