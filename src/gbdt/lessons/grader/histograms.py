"""Grading `histogram` and `subtract`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gbdt.arrays import Array
from gbdt.histogram import Sums, build_histogram
from gbdt.lessons.grader.task import (
    Arguments,
    Entries,
    Function,
    Misshapen,
    Results,
    Task,
    Trial,
    close,
    entries,
    numbers,
    seeded,
    several,
)


def leaf(n_rows: int, n_features: int, n_bins: int, unit_hessians: bool = False, spare_bins: int = 0) -> Arguments:
    random = seeded(n_rows + n_features)
    return {
        "codes": random.randint(0, n_bins, (n_rows, n_features)).astype(np.intp),
        "gradients": random.choice([-2.5, -1, -0.5, 0.25, 1.5, 3], n_rows),
        "hessians": np.ones(n_rows) if unit_hessians else random.choice([0.25, 0.5, 0.75, 1.5], n_rows),
        "n_bins": n_bins + spare_bins,
    }


def four_rows(codes: list[int], n_bins: int, hessians: Any = (1, 1, 1, 1)) -> Arguments:
    return {
        "codes": np.array(codes, np.intp)[:, None],
        "gradients": np.array([1.5, 1, -0.5, -2]),
        "hessians": np.array(hessians, np.float64),
        "n_bins": n_bins,
    }


class OfSums(Task):
    """A task whose result is a histogram."""

    returns = "(G, H, count), each of shape (features, bins)"

    def read(self, result: Any, arguments: Arguments) -> Entries:
        shape = self.solution(*arguments.values()).G.shape
        found: Entries = {}
        for name, values in zip(Sums._fields, several(result, Sums._fields)):
            given = numbers(values, name)
            if given.ndim == 2 and given.shape[0] == shape[0] and given.shape[1] < shape[1]:
                raise Misshapen(
                    f"{name} has {given.shape[1]} bins, not {shape[1]}. Empty bins count too: see minlength."
                )
            found |= entries(name, numbers(given, name, shape))
        return found

    def advice(self, results: Results, trial: Trial, everything: Results) -> str:
        advice = super().advice(results, trial, everything)
        if advice != trial.hint:
            return advice
        wrong = {
            label.partition("[")[0]: None
            for got, arguments in results
            for label, value in self.expected(arguments).items()
            if not close(got[label], value)
        }
        return f"Wrong here: {', '.join(wrong)}. {advice}"

    def changed(self, change: Function) -> Function:
        return lambda *arguments: change(*self.solution(*arguments))

    def mistakes(self) -> Mapping[str, Function]:
        return {
            "The fractions are cut off, as happens in an array of integers. G and H need floats.":
                self.changed(lambda G, H, count: (np.trunc(G), np.trunc(H), count)),
            "The results are in the wrong order: return (G, H, count).":
                self.changed(lambda G, H, count: (H, G, count)),
            "The results are in the wrong order. Return (G, H, count).":
                self.changed(lambda G, H, count: (count, G, H)),
            "H holds counts of rows, where it should hold sums of Hessians. The two agree only if every h is 1.":
                self.changed(lambda G, H, count: (G, count, count)),
            "count holds sums of Hessians, where it should hold numbers of rows.":
                self.changed(lambda G, H, count: (G, H, H)),
        }  # fmt: skip


class Histogram(OfSums):
    signature = "(codes, gradients, hessians, n_bins)"

    def trials(self) -> list[Trial]:
        hint = "For each feature, add each row's g, h and 1 to the bin that its code names."
        return [
            Trial("one row in each bin", hint, [four_rows([0, 1, 2, 3], 4), four_rows([2, 0, 3, 1], 4)]),
            Trial("several rows in a bin", hint, [four_rows([0, 0, 1, 1], 2), leaf(12, 1, 3, unit_hessians=True)]),
            Trial("Hessians other than 1", hint, [four_rows([0, 0, 1, 1], 2, [0.25, 0.5, 2, 1.5]), leaf(12, 1, 3)]),
            Trial("several features", hint, [leaf(4, 2, 3), leaf(30, 3, 4), leaf(20, 4, 4)]),
            Trial(
                "an empty bin",
                "An empty bin holds zeros, and there are n_bins even if the last ones are empty.",
                [four_rows([0, 0, 2, 2], 3), four_rows([1, 1, 2, 2], 5), leaf(9, 2, 3, spare_bins=2)],
            ),
            Trial("one row", hint, [leaf(1, 1, 2), leaf(1, 3, 4)]),
        ]

    def solution(self, codes: Array, gradients: Array, hessians: Array, n_bins: int) -> Sums:
        return build_histogram(codes, gradients, hessians, n_bins)

    def mistakes(self) -> Mapping[str, Function]:
        def each_bin_once(codes: Array, g: Array, h: Array, n_bins: int) -> Any:
            result = np.zeros((3, codes.shape[1], n_bins))
            for feature, column in enumerate(codes.T):
                result[:, feature, column] += [g, h, np.ones(len(g))]
            return result

        def in_integers(codes: Array, g: Array, h: Array, n_bins: int) -> Any:
            result = np.zeros((3, codes.shape[1], n_bins))
            for (row, feature), code in np.ndenumerate(codes):
                result[:, feature, code] = np.trunc(result[:, feature, code] + [g[row], h[row], 1])
            return result

        def of_rows(rows: slice) -> Function:
            return lambda codes, g, h, n_bins: self.solution(codes[rows], g[rows], h[rows], n_bins)

        def one_array(G: Array, H: Array, count: Array) -> Any:
            return [G + H + count] * 3

        return {
            "Only the last row of each bin counts. With repeated codes, `a[codes] += g` adds just once, and `=` "
            "overwrites: use np.add.at, np.bincount or a loop with +=.":
                each_bin_once,
            **super().mistakes(),
            "The fractions are cut off at each addition, as in an array of integers. G and H need floats.": in_integers,
            "The sign of G is wrong. It is the sum of the gradients, not of the residuals.":
                self.changed(lambda G, H, count: (-G, H, count)),
            "These are running totals. Each bin should hold only its own rows.":
                self.changed(lambda *sums: Sums(*sums).cumsum()),
            "Each feature's bins still hold those of the features before it. Start each from zero.":
                self.changed(lambda *sums: np.cumsum(sums, axis=1)),
            "All the features share one row of bins, as after `[[0] * n_bins] * n_features`.":
                self.changed(lambda *sums: np.sum(sums, axis=1, keepdims=True).repeat(len(sums[0]), axis=1)),
            "These are means. A histogram holds sums.":
                self.changed(lambda G, H, count: (G / count.clip(1), H / count.clip(1), count)),
            "G, H and count are one and the same array, as after `G = H = count = ...`.": self.changed(one_array),
            "The last bin is left out.":
                self.changed(lambda *sums: np.array(sums) * np.arange(sums[0].shape[1])[::-1].clip(0, 1)),
            "The last row is left out.": of_rows(slice(-1)),
            "The first row is left out.": of_rows(slice(1, None)),
        }  # fmt: skip


def family(n_rows: int, n_features: int, n_bins: int, n_child: int, **options: Any) -> Arguments:
    codes, g, h, n_bins = leaf(n_rows, n_features, n_bins, **options).values()
    return {
        "parent": build_histogram(codes, g, h, n_bins),
        "child": build_histogram(codes[:n_child], g[:n_child], h[:n_child], n_bins),
    }


class Subtract(OfSums):
    signature = "(parent, child)"

    def trials(self) -> list[Trial]:
        hint = "In each bin, the sibling has what the parent has, less what the child has."
        return [
            Trial("four rows", hint, [family(4, 1, 2, 2, unit_hessians=True), family(9, 1, 3, 4, unit_hessians=True)]),
            Trial("Hessians other than 1", hint, [family(4, 1, 2, 1), family(12, 1, 3, 5)]),
            Trial("several features", hint, [family(4, 2, 3, 2), family(30, 3, 4, 11)]),
            Trial("an empty bin", hint, [family(4, 1, 4, 3, spare_bins=1), family(9, 2, 5, 4, spare_bins=1)]),
            Trial("a sibling of one row", hint, [family(4, 1, 2, 3), family(12, 2, 3, 11)]),
        ]

    def solution(self, parent: Sums, child: Sums) -> Sums:
        return parent - child

    def mistakes(self) -> Mapping[str, Function]:
        def kept(name: str) -> Function:
            return lambda parent, child: (parent - child)._replace(**{name: getattr(parent, name)})

        return {
            "The sign is wrong: take the child from the parent, not the parent from the child.":
                lambda parent, child: child - parent,
            "That adds the two. The parent already holds the child's rows, so subtract.":
                lambda parent, child: parent + child,
            **{f"{name} is still the parent's. Subtract all three arrays.": kept(name) for name in Sums._fields},
            **super().mistakes(),
            "G has lost its sign. A sum of gradients may be negative.":
                self.changed(lambda G, H, count: (abs(G), H, count)),
            "Negative sums are cut off at 0. A sum of gradients may be negative.":
                self.changed(lambda G, H, count: (G.clip(0), H, count)),
        }  # fmt: skip
