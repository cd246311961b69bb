"""The exported property tests accept right functions, and catch the wrong ones that break their property."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import run_python
from hypothesis import given
from hypothesis import strategies as st

from gbdt import testing
from gbdt.histogram import build_histogram
from gbdt.split import gain

CHECKS = {
    "histogram": testing.check_histogram,
    "subtract": lambda function, examples: testing.check_histogram(build_histogram, function, examples),
    "gain": testing.check_gain,
    "bin_edges": testing.check_bin_edges,
}
SUBMISSIONS = {name: runpy.run_path(Path(__file__).parent / "submissions" / f"{name}.py") for name in CHECKS}


@pytest.mark.parametrize("name", CHECKS)
def test_right_functions_pass(name):
    assert [CHECKS[name](function, examples=25) for function in SUBMISSIONS[name]["RIGHT"]].count(None) >= 3


@pytest.mark.parametrize(
    ("name", "function", "claim"),
    [
        ("histogram", "fancy_index_add", "add up to the leaf's"),
        ("histogram", "counts_for_hessians", "add up to the leaf's H"),
        ("histogram", "no_minlength", "shape"),
        ("subtract", "backwards", "subtraction equals building"),
        ("subtract", "keeps_parent_count", "subtraction equals building"),
        ("gain", "halved", "twice the fall"),
        ("gain", "forgets_the_parent", "twice the fall"),
        ("gain", "counts_for_hessians", "twice the fall"),
        ("gain", "ignores_l1", "twice the fall"),
        ("bin_edges", "unordered_set", "keep the order"),
        ("bin_edges", "one_edge_too_many", "at most max_bin"),
    ],
)
def test_wrong_functions_are_caught(name, function, claim):
    with pytest.raises(AssertionError, match=claim):
        CHECKS[name](SUBMISSIONS[name][function], examples=100)


def test_bins_that_depend_on_the_other_rows_break_parent_equals_left_plus_right():
    def renumbered(codes, g, h, n_bins):
        return build_histogram(codes - codes.min(axis=0), g, h, n_bins)

    with pytest.raises(AssertionError, match=r"parent = left \+ right"):
        testing.check_histogram(renumbered)


def test_a_gain_may_be_checked_without_its_penalties():
    assert testing.check_gain(lambda left, right, params: gain(left, right), l1=False, l2=False) is None


@given(st.data(), testing.tables(min_rows=2))
def test_the_strategies_keep_their_promises(data, table):
    g, h = data.draw(testing.gradients(len(table)))
    goes_left = data.draw(testing.partitions(len(table)))
    assert np.isfinite(table).all()
    assert (h > 0).all()
    assert g[goes_left].sum() + g[~goes_left].sum() == g[::-1].sum()
    assert 0 < goes_left.sum() < len(table)


def test_without_hypothesis_the_grader_works_and_this_says_what_it_needs():
    code = """
        import sys; sys.modules["hypothesis"] = None
        import gbdt
        print(gbdt.grade("gain", gbdt.split.gain).passed)
        try:
            gbdt.testing
        except ImportError as error:
            print(error)
    """
    assert run_python(code).startswith("True\ngbdt.testing needs the package hypothesis")
