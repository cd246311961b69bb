from fractions import Fraction

import numpy as np
import pytest
from helpers import EXACT, problems
from hypothesis import given
from numpy.testing import assert_array_equal

from gbdt.binning import bin_data
from gbdt.engine import Engine
from gbdt.grower import Grower
from gbdt.histogram import build_histogram, exact_pairs, grid_step
from gbdt.params import Params

PARAMS = Params(**EXACT)


@given(problems())
def test_sums_equal_exact_arithmetic(problem):
    X, g, h = problem
    data, pairs = bin_data(X, PARAMS), exact_pairs(g, h)
    histogram = build_histogram(data, pairs, np.arange(len(g)))
    assert abs(pairs.real - g).max() <= abs(g).sum() * 2**-51
    for feature, codes in enumerate(data.codes):
        own = histogram[data.slots(feature)]
        for code in range(len(own.G)):
            assert Fraction(own.G[code]) == sum(map(Fraction, pairs.real[codes == code]))
            assert Fraction(own.H[code]) == sum(map(Fraction, pairs.imag[codes == code]))
            assert own.count[code] == (codes == code).sum()


@given(problems())
def test_conservation_and_subtraction_at_every_node(problem):
    X, g, h = problem
    data = bin_data(X, PARAMS)
    grower = Grower(Engine(data), g, h, PARAMS)
    while step := grower.step():
        parent, left, right = (build_histogram(data, grower.pairs, node.rows) for node in step)
        assert (parent.sums == left.sums + right.sums).all()
        assert (parent.count == left.count + right.count).all()
        for node, built in zip(step, (parent, left, right)):
            for feature in range(X.shape[1]):
                own = built[data.slots(feature)]
                assert (own.G.sum(), own.H.sum(), own.count.sum()) == (node.G, node.H, node.count)
            if node.histogram is not None:  # one of the two children's came from subtraction
                assert_array_equal(node.histogram.sums, built.sums)
                assert_array_equal(node.histogram.count, built.count)


@pytest.mark.parametrize("total", [1, 1 / 1.0137, 8 / 1.0137])
def test_the_grid_does_not_depend_on_the_order_of_addition(total):
    for n in range(3, 200):
        values = np.full(n, total / n)
        assert len({grid_step(s, values.copy) for s in (values.sum(), values.cumsum()[-1], sum(values[::-1]))}) == 1


def test_many_rows_take_the_other_loop_to_the_same_sums():
    rng = np.random.default_rng(0)
    data, pairs = bin_data(rng.normal(size=(40_000, 2))), exact_pairs(rng.normal(size=40_000), rng.random(40_000))
    histogram = build_histogram(data, pairs, np.arange(40_000))[data.slots(1)]
    assert_array_equal(histogram.G, np.bincount(data.codes[1], pairs.real))


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e160])
def test_gradients_that_cannot_be_squared_are_refused(bad):
    with pytest.raises(ValueError, match="finite"):
        exact_pairs(np.array([1, bad]), np.ones(2))


def test_subnormal_gradients_round_to_zero():
    assert exact_pairs(np.array([5e-324, 0]), np.ones(2)).real.tolist() == [0, 0]
