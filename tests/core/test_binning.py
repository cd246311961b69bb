from itertools import pairwise

import numpy as np
import pytest
from helpers import EXACT, fit
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import gbdt
from gbdt import testing
from gbdt.binning import Bins, bin_data, bin_edges, find_bins
from gbdt.params import Params

columns = st.lists(st.floats() | st.integers(-4, 4).map(float), min_size=1, max_size=80).map(np.array)


@given(columns, st.integers(2, 12), st.integers(1, 4))
def test_bins_are_ordered_used_and_within_the_budget(values, max_bin, min_data_in_bin):
    bins = find_bins(values, Params(max_bin=max_bin, min_data_in_bin=min_data_in_bin))
    codes = bins.encode(values)
    present = ~np.isnan(values)
    assert bins.size <= max_bin
    assert all(a < b for a, b in pairwise(bins.edges))
    assert_array_equal(codes[present], np.searchsorted(bins.edges, values[present]))
    assert (codes[~present] == bins.missing).all()
    assert not present.any() or set(codes) == set(range(bins.size))


@given(columns)
def test_with_room_every_distinct_value_is_separable(values):
    bins = find_bins(values, Params(min_data_in_bin=1))
    assert len(set(bins.encode(values))) == len(np.unique(values))


@pytest.mark.parametrize(
    ("values", "edges"),
    [([0, 1], [0.5]), ([-1, 2, 3], [0.5, 2.5]), ([-2, 0, 1e-300], [-1, 5e-301]), ([1, 1 + 2**-52], [1]), ([7, 7], [])],
)
def test_edges_are_midpoints(values, edges):
    assert find_bins(np.array(values), Params(min_data_in_bin=1)).edges.tolist() == edges


def test_only_infinity_shares_a_bin_with_infinity():
    bins = find_bins(np.array([-np.inf, 1, np.inf]), Params(min_data_in_bin=1))
    assert bins.encode(np.array([-np.inf, -1e300, 1e300, np.inf])).tolist() == [0, 1, 1, 2]


def test_a_common_value_gets_its_own_bin():
    values = np.concatenate([np.arange(1.0, 101), np.full(100, 50.5)])
    codes = find_bins(values, Params(max_bin=8)).encode(values)
    assert set(values[codes == codes[-1]]) == {50.5}


def test_the_largest_max_bin():
    x = np.arange(70_000.0)[:, None]
    data = bin_data(x, Params(max_bin=65_535, min_data_in_bin=1))
    assert (data.bins[0].size, data.codes.dtype, data.codes.max()) == (65_535, np.uint16, 65_534)


def test_your_own_edges():
    X, y = gbdt.datasets.four_rows()
    assert bin_data(X, bins=[Bins(np.array([1.5, 3.5]))]).codes.tolist() == [[0], [1], [1], [2]]
    assert fit(X, y, 1, bin_edges={"Column_0": [2.2]}, **EXACT).trees[0].threshold == [2.2]
    with pytest.raises(ValueError, match="bin_edges must be finite, rising"):
        fit(X, y, bin_edges={0: [3, 2]})


def test_a_nan_outside_the_binning_sample_still_gets_a_bin(engine):
    x = np.append(np.arange(3000.0), np.nan)[:, None]
    model = fit(x, 100 * np.isnan(x[:, 0]), 1, bin_construct_sample_cnt=50, learning_rate=1, engine=engine, **EXACT)
    assert model.predict(x[-2:]) == pytest.approx([0, 100], abs=1e-9)


def test_a_dataset_is_binned_again_only_when_needed():
    x = np.arange(1000.0)[:, None]
    train_set = gbdt.Dataset(x, x[:, 0]).construct()
    seen = []
    for params in {"max_bin": 8}, {"max_bin": 8, "num_leaves": 3}, {"max_bin": 16}:
        gbdt.train(params, train_set, 1)
        seen.append((train_set.feature_num_bin(0), train_set._cache["binned"][2]))
    assert [size for size, _ in seen] == [8, 8, 16]
    assert seen[0][1] is seen[1][1]


@pytest.mark.parametrize("max_bin", [2, 3, 8])
def test_nan_takes_one_of_the_bins(max_bin):
    values = np.append(np.arange(100.0), np.nan)
    assert find_bins(values, Params(max_bin=max_bin)).size == max_bin


def test_bins_keep_order():
    testing.check_bin_edges(bin_edges)
