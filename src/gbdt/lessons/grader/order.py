"""Grading `priority`, as highest gain first. Only the order of its numbers counts."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gbdt.grower import Node, priority
from gbdt.histogram import Sums
from gbdt.lessons.grader.task import Arguments, Entries, Function, Misshapen, Results, Task, Trial, numbers
from gbdt.params import DEFAULTS
from gbdt.split import Split, leaf_value


def waiting(*leaves: tuple[float, int, int, float]) -> Arguments:
    """Leaves from (gain, depth, rows, G), each with a split into halves that really has that gain."""
    nodes = []
    for index, (gain, depth, n_rows, G) in enumerate(leaves):
        total = Sums(float(G), float(n_rows), n_rows)
        left = Sums((G + (gain * n_rows) ** 0.5) / 2, n_rows / 2, n_rows // 2)
        node = Node(np.arange(n_rows), total, id=index + 1, leaf_index=index, depth=depth)
        node.value = leaf_value(total.G, total.H)
        node.split = Split(0, 0, True, float(gain), left, total - left, DEFAULTS)
        nodes.append(node)
    return {"leaves": nodes}


class Priority(Task):
    signature = "(leaf)"
    returns = "one number"

    def trials(self) -> list[Trial]:
        hint = "The leaf whose split gains most must get the highest number, and nothing else may count."
        mixed = waiting((2, 3, 8, 1), (9, 2, 4, -6), (5, 1, 40, 30), (3, 4, 2, 5))
        return [
            Trial("two leaves", hint, [waiting((1, 1, 2, 1), (4, 1, 2, 1)), waiting((4, 1, 2, 1), (1, 1, 2, 1))]),
            Trial(
                "depth does not count",
                f"It depends on the depth. {hint}",
                [waiting((4, 1, 2, 1), (5, 9, 2, 1)), waiting((5, 1, 2, 1), (4, 9, 2, 1))],
            ),
            Trial(
                "size does not count",
                f"It depends on the number of rows, or on H. {hint}",
                [waiting((4, 1, 90, 1), (5, 1, 2, 1)), waiting((5, 1, 90, 1), (4, 1, 2, 1))],
            ),
            Trial(
                "G does not count",
                f"It depends on G. {hint}",
                [waiting((4, 1, 2, 30), (5, 1, 2, 1)), waiting((5, 1, 2, 30), (4, 1, 2, 1))],
            ),
            Trial(
                "close gains",
                "Close gains come out equal, or in the wrong order. Is the gain rounded?",
                [waiting((0.21, 1, 2, 1), (0.22, 1, 2, 1)), waiting((7.0001, 1, 2, 1), (7.0002, 1, 2, 1))],
            ),
            Trial("four leaves", hint, [mixed]),
        ]

    def call(self, function: Function, arguments: Arguments, trial: Trial) -> Any:
        results = [function(leaf) for leaf in arguments["leaves"]]
        return results[0] if results[0] is None or results[0] is ... else results

    def solution(self, leaves: list[Node]) -> list[float]:
        return list(map(priority, leaves))

    def read(self, result: Any, arguments: Arguments) -> Entries:
        values = np.array([numbers(each, "the priority", ()) for each in result or [None]])
        if not np.isfinite(values).all():
            raise Misshapen(f"A priority must be finite, but it gave {values.tolist()}.")
        return {f"turn of leaf {i}": np.count_nonzero(values > value) + 1.0 for i, value in enumerate(values)}

    def given(self, arguments: Arguments) -> Iterator[str]:
        for i, leaf in enumerate(arguments["leaves"]):
            yield f"leaf {i} = (gain {leaf.split.gain}, depth {leaf.depth}, {leaf.sums})"

    def mistakes(self) -> Mapping[str, Function]:
        return {
            "The sign is wrong. heapq pops the smallest, but here the highest priority goes first, so do not negate.":
                lambda leaves: [-priority(leaf) for leaf in leaves],
        }  # fmt: skip

    def advice(self, results: Results, trial: Trial, everything: Results) -> str:
        if trial.name == "two leaves" and all(set(got.values()) == {1} for got, _ in results):
            return f"It gives two leaves that differ only in their gain the same number. {trial.hint}"
        return super().advice(results, trial, everything)
