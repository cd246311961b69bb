from fractions import Fraction

import numpy as np
import pytest
from helpers import EXACT, fit, problems
from hypothesis import given
from hypothesis import strategies as st

import gbdt
from gbdt import testing
from gbdt.binning import bin_data
from gbdt.engine import Engine
from gbdt.grower import Grower
from gbdt.histogram import Sums
from gbdt.params import Params
from gbdt.split import Split, best_split, gain, is_legal, leaf_score, leaf_value, rank


def exact_score(pairs, params):
    G = sum(map(Fraction, pairs[:, 0]))
    H = sum(map(Fraction, pairs[:, 1]))
    return max(abs(G) - Fraction(params.lambda_l1), 0) ** 2 / (H + Fraction(params.lambda_l2))


def brute_force(X, pairs, params):
    """The gain of every legal way to cut the raw values, in exact arithmetic."""
    for column in X.T:
        for value in np.unique(column[~np.isnan(column)]):
            for left in column <= value, ~(column > value):
                sides = pairs[left], pairs[~left]
                if all(
                    len(s) >= params.min_data_in_leaf and s[:, 1].sum() >= params.min_sum_hessian_in_leaf for s in sides
                ):
                    yield sum(exact_score(side, params) for side in sides) - exact_score(pairs, params)


@given(problems(), st.sampled_from([0, 0.5]), st.sampled_from([0, 2]), st.integers(1, 4), st.sampled_from([0, 0.3]))
def test_the_chosen_split_is_the_best_of_a_brute_force_search(problem, l1, l2, min_data, min_hessian):
    X, g, h = problem
    params = Params(
        lambda_l1=l1, lambda_l2=l2, min_data_in_leaf=min_data, min_sum_hessian_in_leaf=min_hessian, min_data_in_bin=1
    )
    grower = Grower(Engine(bin_data(X, params)), g, h, params)
    pairs = np.column_stack([grower.gradients, grower.hessians])
    best = max([0, *brute_force(X, pairs, params)])
    parent = exact_score(pairs, params)
    step = grower.step()
    found = 0
    if step:
        found = sum(exact_score(pairs[child.rows], params) for child in step[1:]) - parent
        assert found > 0
        assert abs(step.parent.split.gain - found) <= 1e-14 * (parent + best)
    assert abs(found - best) <= 1e-14 * (parent + best)


def test_formulas_by_hand():
    params = Params(lambda_l1=1, lambda_l2=2)
    assert leaf_value(np.array([5.0, -5, 1, -0.5]), 2.0, params).tolist() == [-1, 1, 0, 0]
    assert leaf_score(5.0, 2.0, params) == 4


@pytest.mark.parametrize(("G", "textbook"), [(100, 196.08), (10, 1.96), (50, 49.02)])
def test_tutorial_gains(G, textbook):
    x = np.repeat([0.0, 1], 50)
    model = fit(x[:, None], (2 * x - 1) * G / 50, 1, lambda_l2=1)
    assert model.trees[0].gain[0] / 2 == pytest.approx(textbook, abs=0.005)


def test_min_gain_is_strict_and_not_subtracted():
    X, y = gbdt.datasets.four_rows()
    assert fit(X, y, 1, min_gain_to_split=3.999999, **EXACT).trees[0].gain.tolist() == [4]
    assert fit(X, y, 1, min_gain_to_split=4, **EXACT).trees[0].gain.tolist() == []


def test_ties(engine):
    x = np.arange(1.0, 5)[:, None]
    tree = fit(np.hstack([x, x]), [0, 1, 1, 0], 1, engine=engine, **EXACT).trees[0]
    assert (tree.feature[0], tree.threshold[0]) == (0, 3.5)
    X = np.array([[0, 1], [0, 6], [1, 2], [1, 3], [1, 4], [1, 5]])  # one leaf holds only the values 1 and 6
    assert fit(X, [0, 1, 9, 9, 9, 9], 1, engine=engine, **EXACT).trees[0].threshold.tolist() == [0.5, 5.5]


@pytest.mark.parametrize(("label", "expected"), [(1, 1), (3, 3), (9, 9)])
def test_the_direction_for_missing_values_is_learned(label, expected):
    x = np.array([1, 2, 3, 4, np.nan, np.nan])[:, None]
    model = fit(x, [1, 1, 3, 3, label, label], 1, learning_rate=1, **EXACT)
    assert model.predict(x) == pytest.approx([1, 1, 3, 3, expected, expected])


@pytest.mark.parametrize(("y", "larger"), [([0, 0, 0, 5], 0), ([0, 5, 5, 5], 5), ([0, 0, 5, 5], 0)])
def test_a_first_nan_follows_the_larger_child(y, larger):
    model = fit(gbdt.datasets.four_rows()[0], y, 1, learning_rate=1, **EXACT)
    assert model.predict([[np.nan]]) == [larger]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("levels", [(0.1, 0.1), (0.1, 0.7), (0, 1 / 3), (1e9 + 0.1, 1e9 + 0.7)])
def test_rounding_noise_is_no_split(levels, weighted):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 50, (1000, 3))
    weight = rng.random(1000) + 0.1 if weighted else None
    model = fit(X, np.where(X[:, 0] < 20, *levels), 5, weight, learning_rate=1, boost_from_average=levels[0] != 0)
    assert [len(tree.feature) for tree in model.trees] == [levels[0] != levels[1]]


@pytest.mark.parametrize(
    ("H", "count", "given", "legal"),
    [
        (2.0, 3, {"min_data_in_leaf": 3, "min_sum_hessian_in_leaf": 2}, True),
        (2.0, 2, {"min_data_in_leaf": 3}, False),
        (1.9, 3, {"min_sum_hessian_in_leaf": 2}, False),
        (0.0, 3, {}, False),
        (0.0, 3, {"lambda_l2": 1}, True),
        (1.0, 0, {"min_data_in_leaf": 0}, False),
    ],
)
def test_legality_at_each_limit(H, count, given, legal):
    assert is_legal(Sums(0.0, H, count), Params(**EXACT | given)) == legal


def test_the_last_bin_is_nans_unless_another_is_named():
    count = np.array([[1, 1, 1, 1]])
    histogram = Sums(np.array([[3.0, -1, -5, 3]]), 1.0 * count, count)
    split = best_split(histogram, Sums(0.0, 4.0, 4), Params(**EXACT))
    assert (split.bin, split.missing_left, split.gain) == (0, True, 36)


def test_splits_rank_by_gain_and_then_by_feature():
    splits = [Split(feature, 0, True, gain, None, None, Params()) for feature, gain in [(0, 1), (2, 5), (1, 5)]]
    assert [split.feature for split in sorted(splits, key=rank)] == [1, 2, 0]


def test_the_gain_is_twice_the_fall_in_the_quadratic_loss():
    testing.check_gain(gain)
