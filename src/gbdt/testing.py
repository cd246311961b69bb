"""Property tests for anyone's histogram, gain or bins, and the strategies that they draw from. It needs Hypothesis.

Each check raises an `AssertionError` with the smallest failing input that it finds. They are seeded, so a run repeats.

>>> from gbdt.split import gain
>>> check_gain(gain)
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.histogram import Sums, make_exact
from gbdt.optional import require
from gbdt.params import Params

hypothesis = require("hypothesis", "gbdt.testing")
st = require("hypothesis.strategies", "gbdt.testing")

type Function = Callable[..., Any]
type Strategy = Any
EXAMPLES = 100


def _arrays(values: Strategy, n_rows: int, dtype: type = np.float64) -> Strategy:
    return st.lists(values, min_size=n_rows, max_size=n_rows).map(lambda each: np.array(each, dtype))


@st.composite
def tables(draw: Any, min_rows: int = 1, max_rows: int = 30, max_features: int = 3, awkward: bool = False) -> Array:
    """Floats, (rows, features), with many ties. If `awkward`, they are of any size, with NaN and infinities."""
    n_rows = draw(st.integers(min_rows, max_rows))
    n_features = draw(st.integers(1, max_features))
    floats = st.floats() | st.just(np.nan) if awkward else st.floats(-1e6, 1e6, width=32, allow_subnormal=False)
    pool = draw(st.lists(st.integers(-3, 3).map(float) | floats, min_size=2, max_size=12))
    return draw(_arrays(st.sampled_from(pool), n_rows * n_features)).reshape(n_rows, n_features)


@st.composite
def gradients(draw: Any, n_rows: int) -> tuple[Array, Array]:
    """(g, h) with h above 0. As in training, they lie on a grid where sums are exact in any order."""
    g = draw(_arrays(st.integers(-3, 3) | st.floats(-100, 100), n_rows))
    h = draw(_arrays(st.just(1) | st.floats(0.01, 10), n_rows))
    return make_exact(g), make_exact(h)


@st.composite
def partitions(draw: Any, n_rows: int) -> Array:
    """For each of two or more rows, whether it goes left. Neither side is empty."""
    if n_rows < 2:
        raise ValueError(f"a partition needs at least 2 rows, not {n_rows}")
    n_left = draw(st.integers(1, n_rows - 1))
    return np.array(draw(st.permutations(range(n_rows)))) < n_left


@st.composite
def splits(draw: Any) -> tuple[Array, Array, Array, Array]:
    """A leaf that is split in two: (codes, g, h, goes_left)."""
    table = draw(tables(min_rows=2))
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in table.T])
    g, h = draw(gradients(len(table)))
    return codes, g, h, draw(partitions(len(table)))


def _holds(check: Function, examples: int, **strategies: Strategy) -> None:
    settings = hypothesis.settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    settings(hypothesis.given(**strategies)(check))()


def _expect(got: Any, expected: Any, claim: str, slack: float = 0.0) -> None:
    if np.shape(got) != np.shape(expected) or not np.all(abs(np.subtract(got, expected)) <= slack):
        raise AssertionError(f"{claim}: expected {np.asarray(expected).tolist()}, got {np.asarray(got).tolist()}")


def check_histogram(histogram: Function, subtract: Function | None = None, examples: int = EXAMPLES) -> None:
    """Conservation, for `histogram(codes, gradients, hessians, n_bins) -> (G, H, count)`.

    A feature's bins add up to the leaf; parent = left + right, bin by bin; and `subtract(parent, child)`, by default
    the library's, gives what building the sibling does.
    """

    def conservation(split: Any, spare_bins: int) -> None:
        codes, g, h, goes_left = split
        n_bins = int(codes.max()) + 1 + spare_bins

        def built(rows: Array) -> Sums:
            result = np.array(list(histogram(codes[rows], g[rows], h[rows], n_bins)), np.float64)
            _expect(result.shape, (3, codes.shape[1], n_bins), "the shape of (G, H, count) is (3, features, n_bins)")
            totals = g[rows].sum(), h[rows].sum(), rows.sum()
            for name, bins, total in zip(Sums._fields, result, totals):
                _expect(bins.sum(axis=1), [total] * len(bins), f"each feature's bins add up to the leaf's {name}")
            return Sums(*result)

        parent = built(np.ones(len(g), np.bool_))
        left = built(goes_left)
        right = built(~goes_left)
        _expect(left + right, parent, "parent = left + right")
        _expect(list((subtract or Sums.__sub__)(parent, left)), right, "subtraction equals building from rows")

    _holds(conservation, examples, split=splits(), spare_bins=st.integers(0, 2))


def check_gain(gain: Function, l1: bool = True, l2: bool = True, examples: int = EXAMPLES) -> None:
    """`gain(left, right, params)` is twice the fall in the quadratic loss, when one leaf becomes two.

    A leaf's loss is the least of Σ (g w + h w² / 2) + λ2 w² / 2 + λ1 |w|. With `l1` or `l2` false, that λ stays 0.
    """

    def twice_the_fall(split: Any, lambda_l1: float, lambda_l2: float) -> None:
        _, g, h, goes_left = split

        def least_loss(rows: Array | slice) -> float:
            """On each side of w = 0 it is a parabola, so its lowest point is at one of their two, or at 0."""
            w = np.array([0, lambda_l1 - g[rows].sum(), -lambda_l1 - g[rows].sum()]) / (h[rows].sum() + lambda_l2)
            by_row = np.outer(g[rows], w) + np.outer(h[rows], w * w) / 2
            return (by_row.sum(axis=0) + lambda_l2 * w * w / 2 + lambda_l1 * abs(w)).min()

        def sums(rows: Array) -> Sums:
            return Sums(np.array([g[rows].sum()]), np.array([h[rows].sum()]), np.array([rows.sum()]))

        after = least_loss(goes_left) + least_loss(~goes_left)
        params = Params(lambda_l1=lambda_l1, lambda_l2=lambda_l2, min_data_in_leaf=1)
        got = np.ravel(gain(sums(goes_left), sums(~goes_left), params))
        slack = 1e-6 * (1 + (g * g / h).sum())
        _expect(got, [2 * (least_loss(slice(None)) - after)], "the gain is twice the fall in the loss", slack)

    def penalties(is_on: bool) -> Strategy:
        return st.sampled_from([0.0, 0.5, 1.0, 7.0] if is_on else [0.0])

    _holds(twice_the_fall, examples, split=splits(), lambda_l1=penalties(l1), lambda_l2=penalties(l2))


def check_bin_edges(bin_edges: Function, examples: int = EXAMPLES) -> None:
    """The bins of `bin_edges(values, params)` keep the order of the values, and there are at most `max_bin`."""

    def order(table: Array, max_bin: int) -> None:
        values = table[:, 0]
        edges = np.array(bin_edges(values.copy(), Params(max_bin=max_bin, min_data_in_bin=1)), np.float64)
        if edges.ndim != 1 or not np.isfinite(edges).all():
            raise AssertionError(f"the edges are one sequence of finite numbers: got {edges.tolist()}")
        _expect(edges, np.sort(edges), "bins keep the order of the values, so the edges rise")
        if len(np.unique(edges)) >= max_bin:
            raise AssertionError(f"there are at most max_bin={max_bin} bins: got the edges {edges.tolist()}")

    _holds(order, examples, table=tables(max_features=1), max_bin=st.integers(2, 12))
