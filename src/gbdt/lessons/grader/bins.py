"""Grading `bin_edges`. Many answers are right, so the bins are judged by their properties."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.binning import bin_edges
from gbdt.explain.words import listed, number
from gbdt.lessons.grader.task import Arguments, Misshapen, Results, Task, Trial, numbers, seeded
from gbdt.params import Params

WRONG_SIDE = (
    "An edge is on the wrong side. A value that equals an edge goes to the bin on its left, so an edge must be "
    "at or above the last value of one bin, and below the first value of the next."
)


def case(values: Any, max_bin: int) -> Arguments:
    return {"values": np.array(values, np.float64), "params": Params(max_bin=max_bin, min_data_in_bin=1)}


class BinEdges(Task):
    signature = "(values, params)"
    returns = "the edges, as one rising sequence"

    def trials(self) -> list[Trial]:
        hint = "Sort a copy of the values, and put an edge after each share of the rows."
        skewed = [2.0 ** np.arange(12), np.exp(seeded(0).normal(0, 2, 100)).round(4)]
        repeats = np.append(np.arange(1, 5).repeat(25), np.arange(5, 25) ** 2)
        return [
            Trial("four rows", hint, [case([1, 2, 3, 4], 255), case([1, 2, 3, 4], 4)]),
            Trial("values in any order", hint, [case([3, 1, 4, 2], 255), case(seeded(1).permutation(24) + 1, 4)]),
            Trial(
                "at most max_bin bins",
                hint,
                [case([1, 2, 3, 4], 2), case(np.arange(1, 30), 8), case(np.arange(1, 98), 13)],
            ),
            Trial("equal counts on skewed values", hint, [case(skewed[0], 4), case(skewed[1], 10)]),
            Trial(
                "negative values and fractions",
                hint,
                [
                    case([-0.5, -0.25, 0, 0.25], 255),
                    case([1e-7, 2e-7, 3e-7, 4e-7], 255),
                    case(seeded(2).normal(size=60).round(3), 6),
                ],
            ),
            Trial(
                "ties",
                hint,
                [case([1, 1, 3, 3], 255), case(seeded(3).permutation(repeats), 5), case([1] * 30 + [2, 3, 4, 5], 4)],
            ),
            Trial("one row, and one distinct value", hint, [case([7], 4), case([7, 7, 7, 7], 4)]),
        ]

    def solution(self, values: Array, params: Params) -> Array:
        return bin_edges(values, params)

    def read(self, result: Any, arguments: Arguments) -> Array:
        edges = numbers(result, "the edges")
        if edges.ndim != 1:
            raise Misshapen(f"It gave the edges in shape {edges.shape}, where one dimension is needed.")
        return edges

    def is_right(self, got: Array, arguments: Arguments) -> bool:
        return not any(faults(got, **arguments))

    def advice(self, results: Results, trial: Trial, everything: Results) -> str:
        fault = next(fault for got, arguments in results for fault in faults(got, **arguments))
        return f"{fault} {trial.hint}" if fault.startswith("The bins are uneven") else fault

    def expected(self, arguments: Arguments) -> Mapping[str, Any]:
        """Plain equal counts are a better example than the stock edges, which keep a bin for zero."""
        values, params = arguments.values()
        distinct = np.unique(values)
        ends = np.unique(np.quantile(values, np.arange(1, params.max_bin) / params.max_bin, method="inverted_cdf"))
        at = distinct.searchsorted(ends[ends < distinct[-1]])
        example = self.shown((distinct[at] + distinct[at + 1]) / 2, arguments)
        return {label: f"for example {text}" for label, text in example.items()}

    def shown(self, got: Array, arguments: Arguments) -> Mapping[str, Any]:
        counts = np.bincount(np.sort(got).searchsorted(arguments["values"]), minlength=len(got) + 1)
        return {
            "edges": listed([number(edge) for edge in got], 6) or "none",
            "rows in each bin": listed([str(count) for count in counts], 7),
        }


def faults(edges: Array, values: Array, params: Params) -> Iterator[str]:
    """A repeated edge only makes an empty bin, which training leaves out."""
    if not np.isfinite(edges).all():
        yield "An edge is not finite. Return only the edges between bins: the two end bins need no outer edge."
    if (np.diff(edges) < 0).any():
        yield "The edges must rise. The values come in no particular order, so sort a copy first."
    edges = np.unique(edges)
    if len(edges) >= params.max_bin:
        has_outer = edges[0] <= values.min() and edges[-1] >= values.max()
        outer = " Leave out the outer edges, at the minimum and the maximum." if has_outer else ""
        n = len(edges)
        yield f"There are too many edges: {n} make {n + 1} bins, and max_bin is {params.max_bin}.{outer}"
    codes = edges.searchsorted(values)
    if _same_groups(codes, bin_edges(values, params).searchsorted(values)):
        return
    if fault := _uneven(codes, values, params):
        is_on_values = len(edges) and np.isin(edges, values).all()
        if is_on_values and not _uneven(edges.searchsorted(values, "right"), values, params):
            yield WRONG_SIDE
        if _is_evenly_spaced(edges, values):
            yield "The bins are of equal width. They should hold equal numbers of rows."
        yield fault
    elif (
        len(np.unique(values)) == len(values) == params.max_bin
        and values.max() in edges
        and len(set(codes)) < len(values)
    ):
        yield WRONG_SIDE  # two values share a bin, while the last is empty


def _uneven(codes: Array, values: Array, params: Params) -> str:
    """One bin may go unused, as the stock function keeps one for zero, and a cut may be out by a row."""
    n_distinct = len(np.unique(values))
    if params.max_bin > 10 * len(values):
        is_separate = len(np.unique(codes)) == n_distinct
        return "" if is_separate else "Two distinct values share a bin, though there are bins to spare."
    share = math.ceil(len(values) / (params.max_bin - 1)) + 1
    for code in np.unique(codes):
        repeats = np.unique(values[codes == code], return_counts=True)[1]
        if n_distinct == len(values) and repeats.sum() > share:
            return f"The bins are uneven: one holds {repeats.sum()} of the {len(values)} rows."
        if repeats.sum() - repeats.max() > 2 * share:
            return f"One bin holds {repeats.sum()} of the {len(values)} rows. Count rows, not distinct values."
    return ""


def _same_groups(one: Array, other: Array) -> bool:
    return np.array_equal(np.unique(one, return_inverse=True)[1], np.unique(other, return_inverse=True)[1])


def _is_evenly_spaced(edges: Array, values: Array) -> bool:
    return len(edges) > 1 and np.allclose(edges, np.linspace(values.min(), values.max(), len(edges) + 2)[1:-1])
