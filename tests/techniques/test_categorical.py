from itertools import combinations

import numpy as np
import pytest
from helpers import EXACT, fit, r2
from hypothesis import given
from hypothesis import strategies as st

FREE = EXACT | {"cat_smooth": 0, "cat_l2": 0, "min_data_per_group": 1}


@given(st.integers(0, 10**6), st.integers(2, 7), st.sampled_from(["numpy", "numba"]))
def test_without_regularisers_the_sorted_search_finds_the_best_of_all_subsets(seed, n_categories, engine):
    pytest.importorskip(engine)
    rng = np.random.default_rng(seed)
    x = np.append(np.arange(n_categories), rng.integers(0, n_categories, 40))
    y = rng.normal(size=len(x))
    sides = [
        np.isin(x, subset) for size in range(1, n_categories) for subset in combinations(range(n_categories), size)
    ]
    best = max(y[s].sum() ** 2 / s.sum() + y[~s].sum() ** 2 / (~s).sum() for s in sides) - y.sum() ** 2 / len(y)
    tree = fit(x[:, None], y, 1, None, [0], max_cat_to_onehot=1, engine=engine, **FREE).trees[0]
    assert tree.gain[0] == pytest.approx(best)


def test_few_categories_go_one_against_the_rest():
    x = np.arange(300) % 3
    tree = fit(x[:, None], np.array([0, 5, 1])[x], 1, None, [0], cat_l2=1e9).trees[0]
    assert tree.categories[0].tolist() == [1]


@pytest.mark.parametrize(
    ("params", "left"), [({}, [0, 3]), ({"max_cat_threshold": 1}, [3]), ({"min_data_per_group": 250}, [0, 1, 3])]
)
def test_the_parameters_of_the_sorted_search(params, left, engine):
    x = np.arange(600) % 6
    tree = fit(x[:, None], np.array([9, 2, 0, 10, 1, 1])[x], 1, None, [0], engine=engine, **params).trees[0]
    assert tree.categories[0].tolist() in (left, sorted(set(range(6)) - set(left)))


def test_unseen_fractional_and_missing_codes_are_all_missing(engine):
    x = np.array([0, 1, 2, np.nan] * 60)[:, None]
    model = fit(x, np.array([1, 2, 3, 9] * 60), 1, None, [0], learning_rate=1, engine=engine)
    with pytest.warns(UserWarning, match="most values of column 'Column_0' were not seen"):
        predictions = model.predict(np.array([[0, 1, 2, -1, -7, np.nan, 3, 1e12, 1.5, np.inf]]).T)
    assert predictions == pytest.approx([1, 2, 3] + [9] * 7)


@pytest.mark.parametrize("codes", [[0, 40, 99_999, 7], [5e9, 5e9 + 1, 3, 2**53]])
def test_large_codes_cost_no_more_than_small_ones(codes):
    x = np.array(codes * 100)[:, None]
    y = np.array([0, 10, 3, 7] * 100)
    model = fit(x, y, 10, None, [0], learning_rate=0.5)
    assert r2(model.predict(x), y) > 0.99
    assert len(model.model_to_string()) < 300_000


def test_fractional_codes_are_refused_in_training():
    with pytest.raises(ValueError, match="categorical feature 'Column_0' holds 0.25"):
        fit(np.arange(40)[:, None] / 4, np.arange(40), categorical=[0])


def test_more_categories_than_max_bin(engine):
    x = np.arange(20_000) % 1000
    model = fit(x[:, None], x % 2, 30, None, [0], learning_rate=1, engine=engine)
    assert r2(model.predict(x[:, None]), x % 2) > 0.95
