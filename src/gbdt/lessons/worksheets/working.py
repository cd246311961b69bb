"""What the topics share: a tree to question, and the replay's numbers as fractions and as working."""

import math
import re
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from gbdt.api.dataset import Dataset
from gbdt.api.replay import replay
from gbdt.api.training import train
from gbdt.explain.nodes import NodeView
from gbdt.explain.render.document import Block, Lines, Table
from gbdt.explain.run import Run

BY_HAND = {
    "min_data_in_leaf": 1, "min_data_in_bin": 1, "num_leaves": 2, "learning_rate": 1, "max_step": 0,
    "engine": "numpy", "verbosity": -1,
}  # fmt: skip
LARGEST_NUMERATOR = 200
LARGEST_DENOMINATOR = 30
GAIN_RULE = "A split's gain is score(left) + score(right) - score(parent), with no factor of 1/2."
PLAIN_RULE = f"G and H are the sums of g and h over some rows, and their score is G^2 / H. {GAIN_RULE}"


class Unsuitable(Exception):
    """This draw would make a poor problem."""


def require(condition: Any) -> None:
    if not condition:
        raise Unsuitable


def fraction(value: float) -> Fraction:
    small = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    require(abs(small.numerator) <= LARGEST_NUMERATOR and math.isclose(small, value, abs_tol=1e-11, rel_tol=1e-11))
    return small


def fractions(values: Iterable[Any]) -> list[Any]:
    """With None for a missing value."""
    return [None if math.isnan(value) else fraction(float(value)) for value in values]


def across(columns: Mapping[str, Iterable[Any]]) -> Table:
    """A table with one line for each name, the first as its header."""
    header, *rows = (
        [name, *("missing" if each is None else str(each) for each in values)] for name, values in columns.items()
    )
    return Table.of(header, rows)


def joined(values: Iterable[Any]) -> str:
    return ", ".join(map(str, values))


def trained(features: Mapping[str, Any], label: Any, parts: Any = None, **params: Any) -> Run:
    data = Dataset(np.column_stack(list(features.values())).astype(np.float64), label, feature_name=list(features))
    return replay(train(BY_HAND | params, data, 1, parts=parts), data, parts=parts)


def on_gradients(features: Mapping[str, Any], g: Any, h: Any, **params: Any) -> Run:
    """For a problem that starts from g and h, with no labels."""
    return trained(features, np.zeros(len(g)), {"gradients": lambda scores, label: (g, h)}, **params)


def only_best(node: NodeView) -> Any:
    """The node's best split, which must have no rival."""
    why = node.why()
    require(why.best and not why.ties)
    return why.best


def candidate_table(node: NodeView) -> Table:
    rows = []
    for each in node.candidates():
        figures = each.left.G, each.left.H, each.right.G, each.right.H, each.gain
        rows.append([each.in_full, *map(str, fractions(figures))])
    return Table.of(["split", "G left", "H left", "G right", "H right", "gain"], rows, marked=node.candidates().best)


def in_fractions(lines: list[str]) -> Lines:
    """The replay writes 3/4 as 0.75. Before a power or a division, a fraction needs brackets."""

    def rewritten(found: re.Match[str]) -> str:
        return f"({Fraction(found[1])}){found[2]}" if found[2] else str(Fraction(found[1]))

    return Lines([re.sub(r"(\d+\.\d+)(\^| /)?", rewritten, line) for line in lines])


def gain_working(node: NodeView) -> list[Block]:
    """All the candidates, and the arithmetic of the best."""
    lines = node.math().gain_lines(node.left._node, node.right._node)
    return [candidate_table(node), f"The best is {only_best(node).in_full}:", in_fractions(lines[: lines.index("")])]


def value_working(node: NodeView) -> list[Block]:
    lines = []
    for side, leaf in ("left", node.left), ("right", node.right):
        lines += [f"{side}: G = {fraction(leaf.G)}, H = {fraction(leaf.H)}"]
        lines += [f"  {line}" for line in leaf.math().value_lines()]
    return [in_fractions(lines)]


def stump_answer(root: NodeView) -> dict[str, Any]:
    best = only_best(root)
    return {
        "threshold": fraction(best.threshold),
        "gain": fraction(best.gain),
        "leaf_values": fractions([root.left.value, root.right.value]),
    }
