from fractions import Fraction

import numpy as np
import pytest
from helpers import EXACT, problems
from hypothesis import given
from numpy.testing import assert_array_equal

from gbdt import testing
from gbdt.binning import bin_data
from gbdt.engine import Engine
from gbdt.fine_print.grid import grid_step
from gbdt.grower import Grower
from gbdt.histogram import Sums, build_histogram, make_exact
from gbdt.params import Params

PARAMS = Params(**EXACT)


def test_sums_by_hand():
    assert Sums(1.0, 2.0, 3) + Sums(10.0, 20.0, 30) == Sums(11.0, 22.0, 33)
    assert Sums(1.0, 2.0, 3) - Sums(10.0, 20.0, 30) == Sums(-9.0, -18.0, -27)


@given(problems())
def test_sums_equal_exact_arithmetic(problem):
    X, raw_g, raw_h = problem
    data = bin_data(X, PARAMS)
    g = make_exact(raw_g)
    h = make_exact(raw_h)
    histogram = build_histogram(data.codes, g, h, data.n_bins)
    assert abs(g - raw_g).max() <= abs(raw_g).sum() * 2**-51
    for feature, code in np.ndindex(X.shape[1], data.n_bins):
        rows = data.codes[:, feature] == code
        expected = Sums(sum(map(Fraction, g[rows])), sum(map(Fraction, h[rows])), rows.sum())
        assert histogram.item(feature, code) == expected


@given(problems())
def test_conservation_and_subtraction_at_every_node(problem):
    X, g, h = problem
    data = bin_data(X, PARAMS)
    grower = Grower(Engine(data), g, h, PARAMS)

    def from_rows(rows):
        return build_histogram(data.codes[rows], grower.gradients[rows], grower.hessians[rows], data.n_bins)

    while step := grower.step():
        parent, left, right = (from_rows(node.rows) for node in step)
        assert_array_equal(parent, left + right)
        for node, built in zip(step, (parent, left, right)):
            for feature in range(X.shape[1]):
                assert built.cumsum().item(feature, -1) == node.sums
            if node.histogram is not None:  # one of the two children's came from subtraction
                assert_array_equal(node.histogram, built)


@pytest.mark.parametrize("total", [1, 1 / 1.0137, 8 / 1.0137])
def test_the_grid_does_not_depend_on_the_order_of_addition(total):
    for n in range(3, 200):
        values = np.full(n, total / n)
        assert len({grid_step(values, s) for s in (values.sum(), values.cumsum()[-1], sum(values[::-1]))}) == 1


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e160])
def test_gradients_that_cannot_be_squared_are_refused(bad):
    with pytest.raises(ValueError, match="finite"):
        make_exact(np.array([1, bad]))


def test_subnormal_gradients_round_to_zero():
    assert make_exact(np.array([5e-324, 0])).tolist() == [0, 0]


def test_conservation():
    testing.check_histogram(build_histogram)
