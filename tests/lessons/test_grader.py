"""Right solutions of every style pass, and wrong ones fail with advice that names their mistake.

The submissions were written by a model that saw the assignments' text, and not the grader.
"""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from helpers import OBJECTIVES

import gbdt
from gbdt import binning, grower, histogram, split
from gbdt.lessons.grader.grading import TASKS
from gbdt.techniques import losses

SUBMISSIONS = {path.stem: runpy.run_path(path) for path in sorted(Path(__file__).parent.glob("submissions/*.py"))}
# For each wrong submission, words that the advice on its first failure must have.
DIAGNOSES = {
    "best_split": {
        "excludes_the_bin": "wrong side", "no_running_sum": "running total", "checks_only_the_left": "Only the left",
        "strict_min_data": "exactly min_data_in_leaf", "ignores_min_hessian": "min_sum_hessian_in_leaf is left out",
        "ignores_min_gain": "min_gain_to_split is left out", "forgets_the_parent": "no parent term",
        "skips_the_last_candidate": "last candidate", "returns_inside_the_loop": "first feature",
        "never_raises_the_bar": "last split", "tuple_for_none": "None itself",
    },
    "bin_edges": {
        "equal_widths": "equal width", "includes_the_ends": "outer edges", "one_edge_too_many": "too many edges",
        "balances_distinct_values": "not distinct values", "forgets_to_sort": "Sort a copy",
        "sorts_in_place": "changed its input", "percentiles_of_fractions": "share a bin", "unordered_set": "must rise",
        "edges_on_the_right": "wrong side",
    },
    "booster": {
        "starts_at_zero": "start from 0", "ignores_learning_rate": "rate is left out", "stale_gradients": "same tree",
        "climbs_the_loss": "sign", "grows_level_wise": "level by level", "one_leaf_too_many": "one leaf too many",
        "root_at_depth_one": "depth 0, not 1", "ignores_max_depth": "max_depth is left out",
        "ignores_min_data": "min_data_in_leaf is left out", "strict_min_data": "exactly min_data_in_leaf",
        "splits_equal_values": "equal values", "unregularised_values": "values lack lambda_l2",
        "forgets_the_parent": "no parent term", "accepts_any_gain": "not above 0",
    },
    "gain": {
        "halved": "1/2", "forgets_the_parent": "no parent term", "backwards": "sign", "counts_for_hessians": "counts",
        "l2_twice_in_parent": "lambda_l2 twice", "thresholds_before_adding": "Add their G first",
        "ignores_l1": "lambda_l1 is left out", "shrinks_past_zero": "past 0", "clips_negative_gains": "cut off at 0",
        "scalars_only": "only on scalars", "best_gain_only": "single number",
    },
    "gradients": {
        "residuals_for_gradients": "sign", "forgets_the_half": "twice too large", "mean_loss": "number of rows",
        "overwrites_scores": "changed its input", "swapped_pair": "wrong way round", "absolute_error": "lost its sign",
        "returns_only_g": "2 things",
    },
    "histogram": {
        "fancy_index_add": "a[codes] += g", "no_minlength": "minlength", "transposed": "transposed",
        "counts_for_hessians": "H holds counts", "means_for_sums": "means", "integer_sums": "integers",
        "one_array_for_all": "same array", "shared_rows": "share one row", "skips_the_last_bin": "last bin",
    },
    "leaf_value": {
        "forgets_the_minus": "sign is wrong", "applies_learning_rate": "learning rate",
        "ignores_l1": "lambda_l1 is left out", "ignores_l2": "lambda_l2 is left out", "missing_brackets": "brackets",
        "shrinks_past_zero": "past 0", "loses_the_sign": "sign of G is lost", "np_max_for_maximum": "past 0",
        "swapped_lambdas": "swapped",
    },
    "logistic_gradients": {
        "skips_the_sigmoid": "probabilities", "mirrored_sigmoid": "exponent", "residuals_for_gradients": "sign of g",
        "unit_hessian": "Hessian of 1", "hessian_from_gradient": "Hessian h is not", "missing_brackets": "g is wrong",
        "scalar_exp": "only on scalars", "overwrites_scores": "changed its input",
    },
    "priority": {
        "negated_for_heapq": "sign", "shallowest_first": "same number", "biggest_first": "same number",
        "gain_per_row": "number of rows", "gain_times_rows": "number of rows", "own_score": "same number",
        "discounts_depth": "depth", "truncated_gain": "rounded", "forgets_to_return": "forget `return`",
    },
    "subtract": {
        "backwards": "sign", "adds": "adds the two", "keeps_parent_count": "count is still the parent's",
        "shallow_copy": "changed its input", "clips_at_zero": "cut off at 0", "wrong_field": "Wrong here: H",
        "subtracts_totals": "single number",
    },
}  # fmt: skip
STOCK = {
    "gradients": losses.SquaredError().derivatives, "bin_edges": binning.bin_edges, "leaf_value": split.leaf_value,
    "histogram": histogram.build_histogram, "subtract": histogram.Sums.__sub__, "gain": split.gain,
    "best_split": split.best_split, "priority": grower.priority,
    "booster": lambda X, y, params, rounds: gbdt.train(params.changed(), gbdt.Dataset(X, y), rounds).predict(X),
}  # fmt: skip


def grade(module, function):
    return (
        gbdt.grade("gradients", function, "binary") if module == "logistic_gradients" else gbdt.grade(module, function)
    )


def submitted(kind):
    pairs = [(module, function) for module, names in SUBMISSIONS.items() for function in names[kind]]
    return pytest.mark.parametrize(("module", "function"), pairs, ids=lambda each: getattr(each, "__name__", each))


def test_there_are_enough_submissions():
    for name in TASKS:
        assert len(SUBMISSIONS[name]["RIGHT"]) >= 3
        assert len(SUBMISSIONS[name]["WRONG"]) >= 5


@submitted("RIGHT")
def test_a_right_solution_passes(module, function):
    report = grade(module, function)
    assert report.passed, str(report)
    assert (bool(report), report.score) == (True, 1)


@submitted("WRONG")
def test_a_wrong_solution_gets_its_diagnosis(module, function):
    report = grade(module, function)
    first = next(check for check in report.checks if not check.passed)
    assert not report
    assert DIAGNOSES[module][function.__name__] in first.advice
    assert first.input[0] in str(report)
    assert "FAILED" in report._repr_html_()


@pytest.mark.parametrize("name", TASKS)
def test_the_stock_function_passes(name):
    assert gbdt.grade(name, STOCK[name])


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_gradients_against_each_objective(objective):
    derivatives = losses.OBJECTIVES[objective]().derivatives
    assert gbdt.grade("gradients", derivatives, objective=objective)
    assert gbdt.grade("gradients", derivatives, objective=losses.OBJECTIVES[objective]())
    assert not gbdt.grade("gradients", lambda F, y: (-derivatives(F, y)[0], derivatives(F, y)[1]), objective=objective)
    assert gbdt.grade("gradients", derivatives).passed == (objective == "regression")


def test_the_true_hessian_is_right_where_the_library_scales_it():
    def softmax(F, y):
        p = np.exp(F) / np.exp(F).sum(axis=1, keepdims=True)
        return p - np.eye(F.shape[1])[y.astype(int)], p * (1 - p)

    assert gbdt.grade("gradients", softmax, objective="multiclass")
    assert gbdt.grade("gradients", lambda F, y: (np.exp(F) - y, np.exp(F)), objective="poisson")


@pytest.mark.parametrize("method", ["linear", "lower", "midpoint", "hazen", "inverted_cdf", "median_unbiased"])
@pytest.mark.parametrize("spare", [0, 1])
def test_quantiles_of_any_kind_are_right_edges(method, spare):
    def bin_edges(values, params):
        return np.quantile(values, np.linspace(0, 1, params.max_bin + 1 - spare)[1:-1], method=method)

    assert gbdt.grade("bin_edges", bin_edges)


def test_other_forms_of_a_split_and_of_parameters():
    def as_form(form):
        return lambda *given: (found := split.best_split(*given)) and form(found)

    assert gbdt.grade("best_split", as_form(lambda found: [found.feature, found.bin]))
    assert gbdt.grade(
        "best_split", as_form(lambda found: {"gain": found.gain, "bin": found.bin, "feature": found.feature})
    )
    assert "order" in str(gbdt.grade("best_split", as_form(lambda found: (found.gain, found.feature, found.bin))))

    def booster(X, y, params, rounds):
        return gbdt.train(dict(params.items()), gbdt.Dataset(X, y), rounds).predict(X).tolist()

    assert gbdt.grade("booster", booster)


def fails(*_):
    raise KeyError("oops")


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize(
    "function",
    [
        None, 3, fails, lambda: 1, lambda *_: None, lambda *_: ..., lambda *_: "text", lambda *_: object(),
        lambda *_: [[1], [2, 3]], lambda *_: {}, lambda *_: np.nan, lambda *_: [np.nan, np.inf, 1], lambda *_: 1j,
        lambda *_: np.ones((2, 2, 2, 2)), lambda *_: (np.inf, np.inf), lambda *_: exit(), math.exp,
    ],
)  # fmt: skip
def test_nonsense_fails_with_advice_and_no_traceback(name, function):
    report = gbdt.grade(name, function)
    assert not report.passed
    assert all(check.advice for check in report if not check.passed)
    assert [check.name for check in report] == [check.name for check in gbdt.grade(name, None)]
    assert "Traceback" not in str(report) + report._repr_html_()


def test_an_error_shows_the_students_own_line():
    assert "KeyError: 'oops', at `raise KeyError(\"oops\")`" in gbdt.grade("gain", fails)[0].advice


def test_partial_credit_and_the_four_rows_side_by_side():
    report = gbdt.grade("gain", lambda left, right, params: split.gain(left, right))
    assert [check.passed for check in report] == [True] * 4 + [False] * 4 + [True]
    assert report.score == 5 / 9
    check = report["L2"]
    assert check.input[:3] == ["left.G = [3.0, 5.0, 4.0]", "left.H = [1.0, 2.0, 3.0]", "left.count = [1, 2, 3]"]
    assert (check.expected["gain[1]"], check.got["gain[1]"]) == pytest.approx((25 / 3 - 25 / 5, 25 / 2 - 25 / 4))


def test_a_wrong_name_or_objective_is_the_callers_error():
    with pytest.raises(ValueError, match="did you mean 'histogram'"):
        gbdt.grade("histograms", fails)
    with pytest.raises(ValueError, match="only for grading gradients"):
        gbdt.grade("gain", fails, objective="binary")
    with pytest.raises(ValueError, match="must be an Objective or one of"):
        gbdt.grade("gradients", fails, objective="custom")


@pytest.mark.parametrize("name", ["histogram", "subtract", "leaf_value", "gain", "booster"])
def test_every_mistake_that_has_advice_is_caught(name):
    missed = [advice for advice, mistake in TASKS[name]().mistakes().items() if gbdt.grade(name, mistake)]
    assert len(missed) == (2 if name == "booster" else 0), missed  # half the gain, and counts for h = 1, do no harm


def test_every_mistake_of_the_search_is_caught():
    def searching(mistake):
        def best_split(*given):
            gains = mistake(*given)
            return None if gains.max() == -np.inf else (*divmod(gains.argmax(), gains.shape[1]), gains.max())

        return best_split

    mistakes = TASKS["best_split"]().mistakes()
    assert [advice for advice in mistakes if gbdt.grade("best_split", searching(mistakes[advice]))] == []
