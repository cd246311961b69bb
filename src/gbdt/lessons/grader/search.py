"""Grading `best_split`. The solution is the gain of every candidate, so that any of the best is right."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.histogram import Sums, build_histogram
from gbdt.lessons.grader.formulas import GAIN_MISTAKES, L1_HINT, L2_HINT, without
from gbdt.lessons.grader.task import (
    Arguments,
    Entries,
    Function,
    Misshapen,
    Results,
    Task,
    Trial,
    close,
    numbers,
    seeded,
)
from gbdt.params import Params
from gbdt.split import gain, is_legal, is_legal_split

FIELDS = ("feature", "bin", "gain")


def leaf(codes: Any, gradients: Any, hessians: Any = None, **params: Any) -> Arguments:
    """`codes` is (features, rows). As in training, a last bin is kept for missing values."""
    codes = np.array(codes, np.intp).T
    g = np.array(gradients, np.float64)
    h = np.ones(len(g)) if hessians is None else np.array(hessians, np.float64)
    return {
        "histogram": build_histogram(codes, g, h, codes.max() + 2),
        "total": Sums(float(g.sum()), float(h.sum()), len(g)),
        "params": replace(Params(min_data_in_leaf=1), **params),
    }


def drawn(unit_hessians: bool = True, **params: Any) -> list[Arguments]:
    cases = []
    for seed, n_rows in enumerate([8, 12, 16, 20]):
        random = seeded(seed)
        hessians = None if unit_hessians else random.choice([0.25, 0.5, 2], n_rows)
        cases.append(leaf(random.randint(0, 5, (3, n_rows)), random.randint(-6, 9, n_rows) / 2, hessians, **params))
    return cases


def gains(
    histogram: Sums,
    total: Sums,
    params: Params,
    gain: Function = gain,
    is_legal: Function = is_legal_split,
    is_enough: Function = np.greater,
) -> Array:
    """Of each feature and bin, with -inf for a candidate that may not be chosen."""
    left = histogram.cumsum()
    right = total - left
    found = gain(left, right, params)
    return np.where(is_legal(left, right, params) & is_enough(found, params.min_gain_to_split), found, -np.inf)


class BestSplit(Task):
    signature = "(histogram, total, params)"
    returns = "(feature, bin, gain), or None if no split is allowed"

    def trials(self) -> list[Trial]:
        hint = (
            "Each candidate's left side is a running total over the bins, and its right side is the total minus that."
        )
        x = [[0, 1, 2, 3]]
        lopsided = [5, -1, -2, -2]
        return [
            Trial("four rows", hint, [leaf(x, [1, 1, -1, -1]), leaf(x, lopsided), leaf(x, lopsided[::-1])]),
            Trial("a parent whose G is not 0", hint, [leaf(x, [3, 2, -1, 1]), leaf(x, [1, 2, 2, 6])]),
            Trial("several features", hint, [leaf([[0, 1, 0, 1], *x], [1, 1, -1, -1]), *drawn()]),
            Trial("Hessians other than 1", hint, [leaf(x, [3, 2, -1, 1], [0.25, 0.5, 2, 1]), *drawn(False)]),
            Trial(
                "min_data_in_leaf",
                "Each side needs at least min_data_in_leaf rows.",
                [
                    *(leaf(x, g, min_data_in_leaf=2) for g in (lopsided, lopsided[::-1])),
                    *drawn(False, min_data_in_leaf=4),
                ],
            ),
            Trial(
                "min_sum_hessian_in_leaf",
                "Each side needs an H of at least min_sum_hessian_in_leaf.",
                [
                    *(leaf(x, g, min_sum_hessian_in_leaf=2.0) for g in (lopsided, lopsided[::-1])),
                    *drawn(False, min_sum_hessian_in_leaf=4.0),
                ],
            ),
            Trial(
                "no split is allowed",
                "Return None unless a legal candidate gains more than min_gain_to_split.",
                [
                    leaf(x, [2, 2, 2, 2]),
                    *(leaf(x, [1, 1, -1, -1], min_gain_to_split=least) for least in (5.0, 4.0, 3.5)),
                    leaf(x, lopsided, min_data_in_leaf=3),
                ],
            ),
            Trial(
                "L2",
                L2_HINT,
                [
                    leaf(x, [3, 2, -1, 1], lambda_l2=1.0),
                    leaf(x, [2, 2, 2, 3], lambda_l2=2.0),
                    leaf(x, lopsided, lambda_l2=1.0, min_sum_hessian_in_leaf=2.0),
                    *drawn(lambda_l2=2.0),
                ],
            ),
            Trial(
                "L1",
                L1_HINT,
                [
                    leaf(x, [0.5, 3, -1, -4], lambda_l1=1.0),
                    leaf(x, [1, 1, -1, -1], lambda_l1=3.0),
                    *drawn(lambda_l1=1.5),
                ],
            ),
            Trial(
                "an empty bin",
                "A candidate with no row on one side is not legal, whatever the parameters say.",
                [
                    leaf([[1, 1, 3, 3]], [1, 1, -1, -1], **loose)
                    for loose in ({}, {"min_data_in_leaf": 0, "min_sum_hessian_in_leaf": 0.0})
                ],
            ),
            Trial("one row", "One row cannot be split.", [leaf([[0]], [3]), leaf([[1], [0]], [-1])]),
            Trial("ties", "Any one of the best will do.", [leaf(x, [1, -1, -1, 1]), leaf(x * 2, [1, 1, -1, -1])]),
        ]

    def solution(self, histogram: Sums, total: Sums, params: Params) -> Array:
        return gains(histogram, total, params)

    def read(self, result: Any, arguments: Arguments) -> Entries:
        """The gain may be left out, and the stock function's `Split` is right too."""
        if result is None:
            return {}
        if isinstance(result, Mapping):
            result = [result[name] for name in FIELDS if name in result]
        elif hasattr(result, "feature"):
            result = [getattr(result, name) for name in FIELDS if hasattr(result, name)]
        if isinstance(result, tuple | list) and any(each is None for each in result):
            raise Misshapen(f"If no split is allowed, return None itself, not {result!r:.60}.")
        values = numbers(result, "(feature, bin, gain)")
        if values.shape not in ((2,), (3,)):
            raise Misshapen(f"It must return {self.returns}, but returned {result!r:.60}.")
        if (values[:2] % 1).any():
            raise Misshapen(
                f"A feature and a bin are whole numbers. Is {result!r:.60} in the order (feature, bin, gain)?"
            )
        return dict(zip(FIELDS, values.tolist()))

    def matches(self, got: Entries, model: Function, arguments: Arguments) -> bool:
        table = model(*arguments.values())
        best = table.max()
        if not got or best == -np.inf:
            return not got and best == -np.inf
        at = int(got["feature"]), int(got["bin"])
        is_inside = all(0 <= index < size for index, size in zip(at, table.shape))
        return is_inside and close(table[at], best) and close(got.get("gain", best), best)

    def expected(self, arguments: Arguments) -> Mapping[str, Any]:
        table = self.solution(*arguments.values())
        feature, bin = divmod(int(table.argmax()), table.shape[1])
        return self.shown(
            dict(zip(FIELDS, (feature, bin, table.max().item()))) if table.max() > -np.inf else {}, arguments
        )

    def shown(self, got: Entries, arguments: Arguments) -> Mapping[str, Any]:
        return {"result": "a split" if got else "None", **{name: float(value) for name, value in got.items()}}

    def advice(self, results: Results, trial: Trial, everything: Results) -> str:
        advice = super().advice(results, trial, everything)
        if advice == trial.hint and not any(got for got, _ in results):
            return f"It returned None, though there is a legal split with a gain. Did you forget `return`? {advice}"
        return advice

    def mistakes(self) -> Mapping[str, Function]:
        def changed(change: Function) -> Function:
            return lambda *arguments: change(gains(*arguments))

        def under(change: Function) -> Function:
            return lambda histogram, total, params: gains(histogram, total, replace(params, **change(params)))

        def only(table: Array, index: Any) -> Array:
            kept = np.full(table.shape, -np.inf)
            kept[index] = table[index]
            return kept

        def short(table: Array, end: int | None) -> Array:
            """As if the loop over the bins ended there."""
            return only(table, np.s_[:, :end])

        def nth_allowed(table: Array, n: int) -> Array:
            allowed = np.argwhere(table > -np.inf)
            return only(table, tuple(allowed[n])) if len(allowed) else table

        def one_side(left: Sums, right: Sums, params: Params) -> Array:
            return is_legal(left, params) & (right.count > 0)

        def hessians_for_counts(left: Sums, right: Sums, params: Params) -> Array:
            as_rows = is_legal_split(left._replace(count=left.H), right._replace(count=right.H), params)
            return as_rows & (left.count > 0) & (right.count > 0)

        def each_bin_alone(histogram: Sums, total: Sums, params: Params, end: int | None = None) -> Array:
            alone = Sums(*(np.diff(each, axis=1, prepend=0) for each in histogram))  # which the running total undoes
            return short(gains(alone, total, params), end)

        return {
            "An edge is on the wrong side: the bin is one too high. The bin that you name goes left.":
                changed(lambda table: np.roll(table, 1, axis=1)),
            "An edge is on the wrong side: the bin that you name must go left, with those before it.":
                changed(lambda table: short(np.roll(table, 1, axis=1), -2)),
            "The last candidate is never tried: the one with only the last bin of values on its right.":
                changed(lambda table: short(table, -3)),
            "The left side is one bin alone. It needs a running total over the bins.": partial(each_bin_alone, end=-2),
            "The left side is one bin alone. It is a running total: all the bins up to that one.": each_bin_alone,
            **{advice: partial(gains, gain=mistake) for advice, mistake in GAIN_MISTAKES.items()},
            "The first candidate is never tried: the one with only bin 0 on its left.":
                changed(lambda table: only(table, np.s_[:, 1:])),
            "The feature and the bin are in the wrong order: return (feature, bin, gain).": changed(np.transpose),
            "min_data_in_leaf is compared with H. It is a number of rows, so compare it with the counts.":
                partial(gains, is_legal=hessians_for_counts),
            "lambda_l2 is added to H before the test of min_sum_hessian_in_leaf. That limit is on H itself.":
                under(lambda p: {"min_sum_hessian_in_leaf": max(p.min_sum_hessian_in_leaf - p.lambda_l2, 0)}),
            "It looks only at the first feature.": changed(lambda table: only(table, 0)),
            "It keeps only the last feature's best. Compare across the features too.":
                changed(lambda table: only(table, -1)),
            "It returns the first split that is allowed, not the best.": changed(lambda table: nth_allowed(table, 0)),
            "It returns the last split that is allowed, not the best.": changed(lambda table: nth_allowed(table, -1)),
            "min_data_in_leaf is left out. Each side needs that many rows.": under(lambda p: {"min_data_in_leaf": 1}),
            "A side with exactly min_data_in_leaf rows is legal: use >=, not >.":
                under(lambda p: {"min_data_in_leaf": p.min_data_in_leaf + 1}),
            "min_sum_hessian_in_leaf is left out. Each side needs that much H.":
                without(gains, "min_sum_hessian_in_leaf"),
            "A side with exactly min_sum_hessian_in_leaf is legal: use >=, not >.":
                under(lambda p: {"min_sum_hessian_in_leaf": p.min_sum_hessian_in_leaf + 1e-09}),
            "Only the left side is checked. Both sides must be legal.": partial(gains, is_legal=one_side),
            "A gain that equals min_gain_to_split is not enough: use >, not >=.":
                partial(gains, is_enough=np.greater_equal),
            "min_gain_to_split is left out. Return None unless the gain is above it.":
                without(gains, "min_gain_to_split"),
            "min_gain_to_split is left out. Return None unless the best gain is above it.":
                partial(gains, is_enough=lambda found, least: True),
        }  # fmt: skip
